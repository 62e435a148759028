"""The penalty of logistic regression, chosen by cross-validation."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.metrics import check_scoring
from sklearn.utils.metadata_routing import UNUSED, MetadataRouter, MethodMapping
from sklearn.utils.validation import check_is_fitted

from ._base import checked
from ._classifiers import LogisticClassifier, check_against_penalty, logistic_penalty, weighted
from ._engine import NOTHING, Config, Fold, Outcome, Search, per_row
from ._folds import routed, router_of, scorable, split
from ._held_out import HeldOutModel, HeldOutRows, knowing_classes
from ._model import Matrix, Model
from ._parameters import to_json


def count_classes(codes: np.ndarray, weights: np.ndarray, rows: Any = slice(None)) -> int:
    """Those that have a weight among the rows."""
    return int(np.count_nonzero(np.bincount(codes[rows], weights[rows] if weights.size else None)))


def unless_pending(value: Any) -> Any:
    """scikit-learn's default is "warn" where it is about to change."""
    return None if isinstance(value, str) and value == "warn" else value


@dataclass(repr=False, eq=False, kw_only=True)
class LogisticRegressionCV(LogisticClassifier):
    """Logistic regression whose `C_` and `l1_ratio_` have the best `scoring` over the folds of `cv`.

    `Cs` is the values to try, or how many from 1e-4 to 1e4. The default score is the accuracy. With `refit=False`, the
    model is the mean of each fold's best. `use_legacy_attributes` chooses the attributes' shapes, as in scikit-learn.
    """

    Cs: Any = 10
    tol: float | None = None
    l1_ratios: Any = None
    penalty: str = "auto"
    cv: Any = None
    scoring: Any = None
    refit: bool = True
    use_legacy_attributes: bool = True

    # The scorer asks for them.
    __metadata_request__score = {"sample_weight": UNUSED}

    def _penalty(self) -> Config:
        return logistic_penalty(self.penalty, self.C_, self.l1_ratio_)

    def _scorer(self) -> Any:
        scoring = unless_pending(self.scoring) or "accuracy"
        if not isinstance(scoring, str) and not callable(scoring):
            raise ValueError(f"scoring must be one name or one function, not {scoring!r}.")
        scorer = check_scoring(self, scoring)
        is_routed = isinstance(scoring, str) and get_config()["enable_metadata_routing"]
        return scorer.set_score_request(sample_weight=True) if is_routed else scorer

    def get_metadata_routing(self) -> MetadataRouter:
        """Metadata goes to the splitter and the scorer. One that `scoring` only names takes the weights."""
        mapping = MethodMapping().add(caller="fit", callee="score").add(caller="score", callee="score")
        return router_of(self).add(scorer=self._scorer(), method_mapping=mapping)

    def _lay_out_grid(self) -> np.ndarray:
        """Set `Cs_`, and return the L1 ratios."""
        is_count = isinstance(self.Cs, Integral)
        self.Cs_ = np.logspace(-4, 4, int(checked("Cs", self.Cs, 1))) if is_count else np.asarray(self.Cs, dtype=float)
        given = [0] if unless_pending(self.l1_ratios) is None else self.l1_ratios
        ratios = np.array({"l1": [1], "l2": [0]}.get(self.penalty, given), dtype=float)
        if self.Cs_.ndim != 1 or ratios.ndim != 1 or not self.Cs_.size * ratios.size:
            raise ValueError("Cs must be a count or a list of values, and l1_ratios a list. Neither may be empty.")
        check_against_penalty(self.penalty, 1, [None] if unless_pending(self.l1_ratios) is None else given)
        return ratios

    def _held_out_model(self, weights: np.ndarray, c: float, offset: Any, shape: Model) -> HeldOutModel:
        model = HeldOutModel(C=c, offset=offset)
        model.classes_, model.n_features_in_, model._model = self.classes_, self.n_features_in_, shape
        model.coef_, model.intercept_ = weights[:, :-1], weights[:, -1]
        return model

    def _score_folds(
        self, fits: np.ndarray, folds: list[Fold], X: Matrix, codes: np.ndarray, arguments: dict[str, Any], offset: Any
    ) -> np.ndarray:
        """By the scorer. Folds x ratios x Cs, as `fits` starts."""
        offsets, weights = (
            per_row("offset", offset, len(codes)),
            per_row("sample_weight", arguments.get("sample_weight"), len(codes)),
        )
        places = scorable(folds, weights)
        tests = [folds[place][1] for place in places]
        fewest = min(count_classes(codes, weights, test) for test in tests)
        shape = self._blank()

        def models(fold: int) -> list[HeldOutModel]:
            own = offsets[tests[fold]] if offsets.size else None
            return [
                self._held_out_model(fit, c, own, shape)
                for path in fits[places[fold]]
                for fit, c in zip(path, self.Cs_)
            ]

        rows = HeldOutRows(
            X, self.classes_[codes], arguments | ({"sample_weight": weights} if weights.size else {}), tests
        )
        found = rows.scores(knowing_classes(self._scorer(), self.classes_), models, fewest, len(self.classes_))
        if np.isnan(found.sum(axis=0)).all():
            raise ValueError(
                f"scoring={self.scoring!r} is undefined for the held-out rows. Choose another, or another cv."
            )
        scores = np.full(fits.shape[:3], np.nan)
        scores[places] = found.reshape(len(places), *fits.shape[1:3])
        return scores

    def _choose(self, scores: np.ndarray, ratios: np.ndarray) -> tuple[Any, Any]:
        """Set `C_` and `l1_ratio_`. Returns the places of the best ratio and C: of all folds, or of each."""
        by_c = np.where(np.isnan(scores), -np.inf, scores).swapaxes(1, 2).reshape(len(scores), -1)
        # Of equal scores, the first C wins.
        places, ratio_places = np.divmod(by_c.sum(axis=0).argmax() if self.refit else by_c.argmax(axis=1), len(ratios))
        self.C_: Any = float(np.mean(self.Cs_[places]))
        self.l1_ratio_: Any = float(np.mean(ratios[ratio_places]))
        return ratio_places, places

    def _fit_classes(
        self, X: Matrix, codes: np.ndarray, weights: np.ndarray, factors: np.ndarray, offset: Any, **params: Any
    ) -> Outcome:
        ratios = self._lay_out_grid()
        split_arguments, score_arguments = routed(self, "fit", weights if weights.size else None, params)
        folds = split(self.cv, X, self.classes_[codes], split_arguments, has_classes=True)
        all_weights = weighted(weights, factors, codes)
        paths = [[logistic_penalty(self.penalty, c, ratio) for c in self.Cs_] for ratio in ratios]
        task, shape = self._task(X, (codes, weights), paths[0][0], offset), self._blank()
        if not self.refit:  # the folds' own weights then make the model
            task.config.setdefault("tol", LogisticClassifier.tol)
        counts_hits = (unless_pending(self.scoring) or "accuracy") == "accuracy"
        scorable(folds, weights if counts_hits else NOTHING)
        found = task.search(paths, folds, all_weights, "accuracy" if counts_hits else "loss", len(shape.intercept))
        if not counts_hits:
            found.scores = self._score_folds(found.weights, folds, X, codes, score_arguments, offset)
        self._search, scores = (found, ratios), found.scores
        scored = np.flatnonzero(~np.isnan(scores).all(axis=(1, 2)))
        ratio_places, places = self._choose(scores[scored], ratios)
        # A fold that lacks a class would rule it out of the mean too.
        count = count_classes(codes, all_weights)
        is_whole = np.array([count_classes(codes, all_weights, folds[fold][0]) == count for fold in scored])
        if self.refit or not is_whole.any():
            return super()._fit_classes(X, codes, weights, factors, offset)
        mean = found.weights[scored, ratio_places, places][is_whole].mean(axis=0)
        return Outcome(replace(shape, has_offsets=offset is not None).with_weights(mean[:, :-1], mean[:, -1]))

    def _adopt_search(self, found: Search, ratios: np.ndarray) -> None:
        paths = found.weights if self.fit_intercept else found.weights[..., :-1]
        scores, iterations = found.scores, found.iterations
        has_ratios = unless_pending(self.l1_ratios) is not None
        self.l1_ratios_ = ratios if has_ratios else np.array([None])
        self.coefs_paths_: Any = paths
        self.scores_: Any = scores
        self.n_iter_ = iterations
        if not self.use_legacy_attributes:
            return

        def legacy(array: np.ndarray) -> np.ndarray:
            return array.swapaxes(1, 2) if has_ratios else array[:, 0]

        labels = self.classes_[-len(self.intercept_) :].tolist()
        self.coefs_paths_ = {label: legacy(paths[:, :, :, k]) for k, label in enumerate(labels)}
        self.scores_, self.n_iter_ = dict.fromkeys(labels, legacy(scores)), legacy(iterations)[None]
        self.C_, self.l1_ratio_ = np.full(len(labels), self.C_), np.full(len(labels), self.l1_ratio_)

    def _fit(self, X: Matrix, y: Any, sample_weight: Any, offset: Any, **params: Any) -> None:
        super()._fit(X, y, sample_weight, offset, **params)
        self._adopt_search(*self._search)
        del self._search

    def fit(
        self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None, **params: Any
    ) -> "LogisticRegressionCV":
        """Search, then fit the model. Metadata routing takes `params`, such as groups, to `cv` and `scoring`."""
        return self._fit_whole(X, y, sample_weight, offset, **params)

    def score(self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None, **params: Any) -> float:
        """The metric of `scoring`."""
        _, arguments = routed(self, "score", sample_weight, params)
        check_is_fitted(self, "coef_")
        model: LogisticClassifier = self
        if offset is not None:
            model = HeldOutModel(offset=offset)
            model.__dict__.update(vars(self))
        scorer = knowing_classes(self._scorer(), np.asarray(self.classes_))
        return float(scorer(model, X, y, **arguments))

    def _facts(self) -> dict[str, Any]:
        chosen = {name: np.asarray(vars(self)[name]).tolist() for name in ("C_", "l1_ratio_") if name in vars(self)}
        return super()._facts() | {"chosen": to_json(chosen)}
