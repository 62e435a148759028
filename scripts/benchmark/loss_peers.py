"""Runs one peer on one race of the losses section, in a process of its own so that it can be cut off.

Usage: loss_peers.py WORK RACE_NUMBER PEER GOAL SECONDS. Prints the seconds of the first fit that reaches the goal.
"""

import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import TweedieRegressor

from benchmark.harness import Bench, timed
from benchmark.table_peers import Fit, estimator_fit, print_time_to_goal
from reference_objective import LOG_LINK_LOSSES, Objective, parameter_of


@dataclass(frozen=True)
class Race:
    """At -C 1. LIBLINEAR penalises its bias, so its races have none."""

    workload: str
    loss: str
    peers: list[str]

    def flags(self) -> list[str]:
        return [
            "--loss",
            self.loss,
            *([] if self.loss in LOG_LINK_LOSSES else ["--no-intercept", "--multiclass", "ovr"]),
        ]

    def objective(self, x: Any, y: np.ndarray) -> Objective:
        if self.loss not in LOG_LINK_LOSSES:
            classes = np.unique(y)
            y = (y[:, None] == classes[1 if len(classes) == 2 else 0 :]).astype(float)
        return Objective(x, y, self.loss, 0, 1 / len(y), parameter=parameter_of({"loss": self.loss}))


GLM_PEERS = ["glum on categories", "glum", "scikit-learn newton-cholesky", "scikit-learn lbfgs"]
RACES = [
    Race("lateness", "poisson", GLM_PEERS),
    Race("lateness", "tweedie", GLM_PEERS),
    Race("gloss", "hinge", ["LIBLINEAR -s 3"]),
    Race("gloss", "squared-hinge", ["LIBLINEAR -s 1"]),
    Race("gloss-multi", "squared-hinge", ["LIBLINEAR -s 1"]),
    Race("gloss-multi", "logistic", ["LIBLINEAR -s 7"]),
]
LIBLINEAR_TOLERANCES = [step * 10.0**-power for power in range(9) for step in (3, 1)]


def liblinear_fit(flags: str, x: Any, labels: np.ndarray) -> Fit:
    from liblinear.liblinearutil import problem, train

    data = problem(labels, x)

    def fit(tol: float) -> tuple[np.ndarray, np.ndarray, float]:
        model, seconds = timed(lambda: train(data, f"{flags} -e {tol} -q"))
        order = np.argsort(model.get_labels())
        table = np.ctypeslib.as_array(model.w, (x.shape[1], 1 if len(order) == 2 else len(order))).T
        return table * (1 if order[0] else -1) if len(order) == 2 else table[order], np.zeros(1), seconds

    return fit


def prepare(peer: str, objective: Objective, labels: np.ndarray) -> Fit:
    tool, _, variant = peer.partition(" ")
    x, power = objective.x, objective.parameter
    if tool == "LIBLINEAR":
        return liblinear_fit(variant, x, labels)
    if tool == "scikit-learn":
        settings = {"power": power, "link": "log", "alpha": objective.l2, "solver": variant, "max_iter": 10**6}
        return estimator_fit(lambda tol: TweedieRegressor(tol=tol, **settings), x, labels)
    from glum import GeneralizedLinearRegressor as Glm
    from glum import TweedieDistribution

    from make_tables import LATE_CATEGORIES, late_flights

    table = late_flights()
    frame = table[LATE_CATEGORIES].astype(str).astype("category").assign(miles=table["miles"])
    family = "poisson" if power == 1 else TweedieDistribution(power)
    return estimator_fit(
        lambda tol: Glm(family=family, alpha=objective.l2, gradient_tol=tol), frame if variant else x.tocsc(), labels
    )


def main() -> None:
    warnings.simplefilter("ignore")
    work, race, peer = Path(sys.argv[1]), RACES[int(sys.argv[2])], sys.argv[3]
    x, labels = Bench(work, work, 1).load(race.workload)
    objective = race.objective(x, labels)
    tolerances = LIBLINEAR_TOLERANCES if peer.startswith("LIBLINEAR") else [10.0**-power for power in range(13)]
    print_time_to_goal(prepare(peer, objective, labels), objective, tolerances, float(sys.argv[4]), float(sys.argv[5]))


if __name__ == "__main__":
    main()
