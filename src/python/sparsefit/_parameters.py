"""An estimator's parameters as JSON, for a model file. Reading them runs no code but a splitter's constructor."""

import inspect
import math
from dataclasses import fields
from typing import Any

import numpy as np
from sklearn import model_selection

SPLITTERS = {
    name: getattr(model_selection, name)
    for name in ["GroupKFold", "GroupShuffleSplit", "KFold", "LeaveOneGroupOut", "LeaveOneOut", "LeavePGroupsOut",
                 "LeavePOut", "RepeatedKFold", "RepeatedStratifiedKFold", "ShuffleSplit", "StratifiedGroupKFold",
                 "StratifiedKFold", "StratifiedShuffleSplit", "TimeSeriesSplit"]
}  # fmt: skip
# The threads belong to the machine, and a Gram matrix to the data. Neither changes the model.
NOT_STORED = ("n_jobs", "precompute")


class NotStorable(Exception):
    """A value that only a pickle can hold, such as a function."""


def are_names(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def to_json(value: Any) -> Any:
    """What JSON has no type for becomes an object with one key, which names the type."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, dict):
        return {"dict": [[to_json(key), to_json(item)] for key, item in value.items()]}
    if isinstance(value, list | tuple | range) and all(np.isscalar(item) or are_names(item) for item in value):
        items = [to_json(item) for item in value]
        return {"tuple": items} if isinstance(value, tuple) else items
    if type(value) in SPLITTERS.values():
        held = vars(value) | getattr(value, "cvargs", {})
        return {type(value).__name__: to_json({name: held[name] for name in inspect.signature(type(value)).parameters})}
    raise NotStorable


def from_json(value: Any) -> Any:
    if isinstance(value, list):
        return [from_json(item) for item in value]
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    if kind in SPLITTERS:
        return SPLITTERS[kind](**from_json(content))
    return {"float": float, "dict": dict, "tuple": tuple}[kind](from_json(content))


def own_class(estimator: Any) -> type:
    """Its nearest class of this package."""
    return next(base for base in type(estimator).__mro__ if base.__module__ == __package__)


def stored_parameters(estimator: Any) -> dict[str, Any]:
    """Its own class, and that one's parameters. Those in `lost` could not be stored."""
    kind = own_class(estimator)
    parameters, lost = {}, []
    for field in fields(kind):
        value = getattr(estimator, field.name)
        if field.name in NOT_STORED and not isinstance(value, bool | str):
            continue
        try:
            parameters[field.name] = to_json(value)
        except NotStorable:
            lost.append(field.name)
    return {"estimator": kind.__name__, "parameters": parameters} | ({"lost": lost} if lost else {})
