"""Which lines of a table are rows, and which rows count."""

import subprocess

import numpy as np
import pytest

from program import SPARSEFIT, report, run, train, write
from tables import SQUARED, fit_exactly, named_weights, predictions, refusal, table

X = np.arange(40) * 7 % 23 + 10
Y = 2 * X + 1
LINES = [f"{x},{y},w{x % 3}" for x, y in zip(X, Y)]


def joined(header, lines):
    return write("".join(f"{line}\n" for line in [*header.splitlines(), *lines]), "t.csv")


FILES = {
    "a delimiter after each row": ("x,y,t", [line + "," for line in LINES]),
    "left-out last cells": ("x,y,t", [line[:-3] if k % 2 else line for k, line in enumerate(LINES)]),
    "row names": ('"x" "y" "t"'.replace(" ", ","), [f'"{k}",{line}' for k, line in enumerate(LINES)]),
    "Spark's quotes": ("x,y,t", [line[:-2] + r'"say \"a\", \"b\""' for line in LINES]),
    "quotes among tabs": (
        "x\ty\tt",
        [line.replace(",", "\t").replace("w0", '"open').replace("w1", 'inch"') for line in LINES],
    ),
    "a quoted line end among tabs": ("x\ty\tt", [line.replace(",", "\t").replace("w0", '"a\nb"') for line in LINES]),
    "a title of 100 lines": ("note\n" * 100 + "x,y,t", LINES),
    "a row of totals": ("x,y,t", [*LINES, f"{X.sum()},{Y.sum()},Total", ",,"]),
    "totals without a label": ("x,y,t", [*LINES, f"{X.sum()},{Y.sum()},"]),
    "totals with a word for a number": ("x,y,t", [*LINES, f"Grand total,{Y.sum()},"]),
    "totals above a note": ("x,y,t", [*LINES, f"{X.sum()},{Y.sum()},Total", ",,", ",,Source: our own"]),
    "rows without a target": ("x,y,t", ["999,,w", *LINES, "oops,NA,w"]),
}


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("converts", [False, True])
def test_a_file_has_the_rows_of_the_clean_one(file, converts):
    data = joined(*FILES[file])
    if converts:
        run("convert", data, "--target", "y", "--text", "t", "-o", "t.bin")
    model = fit_exactly("t.bin" if converts else data, "--text", "t")
    assert (model["table"]["rows"], model["table"]["columns"][0]["mean"]) == (40, X.mean())
    assert named_weights()["x"] == pytest.approx(2)
    scores = report("evaluate", "model.json", data)
    assert (scores["rows"], scores["r2"]) == (40, pytest.approx(1))


@pytest.mark.parametrize(
    ("header", "lines", "words"),
    [
        ("x,y,t", ['1,3,"open', *LINES, '2,5,inch"'], ["t.csv:2", "look like rows"]),
        ("x,y", [f"{k},5,{k}" for k in range(9)], ["t.csv:2", "3 cells", "row name"]),
        ("x,y,t", [*LINES * 1000, r'1,3,"a \"b\", c"'], ["t.csv:40002", "backslash"]),
        ("x,y,t,u", [*(line + ",v" for line in LINES), "1,3,cut", "short,v"], ["t.csv:42", "line end"]),
        ("", LINES, ["t.csv:1", "--no-header"]),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(header, lines, words):
    error = refusal("train", joined(header, lines), *SQUARED)
    assert all(word in error for word in words), error


def test_a_last_row_that_is_a_sum_by_chance_stays():
    assert fit_exactly(table(x=[1, 2, 3], y=[1, 1, 2]))["table"]["rows"] == 3
    assert fit_exactly(table(c=["Men", "Total"] * 5, y=[1, 2] * 5))["table"]["rows"] == 10
    assert fit_exactly(table(c=["Big", "Big", "Small"], x=[1, 1, 2], y=[1, 5, 2]))["table"]["rows"] == 3


def test_a_row_of_totals_gets_a_prediction_too():
    fit_exactly(data := joined(*FILES["totals with a word for a number"]))
    assert len(predictions(data)) == 41


def test_last_cells_may_be_left_out_only_late_in_a_file():
    assert fit_exactly(joined("x,y,t", LINES * 1000 + [line[:-3] for line in LINES]))["table"]["rows"] == 40_040


def test_a_quoted_cell_of_two_lines_is_not_two_rows():
    data = joined("x,c,t,y", ['1,Leeds,"Good, thanks\neggs, milk, tea",2.5', "2,York,fine,3"])
    assert fit_exactly(data)["table"]["rows"] == 2


def test_a_second_line_of_the_header_is_refused():
    data = joined("plan,y\nResponse,Response", [f"{'ab'[k % 2]},{['Yes', 'No'][k % 3 % 2]}" for k in range(60)])
    assert all(word in refusal("train", data, "--target", "y") for word in ("t.csv:2", "header", "--categorical"))


def test_what_is_left_out_is_counted_and_side_files_stay_beside_their_rows():
    data = table(x=[0, 0, 0, 1, 1, 1], e=[1, 1, 0, 1, 1, 1], y=[2, "", 0, 3, 6, 3])
    flags = ["--target", "y", "--exposure-column", "e", "--l2", 0, "--tol", 1e-12]
    for weights in ("1\n9\n9\n1\n4\n1\n", "1\n1\n4\n1\n"):
        result, _ = train(data, *flags, "--row-weights", write(weights, "w.txt"))
        assert predictions(data) == pytest.approx([2, 2, 0, 5, 5, 5])
    assert result["left_out"] == {"no_target": 1, "no_exposure": 1, "totals": 0}
    done = run("cv", data, *flags[:4], "--folds", 2, "--out-of-fold", "held.txt")
    assert np.isnan(np.loadtxt("held.txt")).tolist() == [False, True, True, False, False, False]
    assert all("1 row with no target, and 1 row with neither" in text for text in (done.stdout, done.stderr))
    assert "t.csv:3" in refusal("train", table(x=[0, 1], e=[1, 0], y=[2, 1]), *flags)


def test_rows_of_weight_0_change_no_prediction():
    columns = {"x": [1, 2, 4], "t": ["a b", "a", "c"], "w": [1, 2, 1], "y": [1, 3, 4]}
    flags = [*SQUARED, "--weight-column", "w", "--text", "t", "--tol", 1e-12]
    new = table("new.csv", x=["NA", 3], t=["a b d", "c"])
    train(table(**columns), *flags)
    expected = predictions(new)
    train(table(**{name: [*cells, more] for (name, cells), more in zip(columns.items(), [999, "b d", 0, 0])}), *flags)
    assert predictions(new) == pytest.approx(expected)


@pytest.mark.parametrize("repeats", [1, 30_000])
def test_predict_gives_a_line_per_row(repeats):
    fit_exactly(table(a=[1, 2, 3, 6], b=[0, 1, 0, 1], y=[1, 2, 3, 6]))
    data = write("a,b\n" + '1,0\n,\n\n"",NA\n2,0\n' * repeats + ",\n\n,\n" * repeats)
    assert predictions(data) == pytest.approx([1, 3, 3, 2] * repeats)


def test_a_pipe_gets_an_answer_to_a_row_of_missing_cells():
    fit_exactly(table(a=[1, 2, 3, 6], b=[0, 1, 0, 1], y=[1, 2, 3, 6]))
    command = [SPARSEFIT, "predict", "model.json", "-", "--quiet"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as process:
        process.stdin.write("a,b\n,\n")
        assert float(process.stdout.readline()) == pytest.approx(3)


def test_a_table_without_a_header_has_numbered_columns():
    data = joined("", [f"{y},{x}" for x, y in zip(X, Y)])
    for target in (Y[0], X[20]):
        assert "--no-header" in refusal("train", data, "--target", target, "--loss", "squared")
    assert "--no-header" in refusal("train", data)
    assert train(data, "--no-header", "--target", 1, "--loss", "squared", "--l2", 0)[0]["rows"] == 40
    assert predictions(data) == pytest.approx(Y)
    assert predictions(write("5\n6\n")) == pytest.approx([11, 13])
    semicolons = write("1,5;3,5\n2,25;4,25\n", "bare.csv")
    assert report("inspect", semicolons, "--no-header", "--target", 2)["max_label"] == 4.25
    assert predictions(write("price,size\n0,5\n")) == pytest.approx([11])


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,2021", "10,20,30"])
def test_numbers_in_a_series_are_a_header(header):
    data = joined(header, [f"{k % 3},{k % 5},{k}" for k in range(30)])
    assert train(data, "--target", header.split(",")[2], "--loss", "squared")[0]["rows"] == 30


def test_the_model_remembers_its_dialect_and_a_new_file_comes_first():
    text = "c y\ncafé 1\nthé 5\n"
    fit_exactly(write(text.encode("latin1"), "t.csv"), "--delimiter", "space", "--encoding", "latin1")
    assert predictions("t.csv") == pytest.approx([1, 5])
    assert predictions(write(text.replace(" ", ";"))) == pytest.approx([1, 5])


def test_a_name_may_hold_a_comma():
    data = table(**{"Sales, 2020": ["a", "b"], "x": [1, 2], "y": [1, 2]})
    fit_exactly(data, "--ignore", "Sales, 2020")
    assert run("predict", "model.json", data, "--keep", "Sales, 2020,x").stdout.startswith(
        '"Sales, 2020",x,prediction\na,1,'
    )


def test_an_earlier_output_among_the_tables_is_refused():
    fit_exactly(table(x=X, y=Y))
    run("predict", "model.json", "t.csv", "--keep", "x,y", "-o", "u.csv")
    assert "output of predict" in refusal("train", "t.csv", "u.csv", *SQUARED)


def test_a_column_that_gives_nothing_in_a_batch_is_named():
    fit_exactly(table(x=X, c=["a", "b"] * 20, y=Y))
    logs = [
        run("predict", "model.json", table(x=x, c=c)).stderr
        for x, c in [(["", ""], ["a", "b"]), ([1, 2], ["p", "q"]), ([1, ""], ["a", "q"])]
    ]
    assert [("warning" in log, "'x'" in log, "'c'" in log) for log in logs] == [
        (True, True, False),
        (True, False, True),
        (False, False, True),
    ]
