"""Fitted estimators of scikit-learn's own classes."""

import copy
import warnings
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn import linear_model, svm
from sklearn.base import is_classifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import LabelBinarizer

from ._model import Model, as_rows

# A search becomes the estimator that it chose.
TWINS = {
    "ElasticNetCV": "ElasticNet",
    "LassoCV": "Lasso",
    "LogisticRegressionCV": "LogisticRegression",
    "RidgeCV": "Ridge",
    "HuberLossRegressor": "SGDRegressor",
}
# The parameters that state the problem, and mean the same there. The solver's do not.
PROBLEM = ["alpha", "C", "class_weight", "epsilon", "fit_intercept", "intercept_scaling", "l1_ratio", "link", "loss",
           "penalty", "positive", "power", "quantile"]  # fmt: skip


def refusal(cause: str) -> ValueError:
    return ValueError(f"scikit-learn cannot express {cause}. Use to_onnx or to_sql.")


def twin_class(estimator: Any) -> Any:
    for own in type(estimator).__mro__:
        name = TWINS.get(own.__name__, own.__name__)
        if own.__module__ == "sparsefit" and (found := getattr(linear_model, name, None) or getattr(svm, name, None)):
            return found
    raise refusal(f"a {type(estimator).__name__}")


def logistic_parameters(parameters: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """scikit-learn 1.7 needs `penalty` for an L1 share, and later versions warn of it."""
    penalty = parameters.pop("penalty", None)
    ratio = {"l1": 1, "l2": 0, None: 0}.get(penalty, parameters.pop("l1_ratio", 0))
    parameters.pop("l1_ratio", None)
    if penalty is None:
        parameters["C"] = np.inf
    if ratio:
        parameters |= {"l1_ratio": ratio, "solver": "saga"}
        parameters |= {"penalty": "elasticnet"} if defaults.get("penalty") == "l2" else {}
    return parameters


def parameters_for(twin: Any, estimator: Any) -> dict[str, Any]:
    own, defaults = estimator.get_params(deep=False), twin.get_params(deep=False)
    for name in ("alpha", "C", "l1_ratio"):
        if (chosen := getattr(estimator, name + "_", None)) is not None:
            own[name] = chosen if name == "alpha" else np.ravel(chosen)[0]
    if isinstance(twin, linear_model.SGDRegressor):
        own |= {"loss": "huber", "epsilon": own["delta"]}
    if own.get("intercept_scaling") == np.inf:
        del own["intercept_scaling"]
    shared = {name: own[name] for name in PROBLEM if own.get(name) is not None and name in defaults}
    if isinstance(twin, linear_model.LogisticRegression):
        return logistic_parameters(shared | {"penalty": own.get("penalty")}, defaults)
    return shared


def fitted_twin(estimator: Any, model: Model, classes: Any, rows: Any = None) -> Any:
    """With these rows of the weights, or with all. A tiny fit makes the private state, which varies by version."""
    twin = twin_class(estimator)()
    parameters = parameters_for(twin, estimator)
    twin.set_params(**{name: parameters[name] for name in ("power", "link") if name in parameters})
    y = np.tile(classes, 3) if is_classifier(twin) else np.array([1.0, 2.0, 4.0, 3.0])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        twin.fit(np.linspace(0, 1, len(y))[:, None], y.astype(str) if y.dtype.kind == "f" and len(classes) else y)
    for name in [name for name in vars(twin) if name.endswith("_") and not name.startswith("_")]:
        delattr(twin, name)
    weights = as_rows(estimator.coef_)
    intercept = np.zeros(weights.shape[0]) + estimator.intercept_
    if is_classifier(twin):
        twin.coef_, twin.intercept_ = (own.copy() if rows is None else own[rows] for own in (weights, intercept))
        if hasattr(twin, "_label_binarizer"):
            twin._label_binarizer.classes_ = np.array(classes)
            if model.scheme == "multilabel":
                twin._label_binarizer.fit(np.eye(len(classes), dtype=int))
        if not isinstance(getattr(type(twin), "classes_", None), property):
            twin.classes_ = np.array(classes)
    else:
        weights = weights.toarray() if sp.issparse(weights) else weights.copy()
        is_flat = np.ndim(estimator.coef_) == 1 or np.ndim(estimator.intercept_) == 0 and len(weights) == 1
        twin.coef_, twin.intercept_ = weights[0] if is_flat else weights, copy.copy(estimator.intercept_)
    return with_inputs(twin.set_params(**parameters), estimator)


def with_inputs(twin: Any, estimator: Any) -> Any:
    twin.n_features_in_ = as_rows(estimator.coef_).shape[1]
    if hasattr(estimator, "feature_names_in_"):
        twin.feature_names_in_ = estimator.feature_names_in_.copy()
    return twin


def one_against_rest(estimator: Any, model: Model) -> Any:
    classes = np.array(estimator.classes_)
    fits = [fitted_twin(estimator, model, np.array([0, 1]), [k]) for k in range(len(classes))]
    twin = OneVsRestClassifier(type(fits[0])(**fits[0].get_params()))
    labels = np.eye(max(len(classes), 2), dtype=int) if model.scheme == "multilabel" else np.arange(len(classes))
    twin.label_binarizer_ = LabelBinarizer(sparse_output=model.scheme != "multilabel").fit(labels)
    twin.estimators_, twin.classes_ = fits, classes
    twin.label_binarizer_.classes_ = classes
    return with_inputs(twin, estimator)


def sklearn_twin(estimator: Any, model: Model) -> Any:
    if model.table:
        raise refusal("the encoding of a table's columns")
    if model.has_offsets:
        raise refusal("the offsets that the model was fitted with")
    takes_labels = twin_class(estimator) is linear_model.RidgeClassifier
    if (model.scheme == "multilabel" and not takes_labels) or (model.scheme == "ovr" and model.loss == "logistic"):
        return one_against_rest(estimator, model)
    return fitted_twin(estimator, model, np.asarray(getattr(estimator, "classes_", [])))
