"""`train` on flights as Parquet, against its CSV file."""

import pyarrow.csv
import pyarrow.parquet

from benchmark.harness import Bench, duration, table
from benchmark.pipelines import flights


def run(bench: Bench) -> str:
    header, _, body = flights()[0].to_csv(index=False).partition("\n")
    text, parquet = bench.work / "all-flights.csv", bench.work / "all-flights.parquet"
    flags = ["--target", "label", "--ignore", "arr_delay", "-o", str(bench.work / "all-flights.json")]
    lines = []
    for copies in (1, 10):
        text.write_text(f"{header}\n{body * copies}")
        pyarrow.parquet.write_table(pyarrow.csv.read_csv(text), parquet)
        cells = []
        for data in (text, parquet):
            best = bench.sparsefit("train", data, *flags, "-C", 1 / copies, repeats=None if copies == 1 else 1)
            cells.append(f"{duration(best['wall'])} ({duration(best['read'])} to read), {best['megabytes']:.0f} MB")
            data.unlink()
        lines.append([f"{best['rows']:,}", *cells])
    return table(["rows", "CSV", "Parquet"], lines)
