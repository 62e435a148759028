"""Runs the real program for the tests."""

import json
import os
import random
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SPARSEFIT_BUILD", ROOT / "build")).resolve()
SPARSEFIT = BUILD / "sparsefit"
BINARY, MULTICLASS, REGRESSION = (
    ROOT / "data" / f"{name}.train.svm" for name in ("binary", "multiclass", "regression")
)
CUSTOMERS, NEW_CUSTOMERS = ROOT / "data" / "customers.csv", ROOT / "data" / "new.csv"


def held_out(sample):
    return sample.with_name(sample.name.replace("train", "test"))


def run(*arguments, code=0, stdin=b"", program=SPARSEFIT, **keywords):
    """Check the exit code, which may be a tuple of choices, and return the process with its output decoded."""
    done = subprocess.run([program, *map(str, arguments)], input=stdin, capture_output=True, timeout=300, **keywords)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode in (code if isinstance(code, tuple) else (code,)), done.stderr
    return done


def report(*arguments, **keywords):
    return json.loads(run(*arguments, "--json", **keywords).stdout)


def train(*arguments, **keywords):
    """Return the report and the model, which is left in model.json."""
    result = report("train", *arguments, "-o", "model.json", **keywords)
    return result, json.loads(Path("model.json").read_text())


def model_bytes(*arguments, **keywords):
    run("train", *arguments, "-o", "model.json", **keywords)
    return Path("model.json").read_bytes()


def write(content, name="data.svm"):
    if isinstance(content, dict):
        content = json.dumps(content)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def write_clicks(rows, features=20_000, classes=2, name="clicks.svm", value=lambda generator: 1):
    """Sparse data with skewed ids, large enough to be cut into parts for the threads."""
    generator = random.Random(1)
    lines = []
    for _ in range(rows):
        ids = sorted({int(features ** generator.random()) for _ in range(24)})
        label = (sum(j % 3 == 0 for j in ids) + generator.randrange(4)) * classes // 16 % classes
        lines.append(f"{label}" + "".join(f" {j}:{value(generator)}" for j in ids) + "\n")
    return write("".join(lines), name)


def write_fields(rows, sizes=(6, 24, 600, 701), scatters_ids=False):
    """One-hot fields, of which the small ones nest in a large one."""
    generator = random.Random(2)
    ids = generator.sample(range(1, 10**6), sum(sizes)) if scatters_ids else range(1, 1 + sum(sizes))
    lines = []
    for _ in range(rows):
        draw = generator.randrange(10**9)
        columns = [sum(sizes[:field]) + draw % size for field, size in enumerate(sizes)]
        label = int(sum(j % 3 for j in columns) + generator.gauss(0, 2) > 4)
        lines.append(f"{label}" + "".join(f" {ids[j]}:1" for j in columns) + "\n")
    return write("".join(lines), "fields.svm")
