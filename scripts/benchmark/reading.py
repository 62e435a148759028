"""Reading tables: against pandas, as they grow, and a row of a frame at a time."""

import importlib
import statistics
import sys
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from benchmark.harness import Bench, duration, table, timed
from benchmark.pipelines import flights

SIZES = {"rows": 200_000, "columns": 10, "levels": 100}
# What is varied, with the sizes that it starts from.
GROWTHS = {"rows": SIZES, "columns": {"rows": 100, "columns": 9_000, "levels": 3}, "levels": SIZES | {"levels": 20_000}}


def made_up(path: Path, rows: int, columns: int, levels: int) -> Path:
    """Half of the columns are numbers, and half categories."""
    random = np.random.default_rng(0)
    numbers = pl.DataFrame(random.normal(size=(rows, columns // 2 + 1)).round(3)).rename({"column_0": "y"})
    words = pl.DataFrame(random.integers(levels, size=(rows, columns // 2)), [f"c{k}" for k in range(columns // 2)])
    numbers.hstack(words.select(("level " + pl.all().cast(pl.String)).name.keep())).write_csv(path)
    return path


def costs(bench: Bench, sizes: dict[str, int]) -> np.ndarray:
    """The seconds and megabytes of reading for a fit, and of predicting."""
    data, model = made_up(bench.work / "made-up.csv", **sizes), bench.work / "made-up.json"
    program = bench.build / "sparsefit"
    bench.measure([program, "train", data, "--target", "y", "--solver", "gd", "--max-iterations", 1, "-o", model])
    commands = [["inspect", data, "--target", "y"], ["predict", model, data]]
    found = [np.min([bench.measure([program, *words])[1:] for _ in range(bench.repeats)], axis=0) for words in commands]
    model.unlink()
    return np.concatenate(found)


def one_row(bench: Bench, words: int) -> str:
    sys.path.insert(0, str(bench.build / "python"))
    sparsefit: Any = importlib.import_module("sparsefit")
    rows = pd.read_csv(Path(__file__).parents[2] / "data" / "customers.csv").sample(
        words // 20, replace=True, random_state=0
    )
    rows["comment"] = [" ".join(f"w{first + k}" for k in range(20)) for first in range(0, words, 20)]
    data, model = bench.work / "words.csv", bench.work / "words.json"
    rows.to_csv(data, index=False)
    bench.sparsefit("train", data, "--target", "churned", "--text", "comment", "--ignore", "id", "-o", model, repeats=1)
    loaded = sparsefit.load(model)

    def seconds(row: Any) -> str:
        return duration(statistics.median(timeit.repeat(lambda: loaded.predict_proba(row), number=1, repeat=1000)))

    return f"{seconds(pd.read_csv(data)[:1])} from pandas, {seconds(pl.read_csv(data)[:1])} from polars"


def run(bench: Bench) -> str:
    rows, flags = flights()
    data = bench.work / "flights.csv"
    rows.to_csv(data, index=False)
    ours = bench.sparsefit("train", data, "--target", "label", *flags, "--max-iterations", 1)["read"]
    _, theirs = timed(lambda: pd.read_csv(data), bench.repeats)
    lines = [
        [
            "Reading and encoding flights; `read_csv` alone",
            f"{duration(ours)}; {duration(theirs)}: {theirs / ours:.1f}×",
        ]
    ]
    lines += [[f"A row of a frame, with {words:,} words", one_row(bench, words)] for words in (2_000, 1_000_000)]
    for key, sizes in GROWTHS.items():
        ratios = costs(bench, sizes | {key: 10 * sizes[key]}) / costs(bench, sizes)
        text = "reading {:.1f}× the time and {:.1f}× the memory; predicting {:.1f}× and {:.1f}×".format(*ratios)
        lines.append([f"Ten times {sizes[key]:,} {key}", text])
    return table(["work", "result"], lines)
