"""Data frames for the model of a table. The program's own terms encode them."""

import sys
from collections.abc import Callable, Collection
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from . import _core
from ._engine import reading, warn
from ._model import Rows

# Per estimator, its model's table and that one's encoder, which takes as long to make as the vocabulary is large.
ENCODERS: WeakKeyDictionary[Any, tuple[str, _core.FrameEncoder]] = WeakKeyDictionary()
# From so many rows on, strings that pandas holds in Arrow's layout are read where they lie.
FEWEST_ARROW_ROWS = 200
DUTIES = ("target", "weight", "offset", "exposure", "group", "trials")


class Joined(NamedTuple):
    """A frame and more columns, which replace any of their names."""

    frame: Any
    columns: dict[str, Any]  # NumPy or pandas arrays


def duties_of(table: dict[str, Any]) -> dict[str, str]:
    """The columns of a model's table that say something about a row, and not about its features."""
    return {duty: table[duty] for duty in DUTIES if table.get(duty)}


def encoder_of(estimator: Any, table: str) -> _core.FrameEncoder:
    known = ENCODERS.get(estimator)
    if known is None or known[0] is not table:
        known = ENCODERS[estimator] = table, _core.FrameEncoder(table)
    return known[1]


def are_exact(integers: np.ndarray) -> bool:
    """Whether these doubles have rounded none of them."""
    return bool(np.fmin.reduce(integers, initial=0) > -(2.0**53) and np.fmax.reduce(integers, initial=0) < 2.0**53)


def numpy_cells(array: np.ndarray) -> tuple[str, Any]:
    if array.dtype.kind == "f":
        is_narrow = array.dtype.itemsize < 8
        return "floats" if is_narrow else "numbers", np.require(
            array, np.float32 if is_narrow else np.float64, ["C", "A"]
        )
    if array.dtype.kind in "iu" and are_exact(values := array.astype(np.float64)):
        return "numbers", values
    cells = (array.astype(str) if array.dtype.kind == "S" else array).tolist()
    if array.dtype.kind == "O":
        cells = ["" if cell is None else cell for cell in cells]
    return "large" if array.dtype.kind in "iu" else "objects", cells


def cells_of(array: Any) -> tuple[str, Any]:
    """The kind and the cells of a pandas or NumPy array, as frame_input.cpp takes them."""
    if isinstance(array, np.ndarray):
        return numpy_cells(array)
    dtype = array.dtype
    if len(array) >= FEWEST_ARROW_ROWS and dtype.kind in "OU" and getattr(dtype, "storage", "") == "pyarrow":
        # pandas has imported it.
        return "arrow", sys.modules["pyarrow"].table([array.__arrow_array__()], ["cells"]).__arrow_c_stream__()
    if hasattr(array, "categories"):
        return cells_of(array.categories.array.take(array.codes, allow_fill=True))
    if dtype.kind == "f":
        is_narrow = dtype.itemsize < 8
        values = array.to_numpy(np.float32 if is_narrow else np.float64, na_value=np.nan)
        return "floats" if is_narrow else "numbers", np.ascontiguousarray(values)
    if dtype.kind in "iu":
        values = np.ascontiguousarray(array.to_numpy(np.float64, na_value=np.nan))
        if are_exact(values):
            return "numbers", values
    elif dtype.kind == "M" and hasattr(array, "tz"):
        times = np.asarray(array if array.tz is None else array.tz_convert(None))
        return "times", (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    cells = np.array(array, dtype=object)
    cells[np.asarray(array.isna())] = ""
    return "large" if dtype.kind in "iu" else "objects", cells.tolist()


def is_pandas(frame: Any) -> bool:
    return hasattr(frame, "iloc") and hasattr(frame, "columns")


def labels_of(frame: Any) -> dict[str, Any]:
    """Each column's label in the frame, by its name in a model."""
    if not is_pandas(frame) and not (hasattr(frame, "__arrow_c_stream__") and len(getattr(frame, "shape", ())) == 2):
        raise ValueError(f"X is a {type(frame).__name__}. Give a pandas or polars DataFrame, or an Arrow table.")
    return {str(label).strip(): label for label in (frame.columns if is_pandas(frame) else column_names(frame))}


def column_names(frame: Any) -> list[str]:
    return list(frame.column_names if hasattr(frame, "column_names") else frame.columns)


def library_of(frame: Any) -> str:
    return "pandas" if is_pandas(frame) else "pyarrow" if hasattr(frame, "column_names") else "polars"


def make_frame(columns: dict[str, Any], library: str | None) -> Any:
    """By that library, or else by the first that is installed."""
    for name in filter(None, (library, "pandas", "polars", "pyarrow")):
        if find_spec(name):
            return getattr(import_module(name), "table" if name == "pyarrow" else "DataFrame")(columns)
    raise ImportError("the result is a data frame. Install pandas, polars or pyarrow.")


def as_column(name: str, values: Any, rows: int) -> Any:
    """A value per row, as a pandas or NumPy array. One number stands for all rows."""
    if is_pandas(values) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    array = getattr(values, "array", values)
    if not hasattr(array, "isna") or is_pandas(array):
        array = np.full(rows, values) if np.isscalar(values) else np.asarray(values)
        array = array[:, 0] if array.shape == (rows, 1) else array
    if array.shape != (rows,):
        raise ValueError(f"{name} has the shape {array.shape}, but X has {rows} rows. Give one value per row.")
    return array


def table_of_arrays(names: list[str], rows: int, array_at: Callable[[int], Any]) -> Any:
    def column(place: int) -> tuple[str, Any, bool]:
        array = array_at(place)
        return *cells_of(array), hasattr(array, "categories") or array.dtype.kind == "b"

    return names, rows, column


def table_of(frame: Any, unread: Collection[str] = ()) -> Any:
    """A frame as the program takes it. The columns that it will not read need no converting."""
    if isinstance(frame, Joined):
        arrays = list(frame.columns.values())
        return [
            table_of(frame.frame, unread),
            table_of_arrays(list(frame.columns), len(frame.frame), arrays.__getitem__),
        ]
    if is_pandas(frame):
        labels = frame.columns.tolist()
        names, blank = [str(label).strip() for label in labels], np.zeros(len(frame) if unread else 0)
        return table_of_arrays(names, len(frame), lambda at: blank if names[at] in unread else frame[labels[at]].array)
    if hasattr(frame, "__arrow_c_stream__"):
        return frame.__arrow_c_stream__()
    raise ValueError("the model was trained on a table. Give it a pandas, polars or Arrow frame with those columns.")


def rows_of(encoder: _core.FrameEncoder, frame: Any, reads_offsets: bool) -> tuple[Rows, np.ndarray]:
    """Each row's features, and its offset."""
    starts, ids, values, offsets, warnings = reading(encoder.encode, table_of(frame), reads_offsets)
    warn(warnings)
    return Rows(values, starts, ids.view(np.int64), encoder.width), offsets
