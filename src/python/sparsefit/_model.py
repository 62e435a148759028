"""A model as the program holds it, and its weights as scikit-learn does."""

import json
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from . import _core

Matrix = Any  # whatever scikit-learn takes as X

# A larger coef_ is a sparse array.
MOST_DENSE_WEIGHTS = 2**27


@dataclass(frozen=True)
class Model:
    """The fields of a model file. Output k has the weights values[starts[k]:starts[k + 1]], at those `ids`."""

    loss: str
    parameter: float
    scheme: str
    classes: list[str]
    positive_class: int
    has_offsets: bool
    width: int  # one more than the highest id of the training data
    training: str
    table: str
    intercept: np.ndarray
    starts: np.ndarray
    ids: np.ndarray
    values: np.ndarray
    null_ids: np.ndarray
    null_values: np.ndarray
    has_shares: bool = False  # its labels were successes out of trials
    covariance: str = ""  # as the file has it

    @classmethod
    def blank(cls, loss: str, parameter: float, classes: int, scheme: str) -> "Model":
        """All its weights are 0, and its classes are numbered."""
        outputs, no_ids = classes if classes > 2 else 1, np.empty(0, np.uint64)
        numbers = [str(code) for code in range(classes)]
        weights = (np.zeros(outputs), np.zeros(outputs + 1, np.uint64), no_ids, np.empty(0))
        return cls(loss, parameter, scheme, numbers, 1, False, 0, "{}", "", *weights, no_ids, np.empty(0))

    def coefficients(self, columns: int) -> Matrix:
        """Outputs x columns."""
        outputs, ids = len(self.intercept), self.ids.view(np.int64)
        if outputs * columns > MOST_DENSE_WEIGHTS:
            return sp.csr_array((self.values, ids, self.starts.view(np.int64)), shape=(outputs, columns))
        weights = np.zeros((outputs, columns))
        for row, begin, end in zip(weights, self.starts, self.starts[1:]):
            row[ids[begin:end]] = self.values[begin:end]
        return weights

    def with_weights(self, coefficients: Matrix, intercept: Any) -> "Model":
        rows = sp.csr_array(as_rows(coefficients), dtype=np.float64).sorted_indices()
        return replace(
            self,
            starts=rows.indptr.astype(np.uint64),
            ids=rows.indices.astype(np.uint64),
            values=rows.data,
            intercept=np.zeros(rows.shape[0]) + intercept,
        )

    def with_constant_folded(self, column: int, constant: float) -> "Model":
        """The weights of the last column, which is `constant` in every row, become intercepts."""
        is_last = self.ids == column
        before = np.append(0, np.cumsum(is_last))[self.starts.view(np.int64)]
        intercept = self.intercept.copy()
        intercept[np.diff(before) > 0] += constant * self.values[is_last]
        starts = self.starts - before.astype(np.uint64)
        return replace(self, starts=starts, ids=self.ids[~is_last], values=self.values[~is_last], intercept=intercept)

    def without_weights(self) -> "Model":
        return replace(self, starts=np.empty(0), ids=np.empty(0), values=np.empty(0))

    def noting(self, facts: dict[str, Any]) -> "Model":
        return replace(self, training=json.dumps(json.loads(self.training) | facts, separators=(",", ":")))


def as_weights(coefficients: Any) -> Matrix:
    """A `coef_` that was set by hand may be a list."""
    return coefficients if sp.issparse(coefficients) else np.asarray(coefficients)


def as_rows(coefficients: Any) -> Matrix:
    """With a row per output, even if there is one."""
    weights = as_weights(coefficients)
    return weights if weights.ndim == 2 else weights.reshape(1, -1)


class Rows(NamedTuple):
    """A CSR matrix. SciPy's takes longer to make than a row takes to predict."""

    data: np.ndarray
    indptr: np.ndarray
    indices: np.ndarray
    width: int

    @classmethod
    def of(cls, x: Matrix) -> "Rows":
        x = x if getattr(x, "format", "") == "csr" else sp.csr_array(x)
        return cls(x.data, x.indptr, x.indices, x.shape[1])


def as_floats(array: np.ndarray) -> np.ndarray:
    """It is a copy only for another type, or with gaps."""
    flags, is_narrow = array.flags, array.dtype == np.float32
    is_ready = (is_narrow or array.dtype == np.float64) and flags.forc and flags.aligned
    return array if is_ready else np.array(array, np.float32 if is_narrow else np.float64)


def as_matrix(x: np.ndarray | Rows) -> np.ndarray | Rows:
    """As the program takes it. The usual values and indices are not copied."""
    if isinstance(x, np.ndarray):
        return as_floats(x)
    indices, flags = x.indices, x.indices.flags
    if not (indices.dtype == np.int32 and flags.c_contiguous and flags.aligned):
        # An index outside the matrix must stay so, and not wrap around.
        indices = np.clip(indices, -1, np.int64(x.width), out=np.empty(len(indices), np.uint32), casting="unsafe")
    return Rows(as_floats(x.data), x.indptr.astype(np.uint64), indices.view(np.uint32), x.width)


def margins_of(x: Matrix, coefficients: Matrix, intercept: Any) -> np.ndarray:
    """x @ coefficients.T + intercept, by the program's predictor. Columns that either one lacks count as 0."""
    weights, is_array = as_rows(coefficients), isinstance(x, np.ndarray)
    outputs, width = weights.shape
    is_aligned = isinstance(weights, np.ndarray) and width == (x.width if isinstance(x, Rows) else x.shape[1])
    table: np.ndarray | Rows
    if is_array and is_aligned:
        table = np.ascontiguousarray(weights.T, np.float64)
    else:
        x = x if isinstance(x, Rows) else Rows.of(x)
        entries = len(x.indices)
        if not is_aligned:  # renumbered by the ids in use, so that nothing grows with the width
            own = Rows.of(weights)
            ids, places = np.unique(np.concatenate([x.indices, own.indices]), return_inverse=True)
            x = Rows(x.data, x.indptr, places[:entries], max(len(ids), 1))
            by_output = sp.csr_array((own.data, places[entries:], own.indptr), (outputs, x.width), np.float64)
            table = as_matrix(Rows.of(by_output.T))
        elif entries < width:  # each entry gets its own weights, so a large vocabulary does not slow a few rows
            table = np.ascontiguousarray(weights.T[x.indices], np.float64)
            x = Rows(x.data, x.indptr, np.arange(entries, dtype=np.int32), entries)
        else:
            table = np.ascontiguousarray(weights.T, np.float64)
    x, bias = as_matrix(x), np.empty(outputs)
    bias[:] = intercept
    margins = _core.margins(x, table, bias)
    if weights.dtype == np.float32 == (x.data if isinstance(x, Rows) else x).dtype:
        margins = margins.astype(np.float32)
    return margins if coefficients.ndim == 1 else margins.reshape(-1, outputs)
