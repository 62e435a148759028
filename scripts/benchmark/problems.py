"""The problems on which the solvers race, and the peers entered for each of the headline ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reference_objective import Objective


@dataclass(frozen=True)
class Problem:
    name: str
    workload: str
    loss: str
    c: float
    is_l1: bool
    peers: dict[str, list[float]]
    """Per peer, its stopping settings from loose to tight: a tolerance, or for Snap ML a number of epochs."""
    liblinear_flags: str = ""
    multicore_flags: str = ""

    def objective(self, x: Any, labels: np.ndarray) -> Objective:
        y = labels if self.loss == "squared" else np.unique(labels, return_inverse=True)[1]
        strength = 1 / (self.c * len(labels))
        return Objective(x, y, self.loss, strength * self.is_l1, strength * (not self.is_l1))

    def flags(self) -> list[object]:
        return ["--loss", self.loss, "-C", self.c, "--l1-ratio", int(self.is_l1)]


LASSO_C = 1 / (1e-5 * 94_127)  # the same as --l1 1e-5
PRIMAL = [1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6]
EPOCHS = [5.0, 8, 10, 12, 15, 20, 30, 50, 100]

# fmt: off
PROBLEMS = [
    Problem("gloss, L2 logistic", "gloss", "logistic", 10, False,
            {"LIBLINEAR": [10, 5, 3, 2, 1, 0.3, 0.1], "multi-core LIBLINEAR": PRIMAL, "Snap ML": EPOCHS},
            "-s 7 -c 10", "-s 0 -c 10"),
    Problem("clicks-1m, L2 logistic", "clicks-1m", "logistic", 0.1, False,
            {"LIBLINEAR": [5, 4, 3, 1, 0.1], "multi-core LIBLINEAR": PRIMAL[2:], "Snap ML": EPOCHS[3:]},
            "-s 7 -c 0.1", "-s 0 -c 0.1"),
    Problem("gloss, L1 logistic", "gloss", "logistic", 1, True,
            {"LIBLINEAR": [1e-4, 2e-5, 1e-5, 5e-6, 2e-6, 1e-6], "multi-core LIBLINEAR": [2e-5, 1e-5, 5e-6, 2e-6, 1e-6],
             "Snap ML": [30, 100, 300]},
            "-s 6 -c 1", "-s 6 -c 1"),
    Problem("gloss-reg, ridge", "gloss-reg", "squared", 1, False,
            {"LIBLINEAR": [1e-2, 3e-3, 2e-3, 1e-3, 5e-4, 1e-4], "multi-core LIBLINEAR": PRIMAL, "Snap ML": EPOCHS},
            "-s 12 -p 0 -c 0.5", "-s 11 -p 0 -c 0.5"),
    Problem("gloss-reg, lasso", "gloss-reg", "squared", LASSO_C, True,
            {"skglm": [1e-5, 3e-6, 1e-6, 3e-7, 1e-7, 3e-8, 1e-8], "Snap ML": [30, 100, 300]}),
    Problem("gloss-multi, softmax", "gloss-multi", "logistic", 10, False,
            {"scikit-learn saga": [3e-3, 1e-3, 5e-4, 2e-4, 1e-4]}),
]
# fmt: on

REGRESSION_TABLES = ["diamonds", "genes", "ratings", "flights-delay"]
TABLES = [*REGRESSION_TABLES, "tissues", "reviews", "flights", "fashion-shirt", "fashion"]


def table_problem(name: str, is_l1: bool) -> Problem:
    loss = "squared" if name in REGRESSION_TABLES else "logistic"
    return Problem(f"{name} {'L1' if is_l1 else 'L2'}", name, loss, 1, is_l1, {})
