"""Logistic regression and support vector machines."""

import re
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, replace
from decimal import Decimal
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
from ._engine import Config, Outcome, row_weights, warn
from ._model import Matrix, Model, as_rows

Self = TypeVar("Self", bound="LinearClassifier")


def label_values(spellings: list[str]) -> np.ndarray:
    """Numbers if the command reads all these labels as numbers, and otherwise the words."""
    if all(re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", label, re.ASCII) for label in spellings):
        return np.array(spellings, dtype=np.float64)
    return np.array(spellings)


@dataclass(repr=False, eq=False, kw_only=True)
class LinearClassifier(ClassifierMixin, LinearModel):
    class_weight: dict[Any, float] | str | None = None

    def _fits_each_class(self) -> bool:
        """Whether three or more classes are each fitted against the rest."""
        return True

    def _blank(self) -> Model:
        count = len(self.classes_)
        return Model.blank(
            self._loss()["loss"], 0.0, count, "ovr" if count > 2 and self._fits_each_class() else "single"
        )

    def _weights(self) -> Matrix:
        return as_rows(self.coef_)

    def _read_classes(self, y: np.ndarray) -> np.ndarray:
        """Set `classes_`, and return each row's place in it."""
        self.classes_ = np.unique(y)
        if y.dtype.kind not in "biu":
            check_classification_targets(y)
        if len(self.classes_) < 2:
            raise ValueError(f"y has only one class, {self.classes_[0]}. Give rows of at least two.")
        return np.searchsorted(self.classes_, y)

    def _restore_classes(self, kind: str | None) -> None:
        """Set `classes_` to those of the adopted model. `kind` is NumPy's letter for the type that Python gave them."""
        model = self._model
        classes = np.array(model.classes) if kind in ("U", "O") else label_values(model.classes)
        are_truths = {label.lower() for label in model.classes} == {"false", "true"} and len(classes) == 2
        if kind == "b" or (kind is None and model.table and are_truths):
            classes = np.char.lower(classes) == "true"
        elif kind in ("i", "u"):
            classes = np.array([int(Decimal(label)) for label in model.classes])
        if model.positive_class == 0:  # scikit-learn's margin always favours the second class
            self.coef_, self.intercept_ = -self.coef_, -self.intercept_
        self._sort_classes(classes)

    def _sort_classes(self, classes: np.ndarray) -> None:
        """`classes` stand for the model's, in its order."""
        order, model = np.argsort(classes), self._model
        self.classes_ = classes[order]
        if (order == np.arange(len(order))).all():
            return
        self._model = replace(model, classes=[model.classes[k] for k in order])
        if len(self.intercept_) == 1:
            self.coef_, self.intercept_ = -self.coef_, -self.intercept_
            self._model = replace(self._model, positive_class=1 - model.positive_class)
        else:
            self.coef_, self.intercept_ = self.coef_[order], self.intercept_[order]

    def _class_factors(self, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if self.class_weight is None:
            return np.ones(len(self.classes_))
        if self.class_weight == "balanced":
            totals = np.bincount(codes, weights if weights.size else None)
            return np.asarray(totals.sum() / (np.count_nonzero(totals) * np.where(totals > 0, totals, np.inf)))
        factors = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
        return np.array([checked("a class's weight", factor) for factor in factors.tolist()])

    def _fit_classes(
        self, X: Matrix, codes: np.ndarray, weights: np.ndarray, factors: np.ndarray, offset: Any
    ) -> Outcome:
        return self._solve(X, (codes, weighted(weights, factors, codes)), offset)

    def _fit(self, X: Matrix, y: Any, sample_weight: Any, offset: Any, **params: Any) -> None:
        X, y = self._validate(X, y)
        weights, codes = row_weights(sample_weight, len(y)), self._read_classes(y)
        outcome = self._fit_classes(X, codes, weights, self._class_factors(codes, weights), offset, **params)
        self._adopt(outcome, X.shape[1])
        self._match_type(X)

    def decision_function(self, X: Matrix, offset: Any = None) -> np.ndarray:
        """The margins: of two classes, one per row, which favours the second; otherwise one per class."""
        margins = self._margins(X, offset)
        return margins[:, 0] if margins.shape[1] == 1 and self._shape.scheme == "single" else margins

    def predict(self, X: Matrix, offset: Any = None) -> np.ndarray:
        """The class of each row; for a multilabel model, a 0 or a 1 per label."""
        margins = self.decision_function(X, offset)
        if self._shape.scheme == "multilabel":
            return (margins > 0).astype(int)
        places = (margins > 0).astype(int) if margins.ndim == 1 else margins.argmax(axis=1)
        return np.asarray(np.asarray(self.classes_)[places])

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
        model, classes = self._shape, np.asarray(self.classes_)
        weights, intercept = self._weights(), np.zeros(self._weights().shape[0]) + self.intercept_
        if len(intercept) != (1 if len(classes) == 2 and model.scheme == "single" else len(classes)):
            raise ValueError(f"coef_ has {len(intercept)} rows for {len(classes)} classes. Correct it, or fit again.")
        if not self._takes_any_width:
            spellings = [
                str(label).removesuffix(".0") if isinstance(label, float) else str(label) for label in classes.tolist()
            ]
            model = replace(model, classes=spellings, positive_class=1).noting({"class_kind": classes.dtype.kind})
        # A file's classes ascend as the command reads them, and "10" comes after "9" there.
        order = np.argsort(label_values(model.classes), kind="stable")
        model = replace(model, classes=[model.classes[k] for k in order])
        if model.scheme != "single" or len(order) > 2:
            return model.with_weights(weights[order], intercept[order])
        sign = 1 if model.positive_class == 1 else -1
        model = replace(model, positive_class=int(order[model.positive_class]))
        return model.with_weights(sign * weights, sign * intercept)


@dataclass(repr=False, eq=False, kw_only=True)
class LiblinearModel(LinearModel):
    """Its intercept may be the weight of a penalised column."""

    intercept_scaling: float = 1
    dual: bool | str = "auto"

    def _scaling(self) -> float:
        """An infinite column would leave the intercept free, so there is none."""
        scaling = checked("intercept_scaling", self.intercept_scaling, ends="(]") if self.fit_intercept else 0
        return 0 if scaling == np.inf else scaling


def log_probabilities(margins: np.ndarray, scheme: str) -> np.ndarray:
    """Of each class, under the logistic loss."""
    if margins.ndim == 1:
        return np.asarray(log_expit(np.column_stack([-margins, margins])))
    if scheme != "single":
        margins = log_expit(margins)
    return np.asarray(margins if scheme == "multilabel" else log_softmax(margins, axis=1))


def weighted(weights: np.ndarray, factors: np.ndarray, codes: np.ndarray) -> np.ndarray:
    if (factors == 1).all():
        return weights
    scaled: np.ndarray = factors[codes] * (weights if weights.size else 1)
    return scaled


@dataclass(repr=False, eq=False, kw_only=True)
class LogisticClassifier(LinearClassifier, LiblinearModel):
    multi_class: str = "auto"

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickles from before `multi_class` have "elasticnet" as their default penalty."""
        is_default = "multi_class" not in state and state.get("penalty") == "elasticnet"
        super().__setstate__(state | {"penalty": "auto"} if is_default else state)

    def _fits_each_class(self) -> bool:
        is_asked = one_of("multi_class", self.multi_class, ["auto", "multinomial", "ovr", "deprecated"]) == "ovr"
        return is_asked or (self.options or {}).get("multiclass") == "ovr"

    def _loss(self) -> Config:
        return {"loss": "logistic"} | ({"multiclass": "ovr"} if self._fits_each_class() else {})

    def _constant(self) -> float:
        return self._scaling() if self.solver == "liblinear" else 0

    def predict_log_proba(self, X: Matrix, offset: Any = None) -> np.ndarray:
        """The logarithms of `predict_proba`."""
        return log_probabilities(self.decision_function(X, offset), self._shape.scheme)

    def predict_proba(self, X: Matrix, offset: Any = None) -> np.ndarray:
        """Each class's probability, in the order of `classes_`."""
        return np.asarray(np.exp(self.predict_log_proba(X, offset)))


def logistic_penalty(penalty: str | None, c: Any, l1_ratio: Any) -> Config:
    """scikit-learn's default, "deprecated", means "auto"."""
    one_of("penalty", penalty, ["auto", "elasticnet", "l1", "l2", None, "deprecated"])
    if checked("C", c, ends="(]") == np.inf or penalty is None:
        return {"l2": 0}
    ratio = {"l1": 1, "l2": 0}.get(penalty, l1_ratio or 0)
    return {"C": c, "l1_ratio": checked("l1_ratio", ratio, 0, 1, "[]")}


def check_against_penalty(penalty: str | None, c: Any, l1_ratios: Collection[Any]) -> None:
    """Refuses a ratio that `penalty` lacks, and warns of a value other than the default that it makes void."""
    if penalty == "elasticnet" and None in l1_ratios:
        raise ValueError(
            "penalty='elasticnet' needs the share of L1. Give it as l1_ratio, or to a search as l1_ratios."
        )
    if penalty is None and c not in (1, np.inf):
        warn([f"penalty=None overrules C={c}. Leave out one of them."])
    if penalty in ("l1", "l2", None):
        void = [ratio for ratio in l1_ratios if ratio and ratio != (penalty == "l1")][:1]
        warn(f"penalty={penalty!r} overrules the L1 ratio {ratio}. Leave out one of them." for ratio in void)


@dataclass(repr=False, eq=False)
class LogisticRegression(LogisticClassifier):
    """Logistic regression, or softmax for more than two classes.

    It minimises C · Σ loss + l1_ratio · ‖w‖₁ + (1 − l1_ratio) · ‖w‖² / 2. `penalty` may be "l1", "l2" or None to
    overrule `l1_ratio`. The intercept is free, but with solver="liblinear" it is penalised, as in scikit-learn.
    """

    penalty: str | None = "auto"
    _: KW_ONLY
    C: float | None = 1.0
    l1_ratio: float | None = 0.0
    warm_start: bool = False

    def _keeps_float32(self) -> bool:
        return self.solver != "liblinear"

    def _penalty(self) -> Config:
        check_against_penalty(self.penalty, self.C, [self.l1_ratio])
        return logistic_penalty(self.penalty, self.C, self.l1_ratio)

    def _adopt(self, outcome: Outcome, columns: int) -> None:
        super()._adopt(outcome, columns)
        self.n_iter_ = np.array([self.n_iter_])


@dataclass(repr=False, eq=False)
class LinearSVC(LinearClassifier, LiblinearModel):
    """A linear support vector machine, with one fit per class if there are more than two.

    It minimises C · Σ loss + ‖w‖² / 2, or + ‖w‖₁. As in scikit-learn, the intercept is the weight of a penalised
    column of `intercept_scaling`. If that is infinite, the intercept is free.
    """

    penalty: str = "l2"
    loss: str = "squared_hinge"
    _: KW_ONLY
    C: float | None = 1.0
    multi_class: str = "ovr"

    def _constant(self) -> float:
        return self._scaling()

    def _loss(self) -> Config:
        if one_of("multi_class", self.multi_class, ["ovr", "crammer_singer"]) != "ovr":
            if len(self.classes_) > 2:
                raise ValueError("multi_class='crammer_singer' takes only two classes. Use 'ovr'.")
            return {"loss": "hinge"}
        return {"loss": one_of("loss", self.loss, ["hinge", "squared_hinge"]).replace("_", "-")}

    def _penalty(self) -> Config:
        c, ratio = checked("C", self.C, ends="()"), int(one_of("penalty", self.penalty, ["l1", "l2"]) == "l1")
        # Crammer and Singer give two classes the weights ±w / 2, which have half the L2 penalty of w.
        return {"C": c, "l1_ratio": ratio} if self.multi_class == "ovr" else {"C": 2 * c, "l1_ratio": 0}

    def _fit_classes(
        self, X: Matrix, codes: np.ndarray, weights: np.ndarray, factors: np.ndarray, offset: Any
    ) -> Outcome:
        if len(factors) == 2 or (factors == 1).all() or "multiclass" in self._options() or self.max_iter == 0:
            return super()._fit_classes(X, codes, weights, factors, offset)
        # LIBLINEAR applies a class's weight only in that class's own fit. The command's ovr does so in every fit.
        sides = codes[:, None] == np.arange(len(factors))
        own_weights = np.where(sides, factors, 1) * (weights[:, None] if weights.size else 1)
        return self._solve(X, (sides, own_weights), offset)
