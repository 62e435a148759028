"""Write optima.json: what scikit-learn reaches on the samples. Run with scripts/ on PYTHONPATH."""

import json
from pathlib import Path

import numpy as np
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.utils.class_weight import compute_sample_weight

from reference_objective import Objective

HERE = Path(__file__).resolve().parent
ROWS = 800
TIGHT = {"tol": 1e-13, "max_iter": 1_000_000}


def load(sample):
    lines = [line.split() for line in (HERE.parents[1] / "data" / f"{sample}.train.svm").read_text().splitlines()]
    x = np.zeros((len(lines), 151))
    for row, line in enumerate(lines):
        for feature, value in (pair.split(":") for pair in line[1:]):
            x[row, int(feature)] = float(value)
    labels = [line[0] if sample == "multiclass" else float(line[0]) for line in lines]
    return x[:, x.any(axis=0)], np.array(labels) if sample == "regression" else np.unique(labels, return_inverse=True)[
        1
    ]


def logistic(sample, c, ratio=0.0, flags="", **keywords):
    solver = "saga" if ratio else "newton-cholesky"
    estimator = LogisticRegression(C=c, l1_ratio=ratio, solver=solver, random_state=0, **TIGHT, **keywords)
    return sample, f"-C {c} --l1-ratio {ratio} {flags}", estimator, ratio / (c * ROWS), (1 - ratio) / (c * ROWS)


CASES = [
    logistic("binary", 1),
    logistic("binary", 30, flags="--no-intercept", fit_intercept=False),
    logistic("binary", 1, flags="--class-weight balanced", class_weight="balanced"),
    logistic("binary", 0.1, flags="--standardize"),
    logistic("binary", 0.5, 1),
    logistic("binary", 2, 0.5),
    logistic("multiclass", 1),
    logistic("multiclass", 0.3, 1),
    logistic("multiclass", 1, 0.3, "--no-intercept", fit_intercept=False),
    ("regression", "-C 0.5", Ridge(alpha=2), 0, 2 / ROWS),
    ("regression", "--l2 0", LinearRegression(), 0, 0),
    ("regression", "--l1 0.01", Lasso(alpha=0.01, **TIGHT), 0.01, 0),
    ("regression", "--l1 0.02 --standardize", Lasso(alpha=0.02, **TIGHT), 0.02, 0),
    ("regression", "--l1 0.005 --l2 0.015", ElasticNet(alpha=0.02, l1_ratio=0.25, **TIGHT), 0.005, 0.015),
]


def solve(sample, flags, estimator, l1, l2):
    x, y = load(sample)
    if "--standardize" in flags:
        x /= x.std(axis=0)
    estimator.fit(x, y)
    loss = "squared" if sample == "regression" else "logistic"
    weights = compute_sample_weight("balanced", y) if "balanced" in flags else None
    value = Objective(x, y, loss, l1, l2, weights)(estimator.coef_, estimator.intercept_)
    return {
        "sample": sample,
        "flags": " ".join(["--loss", loss, *flags.split()]),
        "l1": l1 > 0,
        "l2": l2 > 0,
        "objective": value,
    }


if __name__ == "__main__":
    (HERE / "optima.json").write_text("[\n" + ",\n".join(json.dumps(solve(*case)) for case in CASES) + "\n]\n")
