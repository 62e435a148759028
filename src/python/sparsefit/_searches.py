"""Penalties chosen by cross-validation. A fold is the whole matrix with some weights at 0, so nothing is copied."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv

from ._base import checked
from ._classifiers import LogisticClassifier, logistic_objective, weighted
from ._engine import Config, Outcome, per_row
from ._model import Matrix, multiply
from ._regressors import SparseLeastSquares, elastic_objective


def fold_weights(train: np.ndarray, weights: np.ndarray, rows: int) -> np.ndarray:
    counts = np.bincount(np.arange(rows)[train], minlength=rows)
    return np.asarray(counts * (weights if weights.size else 1.0))


@dataclass(repr=False, eq=False, kw_only=True)
class LassoCV(SparseLeastSquares):
    """A lasso whose `alpha_` has the least mean squared error over the folds of `cv`.

    `alphas` is the values to try, or how many: they then fall from the one that empties the model to `eps` times that.
    """

    eps: float = 1e-3
    alphas: Any = 100
    cv: Any = None

    def _ratios(self) -> np.ndarray:
        return np.ones(1)

    def _grid(self, X: Matrix, residuals: np.ndarray, weights: np.ndarray, ratio: float) -> np.ndarray:
        if not isinstance(self.alphas, Integral):
            return np.sort(np.asarray(self.alphas, dtype=np.float64))[::-1]
        if ratio == 0:
            raise ValueError("no alpha empties a model with l1_ratio=0. Give the values to try as alphas.")
        shares = weights / weights.sum() if weights.size else np.full(len(residuals), 1 / len(residuals))
        with np.errstate(invalid="ignore"):
            slopes = X.T @ (shares * (residuals - (shares @ residuals if self.fit_intercept else 0)))
        # A value that is not finite is refused by the fit, with its place.
        top = np.nan_to_num((slopes if self.positive else abs(slopes)).max() / ratio, posinf=1)
        count, tiny = int(checked("alphas", self.alphas, 1)), np.finfo(float).resolution
        return (
            np.geomspace(top, top * checked("eps", self.eps, ends="()"), count) if top > tiny else np.full(count, tiny)
        )

    def _fit_targets(self, X: Matrix, targets: list[Any], offset: Any) -> None:
        (y, weights), rows = targets[0], X.shape[0]
        residuals = y if offset is None else y - per_row("offset", offset, rows)
        folds, ratios = list(check_cv(self.cv).split(X, y)), self._ratios()
        parts = [(y, fold_weights(train, weights, rows)) for train, _ in folds]
        alphas = np.array([self._grid(X, residuals, weights, ratio) for ratio in ratios])
        errors = np.empty((*alphas.shape, len(folds)))
        for at, ratio in enumerate(ratios):
            paths = self._solve(X, parts, [elastic_objective(alpha, ratio) for alpha in alphas[at]], offset)
            for fold, ((_, test), path) in enumerate(zip(folds, paths)):
                held_out, held_weights = X[test], weights[test] if weights.size else None
                for point, outcome in enumerate(path):
                    coefficients, intercept = self._weights_of(outcome.model, X.shape[1])
                    misses = multiply(held_out, coefficients)[:, 0] + intercept - residuals[test]
                    errors[at, point, fold] = np.average(misses**2, weights=held_weights)
        best = np.unravel_index(errors.mean(axis=2).argmin(), alphas.shape)
        self.alpha_, self.l1_ratio_ = float(alphas[best]), float(ratios[best[0]])
        self.alphas_ = alphas if len(ratios) > 1 and isinstance(self.alphas, Integral) else alphas[0]
        self.mse_path_ = np.squeeze(errors)
        super()._fit_targets(X, targets, offset)

    def _objective(self) -> Config:
        return elastic_objective(self.alpha_, self.l1_ratio_)


@dataclass(repr=False, eq=False, kw_only=True)
class ElasticNetCV(LassoCV):
    """LassoCV for an elastic net. `l1_ratio` may be a list, which is searched too."""

    l1_ratio: Any = 0.5

    def _ratios(self) -> np.ndarray:
        return np.atleast_1d(self.l1_ratio)


@dataclass(repr=False, eq=False, kw_only=True)
class HeldOutModel(LogisticClassifier):
    """A fold's model for a scorer, which cannot pass it the held-out rows' offsets."""

    offset: np.ndarray | None = None

    def _margins(self, X: Matrix, offset: Any) -> np.ndarray:
        return super()._margins(X, self.offset)


@dataclass(repr=False, eq=False, kw_only=True)
class LogisticRegressionCV(LogisticClassifier):
    """Logistic regression whose `C_` and `l1_ratio_` have the best `scoring` over the folds of `cv`.

    `Cs` is the values to try, or how many from 1e-4 to 1e4. The default score is the accuracy. With `refit=False`, the
    model is the mean of each fold's best. `use_legacy_attributes` chooses the attributes' shapes, as in scikit-learn.
    """

    Cs: Any = 10
    l1_ratios: Any = None
    penalty: str = "elasticnet"
    cv: Any = None
    scoring: Any = None
    refit: bool = True
    use_legacy_attributes: bool = True

    def _objective(self) -> Config:
        return logistic_objective(self.penalty, self.C_, self.l1_ratio_)

    def _score_path(
        self, path: list[Outcome], X: Matrix, y: np.ndarray, options: dict[str, Any], offset: Any
    ) -> list[float]:
        scorer, scores = check_scoring(self, self.scoring or "accuracy"), []
        for outcome in path:
            trial = HeldOutModel(
                fit_intercept=self.fit_intercept,
                solver=self.solver,
                intercept_scaling=self.intercept_scaling,
                offset=offset,
            )
            trial.classes_, trial.n_features_in_ = self.classes_, X.shape[1]
            trial._adopt([outcome], X.shape[1])
            scores.append(scorer(trial, X, y, **options))
        return scores

    def _fit_classes(
        self, X: Matrix, codes: np.ndarray, weights: np.ndarray, factors: np.ndarray, offset: Any
    ) -> list[Outcome]:
        (rows, columns), y = X.shape, self.classes_[codes]
        offsets = per_row("offset", offset, rows)
        folds = list(check_cv(self.cv, y, classifier=True).split(X, y))
        is_count = isinstance(self.Cs, Integral)
        self.Cs_ = np.logspace(-4, 4, int(checked("Cs", self.Cs, 1))) if is_count else np.asarray(self.Cs, dtype=float)
        given = [0] if self.l1_ratios is None else self.l1_ratios
        ratios = np.array({"l1": [1], "l2": [0]}.get(self.penalty, given), dtype=float)
        labels, all_weights = codes.astype(np.float64), weighted(weights, factors, codes)
        parts = [(labels, fold_weights(train, all_weights, rows)) for train, _ in folds]
        # Folds x ratios x Cs.
        searches = [
            self._solve(X, parts, [logistic_objective(self.penalty, c, ratio) for c in self.Cs_], offset)
            for ratio in ratios
        ]
        fits = np.array(searches, dtype=object).swapaxes(0, 1)
        scores = np.empty(fits.shape)
        for fold, (_, test) in enumerate(folds):
            options = {"sample_weight": weights[test]} if weights.size else {}
            held_offsets = offsets[test] if offsets.size else None
            scores[fold] = [self._score_path(path, X[test], y[test], options, held_offsets) for path in fits[fold]]
        self._search = (fits, scores, ratios)
        # Of equal scores, the first C wins.
        by_c = scores.swapaxes(1, 2).reshape(len(folds), -1)
        places, ratio_places = np.divmod(by_c.sum(axis=0).argmax() if self.refit else by_c.argmax(axis=1), len(ratios))
        self.C_: Any = float(np.mean(self.Cs_[places]))
        self.l1_ratio_: Any = float(np.mean(ratios[ratio_places]))
        if self.refit:
            return super()._fit_classes(X, codes, weights, factors, offset)
        winners = fits[np.arange(len(folds)), ratio_places, places]
        mean = sum(winner.model.coefficients(columns + 1) for winner in winners) / len(folds)
        model = winners[0].model.with_weights(mean, np.mean([winner.model.intercept for winner in winners], axis=0))
        return [Outcome(model, "", 1.0, False, 1, [])]

    def _adopt_search(self, fits: np.ndarray, scores: np.ndarray, ratios: np.ndarray) -> None:
        def path_entry(outcome: Outcome) -> np.ndarray:
            coefficients, intercept = self._weights_of(outcome.model, self.n_features_in_)
            return np.column_stack([coefficients, intercept]) if self.fit_intercept else np.asarray(coefficients)

        entries = np.array([path_entry(outcome) for outcome in fits.flat])
        paths = entries.reshape(*fits.shape, *entries.shape[1:])
        iterations = np.reshape([max(outcome.iterations, 1) for outcome in fits.flat], fits.shape)
        self.l1_ratios_ = np.array([None]) if self.l1_ratios is None else ratios
        self.coefs_paths_: Any = paths
        self.scores_: Any = scores
        self.n_iter_ = iterations
        if not self.use_legacy_attributes:
            return

        def legacy(array: np.ndarray) -> np.ndarray:
            return array[:, 0] if self.l1_ratios is None else array.swapaxes(1, 2)

        labels = self.classes_[-len(self.intercept_) :].tolist()
        self.coefs_paths_ = {label: legacy(paths[:, :, :, k]) for k, label in enumerate(labels)}
        self.scores_, self.n_iter_ = dict.fromkeys(labels, legacy(scores)), legacy(iterations)[None]
        self.C_, self.l1_ratio_ = np.full(len(labels), self.C_), np.full(len(labels), self.l1_ratio_)

    def fit(self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None) -> "LogisticRegressionCV":
        """Search, then fit the model. `offset` is a number per row that is added to its margin."""
        super().fit(X, y, sample_weight, offset)
        self._adopt_search(*self._search)
        del self._search
        return self
