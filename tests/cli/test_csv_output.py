"""Every CSV file is quoted and guarded against formulas in one way."""

import csv
from pathlib import Path

import pytest

from program import BINARY, run, train, write

CLASSES = ["=1+1", "late, unpaid", 'say "no"']


def rows_of(path="out.csv"):
    return list(csv.reader(Path(path).read_text().splitlines()))


def table(classes):
    with Path("data.csv").open("w") as file:
        csv.writer(file).writerows([["x", "y"], *([f"level {k}", label] for k, label in list(enumerate(classes)) * 10)])
    return ["data.csv", "--target", "y"]


@pytest.mark.parametrize(("flags", "guard"), [([], "'"), (["--verbatim"], "")])
def test_every_writer_guards_unless_verbatim(flags, guard):
    cells = [guard + CLASSES[0], *CLASSES[1:]]
    files = ["-o", "model.json", "--out-of-fold", "held.CSV", "--write-path", "path.csv"]
    run("cv", *table(CLASSES), "--values", 10, "--type", "value", *files, *flags)
    assert rows_of("held.CSV")[:3] == [[cell] for cell in cells]
    assert [row[-2] for row in rows_of("path.csv")[1:4]] == cells
    run("predict", "model.json", "data.csv", "-o", "out.csv", *flags)
    assert rows_of()[:3] == [[cell] for cell in cells]
    run("export", "model.json", "-o", "out.csv", *flags)
    assert rows_of()[0][2:] == cells
    run("run", write({"data": str(BINARY), "runs": [{"name": CLASSES[0]}]}, "e.json"), "-o", "out", *flags)
    assert rows_of("out/summary.csv")[1][0] == cells[0]


def test_a_number_is_never_guarded():
    numbers = ["-1,5", "+1", "-1.234,5", "-1,234.5", "-1 234", "-1'234", "-1e-5", "-.5", "-12%", "-$3.20", "-3,5 €"]
    formulas = ["-1+1", "-A1", "-A$1", "-USD1", "-1 kg", "+49 30 1234", "-1e", "-1,SUM(1)", "@x", "-", "-inf", "=1"]
    train(*table(["a", "b"]))
    new = write("x\tk\n" + "".join(f"level 0\t{cell}\n" for cell in numbers + formulas), "new.tsv")
    run("predict", "model.json", new, "--keep", "k", "-o", "out.csv")
    assert [row[0] for row in rows_of()[1:]] == numbers + ["'" + cell for cell in formulas]


@pytest.mark.parametrize(
    ("classes", "flags", "named"),
    [(["no", "yes"], [], ["yes"]), (["no", "yes"], ["--positive-class", "no"], ["no"]), (CLASSES, [], CLASSES)],
)
def test_a_header_of_probabilities_names_their_class(classes, flags, named):
    train(*table(classes), *flags)
    command = ["predict", "model.json", "data.csv", "--type", "probability", "--header"]
    run(*command, "-o", "out.csv")
    header, *rows = rows_of()
    assert header == [f"probability_{label}" for label in named]
    assert float(rows[classes.index(named[0])][0]) > 0.5
    assert len(rows[0]) == len(named)
    assert next(csv.reader(run(*command).stdout.splitlines(), delimiter=" ")) == named


def test_a_row_without_labels_is_no_blank_line():
    train(write("a,b 1:1\n 2:1\n" * 10), "--multilabel")
    run("predict", "model.json", "data.svm", "-o", "out.csv")
    assert rows_of()[:2] == [["a,b"], [""]]
