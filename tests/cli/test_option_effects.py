"""An option takes effect or is refused, whatever the kind of input; and an update keeps the roles of its prior."""

import math
from pathlib import Path

import pytest

from program import BINARY, MULTICLASS, model_bytes, report, run, train, write

ROWS = [
    f"{i % 7},{i % 3},{'ab'[i % 5 > 2]},w{i % 4} w{i % 6},{1 + i % 2},{i // 4},{i * i % 11 // 6}" for i in range(40)
]
TABLE = "\n".join(["a,b,c,note,w,g,y", *ROWS])
ENCODING = [
    "--numeric a,c",
    "--categorical a",
    "--text c",
    "--ignore a",
    "--ignore misspelt",
    "--date a",
    "--exact c",
    "--cross a:c",
    "--ngrams 3",
    "--char-ngrams 2-3",
    "--text-weight count",
    "--hash-bits 4",
    "--missing -1",
]
COLUMNS = ["--target b", "--weight-column w", "--offset-column w", "--exposure-column w", "--group-column g"]
DIALECT = ["--delimiter ;", "--decimal ,", "--encoding latin1", "--date-format %Y", "--no-header"]
USED = ["--target", "y", "--text", "note", "--ignore", "g", "--categorical", "b", "--cross", "a:b", "--ngrams", 2]


@pytest.fixture
def files():
    write(TABLE, "table.csv")
    run("convert", "table.csv", *USED, "-o", "table.bin")
    run("convert", BINARY, "-o", "libsvm.bin")
    run("train", "table.csv", *USED, "-o", "table.json")
    run("train", BINARY, "-o", "libsvm.json")


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("command", "options"),
    [
        (["train", BINARY], ENCODING + COLUMNS[1:] + DIALECT),
        (["train", "libsvm.bin"], ENCODING + COLUMNS + DIALECT),
        (["train", "table.bin"], [*ENCODING, *COLUMNS, *DIALECT, "--min-count 2", "--weighted", "--multilabel"]),
        (["convert", "table.bin", "-o", "again.bin"], ["--ignore a"]),
        (["cv", "table.csv", "--prior", "table.json"], [*ENCODING, "--weighted"]),
        (["train", "table.csv", "--target", "y"], ["--ngrams 2", "--text-weight count", "--weighted", "--no-offsets"]),
        (["evaluate", "table.json", "table.bin"], ["--target b", *DIALECT]),
        (["predict", "table.json", "table.bin"], ["--keep a"]),
        (["predict", "libsvm.json", BINARY], ["--keep a", *DIALECT]),
        (["predict", "libsvm.json", "libsvm.bin"], ["--keep-blank-lines --unlabeled"]),
        (["inspect", "table.json"], ["--ignore a", "--multilabel"]),
        (["inspect", BINARY], ["--class 1", "--feature-names table.csv"]),
    ],
    ids=lambda value: " ".join(Path(word).name for word in value[:3]),
)
def test_an_option_without_effect_is_refused(command, options):
    for option in options:
        assert option.split()[0] in run(*command, *option.split(), code=2).stderr


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("data", [["table.bin"], ["table.csv", "--prior", "table.json"]])
def test_options_that_agree_with_a_settled_encoding_are_taken(data):
    assert model_bytes(*data, *USED) == model_bytes(*data)


def test_the_columns_of_a_prior_carry_over():
    flags = ["--target", "a", "--exposure-column", "w", "--group-column", "g", "--loss", "tweedie", "--power", 1.2]
    run("train", write(TABLE, "table.csv"), *flags, "-o", "prior.json")
    update = ["table.csv", "--prior", "prior.json"]
    assert model_bytes(*update) == model_bytes(*update, *flags)
    run("cv", *update, "--values", 1, "--write-folds", "folds")
    assert len({(i // 4, fold) for i, fold in enumerate(Path("folds").read_text().split())}) == 10
    assert "added to the prior's exposure" in run("train", *update, "--offset-column", "w", code=2).stderr
    for flag in ("--target", "--weight-column", "--group-column"):
        assert "gives features in the prior" in run("train", *update, flag, "b", code=2).stderr


def test_a_priors_weight_column_is_asked_for():
    run("train", write(TABLE, "table.csv"), "--target", "y", "--weight-column", "w", "-o", "prior.json")
    update = [write(TABLE.replace(",w,", ",v,"), "new.csv"), "--prior", "prior.json"]
    assert "'w'" in run("train", *update, code=1).stderr
    run("train", *update, "--weight-column", "v")


def test_a_priors_offsets_are_asked_for():
    run("train", BINARY, "--offsets", write("0.5\n" * 800, "offsets"), "-o", "prior.json")
    update = [BINARY, "--prior", "prior.json"]
    assert "--offsets" in run("train", *update, code=2).stderr
    zeros = report("train", *update, "--offsets", write("0\n" * 800, "offsets"))
    assert report("train", *update, "--no-offsets")["objective"] == pytest.approx(zeros["objective"])


@pytest.mark.parametrize(
    ("data", "flags"),
    [(BINARY, ["--positive-class", "-1"]), (BINARY, ["--loss", "hinge"]), (MULTICLASS, ["--multiclass", "ovr"])],
)
def test_the_objective_of_a_prior_carries_over(data, flags):
    run("train", data, *flags, "-o", "prior.json")
    assert model_bytes(data, "--prior", "prior.json") == model_bytes(data, "--prior", "prior.json", *flags)


def test_a_warning_names_the_level_of_a_table():
    rows = "".join(f"{job},{label}\n" for job, label in [("clerk", 0), ("clerk", 1), ("pilot", 1)] * 5)
    assert "job=pilot" in run("train", write("job,y\n" + rows, "jobs.csv"), "--target", "y", "--l2", 0, "-q").stderr


def test_a_class_with_a_space_takes_its_weight():
    data = [write("x,y\n" + "1,New York\n1,Paris\n" * 5, "table.csv"), "--target", "y"]
    model = train(*data, "--class-weight", "New York = 2, Paris=1")[1]
    assert model["intercept"] == pytest.approx([-math.log(2)], rel=1e-4)
