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

FORMAT_VERSION = 2


def read_model(path: str | Path) -> dict[str, Any]:
    """Return the model file's fields."""
    model: dict[str, Any] = json.loads(Path(path).read_text(encoding="utf-8-sig"))
    if model.get("format_version") not in range(1, FORMAT_VERSION + 1):
        raise ValueError(f"{path}: not a sparsefit model up to format version {FORMAT_VERSION}. Check the file.")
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
    weights = np.zeros((len(model["intercept"]), n_features))
    places = np.array([min(column, n_features) for column in columns], dtype=np.int64)
    for k, values in enumerate(model["weights"]):
        own = places[model["positions"][k]] if "positions" in model else places
        weights[k, own[own < n_features]] = np.array(values, dtype=np.float64)[own < n_features]
    return weights


def regressor(model: dict[str, Any], weights: np.ndarray, intercept: float) -> Any:
    from sklearn.linear_model import LinearRegression, TweedieRegressor

    estimator = LinearRegression()
    if power := {"poisson": 1, "negative-binomial": 1, "gamma": 2, "tweedie": model.get("power")}.get(model["loss"]):
        # Only a fit sets up its link.
        estimator = TweedieRegressor(power=power, link="log").fit([[0.0]], [1.0])
    estimator.coef_, estimator.intercept_ = weights, intercept
    return estimator


def classifier(model: dict[str, Any], weights: np.ndarray, intercept: np.ndarray, classes: np.ndarray) -> Any:
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    estimator = LogisticRegression() if model["loss"] == "logistic" else LinearSVC(loss=model["loss"].replace("-", "_"))
    estimator.coef_, estimator.intercept_, estimator.classes_ = weights, intercept, classes
    estimator.n_features_in_ = weights.shape[1]
    return estimator


def per_label(model: dict[str, Any], weights: np.ndarray, intercept: np.ndarray, classes: np.ndarray) -> Any:
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.preprocessing import LabelBinarizer

    parts = [classifier(model, weights[[k]], intercept[[k]], np.arange(2)) for k in range(len(weights))]
    estimator = OneVsRestClassifier(parts[0])
    estimator.estimators_, estimator.classes_ = parts, classes
    labels = np.eye(len(classes), dtype=int) if model["scheme"] == "multilabel" else classes
    estimator.label_binarizer_ = LabelBinarizer().fit(labels)
    return estimator


def load_estimator(path: str | Path, n_features: int | None = None, first_id: int = 0) -> Any:
    """Return a fitted scikit-learn estimator that predicts as the model does, with any offsets taken as 0."""
    model = read_model(path)
    if n_features is not None:
        warn_of_shifted_columns(model, n_features, first_id)
    weights = dense_weights(model, n_features, first_id)
    intercept = np.array(model["intercept"], dtype=np.float64)
    if model.get("offsets"):
        warnings.warn("the model was trained with offsets, which scikit-learn takes as 0.", stacklevel=2)
    if labels := model.get("classes"):
        # scikit-learn's margin always favours the second class.
        sign = -1 if model.get("positive_class") == labels[0] else 1
        classes = np.array([float(label) for label in labels] if all(map(is_number, labels)) else labels)
        estimator = (per_label if "scheme" in model else classifier)(model, sign * weights, sign * intercept, classes)
    else:
        estimator = regressor(model, weights[0], intercept[0])
    estimator.n_features_in_ = weights.shape[1]
    return estimator
