"""What a fit says about itself is true."""

import json

import numpy as np
import pytest

from program import BINARY, report, run, train, write
from samples import dense_weights, regression, two_classes, write_table

SOLVERS = ["auto", "lbfgs", "cd"]


def hyperplane_with_ties(rows, columns):
    """Separable by features 2 and 3 together, but for rows of both classes on the plane itself."""
    x, y = two_classes(rows, columns)
    x[: rows // 2, 2] = x[: rows // 2, 1]
    y[rows // 2 :] = x[rows // 2 :, 2] > x[rows // 2 :, 1]
    return x, y


@pytest.mark.parametrize("tol", [1e-2, 1e-6, 1e-12])
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("rows", "named"),
    [
        ("0 1:1\n0 1:2\n0 1:3\n1 1:3\n1 1:4\n1 1:5\n", "feature 1 separates"),
        ("a 1:-3\na 1:-2\nb 1:1\nb 1:4\nb 1:2\nc 1:3\nc 1:5\nc 1:1.5\n", "the class 'a'"),
        ("a\nb\nc\na 4:1\nb 4:1\n", "feature 4 separates"),
        ("0 1:1\n1 1:1\n0 1:2\n1 1:2 5:1\n0 1:1 5:-1\n1 1:3\n0 1:3\n", "feature 5 separates"),
    ],
)
def test_partial_separation_is_named(rows, named, solver, tol):
    log = run("train", write(rows), "--l2", 0, "--solver", solver, "--tol", tol, code=(0, 3)).stderr
    assert named in log
    assert "no finite optimum" in log


@pytest.mark.parametrize(("rows", "columns"), [(100, 5), pytest.param(3000, 150, marks=pytest.mark.slow)])
def test_separation_by_a_combination_names_just_its_features(rows, columns):
    log = run("train", write_table(*hyperplane_with_ties(rows, columns)), "--l2", 0).stderr
    assert "features 2, 3 together" in log or "features 3, 2 together" in log


def test_separation_names_the_features_that_have_names():
    rows = "x,job,y\n" + "".join(f"{i % 7 / 2},{('clerk', 'nurse')[i % 2]},{i % 3 // 2}\n" for i in range(60))
    table = write(rows + "1,pilot,1\n2,pilot,1\n", "jobs.csv")
    assert "feature 'job=pilot' occurs" in run("train", table, "--target", "y", "--l2", 0).stderr
    names = ["--feature-names", write("2 left\n3 right\n", "names")]
    log = run("train", write_table(*hyperplane_with_ties(100, 5)), "--l2", 0, *names).stderr
    assert "'left', 'right' together" in log or "'right', 'left' together" in log


@pytest.mark.parametrize("outlier", [1, 30, 1e4, 1e9])
def test_overlapping_classes_are_not_called_separated(outlier):
    x, y = two_classes(200, 4)
    x[0, 0], y[0] = outlier, 1
    assert run("train", write_table(x, y), "--l2", 0, "--quiet").stderr == ""
    barely = write(f"0 1:1\n0 1:2\n0 1:3.001\n1 1:3\n1 1:4\n1 1:{4 + outlier}\n")
    assert run("train", barely, "--l2", 0, "--quiet").stderr == ""


@pytest.mark.parametrize("penalty", [["--l2", 0], ["--l2", 1e-40], ["--l1", 1e-40]])
def test_an_exact_fit_has_a_gap(penalty):
    flags = [write("1 1:1 2:20 3:1\n2 1:2 3:3 4:1\n5 2:10 4:2\n"), "--loss", "squared", *penalty]
    result = report("train", *flags)
    assert result["status"] == "converged"
    assert result["gap"] < 1
    assert "unknown" not in run("train", *flags).stdout


def test_a_gap_of_one_is_not_certified():
    result = report("train", BINARY, "-C", 1e6, "--solver", "gd", "--max-iterations", 1, code=3)
    assert (result["gap"], result["certified"]) == (1, False)


def test_a_slow_solver_is_not_called_stalled():
    x, y = two_classes(300, 10)
    flags = [write_table(x * np.logspace(0, 3, 10), y), "--solver", "dual-cd", "--max-iterations", 3000]
    done = run("train", *flags, "--json", code=3)
    assert json.loads(done.stdout)["status"] == "limit"
    assert "--solver auto" in done.stderr


def test_adam_says_how_far_it_ended_and_what_to_change():
    flags = [write_table(*two_classes(300, 5)), "--solver", "adam"]
    excess = report("train", *flags)["objective"] / report("train", flags[0])["objective"] - 1
    assert f"at least {int(100 * excess)}% above the optimum. It was still improving" in run("train", *flags).stderr
    assert "Lower --learning-rate" in run("train", *flags, "--learning-rate", 30, "--batch-size", 5).stderr
    assert run("train", *flags, "--epochs", 1000, "--quiet").stderr == ""


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("shape", ["multiple", "one-hot", "wide"])
def test_dependent_columns_get_the_weights_of_least_norm(shape, intercept, solver):
    x, y = regression(*((6, 10) if shape == "wide" else (50, 2)))
    x = np.c_[x, 10 * x[:, 0]]
    x = np.c_[x, np.eye(3)[np.arange(50) % 3] * [1, 2, 5]] if shape == "one-hot" else x
    flags = ["--loss", "squared", "--l2", 0, "--solver", solver, "--tol", 1e-13]
    model = train(write_table(x, y), *flags, "--intercept" if intercept else "--no-intercept")[1]
    right = np.linalg.lstsq(x - intercept * x.mean(0), y - intercept * y.mean())[0]
    assert dense_weights(model, x.shape[1])[0] == pytest.approx(right, abs=1e-6)


def test_least_norm_for_classes_and_beside_columns_of_other_sizes():
    x, y = two_classes(100, 2)
    weights = dense_weights(train(write_table(np.c_[x * [1e9, 1e-9], 3e9 * x[:, 0]], y), "--l2", 0)[1], 3)[0]
    assert weights[2] / weights[0] == pytest.approx(3)


@pytest.mark.parametrize("has_twin", [False, True])
def test_dependent_columns_of_large_data_are_noted(has_twin):
    random = np.random.default_rng(0)
    x = random.normal(size=(4000, 1200)) * (random.random((4000, 1200)) < 0.02)
    x[:, 7] = 2 * x[:, 3] - x[:, 5] if has_twin else x[:, 7]
    log = run("train", write_table(x, random.normal(size=4000)), "--loss", "squared", "--l2", 0).stderr
    assert ("have the least norm" in log) == has_twin
    assert "warning" not in log


@pytest.mark.parametrize("constant", [0.3, 3e9])
@pytest.mark.parametrize("flags", [["--standardize"], ["--standardize", "--solver", "dual-cd"], ["--l2", 0]])
def test_a_column_that_is_constant_up_to_rounding_gets_no_weight(constant, flags):
    x, y = two_classes(200, 3)
    x[:, 2] = np.where(np.arange(200) % 3, constant, np.nextafter(constant, 0))
    assert train(write_table(x, y), *flags)[1]["features"] == [1, 2]


def test_standardizing_ignores_the_unit_of_a_constant_column():
    x, y = two_classes(20, 2)
    flags = ["--standardize", "--no-intercept", "--tol", 1e-10]
    small, large = (report("train", write_table(np.c_[x, np.full(20, c)], y), *flags) for c in (0.1, 100))
    assert small["objective"] == pytest.approx(large["objective"], rel=1e-9)


def test_the_limits_on_values_hold_exactly():
    for limit, beyond in ((1e150, np.inf), (1e-150, 0)):
        for value, code in ((limit, 0), (np.nextafter(limit, beyond), 1)):
            run("train", write(f"1 1:{value}\n2 1:{value / 2}\n4\n"), "--loss", "squared", "--l2", 0, code=code)
    for label, code in ((1e150, 0), (np.nextafter(1e150, np.inf), 1)):
        run("train", write(f"{label} 1:1\n0 1:2\n"), "--loss", "squared", code=code)


def test_adam_says_when_columns_are_dependent_and_when_the_fit_is_exact():
    flags = ["--loss", "squared", "--l2", 0, "--solver", "adam", "--epochs", 3000]
    assert "depend linearly" in run("train", write("1 1:1 2:10\n2 1:2 2:20\n2 1:3 2:30\n5 1:4 2:40\n"), *flags).stderr
    assert "the fit is exact" in run("train", write("1 1:1 2:2\n2 1:2 3:1\n"), *flags).stdout


def test_a_gap_that_would_be_shown_as_1_is_unknown():
    result = report("train", BINARY, "-C", 1e6, "--solver", "gd", "--max-iterations", 20, code=3)
    assert (result["gap"], result["certified"]) == (1, False)
    assert not any(
        0.995 < entry.get("gap", 0) < 1 for entry in report("train", BINARY, "-C", 100, "--l1-ratio", 1)["history"]
    )


def test_compare_advises_its_own_flag():
    assert "out of --solvers" in run("compare", BINARY, "--solvers", "gd,lbfgs", "--l1-ratio", 1, code=2).stderr
