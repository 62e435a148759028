"""A tiny fit against scikit-learn, and how the time of L1 grows with the categories and the classes."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy.sparse as sp
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import LinearRegression

from benchmark.harness import Bench, duration, table, timed

ROWS, LEVELS, TELLING_COLUMNS = 20_000, 5, 20


def straight_line(bench: Bench) -> Iterator[list[str]]:
    random = np.random.default_rng(0)
    x = random.uniform(0, 300, (10_000, 1))
    y = 3 * x[:, 0] + 5 + random.normal(0, 10, len(x))
    dump_svmlight_file(x, y, str(bench.file("line")))
    theirs = timed(partial(LinearRegression().fit, x, y), 20)[1]
    flags = ["train", bench.file("line"), "--loss", "squared", "--l2", 0, "--solver"]
    ours = [bench.sparsefit(*flags, solver, repeats=20)["seconds"]["fit"] for solver in ("gd", "prox", "lbfgs")]
    job = "10,000 × 1 least squares by `gd`, `prox` and `lbfgs`; a warm `LinearRegression`"
    yield [job, f"{', '.join(map(duration, ours))}; {duration(theirs)}"]


def seconds_of_l1(bench: Bench, columns: int, classes: int) -> float:
    """On categories with skewed levels, of which a few tell the class."""
    random = np.random.default_rng(0)
    shares = 1 / np.arange(1, LEVELS + 1)
    ids = random.choice(LEVELS, (ROWS, columns), p=shares / shares.sum()) + LEVELS * np.arange(columns)
    x = sp.csr_matrix((np.ones(ids.size, int), ids.ravel(), columns * np.arange(ROWS + 1)))
    margins = x[:, : LEVELS * TELLING_COLUMNS] @ random.normal(0, 0.5, (LEVELS * TELLING_COLUMNS, classes))
    path = bench.file(f"categories-{columns}-{classes}")
    if not path.exists():
        dump_svmlight_file(x, (margins + random.gumbel(size=margins.shape)).argmax(axis=1), str(path))
    return float(bench.sparsefit("train", path, "--loss", "logistic", "--l1-ratio", 1, repeats=2)["seconds"]["fit"])


def growth(bench: Bench) -> Iterator[list[str]]:
    for job, shapes in (("100 and 1,000 categories", [(100, 2), (1000, 2)]), ("3 and 30 classes", [(20, 3), (20, 30)])):
        small, large = (seconds_of_l1(bench, *shape) for shape in shapes)
        yield [
            f"L1 logistic on {ROWS:,} rows, with {job}",
            f"{duration(small)}, {duration(large)}: {large / small:.0f}×",
        ]


def run(bench: Bench) -> str:
    return table(["job", "time"], [*straight_line(bench), *growth(bench)])
