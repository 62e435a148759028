"""`train` on flights as Parquet, against its CSV file."""

import pyarrow.csv
import pyarrow.parquet

from benchmark.harness import Bench, duration, table
from benchmark.pipelines import flights


def run(bench: Bench) -> str:
    rows, some = flights()
    text, parquet = bench.work / "flights.csv", bench.work / "flights.parquet"
    rows.to_csv(text, index=False)
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(text), parquet)
    lines = []
    for columns, flags in (
        ("All but the delay", ["--ignore", "arr_delay"]),
        ("Those known before the departure", some),
    ):
        cells = []
        for data in (text, parquet):
            best = bench.sparsefit("train", data, "--target", "label", *flags, "-o", bench.work / "flights.json")
            cells.append(f"{duration(best['wall'])} ({duration(best['read'])} to read), {best['megabytes']:.0f} MB")
        lines.append([columns, *cells])
    return table(["columns", "CSV", "Parquet"], lines)
