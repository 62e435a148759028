"""The loss that the labels call for, when none is given."""

import json
from pathlib import Path

import numpy as np
import pytest

from program import BINARY, MULTICLASS, REGRESSION, model_bytes, report, run, train, write
from samples import regression, write_table

RANDOM = np.random.default_rng(0)
X, Y = regression(1500, 2)
RANKS = Y.argsort().argsort()


def table(y, **more):
    columns = {"x": X[:, 0], "y": y} | more
    rows = (",".join(map(str, row)) for row in zip(*columns.values()))
    return [write("\n".join([",".join(columns), *rows]), "data.csv"), "--target", "y"]


@pytest.mark.parametrize(("data", "loss"), [(BINARY, "logistic"), (MULTICLASS, "logistic"), (REGRESSION, "squared")])
def test_the_choice_is_stated_and_gives_the_model_of_that_loss(data, loss):
    done = run("train", data)
    assert f"loss: {loss}" in done.stderr
    assert done.stdout.splitlines()[1].replace(",", "").split()[:2] == ["loss", loss]
    result = report("train", data)
    assert result["loss"] == result["config"]["loss"] == loss
    assert model_bytes(data) == model_bytes(data, "--loss", loss)


def test_an_exposure_means_poisson_also_once_converted():
    years = RANDOM.uniform(0.2, 1, len(X))
    flags = [*table(RANDOM.poisson(years * np.exp(X[:, 0] / 2)), years=years), "--exposure-column", "years"]
    run("convert", *flags, "-o", "data.bin")
    assert model_bytes(*flags) == model_bytes(*flags, "--loss", "poisson")
    assert report("train", "data.bin")["loss"] == "poisson"


@pytest.mark.parametrize(("labels", "loss"), [((0, 1), "poisson"), ((-1, 1), "logistic"), (("no", "yes"), "logistic")])
def test_an_exposure_makes_0_and_1_counts(labels, loss):
    flags = table(np.array(labels)[(RANKS % 7 == 0).astype(int)], years=(1 + RANKS % 4) / 4)
    assert report("train", *flags, "--exposure-column", "years")["loss"] == loss


@pytest.mark.parametrize(
    "labels",
    [
        np.round(50 + 4 * Y),
        100 * np.round(50 + 8 * RANDOM.normal(size=len(Y))),
        RANDOM.geometric(0.2, len(Y)),
        RANDOM.integers(18, 66, len(Y)),
        RANKS * 20 // len(Y),
        RANKS,
        RANDOM.poisson(np.exp(X[:, 0] / 2)),
    ],
    ids=["hill", "hundreds", "tail", "ages", "even steps", "all different", "few counts"],
)
def test_a_quantity_in_whole_numbers_is_refused_with_both_flags(labels):
    log = run("train", write_table(X, labels.astype(int)), code=1).stderr
    assert "--loss squared" in log
    assert "--loss logistic" in log


def test_the_flag_then_gives_classes():
    labels = RANKS * 20 // len(Y)
    assert len(train(write_table(X, labels), "--loss", "logistic", "--tol", 0.1)[1]["classes"]) == 20


@pytest.mark.parametrize(
    "labels",
    [RANDOM.permutation(20)[RANKS * 20 // len(Y)], 1 + RANKS * 5 // len(Y), RANDOM.choice([200, 404, 500], len(Y))],
    ids=["no order", "stars", "codes"],
)
def test_other_whole_numbers_are_classes(labels):
    assert f"for {len(set(labels))} classes" in run("train", write_table(X, labels), "--tol", 0.1).stdout


def test_whole_numbers_with_offsets_are_asked_about():
    flags = [write_table(X, RANKS % 3), "--offsets", write("0\n" * len(X), "offsets")]
    assert "--loss poisson" in run("train", *flags, code=1).stderr


def test_shares_do_not_become_classes():
    data = write_table(X, RANKS % 5 / 4)
    assert "look like shares" in run("train", data, "--loss", "logistic", code=1).stderr
    assert len(train(data, "--loss", "logistic", "--multiclass", "softmax")[1]["classes"]) == 5


@pytest.mark.parametrize("flags", [["--metric", "auc"], ["--class-weight", "balanced"], ["--type", "probability"]])
def test_options_are_checked_against_the_choice(flags):
    assert "regression" in (log := run("cv", REGRESSION, *flags, code=2).stderr) or "the loss is squared" in log


def test_every_command_takes_the_choice():
    assert report("cv", REGRESSION, "--points", 2)["metric"] == "rmse"
    assert {one["loss"] for one in report("compare", REGRESSION, "--solvers", "newton,cd")["runs"]} == {"squared"}
    experiment = {"data": str(REGRESSION), "holdout": 0.2, "grid": {"C": [1, 10]}}
    assert "The best rmse" in run("run", write(experiment, "e.json")).stdout
    assert json.loads(Path("e-results/C=10.model.json").read_text())["loss"] == "squared"
