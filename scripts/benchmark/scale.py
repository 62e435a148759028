"""The binary file, ten times the rows, and a quarter of the memory."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmark.harness import Bench, duration, table

PENALTY = ["-C", 0.1, "--no-intercept"]
ONE_STEP = ["--solver", "adam", "--epochs", 1, "--l2", 0]


def opening(bench: Bench) -> Iterator[list[str]]:
    for workload in ("gloss", "clicks-1m"):
        bench.measure([bench.build / "sparsefit", "convert", bench.file(workload), "-o", bench.file(workload, "bin")])
        text, binary = (
            bench.sparsefit("train", bench.file(workload, part), *ONE_STEP, repeats=3)["read"]
            for part in ("train", "bin")
        )
        yield [f"Open {workload} as a binary file", f"{duration(binary)}, {text / binary:.1f}× faster than its text"]


def streaming(bench: Bench) -> Iterator[list[str]]:
    model, data = bench.work / "model.json", bench.file("clicks-1m")
    bench.sparsefit("train", data, *ONE_STEP, "-o", model, repeats=1)
    for command, flags in (("predict", ["-o", "/dev/null"]), ("evaluate", [])):
        once, five = (
            bench.measure([bench.build / "sparsefit", command, model, *[data] * n, *flags])[2] for n in (1, 5)
        )
        yield [f"`{command}` on 1 and on 5 million click rows", f"{once:.0f} MB and {five:.0f} MB"]


def capped(bench: Bench, cap: int, arguments: list[object]) -> tuple[dict[str, Any], str]:
    """Train in a new control group, which counts the page cache. Without the right to make one, use --memory."""
    own = next((line for line in Path("/proc/self/cgroup").read_text().splitlines() if ":memory:" in line), "")
    group = Path(f"/sys/fs/cgroup/memory{own.rpartition(':')[2]}/sparsefit-benchmark")
    try:
        group.mkdir()
    except OSError:
        return bench.sparsefit(*arguments, "--memory", cap, repeats=1), "`--memory`, which leaves the page cache free"
    try:
        (group / "memory.limit_in_bytes").write_text(str(cap))
        with Path(str(arguments[1])).open() as data:
            os.fsync(data.fileno())
            os.posix_fadvise(data.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        command = [
            "sh",
            "-c",
            'echo $$ >"$0/cgroup.procs" && exec "$@"',
            group,
            bench.build / "sparsefit",
            *arguments,
            "--json",
        ]
        return json.loads(bench.measure(command)[0]), "a control group that counts the page cache"
    finally:
        group.rmdir()


def many_rows(bench: Bench) -> Iterator[list[str]]:
    """Ten copies of the rows at a tenth of C have the same optimum."""
    large = bench.file("clicks-10m", "bin")
    _, seconds, megabytes = bench.measure(
        [bench.build / "sparsefit", "convert", *[bench.file("clicks-1m")] * 10, "-o", large]
    )
    size = large.stat().st_size
    yield [
        "Convert 10 million click rows (3.5 GB of text)",
        f"{duration(seconds)} in {megabytes:.0f} MB, to {size / 1e9:.2f} GB",
    ]
    arguments: list[object] = ["train", large, "-C", 0.01, "--no-intercept"]
    small, whole = (
        bench.sparsefit("train", bench.file("clicks-1m", "bin"), *PENALTY, repeats=1),
        bench.sparsefit(*arguments, repeats=1),
    )
    per_pass = whole["seconds"]["fit"] / whole["passes"] / (small["seconds"]["fit"] / small["passes"])
    yield [
        "Ten times the rows",
        f"{per_pass:.1f}× the time per pass, {whole['megabytes'] / small['megabytes']:.1f}× the memory",
    ]
    paged, means = capped(bench, size // 4, arguments)
    for name, report in (("in memory", whole), (f"in {size / 4e6:.0f} MB, capped by {means}", paged)):
        slowdown = report["seconds"]["fit"] / whole["seconds"]["fit"]
        result = f"{report['status']} at {report['objective']:.9f} by `{report['solver']}`"
        result += f", {report['iterations']} iterations"
        yield [f"Those rows {name}", f"{result}, {duration(report['seconds']['fit'])} ({slowdown:.1f}×)"]


def run(bench: Bench) -> str:
    parts = (opening, streaming, many_rows)
    return table(["job", "result"], [row for part in parts for row in part(bench)])
