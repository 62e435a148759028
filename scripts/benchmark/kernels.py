"""Turns the kernel benchmarks' timings into ratios."""

import json
import os
import subprocess

from benchmark.harness import Bench, duration, table


def least_seconds(bench: Bench) -> dict[str, float]:
    files = [str(bench.file(workload)) for workload in ("gloss", "clicks-1m")]
    flags = ["--benchmark_format=json", "--benchmark_repetitions=7", "--benchmark_min_time=0.03"]
    command = [str(bench.build / "sparsefit-bench"), *flags, "--benchmark_enable_random_interleaving=true", *files]
    seconds: dict[str, float] = {}
    for entry in json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["benchmarks"]:
        if entry["run_type"] == "iteration":
            name = entry["name"].removesuffix("/real_time")
            seconds[name] = min(seconds.get(name, float("inf")), entry["real_time"] / 1e9)
    return seconds


def run(bench: Bench) -> str:
    seconds = least_seconds(bench)
    pairs = [("Compensated sum of 2^26 doubles", "sum/compensated", "a plain vector sum", "sum/plain")]
    for name in ("gloss", "clicks-1m"):
        for product in ("forward", "backward"):
            job = f"{product.capitalize()} dot on {name}"
            pairs.append((job, f"{product}/{name}.train", "streaming the matrix", f"stream/{name}.train"))
    products = [
        [job, duration(seconds[ours]), f"{floor}, {duration(seconds[base])}", f"{seconds[ours] / seconds[base]:.2f}"]
        for job, ours, floor, base in pairs
    ]

    cases = [name.split("/")[2:] for name in seconds if name.startswith("batch/auto/")]
    batches = []
    for case in sorted(cases, key=lambda case: (case[0], int(case[1]), int(case[2]))):
        times = [seconds["/".join(["batch", kind, *case])] for kind in ("prefix", "scan", "sort", "auto")]
        sizes = [f"1e{len(size) - 1}" for size in case[1:]]
        batches.append([case[0], *sizes, *(f"{t * 1e6:,.0f}" for t in times), f"{times[3] / min(times[1:3]):.2f}"])
    header = ["ids", "N", "K", "flags + prefix sum, µs", "scan", "sort", "auto", "auto ÷ better"]
    return (
        table([f"kernel, {os.cpu_count()} threads", "time", "floor", "ratio"], products) + "\n" + table(header, batches)
    )
