"""Without --tol a search's folds are loose. Their scores must still be those of converged folds."""

import os

import numpy as np
import pytest

from program import report
from samples import write_table


def correlated(random, rows, columns, share):
    return share**0.5 * random.normal(size=(rows, 1)) + (1 - share) ** 0.5 * random.normal(size=(rows, columns))


def words(random):
    """Many rare columns are multiples in a fold's rows, and differ in the held-out ones.

    With ones for values, sums of columns would tie too, and converged fits would differ in their scores.
    """
    return (random.random((150, 900)) < 12 / np.arange(20, 920) / 3) * random.uniform(0.5, 1.5, (150, 900))


def near_pair(random):
    x = random.normal(size=(600, 12))
    x[:, 1] = x[:, 0] + 0.03 * x[:, 1]
    return x


DESIGNS = {
    "correlated": lambda random: correlated(random, 60, 150, 0.95),
    "spectra": lambda random: np.cumsum(random.normal(size=(60, 100)), axis=1),
    "unscaled": lambda random: correlated(random, 80, 120, 0.3) * 10 ** random.uniform(-2, 2, 120),
    "large means": lambda random: correlated(random, 80, 120, 0.3) + 1e7 * random.normal(size=120),
    "near pair": near_pair,
    "words": words,
}


def search(design, loss, ratio):
    random = np.random.default_rng(1)
    x = DESIGNS[design](random)
    scaled = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-9)
    signal = (
        scaled[:, 1] - scaled[:, 0] if design == "near pair" else scaled[:, ::9] @ random.normal(size=x[0, ::9].size)
    )
    y = signal / signal.std() + 0.4 * random.normal(size=len(x))
    labels = {"squared": y + 1e6, "logistic": (y > 0) * 1, "softmax": np.digitize(y, [-0.5, 0.5])}[loss]
    flags = ["--loss", loss.replace("softmax", "logistic"), "--l1-ratio", ratio, "--folds", 10]
    flags += [] if design in ("unscaled", "large means") else ["--standardize"]
    return ["cv", write_table(x, labels), *flags, "--values", ",".join(f"{c:.3g}" for c in np.geomspace(0.003, 30, 20))]


def scores(*arguments, **keywords):
    return np.array([point["mean"] for point in report(*arguments, **keywords)["path"]])


@pytest.mark.parametrize(("loss", "ratio"), [("squared", 1), ("logistic", 1), ("logistic", 0), ("softmax", 0.5)])
@pytest.mark.parametrize("design", DESIGNS)
def test_loose_scores_are_near_the_converged_ones(design, loss, ratio):
    command = search(design, loss, ratio)
    loose, converged = scores(*command), scores(*command, "--tol", 1e-8)
    assert loose.min() == pytest.approx(converged.min(), rel=1e-3)
    assert loose == pytest.approx(converged, rel=1e-2)


@pytest.mark.parametrize(("design", "loss", "ratio"), [("words", "logistic", 1), ("correlated", "softmax", 0)])
def test_the_vector_width_changes_no_float(design, loss, ratio):
    command = search(design, loss, ratio)
    widest = scores(*command)
    for width in ("avx2", "off"):
        # Only the scoring, in doubles, may round in another way.
        assert scores(*command, env=os.environ | {"SPARSEFIT_SIMD": width}) == pytest.approx(widest, rel=1e-12)
