"""Splits, held-out predictions and the reports on them."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge

from program import BINARY, MULTICLASS, REGRESSION, held_out, report, run, train, write
from samples import regression, two_classes, write_table


def folds_of(*arguments):
    return report("cv", *arguments, "--write-folds", "folds.txt"), np.loadtxt("folds.txt")


@pytest.mark.parametrize("is_table", [False, True])
def test_a_group_stays_in_one_fold(is_table):
    x, y = two_classes(200, 1)
    groups = np.random.default_rng(0).integers(30, size=200)
    line = "{},{},{}\n" if is_table else "{} qid:{} 1:{}\n"
    data = write("y,g,x\n" * is_table + "".join(map(line.format, y, groups, x[:, 0])))
    flags = ["--target", "y", "--group-column", "g"] if is_table else []
    _, folds = folds_of(data, *flags)
    assert (len({*zip(groups, folds)}), len({*folds})) == (len({*groups}), 5)
    assert len({*zip(groups, folds_of(data, *flags, "--split", "random")[1])}) > len({*groups})


@pytest.mark.parametrize("split", ["random", "time"])
def test_out_of_fold_predictions_see_no_row_that_they_must_not(split):
    x, y = regression(120, 4)
    flags = [write_table(x, y), "--loss", "squared", "--values", 2, "--tol", 1e-12]
    result, folds = folds_of(*flags, "--split", split, "--out-of-fold", "held.txt")
    expected = np.full(120, np.nan)
    for fold in range(5):
        seen = folds < fold if split == "time" else folds != fold
        expected[folds == fold] = Ridge(alpha=0.5).fit(x[seen], y[seen]).predict(x[folds == fold])
    assert np.loadtxt("held.txt") == pytest.approx(expected, abs=1e-6, nan_ok=True)
    assert result["path"][0]["mean"] == pytest.approx(np.sqrt(np.nanmean((expected - y) ** 2)))
    assert (np.diff(folds) >= 0).all() == (split == "time")
    assert report("cv", *flags, "--fold-file", "folds.txt")["path"] == result["path"]


def test_a_holdout_is_validation_data():
    x, y = two_classes(200, 4)
    expected, _ = train(write_table(x[:150], y[:150]), "--validation", write_table(x[150:], y[150:], "late.svm"))
    result, _ = train(write_table(x, y), "--holdout", 0.25, "--split", "time")
    assert (result["rows"], result["objective"]) == (150, pytest.approx(expected["objective"]))
    assert result["validation"] == pytest.approx(expected["validation"], rel=1e-3)
    assert train(write_table(x, y), "--holdout", 0.25)[0]["validation"]["rows"] == 50


def test_one_fold_chooses_on_the_validation_data():
    result = report("cv", BINARY, "--folds", 1, "--validation", held_out(BINARY), "--tol", 1e-9)
    best = min(result["path"], key=lambda point: point["mean"])
    assert result["best"]["C"] == best["C"]
    assert result["refit"]["validation"]["log_loss"] == pytest.approx(best["mean"], rel=1e-4)
    assert "--holdout" in run("cv", BINARY, "--folds", 1, code=2).stderr


def test_the_search_over_ratios_and_its_path():
    x, y = two_classes(150, 5)
    flags = [write_table(x, y), "--values", "0.01,0.1,1", "--tol", 1e-10]
    result = report("cv", *flags, "--l1-ratios", "0,1", "--write-path", "path.csv")
    best = min(result["path"], key=lambda point: point["mean"])
    assert (len(result["path"]), result["best"]) == (6, {"C": best["C"], "l1_ratio": best["l1_ratio"]})
    rows = csv.DictReader(Path("path.csv").read_text().splitlines())
    weights = {row["feature"]: float(row["weight"]) for row in rows if (row["C"], row["l1_ratio"]) == ("0.1", "0")}
    theirs = LogisticRegression(C=0.1, tol=1e-10).fit(x, y)
    assert [weights[key] for key in [*"12345", "intercept"]] == pytest.approx(
        [*theirs.coef_[0], *theirs.intercept_], abs=1e-4
    )


@pytest.mark.parametrize(
    ("text", "word"), [("0\n1\n", "800"), ("0\n1.5\n" * 400, "folds.txt:2"), ("0\n" * 800, "fold")]
)
def test_bad_folds_are_refused(text, word):
    assert word in run("cv", BINARY, "--fold-file", write(text, "folds.txt"), code=1).stderr


def test_an_experiment_ranks_its_runs_on_the_same_folds():
    values = [0.01, 1, 100]
    run("run", write({"data": [str(BINARY)], "folds": 3, "grid": {"C": values}}, "grid.json"), "-o", "out")
    path = report("cv", BINARY, "--folds", 3, "--values", "0.01,1,100", "--tol", 1e-6)["path"]
    reports = sorted(
        (json.loads(file.read_text()) for file in Path("out").glob("*.report.json")), key=lambda own: own["config"]["C"]
    )
    assert [own["cross_validation"]["mean"] for own in reports] == pytest.approx(
        [point["mean"] for point in path], rel=1e-3
    )
    rows = list(csv.DictReader(Path("out/summary.csv").read_text().splitlines()))
    assert [int(row["rank"]) for row in sorted(rows, key=lambda row: float(row["cv_log_loss"]))] == [1, 2, 3]
    assert "log_loss" in Path("out/report.html").read_text()


def test_the_ranking_metrics_are_scikit_learns():
    train(BINARY)
    data = held_out(BINARY)
    chances = np.loadtxt(run("predict", "model.json", data, "--type", "probability").stdout.split())
    y = np.array([line.startswith("+") for line in data.read_text().splitlines()])
    result = report("evaluate", "model.json", data)
    assert result["average_precision"] == pytest.approx(metrics.average_precision_score(y, chances))
    assert result["brier"] == pytest.approx(metrics.brier_score_loss(y, chances))
    best = max(metrics.f1_score(y, chances >= threshold) for threshold in chances[::4])
    assert metrics.f1_score(y, chances > result["best_threshold"]) >= best


@pytest.mark.parametrize(
    ("data", "loss", "words"),
    [
        (BINARY, "logistic", ["ROC", "recall", "Calibration", "threshold"]),
        (BINARY, "hinge", ["ROC"]),
        (MULTICLASS, "logistic", ["ROC", "sport"]),
        (REGRESSION, "squared", ["Residuals"]),
    ],
)
def test_the_evaluation_report(data, loss, words):
    train(data, "--loss", loss)
    run("evaluate", "model.json", held_out(data), "--report", "report.html")
    page = Path("report.html").read_text()
    assert all(word in page for word in ["<svg", *words])
    assert "nan" not in page
