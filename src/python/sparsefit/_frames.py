"""Data frames for a model that was trained on a table. The program's own terms encode them."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from . import _core
from ._engine import reading, warn
from ._model import Rows

# Per estimator, its model's table and that one's encoder, which takes as long to make as the vocabulary is large.
ENCODERS: WeakKeyDictionary[Any, tuple[str, _core.FrameEncoder]] = WeakKeyDictionary()


def encoder_of(estimator: Any, table: str) -> _core.FrameEncoder:
    known = ENCODERS.get(estimator)
    if known is None or known[0] is not table:
        known = ENCODERS[estimator] = table, _core.FrameEncoder(table)
    return known[1]


def cells_of(array: Any) -> tuple[str, Any]:
    """The kind and the cells of a pandas array, as frame_input.cpp takes them."""
    dtype = array.dtype
    if hasattr(array, "categories"):
        return cells_of(array.categories.array.take(array.codes, allow_fill=True))
    if dtype.kind == "f":
        is_narrow = dtype.itemsize < 8
        values = array.to_numpy(np.float32 if is_narrow else np.float64, na_value=np.nan)
        return "floats" if is_narrow else "numbers", np.ascontiguousarray(values)
    if dtype.kind in "iu":
        values = np.ascontiguousarray(array.to_numpy(np.float64, na_value=np.nan))
        if not (abs(values) >= 2.0**53).any():
            return "numbers", values
    elif dtype.kind == "M" and hasattr(array, "tz"):
        times = np.asarray(array if array.tz is None else array.tz_convert(None))
        return "times", (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    cells = np.array(array, dtype=object)
    cells[np.asarray(array.isna())] = ""
    return "large" if dtype.kind in "iu" else "objects", cells.tolist()


def table_of(frame: Any) -> Any:
    """A frame as the program takes it."""
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        labels = frame.columns.tolist()

        def column(place: int) -> tuple[str, Any, bool]:
            array = frame[labels[place]].array
            return *cells_of(array), hasattr(array, "categories") or array.dtype.kind == "b"

        return [str(label).strip() for label in labels], len(frame), column
    if hasattr(frame, "__arrow_c_stream__"):
        return frame.__arrow_c_stream__()
    raise ValueError("the model was trained on a table. Give it a pandas, polars or Arrow frame with those columns.")


def rows_of(encoder: _core.FrameEncoder, frame: Any, reads_offsets: bool) -> tuple[Rows, np.ndarray]:
    """Each row's features, and its offset."""
    starts, ids, values, offsets, warnings = reading(encoder.encode, table_of(frame), reads_offsets)
    warn(warnings)
    return Rows(values, starts, ids.view(np.int64), encoder.width), offsets
