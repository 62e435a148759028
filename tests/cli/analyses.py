"""A made-up table, and its summary beside the same model in statsmodels."""

import io

import numpy as np
import pandas as pd
import pytest

from program import report, run

COLUMNS = ["x", "year", "city", "plan"]


def policies(rows=600, seed=0):
    """The column `year` is far from 0, and the first of each category is the commonest."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "x": random.normal(size=rows),
            "year": random.normal(2000, 3, rows),
            "city": random.choice(["Aix", "Bern", "Cork", "Delft"], rows, p=[0.4, 0.3, 0.2, 0.1]),
            "plan": random.choice(["basic", "plus"], rows, p=[0.9, 0.1]),
            "firm": [f"f{number}" for number in random.integers(40, size=rows)],
            "precision": random.uniform(0.5, 3, rows),
            "repeats": random.integers(1, 4, rows),
            "offset": random.normal(0, 0.3, rows),
            "years": random.uniform(0.3, 2, rows),
            "trials": random.integers(2, 12, rows),
        }
    )
    margin = 0.3 + 0.5 * table.x + 0.05 * (table.year - 2000) + 0.4 * (table.city == "Bern")
    mean, chance = np.exp(margin), 1 / (1 + np.exp(-margin))
    return table.assign(
        squared=margin + random.normal(size=rows) * (1 + table.x.abs()),
        logistic=random.binomial(1, chance),
        successes=random.binomial(table.trials, chance),
        poisson=random.poisson(mean),
        gamma=random.gamma(2, mean / 2),
        tweedie=random.gamma(2 * random.poisson(mean), 0.5),
        spread=random.poisson(mean * random.gamma(2, 0.5, rows)),
        kind=np.array(["a", "b", "c"])[np.argmax(np.outer(margin, [0, 1, -1]) + random.gumbel(size=(rows, 3)), axis=1)],
    )


def design(table, columns=COLUMNS, drops_first=True):
    """Named as a summary names them."""
    matrix = pd.get_dummies(table[columns], prefix_sep="=", drop_first=drops_first, dtype=float)
    return matrix.assign(intercept=1.0)


def fit(table, target, *flags, columns=COLUMNS, code=0):
    """Leave the table in table.csv and its model in model.json."""
    table.to_csv("table.csv", index=False)
    unused = [name for name in table if name not in (target, *columns, *flags)]
    ignored = ["--ignore", ",".join(unused)] if unused else []
    return run("train", "table.csv", "--target", target, *ignored, *flags, "-o", "model.json", code=code)


def summary(*flags, data="table.csv"):
    """With the coefficients and the terms by name."""
    result = report("summary", "model.json", data, *flags)
    for key in ("coefficients", "terms"):
        result[key] = {(own["name"], own["class"]) if "class" in own else own["name"]: own for own in result[key]}
    return result


def intervals(*flags, data="table.csv"):
    return np.loadtxt(io.StringIO(run("predict", "model.json", data, "--interval", 0.95, *flags).stdout), ndmin=2)


def assert_agree(ours, estimates, errors):
    """To six digits; an estimate near 0 to a millionth of its error."""
    for name, error in errors.items():
        own = ours["coefficients"][name]
        assert own["error"] == pytest.approx(error, rel=1e-6), name
        assert own["estimate"] == pytest.approx(estimates[name], rel=1e-6, abs=1e-6 * error), name
