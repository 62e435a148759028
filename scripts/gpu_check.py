"""Check and time the CUDA back end on a real card, from the folder that bundle_gpu_check.sh makes."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ENVIRONMENT = os.environ | {"LD_LIBRARY_PATH": f"{HERE / 'lib'}:{os.environ.get('LD_LIBRARY_PATH', '')}"}
SMALL_TESTS = "both products match the reference for short*,Adam follows the reference step*,Adam handles*,dots*"


def run(*command: object, seconds: int = 120) -> str:
    """Return the output. Any failure ends the check, and so does a skip, which exits with 77."""
    done = subprocess.run(list(map(str, command)), env=ENVIRONMENT, capture_output=True, text=True, timeout=seconds)
    if done.returncode != 0:
        sys.exit(f"FAILED with code {done.returncode}: {command}\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return done.stdout


def write_data(path: Path, rows: int, valued: bool) -> Path:
    """Rows of 40 fields with Zipf-like values: one-hot like a click log, or with values like text."""
    generator = random.Random(1)
    sizes = [int(4 * 1.31**field) for field in range(40)]
    starts = [sum(sizes[:field]) for field in range(40)]
    with path.open("w") as out:
        for _ in range(rows):
            ids = [start + int((size + 1) ** generator.random()) for start, size in zip(starts, sizes)]
            label = int(sum(feature % 3 == 0 for feature in ids) + generator.gauss(0, 3) > 13)
            value = f"{generator.uniform(0.05, 0.3):.3f}" if valued else "1"
            out.write(f"{label} " + f":{value} ".join(map(str, ids)) + f":{value}\n")
    return path


def sanitize() -> dict[str, str]:
    sanitizer = shutil.which("compute-sanitizer", path=f"{HERE / 'sanitizer'}:{os.environ['PATH']}:/usr/local/cuda/bin")
    if sanitizer is None:
        return {"not run": "compute-sanitizer is neither in the bundle nor on this machine"}
    tools = ("memcheck", "racecheck", "synccheck")
    command = ("--error-exitcode", 1, HERE / "gpu-tests", SMALL_TESTS)
    return {tool: run(sanitizer, "--tool", tool, *command, seconds=60).splitlines()[-1] for tool in tools}


def crossover(data: Path, sizes: list[int], solvers: list[str], epochs: int) -> list[dict[str, Any]]:
    """Fit seconds on each device, which include starting CUDA, for the first rows of the data."""
    lines = data.read_text().splitlines(keepends=True)
    entries = []
    for rows in sizes:
        part = data.with_suffix(".part")
        part.write_text("".join(lines[:rows]))
        for solver in solvers:
            entry: dict[str, Any] = {"rows": rows, "solver": solver}
            for device in ("cpu", "cuda", "auto"):
                flags = ["--solver", solver, "--device", device, "-C", 0.01, "--epochs", epochs, "--json"]
                entry[device] = json.loads(run(HERE / "sparsefit", "train", part, *flags))["seconds"]["fit"]
            entries.append(entry | {"auto over better": entry["auto"] / min(entry["cpu"], entry["cuda"])})
    return entries


def summarise(sweep: list[dict[str, Any]], peers: dict[str, Any]) -> dict[str, float]:
    copy = next(entry for entry in sweep if entry["kernel"] == "copy")
    summary = {}
    for entry in sweep:
        kernel = entry["kernel"]
        if entry.get("default"):
            summary[f"{kernel} over copy bandwidth"] = (
                entry["bytes"] / entry["seconds"] * copy["seconds"] / copy["bytes"]
            )
        is_usual_adam = entry.get("batch_size") == 1024 and entry["backward"] == "auto"
        if (entry.get("default") or is_usual_adam) and kernel in peers:
            summary[f"{kernel} speed-up over its peer"] = peers[kernel] / entry["seconds"]
    return summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("gpu-check.json"))
    parser.add_argument(
        "--rehearse", action="store_true", help="tiny sizes for the interpreter; no sanitizer, no peers"
    )
    arguments = parser.parse_args()
    rehearse, start = arguments.rehearse, time.monotonic()
    result: dict[str, Any] = {"sweep": {}, "peers": {}, "summary": {}}

    def record(section: str, value: object) -> None:
        result[section] = value
        arguments.output.write_text(json.dumps(result, indent=1))
        print(f"[{time.monotonic() - start:4.0f} s] {section}: {json.dumps(value)}", flush=True)

    record("tests", run(HERE / "gpu-tests", *(["a dot keeps*"] if rehearse else [])).strip().splitlines()[-1])
    with tempfile.TemporaryDirectory() as folder:
        for name, valued in (("text", True), ("clicks", False)):
            data = write_data(Path(folder) / name, 12 if rehearse else 1_000_000, valued)
            lines = run(HERE / "sparsefit-gpu-sweep", data, 1 if rehearse else 50).splitlines()
            result["sweep"][name] = [json.loads(line) for line in lines]
            result["peers"][name] = {} if rehearse else json.loads(run(sys.executable, HERE / "gpu_peers.py", data))
            record("summary", result["summary"] | {name: summarise(result["sweep"][name], result["peers"][name])})
        sizes = [12] if rehearse else [10_000, 100_000, 300_000, 1_000_000]
        record("crossover", crossover(data, sizes, ["lbfgs", "adam", "auto"], 1 if rehearse else 10))
    if not rehearse:
        record("sanitizer", sanitize())


if __name__ == "__main__":
    main()
