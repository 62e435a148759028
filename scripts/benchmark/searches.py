"""`sparsefit cv` against scikit-learn's cross-validating estimators, on the same grid and folds."""

import json
import sys
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LassoCV, LogisticRegressionCV
from sklearn.model_selection import PredefinedSplit

from benchmark.harness import Bench, duration, table, timed

FOLDS, POINTS = 2, 6  # LassoCV takes minutes even so


def ours(bench: Bench, workload: str, *flags: object) -> tuple[dict[str, Any], float, PredefinedSplit]:
    """The report, the seconds without reading, and the folds."""
    folds = bench.work / "folds.txt"
    command = [
        bench.build / "sparsefit",
        "cv",
        bench.file(workload),
        *flags,
        "--folds",
        FOLDS,
        "--points",
        POINTS,
        "--write-folds",
        folds,
    ]
    output, seconds, _ = min((bench.measure([*command, "--json"]) for _ in range(2)), key=lambda done: done[1])
    report = json.loads(output)
    return report, seconds - report["refit"]["seconds"]["read"], PredefinedSplit(np.loadtxt(folds))


def row(name: str, report: dict[str, Any], seconds: float, their_loss: float, theirs: float) -> list[str]:
    loss = min(point["mean"] for point in report["path"])
    cells = [name, duration(seconds), duration(theirs), f"{theirs / seconds:.1f}×", f"{loss:.6f}", f"{their_loss:.6f}"]
    print(cells, file=sys.stderr, flush=True)
    return cells


def run(bench: Bench) -> str:
    report, seconds, folds = ours(bench, "gloss")
    x, y = bench.load("gloss")
    grid = [point["C"] for point in report["path"]]
    rows = []
    # At its default tolerance it stops far short under the weak penalties, so tighten that until it scores as we do.
    for tol in (1e-4, 1e-5, 1e-6, 1e-7):
        search = LogisticRegressionCV(
            Cs=grid,
            l1_ratios=(0,),
            cv=folds,
            scoring="neg_log_loss",
            tol=tol,
            max_iter=100 if tol == 1e-4 else 2000,
            n_jobs=-1,
            use_legacy_attributes=False,
        )
        _, theirs = timed(partial(search.fit, x, y))
        loss = -search.scores_.mean(axis=0).max()
        rows.append(row(f"gloss, `LogisticRegressionCV`, tol {tol:.0e}", report, seconds, loss, theirs))
        if loss <= 1.001 * min(point["mean"] for point in report["path"]):
            break

    report, seconds, folds = ours(bench, "gloss-reg", "--loss", "squared", "--search", "l1")
    x, y = bench.load("gloss-reg")
    x = x[:, np.unique(x.indices)]  # it would visit the empty columns too
    lasso = LassoCV(alphas=[point["l1"] for point in report["path"]], cv=folds, n_jobs=-1)
    _, theirs = timed(lambda: lasso.fit(x, y))
    rows.append(row("gloss-reg, `LassoCV`", report, seconds, np.sqrt(lasso.mse_path_).mean(axis=1).min(), theirs))
    return table(["search", "sparsefit", "scikit-learn", "speed-up", "our held-out loss", "theirs"], rows)
