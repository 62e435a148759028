"""Files that are read as one must belong together."""

import numpy as np
import pytest

from program import BINARY, held_out, report, run, write
from samples import two_classes, write_table


def sparse_file(name, first_id, seed):
    """The low ids are common, and the highest differs from file to file."""
    random = np.random.default_rng(seed)
    rows = (sorted({int(10_000**draw) - 1 + first_id for draw in random.random(8)}) for _ in range(1500))
    return write("".join(f"{k % 2}" + "".join(f" {j}:1" for j in ids) + "\n" for k, ids in enumerate(rows)), name)


@pytest.mark.parametrize("base", [0, 1])
@pytest.mark.parametrize("command", [["train"], ["convert", "-o", "all.bin"]])
def test_ids_from_different_bases_are_refused(base, command):
    x, y = two_classes(50, 5)
    dense = [write_table(x, y, "a.svm", base), write_table(x, y, "b.svm", 1 - base)]
    for files in (dense, [sparse_file("c.svm", base, 0), sparse_file("d.svm", 1 - base, 1)]):
        assert "one index base" in run(*command, *files, code=1).stderr


def test_parts_of_one_data_set_are_joined_in_silence():
    x, y = two_classes(50, 5)
    dense = [write_table(x, y, "a.svm", 0), write_table(x * [0, 1, 1, 1, 1], y, "b.svm", 0)]
    rare_zero = [sparse_file("e.svm", 1, 0), write("1 0:1 5:1\n0 1:1\n", "f.svm")]
    for files in (dense, [sparse_file("c.svm", 0, 0), sparse_file("d.svm", 0, 1)], rare_zero):
        assert run("inspect", *files, "--quiet").stderr == ""


def test_an_earlier_output_is_no_data():
    outputs = {"-o": "model", "--report": "page", "--write-folds": "folds", "--write-path": "path"}
    run("cv", BINARY, "--values", 1, *(word for pair in outputs.items() for word in pair), "--out-of-fold", "held")
    run("predict", "model", BINARY, "-o", "labels")
    run("convert", BINARY, "-o", "copy")
    for output in (*outputs.values(), "held", "labels", "copy"):
        assert f"error: {output}" in run("train", BINARY, output, code=1).stderr
    assert report("train", held_out(BINARY), "copy")["rows"] == 1200
    run("convert", BINARY, held_out(BINARY), "-o", "copy")
    assert "count twice" in run("train", "copy", BINARY, held_out(BINARY), code=1).stderr


def test_the_validation_data_is_not_among_the_training_files():
    assert "also among" in run("train", BINARY, held_out(BINARY), "--validation", held_out(BINARY), code=2).stderr
