#!/usr/bin/env python3
"""Check that two builds give the same model bytes, exit codes and reports, apart from their times.

Build both with one compiler and run this on one machine, since the last bits depend on both. It also fails if one of
the Newton systems never ran in the new build.
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from shaped_problems import PROBLEMS, correlated_columns, labels_for, systems_in, words, write_libsvm

SAMPLES = Path(__file__).resolve().parents[1] / "data"
SOLVERS = ["auto", "gd", "prox", "lbfgs", "adam", "newton", "cd", "dual-cd"]
PENALTIES = ["-C 3", "-C 1 --l1-ratio 1", "-C 1 --l1-ratio 0.5", "--l2 0"]
SMALL = ["binary --loss logistic", "multiclass --loss logistic", "regression --loss squared"]
PIECEWISE = [
    "regression --loss huber --delta 0.5",
    "regression --loss quantile --quantile 0.8",
    "binary --loss squared-hinge",
    "binary --loss hinge",
]
LOG_LINKS = ["counts --loss poisson", "counts --loss tweedie --power 1.3", "amounts --loss gamma"]
RULES = ["--penalty-factors factors", "--limits limits", "--offsets offsets --row-weights weights"]
# Beyond their gaps, two objectives may differ by this share of the null model's.
ROUNDING = 1e-12


@dataclass
class Case:
    words: str
    program: str = "sparsefit"
    environment: dict[str, str] = field(default_factory=dict)


@dataclass
class Outcome:
    code: int
    report: dict[str, Any]
    model: bytes
    systems: set[str]


def write_data() -> None:
    """Small samples miss the paths that cut the work into parts, so most of these are larger."""
    for name in ("binary", "multiclass", "regression"):
        shutil.copy(SAMPLES / f"{name}.train.svm", name)
    shutil.copy(SAMPLES / "customers.csv", ".")
    random = np.random.default_rng(0)
    for name, shape, classes, values in [
        ("ones", (20_000, 3000, 50), 2, [1]),
        ("floats", (12_000, 2000, 50), 3, np.arange(1, 9) / 4),
        ("doubles", (12_000, 60, 50), 0, 100 * random.random(1000)),
        ("wide", (3000, 100_000, 50), 12, [1]),
        ("interpolated", (300, 20_000, 50), 0, np.arange(1, 100) / 100),
        ("tiny", (30, 5, 5), 3, random.random(100)),
        ("short", (1000, 10_000, 10), 2, [1]),
    ]:
        x = words(*shape)
        x.data = random.choice(np.asarray(values), x.nnz)
        write_libsvm(name, x, labels_for(x, classes))
    x = correlated_columns(800, 20)
    means = np.exp(labels_for(x, 0) / 4)
    write_libsvm("counts", x, random.poisson(means))
    write_libsvm("amounts", x, random.gamma(2, means))
    write_libsvm("multilabel", x, np.array([f"{a},{b + 3}" for a, b in zip(labels_for(x, 3), labels_for(x, 2))]))
    for name, problem in PROBLEMS.items():
        write_libsvm(name.replace(" ", "-"), *problem.make())


def write_side_files(old: Path) -> None:
    Path("weights").write_text("1\n0\n2.5\n0.1\n" * 200)
    Path("offsets").write_text("0.3\n-0.2\n0\n0.1\n0.5\n" * 160)
    Path("factors").write_text("1 0\n2 4\n5 0.1\n")
    Path("limits").write_text("1 -0.1 0.3\n2 0 inf\n3 -inf -0.07\n4 0.13 0.13\n")
    commands = ["convert ones -o paged", "train binary --loss logistic --solver adam --checkpoint saved"]
    commands += [f"train {data} -C 0.01 -o prior{index}" for index, data in enumerate(SMALL + PIECEWISE + LOG_LINKS)]
    for command in commands:
        subprocess.run([old / "sparsefit", *command.split()], check=True, capture_output=True)


def solver_cases() -> Iterator[Case]:
    extras = ["", "--no-intercept", "--standardize --row-weights weights"]
    for data, solver, penalty, extra in itertools.product(SMALL, SOLVERS, PENALTIES, extras):
        yield Case(f"train {data} --solver {solver} {penalty} {extra} --max-iterations 40")
    large = [f"{data} --loss logistic" for data in ("ones", "floats", "wide", "paged --memory 2M")]
    combinations = itertools.product([*large, "doubles --loss squared"], SOLVERS, PENALTIES[:2])
    for index, (data, solver, penalty) in enumerate(combinations):
        environment = {"SPARSEFIT_SIMD": "off"} if index % 3 == index % 2 else {}
        command = f"train {data} --solver {solver} {penalty} --max-iterations 5 --threads {(1, 2, 7)[index % 3]}"
        yield Case(command, environment=environment)
    yield Case("train interpolated --loss squared -C 1000 --l1-ratio 1")
    yield Case(f"train {SMALL[0]} -C 5 --init prior0 --class-weight balanced")
    yield Case(f"train {SMALL[0]} --solver adam --epochs 20 --checkpoint STATE --resume")
    for data, ratio in itertools.product([*SMALL, PIECEWISE[0], LOG_LINKS[0]], (0, 1)):
        yield Case(f"cv {data} --l1-ratio {ratio} --points 8")


def objective_cases() -> Iterator[Case]:
    for data, penalty in itertools.product(PIECEWISE + LOG_LINKS, PENALTIES):
        for solver in ("auto", "lbfgs", "dual-cd", "interior"):
            yield Case(f"train {data} {penalty} --solver {solver} --max-iterations 200")
    for index, data in enumerate(SMALL + PIECEWISE + LOG_LINKS):
        own = [*RULES[: 2 if "multiclass" in data else 3], f"--prior prior{index}"]
        for rules, penalty in itertools.product([*own, " ".join(own), "--nonnegative"], PENALTIES[:2]):
            yield Case(f"train {data} {penalty} {rules}")
    per_label = ["multiclass --loss logistic --multiclass ovr", "multiclass --loss hinge"]
    for data, penalty in itertools.product([*per_label, "multilabel --loss logistic --multilabel"], PENALTIES[:2]):
        yield Case(f"train {data} {penalty}")
        yield Case(f"train {data} {penalty} --class-weight balanced --unpenalized 1")


def data_cases() -> Iterator[Case]:
    table = "customers.csv --loss logistic --target churned --ignore id --standardize"
    for text, penalty in itertools.product(["", "--ngrams 2", "--hash-bits 6"], PENALTIES[:3]):
        yield Case(f"train {table} --text comment {text} {penalty}")
    for name, problem in PROBLEMS.items():
        yield Case(f"train {name.replace(' ', '-')} {' '.join(problem.flags())}")
    for data, loss, penalty in itertools.product(
        ["block", "row-space", "fields"], ["logistic", "squared"], ["-C 10", "-C 10 --l1-ratio 1"]
    ):
        yield Case(f"train {data} --loss {loss} {penalty} --no-intercept")


def device_cases() -> Iterator[Case]:
    for solver in ("lbfgs", "newton", "adam"):
        yield Case(f"train floats --loss logistic --solver {solver} --max-iterations 5", "sparsefit-mpi")
        for data in ("tiny --loss logistic", "tiny --loss squared", "short --loss logistic"):
            yield Case(f"train {data} --solver {solver} --device cuda --max-iterations 3", "sparsefit-sim")
    yield Case("train fields --loss logistic --l2 1e-5", "sparsefit-mpi")
    yield Case("train row-space --loss squared --solver newton --device cuda --max-iterations 1", "sparsefit-sim")


def without_times(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_times(item) for key, item in value.items() if key != "seconds"}
    return [without_times(item) for item in value] if isinstance(value, list) else value


def run(build: Path, case: Case, number: int) -> Outcome:
    """Each case has outputs of its own, so that several can run at once."""
    model, state = Path(f"model{number}"), shutil.copy("saved", f"state{number}")
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"] if case.program.endswith("mpi") else []
    arguments = [*case.words.replace("STATE", state).split(), "--json", "-v", "-o", str(model)]
    done = subprocess.run(
        [*launcher, build / case.program, *arguments], capture_output=True, text=True, env=os.environ | case.environment
    )
    written = model.read_bytes() if model.exists() else b""
    model.unlink(missing_ok=True)
    return Outcome(done.returncode, without_times(json.loads(done.stdout or "{}")), written, systems_in(done.stderr))


def difference_in_bytes(old: Outcome, new: Outcome) -> str:
    parts = [key for key in old.report | new.report if old.report.get(key) != new.report.get(key)]
    return ", ".join(["exit code"] * (old.code != new.code) + ["model"] * (old.model != new.model) + parts)


def difference_in_objectives(old: Outcome, new: Outcome) -> str:
    """Each fit puts the optimum between its objective and that less its gap, and the two ranges must meet."""
    if new.code != old.code and not (old.code == 3 and new.code == 0):
        return f"exit code {old.code}, then {new.code}"
    if not old.report:
        return ""
    fits = [outcome.report.get("refit", outcome.report) for outcome in (old, new)]
    values = [fit["objective"] for fit in fits]
    slack = ROUNDING * max(entry["objective"] for entry in fits[0].get("history", fits))
    floor = max(fit["objective"] * (1 - fit["gap"]) for fit in fits)
    return "" if floor <= min(values) + slack else f"objective {values[0]}, then {values[1]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs=2, type=lambda path: Path(path).resolve(), help="the old and the new folder")
    parser.add_argument("--objectives", action="store_true", help="only require objectives to agree within their gaps")
    arguments = parser.parse_args()
    difference = difference_in_objectives if arguments.objectives else difference_in_bytes
    cases = [*solver_cases(), *objective_cases(), *data_cases(), *device_cases()]
    usable = [case for case in cases if all((build / case.program).exists() for build in arguments.builds)]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        os.chdir(folder)
        write_data()
        write_side_files(arguments.builds[0])
        pairs = list(pool.map(lambda n: [run(build, usable[n], n) for build in arguments.builds], range(len(usable))))
    differing = [(case, what) for case, pair in zip(usable, pairs) if (what := difference(*pair))]
    for case, what in differing:
        print(f"differs in {what}: {case.program} {case.words}")
    # Only a named solver may refuse a case. Otherwise both builds would agree on a mistake in this script.
    idle = [case for case, (_, new) in zip(usable, pairs) if not new.report and "--solver" not in case.words]
    for case in idle:
        print("fitted nothing:", case.words)
    refused = sum(not new.report for _, new in pairs)
    print(f"{len(usable) - len(differing)} of {len(usable)} cases agree; {refused} are refusals")
    if len(usable) < len(cases):
        print("skipped for want of", *sorted({case.program for case in cases if case not in usable}))
    uses = Counter(name for _, new in pairs for name in new.systems)
    # Only a fit on a GPU leaves its preconditioner to the host.
    expected = [*PROBLEMS, *["host"] * any(case.program == "sparsefit-sim" for case in usable)]
    for name in dict.fromkeys([*expected, *uses]):
        print(f"{name}: {f'ran in {uses[name]}' if uses[name] else 'NEVER RAN'}")
    sys.exit(bool(differing or idle) or not all(uses[name] for name in expected))


if __name__ == "__main__":
    main()
