"""Large data under weak penalties or at a kink, where the problems are worst conditioned."""

import sys

from benchmark.harness import Bench, duration, table
from benchmark.problems import Problem

PATIENCE = 400  # seconds
CASES = [
    *(Problem("clicks-1m, L2 logistic", "clicks-1m", "logistic", c, False, {}) for c in (100, 1e4)),
    *(Problem("gloss-reg, ridge", "gloss-reg", "squared", c, False, {}) for c in (100, 1e4)),
    Problem("gloss-reg, lasso", "gloss-reg", "squared", 100, True, {}),
    Problem("flights, hinge", "flights", "hinge", 1, False, {}),
]


def run(bench: Bench) -> str:
    rows = []
    for problem in CASES:
        flags = [*problem.flags(), "--max-seconds", PATIENCE]
        report = bench.sparsefit("train", bench.file(problem.workload), *flags, repeats=1)
        fit = f"{duration(report['seconds']['fit'])} (`{report['solver']}`)"
        cost = [f"{report['passes']:,.0f}", f"{report['megabytes']:.0f} MB"]
        rows.append([problem.name, f"{problem.c:g}", report["status"], fit, *cost])
        print(rows[-1], file=sys.stderr, flush=True)
    return table(["problem", "C", "status", "fit", "passes", "memory"], rows)
