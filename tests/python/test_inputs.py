"""Every way to hold one matrix gives one model."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import sparsefit
from samples import two_classes

X, Y = two_classes(3000, 70)
X = np.round(8 * X) / 8 * (np.random.default_rng(2).random(X.shape) < 0.8)
X[:, 5] = 0
CSR = sp.csr_array(X)


def frozen(*arrays):
    """As read-only maps, so that any write would crash."""
    for number, array in enumerate(arrays):
        np.save(f"{number}.npy", array)
    return [np.load(f"{number}.npy", mmap_mode="r") for number in range(len(arrays))]


def csr(values, indices, starts):
    matrix = sp.csr_array(X.shape)
    matrix.data, matrix.indices, matrix.indptr = frozen(values, indices, starts)
    return matrix


def unsorted():
    reverse = sp.csr_array(X[:, ::-1])
    return csr(reverse.data, 69 - reverse.indices, reverse.indptr)


LAYOUTS = {
    "map": lambda: frozen(X)[0],
    "Fortran floats": lambda: frozen(np.asfortranarray(X, np.float32))[0],
    "strided": lambda: np.repeat(X, 2, axis=1)[::-1, ::2][::-1],
    "lists": X.tolist,
    "big-endian": lambda: X.astype(">f8"),
    "CSC": lambda: sp.csc_matrix(X),
    "COO": lambda: sp.coo_array(X),
    "CSR floats": lambda: csr(CSR.data.astype(np.float32), CSR.indices, CSR.indptr),
    "wide indices": lambda: csr(CSR.data, CSR.indices.astype(np.int64), CSR.indptr.astype(np.int64)),
    "unsorted": unsorted,
    "repeated": lambda: csr(np.repeat(CSR.data / 2, 2), np.repeat(CSR.indices, 2), 2 * CSR.indptr),
    "explicit zeros": lambda: csr(X.ravel(), np.tile(np.arange(70), 3000), 70 * np.arange(3001)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_changes_nothing(layout):
    expected, x = sparsefit.LogisticRegression().fit(X, Y), LAYOUTS[layout]()
    fitted = sparsefit.LogisticRegression().fit(x, Y)
    assert fitted.coef_ == pytest.approx(expected.coef_, abs=1e-6)
    assert fitted.predict_proba(x) == pytest.approx(expected.predict_proba(X), abs=1e-5)


@pytest.mark.parametrize("estimator", [sparsefit.LogisticRegression(), sparsefit.Ridge(), sparsefit.Lasso(0.01)])
def test_float32_stays_float32(estimator):
    expected, x = estimator.fit(X, Y).coef_, X.astype(np.float32)
    assert (estimator.fit(x, Y).coef_ == expected.astype(np.float32)).all()
    assert getattr(estimator, "predict_proba", estimator.predict)(x).dtype == np.float32


def test_weights_beyond_float32_stay_float64():
    x = (1e-30 * X[:, :1]).astype(np.float32)
    assert sparsefit.LinearRegression().fit(x, 1e20 * X[:, 0]).coef_ == pytest.approx([1e50])


def test_a_frame_keeps_its_names():
    frame = pd.DataFrame(X[:, :3], columns=[*"abc"]).astype({"b": np.float32})
    fitted = sparsefit.Ridge().fit(frame, pd.Series(Y))
    assert fitted.feature_names_in_.tolist() == [*"abc"]
    with pytest.raises(ValueError, match="order"):
        fitted.predict(frame[[*"cba"]])


def test_nothing_grows_with_the_width():
    spread = sp.csr_array((CSR.data, CSR.indices.astype(np.int64) * 10**10, CSR.indptr), shape=(3000, 10**12))
    for estimator in (sparsefit.LinearSVC(), sparsefit.Lasso(0.01)):
        expected = estimator.fit(CSR, Y).predict(CSR)
        assert estimator.fit(spread, Y).predict(spread) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (lambda: np.where(np.arange(70) == 3, np.nan, X), r"X\[\d+, 3\] is NaN"),
        (lambda: csr(CSR.data, CSR.indices + 1, CSR.indptr), "outside"),
        (lambda: csr(CSR.data, CSR.indices - 1, CSR.indptr), "outside"),
        (lambda: csr(CSR.data, CSR.indices.astype(np.int64) + 2**32, CSR.indptr), "outside"),
        (lambda: csr(CSR.data, CSR.indices, CSR.indptr * 2), "indptr"),
    ],
)
def test_a_broken_matrix_is_refused(x, cause):
    with pytest.raises(ValueError, match=cause):
        sparsefit.Ridge().fit(x(), Y)


@pytest.mark.parametrize("shift", [-1, 1, 2**32])
def test_a_prediction_refuses_indices_outside_the_matrix(shift):
    fitted = sparsefit.Ridge().fit(X, Y)
    with pytest.raises(ValueError, match="outside"):
        fitted.predict(csr(CSR.data, CSR.indices.astype(np.int64) + shift, CSR.indptr))
