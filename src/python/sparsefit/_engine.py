"""Hands arrays to the program, and turns what it says into Python's terms."""

import inspect
import json
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp
from joblib import effective_n_jobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array

from . import _core
from ._model import Matrix, Model, Rows, as_matrix

Config = dict[str, Any]  # the keys of a config file
Target = tuple[np.ndarray, np.ndarray]  # the labels, and the weights or NOTHING; with a column per target, if several
Fold = tuple[np.ndarray, np.ndarray]  # the rows to fit, and those to score
Result = TypeVar("Result")

NOTHING = np.empty(0)
# With more columns than this beyond its entries, a matrix loses its empty ones first.
MOST_IDLE_COLUMNS = 2**22
# The options whose parameter has another name.
PARAMETERS = {
    "max_iterations": "max_iter",
    "intercept": "fit_intercept",
    "nonnegative": "positive",
    "offsets": "offset",
    "multiclass": "multi_class",
}
CLASS_LOSSES = ("logistic", "hinge", "squared-hinge")
# A class without weight is usual in a fold or a bootstrap sample, and otherwise it was asked for.
CONSTANT_CLASS = re.compile(r"so it is (never|always) predicted|there are such warnings")


class SparsefitWarning(UserWarning):
    """Something about the data or the options that may not be meant."""


@dataclass
class Outcome:
    model: Model
    gap: float = 1.0
    certified: bool = False
    iterations: int = 0
    history: Sequence[tuple[int, float, float, float | None]] = ()
    each: Sequence[tuple[int, float]] = ()  # per target, its iterations and its gap in the objective's units


@dataclass
class Search:
    """Its arrays start with folds x paths x penalties."""

    scores: np.ndarray  # NaN for a fold that holds out no weight
    iterations: np.ndarray
    gaps: np.ndarray  # in the objective's units; NaN for a fit that stopped once its score was settled
    weights: np.ndarray  # then outputs x (columns + 1), with the intercept last


def in_python_terms(message: str, config: Config, classes: Sequence[Any] = ()) -> str:
    """Name parameters where the program names options, and classes where it has their numbers."""
    penalty = "C" if config["loss"] in CLASS_LOSSES else "alpha"
    names = PARAMETERS | dict.fromkeys(["C", "l1", "l2"], penalty)
    message = _core.spell_options(message, lambda key: names.get(key, key))
    if "is NaN" in message:
        return f"Input X contains NaN. {message}"
    spellings = {str(code): str(label) for code, label in enumerate(classes)}
    return re.sub(
        r"(?<=the class |the label )('?\d+'?(, | and )?)+",
        lambda codes: re.sub(r"\d+", lambda code: spellings.get(code[0], code[0]), codes[0]),
        message,
    )


def warn(messages: Iterable[str], category: type[Warning] = SparsefitWarning) -> None:
    """Each is shown at the line that called this package."""
    for message in dict.fromkeys(messages):
        frame, level = inspect.currentframe(), 1
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(_core.with_flags(message), category, stacklevel=level)


def reading(read: Callable[..., Result], *arguments: Any) -> Result:
    """Call a reader of files or frames. Its messages name the command's flags, for which there are no parameters."""
    try:
        return read(*arguments)
    except (_core.InputError, _core.UsageError) as error:
        message = _core.spell_options(str(error), lambda key: "offset=0" if key == "no_offsets" else "")
        raise type(error)(_core.with_flags(message)) from None


def thread_count(n_jobs: int | None) -> int:
    """0 stands for all that are allowed."""
    return 0 if n_jobs is None else int(effective_n_jobs(n_jobs))


def per_row(name: str, numbers: Any, rows: int) -> np.ndarray:
    """Weights or offsets as the program takes them."""
    if numbers is None:
        return NOTHING
    if np.isscalar(numbers):
        numbers = np.full(rows, numbers)
    array: np.ndarray = check_array(numbers, ensure_2d=False, dtype=np.float64, order="C", input_name=name)
    if array.shape != (rows,):
        raise ValueError(f"{name} has the shape {array.shape}, but X has {rows} rows. Give one number per row.")
    return array


def row_shares(weights: np.ndarray, rows: int) -> np.ndarray:
    """They sum to 1. Without weights, they are equal."""
    return np.asarray(weights / weights.sum()) if weights.size else np.full(rows, 1 / rows)


def row_weights(sample_weight: Any, rows: int) -> np.ndarray:
    weights = per_row("sample_weight", sample_weight, rows)
    if weights.size and (weights.min() < 0 or weights.max() == 0):
        raise ValueError("sample_weight is negative somewhere, or zero everywhere. Use weights from 0 up, not all 0.")
    return weights


def narrowed(x: Matrix) -> tuple[np.ndarray | Rows, np.ndarray | None]:
    """The matrix; and the ids of its columns and of one more, if the empty ones were left out."""
    if not sp.issparse(x):
        return x, None
    if x.shape[1] <= x.nnz + MOST_IDLE_COLUMNS:
        return Rows.of(x), None
    ids, indices = np.unique(x.indices, return_inverse=True)
    return Rows(x.data, x.indptr, indices, len(ids)), np.append(ids, x.shape[1]).astype(np.uint64)


@dataclass
class Task:
    """Rows to fit with a config. x is a float array or CSR, and the labels are places in any `classes`."""

    x: Matrix
    target: Target
    config: Config
    offsets: np.ndarray
    n_jobs: int | None
    constant: float = 0  # unless it is 0, the intercept is the weight of one more column with this value
    classes: Sequence[Any] = ()

    def _run(self, call: Callable[..., Any]) -> tuple[dict[str, Any], np.ndarray | None]:
        """What the call finds, and the ids of the columns if they were renumbered."""
        x, (matrix, ids) = self.x, narrowed(self.x)
        numbers = [np.require(array, np.float64, ["C", "A"]).ravel() for array in (*self.target, self.offsets)]
        text = json.dumps(self.config, default=np.generic.item)
        threads = thread_count(self.n_jobs)
        try:
            found, messages = call((as_matrix(matrix), self.constant, *numbers, text, threads), ids)
        except _core.RepeatedIndex:
            summed = sp.csr_array((x.data, x.indices, x.indptr), shape=x.shape, copy=True)
            summed.sum_duplicates()
            return replace(self, x=summed)._run(call)
        except ValueError as error:
            raise ValueError(in_python_terms(str(error), self.config, self.classes)) from None
        warn(in_python_terms(text, self.config, self.classes) for text in messages if not CONSTANT_CLASS.search(text))
        if advice := found.pop("advice"):
            warn([in_python_terms(advice, self.config, self.classes)], ConvergenceWarning)
        return found, ids

    def fit(self, penalties: Sequence[Config] = (), start: Model | None = None) -> Outcome:
        """The model has an output per target. Each may have a penalty of its own."""
        found, ids = self._run(
            lambda task, ids: _core.fit(task, list(penalties), vars(start) if start and ids is None else None)
        )
        model = Model(**found.pop("model"))
        if ids is not None:
            model = replace(model, ids=ids[model.ids])
        return Outcome(model.with_constant_folded(self.x.shape[1], self.constant) if self.constant else model, **found)

    def search(
        self, paths: list[list[Config]], folds: list[Fold], fit_weights: np.ndarray, metric: str, outputs: int = 0
    ) -> Search:
        """The target's weights count in the scores, and `fit_weights` in the fits. So many outputs are kept."""
        found, ids = self._run(lambda task, _: _core.search(task, paths, folds, fit_weights, metric, outputs))
        shape, columns = (len(folds), len(paths), len(paths[0])), self.x.shape[1]
        width = (columns if ids is None else len(ids) - 1) + 1
        weights = found["weights"].reshape(*shape, outputs, width + bool(self.constant))
        if self.constant:
            weights[..., -2] = self.constant * weights[..., -2] + weights[..., -1]
            weights = weights[..., :-1]
        if ids is not None:
            weights, narrow = np.zeros((*shape, outputs, columns + 1)), weights
            weights[..., ids] = narrow
        return Search(**{key: found[key].reshape(shape) for key in ("scores", "iterations", "gaps")}, weights=weights)
