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

def read_rows(path: str, table: str, reads_offsets: bool, /) -> dict[str, Any]:
    """Labelled libsvm data or, given a model's encoding, a table."""

def read_model(path: str, /) -> dict[str, Any]: ...
def write_model(fields: dict[str, Any], path: str, /) -> None: ...
def before_fork() -> None: ...
def after_fork_in_child() -> None: ...
