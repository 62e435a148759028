"""A seeded sweep of medium problems of every kind, to find those that take long or end without a proof."""

from pathlib import Path

import numpy as np
import scipy.sparse as sp

from benchmark.harness import Bench, duration, table
from make_workloads import write_libsvm

PROBLEMS = 1000
SLOW = 2  # seconds
PATIENCE = 20


def write_problem(seed: int, path: Path) -> list[object]:
    """Write the data, and return its flags."""
    random = np.random.default_rng(seed)
    rows, columns = int(2000 * 100 ** -random.random()), int(1000 * 200 ** -random.random())
    x = random.normal(size=(rows, columns))
    factors = random.integers(1, 6)
    x += random.choice([0, 1, 5]) * random.normal(size=(rows, factors)) @ random.normal(size=(factors, columns))
    x *= random.random(x.shape) < random.choice([1, 1, 0.3, 0.03])
    classes = random.choice([0, 2, 2, 3, 10])
    truth = random.normal(size=(columns, max(classes, 1))) * (random.random((columns, 1)) < random.choice([0.1, 1]))
    scores = x @ truth
    scores = 3 * scores / (scores.std() or 1) + random.gumbel(size=scores.shape)
    labels = scores.argmax(axis=1) if classes else scores[:, 0]
    labels[:2] = 0, 1
    spread = random.choice([0, 0, 2])
    write_libsvm(path, sp.csr_matrix(x * 10 ** random.uniform(-spread, spread, columns)), labels)
    penalty = ["-C", f"{10 ** random.uniform(-2, 2):.3g}", "--l1-ratio", random.choice([0, 0.5, 1])]
    return ["--loss", "logistic" if classes else "squared", *penalty]


def run(bench: Bench) -> str:
    path = bench.work / "sweep.svm"
    seconds, proven = [], 0
    for seed in range(PROBLEMS):
        flags = write_problem(seed, path)
        report = bench.sparsefit("train", path, *flags, "--max-seconds", PATIENCE, repeats=1)
        seconds.append(report["seconds"]["fit"])
        proven += report["status"] == "converged" and report["certified"]
    slow = sum(time > SLOW for time in seconds)
    figures = [str(PROBLEMS), str(proven), duration(float(np.median(seconds))), duration(max(seconds)), str(slow)]
    return table(["problems", "converged and certified", "median", "slowest", f"over {SLOW} s"], [figures])
