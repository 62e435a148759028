from typing import Any

import numpy as np

version: str

class InputError(ValueError): ...
class UsageError(ValueError): ...
class RepeatedIndex(Exception): ...

def fit(
    values: np.ndarray,
    starts: np.ndarray,
    indices: np.ndarray,
    columns: int,
    constant: float,
    targets: list[tuple[np.ndarray, np.ndarray]],
    offsets: np.ndarray,
    configs: list[str],
    start: dict[str, Any] | None,
    threads: int,
    /,
) -> tuple[list[dict[str, Any]], list[str]]:
    """The outcome of each target with each config, and the warnings. Empty arrays stand for none."""

class FrameEncoder:
    """Of a model's table. A frame is what _frames.table_of gives."""

    def __init__(self, table: str, /) -> None: ...
    @property
    def width(self) -> int: ...
    def encode(
        self, frame: Any, reads_offsets: bool, /
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, list[str]]:
        """The rows' starts, ids and values, their offsets, and the warnings."""

def fit_frame(frame: Any, config: str, /) -> tuple[dict[str, Any], list[str]]:
    """The model that the command makes of these rows with that config, and the warnings."""

def read_rows(path: str, /) -> dict[str, Any]:
    """Labelled libsvm data."""

def read_model(path: str, /) -> dict[str, Any]: ...
def write_model(fields: dict[str, Any], path: str, /) -> None: ...
def before_fork() -> None: ...
def after_fork_in_child() -> None: ...
