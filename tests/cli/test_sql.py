"""The exported query scores like `predict`, in SQLite, PostgreSQL and DuckDB."""

import contextlib
import csv
import datetime
import random
import sqlite3

import numpy as np
import pytest

from databases import DIALECTS, open_database
from mixed_tables import four_classes, mixed_table, two_classes, with_target, write_columns
from program import run, train, write
from tables import SQUARED, refusal


@pytest.fixture(scope="module")
def databases():
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(open_database(dialect)) for dialect in DIALECTS]


def query_for(database, *flags):
    return run("export", "model.json", "--format", "sql", "--dialect", database.dialect, *flags).stdout


def predicted(data, *flags):
    run("predict", "model.json", data, *flags, "--verbatim", "-o", "out.csv")
    with open("out.csv", newline="", encoding="utf-8") as file:  # noqa: PTH123
        return list(csv.reader(file))


def check(databases, columns, *flag_lists, data=None):
    """Each engine gives predict's rows, in order."""
    data = data or write_columns(columns, "new.csv")
    for database in databases:
        database.load(columns)
    for flags in flag_lists or [[]]:
        expected = predicted(data, *flags)
        for database in databases:
            names, rows = database.select(query_for(database, *flags))
            assert len(names) > 1 or names == ["prediction"]
            if isinstance(rows[0][0], str):
                assert [list(row) for row in rows] == expected, database.dialect
            else:
                found, wanted = np.array(rows, float), np.array(expected, float)
                least = 1e-300 if "probability" in flags else 1e-11
                np.testing.assert_allclose(found, wanted, rtol=1e-10, atol=least, err_msg=database.dialect)


def fit(columns, *flags):
    return train(write_columns(columns, "train.csv"), "--target", "y", *flags)[1]


MARGIN, PROBABILITY = ["--type", "margin"], ["--type", "probability"]
KINDS = ["--categorical", "grade", "--ignore", "years"]


def test_curves_pairs_dates_gaps_and_unseen_levels(databases):
    model = fit(mixed_table(3000, 1), "--auto", *KINDS)
    assert {"number", "category", "date", "curve", "pair"} <= {term["kind"] for term in model["table"]["terms"]}
    check(databases, mixed_table(300, 2, is_new=True))


def test_crosses_and_rare_levels(databases):
    fit(mixed_table(400, 3), *KINDS, "--cross", "city:grade,city:age,load:grade,age:load", "--min-count", 10)
    check(databases, mixed_table(200, 4, is_new=True))


@pytest.mark.parametrize("flags", [["--auto"], ["--positive-class", "no", "--l1", 0.02], ["--loss", "squared-hinge"]])
def test_two_classes(databases, flags):
    fit(with_target(mixed_table(500, 5), two_classes), *KINDS, *flags)
    odds = [] if "--loss" in flags else [PROBABILITY, ["--threshold", 0.9]]
    check(databases, mixed_table(60, 6, is_new=True), [], MARGIN, *odds)


@pytest.mark.parametrize("flags", [[], ["--multiclass", "ovr"]])
def test_many_classes(databases, flags):
    model = fit(with_target(mixed_table(500, 7), four_classes), *KINDS, *flags)
    check(databases, mixed_table(60, 8, is_new=True), [], MARGIN, PROBABILITY)
    for database in databases:
        names, _ = database.select(query_for(database, *PROBABILITY))
        assert names == [f"probability_{label}" for label in model["classes"]]


def test_more_classes_than_a_function_takes_arguments(databases):
    columns = {"x": [k % 130 + k / 1000 for k in range(260)], "y": [f"class {k % 130}" for k in range(260)]}
    fit(columns, "--max-iterations", 50, "--tol", 1e-3)
    check(databases, {"x": [-5.0, 40.0, 300.0]}, [], PROBABILITY)


def test_several_labels_per_row(databases):
    labels = with_target(mixed_table(200, 9), lambda effect: ",".join("abc"[k] for k in range(3) if effect > k) or "d")
    fit(labels, *KINDS, "--multilabel")
    check(databases, mixed_table(40, 10, is_new=True), [], PROBABILITY)


def test_exposures_and_offsets(databases):
    def with_shift(columns):
        return columns | {"shift": [row % 5 / 10 for row in range(len(columns["y"]))]}

    counts = with_shift(with_target(mixed_table(400, 11), lambda effect: max(round(effect), 0)))
    fit(counts, "--exposure-column", "years", "--offset-column", "shift")
    new = with_shift(mixed_table(60, 12, is_new=True))
    assert 0 in new["years"]
    check(databases, new, [], MARGIN, ["--no-offsets"])


def test_trials_and_the_negative_binomial(databases):
    counts = with_target(mixed_table(300, 23), lambda effect: min(max(round(effect), 0), 6))
    fit(counts | {"tries": [6] * 300}, *KINDS, "--trials-column", "tries")
    check(databases, mixed_table(20, 24, is_new=True), [], ["--threshold", 0.2])
    fit(counts, *KINDS, "--loss", "negative-binomial", "--theta", 2)
    check(databases, mixed_table(20, 24, is_new=True))


@pytest.mark.parametrize("labels", ["ab", "abc"])
@pytest.mark.parametrize("flags", [[], ["--multiclass", "ovr"]])
def test_extreme_margins_keep_small_probabilities(databases, labels, flags):
    fit({"x": [row / 10 for row in range(30)], "y": [labels[row * len(labels) // 30] for row in range(30)]}, *flags)
    check(databases, {"x": [-1e6, -100.0, -20.0, 0.0, 20.0, 100.0, 1e6]}, PROBABILITY)


def test_the_calendar(databases):
    chance, first = random.Random(13), datetime.date(1890, 1, 1)
    days = [first + datetime.timedelta(chance.randrange(80_000)) for _ in range(400)]
    fit({"day": days, "y": [chance.random() for _ in days]})
    starts = [datetime.date(year, month, 1) for year in (1001, 1900, 1969, 2000, 2024, 2900) for month in range(1, 13)]
    check(databases, {"day": [day - datetime.timedelta(before) for day in starts for before in (0, 1)]})


def test_cells_of_any_type(databases):
    fit(mixed_table(400, 14), *KINDS, "--missing=-999,?")
    new = mixed_table(8, 15)
    texts = {
        "age": ["1.5", " 2 ", "", "NA", "-1e-2", "-999", "?", "TRUE"],
        "day": ["2022-03-04", "2022-03-04T23:30:00Z", "2022-03-04 23:30:00-05:00", "2022-03-04T01:02:03.250", "", "NA"],
        "city": [" Paris ", "paris", "", "NULL", "?", "zürich", "Aa", "NEW YORK"],
        "grade": ["1.0", "2", "0.00", "N/A", "7", "-999", "1", "true"],
        "paid": ["TRUE", "false", "1", "0", "", "maybe", "True", "1.0"],
    }
    texts["day"] += ["1969-12-31 23:59:59", None]
    check(databases, new | texts)
    numbers = {"age": [-999, 1, 2, None] * 2, "grade": [0.0, 1.0, 2.5, None] * 2, "dose": [0.25, None] * 4}
    check(databases, new | numbers | {"paid": [0, 1] * 4, "load": [True, False] * 4})


def test_times_with_a_zone(databases):
    fit(mixed_table(400, 14), *KINDS)
    new = mixed_table(2, 15) | {"day": ["2022-03-04 23:30:00+00:00", "2022-07-04 01:30:00+05:30"]}
    expected = np.array(predicted(write_columns(new, "new.csv")), float)
    for database in databases:
        database.load(new, types={"day": "TIMESTAMPTZ"})
        np.testing.assert_allclose(database.select(query_for(database))[1], expected, rtol=1e-10)


@pytest.mark.parametrize("target", [float, two_classes, four_classes])
def test_a_cell_that_cannot_be_read_gives_null(databases, target):
    fit(with_target(mixed_table(300, 16), target), *KINDS)
    new = mixed_table(4, 17) | {"age": ["$1,200", "12 kg", "1", "1"], "day": ["2022-03-04"] * 3 + ["3 May 2022"]}
    for database in databases:
        database.load(new)
        assert [value is None for (value,) in database.select(query_for(database))[1]] == [True, True, False, True]


def test_names_and_levels_stay_text(databases):
    odd = [
        "it's",
        'say "x"',
        "a; DROP TABLE data; --",
        "back\\",
        "\\'",
        "%s ? :a $1",
        "/* {0}",
        "two\nlines",
        "é😀",
        "m0",
    ]
    chance = random.Random(18)
    many = odd + [f"{word}{k}" for word in odd for k in range(3)]
    columns = {name: [chance.choice(odd if k % 2 else many) for _ in range(150)] for k, name in enumerate(odd[:7])}
    columns |= {name: [chance.random() for _ in range(150)] for name in ("c0", "prediction", "select", "é😀")}
    fit(columns | {"y": [chance.choice(odd[:5]) for _ in range(150)]})
    check(databases, columns, [], PROBABILITY)
    expected = [row[0] for row in predicted("new.csv")]
    for database in databases:
        for table in ("step0", 'my "t"; a.b\\'):
            database.load(columns, table)
            names, rows = database.select(query_for(database, "--table", table, "--keep", "it's,prediction"))
            assert names == ["it's", "prediction", "_prediction"]
            assert rows == list(zip(columns["it's"], columns["prediction"], expected))
        schema = "public" if database.dialect == "postgresql" else "main"
        view = f"SELECT prediction FROM ({query_for(database, '--table', f'{schema}.data')}) AS own"
        assert [label for (label,) in database.select(view)[1]] == expected
    postgresql = databases[DIALECTS.index("postgresql")]
    with postgresql.connection.transaction():
        postgresql.connection.execute("SET LOCAL standard_conforming_strings = off")
        assert [label for (label,) in postgresql.select(query_for(postgresql))[1]] == expected


@pytest.mark.slow
def test_ten_thousand_levels(databases):
    chance = random.Random(19)
    shops = [f"Shop {k}" for k in range(10_000)]
    fit(
        {"shop": shops, "side": ["left", "right"] * 5000, "y": [chance.random() for _ in shops]}, "--cross", "shop:side"
    )
    check(databases, {"shop": [*shops[::7], shops[-1], "Shop", "zoo", None], "side": ["left"] * 1433})


@pytest.mark.slow
def test_a_thousand_columns(databases):
    chance = random.Random(20)

    def cell(k):
        return None if chance.random() < 0.05 else chance.choice(["aaa", "bbb"]) if k % 10 == 0 else chance.random()

    columns = {f"x{k}": [cell(k) for _ in range(30)] for k in range(1000)}
    fit(columns | {"y": [chance.random() for _ in range(30)]})
    check(databases, {name: cells[:3] for name, cells in columns.items()})


def test_a_model_of_libsvm_data_reads_a_column_per_feature(databases):
    train(write("1 1:1 3:2\n-1 1:-1 2:1\n1 2:-2\n-1 3:-1\n"), "--offsets", write("0\n1\n0\n0\n", "offsets"))
    new, offsets = write("0 1:2 3:1\n0 2:5\n", "new.svm"), write("0.5\n-1\n", "offsets")
    for database in databases:
        database.load({"x1": [2, None], "b": [0.0, 5.0], "x3": [1, 0], "offset": [0.5, -1.0]})
        for flags in ([], PROBABILITY):
            query = query_for(database, "--feature-names", write("2 b\n", "names"), *flags)
            expected = np.array(predicted(new, "--offsets", offsets, *flags), float)
            np.testing.assert_allclose(database.select(query)[1], expected, rtol=1e-10)


def test_a_model_without_weights_still_gives_a_row_per_row(databases):
    fit(mixed_table(50, 21), *KINDS, "--l1", 1000)
    check(databases, mixed_table(5, 22))


def test_sqlite_does_not_take_an_absent_column_for_a_string(databases):
    fit(mixed_table(50, 21), *KINDS)
    databases[0].load({name: cells for name, cells in mixed_table(5, 22).items() if name != "city"})
    with pytest.raises(sqlite3.OperationalError, match="no such column: t.city"):
        databases[0].select(query_for(databases[0]))


def test_what_sql_cannot_express_is_refused_by_name():
    data, export = write("note,y\ngood day,1.5\nbad day,2.5\n", "t.csv"), ["export", "model.json", "-o", "model.sql"]
    train(data, *SQUARED, "--text", "note")
    assert "SQL cannot express the text column 'note'" in refusal(*export)
    train(data, *SQUARED, "--hash-bits", 8)
    assert "the hashed levels of 'note'. Train without --hash-bits" in refusal(*export)
    train(data, *SQUARED)
    assert "gives no probabilities" in refusal(*export, *PROBABILITY, code=2)
    assert "--dialect is for --format sql" in refusal(*export, "--format", "csv", "--dialect", "duckdb", code=2)
    train(write("".join(f"{y} " + " ".join(f"{k}:{y}" for k in range(1, 1700)) + "\n" for y in (1, -1))))
    assert "PostgreSQL cannot express this model" in refusal(*export, "--dialect", "postgresql")
