"""A table estimator's parameters and arguments in the program's terms, and its messages in theirs."""

import json
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from . import _core
from ._engine import Config, warn
from ._frames import Joined, as_column, labels_of

# Per argument of `fit`, its duty in a model's table.
ROW_ARGUMENTS = {
    "y": "target",
    "sample_weight": "weight",
    "exposure": "exposure",
    "offset": "offset",
    "groups": "group",
    "trials": "trials",
}
# The options whose parameter or argument has another name.
SPELLINGS = {"max_iterations": "max_iter", "intercept": "fit_intercept", "seed": "random_state", "target": "y"} | {
    f"{duty}_column": argument for argument, duty in ROW_ARGUMENTS.items()
}
LISTS = ("numeric", "categorical", "text", "date", "ignore", "exact", "cross", "missing", "unpenalized", "smooth",
         "increasing", "decreasing")  # fmt: skip


def as_names(value: Any) -> list[str]:
    """One name or several. A pair of names is written A:B."""
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [":".join(map(str, item)) if isinstance(item, tuple | list) else str(item) for item in items]


def config_value(key: str, value: Any) -> Any:
    """A parameter as a config file has it."""
    if key in LISTS:
        return as_names(value)
    if key == "char_ngrams" and isinstance(value, tuple | list):
        return "-".join(map(str, value))
    if key == "class_weight" and isinstance(value, dict):
        return ",".join(f"{label}={weight}" for label, weight in value.items())
    return str(value) if key == "positive_class" else value


def in_table_terms(message: str) -> str:
    return _core.spell_options(message, lambda key: SPELLINGS.get(key, key))


def as_json(config: Config) -> str:
    return json.dumps(config, default=np.generic.item)


def run(call: Callable[..., tuple[Any, list[str]]], *arguments: Any) -> Any:
    """The result of a call of the program, whose errors and warnings name parameters."""
    try:
        found, messages = call(*arguments)
    except (_core.InputError, _core.UsageError) as error:
        raise ValueError(in_table_terms(str(error))) from None
    warn(map(in_table_terms, messages))
    return found


def free_name(name: str, taken: Iterable[str]) -> str:
    folded = {own.casefold() for own in taken}
    while name.casefold() in folded:
        name += "_"
    return name


def is_column_of(frame: Any, values: Any) -> bool:
    """Whether a pandas or polars series is one of the frame's own columns."""
    label = labels_of(frame).get(str(getattr(values, "name", None)).strip())
    return label is not None and type(frame[label]) is type(values) and bool(frame[label].equals(values))


def with_duties(frame: Any, arguments: dict[str, Any]) -> tuple[Joined, dict[str, str]]:
    """The frame with the arrays among the arguments of `fit` as more columns, and each duty's column."""
    taken, columns, duties = list(labels_of(frame)), {}, {}
    for argument, values in arguments.items():
        duty = ROW_ARGUMENTS[argument]
        if isinstance(values, str):
            duties[duty] = values.strip()
        elif duty == "target" and is_column_of(frame, values):  # as a feature, it would give the answer away
            duties[duty] = str(values.name).strip()
        elif values is not None:
            own = getattr(values, "name", None)
            name = duty if duty != "target" else own.strip() if isinstance(own, str) and own.strip() else "y"
            taken.append(name := free_name(name, taken))
            duties[duty], columns[name] = name, as_column(argument, values, len(frame))
    return Joined(frame, columns), duties


def column_named(frame: Any, name: str) -> Any:
    """As the program finds it, letter case aside."""
    labels = labels_of(frame)
    matches = [own for own in labels if own.casefold() == name.strip().casefold()]
    if not matches:
        raise ValueError(f"X has no column {name!r}. Name one of its columns, or pass the values.")
    return frame[labels[name if name in matches else matches[0]]]


def values_of(argument: Any, frame: Any) -> Any:
    return np.asarray(column_named(frame, argument)) if isinstance(argument, str) else argument


def distinct_labels(labels: Any) -> list[Any]:
    """Without the missing ones."""
    if isinstance(labels, np.ndarray):
        listed = (labels if labels.dtype.kind == "O" else np.unique(labels)).tolist()
    elif hasattr(labels, "to_pylist"):
        listed = labels.unique().to_pylist()
    else:
        listed = labels.dropna().unique() if hasattr(labels, "dropna") else labels.unique()
    return [label for label in dict.fromkeys(listed) if label is not None and label == label]


def kind_of(labels: list[Any]) -> str:
    """NumPy's letter for their type."""
    kinds = {"b": bool | np.bool_, "i": Integral, "f": Real}
    return next((letter for letter, kind in kinds.items() if all(isinstance(own, kind) for own in labels)), "U")
