"""Least squares, counts, amounts and quantiles."""

import json
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp
from scipy.special import xlogy
from sklearn import linear_model
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import d2_tweedie_score, r2_score
from sklearn.utils.metadata_routing import UNUSED

from ._base import LinearModel, checked, one_of
from ._engine import Config, Outcome, Target, row_weights
from ._fisher_scoring import Family, fit_by_scoring
from ._model import Matrix, Model, as_rows

Self = TypeVar("Self", bound="Lasso")

LOG_LINKS = ("poisson", "tweedie", "gamma", "negative-binomial")


def explained_deviance(y: Any, means: np.ndarray, weights: Any, theta: float) -> float:
    """Under the negative binomial, as a share of a constant model's deviance."""
    counts = np.asarray(y, np.float64)

    def deviance(mean: Any) -> float:
        halves = (
            xlogy(counts, counts) - xlogy(counts, mean) - (counts + theta) * np.log1p((counts - mean) / (mean + theta))
        )
        return float(np.average(halves, weights=weights))

    return 1 - deviance(means) / deviance(np.average(counts, weights=weights))


@dataclass(repr=False, eq=False, kw_only=True)
class LinearRegressor(RegressorMixin, LinearModel):
    def _fit(self, X: Matrix, y: Any, sample_weight: Any, offset: Any, **params: Any) -> None:
        X, y = self._validate(X, y, y_numeric=True, multi_output=isinstance(self, MultiOutputMixin))
        if sp.issparse(y):
            raise ValueError("y is sparse. Pass y.toarray().")
        target = (np.asarray(y, np.float64), row_weights(sample_weight, len(y)))
        self._adopt(self._fit_target(X, target, offset, **params), X.shape[1])
        self._match_type(X)
        if y.ndim == 1:
            self._flatten()
        elif y.shape[1] == 1 and not isinstance(self, LinearRegression) and not sp.issparse(self.coef_):
            self.coef_ = self.coef_[0]

    def _fit_target(self, X: Matrix, target: Target, offset: Any) -> Outcome:
        return self._solve(X, target, offset)

    def _adopt(self, outcome: Outcome, columns: int) -> None:
        super()._adopt(outcome, columns)
        if len(outcome.each) > 1:
            self.n_iter_ = np.array([iterations for iterations, _ in outcome.each])

    def _flatten(self) -> None:
        """One target has a vector and a number. A sparse `coef_` stays a row."""
        self.intercept_ = self.intercept_[0]
        if not sp.issparse(self.coef_):
            self.coef_ = self.coef_[0]

    def predict(self, X: Matrix, offset: Any = None) -> np.ndarray:
        """The predicted values."""
        margins = self._margins(X, offset)
        if margins.shape[1:] == (1,) and np.ndim(self.intercept_) == 0:
            margins = margins[:, 0]
        return np.exp(margins) if self._shape.loss in LOG_LINKS else margins

    def score(self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None) -> float:
        """R², or for counts and amounts the share of a constant model's deviance that this one explains."""
        predicted, shape = self.predict(X, offset), self._shape
        if shape.loss == "negative-binomial":
            return explained_deviance(y, predicted, sample_weight, shape.parameter)
        power = {"poisson": 1, "gamma": 2, "tweedie": shape.parameter, "squared": shape.parameter}.get(shape.loss, 0)
        if power == 0:
            return float(r2_score(y, predicted, sample_weight=sample_weight))
        return float(d2_tweedie_score(y, predicted, sample_weight=sample_weight, power=power))

    def _stored(self) -> Model:
        if as_rows(self.coef_).shape[0] > 1:
            raise ValueError("a model file holds one target. Fit and save each on its own.")
        return super()._stored()


@dataclass(repr=False, eq=False, kw_only=True)
class LeastSquares(LinearRegressor):
    positive: bool = False
    copy_X: bool = True

    def _loss(self) -> Config:
        return {"loss": "squared"}

    def _keeps_float32(self) -> bool:
        return True


# RANSACRegressor knows how many rows a fit needs only for instances of that class.
@linear_model.LinearRegression.register
@dataclass(repr=False, eq=False, kw_only=True)
class LinearRegression(MultiOutputMixin, LeastSquares):
    """Least squares without a penalty. Of dependent columns, it takes the weights of least norm."""

    def _penalty(self) -> Config:
        return {"l2": 0}


@dataclass(repr=False, eq=False)
class Ridge(MultiOutputMixin, LeastSquares):
    """It minimises ‖y − Xw − b‖² + alpha · ‖w‖². `alpha` may have a value per target."""

    alpha: Any = 1.0

    def _penalty(self) -> Config:
        return ridge_penalty(np.ravel(self.alpha)[0])

    def _fit_target(self, X: Matrix, target: Target, offset: Any) -> Outcome:
        penalties = ridge_penalties(self.alpha, target[0][0].size)
        return self._solve(X, target, offset, penalties)

    @property
    def solver_(self) -> str:
        """The solver of sparsefit that ended the fit."""
        return str(json.loads(self._model.training).get("solver", ""))


def ridge_penalty(alpha: Any) -> Config:
    return {"C": 1 / float(alpha)} if checked("alpha", alpha) else {"l2": 0}


def ridge_penalties(alpha: Any, targets: int) -> list[Config]:
    """Empty if one serves all targets."""
    alphas = np.ravel(alpha)
    if len(alphas) not in (1, targets):
        raise ValueError(f"alpha has {len(alphas)} values for {targets} targets. Give one, or one per target.")
    return [ridge_penalty(own) for own in alphas] if len(alphas) > 1 else []


@dataclass(repr=False, eq=False, kw_only=True)
class SparseLeastSquares(LeastSquares):
    """`dual_gap_` is how far the objective may be above the optimum, in its own units, for each target."""

    precompute: Any = False
    selection: str = "cyclic"

    def _adopt(self, outcome: Outcome, columns: int) -> None:
        super()._adopt(outcome, columns)
        whole = outcome.gap * json.loads(outcome.model.training).get("objective", np.inf)
        self.dual_gap_ = np.array([gap for _, gap in outcome.each]) if len(outcome.each) > 1 else np.float64(whole)


def elastic_penalty(alpha: Any, l1_ratio: Any) -> Config:
    alpha, ratio = checked("alpha", alpha), checked("l1_ratio", l1_ratio, 0, 1, "[]")
    return {"l1": alpha * ratio, "l2": alpha * (1 - ratio)}


@dataclass(repr=False, eq=False)
class Lasso(MultiOutputMixin, SparseLeastSquares):
    """It minimises mean((y − Xw − b)²) / 2 + alpha · ‖w‖₁."""

    alpha: float | None = 1.0
    _: KW_ONLY
    warm_start: bool = False

    __metadata_request__fit = {"check_input": UNUSED}

    def _penalty(self) -> Config:
        return elastic_penalty(self.alpha, 1)

    def fit(
        self: Self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None, *, check_input: bool = True
    ) -> Self:
        """Fit the model. The checks are part of reading X, so they are made whatever `check_input` says."""
        return super().fit(X, y, sample_weight, offset)

    @property
    def sparse_coef_(self) -> Matrix:
        """`coef_` as a sparse array with a row per target."""
        return sp.csr_array(as_rows(self.coef_))


@dataclass(repr=False, eq=False, kw_only=True)
class ElasticNet(Lasso):
    """It minimises mean((y − Xw − b)²) / 2 + alpha · (l1_ratio · ‖w‖₁ + (1 − l1_ratio) · ‖w‖² / 2)."""

    l1_ratio: float = 0.5

    def _penalty(self) -> Config:
        return elastic_penalty(self.alpha, self.l1_ratio)


@dataclass(repr=False, eq=False, kw_only=True)
class RidgedRegressor(LinearRegressor):
    alpha: float | None = 1.0
    warm_start: bool = False

    def _penalty(self) -> Config:
        return {"l2": checked("alpha", self.alpha)}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = (
            isinstance(self, PoissonRegressor | GammaRegressor) or vars(self).get("power", 0) > 0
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

    `power` is at most 0, where "auto" takes the identity as the link, or at least 1, where it takes the log. Only 0
    with the identity, and 1 to 2 with the log, are sure to be convex. Other pairs get a local optimum, with an
    estimated gap.
    """

    power: float = 0.0
    link: str = "auto"

    def _family(self) -> Family:
        power = checked("power", self.power, -np.inf, ends="()")
        if 0 < power < 1:
            raise ValueError(f"no Tweedie distribution has the power {power}. Use one up to 0, or from 1 up.")
        link = one_of("link", self.link, ["auto", "identity", "log"])
        return Family(power, has_log_link=link == "log" or (link == "auto" and power > 0))

    def _loss(self) -> Config:
        """Fisher scoring's steps are least squares."""
        family = self._family()
        if not family.is_native() or family.power == 0:
            return {"loss": "squared"}
        if family.power in (1, 2):
            return {"loss": "poisson" if family.power == 1 else "gamma"}
        return {"loss": "tweedie", "power": family.power}

    def _blank(self) -> Model:
        family = self._family()
        return super()._blank() if family.is_native() else family.blank()

    def _fit_target(self, X: Matrix, target: Target, offset: Any) -> Outcome:
        if self._family().is_native():
            return super()._fit_target(X, target, offset)
        return fit_by_scoring(self, self._family(), checked("alpha", self.alpha), X, target, offset)

    def _stored(self) -> Model:
        loss, power = self._shape.loss, self._shape.parameter
        if loss in ("squared", "tweedie") and not Family(power, has_log_link=loss == "tweedie").is_native():
            raise ValueError(f"a model file has no loss for this link with the power {power}. Pickle the estimator.")
        return super()._stored()


@dataclass(repr=False, eq=False, kw_only=True)
class QuantileRegressor(LinearRegressor):
    """It minimises the mean pinball loss + alpha · ‖w‖₁, for up to 5,000 features."""

    quantile: float = 0.5
    alpha: float | None = 1.0
    solver_options: Any = None

    def _loss(self) -> Config:
        return {"loss": "quantile", "quantile": checked("quantile", self.quantile, 0, 1, "()")}

    def _penalty(self) -> Config:
        return {"l1": checked("alpha", self.alpha)}


@dataclass(repr=False, eq=False, kw_only=True)
class HuberLossRegressor(RidgedRegressor):
    """It minimises the mean Huber loss + alpha · ‖w‖² / 2. Unlike HuberRegressor, it fits no scale."""

    delta: float = 1.0
    alpha: float | None = 1e-4

    def _loss(self) -> Config:
        return {"loss": "huber", "delta": checked("delta", self.delta, ends="()")}
