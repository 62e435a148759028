"""What all estimators share: the options, the fitted state, the margins and saving."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._engine import NOTHING, Config, Outcome, Target, Task, per_row, warn
from ._exporting import Exporting
from ._frames import encoder_of, rows_of
from ._model import Matrix, Model, as_rows, as_weights, margins_of
from ._parameters import stored_parameters

Self = TypeVar("Self", bound="LinearModel")

OWN_SOLVERS = ["auto", "gd", "prox", "newton", "cd", "dual-cd", "interior", "adam"]
# Their choice changes only the speed, so `auto` stands in.
FOREIGN_SOLVERS = ["lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga", "svd", "cholesky", "lsqr",
                   "sparse_cg", "highs", "highs-ds", "highs-ipm", "interior-point", "revised simplex"]  # fmt: skip
PENALTY_KEYS = ["C", "l1_ratio", "l1", "l2"]
ADAM_KEYS = ["epochs", "batch_size", "learning_rate", "schedule", "shuffle", "beta1", "beta2", "epsilon"]
OPTION_KEYS = [*PENALTY_KEYS, "standardize", "nonnegative", "multiclass", "max_seconds", *ADAM_KEYS]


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
class LinearModel(Exporting, BaseEstimator):
    """The parameters and attributes of every estimator.

    Parameters
    ----------
    tol : The fit ends once its objective is provably within this share of the optimum. None, the default of the
        searches, is 1e-6 for the refit, and lets the folds stop once their scores are settled.
    max_iter : A limit on the iterations; None for 100,000.
    solver : "auto", or a solver of sparsefit. scikit-learn's names mean "auto".
    n_jobs : The threads. None takes every core that OMP_NUM_THREADS allows. Results do not depend on it.
    options : Keys of a config file, such as {"standardize": True}. A penalty there counts if alpha or C is None.

    Attributes
    ----------
    gap_ : How far the objective may be above the optimum, as a share of it.
    certified_ : Whether `gap_` is a proven bound and not an estimate.
    history_ : Per iteration, a dict with `iteration`, `seconds`, `objective` and `gap`.
    """

    fit_intercept: bool = True
    tol: float | None = 1e-6
    max_iter: int | None = None
    solver: str = "auto"
    random_state: Any = None
    n_jobs: int | None = None
    verbose: int = 0
    options: Config | None = None

    _takes_any_width = False
    _option_keys = OPTION_KEYS

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _loss(self) -> Config:
        raise NotImplementedError

    def _penalty(self) -> Config:
        raise NotImplementedError

    def _constant(self) -> float:
        """The value of a penalised column that stands in for the intercept, or 0."""
        return 0

    def _blank(self) -> Model:
        """A model of this estimator's kind, with all weights at 0."""
        loss, *parameter = self._loss().values()
        return Model.blank(loss, parameter[0] if parameter else 0.0, 0, "single")

    @property
    def _shape(self) -> Model:
        """The fitted model without its weights, or its stand-in where they were set by hand."""
        return vars(self).get("_model") or self._blank()

    def _options(self) -> Config:
        options = dict(self.options or {})
        if others := [key for key in options if key not in self._option_keys]:
            raise ValueError(
                f"options has {others[0]!r}, which an estimator cannot apply. Remove it, or fit with the command. "
                f"It takes {', '.join(self._option_keys)}."
            )
        return options

    def _leaves_penalty_to_options(self) -> bool:
        return getattr(self, "alpha", getattr(self, "C", 0)) is None

    def _chosen_penalty(self) -> Config:
        given = {key: value for key, value in self._options().items() if key in PENALTY_KEYS}
        return given if given and self._leaves_penalty_to_options() else self._penalty()

    def _config(self, penalty: Config) -> Config:
        config = {key: value for key, value in self._options().items() if key not in PENALTY_KEYS}
        config |= self._loss() | penalty | {"intercept": bool(self.fit_intercept) and not self._constant()}
        if one_of("solver", self.solver, OWN_SOLVERS + FOREIGN_SOLVERS) in OWN_SOLVERS:
            config["solver"] = self.solver
        if self.solver != "adam" and self.tol is not None:
            config["tol"] = checked("tol", self.tol, 0, 1)
        if self.max_iter is not None:
            config["max_iterations"] = int(checked("max_iter", self.max_iter))
        if self.random_state is not None:
            is_seed = isinstance(self.random_state, Integral)
            config["seed"] = self.random_state if is_seed else check_random_state(self.random_state).randint(2**31)
        if getattr(self, "positive", False):
            config["nonnegative"] = True
        return config

    def _fit(self, X: Matrix, y: Any, sample_weight: Any, offset: Any, **params: Any) -> None:
        raise NotImplementedError

    def _fit_whole(self: Self, X: Matrix, y: Any, sample_weight: Any, offset: Any, **params: Any) -> Self:
        """A copy is fitted, so that an error or an interrupt leaves this estimator as it was."""
        trial = object.__new__(type(self))
        trial.__dict__.update(vars(self))
        trial._fit(X, y, sample_weight, offset, **params)
        self.__dict__ = trial.__dict__
        return self

    def fit(self: Self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None) -> Self:
        """Fit the model. `offset` is a number per row that is added to its margin, such as the log of its exposure."""
        return self._fit_whole(X, y, sample_weight, offset)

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

    def _start(self) -> Model | None:
        """The present weights, if a warm start is asked for and they suit this fit."""
        if not getattr(self, "warm_start", False) or not hasattr(self, "coef_"):
            return None
        blank = self._blank()
        suits = as_rows(self.coef_).shape[0] == len(blank.intercept)
        return blank.with_weights(self.coef_, getattr(self, "intercept_", 0)) if suits else None

    def _task(self, X: Matrix, target: Target, penalty: Config, offset: Any) -> Task:
        config, offsets = self._config(penalty), per_row("offset", offset, X.shape[0])
        if self.max_iter == 0:
            config["max_iterations"] = 1
        return Task(X, target, config, offsets, self.n_jobs, self._constant(), getattr(self, "classes_", ()))

    def _solve(self, X: Matrix, target: Target, offset: Any, penalties: Sequence[Config] = ()) -> Outcome:
        task = self._task(X, target, penalties[0] if penalties else self._chosen_penalty(), offset)
        count = target[0].size // X.shape[0]
        start = self._start() if count == 1 else None
        if self.max_iter != 0:
            return task.fit(penalties, start)
        warn(["max_iter is 0, so the weights are those of the start. Raise it."], ConvergenceWarning)
        model = start if start and start.ids.max(initial=0) < X.shape[1] else self._blank()
        if count > 1:
            model = model.with_weights(np.zeros((count, 1)), 0)
        return Outcome(replace(model, has_offsets=offset is not None), each=[(0, np.inf)] * count)

    def _adopt(self, outcome: Outcome, columns: int) -> None:
        self.coef_: Matrix = outcome.model.coefficients(columns)
        self.intercept_: Any = outcome.model.intercept.copy()
        self.gap_, self.certified_ = outcome.gap, outcome.certified
        self.history_ = [dict(zip(("iteration", "seconds", "objective", "gap"), entry)) for entry in outcome.history]
        self.n_iter_: Any = outcome.iterations
        self._model: Model = outcome.model.without_weights()
        self._takes_any_width = False

    def _keeps_float32(self) -> bool:
        return False

    def _match_type(self, X: Matrix) -> None:
        """With weights of its own type, a float32 matrix is not converted for every prediction."""
        if X.dtype != np.float32 or not self._keeps_float32():
            return
        sizes = np.abs(
            np.append(self.coef_.data if sp.issparse(self.coef_) else self.coef_[self.coef_ != 0], self.intercept_)
        )
        if ((sizes == 0) | ((sizes > 1e-36) & (sizes < 1e36))).all():
            self.coef_, self.intercept_ = self.coef_.astype(np.float32), self.intercept_.astype(np.float32)

    def _warn_of_shifted_columns(self, X: Matrix) -> None:
        """Data that counts from 1 leaves column 0 empty, unless its reader moved every id down."""
        first, last = map(int, json.loads(self._model.training).get("feature_ids", [0, 0]))
        if first > 0 and X.shape[1] <= last and (X.data[X.indices == 0] if sp.issparse(X) else X[:, 0]).any():
            warn([
                f"the model has the feature ids {first} to {last}, but X uses column 0 and ends at {X.shape[1] - 1}. "
                "If its reader moved the ids down, every feature meets the wrong weight. Read it with load_libsvm."
            ])  # fmt: skip

    def _checked_rows(self, X: Matrix, width: int) -> Matrix:
        if self._takes_any_width:
            X = check_array(X, accept_sparse="csr", input_name="X")
            self._warn_of_shifted_columns(X)
            return X
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        if X.shape[1] != width:
            raise ValueError(f"X has {X.shape[1]} features, but coef_ has {width}. Give them the same.")
        return X

    def _weights(self) -> Matrix:
        return as_weights(self.coef_)

    def _matrix_margins(self, X: Matrix) -> np.ndarray:
        weights = self._weights()
        if is_plain(X) and X.shape[1] == weights.shape[-1] and not hasattr(self, "feature_names_in_"):
            margins = margins_of(X, weights, self.intercept_)
            if np.isfinite(margins).all():  # a bad value would show in them
                return margins
        return margins_of(self._checked_rows(X, weights.shape[-1]), weights, self.intercept_)

    def _margins(self, X: Matrix, offset: Any) -> np.ndarray:
        if not hasattr(self, "coef_"):
            check_is_fitted(self, "coef_")
        shape, offsets = self._shape, NOTHING
        if shape.table:
            rows, offsets = rows_of(encoder_of(self, shape.table), X, offset is None)
            margins = margins_of(rows, self._weights(), self.intercept_)
        else:
            margins = self._matrix_margins(X)
        if offset is not None:
            offsets = per_row("offset", offset, len(margins))
        if offsets.size:
            margins = margins + (offsets if margins.ndim == 1 else offsets[:, None])
        elif shape.has_offsets:
            raise ValueError("the model was fitted with offsets. Pass offset, or offset=0 to leave them out.")
        return margins

    def _stored(self) -> Model:
        """The model with the present `coef_` and `intercept_`."""
        return self._shape.with_weights(self.coef_, self.intercept_)

    def _facts(self) -> dict[str, Any]:
        """What `load` needs beside the model."""
        names = {"column_names": list(self.feature_names_in_)} if hasattr(self, "feature_names_in_") else {}
        return {"columns": self._weights().shape[-1]} | names | stored_parameters(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file that `sparsefit.load` and the command read. Column j is feature id j."""
        check_is_fitted(self, "coef_")
        model = self._stored()
        if not np.isfinite(model.values).all() or not np.isfinite(model.intercept).all():
            raise ValueError("coef_ or intercept_ is not finite. Correct it, or fit again.")
        if not self._takes_any_width:
            model = model.noting(self._facts())
        _core.write_model(vars(model), os.fspath(path))
