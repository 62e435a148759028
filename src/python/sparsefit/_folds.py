"""What the searches share: the splitter, and the routing of metadata."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.model_selection import LeaveOneOut, check_cv
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from ._engine import Fold
from ._model import Matrix


def split(cv: Any, x: Matrix, y: np.ndarray, params: dict[str, Any], *, has_classes: bool) -> list[Fold]:
    """As many folds as rows cannot be stratified, so they leave out one row each."""
    is_one_each = isinstance(cv, Integral) and cv == len(y)
    splitter = LeaveOneOut() if is_one_each else check_cv(cv, y, classifier=has_classes)
    rows = np.arange(len(y), dtype=np.uint64)
    return [(rows[train], rows[test]) for train, test in splitter.split(x, y, **params)]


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
