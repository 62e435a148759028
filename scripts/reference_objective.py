"""sparsefit's objective in plain NumPy, so that every tool's weights are judged by one independent routine."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logsumexp, softmax, xlogy

CLASS_LOSSES = ("logistic", "hinge", "squared-hinge")
LOG_LINK_LOSSES = ("poisson", "gamma", "tweedie")
KINKED_LOSSES = ("hinge", "quantile")
PARAMETERS = {
    "negative-binomial": ("theta", 1.0),
    "tweedie": ("power", 1.5),
    "huber": ("delta", 1.0),
    "quantile": ("quantile", 0.5),
}


def parameter_of(fields: dict[str, Any]) -> float:
    """What shapes the loss of a config or a model. The Poisson and gamma losses have the powers 1 and 2."""
    key, default = PARAMETERS.get(fields["loss"], ("", 2.0 if fields["loss"] == "gamma" else 1.0))
    return float(fields.get(key, default))


def log_link_terms(power: float, y: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    a, b = 2 - power, power - 1
    rise, fall = np.exp(a * z), y * np.exp(-b * z)
    if b == 0:
        return rise - y + xlogy(y, y) - y * z, rise - fall
    if a == 0:
        return z - np.log(y) + fall - 1, rise - fall
    return rise / a + fall / b - y**a / (a * b), rise - fall


def loss_terms(loss: str, parameter: float, y: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The loss and its slope, element by element. For classes, y is 0 or 1."""
    if loss == "negative-binomial":
        log_sum = np.logaddexp(z, np.log(parameter))
        values = xlogy(y, y) - y * z - (y + parameter) * (np.log(y + parameter) - log_sum)
        return values, (y + parameter) * np.exp(z - log_sum) - y
    if loss in LOG_LINK_LOSSES:
        return log_link_terms(parameter, y, z)
    if loss in CLASS_LOSSES:
        sign = 2.0 * y - 1
        if loss == "logistic":
            return np.logaddexp(0, -sign * z), -sign * expit(-sign * z)
        short = np.maximum(1 - sign * z, 0)
        return (short, -sign * (short > 0)) if loss == "hinge" else (short**2, -2 * sign * short)
    if loss == "quantile":
        slope = (z > y) - parameter
        return slope * (z - y), slope
    slope = np.clip(z - y, -parameter, parameter) if loss == "huber" else z - y
    return slope * (z - y - slope / 2), slope


@dataclass(frozen=True)
class Objective:
    """F = weighted mean loss + sum of factors * (l1 * |w - prior| + l2 / 2 * (w - prior)^2).

    `y` holds the values for regression, and class indices otherwise, where 1 is the positive of two. For a fit per
    label, it is rows x labels of 0 and 1, and F is the sum over the fits.
    """

    x: Any
    y: np.ndarray
    loss: str
    l1: float
    l2: float
    row_weights: np.ndarray | None = None
    parameter: float = 1.0
    offsets: np.ndarray | float = 0.0
    factors: np.ndarray | float = 1.0
    prior: np.ndarray | float = 0.0

    def mean_loss(self, weights: np.ndarray, intercept: np.ndarray | float) -> tuple[float, np.ndarray]:
        """With its derivative in the rows x outputs margins."""
        margins = self.x @ weights.T + intercept + np.reshape(self.offsets, (-1, 1))
        if self.y.ndim == 1 and len(weights) > 1:
            own = np.eye(len(weights))[self.y.astype(int)]
            losses = logsumexp(margins, axis=1, keepdims=True) - np.sum(margins * own, axis=1, keepdims=True)
            slopes = softmax(margins, axis=1) - own
        else:
            losses, slopes = loss_terms(self.loss, self.parameter, self.y.reshape(margins.shape), margins)
        shares = np.ones(len(margins)) if self.row_weights is None else self.row_weights
        shares = (shares / shares.sum())[:, None]
        return float(np.sum(shares * losses)), shares * slopes

    def __call__(self, weights: np.ndarray, intercept: np.ndarray | float = 0.0) -> float:
        """`weights` is one vector, or outputs x features."""
        weights = np.atleast_2d(np.asarray(weights, dtype=np.float64))
        moves = weights - self.prior
        penalty = np.sum(self.factors * (self.l1 * np.abs(moves) + self.l2 / 2 * moves**2))
        return self.mean_loss(weights, intercept)[0] + float(penalty)
