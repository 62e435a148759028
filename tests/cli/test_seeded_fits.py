"""Small random problems over every loss and rule: `auto` converges, and reports the objective of its model."""

import os
from dataclasses import replace

import numpy as np
import pytest

from convex import LOSSES, Case, labels_for
from program import train
from reference_objective import CLASS_LOSSES
from sparsefit_model import dense_weights

# A kink under a weak penalty on dependent columns; limits that dwarf the loss; a standardized constant at a limit;
# a penalty near rounding; dependent columns without any; an exact fit with a large intercept.
RARE_SEEDS = [249, 2231, 2544, 5462, 7818, 8810, 9474, 7806, 812, 1070, 1643, 10259, 11247, 13661, 15263, 17267, 15738]


def random_columns(random, rows, count):
    columns = []
    while len(columns) < count:
        normal, level = random.normal(size=rows), random.integers(random.integers(2, 4), size=rows)
        kinds = [
            *[[normal]] * 3,
            [normal * (random.random(rows) < 0.3)],
            [normal * 10 ** random.uniform(-3, 3)],
            [normal + 10 ** random.uniform(0, 4)],
            [np.round(2 * normal)],
            [1.0 * (level == value) for value in np.unique(level)],
            [np.full(rows, random.choice([1, 2, -0.5, 300]))],
            [np.zeros(rows)],
            [random.choice([1, -3]) * column for column in columns[-1:]],
        ]
        columns += kinds[random.integers(len(kinds))]
    return np.column_stack(columns)


def add_rules(case, random):
    rows, columns = case.x.shape

    def some():
        return (1 + np.flatnonzero(random.random(columns) < 0.4)).tolist()

    sizes = np.maximum(np.abs(case.x).max(axis=0), 1)
    if random.random() < 0.3:
        case.row_weights = np.r_[1, 1, 1, random.choice([0, 0.01, 0.5, 1, 3, 100], rows - 3)]
    if random.random() < 0.3 and not (case.loss == "logistic" and case.y.max() > 1):
        case.offsets = random.normal(0.2, 0.5, rows)
    if random.random() < 0.3:
        case.factors = {j: random.choice([0, 0, 0.01, 5]) for j in some()}
    if random.random() < 0.3:
        ranges = np.array([(0, np.inf), (-np.inf, 0), (-0.1, 0.3), (1, 2), (-np.inf, -0.07), (0.13, 0.13)])
        case.limits = {j: tuple(random.choice(ranges) / sizes[j - 1]) for j in some()}
    if random.random() < 0.15 and not (case.loss == "logistic" and case.y.max() > 1):
        case.prior = random.normal(size=columns) / sizes


def random_case(seed):
    """The case, and whether it is standardized."""
    random = np.random.default_rng(seed)
    loss, rows = LOSSES[seed % len(LOSSES)], int(4 * 30 ** random.random())
    x = random_columns(random, rows, int(20 ** random.random()))
    margins = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-6) @ random.normal(size=x.shape[1]) / np.sqrt(x.shape[1])
    y = labels_for(loss, margins, random)
    if loss == "logistic" and random.random() < 0.4:
        y[random.random(rows) < 0.3] = 2
    y[:3] = [0, 1, y.max()] if loss in CLASS_LOSSES else np.abs(y[:3]) + 1
    l1, l2 = 10 ** random.uniform(-6, 1, 2) * (random.random(2) < 0.55)
    case = Case(loss, x, y, l1, l2, intercept=random.random() < 0.8)
    case.parameter = {"huber": 10 ** random.uniform(-2, 1), "quantile": random.choice([0.1, 0.5, 0.9])}.get(loss)
    add_rules(case, random)
    return case, random.random() < 0.4


def in_standard_units(case):
    """The same problem on columns over their spread, or over their size if they are constant; and those units."""
    kept = case.x if case.row_weights is None else case.x[case.row_weights > 0]
    mean = np.average(case.x, axis=0, weights=case.row_weights)
    spread = np.sqrt(np.average((case.x - mean) ** 2, axis=0, weights=case.row_weights))
    units = np.where(np.ptp(kept, axis=0) > 0, spread, np.abs(kept[0]) + (kept[0] == 0))
    limits = {j: (lower * units[j - 1], upper * units[j - 1]) for j, (lower, upper) in case.limits.items()}
    return replace(
        case, x=case.x / units, limits=limits, prior=None if case.prior is None else case.prior * units
    ), units


def fit_and_recompute(case, is_standardized, *flags):
    result, model = train(*case.flags(), *["--standardize"] * is_standardized, *flags, code=(0, 3))
    plain, units = in_standard_units(case) if is_standardized else (case, 1)
    weights = dense_weights(model, case.x.shape[1], 1)
    assert all(lower <= w <= upper for j, (lower, upper) in case.limits.items() for w in weights[:, j - 1])
    return result, plain.objective()(weights * units, np.array(model["intercept"]))


@pytest.mark.parametrize("seed", [*range(int(os.environ.get("SPARSEFIT_SEEDS", "90"))), *RARE_SEEDS])
def test_auto_converges_and_reports_its_models_objective(seed):
    case, is_standardized = random_case(seed)
    result, value = fit_and_recompute(case, is_standardized)
    assert result["status"] == "converged" or (result["status"] == "unbounded" and not (case.l1 or case.l2))
    assert result["objective"] == pytest.approx(value, rel=1e-8, abs=1e-12)
