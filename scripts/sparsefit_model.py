"""Load a sparsefit model in Python.

    from sparsefit_model import load_estimator
    x, y = sklearn.datasets.load_svmlight_file("test.svm", zero_based=True)
    load_estimator("model.json", n_features=x.shape[1]).predict_proba(x)

Column j is feature id j, which is what `zero_based=True` gives whatever the file's first id.
"""

import json
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

FORMAT_VERSION = 1


def read_model(path: str | Path) -> dict[str, Any]:
    """Return the model file's fields."""
    model: dict[str, Any] = json.loads(Path(path).read_text(encoding="utf-8-sig"))
    if model.get("format_version") != FORMAT_VERSION:
        raise ValueError(f"{path}: not a sparsefit model of format version {FORMAT_VERSION}. Check the file.")
    return model


def is_number(label: str) -> bool:
    """Whether sparsefit reads the label as a number. Python's float() also takes words such as 1_0."""
    return re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", label, re.ASCII) is not None


def warn_of_shifted_columns(model: dict[str, Any], n_features: int, first_id: int) -> None:
    """Warn if the matrix is one column off the training data, as it is when it counts from the other base."""
    ids = model.get("training", {}).get("feature_ids") or model["features"]
    if ids and int(ids[0]) > first_id and n_features == int(ids[-1]) - first_id:
        warnings.warn(
            f"the model has feature ids up to {ids[-1]}, one more than these {n_features} columns reach. If column 0 "
            f"is id {first_id + 1}, as load_svmlight_file makes it without zero_based=True, every weight is shifted: "
            f"pass first_id={first_id + 1}.",
            stacklevel=3,
        )


def dense_weights(model: dict[str, Any], n_features: int | None = None, first_id: int = 0) -> np.ndarray:
    """Return outputs x n_features weights, where column j is id j + first_id. Later ids are left out."""
    columns = [int(feature) - first_id for feature in model["features"]]
    if columns and columns[0] < 0:
        raise ValueError(f"the model has feature id {columns[0] + first_id}. Pass a first_id no larger than that.")
    if n_features is None:
        n_features = columns[-1] + 1 if columns else 1
    if n_features >= 2**31:
        raise ValueError(f"scikit-learn cannot hold {n_features} columns. Use `sparsefit predict` for such ids.")
    kept = [column for column in columns if column < n_features]
    weights = np.zeros((len(model["intercept"]), n_features))
    weights[:, kept] = np.array(model["weights"], dtype=np.float64)[:, : len(kept)]
    return weights


def load_estimator(path: str | Path, n_features: int | None = None, first_id: int = 0) -> Any:
    """Return a fitted LogisticRegression or LinearRegression that predicts as the model does."""
    from sklearn.linear_model import LinearRegression, LogisticRegression

    model = read_model(path)
    if n_features is not None:
        warn_of_shifted_columns(model, n_features, first_id)
    weights = dense_weights(model, n_features, first_id)
    intercept = np.array(model["intercept"], dtype=np.float64)
    if model["loss"] == "squared":
        estimator = LinearRegression()
        estimator.coef_, estimator.intercept_ = weights[0], intercept[0]
    else:
        # scikit-learn's margin always favours the second class.
        sign = -1 if model.get("positive_class") == model["classes"][0] else 1
        estimator = LogisticRegression()
        estimator.coef_, estimator.intercept_ = sign * weights, sign * intercept
        labels = model["classes"]
        estimator.classes_ = np.array([float(label) for label in labels] if all(map(is_number, labels)) else labels)
    estimator.n_features_in_ = weights.shape[1]
    return estimator
