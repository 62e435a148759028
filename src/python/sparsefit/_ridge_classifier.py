"""Classes by least squares."""

import json
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils import column_or_1d, compute_sample_weight
from sklearn.utils.multiclass import type_of_target

from ._classifiers import LinearClassifier, weighted
from ._engine import NOTHING, Config, row_weights
from ._model import Matrix, Model
from ._regressors import ridge_penalties, ridge_penalty


@dataclass(repr=False, eq=False)
class RidgeClassifier(LinearClassifier):
    """Ridge regression on the labels ±1, for each class if there are more than two. y may be a 0 or a 1 per label."""

    alpha: Any = 1.0
    _: KW_ONLY
    positive: bool = False
    copy_X: bool = True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _loss(self) -> Config:
        return {"loss": "squared"}

    def _penalty(self) -> Config:
        return ridge_penalty(np.ravel(self.alpha)[0])

    def _keeps_float32(self) -> bool:
        return True

    def _blank(self) -> Model:
        """A model file has classes only under a classifier's loss. This one predicts alike, and agrees within ±1."""
        return Model.blank("squared-hinge", 0.0, len(self.classes_), "ovr" if len(self.classes_) > 2 else "single")

    def _sides(self, y: Any, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, str]:
        """Per row, whether it has each output's class, and its weight; and the model's scheme."""
        if y.ndim == 2 and y.shape[1] > 1:
            if type_of_target(y) != "multilabel-indicator":
                raise ValueError(
                    "y has several columns, but not only 0 and 1. Give one class per row, or a 0 or 1 per label."
                )
            self.classes_, y = np.arange(y.shape[1]), y.toarray() if sp.issparse(y) else y
            if self.class_weight:
                weights = compute_sample_weight(self.class_weight, y) * (weights if weights.size else 1)
            return y > 0, weights, "multilabel"
        codes = self._read_classes(column_or_1d(y, warn=True) if y.ndim > 1 else y)
        sides = codes[:, None] == np.arange(len(self.classes_)) if len(self.classes_) > 2 else codes == 1
        return sides, weighted(weights, self._class_factors(codes, NOTHING), codes), self._blank().scheme

    def _fit(self, X: Matrix, y: Any, sample_weight: Any, offset: Any, **params: Any) -> None:
        X, y = self._validate(X, y, multi_output=True)
        sides, weights, scheme = self._sides(y, row_weights(sample_weight, X.shape[0]))
        penalties = ridge_penalties(self.alpha, sides[0].size)
        outcome = self._solve(X, (2.0 * sides - 1, weights), offset, penalties)
        blank = self._blank()
        self._adopt(
            replace(outcome, model=replace(outcome.model, loss=blank.loss, classes=blank.classes, scheme=scheme)),
            X.shape[1],
        )
        self._match_type(X)
        self.n_iter_ = np.array([iterations for iterations, _ in outcome.each])

    @property
    def solver_(self) -> str:
        """The solver of sparsefit that ended the fit."""
        return str(json.loads(self._model.training).get("solver", ""))
