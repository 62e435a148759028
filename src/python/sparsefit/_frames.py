"""Data frames for a model that was trained on a table. The program's own reader encodes them."""

import contextlib
import json
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from . import _core
from ._engine import warn
from ._model import Matrix

# What pandas reads as a missing value, and so may have been a level's spelling.
MISSING = ["", "NA", "N/A", "NaN", "nan", "null", "NULL", "None", "n/a", "<NA>", "#N/A"]


def matrix_of(rows: dict[str, Any], columns: int) -> Matrix:
    parts = (rows["values"], rows["ids"].view(np.int64), rows["starts"].view(np.int64))
    return sp.csr_matrix(parts, shape=(len(rows["starts"]) - 1, columns))


def spellings(levels: list[str]) -> dict[Any, str]:
    """The level behind each value that pandas makes of a cell, such as 7.0 of "007", or None of "NA"."""
    known: dict[Any, str] = {None: next((mark for mark in MISSING if mark in levels), "")}
    for level in levels:
        with contextlib.suppress(ValueError):
            known.setdefault(float({"true": "1", "false": "0"}.get(level.lower(), level)), level)
    return known


@lru_cache(maxsize=4)
def describe(table: str) -> tuple[list[str], dict[str, dict[Any, str]], int]:
    """The columns that a prediction may need, the spellings of the categorical ones, and the matrix's width."""
    encoding = json.loads(table)
    columns = encoding["columns"]
    needed = [column["name"] for column in columns if column["role"] != "ignored"]
    needed += [encoding[duty] for duty in ("offset", "exposure") if duty in encoding]
    categories = {
        columns[term["column"]]["name"]: spellings(term["levels"])
        for term in encoding["terms"]
        if term["kind"] == "category"
    }
    return needed, categories, 1 + sum(len(term["levels"]) for term in encoding["terms"])


def as_cells(column: Any, known: dict[Any, str]) -> Any:
    def spell(value: Any) -> str:
        is_whole = isinstance(value, float) and value.is_integer()
        return known.get(value, str(int(value) if is_whole else value))

    return column.astype(object).map(spell, na_action="ignore").fillna(known[None])


def encode(frame: Any, table: str, reads_offsets: bool) -> tuple[Matrix, np.ndarray]:
    """The features and the offsets of a pandas frame."""
    needed, categories, width = describe(table)
    folded = {name.casefold(): name for name in needed}
    cells = frame.loc[:, [str(name).strip().casefold() in folded for name in frame.columns]].reset_index(drop=True)
    for name in cells.columns.unique():
        if known := categories.get(name if name in needed else folded[str(name).strip().casefold()]):
            cells[name] = as_cells(cells[name], known)
        elif cells[name].to_numpy().dtype.kind in "bf":
            cells[name] = cells[name].astype(np.float64)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "X")
        # The nameless index keeps a row of empty cells from being skipped.
        cells.to_csv(path, lineterminator="\r\n")
        try:
            rows = _core.read_rows(str(path), table, reads_offsets)
        except ValueError as error:
            raise ValueError(
                str(error).replace(f"{path}:", "X as CSV, line ").replace("--no-offsets", "offset=0")
            ) from None
    warn(rows["warnings"])
    return matrix_of(rows, width), rows["offsets"]
