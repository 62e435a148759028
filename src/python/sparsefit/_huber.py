"""Huber's regression with a scale that is fitted too.

The objective F(w, σ) is jointly convex. For a given σ it is the program's Huber loss at delta = epsilon · σ, and for
given weights the best σ has a closed form. The secant method finds the σ at which both hold.
"""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ._base import checked
from ._engine import Config, Outcome, Target, per_row, row_shares, warn
from ._model import Matrix, Model, margins_of
from ._parameters import to_json
from ._regressors import LinearRegressor

MOST_ROUNDS = 100
LONGEST_STEP = np.log(100)
# The share of the tolerance that is left to each fit of the weights.
INNER_SHARE = 0.1
# Beside the labels, a smaller residual is rounding.
ROUNDING = 1e-14


@dataclass
class Residuals:
    """Its sums are means over the rows."""

    sizes: np.ndarray
    shares: np.ndarray
    epsilon: float

    def loss(self, scale: float) -> float:
        inner = np.minimum(self.sizes, self.epsilon * scale)
        return scale + float(np.sum(self.shares * inner * (2 * self.sizes - inner))) / scale

    def best_scale(self) -> float:
        """It solves mean(min(r² / σ², ε²)) = 1. That is concave in 1 / σ², so Newton's steps only lower σ, and end."""
        squares, scale = self.shares * self.sizes**2, np.inf
        while True:
            is_outside = self.sizes > self.epsilon * scale
            room = 1 - self.epsilon**2 * float(np.sum(self.shares * is_outside))
            lower = float(np.sqrt(np.sum(squares * ~is_outside) / room)) if room > 0 else 0.0
            if not 0 < lower < scale:
                return min(lower, scale)
            scale = lower


class ScaleSearch:
    """The root of log(best σ for the weights at σ) − log σ, as a function of log σ. It is positive below the root."""

    def __init__(self) -> None:
        self.low, self.high = -np.inf, np.inf
        self.last: tuple[float, float] | None = None
        self.fall = 1.0  # minus the slope

    def next_after(self, scale: float, best: float) -> float:
        at, excess = np.log(scale), np.log(best / scale)
        if self.last and self.last[0] != at:
            self.fall = float(np.clip((self.last[1] - excess) / (at - self.last[0]), 1e-3, 2))
        self.last = at, excess
        self.low, self.high = (at, self.high) if excess > 0 else (self.low, at)
        reach = max(LONGEST_STEP, abs(excess))  # the step to the best scale never passes the root
        goal = at + np.clip(excess / self.fall, -reach, reach)
        return float(np.exp(goal if self.low <= goal <= self.high else (self.low + self.high) / 2))


@dataclass(repr=False, eq=False, kw_only=True)
class HuberRegressor(LinearRegressor):
    """It minimises Σ (σ + σ · H((y − Xw − b) / σ)) + alpha · ‖w‖² over the weights and the scale σ.

    H(z) is z² up to |z| = `epsilon`, and straight beyond. `scale_` is σ, and `outliers_` marks the rows beyond.
    An iteration is a whole fit at one scale, and the gap is an estimate.
    """

    epsilon: float = 1.35
    alpha: float = 1e-4
    warm_start: bool = False

    def _loss(self) -> Config:
        return {"loss": "huber", "delta": self.epsilon * getattr(self, "scale_", 1.0)}

    def _fit_at(self, scale: float, X: Matrix, target: Target, offset: Any, start: Model | None) -> Outcome:
        """σ · H(r / σ) is 2 / σ times the program's loss."""
        alpha = checked("alpha", self.alpha)
        task = self._task(X, target, {"C": 1 / (alpha * scale)} if alpha else {"l2": 0}, offset)
        task.config |= {"delta": self.epsilon * scale, "tol": INNER_SHARE * checked("tol", self.tol, 0, 1)}
        task.config.pop("max_iterations", None)
        return task.fit(start=start)

    def _fit_target(self, X: Matrix, target: Target, offset: Any) -> Outcome:
        began, (y, weights), epsilon = time.perf_counter(), target, checked("epsilon", self.epsilon, 1)
        rest, shares = y - per_row("offset", 0 if offset is None else offset, len(y)), row_shares(weights, len(y))
        least = ROUNDING * (float(abs(rest).max()) or 1)
        model, search, history = self._start(), ScaleSearch(), []
        spread = Residuals(abs(rest - np.median(rest) * self.fit_intercept), shares, epsilon)
        scale = (getattr(self, "scale_", 0) if model else 0) or spread.best_scale() or float(spread.sizes.max())
        for iteration in range(
            1, 1 + (MOST_ROUNDS if self.max_iter is None else int(checked("max_iter", self.max_iter, 1)))
        ):
            scale = max(scale, least)
            outcome = self._fit_at(scale, X, target, offset, model)
            model = outcome.model
            fitted = margins_of(X, model.coefficients(X.shape[1]), model.intercept)[:, 0]
            residuals = Residuals(abs(rest - fitted), shares, epsilon)
            best = max(residuals.best_scale(), least)
            loss, goal = residuals.loss(best), search.next_after(scale, best)
            value = loss + self.alpha * float(np.sum(model.values**2)) / (weights.sum() if weights.size else len(y))
            # Alternating would gain this step's gain over the fall in all. And F rises with σ at a slope of at most 1.
            left = min((residuals.loss(scale) - loss) / min(search.fall, 1), scale if best <= scale else np.inf)
            gap = min(outcome.gap + max(left, 0) / value, 1)
            history.append((iteration, time.perf_counter() - began, value, gap))
            if has_ended := gap <= checked("tol", self.tol, 0, 1) or abs(goal / scale - 1) < 1e-12:
                break
            scale = goal
        if not has_ended:
            warn(
                [f"stopped after {iteration} scales with an estimated gap of {gap:.2g}. Raise max_iter."],
                ConvergenceWarning,
            )
        self.scale_, self.outliers_ = best, residuals.sizes > epsilon * best
        model = replace(outcome.model, parameter=epsilon * best).noting({"gap": gap, "certified": False})
        return Outcome(model, gap=gap, iterations=iteration, history=history)

    def _facts(self) -> dict[str, Any]:
        return super()._facts() | {"chosen": to_json({"scale_": self.scale_} if hasattr(self, "scale_") else {})}
