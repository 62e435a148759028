import re
from pathlib import Path

import numpy as np
import pytest

from program import BINARY, report, run, write
from samples import regression, two_classes, write_table

SQUARED = ["--loss", "squared"]


@pytest.mark.parametrize("folds", [2, 5, 12])
def test_scores_come_from_all_held_out_rows_together(folds):
    x, y = regression(12, 2)
    weights = np.arange(1, 13.0)
    flags = [write_table(x, y), *SQUARED, "--row-weights", write("\n".join(map(str, weights)), "w"), "--folds", folds]
    flags += ["--search", "l2", "--values", 1e-12, "--tol", 1e-12, "--write-folds", "folds"]
    got = {name: report("cv", *flags, "--metric", name)["path"][0]["mean"] for name in ("rmse", "mae", "r2")}
    design, fold_of, errors = np.c_[x, np.ones(12)], np.loadtxt("folds"), np.zeros(12)
    for fold in range(folds):
        root = np.sqrt(weights * (fold_of != fold))
        errors[fold_of == fold] = (design @ np.linalg.lstsq(design * root[:, None], y * root)[0] - y)[fold_of == fold]
    square, variance = np.average(errors**2, weights=weights), np.cov(y, aweights=weights, bias=True)
    assert got == pytest.approx(
        {"rmse": square**0.5, "mae": np.average(abs(errors), weights=weights), "r2": 1 - square / variance}
    )


@pytest.mark.parametrize(("large", "ratio"), [(1, 1), (1, 0.5), (4, 0), (4, 1), (0, 1e-3), (0, 1e-7)])
def test_the_path_goes_on_while_the_score_may_improve(large, ratio):
    x, y = regression(300, 5)
    x[:, :large] *= 1e6
    done = run("cv", write_table(x, y), *SQUARED, "--l1-ratio", ratio)
    assert float(re.search(r"with rmse (\S+)", done.stdout)[1]) < 0.33
    assert "edge" not in done.stderr


def test_given_values_are_never_extended():
    assert len(report("cv", BINARY, "--values", "0.001,0.002")["path"]) == 2


@pytest.mark.parametrize("rule", ["best", "1se"])
def test_the_loss_decides_between_equal_scores(rule):
    x, y = two_classes(60, 1)
    y[x[:, 0] < 0.3] = 0
    run("cv", write_table(x, y), "--metric", "auc", "--rule", rule, "-o", "model.json")
    assert set(run("predict", "model.json", "data.svm").stdout.split()) == {"0", "1"}


def test_the_plot_follows_the_weights_that_matter():
    # Feature 21 is uncorrelated with the target, but it cancels the noise in the twenty others.
    random = np.random.default_rng(0)
    y, noise = random.normal(size=(2, 300))
    x = np.c_[(y + noise)[:, None] + 0.05 * random.normal(size=(300, 20)), 1000 * noise]
    run("cv", write_table(x, y), *SQUARED, "--report", "r.html")
    assert re.findall(r"</i>feature (\d+)", Path("r.html").read_text())[0] == "21"


def test_advice_is_possible():
    lone = run("cv", write("a 1:1\n" * 5 + "c 2:1\n"), "--folds", 2, code=1).stderr
    assert "--folds" not in lone
    assert "Lower --folds to 6" in run("cv", write("a 1:1\nb 1:2\n" * 3), "--folds", 7, code=1).stderr
    x, y = regression(60, 3)[0], regression(60, 1, seed=5)[1]
    for values in ([], ["--values", "100,10,1e-4"]):
        log = run("cv", write_table(x, y), *SQUARED, "--search", "l1", *values).stderr
        assert "stronger" not in log
        assert "no weights" in log
