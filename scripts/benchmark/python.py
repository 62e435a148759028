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
DENSE_SHAPE = (100_000, 384)
DENSE_PEAK = f"""
import sys, numpy, sparsefit
x = numpy.random.default_rng(0).standard_normal({DENSE_SHAPE}, dtype="f4")
y = x[:, 0] + x[:, 1] + numpy.sin(numpy.arange(len(x))) > 0
model = sparsefit.LogisticRegression().fit(x[:50], y[:50])
if sys.argv[1] == "fit":
    model.fit(x, y)
if sys.argv[1] == "predict":
    model.predict(x)
"""


def compared(job: str, ours: float, theirs: float, whose: str) -> list[str]:
    return [job, duration(ours), f"{duration(theirs)}, {whose}", f"{ours / theirs:.2f}"]


def against_command(bench: Bench, name: str, loss: str, c: float, ratio: int) -> tuple[float, float]:
    """The estimator's seconds over the command's, and those."""
    x, y = bench.load(name)
    estimator = sparsefit.Ridge(1 / c) if loss == "squared" else sparsefit.LogisticRegression(C=c, l1_ratio=ratio)
    flags = ["train", bench.file(name), "--loss", loss, "-C", c, "--l1-ratio", ratio]
    # In turns, so that both see the same noise.
    turns = [
        (timed(partial(estimator.fit, x, y))[1], bench.sparsefit(*flags, repeats=1)["seconds"]["fit"])
        for _ in range(bench.repeats)
    ]
    ours, theirs = np.min(turns, axis=0)
    print(compared(f"{name} {'L1' if ratio else 'L2'}", ours, theirs, "the command"), file=sys.stderr, flush=True)
    return ours / theirs, theirs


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


def dense_fits(bench: Bench) -> list[list[str]]:
    """Both at their defaults, in turns."""
    random = np.random.default_rng(0)
    # Unit rows whose spectrum falls, as embeddings have.
    x = random.standard_normal(DENSE_SHAPE, dtype=np.float32) / np.sqrt(np.arange(1, DENSE_SHAPE[1] + 1, dtype="f4"))
    x = x @ np.linalg.qr(random.normal(size=(x.shape[1], x.shape[1])))[0].astype(np.float32)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    y = x @ random.normal(0, 3, x.shape[1]) + random.logistic(size=len(x)) > 0
    narrow = random.normal(size=(5000, 100))
    targets = narrow @ random.normal(size=(100, 300)) + random.normal(size=(5000, 300))
    rows = []
    for name, data, job in [
        ("LogisticRegression", (x, y), "on 100,000 × 384 float32"),
        ("Ridge", (narrow, targets), "on 5,000 × 100 with 300 targets"),
    ]:
        fits = [partial(getattr(module, name)().fit, *data) for module in (sparsefit, linear_model)]
        ours, theirs = np.min([[timed(fit, 2)[1] for fit in fits] for _ in range(bench.repeats)], axis=0)
        rows.append(compared(f"`{name}` {job}", ours, theirs, "scikit-learn"))
    return rows


def added_memory(bench: Bench, job: str, program: list[object], step: str, size: float) -> list[str]:
    """The program's peak if it takes that step, less its peak if it only loads an input of `size` bytes."""
    busy, idle = (bench.measure([sys.executable, "-c", *program, word])[2] for word in (step, "load"))
    added = max(busy - idle, 0)
    return [
        f"Peak memory that {job} adds",
        f"{added:.0f} MB",
        f"{size / 1e6:.0f} MB, the input",
        f"{added * 1e6 / size:.2f}",
    ]


def memory(bench: Bench) -> list[list[str]]:
    x, _ = bench.load("gloss")
    gloss = [PEAK, bench.file("gloss", "train.npz"), bench.file("gloss", "train.npy")]
    dense_size = 4 * DENSE_SHAPE[0] * DENSE_SHAPE[1]
    return [
        added_memory(bench, "a fit on gloss", gloss, "fit", x.data.nbytes + x.indices.nbytes + x.indptr.nbytes),
        added_memory(bench, "a fit on a float32 array", [DENSE_PEAK], "fit", dense_size),
        added_memory(bench, "a prediction from that array", [DENSE_PEAK], "predict", dense_size),
    ]


def run(bench: Bench) -> str:
    fits = [against_command(bench, *fit) for fit in FITS if not bench.tables or fit[0] in bench.tables]
    text = table(["job", "from Python", "against", "ratio"], [*overheads(), *dense_fits(bench), *memory(bench)])
    longer = max((ratio for ratio, seconds in fits if seconds > 0.1), default=np.nan)
    return (
        f"{text}\nOver {len(fits)} fits, Python takes {min(fits)[0]:.2f} to {max(fits)[0]:.2f} times as long as the "
        f"command, and at most {longer:.2f} times where that takes over 0.1 s.\n"
    )
