"""Large dense arrays, fitted where they lie, and large tables, as blocks, must reach the optimum of sparse rows."""

import json
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp

import sparsefit

ROWS = 3001


def awkward_array(columns, dtype):
    """With a large offset, a constant, an empty column, a repeated one and some zeros."""
    random = np.random.default_rng(columns)
    x = random.standard_normal((ROWS, columns)) * (random.random((ROWS, columns)) < 0.9)
    margins = x[:, :8] @ random.standard_normal(8) + random.standard_normal(ROWS)
    x[:, 1] += 4096
    x[:, 10], x[:, 11], x[:, 12] = 7.3, 0, x[:, 0]
    return x.astype(dtype), margins


def objective(estimator):
    return json.loads(estimator._model.training)["objective"]


FITS = {
    "least squares": (sparsefit.LinearRegression, lambda margins: margins),
    "ridge": (sparsefit.Ridge, lambda margins: margins),
    "lasso": (lambda: sparsefit.Lasso(0.01), lambda margins: margins),
    "logistic": (sparsefit.LogisticRegression, np.sign),
    "L1 softmax": (
        lambda: sparsefit.LogisticRegression(l1_ratio=1, C=0.05),
        lambda margins: np.digitize(margins, [-1, 1]),
    ),
    "squared hinge with a constant": (sparsefit.LinearSVC, np.sign),
    "hinge": (lambda: sparsefit.LinearSVC(loss="hinge", C=0.01), np.sign),
    "poisson": (sparsefit.PoissonRegressor, lambda margins: np.floor(np.exp(margins / 3))),
}


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize(("columns", "dtype", "order"), [(41, "f4", "F"), (41, "f8", "C"), (203, "f4", "C")])
def test_a_dense_array_has_the_optimum_of_its_sparse_rows(name, columns, dtype, order):
    make, labels_of = FITS[name]
    x, margins = awkward_array(columns, dtype)
    y, weights = labels_of(margins), np.arange(ROWS) % 4
    dense = make().fit(np.asarray(x, order=order), y, sample_weight=weights)
    sparse = make().fit(sp.csr_array(x), y, sample_weight=weights)
    assert dense.certified_ == sparse.certified_
    assert objective(dense) == pytest.approx(objective(sparse), rel=1e-6)
    assert np.ravel(dense.coef_)[11] == 0
    alone = make().set_params(n_jobs=1).fit(np.asarray(x, order=order), y, sample_weight=weights)
    assert np.array_equal(alone.coef_, dense.coef_)


@pytest.mark.parametrize("order", "CF")
def test_a_float32_array_is_not_copied(order):
    """It is so large that the planner looks for a GPU."""
    code = f"""
import resource, numpy as np, sparsefit
x = np.empty((60_000, 384), "f4", order="{order}")
np.random.default_rng(0).standard_normal(dtype="f4", out=x)
x[:, 5] += 1000
y = x[:, 0] + x[:, 1] + np.sin(np.arange(len(x))) > 0
sparsefit.LogisticRegression().fit(x[:50], y[:50])
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
sparsefit.LogisticRegression(n_jobs=2).fit(x, y)
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / x.nbytes)
"""
    assert float(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout) < 0.75
