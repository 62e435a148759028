"""Each Newton system and preconditioner, where the planner picks it, against an optimum that is found without it."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize

from convex import Case
from program import run
from reference_objective import Objective, parameter_of
from shaped_problems import PROBLEMS, systems_in, write_libsvm
from sparsefit_model import dense_weights


def minimise_smooth(objective, outputs):
    """SciPy's L-BFGS-B. Under L1, each weight is the difference of two parts from 0 up."""
    signs = np.array([1, -1] if objective.l1 else [1]).reshape(-1, 1, 1)
    shape = (len(signs), outputs, objective.x.shape[1])
    units = 1 / np.sqrt(np.asarray((objective.x**2).mean(axis=0)) / 4 + objective.l2)

    def value_and_gradient(u):
        parts = u[outputs:].reshape(shape) * units
        weights = np.sum(signs * parts, axis=0)
        loss, slopes = objective.mean_loss(weights, u[:outputs])
        pull = signs * ((objective.x.T @ slopes).T + objective.l2 * weights) + objective.l1
        penalty = objective.l1 * parts.sum() + objective.l2 / 2 * np.sum(weights**2)
        return loss + penalty, np.r_[slopes.sum(axis=0), (pull * units).ravel()]

    lower = np.r_[[-np.inf] * outputs, np.full(np.prod(shape), 0 if objective.l1 else -np.inf)]
    options = {"ftol": 1e-14, "gtol": 0, "maxiter": 10**5, "maxfun": 10**5}
    bounds = optimize.Bounds(lower, np.inf)
    return optimize.minimize(value_and_gradient, np.zeros(len(lower)), jac=True, bounds=bounds, options=options).fun


def optimum_of(objective, outputs):
    if objective.loss == "quantile":
        return Case(objective.loss, objective.x, objective.y, objective.l1, objective.l2).solve()[0]
    if objective.l1 or objective.l2:
        return minimise_smooth(objective, outputs)
    *weights, intercept = np.linalg.lstsq(np.c_[objective.x, np.ones(len(objective.y))], objective.y)[0]
    return objective(weights, intercept)


@pytest.mark.slow
@pytest.mark.parametrize("system", PROBLEMS)
def test_the_system_is_picked_and_reaches_the_optimum(system):
    problem = PROBLEMS[system]
    x, y = problem.make()
    done = run("train", write_libsvm("data.svm", x, y), *problem.flags(), "-v", "--json", "-o", "model.json")
    result, model = json.loads(done.stdout), json.loads(Path("model.json").read_text())
    assert system in systems_in(done.stderr)
    objective = Objective(x, y, problem.loss, problem.l1, problem.l2, parameter=parameter_of(model))
    value = objective(dense_weights(model, x.shape[1], 1), np.array(model["intercept"]))
    assert result["objective"] == pytest.approx(value, rel=1e-9)
    assert -1e-8 < 1 - optimum_of(objective, len(model["intercept"])) / value <= result["gap"] + 1e-10
    assert result["gap"] <= 1e-6
