"""Support vector regression."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from ._base import checked, one_of
from ._classifiers import LiblinearModel
from ._engine import Config, Outcome, Target, Task, per_row
from ._model import Matrix
from ._regressors import LinearRegressor


@dataclass(repr=False, eq=False, kw_only=True)
class LinearSVR(LinearRegressor, LiblinearModel):
    """It minimises C · Σ max(|y − Xw − b| − epsilon, 0) + ‖w‖² / 2, or the same with that loss squared.

    As in scikit-learn, the intercept is the weight of a penalised column of `intercept_scaling`. If that is infinite,
    the intercept is free.
    """

    epsilon: float = 0.0
    C: float = 1.0
    loss: str = "epsilon_insensitive"

    def _constant(self) -> float:
        return self._scaling()

    def _is_squared(self) -> bool:
        return bool(
            one_of("loss", self.loss, ["epsilon_insensitive", "squared_epsilon_insensitive"]) != "epsilon_insensitive"
        )

    def _loss(self) -> Config:
        """For epsilon = 0, this is half the loss."""
        return {"loss": "squared"} if self._is_squared() else {"loss": "quantile", "quantile": 0.5}

    def _penalty(self) -> Config:
        return {"C": 2 * checked("C", self.C, ends="()")}

    def _fit_target(self, X: Matrix, target: Target, offset: Any) -> Outcome:
        """The loss is a hinge on each side of y. So each row comes twice, with its two edges as offsets."""
        epsilon, (y, weights) = checked("epsilon", self.epsilon), target
        if epsilon == 0 or self.max_iter == 0:
            return super()._fit_target(X, target, offset)
        y = y if offset is None else y - per_row("offset", offset, len(y))
        # A hinge bends at a margin of ±1, so the labels get that size.
        unit, c = float(y.std()) + epsilon, checked("C", self.C, ends="()")
        config = self._config({}) | (
            {"loss": "squared-hinge", "C": c} if self._is_squared() else {"loss": "hinge", "C": c / unit}
        )
        config.pop("quantile", None)
        twice = sp.vstack([X, X], format="csr") if sp.issparse(X) else np.vstack([X, X])
        sides, edges = np.repeat([1.0, 0.0], len(y)), np.append(1 - (y - epsilon) / unit, -1 - (y + epsilon) / unit)
        outcome = Task(twice, (sides, np.tile(weights, 2)), config, edges, self.n_jobs, self._constant()).fit()
        found, blank = outcome.model, replace(self._blank(), has_offsets=offset is not None)
        model = replace(
            blank, starts=found.starts, ids=found.ids, values=unit * found.values, intercept=unit * found.intercept
        )
        return replace(outcome, model=model.noting({"gap": outcome.gap, "certified": outcome.certified}))

    def _flatten(self) -> None:
        """scikit-learn's intercept stays an array."""
        super()._flatten()
        self.intercept_ = np.atleast_1d(self.intercept_)

    def predict(self, X: Matrix, offset: Any = None) -> np.ndarray:
        """The predicted values."""
        return super().predict(X, offset).ravel()
