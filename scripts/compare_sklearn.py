#!/usr/bin/env python3
"""Solve one problem with sparsefit and with each scikit-learn solver that can, and compare them.

Other options, such as -C 10 or --loss squared, go to `sparsefit train`. Exits 1 if the optima disagree.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from sklearn_baselines import Baseline, BoundedLbfgs, baselines
from sklearn_problem import Problem
from sparsefit_model import read_model

ACCURACY = 1e-6


@dataclass
class Fit:
    seconds: float
    objective: float


@dataclass
class Entry:
    """One solver: its fit at default settings, then at ever tighter tolerances."""

    name: str
    call: str
    caveat: str
    fits: list[Fit]

    def accurate(self, best: float) -> Fit | None:
        good = (fit for fit in self.fits if fit.objective <= best * (1 + ACCURACY) + 1e-15)
        return min(good, key=lambda fit: fit.seconds, default=None)


def train(program: str, flags: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "train", *flags, "--json", "--quiet", "-o", f"{folder}/model.json"]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
        if done.returncode not in (0, 3):
            sys.exit(done.returncode)
        return json.loads(done.stdout), read_model(f"{folder}/model.json")


def race(baseline: Baseline, problem: Problem, goal: float, patience: float) -> Entry:
    entry = Entry(baseline.name, baseline.call(), baseline.caveat, [])
    # A solver of a slightly different problem may never reach the goal, and spins at tolerances near rounding.
    tightest = 7 if baseline.caveat else 12
    for tol in (None, *(10.0**-power for power in range(2, tightest + 1))):
        start = time.perf_counter()
        fitted = baseline.fit(problem, tol)
        entry.fits.append(Fit(time.perf_counter() - start, problem.objective(*fitted)))
        if baseline.is_exact or (tol and entry.accurate(goal)) or sum(fit.seconds for fit in entry.fits) > patience:
            break
    return entry


def table(entries: list[Entry], best: float) -> str:
    rows = [["solver", "default: seconds", "objective", "above best", f"seconds to {ACCURACY:g}", "note"]]
    for entry in entries:
        default, accurate = entry.fits[0], entry.accurate(best)
        figures = [
            f"{default.seconds:.3g}",
            f"{default.objective:.10g}",
            f"{(default.objective - best) / (best or 1):.1e}",
        ]
        rows.append([entry.name, *figures, f"{accurate.seconds:.3g}" if accurate else "not reached", entry.caveat])
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def plot(entries: list[Entry], best: float, path: Path) -> None:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for entry in entries:
        points = [(fit.seconds, max((fit.objective - best) / (best or 1), 1e-13)) for fit in entry.fits]
        (line,) = axes.loglog(*zip(*sorted(points, key=lambda point: -point[1])), ".-", label=entry.name)
        axes.loglog(*points[0], "*", markersize=13, color=line.get_color())
    axes.axhline(ACCURACY, color="grey", linestyle=":")
    axes.set(xlabel="seconds to fit", ylabel="objective above the best, relatively", title="Stars are default settings")
    axes.legend()
    figure.savefig(path)


def disagreement(ours: Entry, theirs: list[Entry], best: float) -> str:
    if not ours.accurate(best):
        return "sparsefit stays above scikit-learn's optimum"
    fair = [entry for entry in theirs if not entry.caveat]
    if fair and not any(entry.accurate(best) for entry in fair):
        return "no scikit-learn solver reached sparsefit's optimum; try a larger --patience"
    return ""


def main(words: list[str] | None = None) -> None:
    built = Path(__file__).resolve().parents[1] / "build" / "sparsefit"
    parser = argparse.ArgumentParser(
        usage="%(prog)s DATA... [--config FILE] [options]", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("--sparsefit", default=str(built) if built.exists() else "sparsefit", help="the program")
    parser.add_argument("--plot", type=Path, default=Path("sklearn-comparison.png"))
    parser.add_argument("--patience", type=float, default=60, help="seconds after which a solver gets no tighter run")
    parser.add_argument("--json", action="store_true")
    arguments, flags = parser.parse_known_args(words)
    if not shutil.which(arguments.sparsefit):
        parser.error(f"cannot run {arguments.sparsefit}. Build it with scripts/quickstart.sh, or pass --sparsefit.")
    warnings.simplefilter("ignore")  # the table shows what did not converge

    first = train(arguments.sparsefit, flags)
    solver = first[0]["config"]["solver"]
    runs = {solver: [first]}
    if solver == "adam":  # it has no tolerance, so the optimum comes from a solver that does, in a row of its own
        solver, flags = "auto", [*flags, "--solver", "auto"]
        runs[solver] = [train(arguments.sparsefit, flags)]
    runs[solver] += [train(arguments.sparsefit, [*flags, "--tol", tol]) for tol in ("1e-2", "1e-4", "1e-6", "1e-9")]
    start = time.perf_counter()
    try:
        problem = Problem(first[0]["config"], first[1], arguments.sparsefit)
    except (ValueError, OverflowError, OSError) as error:
        sys.exit(
            f"error: scikit-learn cannot take this data: {error}. Give a table or plain libsvm text, and feature ids."
        )
    reading = {"sparsefit": first[0]["seconds"]["read"], "scikit-learn": time.perf_counter() - start}
    ours = [
        Entry(
            f"sparsefit {fits[0][0]['solver']}",
            "",
            "",
            [Fit(report["seconds"]["fit"], problem.objective(*problem.weights_of(model))) for report, model in fits],
        )
        for fits in runs.values()
    ]
    goal = min(fit.objective for fit in ours[-1].fits)
    peers = baselines(problem)
    theirs = [race(baseline, problem, goal, arguments.patience) for baseline in peers]
    entries = ours + theirs
    best = float(np.nanmin([fit.objective for entry in entries for fit in entry.fits]))

    plot(entries, best, arguments.plot)
    if arguments.json:
        print(
            json.dumps(
                {"best": best, "read_seconds": reading, "solvers": [asdict(entry) for entry in entries]}, indent=2
            )
        )
    else:
        print(table(entries, best))
        print("\nReading: " + ", ".join(f"{tool} {seconds:.3g} s" for tool, seconds in reading.items()))
        has_estimator = peers and not isinstance(peers[0], BoundedLbfgs)
        call = (
            f"{theirs[0].call}.fit({problem.fit_arguments()})" if has_estimator else "no estimator takes this problem"
        )
        print(f"In scikit-learn: {call}\nPlot: {arguments.plot}")
    if problem_found := disagreement(ours[-1], theirs, best):
        sys.exit(f"error: the optima disagree: {problem_found}.")


if __name__ == "__main__":
    main()
