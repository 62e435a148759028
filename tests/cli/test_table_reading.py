"""Tables as people save them."""

import csv
import gzip
import io
import re

import pytest

from program import BINARY, CUSTOMERS, report, run, train, write

FLAGS = ["--target", "churned", "--text", "comment", "--ignore", "id"]
TEXT = CUSTOMERS.read_text()
ROWS = list(csv.reader(io.StringIO(TEXT)))


def saved(change=lambda cell: cell, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([ROWS[0], *([*map(change, row)] for row in ROWS[1:])])
    return text.getvalue()


def essence(*arguments, **keywords):
    model = train(*arguments, *FLAGS, **keywords)[1]
    return model["weights"], model["intercept"], model["classes"], model["table"]["terms"]


SPELLINGS = {
    "CRLF and quotes": saved(quoting=csv.QUOTE_ALL),
    "CR": saved(lineterminator="\r"),
    "tabs": saved(delimiter="\t"),
    "semicolons": saved(delimiter=";"),
    "decimal commas": saved(lambda cell: cell.replace(".", ","), delimiter=";"),
    "quoted decimal commas": saved(lambda cell: cell.replace(".", ",")),
    "quoted line ends": saved(lambda cell: cell.replace(" ", "\r\n")),
    "padding": saved(lambda cell: f" {cell}\t"),
    "a title": "Customers, March\n\n" + TEXT,
    "empty rows": TEXT.replace("no\n", "no\n\n,,,,,,,\n").rstrip("\n"),
    "NA": re.sub(r"(C\d+),,", r"\1,NA,", TEXT),
    "decomposed letters": TEXT.replace("ü", "u\u0308"),
    "a byte-order mark": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "gzip": gzip.compress(TEXT.encode()),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_spelling_gives_the_model_of_the_clean_file(spelling):
    assert essence(write(SPELLINGS[spelling], "saved.csv")) == essence(CUSTOMERS)


def test_pipes_several_files_and_named_encodings():
    expected, lines = essence(CUSTOMERS), TEXT.splitlines(keepends=True)
    assert essence("-", stdin=gzip.compress(TEXT.encode())) == expected
    assert essence(write("".join(lines[:300]), "a.csv"), write("".join(lines[:1] + lines[300:]), "b.csv")) == expected
    western = write(TEXT.encode("cp1252"))
    assert "--encoding" in run("train", western, *FLAGS, code=1).stderr
    assert essence(western, "--encoding", "windows-1252") == expected


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("1,abc,p", ["t.csv:22", "'abc'", "'x'", "--missing"]),
        ("1,12 kg,p", ["t.csv:22", "'x'", "unit"]),
        ("1,12%,p", ["t.csv:22", "'x'", "unit"]),
        ("1,inf,p", ["t.csv:22", "'x'", "finite"]),
        ("1,2", ["t.csv:22", "'c'", "add ',' to its end"]),
        ("1,2,p,q", ["t.csv:22", "4 cells"]),
        ("maybe,2,p", ["t.csv:22", "'y'", "--missing", "--categorical"]),
        ('1,2,"p', ["t.csv:22", "quote"]),
    ],
)
def test_a_bad_row_is_refused_with_its_line_and_column(line, words):
    rows = "".join(f"{k % 2},{k}.5,{'pq'[k % 3 % 2]}\n" for k in range(20))
    error = run("train", write(f"y,x,c\n{rows}{line}\n{rows}", "t.csv"), "--target", "y", code=1).stderr
    assert all(word in error for word in words), error


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        ("y,x,x\n1,2,3\n", ["--target", "y"], ["t.csv:1", "'x'", "Rename"]),
        ("label,x\n1,2\n", ["--target", "lable"], ["'lable'", "'label'"]),
        ("y,x\n1,2\n", ["--target", "y", "--text", "note"], ["'note'"]),
        ("age,city\n1,Paris\n", [], ["--target", "age", "city"]),
        ("y," + ",".join(f"c{k}" for k in range(100_000)) + "\n", ["--target", "y"], ["100,000 columns"]),
        ('y,x\n1,"' + "a\n" * 9_000_000, ["--target", "y"], ["t.csv:2", "16 MiB"]),
    ],
    ids=["repeated", "target", "text", "no target", "wide", "long"],
)
def test_a_bad_table_is_refused(text, flags, words):
    error = run("train", write(text, "t.csv"), *flags, code=1).stderr
    assert all(word in error for word in words), error


def test_roles_follow_all_rows_and_the_flags():
    rows = "".join(f"{k % 2},{k % 5},{k % 7},{k % 3 or '?'}\n" for k in range(150_000))
    data = write(f"y,zip,kind,n\n{rows}1,01234,1,1\n")
    columns = report("inspect", data, "--target", "y", "--categorical", "kind", "--missing", "?")["columns"]
    assert [column["role"] for column in columns] == ["target", "categorical", "categorical", "numeric"]


def test_doubtful_columns_earn_a_warning():
    log = run("train", write(TEXT.replace("Paris", "paris", 3)), "--target", "churned", "-o", "model.json").stderr
    assert "'id' has a different level in nearly every row" in log
    assert "'Paris' and 'paris'" in log
    assert "'plus' and 'plus.'" in run("inspect", write(TEXT.replace("plus", "plus.", 1)), *FLAGS).stderr


def test_table_flags_need_a_table():
    assert "--target" in run("train", BINARY, "--text", "a", code=2).stderr
