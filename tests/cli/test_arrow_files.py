"""Parquet and Arrow files, and folders of them, give what the CSV file of their rows gives."""

import csv
import datetime as dt
import gzip
import io
import json
import os
import random
import shutil
from decimal import Decimal
from pathlib import Path

import pytest

from program import BINARY, SPARSEFIT, model_bytes, report, run, train, write

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

TARGET = ("--target", "y")
TOKYO = dt.timezone(dt.timedelta(hours=9))


def make_table(rows=300):
    """A column of each type, with nulls in all but the target."""
    generator = random.Random(1)
    start = dt.datetime(2021, 1, 1, tzinfo=TOKYO)

    def column(draw, kind):
        return pa.array([None if generator.random() < 0.1 else draw() for _ in range(rows)], kind)

    def word():
        return generator.choice(["Paris", "Zürich", 'a "b", c', "a name of over twelve bytes"])

    def decimal(digits, scale):
        return Decimal(generator.randrange(-(10**digits), 10**digits)).scaleb(-scale)

    return pa.table(
        {
            "real": column(generator.random, pa.float64()),
            "single": column(lambda: generator.randrange(1000) / 100, pa.float32()),
            "small": column(lambda: generator.randrange(-100, 100), pa.int8()),
            "a.b": column(lambda: generator.randrange(2**32), pa.uint32()),
            "price": column(lambda: decimal(6, 2), pa.decimal128(9, 2)),
            "exact": column(lambda: decimal(20, 18), pa.decimal128(38, 18)),
            "city": column(word, pa.string()),
            "large": column(word, pa.large_string()),
            "coded": column(word, pa.string()).dictionary_encode(),
            "flag": column(lambda: generator.random() < 0.5, pa.bool_()),
            "day": column(lambda: start.date() + dt.timedelta(generator.randrange(900)), pa.date32()),
            "when": column(lambda: start + dt.timedelta(0, generator.randrange(10**7)), pa.timestamp("ns", "+09:00")),
            "y": [generator.choice(["no", "yes"]) for _ in range(rows)],
        }
    )


def write_csv(table, name="rows.csv"):
    def spell(cell, kind):
        return f"{cell:.6g}" if kind == pa.float32() and cell is not None else cell

    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(table.column_names)
        writer.writerows(map(spell, row.values(), table.schema.types) for row in table.to_pylist())
    return name


def write_parquet(table, name="rows.parquet", **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, name, **options)
    return name


def write_arrow(table, start, rows, compression=None):
    with start("rows.arrow", table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table, rows)
    return "rows.arrow"


def assert_same_model(data, text, *flags):
    """Sums are cut at other rows, so the last digits may differ."""
    models = [model_bytes(*files, *TARGET, *flags, "--tol", 1e-12) for files in (data, text)]
    ours, theirs = (json.loads(model, parse_float=lambda _: 0) for model in models)
    assert ours["table"] == theirs["table"]
    margins = []
    for model in models:
        write(model, "model.json")
        margins.append([*map(float, run("predict", "model.json", *text, "--type", "margin").stdout.split())])
    assert margins[0] == pytest.approx(margins[1], abs=1e-6)


def refusal(*data, flags=TARGET, **keywords):
    message = run("train", *data, *flags, "-o", "refused.json", "--quiet", code=1, **keywords).stderr
    assert message.count("\n") == 1 and not Path("refused.json").exists()
    return message


WRITERS = {
    "parquet": write_parquet,
    "row groups": lambda table: write_parquet(table, row_group_size=7, compression="zstd"),
    "spark": lambda table: write_parquet(table, use_deprecated_int96_timestamps=True, store_schema=False),
    "feather": lambda table: write_arrow(table, pa.ipc.new_file, 128, "lz4"),
    "stream": lambda table: write_arrow(table, pa.ipc.new_stream, 1),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_each_type_in_each_format_is_read_as_its_text(writer):
    table = make_table()
    data, text = WRITERS[writer](table), write_csv(table)
    assert_same_model([data], [text])
    flags = ("--type", "probability")
    assert run("predict", "model.json", data, *flags).stdout == run("predict", "model.json", text, *flags).stdout


def test_the_files_of_pandas_and_polars():
    pl = pytest.importorskip("polars")
    table = make_table().select(["real", "city", "coded", "day", "y"])
    pl.from_arrow(table).write_ipc("views.arrow")
    assert_same_model(["views.arrow"], [write_csv(table)])
    pytest.importorskip("pandas")
    frame = table.to_pandas().dropna()
    frame.to_parquet("indexed.parquet")
    assert "__index_level_0__" in pq.read_schema("indexed.parquet").names
    frame.to_csv("indexed.csv")
    assert_same_model(["indexed.parquet"], ["indexed.csv"])


def test_every_command_takes_them():
    table = make_table()
    data, text = write_parquet(table), write_csv(table)
    run("train", text, *TARGET, "-o", "model.json")
    assert report("evaluate", "model.json", data) == report("evaluate", "model.json", text)
    assert report("inspect", data, *TARGET)["columns"] == report("inspect", text, *TARGET)["columns"]
    searches = [report("cv", file, *TARGET, "--folds", 3) for file in (data, text)]
    means = [[step["mean"] for step in search["path"]] for search in searches]
    assert means[0] == pytest.approx(means[1])
    checks = [train(text, *TARGET, "--validation", file)[0]["validation"] for file in (data, text)]
    assert checks[0] == checks[1]
    run("convert", data, *TARGET, "-o", "rows.bin")
    assert train("rows.bin")[0]["objective"] == pytest.approx(train(text, *TARGET)[0]["objective"])
    assert_same_model([data, text, data], [text, text, text])


def test_keep_copies_typed_cells():
    table = make_table(40)
    ids = [2**63 - 1 - row for row in range(40)]
    table = table.append_column("key", pa.array(ids)).append_column("wide", pa.array(ids, pa.decimal128(38, 0)))
    data = write_parquet(table)
    run("train", data, *TARGET, "--ignore", "key,wide", "-o", "model.json")
    printed = run("predict", "model.json", data, "--keep", "key,wide,real,exact,small,city,flag,day,when").stdout
    readers = {"key": int, "wide": int, "real": float, "exact": float, "small": int, "city": str}
    readers |= {"flag": {"True": True, "False": False}.get, "day": dt.date.fromisoformat}
    readers["when"] = lambda cell: dt.datetime.fromisoformat(cell).replace(tzinfo=dt.timezone.utc)
    lines = list(csv.DictReader(io.StringIO(printed)))
    table = table.set_column(5, "exact", pa.array([cell and float(cell) for cell in table["exact"].to_pylist()]))
    for name, read in readers.items():
        assert [read(line[name]) if line[name] else None for line in lines] == table[name].to_pylist()


def test_many_batches_keep_their_order_and_their_row_numbers():
    rows = 2 * 16384 + 2  # the last three rows lie in two batches
    columns = {"n": range(rows), "x": [row % 7 for row in range(rows)], "y": [row % 3 % 2 for row in range(rows)]}
    data = write_parquet(pa.table(columns), row_group_size=5000)
    assert model_bytes(data, *TARGET, "--threads", 1) == model_bytes(data, *TARGET, "--threads", 4)
    lines = run("predict", "model.json", data, "--keep", "n").stdout.split()[1:]
    assert [int(line.partition(",")[0]) for line in lines] == list(range(rows))
    columns["x"] = [row % 7 if row != 19_999 else float("inf") for row in range(rows)]
    assert "rows.parquet, row 20000: " in refusal(write_parquet(pa.table(columns)))


def test_only_the_columns_in_use_are_read():
    table = make_table().select(["city", "real", "y"]).add_column(0, "nested", [[{"a": 1, "b": [2]}] * 300])
    data = write_parquet(table, write_page_checksum=True)
    assert "the column 'nested' has the Arrow type '+s'" in refusal(data)
    chunk = pq.read_metadata(data).row_group(0).column(2)
    content = bytearray(Path(data).read_bytes())
    content[chunk.dictionary_page_offset + chunk.total_compressed_size - 5] ^= 1
    write(bytes(content), data)
    assert "checksum" in refusal(data, "--ignore", "nested")
    assert train(data, *TARGET, "--ignore", "nested,city")[0]["features"] == 2
    assert len(run("predict", "model.json", data).stdout.split()) == 300


def test_a_folder_is_its_files_in_order():
    table = make_table(120)
    table = table.set_column(6, "city", pa.array([None] * 10 + table["city"].to_pylist()[10:]))
    write_parquet(table.slice(0, 0).set_column(6, "city", pa.nulls(0)), "parts/part.0.parquet")
    write_parquet(table.slice(0, 10).set_column(6, "city", pa.nulls(10)), "parts/part.1.parquet")
    for part in range(1, 12):
        write_parquet(table.slice(10 * part, 10).select(table.column_names[::-1]), f"parts/part.{part + 1}.parquet")
    write("", "parts/_SUCCESS"), write("sum", "parts/.part.0.parquet.crc")
    write_parquet(table, "parts/_temporary/part.0.parquet")
    assert_same_model(["parts"], [write_csv(table)])
    assert run("predict", "model.json", "parts").stdout == run("predict", "model.json", "rows.csv").stdout


def test_folders_named_by_a_key_give_its_column():
    parts = []
    for year, place, folder in [(9, "a/b c", "a%2Fb%20c"), (9, "é", "é"), (10, None, "__HIVE_DEFAULT_PARTITION__")]:
        part = make_table(50 + len(parts)).select(["real", "y"])
        write_parquet(part, f"hive/year={year}/place={folder}/0.parquet")
        part = part.append_column("year", pa.array([year] * len(part)))
        parts.append(part.append_column("place", pa.array([place] * len(part), pa.string())))
    assert_same_model(["hive"], [write_csv(pa.concat_tables(parts))])
    write_parquet(parts[0], "both/year=9/0.parquet")
    assert_same_model(["both"], [write_csv(parts[0])])
    write_parquet(parts[0], "hive/year=11/0.parquet")
    assert "hive/year=11/0.parquet: it does not lie under the same KEY=VALUE folders" in refusal("hive")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": ["a"], "y": [1]}, "the column 'x' holds strings here, but numbers in parts/a.parquet"),
        ({"y": [1]}, "it lacks the column 'x', which parts/a.parquet has"),
        ({"x": [1], "y": [1], "z": [1]}, "it has the column 'z', which parts/a.parquet lacks"),
    ],
)
def test_a_folder_has_one_schema(columns, message):
    write_parquet(pa.table({"x": [0.5, 1.5], "y": [0, 1]}), "parts/a.parquet")
    write_parquet(pa.table(columns), "parts/b.parquet")
    assert f"parts/b.parquet: {message}" in refusal("parts")


def test_a_folder_that_holds_more_than_rows_is_refused():
    write_parquet(make_table(20), "parts/a.parquet")
    write("x,y\n1,0\n", "parts/b.csv")
    assert "parts/b.csv: this is no Parquet or Arrow file" in refusal("parts")
    Path("parts/again").symlink_to(".")
    assert "parts/again: a link leads to this folder a second time" in refusal("parts")
    Path("parts/again").unlink()
    Path("parts/_delta_log").mkdir()
    assert "rows that were deleted" in refusal("parts")


@pytest.mark.parametrize("writer", ["parquet", "feather", "stream"])
def test_a_cut_file_is_refused(writer):
    data = Path(WRITERS[writer](make_table(30)))
    data.write_bytes(data.read_bytes()[:-101])
    assert f"{data}: cannot read this Parquet or Arrow file: " in refusal(data)


def test_arrays_are_checked_before_use():
    table = pa.table({"x": ["abcd", "efg"], "y": [0, 1]})
    content = Path(write_arrow(table, pa.ipc.new_file, 2)).read_bytes()
    offsets = pa.array([0, 4, 7], pa.int32()).buffers()[1].to_pybytes()
    for good, bad in [(b"abcd", b"ab\xffd"), (offsets, offsets[:7] + b"\x70" + offsets[8:])]:
        assert "cannot read this Parquet or Arrow file" in refusal(write(content.replace(good, bad), "bad.arrow"))


def test_slips_are_named():
    data = write_parquet(make_table(20), "parts/a.parquet")
    content = Path(data).read_bytes()
    assert "Pass --target" in refusal(data, flags=()) and "Pass --target" in refusal("parts", flags=())
    assert "not read from a pipe" in refusal("-", stdin=content)
    assert "or an archive" in refusal(write(gzip.compress(content), "a.parquet.gz"))
    assert "is for delimited text" in run("train", data, *TARGET, "--no-header", code=2).stderr
    assert "this file holds data" in run("train", BINARY, "-o", data, code=2).stderr
    assert train(write("PAR1,y\n1,0\n2,1\n", "genes.csv"), *TARGET)[0]["features"] == 1


def test_without_arrow_one_line_says_how_to_get_it():
    data = write_parquet(make_table(20))
    environment = {key: value for key, value in os.environ.items() if key != "SPARSEFIT_ARROW"} | {"PATH": "/nowhere"}
    alone = Path(shutil.copy(SPARSEFIT, "sparsefit")).resolve()
    assert "pip install pyarrow" in refusal(data, program=alone, env=environment)
    Path(write("#!/bin/sh\necho No module named pyarrow >&2\nexit 1\n", "sparsefit-arrow")).chmod(0o755)
    assert "pip install pyarrow" in refusal(data, program=alone, env=environment)
