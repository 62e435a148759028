"""What all estimators share: the options, the fitted state, the margins and saving."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._engine import NOTHING, Config, Outcome, Target, per_row, solve
from ._frames import encode
from ._model import Matrix, Model, multiply

OWN_SOLVERS = ["auto", "gd", "prox", "newton", "cd", "dual-cd", "interior", "adam"]
# Their choice changes only the speed, so `auto` stands in.
FOREIGN_SOLVERS = ["lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga", "svd", "cholesky", "lsqr",
                   "sparse_cg", "highs", "highs-ds", "highs-ipm", "interior-point", "revised simplex"]  # fmt: skip


def checked(name: str, value: Any, lowest: float = 0, highest: float = np.inf, ends: str = "[)") -> float:
    """A number in the interval, whose ends are written as in mathematics."""
    if isinstance(value, Real):
        number = float(value)
        if lowest < number < highest or (number, ends[0]) == (lowest, "[") or (number, ends[1]) == (highest, "]"):
            return number
    raise ValueError(f"{name} must be a number in {ends[0]}{lowest}, {highest}{ends[1]}, not {value!r}.")


def is_plain(x: Matrix) -> bool:
    """Whether scikit-learn's checks, which cost more than a small fit, would pass it unchanged."""
    is_known = type(x) in (np.ndarray, sp.csr_matrix, sp.csr_array)
    return is_known and x.ndim == 2 and x.dtype in (np.float64, np.float32) and 0 not in x.shape


def one_of(name: str, value: Any, choices: Sequence[Any]) -> Any:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; not {value!r}.")
    return value


@dataclass(repr=False, eq=False, kw_only=True)
class LinearModel(BaseEstimator):
    """The parameters and attributes of every estimator.

    Parameters
    ----------
    tol : The fit ends once its objective is provably within this share of the optimum.
    max_iter : A limit on the iterations; None for 100,000.
    solver : "auto", or a solver of sparsefit. scikit-learn's names mean "auto".
    n_jobs : The threads. None and -1 take every core. Results do not depend on it.

    Attributes
    ----------
    gap_ : How far the objective may be above the optimum, as a share of it.
    certified_ : Whether `gap_` is a proven bound and not an estimate.
    history_ : Per iteration, a dict with `iteration`, `seconds`, `objective` and `gap`.
    """

    fit_intercept: bool = True
    tol: float = 1e-6
    max_iter: int | None = None
    solver: str = "auto"
    random_state: Any = None
    n_jobs: int | None = None
    verbose: int = 0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _objective(self) -> Config:
        """The loss and the penalty."""
        raise NotImplementedError

    def _constant(self) -> float:
        """The value of a penalised column that stands in for the intercept, or 0."""
        return 0

    def _config(self, objective: Config) -> Config:
        config = objective | {"intercept": bool(self.fit_intercept) and not self._constant()}
        if one_of("solver", self.solver, OWN_SOLVERS + FOREIGN_SOLVERS) in OWN_SOLVERS:
            config["solver"] = self.solver
        if self.solver != "adam":
            config["tol"] = checked("tol", self.tol, 0, 1)
        if self.max_iter is not None:
            config["max_iterations"] = int(checked("max_iter", self.max_iter, 1))
        if self.random_state is not None:
            is_seed = isinstance(self.random_state, Integral)
            config["seed"] = self.random_state if is_seed else check_random_state(self.random_state).randint(2**31)
        if getattr(self, "positive", False):
            config["nonnegative"] = True
        return config

    def _validate(self, X: Matrix, y: Any, **options: bool) -> tuple[Matrix, np.ndarray]:
        """The program checks the values of X, in a pass that it makes anyway."""
        is_plain_y = type(y) is np.ndarray and y.dtype.kind in "if" and y.ndim == 1
        if is_plain(X) and is_plain_y and len(y) == X.shape[0] and np.isfinite(y).all():
            self.n_features_in_ = X.shape[1]
            if hasattr(self, "feature_names_in_"):
                delattr(self, "feature_names_in_")
            return X, y
        X, y = validate_data(
            self, X, y, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite=False, **options
        )
        return X, y

    def _solve(
        self, X: Matrix, targets: Sequence[Target], objectives: Sequence[Config], offset: Any
    ) -> list[list[Outcome]]:
        is_warm = getattr(self, "warm_start", False) and hasattr(self, "_model") and len(targets) == 1
        return solve(
            X,
            targets,
            [self._config(objective) for objective in objectives],
            offsets=per_row("offset", offset, X.shape[0]),
            n_jobs=self.n_jobs,
            constant=self._constant(),
            start=self._model.with_weights(self.coef_, self.intercept_) if is_warm else None,
        )

    def _weights_of(self, model: Model, columns: int) -> tuple[Matrix, np.ndarray]:
        """Outputs x columns, and an intercept per output."""
        if not (constant := self._constant()):
            return model.coefficients(columns), model.intercept
        weights = model.coefficients(columns + 1)
        last = weights[:, columns:]
        return weights[:, :columns].copy(), constant * (last.toarray() if sp.issparse(last) else last)[:, 0]

    def _adopt(self, outcomes: Sequence[Outcome], columns: int) -> None:
        """Take the outputs of all these fits, and the worst one's account of itself."""
        blocks, intercepts = zip(*(self._weights_of(outcome.model, columns) for outcome in outcomes))
        stack = sp.vstack if sp.issparse(blocks[0]) else np.vstack
        self.coef_: Matrix = stack(blocks) if len(blocks) > 1 else blocks[0]
        self.intercept_: Any = np.concatenate(intercepts)
        worst = max(outcomes, key=lambda outcome: outcome.gap)
        self.gap_, self.certified_ = worst.gap, all(outcome.certified for outcome in outcomes)
        self.history_ = [dict(zip(("iteration", "seconds", "objective", "gap"), entry)) for entry in worst.history]
        self.n_iter_: Any = max(1, *(outcome.iterations for outcome in outcomes))
        self._model: Model = worst.model.without_weights()
        self._takes_any_width = False

    def _checked_rows(self, X: Matrix) -> Matrix:
        if self._takes_any_width:
            return check_array(X, accept_sparse="csr", input_name="X")
        return validate_data(self, X, accept_sparse="csr", reset=False)

    def _products(self, X: Matrix) -> np.ndarray:
        if is_plain(X) and X.shape[1] == self.n_features_in_ and not hasattr(self, "feature_names_in_"):
            # A bad value would show in the product.
            with np.errstate(invalid="ignore"):
                products = multiply(X, self.coef_)
            if np.isfinite(products).all():
                return products
        return multiply(self._checked_rows(X), self.coef_)

    def _margins(self, X: Matrix, offset: Any) -> np.ndarray:
        if not hasattr(self, "_model"):
            check_is_fitted(self, "coef_")
        offsets = NOTHING
        if self._model.table:
            if not hasattr(X, "to_csv"):
                raise ValueError("the model was trained on a table. Give it a pandas DataFrame with those columns.")
            X, offsets = encode(X, self._model.table, reads_offsets=offset is None)
        margins: np.ndarray = self._products(X) + self.intercept_
        if offset is not None:
            offsets = per_row("offset", offset, len(margins))
        if offsets.size:
            margins += offsets if margins.ndim == 1 else offsets[:, None]
        elif self._model.has_offsets:
            raise ValueError("the model was fitted with offsets. Pass offset, or offset=0 to leave them out.")
        return margins

    def _stored(self) -> Model:
        """The model with the present `coef_` and `intercept_`."""
        return self._model.with_weights(self.coef_, self.intercept_)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file that `sparsefit.load` and the command read. Column j is feature id j."""
        check_is_fitted(self, "coef_")
        model = self._stored()
        if not np.isfinite(model.values).all() or not np.isfinite(model.intercept).all():
            raise ValueError("coef_ or intercept_ is not finite. Correct it, or fit again.")
        if not self._takes_any_width:
            names = {"column_names": self.feature_names_in_.tolist()} if hasattr(self, "feature_names_in_") else {}
            model = model.noting({"columns": self.n_features_in_} | names)
        _core.write_model(vars(model), os.fspath(path))
