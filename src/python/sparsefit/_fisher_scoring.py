"""Tweedie powers and links that the program has no loss for, fitted as a sequence of its weighted least squares."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import mean_tweedie_deviance
from sklearn.utils import assert_all_finite

from ._base import LinearModel, checked
from ._engine import NOTHING, Outcome, Target, Task, per_row, row_shares, warn
from ._model import Matrix, Model, margins_of

MOST_STEPS = 1000
MOST_HALVINGS = 60
# As a share of the first objective, a gain that rounding hides.
ROUNDING = 1e-14


@dataclass(frozen=True)
class Family:
    """The variance is the mean to this power."""

    power: float
    has_log_link: bool

    def is_native(self) -> bool:
        return 1 <= self.power <= 2 if self.has_log_link else self.power == 0

    def blank(self) -> Model:
        return Model.blank("tweedie" if self.has_log_link else "squared", self.power, 0, "single")

    def means(self, margins: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.exp(margins) if self.has_log_link else margins

    def loss(self, y: np.ndarray, margins: np.ndarray, shares: np.ndarray) -> float:
        """Half the mean deviance; infinite unless every mean is positive."""
        means = self.means(margins)
        if not (means.min() > 0 and means.max() < np.inf):
            return np.inf
        with np.errstate(all="ignore"):
            return float(mean_tweedie_deviance(y, means, sample_weight=shares, power=self.power)) / 2

    def linearised(self, y: np.ndarray, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Per row, the residual in the margin's units, and the expected curvature."""
        means = self.means(margins)
        slopes = means if self.has_log_link else 1
        return (y - means) / slopes, means ** (2 * self.has_log_link - self.power)


@dataclass
class Point:
    coefficients: Matrix
    intercept: float
    margins: np.ndarray

    def towards(self, other: "Point", share: float) -> "Point":
        pairs = zip(vars(self).values(), vars(other).values())
        return Point(*(own + share * (theirs - own) for own, theirs in pairs))

    def squared_norm(self) -> float:
        return float((self.coefficients**2).sum())


@dataclass
class Scoring:
    """It minimises family.loss + alpha · ‖w‖² / 2."""

    estimator: LinearModel
    family: Family
    alpha: float
    x: Matrix
    y: np.ndarray
    shares: np.ndarray
    offsets: np.ndarray

    def value(self, point: Point) -> float:
        return self.family.loss(self.y, point.margins, self.shares) + self.alpha * point.squared_norm() / 2

    def point_of(self, model: Model) -> Point:
        coefficients, intercept = model.coefficients(self.x.shape[1]), float(model.intercept[0])
        return Point(coefficients, intercept, margins_of(self.x, coefficients, intercept)[:, 0] + self.offsets)

    def least_squares(self, margins: np.ndarray, weights: np.ndarray, alpha: float) -> Point:
        config = self.estimator._config({"l2": alpha / weights.sum()}) | {"tol": 1e-10}
        config.pop("max_iterations", None)
        target = (margins - self.offsets, weights / weights.sum())
        return self.point_of(Task(self.x, target, config, NOTHING, self.estimator.n_jobs).fit().model)

    def first_point(self) -> Point:
        """Its means are all near the labels' mean, unless an earlier fit gives better ones."""
        level = float(self.shares @ self.y)
        if level <= 0:
            raise ValueError("the mean of y is not positive, as this power and link need. Use power=0.")
        flat = np.full(len(self.y), np.log(level) if self.family.has_log_link else level)
        if self.estimator.fit_intercept:
            shift = self.shares @ self.offsets if self.family.has_log_link else self.offsets.min()
            points = [self.point_of(replace(self.family.blank(), intercept=flat[:1] - shift))]
        else:
            points = [self.least_squares(flat, self.shares, 0)]
        start = self.estimator._start()
        if start is not None and start.ids.max(initial=0) < self.x.shape[1]:
            points.append(self.point_of(replace(start, intercept=start.intercept * self.estimator.fit_intercept)))
        best = min(points, key=self.value)
        if self.value(best) == np.inf:
            raise ValueError("found no weights that make every mean positive. Use link='log', or fit an intercept.")
        return best

    def step(self, point: Point, value: float) -> tuple[Point, float, float]:
        """The next point, its value, and twice the gain that the full step promised."""
        residuals, curvatures = self.family.linearised(self.y, point.margins)
        goal = self.least_squares(point.margins + residuals, self.shares * curvatures, self.alpha)
        move = float(((goal.coefficients - point.coefficients) ** 2).sum())
        promise = float((self.shares * curvatures) @ (goal.margins - point.margins) ** 2) + self.alpha * move
        for share in 0.5 ** np.arange(MOST_HALVINGS):
            trial = point.towards(goal, share)
            if (reached := self.value(trial)) <= value - share * promise / 4:
                return trial, reached, promise
        return point, value, promise


def fit_by_scoring(
    estimator: LinearModel, family: Family, alpha: float, x: Matrix, target: Target, offset: Any
) -> Outcome:
    began, (y, weights) = time.perf_counter(), target
    if estimator._options().get("standardize"):
        raise ValueError("standardize needs a power from 1 to 2 with the log link, or 0 with the identity.")
    assert_all_finite(x, input_name="X")
    offsets = per_row("offset", 0 if offset is None else offset, len(y))
    if not weights.all():
        x, y, offsets, weights = x[weights > 0], y[weights > 0], offsets[weights > 0], weights[weights > 0]
    shares = row_shares(weights, len(y))
    scoring = Scoring(estimator, family, alpha, x, y, shares, offsets)
    tol = checked("tol", estimator.tol, 0, 1)
    most = MOST_STEPS if estimator.max_iter is None else int(checked("max_iter", estimator.max_iter, 1))
    point = scoring.first_point()
    first = value = scoring.value(point)
    history: list[tuple[int, float, float, float | None]] = []
    for iteration in range(1, most + 1):
        last, (point, value, promise) = point, scoring.step(point, value)
        gap = min(promise / value, 1) if value > ROUNDING * first else 0
        history.append((iteration, time.perf_counter() - began, value, gap))
        has_converged = promise <= max(tol * min(value, first - value), ROUNDING * first)
        if has_converged or point is last:
            break
    if not has_converged:
        remedy = "Raise tol, or use link='log'" if point is last else "Raise max_iter"
        warn([f"stopped after {iteration} steps with an estimated gap of {gap:.2g}. {remedy}."], ConvergenceWarning)
    model = replace(family.blank().with_weights(point.coefficients, point.intercept), has_offsets=offset is not None)
    return Outcome(model, gap=gap, iterations=iteration, history=history)
