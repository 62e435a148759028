"""Offsets, penalty factors, limits and priors."""

from dataclasses import replace

import numpy as np
import pytest

from convex import LOSSES, Case, lines
from program import BINARY, MULTICLASS, REGRESSION, report, run, train, write
from samples import write_table
from sparsefit_model import dense_weights

RULES = ["weights", "offsets", "factors", "limits", "prior"]


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("l1", "l2"), [(0, 0.02), (0.02, 0), (0.01, 0.01)])
def test_all_rules_combine(loss, l1, l2):
    Case.random(loss, l1=l1, l2=l2).with_rules(RULES).check()


@pytest.mark.parametrize("loss", ["logistic", "squared", "poisson", "hinge"])
@pytest.mark.parametrize("rule", RULES[1:])
def test_each_rule_alone(loss, rule):
    Case.random(loss, 1, l2=0.01).with_rules([rule]).check()


@pytest.mark.parametrize("solver", ["prox", "lbfgs", "cd"])
def test_the_named_solvers_keep_the_rules(solver):
    Case.random("poisson", 2, l1=0.01, l2=0.01).with_rules(RULES).check("--solver", solver)


@pytest.mark.parametrize("loss", ["squared", "poisson", "quantile", "logistic"])
@pytest.mark.parametrize("flags", [[], ["--standardize"]])
def test_limits_hold_to_the_last_bit_whatever_the_scales(loss, flags):
    case = Case.random(loss).with_rules(["prior"])
    case.x = (case.x + 7) * [0.3, 7, 1e3, 1e-3, 11, 13]
    case.limits = {j: (-(0.1**j) / 3e3, 0.1**j / 7e3) for j in range(1, 7)}
    weights = dense_weights(train(*case.data_flags(), *flags)[1], 6, 1)[0]
    assert all(lower <= weights[j - 1] <= upper for j, (lower, upper) in case.limits.items())
    assert sum(weights[j - 1] in ends for j, ends in case.limits.items()) >= 4


def test_softmax_keeps_limits_and_stays_at_a_prior_that_is_its_optimum():
    objectives = []
    for solver in ("auto", "lbfgs", "prox"):
        result, model = train(MULTICLASS, "--nonnegative", "--unpenalized", 1, "--solver", solver, "-C", 0.1)
        objectives.append(result["objective"])
        assert result["certified"]
        assert np.min(model["weights"]) == 0
    assert objectives == pytest.approx([objectives[0]] * 3, rel=2e-6)
    assert train(MULTICLASS, "--prior", "model.json", "--l1", 100)[1]["weights"] == model["weights"]


@pytest.mark.parametrize("loss", ["logistic", "squared", "poisson", "huber", "quantile"])
def test_the_path_starts_where_the_first_allowed_weight_leaves_the_null_model(loss):
    case = Case.random(loss).with_rules(["offsets", "factors"])
    free = dense_weights(train(*case.data_flags(), "--l1", 1e-3)[1], 6, 1)[0]
    strongest = 1 + np.argmax(np.abs(free[1:] / [4, 1, 1, 0.1, 1]))
    case.limits = {strongest + 1: (-np.inf, 0) if free[strongest] > 0 else (0, np.inf)}
    top = report("cv", *case.data_flags(), "--search", "l1", "--points", 3)["path"][0]["l1"]
    moved = [np.abs(replace(case, l1=share * top).solve()[1][1:]).max() for share in (1.02, 0.9)]
    assert moved[0] < 1e-6 < moved[1]


def test_d2_compares_with_the_offsets_and_the_unpenalised_features():
    case = Case.random("poisson").with_rules(["offsets", "factors"])
    scores = []
    for l1 in (1e6, 0.01):
        train(*case.data_flags(), "--l1", l1)
        scores.append(report("evaluate", "model.json", "data.svm", "--offsets", "offsets"))
    assert scores[0]["d2"] == pytest.approx(0, abs=1e-6)
    assert scores[1]["d2"] == pytest.approx(1 - scores[1]["deviance"] / scores[0]["deviance"], abs=1e-6)


def test_a_model_with_offsets_needs_them():
    case = Case.random("poisson").with_rules(["offsets"])
    flags = case.data_flags()
    result = train(*flags, "--validation", "data.svm", "--validation-offsets", "offsets")[0]
    assert result["validation"] == pytest.approx(report("evaluate", "model.json", "data.svm", "--offsets", "offsets"))
    assert "--no-offsets" in run("predict", "model.json", "data.svm", code=2).stderr
    assert "--validation-offsets" in run("train", *flags, "--validation", "data.svm", code=2).stderr
    given, zero = (
        np.loadtxt(run("predict", "model.json", "data.svm", *flags).stdout.splitlines())
        for flags in (["--offsets", "offsets"], ["--no-offsets"])
    )
    assert given == pytest.approx(zero * np.exp(case.offsets))
    for count in (149, 151):
        for command in (["train"], ["predict", "model.json"], ["evaluate", "model.json"]):
            done = run(*command, "data.svm", "--offsets", lines([0] * count, "few"), code=1)
            assert f"few: {count} offsets for the 150 rows" in done.stderr


def test_a_prior_keeps_the_features_that_the_new_data_lacks():
    case = Case.random("logistic")
    old = dense_weights(train(*case.data_flags())[1], 6, 1)[0]
    new = dense_weights(train(write_table(case.x[:50, :4], case.y[:50]), "--prior", "model.json")[1], 6, 1)[0]
    assert np.array_equal(new[4:], old[4:])
    assert np.all(new[:4] != old[:4])
    assert "--prior" in run("train", REGRESSION, "--loss", "squared", "--prior", "model.json", code=1).stderr


def test_a_checkpoint_is_for_its_own_rules():
    flags = [BINARY, "--checkpoint", "state", "--penalty-factors", "rules"]
    write("1 2\n", "rules")
    run("train", *flags)
    write("1 3\n", "rules")
    assert "other data" in run("train", *flags, "--resume", code=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        "age 0\nheight 2.5\n",
        "feature,factor\r\nage,0\r\n\r\n2,2.5",
        "Factors\nname;factor\nage;0\nheight;2,5\n",
        "\ufeff1\t0 # free\n2\t2.5\n",
    ],
)
def test_rules_as_people_type_them(text):
    flags = [*Case.random("squared").data_flags(), "--feature-names", write("1 age\n2 height\n", "names")]
    clean = train(*flags, "--unpenalized", "age", "--penalty-factors", write("2 2.5\n", "clean"))[1]
    assert train(*flags, "--penalty-factors", write(text, "typed"))[1]["weights"] == clean["weights"]


@pytest.mark.parametrize(
    ("flag", "line"),
    [
        ("--penalty-factors", "2 -1"),
        ("--penalty-factors", "2 nan"),
        ("--penalty-factors", "2"),
        ("--penalty-factors", "agee 1"),
        ("--limits", "2 1 0"),
        ("--limits", "2 inf inf"),
        ("--limits", "2 0 x"),
    ],
)
def test_a_bad_rule_is_refused_with_its_place(flag, line):
    first = "1 1" if flag == "--penalty-factors" else "1 0 1"
    assert "rules:2:" in run("train", BINARY, flag, write(f"{first}\n{line}\n", "rules"), code=1).stderr
