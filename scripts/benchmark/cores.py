"""How much of each large fit could not keep 64 cores busy."""

from benchmark.harness import Bench, table
from benchmark.problems import PROBLEMS, table_problem

LARGE_TABLES = ["flights", "flights-delay", "fashion-shirt", "fashion"]


def run(bench: Bench) -> str:
    rows = []
    for problem in [*PROBLEMS, *(table_problem(name, is_l1) for name in LARGE_TABLES for is_l1 in (False, True))]:
        words = [bench.file(problem.workload), problem.loss, problem.c, int(problem.is_l1)]
        solver, serial, narrow = bench.measure([bench.build / "sparsefit-share", *words])[0].split()
        rows.append([problem.name, f"`{solver}`", f"{float(serial):.0%}", f"{float(narrow):.0%}"])
    return table(["fit", "solver", "serial", "in fewer than 64 parts"], rows)
