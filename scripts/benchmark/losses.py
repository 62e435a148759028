"""Counts, amounts and support vector machines, against the fastest peer that comes within 1e-6 of the optimum."""

import subprocess
import sys

from benchmark.harness import Bench, duration, table
from benchmark.loss_peers import RACES

PATIENCE = 120.0  # seconds for one fit of a peer


def run(bench: Bench) -> str:
    rows = []
    for number, race in enumerate(RACES):
        if bench.tables and race.workload not in bench.tables:
            continue
        ours = bench.sparsefit("train", bench.file(race.workload), *race.flags())
        seconds, goal = ours["seconds"]["fit"], ours["objective"] * (1 - ours["gap"] + 1e-6)
        times: dict[str, float] = {}
        for peer in race.peers:
            patience = min([PATIENCE, *(1 + 2 * best for best in times.values())])
            command = [
                sys.executable,
                "-m",
                "benchmark.loss_peers",
                *map(str, [bench.work, number, peer, goal, patience]),
            ]
            # A peer that runs out of time, or never gets there, prints nothing.
            if output := subprocess.run(command, capture_output=True, text=True).stdout:
                times[peer] = float(output)
        best = min(times, key=lambda peer: times[peer], default="")
        against = [f"{duration(times[best])}, {best}", f"{times[best] / seconds:.1f}×"] if best else ["none", ""]
        rows.append([f"{race.workload}, {race.loss}", f"{duration(seconds)} (`{ours['solver']}`)", *against])
        print(rows[-1], times, file=sys.stderr, flush=True)
    return table(["fit", "sparsefit", "fastest peer", "speed-up"], rows)
