"""The Python package, against the command's `fit` and against scikit-learn's overheads."""

import sys
from functools import partial

import numpy as np
from sklearn import linear_model

import sparsefit
from benchmark.harness import Bench, duration, table, timed

# The workload, the loss, C and the L1 ratio.
FITS = [
    ("gloss", "logistic", 10, 0),
    ("gloss", "logistic", 1, 1),
    ("gloss-reg", "squared", 1, 0),
    ("gloss-multi", "logistic", 10, 0),
    ("clicks-1m", "logistic", 0.1, 0),
    ("diamonds", "squared", 1, 0),
    ("genes", "squared", 1, 0),
    ("tissues", "logistic", 1, 0),
    ("reviews", "logistic", 1, 0),
    ("ratings", "squared", 1, 0),
    ("flights", "logistic", 1, 0),
    ("fashion-shirt", "logistic", 1, 0),
]
PEAK = """
import sys, numpy, scipy.sparse, sparsefit
x, y = scipy.sparse.load_npz(sys.argv[1]), numpy.load(sys.argv[2])
if sys.argv[3] == "fit":
    sparsefit.LogisticRegression(C=10).fit(x, y)
"""


def compared(job: str, ours: float, theirs: float, whose: str) -> list[str]:
    return [job, duration(ours), f"{duration(theirs)}, {whose}", f"{ours / theirs:.2f}"]


def against_command(bench: Bench, name: str, loss: str, c: float, ratio: int) -> list[str]:
    x, y = bench.load(name)
    estimator = sparsefit.Ridge(1 / c) if loss == "squared" else sparsefit.LogisticRegression(C=c, l1_ratio=ratio)
    flags = ["train", bench.file(name), "--loss", loss, "-C", c, "--l1-ratio", ratio]
    # In turns, so that both see the same noise.
    turns = [
        (timed(partial(estimator.fit, x, y))[1], bench.sparsefit(*flags, repeats=1)["seconds"]["fit"])
        for _ in range(bench.repeats)
    ]
    ours, theirs = np.min(turns, axis=0)
    return compared(f"{name} {'L1' if ratio else 'L2'}", ours, theirs, "the command")


def overheads() -> list[list[str]]:
    random = np.random.default_rng(0)
    x, wide = random.normal(size=(10_000, 1)), random.normal(size=(200, 20))
    y = 2 * x[:, 0] + random.normal(size=len(x))
    fits, predictions = [], []
    for module in (sparsefit, linear_model):
        fits.append(timed(partial(module.LinearRegression().fit, x, y), 200)[1])
        predictions.append(timed(partial(module.LogisticRegression().fit(wide, y[:200] > 0).predict, wide[:1]), 200)[1])
    return [
        compared("10,000 × 1 least squares", fits[0], fits[1], "scikit-learn"),
        compared("`predict` of one row", predictions[0], predictions[1], "scikit-learn"),
    ]


def memory(bench: Bench) -> list[str]:
    x, _ = bench.load("gloss")
    command = [sys.executable, "-c", PEAK, bench.file("gloss", "train.npz"), bench.file("gloss", "train.npy")]
    added = bench.measure([*command, "fit"])[2] - bench.measure([*command, "load"])[2]
    size = (x.data.nbytes + x.indices.nbytes + x.indptr.nbytes) / 1e6
    return [
        "Peak memory that a fit on gloss adds",
        f"{added:.0f} MB",
        f"{size:.0f} MB, the input",
        f"{added / size:.2f}",
    ]


def run(bench: Bench) -> str:
    rows = [against_command(bench, *fit) for fit in FITS if not bench.tables or fit[0] in bench.tables]
    return table(["job", "from Python", "against", "ratio"], [*rows, *overheads(), memory(bench)])
