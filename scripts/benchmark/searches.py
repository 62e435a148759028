"""`sparsefit cv` against scikit-learn's cross-validating estimators, on the same grid and folds."""

import json
from typing import Any

import numpy as np
from sklearn.linear_model import LassoCV, LogisticRegressionCV
from sklearn.model_selection import PredefinedSplit

from benchmark.harness import Bench, duration, table, timed

FOLDS = 3


def ours(bench: Bench, workload: str, *flags: object) -> tuple[dict[str, Any], float, PredefinedSplit]:
    """The report, the seconds without reading, and the folds."""
    folds = bench.work / "folds.txt"
    command = [bench.build / "sparsefit", "cv", bench.file(workload), *flags, "--folds", FOLDS, "--write-folds", folds]
    output, seconds, _ = bench.measure([*command, "--json"])
    report = json.loads(output)
    return report, seconds - report["refit"]["seconds"]["read"], PredefinedSplit(np.loadtxt(folds))


def row(name: str, report: dict[str, Any], seconds: float, their_loss: float, theirs: float) -> list[str]:
    loss = min(point["mean"] for point in report["path"])
    return [name, duration(seconds), duration(theirs), f"{theirs / seconds:.1f}×", f"{loss:.6f}", f"{their_loss:.6f}"]


def run(bench: Bench) -> str:
    report, seconds, folds = ours(bench, "gloss", "--points", 8)
    x, y = bench.load("gloss")
    grid = [point["C"] for point in report["path"]]
    search = LogisticRegressionCV(
        Cs=grid, l1_ratios=(0,), cv=folds, scoring="neg_log_loss", n_jobs=-1, use_legacy_attributes=False
    )
    _, theirs = timed(lambda: search.fit(x, y))
    rows = [row("gloss, `LogisticRegressionCV`", report, seconds, -search.scores_.mean(axis=0).max(), theirs)]

    report, seconds, folds = ours(bench, "gloss-reg", "--loss", "squared", "--search", "l1", "--points", 8)
    x, y = bench.load("gloss-reg")
    lasso = LassoCV(alphas=[point["l1"] for point in report["path"]], cv=folds, n_jobs=-1)
    _, theirs = timed(lambda: lasso.fit(x, y))
    rows.append(row("gloss-reg, `LassoCV`", report, seconds, np.sqrt(lasso.mse_path_).mean(axis=1).min(), theirs))
    return table(["search", "sparsefit", "scikit-learn", "speed-up", "our held-out loss", "theirs"], rows)
