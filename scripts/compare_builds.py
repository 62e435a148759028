#!/usr/bin/env python3
"""Check that two builds give the same model bytes, exit codes and reports, apart from their times.

Build both with one compiler and run this on one machine, since the last bits depend on both.
"""

import argparse
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SAMPLES = Path(__file__).resolve().parents[1] / "data"
SOLVERS = ["auto", "gd", "prox", "lbfgs", "adam", "newton", "cd", "dual-cd"]
PENALTIES = ["-C 3", "--l1-ratio 1", "--l1-ratio 0.5", "--l2 0"]


@dataclass
class Case:
    words: str
    program: str = "sparsefit"
    environment: dict[str, str] = field(default_factory=dict)


def write_rows(name: str, rows: int, features: int, classes: int, value: Callable[[random.Random], float]) -> None:
    generator = random.Random(1)
    with Path(name).open("w") as file:
        for _ in range(rows):
            ids = sorted({int(features ** generator.random()) for _ in range(30)})
            score = sum(j % 3 == 0 for j in ids) + 4 * generator.random()
            label = int(score) % classes if classes else score
            print(label, *(f"{j}:{value(generator)}" for j in ids), file=file)


def write_inputs(old: Path) -> None:
    """Small samples miss the paths that cut the work into parts, so most of these are larger."""
    for name in ("binary", "multiclass", "regression"):
        shutil.copy(SAMPLES / f"{name}.train.svm", name)
    Path("weights").write_text("1\n0\n2.5\n0.1\n" * 200)
    write_rows("ones", 20_000, 3000, 2, lambda _: 1)
    write_rows("floats", 12_000, 2000, 3, lambda generator: generator.randrange(1, 9) / 4)
    write_rows("doubles", 12_000, 60, 0, lambda generator: 100 * generator.random())
    write_rows("wide", 3000, 100_000, 12, lambda _: 1)
    write_rows("interpolated", 500, 20_000, 0, lambda generator: generator.randrange(1, 100) / 100)
    write_rows("tiny", 30, 5, 3, lambda generator: generator.random())
    for words in ("convert ones -o paged", "train binary -o start", "train binary --solver adam --checkpoint saved"):
        subprocess.run([old / "sparsefit", *words.split()], check=True, capture_output=True)


def cases() -> Iterator[Case]:
    small = ["binary", "multiclass", "regression --loss squared"]
    extras = ["", "--no-intercept", "--standardize --row-weights weights"]
    for data, solver, penalty, extra in itertools.product(small, SOLVERS, PENALTIES, extras):
        yield Case(f"train {data} --solver {solver} {penalty} {extra} --max-iterations 40")
    large = ["ones", "floats", "doubles --loss squared", "wide", "paged --memory 2M"]
    for index, (data, solver, penalty) in enumerate(itertools.product(large, SOLVERS, PENALTIES[:2])):
        environment = {"SPARSEFIT_SIMD": "off"} if index % 5 == 0 else {}
        words = f"train {data} --solver {solver} {penalty} --max-iterations 5 --threads {(1, 2, 7)[index % 3]}"
        yield Case(words, environment=environment)
    yield Case("train interpolated --loss squared -C 1000 --l1-ratio 1")
    yield Case("train binary -C 5 --init start --class-weight balanced")
    yield Case("train binary --solver adam --epochs 20 --checkpoint state --resume")
    for data, ratio in itertools.product(small, (0, 1)):
        yield Case(f"cv {data} --l1-ratio {ratio}")
    for solver in ("lbfgs", "newton", "adam"):
        yield Case(f"train floats --solver {solver} --max-iterations 5", "sparsefit-mpi")
        for data in ("tiny", "tiny --loss squared", "ones-head"):
            yield Case(f"train {data} --solver {solver} --device cuda --max-iterations 3", "sparsefit-sim")


def without_times(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_times(item) for key, item in value.items() if key != "seconds"}
    return [without_times(item) for item in value] if isinstance(value, list) else value


def outcome(build: Path, case: Case) -> tuple[int, Any, bytes]:
    shutil.copy("saved", "state")
    model = Path("model")
    model.unlink(missing_ok=True)
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"] if case.program.endswith("mpi") else []
    command = [*launcher, str(build / case.program), *case.words.split(), "--json", "-o", "model"]
    done = subprocess.run(command, capture_output=True, env=os.environ | case.environment)
    return done.returncode, without_times(json.loads(done.stdout or "0")), model.read_bytes() if model.exists() else b""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs=2, type=lambda path: Path(path).resolve(), help="the old and the new folder")
    old, new = parser.parse_args().builds
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_inputs(old)
        Path("ones-head").write_text("".join(f"{row % 2} {row % 3}:1 {3 + row % 5}:1\n" for row in range(30)))
        usable = [case for case in cases() if (old / case.program).exists() and (new / case.program).exists()]
        differing = [case for case in usable if outcome(old, case) != outcome(new, case)]
    for case in differing:
        print("differs:", case.program, case.words)
    print(f"{len(usable) - len(differing)} of {len(usable)} cases agree")
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
