"""Two MPI ranks against the best single process."""

import json
from typing import Any

from benchmark.harness import Bench, duration, table

FITS = [("clicks-1m", 0.1), ("flights", 1), ("fashion-shirt", 1), ("gloss", 10)]
PATIENCE = 20
LAUNCH = "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader -n 2"


def on_ranks(bench: Bench, *flags: object) -> dict[str, Any]:
    command = [*LAUNCH.split(), bench.build / "sparsefit-mpi", *flags, "--threads", 1, "--json", "--quiet"]
    report: dict[str, Any] = json.loads(bench.measure([*command, "--max-seconds", PATIENCE])[0])
    return report


def summary(report: dict[str, Any]) -> str:
    prefix = "" if report["status"] == "converged" else "over "
    return f"{prefix}{duration(report['seconds']['fit'])}, {report['passes']:.0f} passes (`{report['solver']}`)"


def run(bench: Bench) -> str:
    rows = []
    for name, c in FITS:
        flags = ["train", bench.file(name), "-C", c]
        alone, spread = bench.sparsefit(*flags, repeats=1), on_ranks(bench, *flags)
        ratio = spread["seconds"]["fit"] / alone["seconds"]["fit"]
        rows.append([f"{name}, C = {c}", summary(alone), summary(spread), f"{ratio:.1f}×"])
    return table(["fit", "one process", "two ranks", "as long"], rows)
