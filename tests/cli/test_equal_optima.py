"""Of many optima, a fit without a penalty gives the shortest weights, and a lasso the fewest."""

import numpy as np
import pytest
from scipy import sparse

from convex import Case, lines
from program import run, train
from samples import two_classes
from shaped_problems import labels_for, nested_fields, words, write_libsvm
from sparsefit_model import dense_weights


def wide_dense():
    return np.random.default_rng(0).normal(1, size=(60, 1001)) * np.geomspace(1e-3, 1e3, 1001)


def wide_sparse():
    return words(300, 10**6, 20).toarray()


def tall_with_a_sum():
    x = sparse.random_array((2500, 1050), density=0.01, rng=0).toarray() * np.geomspace(1e-3, 1e3, 1050)
    return np.c_[x, 2 * x[:, 3] - x[:, 500]]


def fields_and_an_amount():
    return np.c_[nested_fields(1800).toarray(), np.random.default_rng(0).normal(size=1800) * 1e5]


@pytest.mark.parametrize(
    ("make", "option"),
    [
        *[(make, option) for make in (wide_dense, wide_sparse) for option in ("", "--no-intercept", "--standardize")],
        (wide_dense, "--row-weights"),
        pytest.param(tall_with_a_sum, "", marks=pytest.mark.slow),
        pytest.param(fields_and_an_amount, "", marks=pytest.mark.slow),
    ],
)
def test_least_squares_has_the_least_norm_beyond_a_thousand_columns(make, option):
    x = make()
    y = np.random.default_rng(1).normal(5, size=len(x))
    flags = [write_libsvm("data.svm", x, y), "--loss", "squared", "--l2", 0, "--tol", 1e-12, *option.split()]
    if option == "--row-weights":
        flags.append(lines(np.arange(len(x)) % 2 * 3, "weights"))
        x, y = x[1::2], y[1::2]
    result, model = train(*flags)
    centres, units = option != "--no-intercept", x.std(axis=0) if option == "--standardize" else 1
    units = np.where(np.ptp(x, axis=0) > 0, units, 1)
    right = np.linalg.lstsq((x - centres * x.mean(axis=0)) / units, y - centres * y.mean(), rcond=1e-12)[0]
    assert x.shape[1] > 1000
    assert result["status"] == "converged"
    assert np.linalg.norm(dense_weights(model, x.shape[1], 1)[0] * units - right) < 1e-5 * np.linalg.norm(right)


def test_every_class_gets_the_least_norm_beyond_a_thousand_columns():
    x = sparse.hstack([words(400, 8, 5)] * 150).toarray() * np.repeat(np.arange(1, 151), 7)
    weights = dense_weights(train(write_libsvm("data.svm", x, labels_for(x, 3)), "--l2", 0)[1], 1050, 1)
    assert weights == pytest.approx(np.kron(np.arange(1, 151), weights[:, :7]), rel=1e-6, abs=1e-12)


@pytest.mark.parametrize("loss", ["logistic", "squared", "poisson", "quantile"])
@pytest.mark.parametrize("solver", ["auto", "lbfgs"])
def test_a_lasso_gives_twin_columns_one_weight(loss, solver):
    case = Case.random(loss, rows=300, l1=1e-3)
    on = case.x[:, 0] > 1
    case.x[:, 0], case.x[:, 1] = on, ~on
    case.x = np.c_[case.x, 7 - case.x[:, 3]]
    weights = case.check("--solver", "interior" if (loss, solver) == ("quantile", "lbfgs") else solver)[1]
    assert np.count_nonzero(weights[:2]) == np.count_nonzero(weights[[3, 6]]) == 1
    assert np.abs(weights[weights != 0]).min() > 1e-9


def test_twins_keep_their_limits_and_share_an_l2_penalty():
    case = Case.random("squared", l1=1e-3)
    case.x[:, 1] = case.x[:, 0]
    case.y += 3 * case.x[:, 0]
    case.limits = {1: (0.0, 2.0), 2: (0.0, 2.0)}
    assert np.all(case.check("--solver", "lbfgs")[1][:2] > 0)
    case.limits, case.l2 = {}, 0.1
    weights = case.check()[1]
    assert weights[0] == pytest.approx(weights[1], rel=1e-2)


def test_each_class_of_a_lasso_uses_one_of_two_levels():
    x, y = two_classes(400, 2)
    on = x[:, 0] > 0.5
    data = write_libsvm("data.svm", np.c_[on, ~on, x[:, 1]], y + (x[:, 1] > 1))
    for solver in ("auto", "prox"):
        result, model = train(data, "--l1", 1e-3, "--standardize", "--solver", solver)
        assert result["certified"]
        assert np.count_nonzero(dense_weights(model, 3, 1)[:, :2], axis=1).max() == 1
    assert "warning" not in run("train", data, "--l1", 1e-3).stderr
