"""How much of each large fit could not keep 64 cores busy."""

import sys
from collections import defaultdict

from benchmark.harness import Bench, table
from benchmark.problems import PROBLEMS, table_problem

LARGE_TABLES = ["flights", "flights-delay", "fashion-shirt", "fashion"]


def run(bench: Bench) -> str:
    shares = defaultdict(list)
    for problem in [*PROBLEMS, *(table_problem(name, is_l1) for name in LARGE_TABLES for is_l1 in (False, True))]:
        words = [bench.file(problem.workload), problem.loss, problem.c, int(problem.is_l1)]
        solver, serial, narrow = bench.measure([bench.build / "sparsefit-share", *words])[0].split()
        print(problem.name, solver, serial, narrow, file=sys.stderr, flush=True)
        kind = "text and clicks" if problem in PROBLEMS else "tables"
        shares[f"`{solver}`", kind].append((float(serial), float(narrow)))
    rows = [
        [*key, *(f"{min(own):.0%} to {max(own):.0%}" for own in zip(*fits, strict=True))]
        for key, fits in shares.items()
    ]
    return table(["solver", "data", "serial", "in fewer than 64 parts"], rows)
