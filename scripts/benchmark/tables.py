"""Real tables at sparsefit's defaults, proof included, against the fastest peer that comes within 1e-6."""

import os
import statistics
import subprocess
import sys

from benchmark.harness import Bench, duration, table
from benchmark.problems import TABLES, Problem, table_problem

PATIENCE = 12.0  # seconds for one fit of a peer


def peers_of(problem: Problem, is_softmax: bool) -> list[str]:
    """Those that are usually fast come first, since the others get no longer than the fastest took."""
    if problem.loss == "squared":
        ridges = [f"Ridge {solver}" for solver in ("cholesky", "lsqr", "sparse_cg", "svd", "sag")]
        return ["glmnet", "adelie", "Lasso", "glum"] if problem.is_l1 else [*ridges, "glmnet", "adelie", "glum"]
    solvers = ["saga"] if problem.is_l1 else ["newton-cg", "newton-cholesky", "lbfgs", "sag", "saga"]
    found = [f"LogisticRegression {solver}" for solver in solvers]
    binary = [] if is_softmax else ["glum", "LogisticRegression liblinear", "adelie"]
    return ["glmnet", *binary, *found] if problem.is_l1 else [*found, *binary, "glmnet"]


def fastest_peer(bench: Bench, problem: Problem, goal: float) -> tuple[float, str]:
    labels = bench.load(problem.workload)[1]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    best = (PATIENCE, "")
    for peer in peers_of(problem, problem.loss != "squared" and labels.max() > 1):
        words = [bench.work, problem.workload, int(problem.is_l1), peer, goal, min(PATIENCE, 0.1 + 1.5 * best[0])]
        command = [sys.executable, "-m", "benchmark.table_peers", *map(str, words)]
        own = {"PYTHONPATH": f"{bench.work / peer}:{environment.get('PYTHONPATH', '.')}"} if peer == "adelie" else {}
        # A peer that cannot take the data, or that runs out of time, prints nothing.
        if seconds := subprocess.run(command, env=environment | own, capture_output=True, text=True).stdout:
            best = min(best, (float(seconds), peer))
    return best


def run(bench: Bench) -> str:
    rows, ratios = [], []
    for problem in (table_problem(name, is_l1) for name in bench.tables or TABLES for is_l1 in (False, True)):
        ours = bench.sparsefit("train", bench.file(problem.workload), *problem.flags(), "--max-seconds", 60, repeats=2)
        seconds, goal = ours["seconds"]["fit"], ours["objective"] * (1 - ours["gap"] + 1e-6)
        is_proven = ours["status"] == "converged" and ours["certified"]
        theirs, peer = fastest_peer(bench, problem, goal) if is_proven and seconds < PATIENCE else (0, "")
        ratios += [theirs / seconds] if peer else []
        fit = f"{duration(seconds)} (`{ours['solver']}`)" if is_proven else f"no proof in {duration(seconds)}"
        against = [f"{duration(theirs)}, {peer}", f"{theirs / seconds:.1f}×"] if peer else ["none", ""]
        near = next((entry["seconds"] for entry in ours["history"] if entry["objective"] <= goal), seconds)
        rows.append([problem.name, fit, duration(near), f"{ours['megabytes']:.0f} MB", *against])
        print(rows[-1], file=sys.stderr, flush=True)
    text = table(["fit", "sparsefit", "to 1e-6", "memory", "fastest peer", "speed-up"], rows)
    return f"{text}\nThe geometric mean of the speed-ups is {statistics.geometric_mean(ratios):.1f}.\n"
