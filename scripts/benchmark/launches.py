"""What the GPU's code asks of a card, as the interpreter counts it. Nothing here is a time."""

import os
import subprocess
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from benchmark.harness import Bench, table
from make_workloads import write_libsvm

ROWS, BATCH_SIZE, EPOCHS = 1024, 32, 2
ADAM = ["--solver", "adam", "--batch-size", BATCH_SIZE, "--epochs", 1000, "--max-iterations"]


def write_data(bench: Bench, name: str, columns: int, fill: float, classes: int) -> Path:
    random = np.random.default_rng(0)
    chances = np.minimum(fill / np.mean(1 / np.arange(10, columns + 10)) / np.arange(10, columns + 10), 1)
    x = random.normal(size=(ROWS, columns)) * (random.random((ROWS, columns)) < (chances if fill < 1 else 1))
    labels = (x @ random.normal(size=(columns, classes)) + random.gumbel(size=(ROWS, classes))).argmax(axis=1)
    write_libsvm(path := bench.file(f"launches-{name}"), sp.csr_matrix(x), labels)
    return path


def count(bench: Bench, *arguments: object, command: str = "train") -> dict[str, int]:
    parts = [str(part) for part in (bench.build / "sparsefit-sim", command, *arguments, "--device", "cuda")]
    log = subprocess.run(parts, capture_output=True, text=True, env=os.environ | {"PTXSIM_COUNTS": "1"}).stderr
    return {key: int(value) for key, value in (pair.split("=") for pair in log.split("counts: ")[1].split())}


def row(job: str, counts: dict[str, int], share: int = 1) -> list[str]:
    kilobytes = [f"{counts[key] / share / 1000:,.1f} kB" for key in ("uploaded", "downloaded")]
    return [job, f"{counts['launches'] / share:.4g}", *kilobytes, f"{counts['instructions'] / counts['slots']:.0%}"]


def run(bench: Bench) -> str:
    rows = []
    for name, columns, fill, classes in (
        ("sparse", 3000, 0.005, 2),
        ("12 classes", 3000, 0.005, 12),
        ("dense", 40, 1, 2),
    ):
        data = write_data(bench, name.replace(" ", "-"), columns, fill, classes)
        rows.append(
            row(
                f"{name}: a fit of 5 `lbfgs` iterations", count(bench, data, "--solver", "lbfgs", "--max-iterations", 5)
            )
        )
        if fill < 1:
            short, long = (count(bench, data, *ADAM, epochs) for epochs in (1, 1 + EPOCHS))
            steps = {key: long[key] - short[key] for key in long}
            rows.append(
                row(f"{name}: an Adam step, with its share of the epoch's work", steps, EPOCHS * ROWS // BATCH_SIZE)
            )
    search = ["--solver", "lbfgs", "--max-iterations", 1, "--folds", 3, "--values", "0.1,1,10"]
    rows.append(
        row(
            "sparse: `cv` with ten such fits of one iteration",
            count(bench, bench.file("launches-sparse"), *search, command="cv"),
        )
    )
    return table(["job", "launches", "to the card", "from it", "active lanes"], rows)
