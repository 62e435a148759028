"""The weights of a lasso or an elastic net along a path of penalties."""

from typing import Any

import numpy as np

from ._engine import Config, row_weights
from ._lasso_search import ElasticNetCV
from ._model import Matrix
from ._regressors import elastic_penalty

# The further keywords, with their defaults.
KEYWORDS: Config = {"tol": 1e-6, "max_iter": None, "n_jobs": None, "random_state": None, "selection": "cyclic"}


def enet_path(
    X: Matrix,
    y: Any,
    *,
    l1_ratio: float = 0.5,
    eps: float = 1e-3,
    n_alphas: Any = None,
    alphas: Any = 100,
    precompute: Any = "auto",
    Xy: Any = None,
    copy_X: bool = True,
    coef_init: Any = None,
    verbose: int = 0,
    return_n_iter: bool = False,
    positive: bool = False,
    check_input: bool = True,
    **params: Any,
) -> tuple[Any, ...]:
    """The falling alphas, ElasticNet's weights without an intercept as columns x alphas, and each fit's gap.

    `alphas` is the values, or how many, as in ElasticNetCV. With `return_n_iter`, each fit's iterations follow.
    `params` may be `tol`, `max_iter`, `n_jobs` and `sample_weight`.
    """
    sample_weight = params.pop("sample_weight", None)
    params.pop("do_screening", None)
    if unknown := params.keys() - KEYWORDS.keys():
        raise ValueError(f"Unexpected parameters in params: {', '.join(sorted(unknown))}. Leave them out.")
    if np.ndim(y) > 1 and np.shape(y)[1] > 1:
        raise ValueError(
            "y has several targets, for which there is no joint penalty. Follow each one's path on its own."
        )
    search = ElasticNetCV(
        eps=eps, alphas=alphas, n_alphas=n_alphas, positive=positive, fit_intercept=False, **KEYWORDS | params
    )
    X, labels = search._validate(X, np.ravel(y), y_numeric=True)
    target = np.asarray(labels, np.float64), row_weights(sample_weight, len(labels))
    grid = search._grid(X, *target, l1_ratio)
    path = [elastic_penalty(alpha, l1_ratio) for alpha in grid.tolist()]
    # A search of one fold, which fits all rows. Its score is not used.
    rows = np.arange(len(labels), dtype=np.uint64)
    fold = rows, rows[[int(target[1].argmax()) if target[1].size else 0]]
    found = search._task(X, target, path[0], None).search([path], [fold], target[1], "loss", 1)
    weights = found.weights[0, 0, :, 0, :-1].T.astype(X.dtype, copy=False)
    result = grid, weights if np.ndim(y) == 1 else weights[None], found.gaps[0, 0]
    return (*result, found.iterations[0, 0].tolist()) if return_n_iter else result


def lasso_path(
    X: Matrix,
    y: Any,
    *,
    eps: float = 1e-3,
    n_alphas: Any = None,
    alphas: Any = 100,
    precompute: Any = "auto",
    Xy: Any = None,
    copy_X: bool = True,
    coef_init: Any = None,
    verbose: int = 0,
    return_n_iter: bool = False,
    positive: bool = False,
    **params: Any,
) -> tuple[Any, ...]:
    """`enet_path` for a lasso."""
    own = {"eps": eps, "n_alphas": n_alphas, "alphas": alphas, "return_n_iter": return_n_iter, "positive": positive}
    return enet_path(X, y, l1_ratio=1, **own, **params)
