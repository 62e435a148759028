"""Least squares, counts, amounts and quantiles."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import d2_tweedie_score, r2_score

from ._base import LinearModel, checked, one_of
from ._engine import Config, row_weights
from ._model import Matrix, Model

Self = TypeVar("Self", bound="LinearRegressor")

LOG_LINKS = ("poisson", "tweedie", "gamma")


@dataclass(repr=False, eq=False, kw_only=True)
class LinearRegressor(RegressorMixin, LinearModel):
    def fit(self: Self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None) -> Self:
        """Fit the model. `offset` is a number per row that is added to its margin, such as the log of its exposure."""
        X, y = self._validate(X, y, y_numeric=True, multi_output=isinstance(self, MultiOutputMixin))
        if sp.issparse(y):
            raise ValueError("y is sparse. Pass y.toarray().")
        weights = row_weights(sample_weight, len(y))
        targets = [(np.ascontiguousarray(column, np.float64), weights) for column in y.reshape(len(y), -1).T]
        self._fit_targets(X, targets, offset)
        if y.ndim == 1 or (len(targets) == 1 and not isinstance(self, LinearRegression)):
            self._flatten()
        return self

    def _fit_targets(self, X: Matrix, targets: list[Any], offset: Any) -> None:
        self._adopt([path[0] for path in self._solve(X, targets, [self._objective()], offset)], X.shape[1])

    def _flatten(self) -> None:
        """One target has a vector and a number. A sparse `coef_` stays a row."""
        self.intercept_ = float(self.intercept_[0])
        if not sp.issparse(self.coef_):
            self.coef_ = self.coef_[0]

    def predict(self, X: Matrix, offset: Any = None) -> np.ndarray:
        """The predicted values."""
        margins = self._margins(X, offset)
        if margins.ndim == 2 and np.ndim(self.intercept_) == 0:
            margins = margins[:, 0]
        return np.exp(margins) if self._model.loss in LOG_LINKS else margins

    def score(self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None) -> float:
        """R², or under a log link the share of a constant model's deviance that this one explains."""
        predicted = self.predict(X, offset)
        if self._model.loss not in LOG_LINKS:
            return float(r2_score(y, predicted, sample_weight=sample_weight))
        power = {"poisson": 1, "gamma": 2}.get(self._model.loss, self._model.parameter)
        return float(d2_tweedie_score(y, predicted, sample_weight=sample_weight, power=power))

    def _stored(self) -> Model:
        if np.size(self.intercept_) > 1:
            raise ValueError("a model file holds one target. Fit and save each on its own.")
        return super()._stored()


@dataclass(repr=False, eq=False, kw_only=True)
class LeastSquares(LinearRegressor):
    positive: bool = False
    copy_X: bool = True


@dataclass(repr=False, eq=False, kw_only=True)
class LinearRegression(MultiOutputMixin, LeastSquares):
    """Least squares without a penalty. Of dependent columns, up to 1,000, it takes the weights of least norm."""

    def _objective(self) -> Config:
        return {"loss": "squared", "l2": 0}


@dataclass(repr=False, eq=False)
class Ridge(MultiOutputMixin, LeastSquares):
    """It minimises ‖y − Xw − b‖² + alpha · ‖w‖². `alpha` may have a value per target."""

    alpha: Any = 1.0

    def _fit_targets(self, X: Matrix, targets: list[Any], offset: Any) -> None:
        alphas = np.ravel(self.alpha)
        if len(alphas) not in (1, len(targets)):
            raise ValueError(f"alpha has {len(alphas)} values for {len(targets)} targets. Give one, or one per target.")
        outcomes = []
        for alpha, own in zip(alphas, [targets] if len(alphas) == 1 else ([target] for target in targets)):
            objective = {"loss": "squared"} | ({"C": 1 / float(alpha)} if checked("alpha", alpha) else {"l2": 0})
            outcomes += [path[0] for path in self._solve(X, own, [objective], offset)]
        self._adopt(outcomes, X.shape[1])


@dataclass(repr=False, eq=False, kw_only=True)
class SparseLeastSquares(LeastSquares):
    precompute: Any = False
    selection: str = "cyclic"


def elastic_objective(alpha: Any, l1_ratio: Any) -> Config:
    alpha, ratio = checked("alpha", alpha), checked("l1_ratio", l1_ratio, 0, 1, "[]")
    return {"loss": "squared", "l1": alpha * ratio, "l2": alpha * (1 - ratio)}


@dataclass(repr=False, eq=False)
class Lasso(MultiOutputMixin, SparseLeastSquares):
    """It minimises mean((y − Xw − b)²) / 2 + alpha · ‖w‖₁."""

    alpha: float = 1.0
    _: KW_ONLY
    warm_start: bool = False

    def _objective(self) -> Config:
        return elastic_objective(self.alpha, 1)

    @property
    def sparse_coef_(self) -> Matrix:
        """`coef_` as a sparse array with a row per target."""
        return sp.csr_array(self.coef_.reshape(-1, self.n_features_in_))


@dataclass(repr=False, eq=False, kw_only=True)
class ElasticNet(Lasso):
    """It minimises mean((y − Xw − b)²) / 2 + alpha · (l1_ratio · ‖w‖₁ + (1 − l1_ratio) · ‖w‖² / 2)."""

    l1_ratio: float = 0.5

    def _objective(self) -> Config:
        return elastic_objective(self.alpha, self.l1_ratio)


@dataclass(repr=False, eq=False, kw_only=True)
class RidgedRegressor(LinearRegressor):
    alpha: float = 1.0
    warm_start: bool = False

    def _loss(self) -> Config:
        raise NotImplementedError

    def _objective(self) -> Config:
        return self._loss() | {"l2": checked("alpha", self.alpha)}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = (
            isinstance(self, PoissonRegressor | GammaRegressor) or vars(self).get("power", 0) != 0
        )
        return tags


class PoissonRegressor(RidgedRegressor):
    """Counts under a log link. It minimises half the mean deviance + alpha · ‖w‖² / 2."""

    def _loss(self) -> Config:
        return {"loss": "poisson"}


class GammaRegressor(RidgedRegressor):
    """Positive amounts under a log link. It minimises half the mean deviance + alpha · ‖w‖² / 2."""

    def _loss(self) -> Config:
        return {"loss": "gamma"}


@dataclass(repr=False, eq=False, kw_only=True)
class TweedieRegressor(RidgedRegressor):
    """It minimises half the mean deviance + alpha · ‖w‖² / 2.

    `power` is 0, with the identity as the link, or from 1 to 2, with the log. Other pairs are not convex.
    """

    power: float = 0.0
    link: str = "auto"

    def _loss(self) -> Config:
        one_of("link", self.link, ["auto", "identity" if self.power == 0 else "log"])
        if self.power in (0, 1, 2):
            return {"loss": ["squared", "poisson", "gamma"][int(self.power)]}
        return {"loss": "tweedie", "power": checked("power, unless it is 0,", self.power, 1, 2, "[]")}


@dataclass(repr=False, eq=False, kw_only=True)
class QuantileRegressor(LinearRegressor):
    """It minimises the mean pinball loss + alpha · ‖w‖₁, for up to 5,000 features."""

    quantile: float = 0.5
    alpha: float = 1.0
    solver_options: Any = None

    def _objective(self) -> Config:
        quantile = checked("quantile", self.quantile, 0, 1, "()")
        return {"loss": "quantile", "quantile": quantile, "l1": checked("alpha", self.alpha)}


@dataclass(repr=False, eq=False, kw_only=True)
class HuberLossRegressor(RidgedRegressor):
    """It minimises the mean Huber loss + alpha · ‖w‖² / 2. Unlike scikit-learn's HuberRegressor, it fits no scale."""

    delta: float = 1.0
    alpha: float = 1e-4

    def _loss(self) -> Config:
        return {"loss": "huber", "delta": checked("delta", self.delta, ends="()")}
