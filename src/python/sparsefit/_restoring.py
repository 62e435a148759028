"""The estimator that fits a model file's model again."""

import json
import sys
from dataclasses import fields
from typing import Any

import numpy as np

from ._base import ADAM_KEYS, PENALTY_KEYS, LinearModel
from ._classifiers import LinearClassifier, LinearSVC, LogisticRegression, label_values
from ._engine import Config
from ._frames import duties_of
from ._lasso_search import ElasticNetCV, LassoCV
from ._logistic_search import LogisticRegressionCV
from ._model import Model
from ._parameters import from_json
from ._regressors import (
    ElasticNet,
    GammaRegressor,
    HuberLossRegressor,
    Lasso,
    LeastSquares,
    LinearRegression,
    PoissonRegressor,
    QuantileRegressor,
    Ridge,
    TweedieRegressor,
)
from ._ridge_search import RidgeCV
from ._tables import TableClassifier, TableModel, TableRegressor


def fix_choice(search: Any) -> None:
    """Without its `cv` or `scoring`, a search might choose otherwise. So it only tries what it chose."""
    if isinstance(search, RidgeCV):
        search.set_params(alphas=[search.alpha_])
        return
    ratio = float(np.ravel(search.l1_ratio_)[0])
    if isinstance(search, LogisticRegressionCV):
        search.set_params(Cs=[float(np.ravel(search.C_)[0])], l1_ratios=[ratio])
    elif isinstance(search, LassoCV):
        search.set_params(alphas=[search.alpha_], **({"l1_ratio": ratio} if isinstance(search, ElasticNetCV) else {}))


def saved_estimator(training: Config) -> LinearModel:
    """The one that Python saved. What it could not store has its default."""
    kind = getattr(sys.modules[__package__], training["estimator"], None)
    if not isinstance(kind, type) or not issubclass(kind, LinearModel):
        raise KeyError(training["estimator"])
    estimator = kind(**{name: from_json(value) for name, value in training["parameters"].items()})
    chosen = from_json(training.get("chosen", {"dict": []}))
    for name in chosen.keys() & {"C_", "alpha_", "l1_ratio_", "scale_"}:
        setattr(estimator, name, np.array(chosen[name]) if isinstance(chosen[name], list) else chosen[name])
    if chosen and {"cv", "scoring"} & set(training.get("lost", [])):
        fix_choice(estimator)
    return estimator


def estimator_with(model: Model, penalty: Config) -> LinearModel:
    """It has that loss. Its C or alpha is None unless it can say that penalty."""
    is_direct = "l1" in penalty or "l2" in penalty
    c, ratio = (None if is_direct else penalty.get("C", 1.0)), penalty.get("l1_ratio", 0.0)
    l1, l2 = penalty.get("l1", 0), penalty.get("l2", 0)
    if model.loss == "logistic":
        return LogisticRegression(C=np.inf if is_direct and l1 + l2 == 0 else c, l1_ratio=ratio)
    if model.classes:
        return LinearSVC("l1" if ratio == 1 else "l2", model.loss.replace("-", "_"), C=c if ratio in (0, 1) else None)
    if model.loss == "squared":
        if c is not None:
            return ElasticNet(None, l1_ratio=ratio) if ratio else Ridge(1 / c)
        if l2:
            return ElasticNet(l1 + l2, l1_ratio=l1 / (l1 + l2))
        return Lasso(l1) if l1 else LinearRegression()
    if model.loss == "quantile":
        return QuantileRegressor(quantile=model.parameter, alpha=l1 if is_direct and not l2 else None)
    alpha = l2 if is_direct and not l1 else None
    if model.loss == "huber":
        return HuberLossRegressor(delta=model.parameter, alpha=alpha)
    if model.loss == "tweedie":
        return TweedieRegressor(power=model.parameter, alpha=alpha)
    return GammaRegressor(alpha=alpha) if model.loss == "gamma" else PoissonRegressor(alpha=alpha)


def class_weight_of(text: str, model: Model) -> Any:
    """From the value of --class-weight."""
    if text in ("", "none", "balanced"):
        return "balanced" if text == "balanced" else None
    labels, _, weights = zip(*(map(str.strip, item.rpartition("=")) for item in text.split(",")))
    are_words = label_values(model.classes).dtype.kind == "U"
    return {label if are_words else float(label): float(weight) for label, weight in zip(labels, weights)}


def described_estimator(model: Model, training: Config) -> LinearModel:
    """From the options that the program recorded. Those that no parameter can say go into `options`."""
    penalty = {key: training[key] for key in PENALTY_KEYS if key in training} or {"l1_ratio": 0.0}
    estimator = estimator_with(model, penalty)
    options = dict(penalty) if estimator._leaves_penalty_to_options() else {}
    options |= {key: training[key] for key in ("standardize", "nonnegative", "unpenalized") if training.get(key)}
    if model.loss == "negative-binomial":  # no estimator of arrays fits it, so `fit` must refuse
        options["theta"] = model.parameter
    if isinstance(estimator, LeastSquares):
        estimator.positive = options.pop("nonnegative", False)
    if training.get("solver") == "adam":
        estimator.solver = "adam"
        options |= {key: training[key] for key in ADAM_KEYS if key in training}
    # Only Python makes an intercept from a penalised column.
    is_free, is_penalised = (
        training.get("intercept", True),
        not training.get("intercept", True) and model.intercept.any(),
    )
    estimator.fit_intercept = bool(is_free or is_penalised)
    estimator.tol, estimator.random_state = training.get("tol", estimator.tol), training.get("seed") or None
    if isinstance(estimator, LinearClassifier):
        estimator.class_weight = class_weight_of(training.get("class_weight", ""), model)
    if isinstance(estimator, LogisticRegression):
        estimator.multi_class = "ovr" if model.scheme == "ovr" else "auto"
        estimator.solver = "liblinear" if is_penalised else estimator.solver
    if isinstance(estimator, LinearSVC):
        estimator.intercept_scaling = np.inf if is_free else 1
        options |= {"multiclass": "ovr"} if model.scheme == "ovr" and estimator.class_weight else {}
    estimator.options = options or None
    return estimator


def table_keys(table: Config) -> Config:
    """The config keys that give this encoding again, whatever the columns' types."""
    columns = [column for column in table["columns"] if column["name"] not in duties_of(table).values()]
    names = [column["name"] for column in table["columns"]]
    roles = {"numeric": "numeric", "categorical": "categorical", "text": "text", "date": "date", "ignore": "ignored"}
    keys: Config = {key: [own["name"] for own in columns if own["role"] == role] for key, role in roles.items()}
    keys["exact"] = [column["name"] for column in columns if column.get("exact")]
    keys["cross"] = [f"{names[own['column']]}:{names[own['partner']]}" for own in table["terms"] if "partner" in own]
    keys |= {key: table[key] for key in ("missing", "hash_bits")} | {"date_format": table.get("date_format")}
    if keys["text"]:
        keys |= {key: table[key] for key in ("ngrams", "text_weight")}
        keys["char_ngrams"] = tuple(table["char_ngrams"]) if table["char_ngrams"][1] else None
    return {key: value for key, value in keys.items() if value}


def described_table_estimator(model: Model, training: Config) -> TableModel:
    """From the options that the program recorded, and from the encoding."""
    kind = TableClassifier if model.classes else TableRegressor
    keys: Config = {"auto": False} | training | table_keys(json.loads(model.table))
    if model.classes:
        keys["class_weight"] = class_weight_of(training.get("class_weight", ""), model)
    is_adam = keys.pop("solver", "") == "adam"
    estimator = kind(**{field.name: keys[field.name] for field in fields(kind) if field.name in keys})
    estimator.fit_intercept, estimator.random_state = keys.get("intercept", True), keys.get("seed") or None
    if is_adam:
        estimator.solver, estimator.options = "adam", {key: keys[key] for key in ADAM_KEYS if key in keys}
    return estimator


def estimator_for(model: Model, training: Config, path: str) -> LinearModel:
    try:
        described = described_table_estimator if model.table else described_estimator
        estimator = saved_estimator(training) if "estimator" in training else described(model, training)
    except (KeyError, TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        raise ValueError(
            f"{path}: cannot restore the estimator from its `training` ({error!r}). "
            "Upgrade sparsefit, or restore the file."
        ) from None
    if isinstance(estimator, LinearClassifier) != bool(model.classes) or isinstance(estimator, TableModel) != bool(
        model.table
    ):
        raise ValueError(f"{path}: its `estimator` does not suit the {model.loss} loss. Restore the file.")
    return estimator
