"""Input that could be read in two ways gets the intended reading, or a message that names the cause."""

import csv
import warnings

import numpy as np
import pytest

from program import BINARY, report, run, train, write
from samples import regression, two_classes, write_table
from sparsefit_model import load_estimator


def warnings_of(*arguments):
    return run(*arguments, "--quiet", code=(0, 3)).stderr


def rows_of(labels):
    return write("".join(f"{label} {1 + row % 3}:1\n" for row, label in enumerate(labels)))


def exported_names(text, code=0):
    done = run("export", "model.json", "--format", "csv", "--feature-names", write(text, "names"), code=code)
    return {row[0]: row[1] for row in list(csv.reader(done.stdout.splitlines()))[2:]}, done.stderr


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(
    "form",
    [
        "age\nbody height\nweight\n",
        "\n age \n\nbody height\n\nweight\n\n",
        'Feature_Name\nage\n"body height"\nweight',
        "age,body height,weight\n",
        '["age", "body height",\n "weight"]',
        '{{"weight": {2}, "age": {0}, "body height": {1}}}',
        '{{"{2}": "weight", "{0}": "age", "{1}": "body height"}}',
        "id name\n{0} age\n{1}   body height\n{2} weight\n",
        'My features\n\nid,name\n{0},age\n{1},"body height"\n{2},weight\n,\n',
        "{2};weight\n{0};age\n{1};body height\n",
        "{0}: age\n{1}: body height\n{2}: weight\n",
        "{0}\tage\tq\n{1}\tbody height\tq\n{2}\tweight\ti\n",
        "name,id\nage,{0}\nbody height,{1}\nweight,{2}\n",
    ],
)
def test_names_meet_their_features(form, first):
    train(write_table(*regression(20, 3), first_id=first), "--loss", "squared")
    ids = [str(first + j) for j in range(3)]
    assert exported_names(form.format(*ids)) == (dict(zip(ids, ["age", "body height", "weight"])), "")


def test_names_start_at_0_even_if_that_weight_is_zero():
    x, y = regression(50, 3)
    model = train(write_table(x * [1e-6, 1, 1], y, first_id=0), "--loss", "squared", "--l1", 1e-3)[1]
    assert model["features"] == [1, 2]
    assert exported_names("a\nb\nc\n") == ({"1": "b", "2": "c"}, "")


def test_ambiguous_names_get_a_message():
    train(write_table(*regression(20, 3)), "--loss", "squared")
    assert "every name is shifted" in exported_names("my title\na\nb\nc\n")[1]
    assert "names:2:1" in exported_names("1 a\nb\n3 c\n", code=1)[1]
    assert "blank lines" in exported_names("a\n\n\nb\n", code=1)[1]
    assert exported_names("a\n\nc\n")[0] == {"1": "a", "2": "", "3": "c"}


@pytest.mark.parametrize("labels", ["011 11", "1.1 1.10", "1e1 10", "0.1 0.10000000000000001", "-07 -7"])
def test_codes_that_merge_earn_a_warning(labels):
    data = rows_of([*labels.split(), 5])
    assert "they are one class" in warnings_of("train", data)
    assert "they are one class" in warnings_of("convert", data, "-o", "data.bin")
    assert warnings_of("train", data, "--loss", "squared") == ""


@pytest.mark.parametrize(
    "labels",
    [
        ["Spam", "ham", "spam"],
        ["été", "x", "E\u0301TE\u0301"],
        ['"yes"', "no", "yes"],
        [0, 1, 1, 0, -1, 1, -1],
        [0, 1] * 20 + [2, 1] * 20,
        ["no", "yes"] * 20 + ["false", "true"] * 20,
    ],
)
def test_two_spellings_of_a_class_earn_a_warning(labels):
    assert "two spellings of one class" in warnings_of("train", rows_of(labels))


@pytest.mark.parametrize(
    "labels",
    [
        ["+1", "1", "1.0", "1.000000e+00", "0", "-0"],
        [".5", "0.5", "2"],
        [-1, 0, 1] * 20,
        sorted([-1, 0, 1] * 20),
        list(range(40)) * 30,
        [k for k in range(40) for _ in range(400 // (k + 1))],
        ["<=50K", ">50K"],
        ["{a}", "<unk>", "C#"],
    ],
)
def test_ordinary_labels_earn_none(labels):
    data = rows_of(labels)
    assert warnings_of("train", data) == ""
    assert report("inspect", data)["kind"] == "data"


@pytest.mark.parametrize("start", ["<!DOCTYPE html>", "<HTML>", '{"C": 1}', "{"])
def test_markup_is_still_refused(start):
    assert "JSON or HTML" in run("train", write(start + "\n"), code=1).stderr


def test_labels_that_a_comment_swallows_earn_a_warning():
    assert "data.svm:2: skipped 2 comments" in warnings_of("train", rows_of(["a", "#b", "c", "#b"]))
    assert "data.svm:3:" in warnings_of("train", rows_of(["a", "b", "room1#2"]))
    assert warnings_of("train", write("#title: 3\n# 1 1:1\n1 1:1\n0 1:2\n")) == ""


@pytest.mark.parametrize("base", [0, 1])
def test_another_index_base_earns_a_warning(base):
    x, y = two_classes(50, 5)
    own, other = write_table(x, y, "a.svm", base), write_table(x, y, "b.svm", 1 - base)
    train(own, "--l1", 0.1)
    for command in (
        ["predict", "model.json"],
        ["evaluate", "model.json"],
        ["train", own, "--validation"],
        ["train", "--init", "model.json"],
    ):
        assert "zero-based" in warnings_of(*command, other)
        assert warnings_of(*command, own) == ""


def test_the_python_estimator_notices_shifted_columns_and_keeps_word_labels():
    train(write("1_0 1:1\n2_0 2:1\n"))
    with pytest.warns(UserWarning, match="first_id=1"):
        load_estimator("model.json", 2)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert list(load_estimator("model.json", 2, first_id=1).classes_) == ["1_0", "2_0"]
        load_estimator("model.json", 3)


def test_blank_unlabeled_rows():
    train(BINARY)
    flags = ["predict", "model.json", write("1:1\n\n# note\n2:1\n"), "--unlabeled", "--type", "margin"]
    assert "data.svm:2: skipped 1 blank line" in warnings_of(*flags)
    kept = run(*flags, "--keep-blank-lines", "--quiet")
    assert (float(kept.stdout.split()[1]), kept.stderr) == (report("inspect", "model.json")["intercept"][0], "")


def test_init_counts_the_weights_that_it_drops():
    x, y = two_classes(100, 6)
    train(write_table(x, y))
    assert "no weight for 4 features" in warnings_of("train", write_table(x[:, :2], y), "--init", "model.json")


@pytest.mark.parametrize("arguments", [["banana"], ["train", "--banana"], ["train", "--solver", "quux"]])
def test_a_distant_word_gets_no_suggestion(arguments):
    assert "Did you mean" not in run(*arguments, code=2).stderr


def test_names_that_may_hold_ids_or_python_syntax_are_not_taken_in_silence():
    train(write("1 1:1 2:1\n0 2:1 3:1\n1 1:1 3:1\n"))
    assert "ends in a number" in exported_names("c 3\na 1\nb 2\n")[1]
    assert "ends in a number" not in exported_names("day 1\nday 2\nday 3\n")[1]
    assert "Python" in exported_names("['a', 'b', 'c']", code=1)[1]


def test_a_column_of_long_sums_that_differ_by_rounding_is_constant():
    sums = np.array([np.cumsum(np.full(k, 1 / k))[-1] for k in range(1, 201)])
    rows = "".join(f"{k % 7} 1:{k % 5} 2:{total}\n" for k, total in enumerate(sums))
    assert train(write(rows), "--loss", "squared", "--standardize")[1]["features"] == [1]
