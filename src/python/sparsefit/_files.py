"""Model files and libsvm data."""

import json
import os
from typing import Any

import numpy as np
import scipy.sparse as sp

from . import _core
from ._classifiers import LinearClassifier
from ._engine import Outcome, reading, warn
from ._model import Matrix, Model
from ._regressors import LinearRegressor
from ._restoring import estimator_for
from ._tables import TableModel


def checked_width(width: int, path: str) -> int:
    if width >= 2**63:
        raise ValueError(f"{path}: SciPy cannot hold feature ids from 2**63 - 1 up. Use the command for such data.")
    return max(width, 1)


def load(path: str | os.PathLike[str]) -> Any:
    """A fitted estimator from a model file. Column j is feature id j.

    A model that the command trained on libsvm data takes a matrix of any width. One of a table is a TableClassifier
    or a TableRegressor.
    """
    model = Model(**reading(_core.read_model, os.fspath(path)))
    training = json.loads(model.training)
    estimator = estimator_for(model, training, os.fspath(path))
    outcome = Outcome(model, gap=training.get("gap", 1.0), certified=training.get("certified", False))
    if isinstance(estimator, TableModel):
        estimator._adopt_table(outcome)
        return estimator
    width = training.get("columns", model.width)
    columns = checked_width(max(width, int(model.ids.max(initial=0)) + 1), os.fspath(path))
    estimator._adopt(outcome, columns)
    estimator.n_features_in_, estimator._takes_any_width = columns, "columns" not in training
    if "column_names" in training:
        estimator.feature_names_in_ = np.array(training["column_names"], dtype=object)
    if isinstance(estimator, LinearClassifier):
        estimator._restore_classes(training.get("class_kind"))
    elif isinstance(estimator, LinearRegressor):
        estimator._flatten()
    return estimator


def load_libsvm(path: str | os.PathLike[str], n_features: int | None = None) -> tuple[Matrix, np.ndarray]:
    """A SciPy CSR matrix and the labels, from any libsvm or binary data file that the command reads.

    Column j is feature id j. `n_features` sets the width, such as the training data's; later ids are left out.
    """
    rows = reading(_core.read_rows, os.fspath(path))
    warn(rows["warnings"])
    shape = len(rows["starts"]) - 1, checked_width(int(rows["ids"].max(initial=0)) + 1, os.fspath(path))
    x = sp.csr_matrix((rows["values"], rows["ids"].view(np.int64), rows["starts"].view(np.int64)), shape=shape)
    if n_features is not None:
        x.resize(x.shape[0], n_features)
    x.sort_indices()
    labels = rows["labels"]
    return x, np.array(rows["words"])[labels.astype(int)] if rows["words"] else labels
