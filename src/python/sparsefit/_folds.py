"""What the searches share. A fold is the whole matrix with some weights at 0, so nothing is copied."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.model_selection import LeaveOneOut, check_cv
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from ._model import Matrix

Fold = tuple[np.ndarray, np.ndarray]  # the rows to fit, and those to score


def split(cv: Any, x: Matrix, y: np.ndarray, params: dict[str, Any], *, has_classes: bool) -> list[Fold]:
    """As many folds as rows cannot be stratified, so they leave out one row each."""
    is_one_each = isinstance(cv, Integral) and cv == len(y)
    splitter, rows = LeaveOneOut() if is_one_each else check_cv(cv, y, classifier=has_classes), np.arange(len(y))
    return [(rows[train], rows[test]) for train, test in splitter.split(x, y, **params)]


def fold_weights(train: np.ndarray, weights: np.ndarray, rows: int) -> np.ndarray:
    return np.asarray(np.bincount(train, minlength=rows) * (weights if weights.size else 1.0))


def scorable(folds: list[Fold], weights: np.ndarray) -> np.ndarray:
    """The places of the folds that hold out a row with a weight. The others have no score."""
    places = np.flatnonzero([bool(weights[test].any() if weights.size else test.size) for _, test in folds])
    if not places.size:
        raise ValueError("no fold holds out a row with a weight. Check cv and sample_weight.")
    return places


def router_of(search: Any) -> MetadataRouter:
    """It sends the metadata of `fit`, such as groups, to the splitter."""
    splitter = search.cv if hasattr(search.cv, "split") else None
    mapping = MethodMapping().add(caller="fit", callee="split")
    return (
        MetadataRouter(owner=type(search).__name__)
        .add_self_request(search)
        .add(splitter=splitter, method_mapping=mapping)
    )


def routed(
    search: Any, method: str, sample_weight: Any, params: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arguments of the splitter, and of any scorer."""
    weights = {} if sample_weight is None else {"sample_weight": sample_weight}
    if get_config()["enable_metadata_routing"]:
        routes = process_routing(search, method, **weights, **params)
        return dict(routes.get("splitter", {}).get("split", {})), dict(routes.get("scorer", {}).get("score", {}))
    if params:
        raise ValueError(
            f"passing {', '.join(params)} to {method} is only supported if enable_metadata_routing=True. "
            "Set that with sklearn.set_config."
        )
    return {}, weights
