"""The defaults for a table, and what the commands say of its model."""

import numpy as np
import pytest

from program import report, run, train
from tables import SQUARED, named_weights, predictions, refusal, table

RANDOM = np.random.default_rng(0)
RATE, INCOME, NOISE = RANDOM.normal([[0.05], [5e4], [0]], [[0.01], [1e4], [1]], (3, 300))
PLAN = RANDOM.choice(["basic", "plus"], 300)
Y = 100 * RATE + INCOME / 1e3 + 0.5 * (PLAN == "plus") + 0.1 * NOISE


@pytest.mark.parametrize("flags", [[], ["--l1-ratio", 1], ["--cross", "plan:rate"]])
def test_a_columns_unit_changes_no_prediction(flags):
    def fitted(unit, *more):
        train(table(rate=RATE * unit, plan=PLAN, y=Y), *SQUARED, "--tol", 1e-13, *flags, *more)
        return predictions("t.csv")

    assert fitted(1) == pytest.approx(fitted(100), abs=1e-4)
    assert fitted(1, "--no-standardize") != pytest.approx(fitted(100, "--no-standardize"), abs=0.1)


@pytest.mark.parametrize("loss", ["tweedie", "gamma"])
@pytest.mark.parametrize("converts", [False, True])
def test_cutting_a_row_in_two_changes_nothing(loss, converts):
    def rates(cell, years, cost):
        data, flags = table(cell=cell, years=years, cost=cost), ["--target", "cost", "--exposure-column", "years"]
        if converts:
            run("convert", data, *flags, "-o", "t.bin")
            data = "t.bin"
        train(data, *flags, "--loss", loss, "--l2", 0, "--tol", 1e-13)
        return predictions(table("new.csv", cell=["a", "b"], years=[1, 1]))

    expected = pytest.approx([600 / 1.1, 70], rel=1e-5)
    assert rates(["a", "a", "b"], [1, 0.1, 2], [100, 500, 140]) == expected
    assert rates(["a", "a", "a", "b"], [0.25, 0.75, 0.1, 2], [25, 75, 500, 140]) == expected


@pytest.mark.parametrize(
    ("name", "cells", "is_ignored"),
    [
        ("id", range(300), True),
        ("PassengerId", RANDOM.permutation(300), True),
        ("rownames", range(300), True),
        ("order_id", [f"{k:05}" for k in range(300)], True),
        ("store_id", np.arange(300) % 299, False),
        ("paid", range(300), False),
        ("index", RATE, False),
    ],
)
def test_a_row_number_is_ignored(name, cells, is_ignored):
    data = table(**{name: cells}, plan=PLAN, y=Y)
    log = run("train", data, *SQUARED, "-o", "model.json").stderr
    assert ("numbers the rows" in log, name not in named_weights()) == (is_ignored, is_ignored)
    assert {"plan=basic", "plan=plus"} <= named_weights().keys()
    train(data, *SQUARED, "--numeric", name)
    assert name in named_weights()


def test_columns_and_weights_are_ranked_by_their_effect():
    data = table(plan=PLAN, rate=RATE, income=INCOME, y=Y)
    result, _ = train(data, *SQUARED)
    weights = named_weights()
    parts = [weights["income"] * INCOME, weights["rate"] * RATE, [weights[f"plan={plan}"] for plan in PLAN]]
    assert [term["name"] for term in result["terms"]] == ["income", "rate", "plan"]
    assert [term["importance"] for term in result["terms"]] == pytest.approx(np.std(parts, axis=1))
    listed = report("inspect", "model.json")["largest_weights"]
    assert [entry["name"] for entry in listed[:2]] == ["income", "rate"]
    assert listed[0]["effect"] == pytest.approx(np.std(parts[0]))
    assert "matters most  income (±" in run("train", data, *SQUARED).stdout


@pytest.mark.parametrize(
    ("cells", "flags", "version"),
    [
        (["1.5", "NA", "3"], [], 2),
        (["Paris", "Rome", "NA"], [], 2),
        (["Paris", "PARIS", "Rome"], [], 3),
        (["1%", "2%", "3%"], [], 3),
        (["2024-01-01"] * 3, [], 3),
        (["a", "b", "c"], ["--hash-bits", 4], 3),
        (["a", "b", "c"], ["--text", "x"], 2),
        (["山水", "b", "c"], ["--text", "x"], 3),
    ],
)
def test_a_model_has_the_lowest_version_that_can_express_it(cells, flags, version):
    assert train(table(x=cells, y=[1, 2, 4]), *SQUARED, *flags)[1]["format_version"] == version
    run("convert", "t.csv", "--target", "y", *flags, "-o", "t.bin")
    assert np.fromfile("t.bin", "<u8", 2)[1] == version


def test_a_prior_keeps_its_levels_classes_and_units_under_new_spellings():
    train(table(c=["Paris", "Rome"] * 5, x=["1 kg", "2 kg"] * 5, y=["True", "False"] * 5), "--target", "y")
    _, model = train(table(c=["PARIS", "Oslo"] * 5, x=[1, 2] * 5, y=["TRUE", "FALSE"] * 5), "--prior", "model.json")
    assert (model["classes"], named_weights().keys()) == (["False", "True"], {"c=Paris", "c=Rome", "c=Oslo", "x"})
    other_unit = table(c=["Paris"] * 2, x=["1 lb", "2 lb"], y=["True", "False"])
    assert "'lb'" in refusal("train", other_unit, "--prior", "model.json")
