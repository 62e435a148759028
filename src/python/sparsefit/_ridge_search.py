"""The penalty of ridge regression, chosen by cross-validation."""

from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.metrics import check_scoring
from sklearn.utils import assert_all_finite, check_scalar
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping

from ._base import checked, one_of
from ._engine import Config, Outcome, Target, per_row, warn
from ._folds import routed, router_of, scorable, split
from ._held_out import HeldOutRows
from ._leave_one_out import LeaveOneOut
from ._model import Matrix
from ._parameters import to_json
from ._regressors import LinearRegressor, Ridge, ridge_penalty

Self = TypeVar("Self", bound="RidgeCV")


class Echo(RegressorMixin, BaseEstimator):
    """It hands a scorer the predictions that it is given."""

    def predict(self, predictions: np.ndarray) -> np.ndarray:
        return predictions


def ridge_with(weights: np.ndarray) -> Ridge:
    """From targets x (columns + 1), or one such row."""
    model = Ridge()
    model.coef_, model.intercept_ = weights[..., :-1], weights[..., -1]
    return model


@dataclass(repr=False, eq=False)
class RidgeCV(MultiOutputMixin, LinearRegressor):
    """Ridge regression whose `alpha_` has the best `scoring` over the folds of `cv`.

    Without `cv`, each row is left out in turn, in closed form, and the default score is minus the mean squared error.
    `store_cv_results` and `alpha_per_target` need that. With `cv`, the default score is R².
    """

    alphas: Any = (0.1, 1.0, 10.0)
    _: KW_ONLY
    scoring: Any = None
    cv: Any = None
    gcv_mode: str | None = None
    store_cv_results: bool = False
    alpha_per_target: bool = False

    def _loss(self) -> Config:
        return {"loss": "squared"}

    def _keeps_float32(self) -> bool:
        return True

    def _grid(self) -> np.ndarray:
        alphas, ends = np.ravel(np.array(self.alphas, dtype=object)), "neither" if self.cv is None else "left"
        if not alphas.size:
            raise ValueError("alphas is empty. Give the values to try.")
        for at, alpha in enumerate(alphas):
            check_scalar(
                alpha, f"alphas[{at}]" if alphas.size > 1 else "alphas", Real, min_val=0.0, include_boundaries=ends
            )
        return np.array([checked("alphas", alpha) for alpha in alphas])

    def _scorer(self) -> Any:
        scorer = check_scoring(self, self.scoring or "r2")
        is_routed = not callable(self.scoring) and get_config()["enable_metadata_routing"]
        return scorer.set_score_request(sample_weight=True) if is_routed else scorer

    def _row_scores(self, found: LeaveOneOut, y: np.ndarray, arguments: dict[str, Any]) -> np.ndarray:
        """Per alpha, and then per target if each has its own. It keeps `cv_results_` too."""
        roots, is_each = found.rows.roots[:, None, None], self.alpha_per_target and y.ndim > 1
        if self.scoring is None:
            results = found.errors**2
            scores = -results.mean(axis=0).T if is_each else -results.mean(axis=(0, 1))
        else:
            results, scorer = y.reshape(len(y), -1, 1) - found.errors / np.where(roots > 0, roots, 1), self._scorer()
            parts = [np.s_[:, target] for target in range(y.shape[1])] if is_each else [np.s_[:]]
            each = np.moveaxis(results.reshape(*y.shape, -1), -1, 0)
            scores = np.array([[scorer(Echo(), own[part], y[part], **arguments) for part in parts] for own in each])
        if self.store_cv_results:
            self.cv_results_ = results.reshape(*y.shape, -1)
        return np.asarray(scores.reshape(len(scores), -1))

    def _fold_scores(self, X: Matrix, target: Target, alphas: np.ndarray, routes: tuple[Config, Config]) -> np.ndarray:
        """Per alpha."""
        if self.store_cv_results or self.alpha_per_target:
            name = "store_cv_results" if self.store_cv_results else "alpha_per_target"
            raise ValueError(f"cv!=None and {name}=True are incompatible. Leave out one of them.")
        (y, weights), falling = target, np.argsort(-alphas)
        folds = split(self.cv, X, y, routes[0], has_classes=False)
        folds, path = [folds[at] for at in scorable(folds, weights)], [ridge_penalty(own) for own in alphas[falling]]
        searches = [
            self._task(X, (labels, weights), path[0], None).search([path], folds, weights, "loss", 1).weights[:, 0]
            for labels in y.reshape(len(y), -1).T
        ]
        fits = (np.concatenate(searches, axis=2) if y.ndim > 1 else searches[0][:, :, 0])[:, np.argsort(falling)]
        rows = HeldOutRows(X, y, routes[1], [test for _, test in folds])
        return np.asarray(rows.each(self._scorer(), lambda fold: list(map(ridge_with, fits[fold]))).mean(axis=0))

    def _choose(self, alphas: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """From alphas x choices. Of equal scores, the first wins."""
        if np.isnan(scores).all() and len(alphas) > 1:
            warn(
                ["the score is undefined for the held-out rows, so alpha_ is the first. Choose another scoring or cv."]
            )
        places = np.where(np.isnan(scores), -np.inf, scores).argmax(axis=0)
        best = scores[places, np.arange(len(places))]
        self.alpha_: Any = alphas[places] if len(places) > 1 else float(alphas[places[0]])
        self.best_score_: Any = best if len(places) > 1 else float(best[0])
        return np.asarray(places)

    def _fit_target(self, X: Matrix, target: Target, offset: Any, **params: Any) -> Outcome:
        one_of("gcv_mode", self.gcv_mode, [None, "auto", "svd", "eigen"])
        (y, weights), alphas = target, self._grid()
        count = y[0].size
        routes = routed(self, "fit", weights if weights.size else None, params)
        rest = y if offset is None else (y.T - per_row("offset", offset, len(y))).T
        if self.cv is not None:
            self._choose(alphas, self._fold_scores(X, (rest, weights), alphas, routes)[:, None])
        else:
            if self._options().keys() & {"standardize", "nonnegative"}:
                raise ValueError("the closed form does not allow for standardize or nonnegative. Give a cv.")
            assert_all_finite(X, input_name="X")
            wide, own = X.astype(np.float64, copy=False), weights if weights.size else np.ones(len(y))
            found = LeaveOneOut(wide, rest.reshape(len(y), -1), own, alphas, bool(self.fit_intercept))
            places = self._choose(alphas, self._row_scores(found, rest, routes[1]))
            coefficients, intercepts, gap = found.model_at(np.broadcast_to(places, count))
            if gap <= checked("tol", self.tol, 0, 1):
                model = replace(self._blank(), has_offsets=offset is not None).with_weights(coefficients, intercepts)
                return Outcome(model, gap=gap, certified=True, iterations=1)
        return self._solve(X, target, offset, [ridge_penalty(alpha) for alpha in np.broadcast_to(self.alpha_, count)])

    def fit(self: Self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None, **params: Any) -> Self:
        """Search, then fit the model. Metadata routing takes `params`, such as groups, to `cv` and `scoring`."""
        return self._fit_whole(X, y, sample_weight, offset, **params)

    def get_metadata_routing(self) -> MetadataRouter:
        """Metadata goes to the splitter and the scorer. One that `scoring` only names takes the weights."""
        mapping = MethodMapping().add(caller="fit", callee="score")
        return router_of(self).add(scorer=self._scorer(), method_mapping=mapping)

    def _facts(self) -> dict[str, Any]:
        return super()._facts() | {"chosen": to_json({"alpha_": self.alpha_} if hasattr(self, "alpha_") else {})}
