"""The penalty of a lasso or an elastic net, chosen by cross-validation."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from sklearn.utils import check_scalar
from sklearn.utils.metadata_routing import MetadataRouter

from ._base import checked
from ._engine import Config, Outcome, Target, per_row, row_shares
from ._folds import routed, router_of, scorable, split
from ._model import Matrix
from ._parameters import to_json
from ._regressors import SparseLeastSquares, elastic_penalty

Self = TypeVar("Self", bound="LassoCV")


@dataclass(repr=False, eq=False, kw_only=True)
class LassoCV(SparseLeastSquares):
    """A lasso whose `alpha_` has the least mean squared error over the folds of `cv`.

    `alphas` is the values to try, or how many: they then fall from the one that empties the model to `eps` times that.
    Before scikit-learn 1.9, that count may be `n_alphas`.
    """

    eps: float = 1e-3
    tol: float | None = None
    alphas: Any = 100
    n_alphas: Any = None
    cv: Any = None

    def _ratios(self) -> np.ndarray:
        return np.ones(1)

    def _alphas(self) -> Any:
        """A count, or the values."""
        if self.alphas is None or isinstance(self.alphas, Integral) or str(self.alphas) == "warn":
            return next(count for count in (self.n_alphas, self.alphas, 100) if isinstance(count, Integral))
        if np.ndim(self.alphas) != 1 or len(self.alphas) == 0:
            raise ValueError(f"alphas must be a count or a list of values, not {self.alphas!r}.")
        return [check_scalar(alpha, f"alphas[{at}]", Real, min_val=0.0) for at, alpha in enumerate(self.alphas)]

    def _grid(self, X: Matrix, residuals: np.ndarray, weights: np.ndarray, ratio: float) -> np.ndarray:
        if not isinstance(alphas := self._alphas(), Integral):
            return np.sort(np.asarray(alphas, dtype=np.float64))[::-1]
        if ratio == 0:
            raise ValueError("no alpha empties a model with l1_ratio=0. Give the values to try as alphas.")
        shares = row_shares(weights, len(residuals))
        with np.errstate(invalid="ignore"):
            pulls = shares * (residuals - (np.sum(shares * residuals) if self.fit_intercept else 0))
            # BLAS would convert float32 cells, and leave its threads spinning on the cores that the search needs.
            slopes = np.einsum("ij,i->j", X, pulls) if isinstance(X, np.ndarray) else X.T @ pulls
        if self._options().get("standardize"):
            raise ValueError("the range of alphas does not allow for standardize. Give the values to try as alphas.")
        # A value that is not finite is refused by the fit, with its place.
        top = np.nan_to_num((slopes if self.positive else abs(slopes)).max() / ratio, posinf=1)
        count, tiny = int(checked("alphas", alphas, 1)), np.finfo(float).resolution
        return (
            np.geomspace(top, top * checked("eps", self.eps, ends="()"), count) if top > tiny else np.full(count, tiny)
        )

    def _fit_target(self, X: Matrix, target: Target, offset: Any, **params: Any) -> Outcome:
        y, weights = target
        residuals = y if offset is None else y - per_row("offset", offset, len(y))
        split_arguments, _ = routed(self, "fit", None, params)
        folds, ratios = split(self.cv, X, y, split_arguments, has_classes=False), self._ratios()
        scored = scorable(folds, weights)
        alphas = np.array([self._grid(X, residuals, weights, ratio) for ratio in ratios])
        paths = [[elastic_penalty(alpha, ratio) for alpha in own.tolist()] for own, ratio in zip(alphas, ratios)]
        found = self._task(X, target, paths[0][0], offset).search(paths, [folds[at] for at in scored], weights, "loss")
        errors = np.full((*alphas.shape, len(folds)), np.nan)
        errors[:, :, scored] = np.moveaxis(found.scores, 0, -1)
        best = np.unravel_index(errors[:, :, scored].mean(axis=2).argmin(), alphas.shape)
        self.alpha_, self.l1_ratio_ = float(alphas[best]), float(ratios[best[0]])
        self.alphas_ = alphas if len(ratios) > 1 and isinstance(self._alphas(), Integral) else alphas[0]
        self.mse_path_ = np.squeeze(errors)
        return super()._fit_target(X, target, offset)

    def _penalty(self) -> Config:
        return elastic_penalty(self.alpha_, self.l1_ratio_)

    def fit(self: Self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None, **params: Any) -> Self:
        """Search, then fit the model. Metadata routing takes `params`, such as groups, to `cv`."""
        return self._fit_whole(X, y, sample_weight, offset, **params)

    def get_metadata_routing(self) -> MetadataRouter:
        """Metadata goes to the splitter."""
        return router_of(self)

    def _facts(self) -> dict[str, Any]:
        chosen = {name: vars(self)[name] for name in ("alpha_", "l1_ratio_") if name in vars(self)}
        return super()._facts() | {"chosen": to_json(chosen)}


@dataclass(repr=False, eq=False, kw_only=True)
class ElasticNetCV(LassoCV):
    """LassoCV for an elastic net. `l1_ratio` may be a list, which is searched too."""

    l1_ratio: Any = 0.5

    def _ratios(self) -> np.ndarray:
        return np.atleast_1d(self.l1_ratio)
