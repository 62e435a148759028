"""One table gives one model and one set of predictions, in any dialect and spelling, and as a frame."""

import csv
import datetime
import decimal
import gzip
import io
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sparsefit
from program import run, train, write
from tables import SQUARED, predictions

CONFIG = {
    "target": "y",
    "loss": "squared",
    "text": ["note"],
    "categorical": ["grade"],
    "cross": ["city:price"],
    "tol": 1e-13,
}


def random_table(chance, rows=60):
    def column(draw):
        return [None if row > 5 and chance.random() < 0.1 else draw(row) for row in range(rows)]

    start = datetime.datetime(2023, 1, 13, 5)
    return {
        "price": column(lambda row: chance.randint(-300_000, 300_000) / 100 if row else 0.5),
        "share": column(lambda row: chance.randint(0, 999) / 1000),
        "count": column(lambda row: chance.randint(0, 5000)),
        "day": column(lambda row: start + datetime.timedelta(hours=chance.randint(0, 2000) * row // rows)),
        "city": column(lambda row: ["Paris", "Zürich", "New York, NY"][row % 3]),
        "grade": column(lambda row: row % 4),
        "paid": column(lambda row: row % 2 == 0),
        "note": [" ".join(chance.sample(["good", '"bad"', "late;", "cheap,"], 2)) for _ in range(rows)],
        "y": [chance.randint(-9999, 9999) / 100 for _ in range(rows)],
    }


def random_file(chance, columns, money):
    marks = chance.choice([{}, {",": ".", ".": ","}, {",": "\u00a0", ".": ","}, {",": "'"}])
    price = chance.choice(["{:.2f}", "{:,.2f}", money])
    share = chance.choice([str, lambda x: f"{100 * x:.1f}%"])
    count = chance.choice(["{}", "{:,}", "{}.0"])
    day = chance.choice(
        ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%MZ", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d %b %Y %H:%M"]
    )

    def number(text):
        return text.translate(str.maketrans(marks))

    def respelled(word):
        return chance.choice([str, str.upper, str.lower])(str(word))

    spell = {
        "price": lambda x: number(price.format(x)),
        "share": lambda x: number(share(x)),
        "count": lambda x: number(count.format(x)),
        "day": lambda x: x.strftime(day),
        "grade": lambda x: chance.choice([str(x), number(f"{x}.0")]),
        "y": lambda x: number(str(x)),
    }
    names = chance.sample(list(columns), len(columns))
    text = io.StringIO()
    text.write(chance.choice(["", "Sales report\n\n"]))
    writer = csv.writer(
        text,
        delimiter=chance.choice(",;\t|"),
        lineterminator=chance.choice(["\n", "\r\n", "\r"]),
        quoting=chance.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    )
    writer.writerow(names)
    padding, tail = chance.choice(["", " "]), chance.choice([[], [""]])
    for row in zip(*(columns[name] for name in names)):
        cells = [
            chance.choice(["", "NA", "null", "N/A"]) if cell is None else spell.get(name, respelled)(cell)
            for name, cell in zip(names, row)
        ]
        writer.writerow([padding + cell for cell in cells] + tail)
    writer.writerows([[""] * len(names)] * chance.randrange(3))
    content = text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))
    return write(chance.choice([bytes, gzip.compress])(content), "random.csv")


def frames_of(columns):
    plain, polar = pd.DataFrame(columns), pl.DataFrame(columns)
    zoned = plain.day.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    return [
        plain,
        plain.convert_dtypes().astype({"city": "category", "grade": "category", "share": "float32"}).assign(day=zoned),
        polar,
        pl.concat([polar[:7], polar[7:]], rechunk=False).cast(
            {"city": pl.Categorical, "share": pl.Float32, "day": pl.Datetime("ms")}
        ),
    ]


def fields_of(frame, **parameters):
    return vars(sparsefit.TableRegressor(auto=False, **parameters).fit(frame, "y")._stored())


def terms_of(table):
    """As far as they do not depend on the order of the columns or on the spellings of the levels."""
    names = [column["name"] for column in table["columns"]]
    return sorted((names[term["column"]], term["kind"], sorted(term["counts"])) for term in table["terms"])


@pytest.mark.parametrize("seed", range(12))
def test_a_table_is_the_same_however_it_comes(seed):
    chance = random.Random(seed)
    columns = random_table(chance)
    config = write(CONFIG, "config.json")
    pd.DataFrame(columns).to_csv("clean.csv", index=False)
    _, model = train("clean.csv", "--config", config)
    expected = predictions("clean.csv")
    essence = terms_of(model["table"]), pytest.approx(sorted(model["weights"][0]), abs=1e-6)
    loaded = sparsefit.load("model.json")
    for frame in frames_of(columns):
        assert loaded.predict(frame) == pytest.approx(expected, abs=1e-10)
        fields = fields_of(frame, **{key: value for key, value in CONFIG.items() if key != "target"})
        assert (terms_of(json.loads(fields["table"])), sorted(fields["values"])) == essence
    for _ in range(3):
        data = random_file(chance, columns, ["${:,.2f}", "{:,.2f} €"][seed % 2])
        assert predictions(data) == pytest.approx(expected, abs=1e-6)
        _, model = train(data, "--config", config)
        assert (terms_of(model["table"]), sorted(model["weights"][0])) == essence
        assert predictions("clean.csv") == pytest.approx(expected, abs=1e-6)
        assert sparsefit.load("model.json").predict(frames_of(columns)[seed % 4]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize(
    "cells",
    [
        [2**60 + 1, 2**60 + 2, 2**60 + 3],
        np.array([0.1, 0.2, 0.7], np.float32),
        [datetime.date(2024, 1, day) for day in (1, 2, 3)],
        [decimal.Decimal(text) for text in ("1.10", "2.25", "3.00")],
        [datetime.time(hour) for hour in (0, 9, 17)],
        ["007", "a long name\r\nof over twelve bytes", None],
    ],
)
def test_typed_cells_find_the_levels_of_their_file(library, cells):
    pd.DataFrame({"c": cells, "y": [1, 5, 9]}).to_csv("t.csv", index=False)
    train("t.csv", *SQUARED, "--l2", 0, "--categorical", "c")
    assert sparsefit.load("model.json").predict(library.DataFrame({"c": cells})) == pytest.approx([1, 5, 9])


@pytest.mark.parametrize("library", [pd, pl])
def test_a_large_frame_is_scored_in_order_and_a_bad_cell_is_placed(library):
    train(write("x,y\n1,1\n2,2\n", "t.csv"), *SQUARED, "--l2", 0)
    loaded = pickle.loads(pickle.dumps(sparsefit.load("model.json")))
    assert loaded.predict(library.DataFrame({"x": np.arange(100_000)})[5:]) == pytest.approx(np.arange(5, 100_000))
    with pytest.raises(ValueError, match="X, row 50000: 'oops' in the column 'x'"):
        loaded.predict(library.DataFrame({"x": ["1"] * 50_000 + ["oops", "2"]}))


@pytest.mark.parametrize("classes", [2, 3])
def test_a_few_rows_score_as_they_do_among_many(classes):
    notes = ["" if row == 1 else f"w{row % 40} v{row % 7}" for row in range(200)]
    frame = pd.DataFrame({"note": notes, "y": np.arange(200) % 7 % classes})
    frame.to_csv("t.csv", index=False)
    train("t.csv", "--target", "y", "--loss", "logistic", "--text", "note")
    loaded = sparsefit.load("model.json")
    assert loaded.decision_function(frame[:3]) == pytest.approx(loaded.decision_function(frame)[:3], abs=1e-12)


def test_a_frames_types_are_believed():
    frame = pl.DataFrame({"zip": ["75001", "69002"], "share": ["1%", "2%"], "n": [1, 2], "y": [0.5, 1.5]})
    table = json.loads(fields_of(frame)["table"])
    assert [column["role"] for column in table["columns"]] == ["categorical", "numeric", "numeric", "ignored"]


def test_what_a_frame_cannot_give_is_said():
    train(write("c,y\na,True\nb,False\n", "t.csv"), "--target", "y")
    loaded = sparsefit.load("model.json")
    assert loaded.predict(pl.DataFrame({"c": ["a", "b"], "unused": [[1], [2]]})).tolist() == [True, False]
    with pytest.warns(sparsefit.SparsefitWarning, match="'c'"):
        loaded.predict(pd.DataFrame({"c": ["z"]}))
    with pytest.raises(ValueError, match="'c' has the Arrow type"):
        loaded.predict(pl.DataFrame({"c": [[1], [2]]}))


def test_export_names_the_columns_of_a_frame_that_python_fitted():
    sparsefit.Ridge().fit(pd.DataFrame({"height": [1, 2, 4], "width": [1, 0, 1]}), [1, 2, 3]).save("model.json")
    run("export", "model.json", "--format", "csv", "-o", "weights.csv")
    assert "\n0,height," in Path("weights.csv").read_text()


def test_a_typed_date_that_stands_for_never_is_a_level():
    days = [datetime.date(2024, 1, day) for day in range(1, 12)] + [datetime.date.max] * 2
    frame = pl.DataFrame({"day": days, "y": [*range(11), 50, 50]})
    fields = fields_of(frame)
    table = json.loads(fields["table"])
    assert table["columns"][0]["mean"] == np.datetime64("2024-01-06").astype(int)
    assert table["terms"][0]["levels"] == ["", "9999-12-31"]
