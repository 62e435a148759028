from collections.abc import Callable
from typing import Any

import numpy as np

version: str

class InputError(ValueError): ...
class UsageError(ValueError): ...
class RepeatedIndex(InputError): ...

def fit(
    task: tuple[Any, ...], penalties: list[dict[str, Any]], start: dict[str, Any] | None, /
) -> tuple[dict[str, Any], list[str]]:
    """The outcome of an _engine.Task, and the warnings. There may be a penalty per target."""

def search(
    task: tuple[Any, ...],
    paths: list[list[dict[str, Any]]],
    folds: list[tuple[np.ndarray, np.ndarray]],
    fit_weights: np.ndarray,
    metric: str,
    kept_outputs: int,
    /,
) -> tuple[dict[str, Any], list[str]]:
    """The fields of an _engine.Search, flat, and the warnings."""

class FrameEncoder:
    """Of a model's table. A frame is what _frames.table_of gives."""

    def __init__(self, table: str, /) -> None: ...
    @property
    def width(self) -> int: ...
    def names(self) -> list[str]:
        """Of the features, by id."""

    def encode(
        self, frame: Any, reads_offsets: bool, /
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, list[str]]:
        """The rows' starts, ids and values, their offsets, and the warnings."""

def fit_frame(frame: Any, config: str, threads: int, /) -> tuple[dict[str, Any], list[str]]:
    """The outcome of the command's fit of these rows with that config, and the warnings."""

def list_terms(model: dict[str, Any], /) -> str:
    """The `terms` of a table model's training report, as JSON."""

def list_effects(model: dict[str, Any], term: str, /) -> list[dict[str, Any]]:
    """The fields of each _effects.EffectTable of the term with this name."""

def explain_frame(model: dict[str, Any], frame: Any, output: int | None, threads: int, /) -> tuple[Any, list[str]]:
    """The columns, the rows' amounts, each output's mean margin and each row's output; and the warnings."""

def summarise_frame(model: dict[str, Any], frame: Any, config: str, threads: int, /) -> tuple[str, list[str]]:
    """What `summary --json` prints, and the warnings."""

def margins(x: Any, weights: Any, intercept: np.ndarray, /) -> np.ndarray:
    """x @ weights + intercept, flat. Each matrix is from _model.as_matrix; dense weights are doubles by rows."""

def to_sql(fields: dict[str, Any], options: dict[str, Any], names: list[str], /) -> str:
    """`names` has the column of each feature id, if the model has no table."""

def express(table: str, format: str, /) -> tuple[list[tuple[Any, ...]], list[tuple[Any, ...]], int | None]:
    """The nodes, the parts and the offset of terms/expressions/expression.hpp. `format` is for a refusal."""

def read_rows(path: str, /) -> dict[str, Any]:
    """Labelled libsvm data."""

def spell_options(message: str, spell: Callable[[str], str], /) -> str:
    """Each option that the message names becomes what `spell` makes of its key, unless that is empty."""

def with_flags(message: str, /) -> str: ...
def read_model(path: str, /) -> dict[str, Any]: ...
def write_model(fields: dict[str, Any], path: str, /) -> None: ...
def before_fork() -> None: ...
def after_fork_in_child() -> None: ...
