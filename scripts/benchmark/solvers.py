"""`--solver auto` against the peers, each at the loosest setting that comes within 1e-6 of the optimum."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmark.harness import Bench, duration, table
from benchmark.problems import PROBLEMS, Problem
from sparsefit_model import dense_weights, read_model

PATIENCE = 30.0  # seconds for one fit of a peer
PEERS = ["sparsefit", "LIBLINEAR", "multi-core LIBLINEAR", "Snap ML", "skglm", "scikit-learn saga"]
Fits = list[dict[str, float]]


class Race:
    def __init__(self, bench: Bench, problem: Problem) -> None:
        self.bench, self.problem = bench, problem
        self.objective = problem.objective(*bench.load(problem.workload))
        self.optimum = self.ours(1e-6 if problem.is_l1 else 1e-10, 1)["objective"]
        self.goal = self.optimum * (1 + 1e-6)
        self.curves: dict[str, Fits] = {}

    def ours(self, tol: float, repeats: int) -> dict[str, Any]:
        model = self.bench.work / "model.json"
        model.unlink(missing_ok=True)
        flags = [*self.problem.flags(), "--tol", tol, "-o", model, "--no-intercept"]
        report = self.bench.sparsefit("train", self.bench.file(self.problem.workload), *flags, repeats=repeats)
        written = read_model(model)
        weights = dense_weights(written, self.objective.x.shape[1], first_id=1)
        return report | {"objective": self.objective(weights, np.array(written["intercept"]))}

    def loosest_tolerance(self, default: dict[str, Any]) -> float:
        """Just above the gap at the first iteration that reached the goal, checked by a run."""
        gap = next(entry["gap"] for entry in default["history"] if entry["objective"] <= self.goal)
        share = min(1, default["history"][0]["objective"] / self.optimum - 1)
        return next(tol for tol in (1.1 * gap / share, gap, 1e-6) if self.ours(tol, 1)["objective"] <= self.goal)

    def peer(self, name: str, patience: float) -> Fits:
        environment = dict(os.environ)
        if name.startswith("multi-core"):
            environment["PYTHONPATH"] = f"{self.bench.work / 'multicore'}:{environment.get('PYTHONPATH', '.')}"
        arguments = [self.bench.work, PROBLEMS.index(self.problem), name, self.goal, patience]
        command = [sys.executable, "-m", "benchmark.peer_process", *arguments]
        done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True)
        if done.returncode not in (0, -signal.SIGALRM):
            raise RuntimeError(f"{name} failed on {self.problem.name}: {done.stderr}")
        self.curves[name] = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        return self.curves[name]

    def fastest_peer(self, ours: float) -> str:
        """No peer's fit gets much longer than the fastest so far took."""
        best = (PATIENCE, "")
        for name in self.problem.peers:
            fits = self.peer(name, min(PATIENCE, 1.5 * best[0]))
            if fits and fits[-1]["objective"] <= self.goal:
                best = min(best, (fits[-1]["seconds"], name))
        return f"{best[1]}: {duration(best[0])} (**{best[0] / ours:.1f}×**)" if best[1] else "none"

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
        default = self.ours(1e-6, 1)
        self.curves["sparsefit"] = default["history"]
        tol = self.loosest_tolerance(default)
        ours = self.ours(tol, self.bench.repeats)
        seconds = ours["seconds"]["fit"]
        fit = f"{duration(seconds)} (`{ours['solver']}`)"
        peer = self.fastest_peer(seconds)
        return [self.problem.name, fit, peer, *self.whole_command(ours), duration(default["seconds"]["fit"])]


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
    header = ["problem", "fit", "fastest peer", "whole command", "`liblinear-train`", "fit at the default `--tol`"]
    return table(header, rows)
