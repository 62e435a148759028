"""Whole searches: `sparsefit cv` against cv.glmnet and adelie, and the estimators against scikit-learn's."""

import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import linear_model

import sparsefit
from benchmark.harness import Bench, duration, table, timed
from benchmark.problems import REGRESSION_TABLES
from benchmark.table_peers import write_for_r

SEARCHED_TABLES = ["diamonds", "genes", "tissues", "reviews", "ratings"]
PENALTIES = {"lasso": 1.0, "elastic net": 0.5, "ridge": 0.0}
FOLDS = 10
SHAPES = [(5000, 100), (200, 2000)]


@dataclass
class Peer:
    """What cv.glmnet found."""

    seconds: float
    score: float
    penalties: np.ndarray


def shown(row: list[str]) -> list[str]:
    print(row, file=sys.stderr, flush=True)
    return row


def run_glmnet(bench: Bench, name: str, family: str, ratio: float) -> Peer:
    with tempfile.TemporaryDirectory() as folder:
        write_for_r(*bench.load(name), Path(folder))
        output = bench.measure(["Rscript", Path(__file__).with_name("cv_glmnet.R"), folder, family, ratio])[0]
    seconds, mean, *penalties = map(float, output.split())
    # It reports the mean squared error, or twice the log loss.
    return Peer(seconds, mean**0.5 if family == "gaussian" else mean / 2, np.array(penalties))


def run_adelie(bench: Bench, name: str, family: str, ratio: float, glmnet: Peer) -> str:
    words = [bench.work, name, family, ratio, ",".join(map(str, glmnet.penalties)), glmnet.seconds]
    path = {"PYTHONPATH": f"{bench.work / 'adelie'}:{os.environ.get('PYTHONPATH', '.')}"}
    command = [sys.executable, "-m", "benchmark.cv_adelie", *map(str, words)]
    done = subprocess.run(command, env=os.environ | path, capture_output=True, text=True)
    if done.returncode == -signal.SIGALRM:
        return "slower"
    return duration(float(done.stdout.split()[-1])) if done.returncode == 0 else "fails"


def least_wall(bench: Bench, *arguments: object) -> tuple[dict[str, Any], float]:
    """The report and the seconds of a whole command."""
    command = [bench.build / "sparsefit", *arguments, "-o", bench.work / "model.json", "--json", "--quiet"]
    output, seconds, _ = min((bench.measure(command) for _ in range(min(bench.repeats, 3))), key=lambda done: done[1])
    return json.loads(output), seconds


def against_glmnet(bench: Bench, name: str, kind: str) -> tuple[list[str], float]:
    y, ratio = bench.load(name)[1], PENALTIES[kind]
    loss = "squared" if name in REGRESSION_TABLES else "logistic"
    family = "gaussian" if loss == "squared" else "binomial" if len(np.unique(y)) == 2 else "multinomial"
    theirs = run_glmnet(bench, name, family, ratio)
    # For least squares, glmnet scales the labels to unit variance, which divides its L2 penalty by their spread.
    both = ratio + (1 - ratio) / (y.std() if loss == "squared" else 1)
    cs = 1 / (theirs.penalties * both * len(y) * (1 - 1 / FOLDS))
    key = {"lasso": "l1", "ridge": "l2"}.get(kind, "C")
    values = cs if key == "C" else theirs.penalties * both
    folds = bench.work / "folds.txt"
    np.savetxt(folds, np.arange(len(y)) % FOLDS, "%d")
    flags = ["--search", key, "--values", ",".join(map(str, values))] + ["--l1-ratio", ratio / both] * (key == "C")
    report, seconds = least_wall(
        bench, "cv", bench.file(name), "--loss", loss, "--standardize", "--fold-file", folds, *flags
    )
    share = [bench.build / "sparsefit-share", bench.file(name), loss, cs[0], ratio / both, folds, *cs[1:]]
    serial = float(bench.measure(share)[0].split()[1])
    adelie = run_adelie(bench, name, family, ratio, theirs) if kind == "lasso" else ""
    score, speed_up = min(point["mean"] for point in report["path"]), theirs.seconds / seconds
    cells = [duration(seconds), f"{serial:.0%}", duration(theirs.seconds), adelie, f"{speed_up:.1f}×"]
    return shown([f"{name}, {kind}", *cells, f"{score:.5g}", f"{theirs.score:.5g}"]), speed_up


def commands(bench: Bench) -> str:
    rows, means = [], []
    for kind in PENALTIES:
        found = [against_glmnet(bench, name, kind) for name in bench.tables or SEARCHED_TABLES]
        rows += [row for row, _ in found]
        means.append(f"{statistics.geometric_mean(speed_up for _, speed_up in found):.1f} for the {kind}")
    header = ["search", "sparsefit", "serial", "cv.glmnet", "adelie", "speed-up", "our score", "glmnet's"]
    return f"{table(header, rows)}\nThe geometric mean of the speed-ups over cv.glmnet is {', '.join(means)}.\n"


def made_up(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Neighbouring columns have the correlation 0.5, and twenty of them explain four fifths of the variance."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns))
    for column in range(1, columns):
        x[:, column] = 0.5 * x[:, column - 1] + 0.75**0.5 * x[:, column]
    signal = x[:, random.choice(columns, 20, replace=False)] @ random.normal(size=20)
    return x, signal + random.normal(size=rows) * signal.std() / 2


def best_score(search: Any) -> float:
    if hasattr(search, "mse_path_"):
        return float(search.mse_path_.mean(axis=-1).min() ** 0.5)
    return float(search.scores_.mean(axis=0).max())


def estimators(bench: Bench) -> str:
    rows = []
    logistic = {"l1_ratios": (0,), "scoring": "accuracy", "use_legacy_attributes": False}
    for shape in SHAPES:
        x, y = made_up(*shape)
        for kind, labels, given in (
            ("LassoCV", y, {}),
            ("ElasticNetCV", y, {}),
            ("LogisticRegressionCV", y > 0, logistic),
        ):
            fits = [partial(getattr(module, kind)(**given).fit, x, labels) for module in (sparsefit, linear_model)]
            with warnings.catch_warnings(action="ignore"):
                (ours, seconds), (peer, theirs) = timed(fits[0], bench.repeats), timed(fits[1], 2)
            cells = [duration(seconds), duration(theirs), f"{theirs / seconds:.1f}×"]
            name = f"`{kind}`, {shape[0]:,} × {shape[1]:,}"
            rows.append(shown([name, *cells, f"{best_score(ours):.5g}", f"{best_score(peer):.5g}"]))
    return table(["estimator", "sparsefit", "scikit-learn", "speed-up", "our score", "theirs"], rows)


def against_one_fit(bench: Bench) -> str:
    path = bench.work / "numbers.csv"
    if not path.exists():
        header = ",".join([*(f"x{column}" for column in range(80)), "y"])
        np.savetxt(path, np.column_stack(made_up(60_000, 80)), "%.6g", ",", header=header, comments="")
    one = least_wall(bench, "train", path, "--target", "y")[1]
    whole = least_wall(bench, "cv", path, "--target", "y", "--points", 100)[1]
    return (
        f"On a CSV table of 60,000 × 80, `cv` with 100 ridge penalties takes {duration(whole)}, which is "
        f"{whole / one:.1f} times as long as `train`.\n"
    )


def run(bench: Bench) -> str:
    return "\n".join([commands(bench), estimators(bench), against_one_fit(bench)])
