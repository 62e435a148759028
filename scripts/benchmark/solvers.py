"""`--solver auto` against the peers, each at the loosest setting that comes within 1e-6 of the optimum."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmark.harness import Bench, duration, table
from benchmark.problems import PROBLEMS, Problem
from sparsefit_model import dense_weights, read_model

PATIENCE = 75  # seconds for all of a peer's fits on one problem
PEERS = ["sparsefit", "LIBLINEAR", "multi-core LIBLINEAR", "Snap ML", "skglm", "scikit-learn saga"]
Fits = list[dict[str, float]]


class Race:
    def __init__(self, bench: Bench, problem: Problem) -> None:
        self.bench, self.problem = bench, problem
        self.objective = problem.objective(*bench.load(problem.workload))
        self.optimum = self.ours(1e-6 if problem.is_l1 else 1e-10, 1)["objective"]
        self.goal = self.optimum * (1 + 1e-6)
        self.curves: dict[str, Fits] = {}

    def ours(self, tol: float, repeats: int, intercept: bool = False) -> dict[str, Any]:
        model = self.bench.work / "model.json"
        model.unlink(missing_ok=True)
        flags = [*self.problem.flags(), "--tol", tol, "-o", model, "--intercept" if intercept else "--no-intercept"]
        report = self.bench.sparsefit("train", self.bench.file(self.problem.workload), *flags, repeats=repeats)
        written = read_model(model)
        weights = dense_weights(written, self.objective.x.shape[1], first_id=1)
        return report | {"objective": self.objective(weights, np.array(written["intercept"]))}

    def loosest_tolerance(self, default: dict[str, Any]) -> float:
        """Just above the gap at the first iteration that reached the goal, checked by a run."""
        gap = next(entry["gap"] for entry in default["history"] if entry["objective"] <= self.goal)
        share = min(1, default["history"][0]["objective"] / self.optimum - 1)
        return next(tol for tol in (1.1 * gap / share, gap, 1e-6) if self.ours(tol, 1)["objective"] <= self.goal)

    def peer(self, name: str) -> Fits:
        environment = dict(os.environ)
        if name.startswith("multi-core"):
            environment["PYTHONPATH"] = f"{self.bench.work / 'multicore'}:{environment.get('PYTHONPATH', '.')}"
        arguments = [self.bench.work, PROBLEMS.index(self.problem), name, self.goal]
        command = ["timeout", PATIENCE, sys.executable, "-m", "benchmark.peer_process", *arguments]
        done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True)
        if done.returncode not in (0, 124):
            raise RuntimeError(f"{name} failed on {self.problem.name}: {done.stderr}")
        self.curves[name] = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        return self.curves[name]

    def describe(self, name: str, ours: float) -> str:
        fits = self.peer(name)
        if not fits:
            return f"{name}: no fit in {PATIENCE} s"
        seconds, value = fits[-1]["seconds"], fits[-1]["objective"]
        if value > self.goal:
            return f"{name}: still {value / self.optimum - 1:.0e} off after {duration(seconds)}"
        return f"{name}: {duration(seconds)} (**{seconds / ours:.1f}×**)"

    def whole_command(self, ours: dict[str, Any]) -> list[str]:
        """LIBLINEAR's own program, at the setting that sufficed for its library."""
        fits = self.curves.get("LIBLINEAR")
        if not fits:
            return [f"{duration(ours['wall'])}, {ours['megabytes']:.0f} MB", ""]
        flags = [*self.problem.liblinear_flags.split(), "-e", fits[-1]["setting"], "-q"]
        command = ["liblinear-train", *flags, self.bench.file(self.problem.workload), self.bench.work / "model.txt"]
        _, seconds, megabytes = min(
            (self.bench.measure(command) for _ in range(1 + (fits[-1]["seconds"] < 3))), key=lambda run: run[1]
        )
        theirs = f"{duration(seconds)} (**{seconds / ours['wall']:.1f}×**), {megabytes:.0f} MB"
        return [f"{duration(ours['wall'])}, {ours['megabytes']:.0f} MB", theirs]

    def row(self) -> list[str]:
        default = self.ours(1e-6, 2)
        self.curves["sparsefit"] = default["history"]
        tol = self.loosest_tolerance(default)
        ours = self.ours(tol, self.bench.repeats)
        seconds = ours["seconds"]["fit"]
        with_intercept = self.ours(tol, self.bench.repeats, intercept=True)["seconds"]["fit"]
        fit = f"{duration(seconds)} (`{ours['solver']}`)"
        peers = "<br>".join(self.describe(name, seconds) for name in self.problem.peers)
        extras = [duration(default["seconds"]["fit"]), f"{with_intercept / seconds - 1:+.0%}"]
        return [self.problem.name, fit, peers, *self.whole_command(ours), *extras]


def plot(races: list[Race], path: Path) -> None:
    figure = Figure(figsize=(11, 6), layout="constrained")
    for axes, race in zip(figure.subplots(2, 3).flat, races):
        for name, fits in race.curves.items():
            excess = [max(fit["objective"] / race.optimum - 1, 1e-9) for fit in fits]
            axes.loglog([fit["seconds"] for fit in fits], excess, "o-", ms=3, label=name, color=f"C{PEERS.index(name)}")
        axes.axhline(1e-6, color="grey", linestyle=":")
        axes.set(title=race.problem.name, xlabel="seconds", ylabel="F / F* − 1")
        axes.legend(fontsize=7)
    figure.savefig(path, dpi=90)


def run(bench: Bench) -> str:
    races, rows = [], []
    for problem in PROBLEMS:
        races.append(Race(bench, problem))
        rows.append(races[-1].row())
        print(rows[-1], file=sys.stderr, flush=True)
    plot(races, bench.pictures / "suboptimality.png")
    header = [
        "problem",
        "fit",
        "peers' fit",
        "whole command",
        "`liblinear-train`",
        "fit at the default `--tol`",
        "intercept costs",
    ]
    return table(header, rows)
