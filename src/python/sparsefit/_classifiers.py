"""Logistic regression and support vector machines."""

import re
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp
from scipy.special import log_expit, log_softmax
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from ._base import LinearModel, checked, one_of
from ._engine import Config, Outcome, row_weights
from ._model import Matrix, Model

Self = TypeVar("Self", bound="LinearClassifier")


def label_values(spellings: list[str]) -> np.ndarray:
    """Numbers if the command reads all these labels as numbers, and otherwise the words."""
    if all(re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", label, re.ASCII) for label in spellings):
        return np.array(spellings, dtype=np.float64)
    return np.array(spellings)


@dataclass(repr=False, eq=False, kw_only=True)
class LinearClassifier(ClassifierMixin, LinearModel):
    class_weight: dict[Any, float] | str | None = None
    intercept_scaling: float = 1
    dual: bool | str = "auto"

    def _scaling(self) -> float:
        return checked("intercept_scaling", self.intercept_scaling, ends="()") if self.fit_intercept else 0

    def _read_classes(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Set `classes_`, and return each row's place in it and each class's weight."""
        self.classes_ = np.unique(y)
        if y.dtype.kind not in "biu":
            check_classification_targets(y)
        if len(self.classes_) < 2:
            raise ValueError(f"y has only one class, {self.classes_[0]}. Give rows of at least two.")
        codes = np.searchsorted(self.classes_, y)
        if weights.size and not (totals := np.bincount(codes, weights)).all():
            raise ValueError(
                f"the class {self.classes_[totals.argmin()]} has no weight. Give it some, or drop its rows."
            )
        factors = np.ones(len(self.classes_))
        if self.class_weight is not None:
            given = weights if weights.size else None
            factors = compute_class_weight(self.class_weight, classes=self.classes_, y=y, sample_weight=given)
        return codes, factors

    def _fit_classes(
        self, X: Matrix, codes: np.ndarray, weights: np.ndarray, factors: np.ndarray, offset: Any
    ) -> list[Outcome]:
        target = (codes.astype(np.float64), weighted(weights, factors, codes))
        return self._solve(X, [target], [self._objective()], offset)[0]

    def fit(self: Self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None) -> Self:
        """Fit the model. `offset` is a number per row that is added to its margin."""
        X, y = self._validate(X, y)
        weights = row_weights(sample_weight, len(y))
        codes, factors = self._read_classes(y, weights)
        outcomes = self._fit_classes(X, codes, weights, factors, offset)
        self._adopt(outcomes, X.shape[1])
        if len(outcomes) > 1:
            self._model = replace(self._model, scheme="ovr")
        return self

    def decision_function(self, X: Matrix, offset: Any = None) -> np.ndarray:
        """The margins: of two classes, one per row, which favours the second; otherwise one per class."""
        margins = self._margins(X, offset)
        return margins[:, 0] if margins.shape[1] == 1 and self._model.scheme == "single" else margins

    def predict(self, X: Matrix, offset: Any = None) -> np.ndarray:
        """The class of each row; for a multilabel model, a 0 or a 1 per label."""
        margins = self.decision_function(X, offset)
        if self._model.scheme == "multilabel":
            return (margins > 0).astype(int)
        chosen: np.ndarray = self.classes_[(margins > 0).astype(int) if margins.ndim == 1 else margins.argmax(axis=1)]
        return chosen

    def score(self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None) -> float:
        """The accuracy."""
        return float(accuracy_score(y, self.predict(X, offset), sample_weight=sample_weight))

    def sparsify(self: Self) -> Self:
        """Make `coef_` a sparse array."""
        check_is_fitted(self, "coef_")
        self.coef_ = sp.csr_array(self.coef_)
        return self

    def densify(self: Self) -> Self:
        """Make `coef_` a dense array."""
        check_is_fitted(self, "coef_")
        self.coef_ = sp.csr_array(self.coef_).toarray()
        return self

    def _stored(self) -> Model:
        model = self._model
        if not self._takes_any_width:
            spellings = [
                str(label).removesuffix(".0") if isinstance(label, float) else str(label)
                for label in self.classes_.tolist()
            ]
            model = replace(model, classes=spellings, positive_class=1).noting({"class_kind": self.classes_.dtype.kind})
        # A file's classes ascend as the command reads them, and "10" comes after "9" there.
        order = np.argsort(label_values(model.classes), kind="stable")
        model = replace(model, classes=[model.classes[k] for k in order])
        if model.scheme != "single" or len(order) > 2:
            return model.with_weights(self.coef_[order], self.intercept_[order])
        sign = 1 if model.positive_class == 1 else -1
        model = replace(model, positive_class=int(order[model.positive_class]))
        return model.with_weights(sign * self.coef_, sign * self.intercept_)


def weighted(weights: np.ndarray, factors: np.ndarray, codes: np.ndarray) -> np.ndarray:
    if (factors == 1).all():
        return weights
    scaled: np.ndarray = factors[codes] * (weights if weights.size else 1)
    return scaled


@dataclass(repr=False, eq=False, kw_only=True)
class LogisticClassifier(LinearClassifier):
    def _constant(self) -> float:
        return self._scaling() if self.solver == "liblinear" else 0

    def predict_log_proba(self, X: Matrix, offset: Any = None) -> np.ndarray:
        """The logarithms of `predict_proba`."""
        margins = self.decision_function(X, offset)
        if margins.ndim == 1:
            return np.asarray(log_expit(np.column_stack([-margins, margins])))
        if self._model.scheme != "single":
            margins = log_expit(margins)
        return np.asarray(margins if self._model.scheme == "multilabel" else log_softmax(margins, axis=1))

    def predict_proba(self, X: Matrix, offset: Any = None) -> np.ndarray:
        """Each class's probability, in the order of `classes_`."""
        return np.asarray(np.exp(self.predict_log_proba(X, offset)))


def logistic_objective(penalty: str | None, c: Any, l1_ratio: Any) -> Config:
    one_of("penalty", penalty, ["elasticnet", "l1", "l2", None])
    if checked("C", c, ends="(]") == np.inf or penalty is None:
        return {"loss": "logistic", "l2": 0}
    ratio = {"l1": 1, "l2": 0}.get(penalty, l1_ratio or 0)
    return {"loss": "logistic", "C": c, "l1_ratio": checked("l1_ratio", ratio, 0, 1, "[]")}


@dataclass(repr=False, eq=False)
class LogisticRegression(LogisticClassifier):
    """Logistic regression, or softmax for more than two classes.

    It minimises C · Σ loss + l1_ratio · ‖w‖₁ + (1 − l1_ratio) · ‖w‖² / 2. `penalty` may be "l1", "l2" or None to
    overrule `l1_ratio`. The intercept is free, but with solver="liblinear" it is penalised, as in scikit-learn.
    """

    penalty: str | None = "elasticnet"
    _: KW_ONLY
    C: float = 1.0
    l1_ratio: float | None = 0.0
    warm_start: bool = False

    def _objective(self) -> Config:
        return logistic_objective(self.penalty, self.C, self.l1_ratio)

    def _adopt(self, outcomes: Any, columns: int) -> None:
        super()._adopt(outcomes, columns)
        self.n_iter_ = np.array([self.n_iter_])


@dataclass(repr=False, eq=False)
class LinearSVC(LinearClassifier):
    """A linear support vector machine, with one fit per class if there are more than two.

    It minimises C · Σ loss + ‖w‖² / 2, or + ‖w‖₁. As in scikit-learn, the intercept is the weight of a penalised
    column of `intercept_scaling`.
    """

    penalty: str = "l2"
    loss: str = "squared_hinge"
    _: KW_ONLY
    C: float = 1.0
    multi_class: str = "ovr"

    def _constant(self) -> float:
        return self._scaling()

    def _objective(self) -> Config:
        one_of("multi_class", self.multi_class, ["ovr"])
        return {
            "loss": one_of("loss", self.loss, ["hinge", "squared_hinge"]).replace("_", "-"),
            "C": checked("C", self.C, ends="()"),
            "l1_ratio": int(one_of("penalty", self.penalty, ["l1", "l2"]) == "l1"),
        }

    def _fit_classes(
        self, X: Matrix, codes: np.ndarray, weights: np.ndarray, factors: np.ndarray, offset: Any
    ) -> list[Outcome]:
        if len(factors) == 2 or (factors == 1).all():
            return super()._fit_classes(X, codes, weights, factors, offset)
        # LIBLINEAR applies a class's weight only in that class's own fit.
        sides = [(codes == k).astype(int) for k in range(len(factors))]
        targets = [
            (own.astype(np.float64), weighted(weights, np.array([1, factor]), own))
            for own, factor in zip(sides, factors)
        ]
        return [path[0] for path in self._solve(X, targets, [self._objective()], offset)]
