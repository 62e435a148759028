"""Runs one peer on one real table, in a process of its own so that it can be cut off.

Usage: table_peers.py WORK TABLE L1_RATIO PEER GOAL SECONDS. Prints the seconds of the first fit that reaches the goal,
from the loosest tolerance to the tightest, and gives up on a fit that takes over SECONDS.
"""

import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import linear_model

from benchmark.harness import Bench, timed
from benchmark.problems import table_problem
from reference_objective import Objective

TOLERANCES = [10.0**-power for power in range(2, 13)]
# Weights, intercepts and seconds.
Fit = Callable[[float], tuple[np.ndarray, np.ndarray, float]]


def estimator_fit(make: Callable[[float], Any], x: Any, y: np.ndarray) -> Fit:
    def fit(tol: float) -> tuple[np.ndarray, np.ndarray, float]:
        model, seconds = timed(lambda: make(tol).fit(x, y))
        return model.coef_, model.intercept_, seconds

    return fit


def write_for_r(x: Any, y: np.ndarray, folder: Path) -> None:
    """As read_problem.R takes it."""
    columns = x.tocsc()
    parts = [[*x.shape, x.nnz], columns.indptr, columns.indices, columns.data, y]
    np.concatenate(parts, dtype=np.float64).tofile(folder / "data")


def glmnet_fit(family: str, ratio: int, x: Any, y: np.ndarray, folder: Path, patience: float) -> Fit:
    write_for_r(x, y, folder)

    def fit(tol: float) -> tuple[np.ndarray, np.ndarray, float]:
        signal.setitimer(signal.ITIMER_REAL, 0)  # R's start and reading do not count, so it keeps its own time
        script = Path(__file__).with_name("glmnet.R")
        subprocess.run(["Rscript", script, folder, family, str(ratio), str(tol / 1e4), str(patience)], check=True)
        numbers = np.fromfile(folder / "fit")
        table = numbers[1:].reshape(-1, x.shape[1] + 1)
        return table[:, 1:], table[:, 0], numbers[0]

    return fit


def adelie_fit(family: str, ratio: int, x: Any, y: np.ndarray) -> Fit:
    import adelie

    matrix = x if isinstance(x, np.ndarray) else adelie.matrix.sparse(x)
    path = np.logspace(3, 0, 12) / len(y)
    settings = {"alpha": ratio, "lmda_path": path, "early_exit": False, "progress_bar": False, "max_iters": 10**7}

    def fit(tol: float) -> tuple[np.ndarray, np.ndarray, float]:
        loss = getattr(adelie.glm, family)(y.astype(np.float64))
        state, seconds = timed(lambda: adelie.grpnet(matrix, loss, tol=tol / 1e4, irls_tol=tol / 1e4, **settings))
        return state.betas[-1].toarray(), state.intercepts[-1:], seconds

    return fit


def prepare(peer: str, loss: str, ratio: int, x: Any, y: np.ndarray, folder: Path, patience: float) -> Fit:
    family = "gaussian" if loss == "squared" else "binomial" if y.max() == 1 else "multinomial"
    if peer == "glmnet":
        return glmnet_fit(family, ratio, x, y, folder, patience)
    by_columns = peer in ("glum", "Lasso", "adelie")
    x = x.toarray("F" if by_columns else "C") if x.nnz > 0.3 * np.prod(x.shape) else x.tocsc() if by_columns else x
    if peer == "adelie":
        return adelie_fit(family, ratio, x, y)
    kind, _, solver = peer.partition(" ")
    long = {"max_iter": 1_000_000}
    if kind == "glum":
        from glum import GeneralizedLinearRegressor as Glm

        settings = {"family": family, "alpha": 1 / len(y), "l1_ratio": ratio, "max_iter": 1000}
        return estimator_fit(lambda tol: Glm(gradient_tol=tol, **settings), x, y)
    makers: dict[str, Callable[[float], Any]] = {
        "Lasso": lambda tol: linear_model.Lasso(alpha=1 / len(y), tol=tol, **long),
        "Ridge": lambda tol: linear_model.Ridge(solver=solver, tol=tol, **long),
        "LogisticRegression": lambda tol: linear_model.LogisticRegression(
            l1_ratio=ratio, solver=solver, tol=tol, intercept_scaling=1000, random_state=0, **long
        ),
    }
    return estimator_fit(makers[kind], x, y)


def print_time_to_goal(fit: Fit, objective: Objective, tolerances: list[float], goal: float, patience: float) -> None:
    for tol in tolerances:
        signal.setitimer(signal.ITIMER_REAL, patience)
        weights, intercepts, seconds = fit(tol)
        signal.setitimer(signal.ITIMER_REAL, 0)
        if objective(weights, intercepts) <= goal:
            print(min(seconds, *(fit(tol)[2] for _ in range(2))) if seconds < 1 else seconds)
            return


def main() -> None:
    warnings.simplefilter("ignore")
    work, name, ratio, peer = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), sys.argv[4]
    goal, patience = map(float, sys.argv[5:])
    x, labels = Bench(work, work, 1).load(name)
    problem = table_problem(name, bool(ratio))
    objective = problem.objective(x, labels)
    with tempfile.TemporaryDirectory() as folder:
        fit = prepare(peer, problem.loss, ratio, x, objective.y, Path(folder), patience)
        print_time_to_goal(fit, objective, TOLERANCES, goal, patience)


if __name__ == "__main__":
    main()
