"""The estimators that can minimise a problem: scikit-learn's or, where it has none, SciPy's L-BFGS-B."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize
from sklearn import linear_model, svm

from reference_objective import CLASS_LOSSES, KINKED_LOSSES, LOG_LINK_LOSSES
from sklearn_problem import Problem

Fitted = tuple[np.ndarray, np.ndarray]


@dataclass
class Baseline:
    estimator: str
    settings: dict[str, Any]
    caveat: str = ""
    """How its problem differs from sparsefit's."""
    needs_dense: bool = False

    @property
    def name(self) -> str:
        return f"{self.estimator} {self.settings.get('solver', '')}".strip()

    @property
    def is_exact(self) -> bool:
        return self.needs_dense or "tol" not in self.make(None).get_params()

    def call(self) -> str:
        return f"{self.estimator}({', '.join(f'{key}={value!r}' for key, value in self.settings.items())})"

    def make(self, tol: float | None) -> Any:
        """With default stopping settings, or with this tolerance and room to reach it."""
        estimator = getattr(svm if "SVC" in self.estimator else linear_model, self.estimator)(**self.settings)
        most = 10**7 if "SVC" in self.estimator else 20_000
        wanted = {"random_state": 0} | ({"tol": tol, "max_iter": most} if tol else {})
        return estimator.set_params(**{key: value for key, value in wanted.items() if key in estimator.get_params()})

    def fit(self, problem: Problem, tol: float | None) -> Fitted:
        x = problem.x.toarray() if self.needs_dense else problem.x
        y, weights = without_offsets(problem)
        fits = [self.make(tol).fit(x, own, sample_weight=weights) for own in (y.T if y.ndim == 2 else [y])]
        coefficients = [fit.coef_.toarray() if hasattr(fit.coef_, "toarray") else fit.coef_ for fit in fits]
        return np.vstack(coefficients), np.hstack([fit.intercept_ for fit in fits])


class BoundedLbfgs(Baseline):
    """Takes any smooth loss with any rules. A weight is the prior's, plus a rise, minus a fall."""

    is_exact = False

    def fit(self, problem: Problem, tol: float | None) -> Fitted:
        objective, shape = problem.objective, (problem.outputs, problem.x.shape[1])
        size = shape[0] * shape[1]
        lower, upper = (np.broadcast_to(end - objective.prior, shape).ravel() for end in problem.limits)
        reach = np.full(shape[0], np.inf if problem.config["intercept"] else 0)
        least = np.concatenate([np.maximum(lower, 0), np.maximum(-upper, 0), -reach])
        most = np.concatenate([np.maximum(upper, 0), np.maximum(-lower, 0), reach])

        def value_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
            rises, falls = point[: 2 * size].reshape(2, *shape)
            loss, slopes = objective.mean_loss(objective.prior + rises - falls, point[2 * size :])
            l1, l2 = objective.l1 * objective.factors, objective.l2 * objective.factors
            pull = (problem.x.T @ slopes).T + l2 * (rises - falls)
            value = loss + np.sum(l1 * (rises + falls) + l2 / 2 * (rises - falls) ** 2)
            return value, np.concatenate([(l1 + pull).ravel(), (l1 - pull).ravel(), slopes.sum(axis=0)])

        options = {"ftol": 0, "gtol": tol, "maxiter": 20_000, "maxfun": 50_000} if tol else {}
        start = np.clip(0, least, most)
        point = minimize(value_and_gradient, start, jac=True, bounds=Bounds(least, most), options=options).x
        return objective.prior + (point[:size] - point[size : 2 * size]).reshape(shape), point[2 * size :]


def without_offsets(problem: Problem) -> tuple[np.ndarray, np.ndarray | None]:
    """The labels and row weights of the same regression with no offsets."""
    objective = problem.objective
    if "offsets" not in problem.config:
        return problem.y, problem.row_weights
    if objective.loss not in LOG_LINK_LOSSES:
        return problem.y - objective.offsets, problem.row_weights
    weights = 1 if problem.row_weights is None else problem.row_weights
    return problem.y / np.exp(objective.offsets), weights * np.exp((2 - objective.parameter) * objective.offsets)


def tidy(number: float) -> float:
    return float(f"{number:.12g}")


def for_squares(problem: Problem, intercept: dict[str, Any]) -> list[Baseline]:
    strength = problem.l1 + problem.l2
    positive = {"positive": True} if problem.config.get("nonnegative") else {}
    if problem.l1:
        settings = {"alpha": strength, "l1_ratio": tidy(problem.l1 / strength)}
        return [Baseline("ElasticNet", settings | intercept | positive)]
    if not problem.l2:
        return [Baseline("LinearRegression", intercept | positive, needs_dense=problem.is_small or bool(positive))]
    ridge = {"alpha": tidy(problem.l2 * problem.total)} | intercept | positive
    dense = ["cholesky", "svd"] if problem.is_small else []
    solvers = ["sparse_cg", "lsqr", "sag", *([] if problem.config["intercept"] else ["saga"]), *dense]
    return [
        Baseline("Ridge", ridge | {"solver": solver}, needs_dense=solver in dense)
        for solver in (["lbfgs"] if positive else solvers)
    ]


def for_classes(problem: Problem, intercept: dict[str, Any]) -> list[Baseline]:
    strength, loss = problem.l1 + problem.l2, problem.objective.loss
    ratio = tidy(problem.l1 / strength) if strength else 0.0
    c = {"C": tidy(1 / (strength * problem.total)) if strength else np.inf}
    caveat = "penalises the intercept" if problem.config["intercept"] else ""
    suits_liblinear = strength and ratio in (0, 1) and problem.y.max() == 1
    if loss != "logistic":
        if not suits_liblinear or (loss == "hinge" and ratio):
            return []
        settings = c | {"loss": loss.replace("-", "_"), "penalty": "l1" if ratio else "l2"} | intercept
        exact = [Baseline("SVC", c | {"kernel": "linear"})] if caveat and loss == "hinge" else []
        return [*exact, Baseline("LinearSVC", settings, caveat)]
    settings = c | {"l1_ratio": ratio} | intercept
    smooth = ["lbfgs", "newton-cg", *(["newton-cholesky"] if problem.is_small else []), "sag"]
    solvers = [*([] if problem.l1 else smooth), "saga"]
    found = [Baseline("LogisticRegression", settings | {"solver": solver}) for solver in solvers]
    return found + [Baseline("LogisticRegression", settings | {"solver": "liblinear"}, caveat)] * bool(suits_liblinear)


def in_scikit_learn(problem: Problem) -> list[Baseline]:
    config, objective = problem.config, problem.objective
    intercept = {"fit_intercept": config["intercept"]}
    has_rules = config.keys() & {"penalty_factors", "unpenalized", "limits", "prior"}
    if has_rules or (config.get("nonnegative") and objective.loss != "squared"):
        return []
    if objective.loss in CLASS_LOSSES:
        return [] if "offsets" in config else for_classes(problem, intercept)
    if objective.loss == "quantile" and not problem.l2:
        return [Baseline("QuantileRegressor", {"quantile": objective.parameter, "alpha": problem.l1} | intercept)]
    if objective.loss in LOG_LINK_LOSSES and not problem.l1:
        weights = without_offsets(problem)[1]
        alpha = tidy(problem.l2 * (1 if weights is None else problem.total / weights.sum()))
        settings = {"power": objective.parameter, "link": "log", "alpha": alpha} | intercept
        solvers = ["lbfgs", *(["newton-cholesky"] if problem.is_small else [])]
        return [Baseline("TweedieRegressor", settings | {"solver": solver}) for solver in solvers]
    return for_squares(problem, intercept) if objective.loss == "squared" else []


def baselines(problem: Problem) -> list[Baseline]:
    found = in_scikit_learn(problem)
    if all(baseline.caveat for baseline in found) and problem.objective.loss not in KINKED_LOSSES:
        found.append(BoundedLbfgs("SciPy L-BFGS-B", {}))
    return found
