"""Small made-up data sets."""

import numpy as np

from program import write


def write_table(x, y, name="data.svm", first_id=1):
    pairs = (" ".join(f"{j + first_id}:{v!r}" for j, v in enumerate(row) if v) for row in np.asarray(x).tolist())
    return write("".join(f"{label} {row}\n" for label, row in zip(np.asarray(y).tolist(), pairs)), name)


def regression(rows, columns, seed=0):
    """The noise has a standard deviation of 0.3."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns))
    return x, x @ np.linspace(2, -1, columns) + 0.3 * random.normal(size=rows)


def two_classes(rows, columns, seed=0):
    x, y = regression(rows, columns, seed)
    return x, (y + np.random.default_rng(seed + 1).logistic(size=rows) > 0).astype(int)


def most_passes(measured):
    """Another processor's rounding changes a solver's path a little."""
    return 1.3 * measured + 3


def dense_weights(model, columns):
    """Outputs x columns, for ids from 1."""
    weights = np.zeros((len(model["weights"]), columns + 1))
    weights[:, model["features"]] = model["weights"]
    return weights[:, 1:]
