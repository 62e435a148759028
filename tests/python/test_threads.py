"""Fits among signals, threads and forks."""

import multiprocessing
import os
import signal
import subprocess
import sys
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


def run_python(code, **variables):
    prelude = "import os, threading, numpy as np, sparsefit\nx = np.random.default_rng(0).normal(size=(20_000, 30))\n"
    command = [sys.executable, "-c", prelude + code]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=120)


def test_python_exits_while_daemon_threads_fit():
    done = run_python("""
began = threading.Semaphore(0)
def work(estimator, rows):
    while True:
        began.release()
        estimator.fit(x[:rows], x[:rows, 0])
threading.Thread(target=work, args=(sparsefit.LassoCV(alphas=500, solver="prox", cv=50), None), daemon=True).start()
for _ in range(3):
    threading.Thread(target=work, args=(sparsefit.Lasso(0.01), 500), daemon=True).start()
for _ in range(300):
    began.acquire()
""")
    assert (done.returncode, done.stderr) == (0, "")


def test_omp_num_threads_limits_the_default():
    """It counts the threads that appear during a fit, beside the one that calls it."""
    code = """
for n_jobs in (None, 2):
    slow = sparsefit.LinearRegression(solver="gd", max_iter=100, n_jobs=n_jobs)
    caller = threading.Thread(target=slow.fit, args=(x + 100 * x[:, :1], x[:, 1]))
    before, seen = set(os.listdir("/proc/self/task")), set()
    caller.start()
    while caller.is_alive():
        seen |= set(os.listdir("/proc/self/task"))
        caller.join(0.001)
    print(len(seen - before) - 1)
"""
    done = run_python(code, OMP_NUM_THREADS="1,4")
    assert done.stdout.split() == ["1", str(min(len(os.sched_getaffinity(0)), 2))], done.stderr
