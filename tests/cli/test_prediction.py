import json
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest
from sklearn import metrics

from program import BINARY, MULTICLASS, REGRESSION, held_out, report, run, train, write

MODEL = {
    "format_version": 1,
    "loss": "logistic",
    "classes": ["no", "yes"],
    "intercept": [-1],
    "features": [3, "18446744073709551615"],
    "weights": [[2, 0.5]],
}


def numbers(*arguments):
    return np.loadtxt(run("predict", "model.json", *arguments).stdout.splitlines())


def labels_of(sample):
    return [line.split()[0] for line in sample.read_text().splitlines()]


def test_each_type_of_prediction():
    model, data = write(MODEL, "model.json"), write("no 3:1\nno 18446744073709551615:1 5:9 6:1\nmaybe 5:1\n")
    done = run("predict", model, data)
    assert done.stdout == "yes\nno\nno\n"
    assert "2 features that the model has no weight for" in done.stderr
    assert numbers(data, "--type", "margin").tolist() == [1, -0.5, -1]
    assert numbers(data, "--type", "probability") == pytest.approx(1 / (1 + np.exp([-1, 0.5, 1])), rel=1e-15)
    assert run("predict", model, data, "--threshold", 0.3).stdout == "yes\nyes\nno\n"
    assert run("predict", model, data, "--type", "probability", "--header").stdout.startswith("yes\n0.73")
    assert run("predict", model, "-", "--unlabeled", stdin=b"3:1\n4:1\n").stdout == "yes\nno\n"
    assert "--unlabeled" in run("predict", model, "-", stdin=b"3:1\n", code=1).stderr
    assert "--unlabeled" in run("predict", model, data, "--unlabeled", code=1).stderr


def test_the_positive_class_flips_only_the_probability():
    train(BINARY)
    usual, labels = numbers(BINARY, "--type", "probability"), numbers(BINARY)
    scores = report("evaluate", "model.json", BINARY)
    assert train(BINARY, "--positive-class", "-1")[1]["classes"] == ["-1", "+1"]
    assert numbers(BINARY, "--type", "probability") == pytest.approx(1 - usual, abs=1e-9)
    assert (numbers(BINARY) == labels).all()
    flipped = report("evaluate", "model.json", BINARY)
    is_negative = [line[0] == "-" for line in BINARY.read_text().splitlines()]
    assert flipped == {key: pytest.approx(value) for key, value in scores.items()} | {
        "average_precision": pytest.approx(metrics.average_precision_score(is_negative, 1 - usual)),
        "best_threshold": ANY,
    }


def test_binary_metrics_with_ties_and_weights():
    train(BINARY, "-C", 0.02, "--l1-ratio", 1)
    lines = held_out(BINARY).read_text().splitlines()
    weights = [row % 4 for row in range(len(lines))]
    data = write("".join(f"{line[:2]}:{weight}{line[2:]}\n" for line, weight in zip(lines, weights)))
    truth, chance = [line[0] == "+" for line in lines], numbers(data, "--weighted", "--type", "probability")
    assert 5 < len(set(chance)) < len(chance) - 20
    result = report("evaluate", "model.json", data, "--weighted")
    f1 = [
        metrics.f1_score(truth, chance >= edge, sample_weight=weights)
        for edge in [result.pop("best_threshold"), *set(chance)]
    ]
    assert f1[0] == max(f1)
    assert result == pytest.approx(
        {
            "rows": len(lines),
            "average_precision": metrics.average_precision_score(truth, chance, sample_weight=weights),
            "brier": metrics.brier_score_loss(truth, chance, sample_weight=weights),
            "log_loss": metrics.log_loss(truth, chance, sample_weight=weights),
            "accuracy": metrics.accuracy_score(truth, chance > 0.5, sample_weight=weights),
            "auc": metrics.roc_auc_score(truth, chance, sample_weight=weights),
        },
        rel=1e-12,
    )


def test_multiclass_metrics():
    classes, test = train(MULTICLASS)[1]["classes"], held_out(MULTICLASS)
    assert (
        run("predict", "model.json", test, "--type", "probability", "--header").stdout.split("\n")[0].split() == classes
    )
    predicted = run("predict", "model.json", test).stdout.split()
    scores = report("evaluate", "model.json", test)
    assert scores["log_loss"] == pytest.approx(
        metrics.log_loss(labels_of(test), numbers(test, "--type", "probability"))
    )
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(labels_of(test), predicted))
    assert scores["auc"] is None


def test_regression_metrics():
    test = held_out(REGRESSION)
    validation = train(REGRESSION, "--loss", "squared", "--validation", test)[0]["validation"]
    pair = np.array(labels_of(test), dtype=float), numbers(test)
    expected = {
        "rows": 400,
        "rmse": metrics.root_mean_squared_error(*pair),
        "mae": metrics.mean_absolute_error(*pair),
        "r2": metrics.r2_score(*pair),
    }
    assert validation == report("evaluate", "model.json", test) == pytest.approx(expected, rel=1e-12)
    assert "needs a classifier" in run("predict", "model.json", test, "--type", "probability", code=2).stderr


def test_an_unknown_label_is_refused():
    data = write("+1 3:1\n\n7 3:1\n")
    train(BINARY)
    assert "data.svm:3:1: '7'" in run("evaluate", "model.json", data, code=1).stderr
    assert "data.svm:3:1: '7'" in run("train", BINARY, "--validation", data, code=1).stderr


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 4}, "Upgrade"),
        ({"loss": "other"}, "loss"),
        ({"loss": "tweedie", "power": 2.5}, "power"),
        ({"scheme": "multilabel"}, "intercept"),
        ({"classes": ["a"]}, "classes"),
        ({"intercept": []}, "intercept"),
        ({"features": [3, 3]}, "ascend"),
        ({"features": [-1, 3]}, "features"),
        ({"weights": [[1]]}, "differ in length"),
        ({"weights": [1, 2]}, "weights"),
        ({"weights": [[1, None]]}, "weights"),
        ({"positive_class": "maybe"}, "positive_class"),
    ],
)
def test_a_damaged_model_is_refused(change, cause):
    assert cause in run("predict", write(MODEL | change, "model.json"), BINARY, code=1).stderr


def test_a_cut_off_model_and_swapped_arguments_are_refused():
    assert "model.json:1:61:" in run("inspect", write(json.dumps(MODEL)[:60], "model.json"), code=1).stderr
    assert "not a model file" in run("predict", BINARY, "model.json", code=1).stderr


def test_a_failed_prediction_keeps_the_old_output():
    run("predict", write(MODEL, "model.json"), write("no 3:1\nno 3:x\n"), "-o", write("old", "out"), code=1)
    assert Path("out").read_text() == "old"


def test_inspect():
    facts = report("inspect", write("a 1:1 7:-2\nb 7:0.5\na\n"))
    expected = {"rows": 3, "features": 2, "nonzeros": 3, "density": 0.5, "max_id": 7, "min_value": -2, "max_value": 1}
    assert facts | expected == facts
    assert facts["labels"] == [{"label": "a", "rows": 2}, {"label": "b", "rows": 1}]
    assert report("inspect", write(MODEL, "model.json"), "--top", 1)["largest_weights"] == [{"feature": 3, "weight": 2}]
    train(BINARY, "-C", 3)
    assert report("inspect", "model.json")["training"]["C"] == 3
    assert "weight\n" in run("inspect", "model.json").stdout


@pytest.mark.parametrize(
    ("sample", "flags", "threshold"),
    [
        (MULTICLASS, [], []),
        (BINARY, [], ["--threshold", 0.3]),
        (BINARY, ["--positive-class", -1], ["--threshold", 0.8]),
    ],
)
def test_scores_per_class(sample, flags, threshold):
    train(sample, *flags)
    actual = [line.split()[0] for line in held_out(sample).read_text().splitlines()]
    predicted = run("predict", "model.json", held_out(sample), *threshold).stdout.split()
    result = report("evaluate", "model.json", held_out(sample), "--per-class", *threshold)
    assert result["accuracy"] == pytest.approx(metrics.accuracy_score(actual, predicted))
    labels = [row["label"] for row in result["classes"]]
    ours = [[row[key] for row in result["classes"]] for key in ("precision", "recall", "f1", "support")]
    assert np.array(ours) == pytest.approx(
        np.array(metrics.precision_recall_fscore_support(actual, predicted, labels=labels))
    )


def test_inspect_one_class():
    model = train(MULTICLASS)[1]
    listed = report("inspect", "model.json", "--class", model["classes"][2], "--top", 3)["largest_weights"]
    assert [entry["weight"] for entry in listed] == sorted(model["weights"][2], key=abs, reverse=True)[:3]
