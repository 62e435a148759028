"""Runs one peer on one problem in a process of its own, since the two LIBLINEARs share a module name.

Usage: peer_process.py WORK PROBLEM_NUMBER PEER GOAL SECONDS. Prints a JSON line per fit, until one reaches the goal
or takes over SECONDS.
"""

import json
import os
import signal
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmark.harness import Bench, timed
from benchmark.problems import PROBLEMS, Problem

Fit = Callable[[float], np.ndarray]


def liblinear(flags: str, x: Any, labels: np.ndarray) -> Fit:
    from liblinear.liblinearutil import problem, train

    data = problem(labels, x)

    def fit(tol: float) -> np.ndarray:
        model = train(data, f"{flags} -e {tol} -q")
        flipped = not model.is_regression_model() and model.get_labels()[0] != labels.max()
        return np.array(np.ctypeslib.as_array(model.w, (x.shape[1],)) * (-1 if flipped else 1))

    return fit


def snap_ml(problem: Problem, x: Any, labels: np.ndarray) -> Fit:
    import snapml

    x, labels = x.astype(np.float32), labels.astype(np.float32)
    kind = snapml.LinearRegression if problem.loss == "squared" else snapml.LogisticRegression
    settings = {"penalty": "l1" if problem.is_l1 else "l2", "dual": not problem.is_l1, "n_jobs": os.cpu_count()}

    def fit(epochs: float) -> np.ndarray:
        model = kind(regularizer=1 / problem.c, max_iter=int(epochs), tol=1e-12, fit_intercept=False, **settings)
        model.fit(x, labels)
        return np.ravel(model.coef_)

    return fit


def prepare(peer: str, problem: Problem, x: Any, labels: np.ndarray) -> Fit:
    """Do what is left out of the peer's time: imports, conversion and warming up."""
    if peer == "LIBLINEAR":
        return liblinear(problem.liblinear_flags, x, labels)
    if peer == "multi-core LIBLINEAR":
        return liblinear(f"{problem.multicore_flags} -m {os.cpu_count()}", x, labels)
    if peer == "Snap ML":
        return snap_ml(problem, x, labels)
    if peer == "skglm":
        from skglm import Lasso

        columns = x.tocsc()
        lasso = partial(Lasso, alpha=1 / (problem.c * len(labels)), fit_intercept=False, max_iter=200)
        lasso(tol=1e-3).fit(columns, labels)
        return lambda tol: np.asarray(lasso(tol=tol).fit(columns, labels).coef_)
    from sklearn.linear_model import LogisticRegression

    saga = partial(LogisticRegression, C=problem.c, solver="saga", fit_intercept=False, max_iter=1000, random_state=0)
    return lambda tol: np.asarray(saga(tol=tol).fit(x, labels).coef_)


def main() -> None:
    warnings.simplefilter("ignore")
    work, problem, peer, goal = Path(sys.argv[1]), PROBLEMS[int(sys.argv[2])], sys.argv[3], float(sys.argv[4])
    x, labels = Bench(work, work, 1).load(problem.workload)
    objective, fit = problem.objective(x, labels), prepare(peer, problem, x, labels)
    for setting in problem.peers[peer]:
        signal.setitimer(signal.ITIMER_REAL, float(sys.argv[5]))
        weights, seconds = timed(partial(fit, setting))
        signal.setitimer(signal.ITIMER_REAL, 0)
        value = objective(weights)
        if value <= goal and seconds < 3:
            seconds = min(seconds, timed(partial(fit, setting), 2)[1])
        print(json.dumps({"setting": setting, "seconds": seconds, "objective": value}), flush=True)
        if value <= goal:
            return


if __name__ == "__main__":
    main()
