"""What every benchmark section needs: the files, the program and a table."""

import json
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.datasets import load_svmlight_file


@dataclass(frozen=True)
class Bench:
    build: Path
    work: Path
    repeats: int
    pictures: Path = Path()
    more_data: Sequence[Path] = ()
    tables: Sequence[str] = ()

    def file(self, workload: str, part: str = "train") -> Path:
        return self.work / f"{workload}.{part}"

    def load(self, workload: str, part: str = "train") -> tuple[Any, np.ndarray]:
        """The matrix, whose column j is id j + 1, and the labels; cached, because scikit-learn reads slowly."""
        matrix, labels = self.file(workload, f"{part}.npz"), self.file(workload, f"{part}.npy")
        if not labels.exists():
            x, y = load_svmlight_file(self.file(workload, part), zero_based=False)
            x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
            sp.save_npz(matrix, x, compressed=False)
            np.save(labels, y)
        return sp.load_npz(matrix), np.load(labels)

    def measure(self, command: Sequence[object]) -> tuple[str, float, float]:
        """Return a command's output, wall seconds and peak megabytes."""
        peak = self.work / f"peak-{threading.get_ident()}.txt"
        start = time.perf_counter()
        done = subprocess.run(["time", "-f", "%M", "-o", peak, *map(str, command)], capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode not in (0, 3):
            raise RuntimeError(f"{command} failed: {done.stderr}")
        kibibytes = int(peak.read_text().split()[-1])
        peak.unlink()
        return done.stdout, seconds, kibibytes * 1024 / 1e6

    def sparsefit(self, *arguments: object, repeats: int | None = None) -> dict[str, Any]:
        """The JSON report of the fastest fit, with the least `wall` and `read` seconds and `megabytes` of any."""
        reports = []
        for _ in range(repeats or self.repeats):
            output, wall, megabytes = self.measure([self.build / "sparsefit", *arguments, "--json", "--quiet"])
            report = json.loads(output)
            reports.append(report | {"wall": wall, "megabytes": megabytes, "read": report["seconds"]["read"]})
        best: dict[str, Any] = min(reports, key=lambda report: report["seconds"]["fit"])
        return best | {key: min(report[key] for report in reports) for key in ("wall", "read", "megabytes")}


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[Any, float]:
    """The result and the least seconds of several calls."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
