"""Fits among signals, threads and forks."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sparsefit
from samples import two_classes

X, Y = two_classes(20_000, 30)


def weights(n_jobs=None):
    return sparsefit.LogisticRegression(n_jobs=n_jobs).fit(X, Y).coef_


def test_ctrl_c_ends_a_fit():
    """The timer is Python code, so it also shows that the GIL is free."""
    endless = sparsefit.LassoCV(alphas=2000, eps=1e-9, solver="prox", cv=200)
    threading.Timer(1.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        endless.fit(X, Y)


def test_fits_run_side_by_side_with_any_threads():
    with ThreadPoolExecutor(4) as pool:
        assert all((own == weights()).all() for own in pool.map(weights, [None, 1, 2, -1] * 2))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("busy_threads", [0, 2])
def test_a_forked_child_can_fit(busy_threads):
    expected = weights()
    with ThreadPoolExecutor(2) as threads:
        for _ in range(10 * busy_threads):
            threads.submit(weights)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert np.array_equal(pool.map_async(weights, [None] * 2).get(60), [expected] * 2)
    assert (weights() == expected).all()
