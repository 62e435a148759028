"""Estimators on raw data frames. They fit what the command fits to the same rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._base import ADAM_KEYS, LinearModel, one_of
from ._classifiers import LinearClassifier, log_probabilities
from ._effects import EffectTable, effect_columns, effect_tables
from ._engine import Config, Outcome, thread_count, warn
from ._frames import Joined, as_column, duties_of, encoder_of, is_pandas, labels_of, library_of, make_frame, table_of
from ._model import Model
from ._notebook import terms_view
from ._parameters import own_class, stored_parameters
from ._plots import figure_of
from ._regressors import LinearRegressor
from ._summaries import SUMMARY_PARTS, summary_columns
from ._table_arguments import (
    ROW_ARGUMENTS,
    as_json,
    as_names,
    column_named,
    config_value,
    distinct_labels,
    free_name,
    in_table_terms,
    kind_of,
    run,
    values_of,
    with_duties,
)

Self = TypeVar("Self", bound="TableModel")
Names = Sequence[str] | str | None

MOST_PLOTTED_TERMS = 12
FIRST_LABELS = 100


@dataclass(repr=False, eq=False, kw_only=True)
class TableModel(LinearModel):
    """Each parameter is the command's option of that name, and None leaves it out. See docs/python.md.

    Attributes
    ----------
    terms_ : The terms with an effect, from the largest, as dicts with `name`, `kind` and `importance`.
    coef_names_ : The feature of each column of `coef_`, such as "city=Paris". Column 0 has none.
    """

    auto: bool = True
    numeric: Names = None
    categorical: Names = None
    text: Names = None
    date: Names = None
    ignore: Names = None
    exact: Names = None
    cross: Any = None
    missing: Names = None
    date_format: str | None = None
    ngrams: int | None = None
    char_ngrams: tuple[int, int] | str | None = None
    text_weight: str | None = None
    min_count: int | None = None
    hash_bits: int | None = None
    smooth: Names = None
    increasing: Names = None
    decreasing: Names = None
    pairs: int | None = None
    learn_penalties: bool | None = None
    C: float | None = None
    l1_ratio: float | None = None
    l1: float | None = None
    l2: float | None = None
    standardize: bool | None = None
    unpenalized: Names = None
    nonnegative: bool | None = None

    _library = ""  # of the frame that it was fitted to
    _option_keys = ["penalty_factors", "limits", "decimal", "memory", "device", "max_seconds", *ADAM_KEYS]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _loss(self) -> Config:
        return {}

    def _table_config(self, duties: dict[str, str], labels: Any) -> Config:
        shared = {field.name for field in fields(LinearModel)}
        own = {field.name: getattr(self, field.name) for field in fields(own_class(self)) if field.name not in shared}
        config = {key: config_value(key, value) for key, value in own.items() if value is not None}
        config = {key: value for key, value in config.items() if not isinstance(value, list) or value}
        if not (self.auto or "text" in config) and (idle := config.keys() & {"ngrams", "char_ngrams", "text_weight"}):
            raise ValueError(f"{min(idle)} is for columns of text. Name them with text, or leave it out.")
        config |= {duty if duty == "target" else f"{duty}_column": name for duty, name in duties.items()}
        return config | self._config({})

    def _fit(self, X: Any, y: Any, sample_weight: Any, offset: Any, **params: Any) -> None:
        if y is None:
            raise ValueError("y is None. Pass the values to predict, or the name of their column.")
        rows, duties = with_duties(X, {"y": y, "sample_weight": sample_weight, "offset": offset} | params)
        target = duties["target"]
        labels = rows.columns[target] if target in rows.columns else column_named(X, target)
        config = self._table_config(duties, labels)
        fitted = {name.casefold() for name in duties.values()}
        unread = {name for name in config.get("ignore", []) if name.casefold() not in fitted}
        found = run(_core.fit_frame, table_of(rows, unread), as_json(config), thread_count(self.n_jobs))
        if advice := found.pop("advice"):
            warn([in_table_terms(advice)], ConvergenceWarning)
        model = Model(**found.pop("model")).noting(stored_parameters(self))
        self._library = library_of(X)
        self._adopt_fit(Outcome(model, **found), labels)

    def _adopt_fit(self, outcome: Outcome, labels: Any) -> None:
        self._adopt_table(outcome)

    def _adopt_table(self, outcome: Outcome) -> None:
        self._adopt(
            outcome, max(encoder_of(self, outcome.model.table).width, int(outcome.model.ids.max(initial=0)) + 1)
        )
        table = json.loads(outcome.model.table)
        self._duties = duties_of(table)
        names = [column["name"] for column in table["columns"] if column["name"] not in self._duties.values()]
        self.feature_names_in_, self.n_features_in_ = np.array(names, dtype=object), len(names)
        self._takes_any_width = True

    def fit(
        self: Self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        offset: Any = None,
        *,
        exposure: Any = None,
        groups: Any = None,
        trials: Any = None,
    ) -> Self:
        """Fit the model to a pandas, polars or Arrow frame. Each other argument is an array or a column's name."""
        return self._fit_whole(X, y, sample_weight, offset, exposure=exposure, groups=groups, trials=trials)

    def _with_offsets(self, X: Any, offset: Any, exposure: Any = None) -> tuple[Any, Any]:
        """The rows with these in the model's own columns, and any offset that stands for all that those would add."""
        check_is_fitted(self, "coef_")
        has_both = {"offset", "exposure"} <= self._duties.keys()
        if exposure is not None or (has_both and (isinstance(offset, str) or np.ndim(offset))):
            return self._with_columns(X, offset=offset, exposure=exposure), None
        return X, values_of(offset, X)

    def _with_columns(self, X: Any, **arguments: Any) -> Any:
        """The rows with these arguments of `fit` in the model's own columns for them."""
        check_is_fitted(self, "coef_")
        columns = {}
        for argument, values in arguments.items():
            if values is None:
                continue
            if ROW_ARGUMENTS[argument] not in self._duties:
                raise ValueError(f"the model was fitted without {argument}. Leave it out.")
            own = column_named(X, values) if isinstance(values, str) else values
            columns[self._duties[ROW_ARGUMENTS[argument]]] = as_column(argument, own, len(X))
        return Joined(X, columns) if columns else X

    def _margins(self, X: Any, offset: Any) -> np.ndarray:
        return super()._margins(*self._with_offsets(X, offset))

    @property
    def coef_names_(self) -> np.ndarray:
        check_is_fitted(self, "coef_")
        return np.array(encoder_of(self, self._model.table).names(), dtype=object)

    @property
    def terms_(self) -> list[dict[str, Any]]:
        check_is_fitted(self, "coef_")
        return list(json.loads(_core.list_terms(vars(self._stored()))))

    def _present_model(self) -> Model:
        """With the outputs and signs of `coef_`."""
        check_is_fitted(self, "coef_")
        return self._model.with_weights(self.coef_, self.intercept_)

    def _output_classes(self) -> list[Any]:
        """Empty if there is one output."""
        return list(vars(self)["classes_"].tolist()) if np.size(self.intercept_) > 1 else []

    def _effect_tables(self, name: str) -> list[EffectTable]:
        tables = effect_tables(self._present_model(), name)
        if not tables:
            known = ", ".join(repr(term["name"]) for term in self.terms_[:MOST_PLOTTED_TERMS]) or "none"
            raise ValueError(f"the model has no term {name!r}. Of its terms_, the first are {known}.")
        return tables

    def effects(self, column: str) -> Any:
        """A frame of what a column, or a pair such as "a:b", adds to the margin at each of its values or levels."""
        return make_frame(effect_columns(self._effect_tables(str(column)), self._output_classes()), self._library)

    def plot(self, columns: Names = None) -> Any:
        """A matplotlib figure of the `effects` of these terms, or of the twelve most important."""
        names = [term["name"] for term in self.terms_[:MOST_PLOTTED_TERMS]] if columns is None else as_names(columns)
        if not names:
            raise ValueError("there is no term to plot. Name some columns.")
        tables = [table for name in dict.fromkeys(names) for table in self._effect_tables(name)]
        return figure_of(tables, self._output_classes())

    def explain(self, X: Any, offset: Any = None, *, exposure: Any = None, label: Any = None) -> Any:
        """A frame of how far each column moves each row's margin from the training `mean`. A row adds up to its margin.

        Of more than two classes, that is the margin of `label`, or else of the row's predicted `class`.
        """
        rows, model = table_of(self._with_columns(X, offset=offset, exposure=exposure)), self._stored()
        named = dict(zip(self._model.classes, self._output_classes()))
        classes = [named[spelling] for spelling in model.classes] if named else []
        if label is not None and not classes:
            raise ValueError("label is for more than two classes. This model has one margin, so leave it out.")
        output = None if label is None else classes.index(one_of("label", label, classes))
        names, amounts, means, outputs = run(_core.explain_frame, vars(model), rows, output, thread_count(self.n_jobs))
        sign = -1 if self._model.positive_class == 0 and not classes else 1
        columns = dict(zip(names, sign * amounts.reshape(len(outputs), len(names)).T))
        columns[free_name("mean", names)] = sign * np.array(means)[outputs]
        frame = make_frame(
            columns | ({free_name("class", names): np.array(classes)[outputs]} if classes else {}), library_of(X)
        )
        return frame.set_axis(X.index) if is_pandas(X) else frame

    def summary(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        offset: Any = None,
        *,
        exposure: Any = None,
        groups: Any = None,
        trials: Any = None,
        errors: str = "auto",
        base: dict[str, Any] | None = None,
        confidence: float = 0.95,
        part: str = "coefficients",
    ) -> Any:
        """A frame of the effects with their errors, from the training rows, as `sparsefit summary` gives them.

        The rows' arguments are those of `fit`; one that named a column may be left out. `groups` clusters the errors.
        `base` maps a column to its base level. `part` is "coefficients", "terms", "curves" or "fit".
        """
        one_of("part", part, SUMMARY_PARTS)
        rows = self._with_columns(X, y=y, sample_weight=sample_weight, offset=offset, exposure=exposure, trials=trials)
        config = {key: value for key, value in self._options().items() if key in ("penalty_factors", "limits")}
        config |= {"errors": errors, "confidence": confidence}
        config |= {"base": [f"{column}={level}" for column, level in base.items()]} if base else {}
        if isinstance(groups, str):
            config["group_column"] = groups
        elif groups is not None:
            config["group_column"] = name = free_name("group", [*labels_of(X), *self._duties.values()])
            rows = Joined(
                X, (rows.columns if isinstance(rows, Joined) else {}) | {name: as_column("groups", groups, len(X))}
            )
        model, threads = vars(self._stored()), thread_count(self.n_jobs)
        found = json.loads(run(_core.summarise_frame, model, table_of(rows), as_json(config), threads))
        found["notes"] = in_table_terms(" ".join(found["notes"]))
        return make_frame(summary_columns(found, part), library_of(X))

    def _repr_html_(self) -> str:
        return terms_view(repr(self), self.terms_) if hasattr(self, "coef_") else str(super()._repr_html_())

    def _repr_mimebundle_(self, **keywords: Any) -> dict[str, str]:
        bundle = dict(super()._repr_mimebundle_(**keywords))
        return bundle | {"text/html": self._repr_html_()} if "text/html" in bundle else bundle


@dataclass(repr=False, eq=False, kw_only=True)
class TableClassifier(TableModel, LinearClassifier):
    """Predicts a class from a frame's raw columns: numbers, categories, dates and text, with missing cells.

    By default it finds curves, pairs and penalties by itself, as `sparsefit train --auto` does. With `auto=False`, it
    is a plain linear model at the penalty `C`.
    """

    loss: str = "logistic"
    multiclass: str | None = None
    positive_class: Any = None

    def _loss(self) -> Config:
        return {"loss": one_of("loss", str(self.loss).replace("_", "-"), ["logistic", "hinge", "squared-hinge"])}

    def _table_config(self, duties: dict[str, str], labels: Any) -> Config:
        config = super()._table_config(duties, labels)
        if kind_of(distinct_labels(labels[:FIRST_LABELS])) == "U":  # strings are classes, whatever they spell
            config["categorical"] = [*config.get("categorical", []), duties["target"]]
        return config

    def _adopt_table(self, outcome: Outcome) -> None:
        super()._adopt_table(outcome)
        self._restore_classes(json.loads(outcome.model.training).get("class_kind"))

    def _adopt_fit(self, outcome: Outcome, labels: Any) -> None:
        distinct = distinct_labels(labels)
        kind = "i" if outcome.model.has_shares else kind_of(distinct)
        self._adopt_table(replace(outcome, model=outcome.model.noting({"class_kind": kind})))
        if kind == "U":  # the program drops a label's padding, but predictions must equal y
            padded = {str(label).strip(): str(label) for label in reversed(distinct)}
            self._sort_classes(np.array([padded.get(label, label) for label in self._model.classes]))

    def _gives_probabilities(self) -> bool:
        return bool((self._model.loss if hasattr(self, "_model") else self.loss) == "logistic")

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any, offset: Any = None) -> np.ndarray:
        """The logarithms of `predict_proba`."""
        return log_probabilities(self.decision_function(X, offset), self._model.scheme)

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any, offset: Any = None) -> np.ndarray:
        """Each class's probability, in the order of `classes_`."""
        return np.asarray(np.exp(self.predict_log_proba(X, offset)))

    def score(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> float:
        """The accuracy."""
        if hasattr(self, "_model") and self._model.has_shares:
            raise ValueError("a model of trials or shares has no accuracy. Score its predict_proba.")
        return super().score(X, values_of(y, X), values_of(sample_weight, X), offset)


@dataclass(repr=False, eq=False, kw_only=True)
class TableRegressor(TableModel, LinearRegressor):
    """Predicts a number from a frame's raw columns, as TableClassifier does a class.

    The `loss` "auto" is Poisson's with an exposure, and else the squared one.
    """

    loss: str = "auto"
    power: float | None = None
    delta: float | None = None
    quantile: float | None = None
    theta: float | None = None

    def _table_config(self, duties: dict[str, str], labels: Any) -> Config:
        if str(self.loss).replace("_", "-") in ("logistic", "hinge", "squared-hinge"):
            raise ValueError(f"the {self.loss} loss is for classes. Use TableClassifier.")
        chosen = "poisson" if "exposure" in duties else "squared"
        return super()._table_config(duties, labels) | {
            "loss": chosen if self.loss == "auto" else self.loss.replace("_", "-")
        }

    def _adopt_table(self, outcome: Outcome) -> None:
        super()._adopt_table(outcome)
        self._flatten()

    @property
    def theta_(self) -> float:
        """The negative binomial's, as it was given or estimated."""
        if self._model.loss != "negative-binomial":
            raise AttributeError("only the negative binomial has a theta_.")
        return self._model.parameter

    def predict(self, X: Any, offset: Any = None, *, exposure: Any = None) -> np.ndarray:
        """The predicted values. An exposure or an offset that is not given is read from the column that `fit` named."""
        return super().predict(*self._with_offsets(X, offset, exposure))

    def score(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None, *, exposure: Any = None) -> float:
        """R², or for counts and amounts the share of a constant model's deviance that this one explains."""
        rows, offset = self._with_offsets(X, offset, exposure)
        return super().score(rows, values_of(y, X), values_of(sample_weight, X), offset)
