"""Reading, Adam and L-BFGS, each beside the tool that users know."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import LogisticRegression

from benchmark.harness import Bench, duration, table, timed
from gpu_peers import sparse_adam_epoch
from reference_objective import Objective
from sparsefit_model import dense_weights, read_model

Row = list[str]
ONE_EPOCH = ["--solver", "adam", "--epochs", "1", "--no-shuffle", "--l2", "0", "--no-intercept"]


def versus(job: str, ours: float, peer: str, theirs: float) -> Row:
    return [job, duration(ours), f"{peer}, {duration(theirs)}", f"{theirs / ours:.1f}×"]


def reading(bench: Bench) -> Iterator[Row]:
    for workload in ("gloss", "clicks-1m"):
        ours = bench.sparsefit("train", bench.file(workload), *ONE_EPOCH)["read"]
        _, theirs = timed(partial(load_svmlight_file, bench.file(workload)))
        yield versus(f"Read {workload}", ours, "scikit-learn", theirs)


def torch_epoch(bench: Bench) -> tuple[float, float]:
    """Return the seconds of one SparseAdam epoch on clicks-1m, and the test log loss."""
    x, y = bench.load("clicks-1m")
    test_x, test_y = bench.load("clicks-1m", "test")
    epoch, moved = sparse_adam_epoch(y, x.indices.reshape(len(y), -1), x.data.reshape(len(y), -1), "cpu")
    _, seconds = timed(epoch)
    weights = np.append(moved.detach().numpy(), np.zeros(test_x.shape[1]))[: test_x.shape[1]]
    return seconds, Objective(test_x, test_y, "logistic", 0, 0)(weights)


def adam(bench: Bench) -> Iterator[Row]:
    workloads = ("clicks-1m", "clicks-100m", "clicks-1t")
    # Interleaved, so that a slow spell of the machine hits all three alike.
    rounds = [[bench.sparsefit("train", bench.file(w), *ONE_EPOCH, repeats=1) for w in workloads] for _ in range(5)]
    seconds = [min(run["seconds"]["fit"] for run in runs) for runs in zip(*rounds)]
    scored = bench.sparsefit(
        "train", bench.file("clicks-1m"), *ONE_EPOCH, "--validation", bench.file("clicks-1m", "test"), repeats=1
    )
    theirs, log_loss = torch_epoch(bench)
    job = f"One Adam epoch on clicks-1m (test log loss {scored['validation']['log_loss']:.6f}; PyTorch {log_loss:.6f})"
    yield versus(job, seconds[0], "PyTorch `SparseAdam`", theirs)
    for workload, fit, run in zip(workloads, seconds, rounds[0]):
        yield [f"That epoch and its peak memory on {workload}", f"{duration(fit)}, {run['megabytes']:.0f} MB", "", ""]


def lbfgs(bench: Bench) -> Iterator[Row]:
    x, labels = bench.load("gloss")
    objective = Objective(x, (labels > 0).astype(float), "logistic", 0, 1 / (10 * len(labels)))
    model = bench.work / "model.json"

    def ours(tol: float, repeats: int) -> tuple[float, float]:
        options = ["-C", 10, "--no-intercept", "--solver", "lbfgs", "--tol", tol, "-o", model]
        report = bench.sparsefit("train", bench.file("gloss"), *options, repeats=repeats)
        return objective(dense_weights(read_model(model), x.shape[1], first_id=1)), report["seconds"]["fit"]

    def theirs(tol: float) -> tuple[float, float]:
        estimator = LogisticRegression(C=10, fit_intercept=False, tol=tol, max_iter=10_000)
        _, seconds = timed(lambda: estimator.fit(x, labels))
        return objective(estimator.coef_), seconds

    goal = ours(1e-10, 1)[0] * (1 + 1e-6)
    our_tol = next(tol for tol in (2e-5, 1e-5, 5e-6, 2e-6, 1e-6) if ours(tol, 1)[0] <= goal)
    their_tol = next(tol for tol in (5e-7, 2e-7, 1e-7, 5e-8, 2e-8, 1e-8, 1e-9) if theirs(tol)[0] <= goal)
    their_seconds = min(theirs(their_tol)[1] for _ in range(2))
    yield versus(
        "`lbfgs` on gloss `-C 10`, to 1e-6", ours(our_tol, bench.repeats)[1], "scikit-learn lbfgs", their_seconds
    )


def run(bench: Bench) -> str:
    warnings.simplefilter("ignore")
    rows = [row for section in (reading, adam, lbfgs) for row in section(bench)]
    return table(["job", "sparsefit", "peer", "speed-up"], rows)
