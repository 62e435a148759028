"""Scores of a classifier's folds, whose held-out rows may lack a class."""

import copy
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn import metrics

from ._base import LinearModel
from ._classifiers import LogisticRegression
from ._model import Matrix

Scorer = Callable[..., float]

# Means over the rows, which any fold can give.
ROW_MEANS = (
    metrics.accuracy_score,
    metrics.brier_score_loss,
    metrics.log_loss,
    metrics.top_k_accuracy_score,
    metrics.zero_one_loss,
)


def knowing_classes(scorer: Any, classes: np.ndarray) -> Scorer:
    """A metric would take the classes from the rows that it scores, and the positive one to be 1."""
    if not hasattr(scorer, "_score_func"):
        return scorer  # type: ignore[no-any-return]
    takes = inspect.signature(scorer._score_func).parameters
    known: dict[str, Any] = {"labels": classes} if "labels" in takes else {}
    if "pos_label" in takes and len(classes) == 2 and takes["pos_label"].default not in classes.tolist():
        known["pos_label"] = classes[1]
    informed = copy.copy(scorer)
    informed._kwargs = known | scorer._kwargs
    return informed  # type: ignore[no-any-return]


def needs_pooling(scorer: Any, fewest_classes: int, classes: int) -> bool:
    """A ranking needs every class, and a count of hits per class needs two."""
    if getattr(scorer, "_score_func", None) in (None, *ROW_MEANS):
        return False
    return fewest_classes < (2 if scorer._response_method == "predict" else classes)


@dataclass(repr=False, eq=False, kw_only=True)
class HeldOutModel(LogisticRegression):
    """A fold's model for a scorer, which cannot pass it the held-out rows' offsets."""

    offset: np.ndarray | None = None

    def _margins(self, X: Matrix, offset: Any) -> np.ndarray:
        return super()._margins(X, self.offset)


@dataclass(repr=False, eq=False, kw_only=True)
class PooledModel(LogisticRegression):
    """It gives each held-out row the margins of the fold that held it out."""

    margins: np.ndarray = field(default_factory=lambda: np.empty(0))

    def _margins(self, X: Matrix, offset: Any) -> np.ndarray:
        return self.margins


@dataclass
class HeldOutRows:
    x: Matrix
    y: np.ndarray
    arguments: dict[str, Any]  # of the scorer; those with a value per row are cut with the rows
    tests: Sequence[np.ndarray]

    def _score(self, scorer: Scorer, rows: np.ndarray, models: Sequence[LinearModel]) -> list[float]:
        x, y = self.x[rows], self.y[rows]
        arguments = {
            name: np.asarray(value)[rows] if np.shape(value)[:1] == self.y.shape[:1] else value
            for name, value in self.arguments.items()
        }
        return [scorer(model, x, y, **arguments) for model in models]

    def each(self, scorer: Scorer, models: Callable[[int], Sequence[LinearModel]]) -> np.ndarray:
        """Folds x penalties. `models` gives a fold's model for each penalty."""
        return np.array([self._score(scorer, test, models(fold)) for fold, test in enumerate(self.tests)], dtype=float)

    def pooled(self, scorer: Scorer, models: Callable[[int], Sequence[HeldOutModel]]) -> np.ndarray:
        """One score of all held-out rows for each penalty, which every fold then has."""
        blocks = []
        for fold, test in enumerate(self.tests):
            x, own = self.x[test], models(fold)
            blocks.append([model._margins(x, None) for model in own])
        joint = [PooledModel(margins=margins) for margins in np.concatenate(blocks, axis=1)]
        for model in joint:
            model.classes_, model._model = own[0].classes_, own[0]._model
        return np.tile(self._score(scorer, np.concatenate(self.tests), joint), (len(self.tests), 1))

    def scores(
        self, scorer: Scorer, models: Callable[[int], Sequence[HeldOutModel]], fewest_classes: int, classes: int
    ) -> np.ndarray:
        if needs_pooling(scorer, fewest_classes, classes):
            return self.pooled(scorer, models)
        # Of a plain function, only a failure shows that it needs every class.
        try:
            scores = self.each(scorer, models)
        except ValueError:
            if fewest_classes == classes:
                raise
            return self.pooled(scorer, models)
        return self.pooled(scorer, models) if fewest_classes < classes and np.isnan(scores).any() else scores
