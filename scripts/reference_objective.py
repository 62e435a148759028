"""sparsefit's objective in plain NumPy, so that every tool's weights are judged by one independent routine."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp


@dataclass(frozen=True)
class Objective:
    """F = weighted mean loss + l1 * |w| + l2 / 2 * |w|^2.

    `y` holds the values for the squared loss and class indices for the logistic one, where 1 is the positive of two.
    """

    x: Any
    y: np.ndarray
    loss: str
    l1: float
    l2: float
    row_weights: np.ndarray | None = None

    def __call__(self, weights: np.ndarray, intercept: np.ndarray | float = 0.0) -> float:
        """`weights` is one vector, or outputs x features."""
        weights = np.atleast_2d(np.asarray(weights, dtype=np.float64))
        margins = self.x @ weights.T + intercept
        if self.loss == "squared":
            losses = 0.5 * (margins[:, 0] - self.y) ** 2
        elif len(weights) == 1:
            losses = np.logaddexp(0, (1 - 2 * self.y) * margins[:, 0])
        else:
            losses = logsumexp(margins, axis=1) - margins[np.arange(len(margins)), self.y.astype(int)]
        penalty = self.l1 * np.abs(weights).sum() + self.l2 / 2 * np.square(weights).sum()
        return float(np.average(losses, weights=self.row_weights) + penalty)
