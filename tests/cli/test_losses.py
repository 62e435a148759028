"""Every loss, held against an independent solver, and the places where such losses go wrong."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

from convex import LOSSES, Case, lines
from program import BINARY, report, run, train, write, write_clicks
from reference_objective import KINKED_LOSSES, LOG_LINK_LOSSES
from samples import most_passes, write_table

NEW_LOSSES = LOSSES[2:]
SMOOTH = [loss for loss in NEW_LOSSES if loss not in KINKED_LOSSES]


def predictions(*arguments):
    return np.loadtxt(run("predict", "model.json", *arguments).stdout.splitlines())


@pytest.mark.parametrize("loss", NEW_LOSSES)
@pytest.mark.parametrize(("l1", "l2"), [(0, 0.01), (0.01, 0), (0.01, 0.01), (0, 0)])
def test_auto_reaches_and_proves_the_optimum(loss, l1, l2):
    Case.random(loss, l1=l1, l2=l2).check()


@pytest.mark.parametrize(
    ("loss", "parameter"), [("tweedie", 1.05), ("tweedie", 1.9), ("huber", 0.02), ("quantile", 0.9)]
)
def test_a_loss_follows_its_parameter(loss, parameter):
    Case.random(loss, l2=0.01, parameter=parameter, intercept=False).with_rules(["weights"]).check()
    assert parameter in report("inspect", "model.json").values()


@pytest.mark.parametrize("loss", SMOOTH)
def test_the_smooth_losses_run_in_the_named_solvers_and_paged(loss):
    case = Case.random(loss, l2=0.02).with_rules(["offsets"])
    for solver in ("gd", "prox", "lbfgs", "newton", "cd"):
        optimum = case.check("--solver", solver)[0]["objective"]
    adam = report("train", *case.flags(), "--solver", "adam", "--epochs", 400, "--schedule", "linear")
    assert adam["objective"] == pytest.approx(optimum, rel=1e-2)
    run("convert", "data.svm", "-o", "data.bin")
    paged = report("train", "data.bin", *case.flags()[1:], "--memory", "8K")
    assert paged["objective"] == pytest.approx(optimum, rel=2e-6)


@pytest.mark.parametrize("loss", ["huber", "quantile", "squared-hinge", "hinge"])
@pytest.mark.parametrize("solver", ["dual-cd", "interior"])
def test_the_piecewise_losses_run_in_their_own_solvers(loss, solver):
    Case.random(loss, l1=0.005, l2=0.05).with_rules(["weights", "limits"]).check("--solver", solver)


@pytest.mark.parametrize("loss", ["huber", "quantile", "squared-hinge", "hinge"])
@pytest.mark.parametrize("seed", range(3))
def test_a_column_that_dwarfs_the_others_does_not_hold_up_dual_cd(loss, seed):
    case = Case.random(loss, seed, rows=400, columns=12, l1=0.002 * (seed == 1), l2=0.01)
    case.x[:, 5] *= 1000
    result = case.with_rules(["factors"] * (seed == 2)).check("--solver", "dual-cd")[0]
    measured = {"huber": (112, 232), "quantile": (67, 67), "squared-hinge": (98, 425), "hinge": (56, 129)}
    assert result["passes"] < most_passes(measured[loss][seed == 2])


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--loss hinge --solver lbfgs", "lbfgs cannot handle the hinge loss. Use --solver dual-cd or interior"),
        ("--loss poisson --solver dual-cd", "dual-cd cannot handle the poisson loss. Use --solver newton"),
        ("--loss quantile --l2 0 --solver dual-cd", "needs an L2 penalty. Use --solver interior"),
        ("--nonnegative --solver newton", "cannot keep weights within limits. Use --solver cd"),
        ("--loss hinge --device cuda", "only on the CPU"),
        ("--power 1.2", "Pass --loss tweedie"),
        ("--loss tweedie --power 2", "above 1 and below 2"),
    ],
)
def test_an_impossible_request_names_a_possible_one(flags, advice):
    assert advice in run("train", BINARY, *flags.split(), code=2).stderr


def test_a_kink_on_many_features_asks_for_l2_before_fitting():
    done = run("train", write_clicks(3000, 10**6), "--loss", "hinge", "--l1-ratio", 1, "-v", code=1)
    assert "needs an L2 penalty" in done.stderr
    assert "iteration" not in done.stderr


@pytest.mark.parametrize("solver", ["auto", "gd", "prox", "lbfgs", "newton", "cd"])
def test_a_first_step_that_overflows_exp_is_shortened(solver):
    # At the null model the rare level's mean is a millionth of its count, so Newton's step is a million.
    data = write("0.001\n" * 2000 + "1e6 1:1\n")
    weights = lines([1] * 2000 + [1e-6], "weights")
    flags = ["--loss", "poisson", "--l2", 1e-9, "--row-weights", weights, "--solver", solver]
    result, model = train(data, *flags, "--max-iterations", 3000, code=(0, 3) if solver in ("gd", "prox") else 0)
    assert result["objective"] < result["history"][0]["objective"] / 1000
    assert np.exp(model["weights"][0][0] + model["intercept"][0]) == pytest.approx(1e6, rel=0.01)


@pytest.mark.parametrize("loss", ["poisson", "tweedie"])
@pytest.mark.parametrize("flags", [["--l2", 0], ["--unpenalized", 2]])
def test_a_level_with_only_zero_counts_is_separation(loss, flags):
    data = write("".join(f"{row % 4} 1:{row % 3}\n0 1:{row % 2} 2:1\n" for row in range(30)))
    assert "no finite optimum" in run("train", data, "--loss", loss, *flags).stderr
    assert "warning" not in run("train", data, "--loss", loss).stderr


def test_counts_that_can_be_fitted_exactly_take_few_passes_and_are_called_exact():
    random = np.random.default_rng(0)
    x = random.normal(size=(350, 300)) * (random.random((350, 300)) < 0.04)
    flags = [write_table(x, random.poisson(1, 350)), "--loss", "poisson", "--l2", 0]
    assert report("train", *flags)["passes"] < most_passes(2976)
    done = run("train", *flags)
    assert "converged" in done.stdout
    assert "the fit is exact" in done.stdout
    assert "no finite optimum" in done.stderr


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.95])
def test_the_share_below_a_quantile_fit_is_right_at_any_scale(scale, share):
    case = Case.random("quantile", rows=1000)
    train(write_table(case.x, scale * (case.y + 50)), "--loss", "quantile", "--quantile", share, "--l2", 0)
    below = np.sum(scale * (case.y + 50) < predictions("data.svm"))
    assert abs(below - 1000 * share) <= 7  # the rows that the fit passes through


@pytest.mark.parametrize(("loss", "label"), [("poisson", "-1"), ("tweedie", "-0.5"), ("gamma", "0")])
def test_a_label_outside_the_range_is_refused_with_its_place(loss, label):
    bad, good = write(f"1 1:1\n2 1:2\n\n{label} 1:3\n", "bad.svm"), write("1 1:1\n2 1:2\n")
    train(good, "--loss", loss)
    for command in (["train", bad], ["train", good, "--validation", bad], ["cv", bad]):
        assert "bad.svm:4" in run(*command, "--loss", loss, code=1).stderr
    assert "bad.svm:4" in run("evaluate", "model.json", bad, code=1).stderr


@pytest.mark.parametrize("loss", LOG_LINK_LOSSES)
def test_a_log_link_predicts_means_and_scores_as_scikit_learn_does(loss):
    case = Case.random(loss)
    train(*case.data_flags())
    means, power = predictions("data.svm"), {"poisson": 1, "tweedie": 1.5, "gamma": 2}[loss]
    assert means == pytest.approx(np.exp(predictions("data.svm", "--type", "margin")))
    scores = report("evaluate", "model.json", "data.svm")
    assert scores["deviance"] == pytest.approx(metrics.mean_tweedie_deviance(case.y, means, power=power))
    assert scores["d2"] == pytest.approx(metrics.d2_tweedie_score(case.y, means, power=power))


def test_the_hinge_losses_give_classes_and_no_probabilities():
    train(BINARY, "--loss", "hinge")
    assert np.array_equal(predictions(BINARY) > 0, predictions(BINARY, "--type", "margin") > 0)
    assert "no probabilities" in run("predict", "model.json", BINARY, "--type", "probability", code=2).stderr
    assert "log_loss" not in report("evaluate", "model.json", BINARY)


@pytest.mark.parametrize("loss", NEW_LOSSES)
def test_every_command_takes_the_loss(loss):
    flags = Case.random(loss).with_rules(["offsets", "factors"]).data_flags()
    search = report("cv", *flags, "--points", 4, "--folds", 3, "--report", "cv.html")
    assert search["refit"]["certified"]
    runs = report("compare", *flags, "-C", 0.1)["runs"]
    reached = [one["objective"] for one in runs if one["status"] == "converged"]
    assert len(reached) >= 2
    assert max(reached) == pytest.approx(min(reached), rel=2e-6)
    first = report("train", *flags, "-C", 0.1, "--checkpoint", "state")
    again = report("train", *flags, "-C", 0.1, "--checkpoint", "state", "--resume", "-o", "model.json")
    assert again["history"][0]["objective"] == pytest.approx(first["objective"], rel=1e-6)
    experiment = write(first["config"] | {"grid": {"seed": [1, 2]}}, "experiment.json")
    assert [one["objective"] for one in report("run", experiment)["runs"]] == pytest.approx(
        [first["objective"]] * 2, rel=2e-6
    )
    weight = json.loads(Path("model.json").read_text())["weights"][0][0]
    assert repr(weight) in run("export", "model.json", "--format", "csv").stdout
