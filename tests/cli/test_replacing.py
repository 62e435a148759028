"""What an output may replace, and what survives when it does."""

import gzip
import json
import os
import struct
import subprocess
from pathlib import Path

import pytest

from program import BINARY, CUSTOMERS, NEW_CUSTOMERS, SPARSEFIT, run, train, write

TABLE = [CUSTOMERS, "--target", "churned", "--ignore", "id,comment"]
SHORT = ["--solver", "gd", "--max-iterations", 1]
ACCESS_LIST = "system.posix_acl_access"


def refused(path, *arguments):
    before = Path(path).read_bytes()
    log = run(*arguments, code=2).stderr
    assert Path(path).read_bytes() == before
    return log


def in_shell(script):
    return subprocess.run(["bash", "-c", script, SPARSEFIT, BINARY], capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("reader", ["--prior", "--row-weights", "--limits", "--feature-names", "--fold-file"])
@pytest.mark.parametrize("writer", ["--report", "--out-of-fold", "--write-folds", "--write-path"])
def test_no_output_replaces_an_input(reader, writer):
    os.link(write("1\n", "kept"), "other name")
    assert "also an input" in refused("kept", "cv", BINARY, reader, "kept", writer, "other name")


def test_only_the_model_replaces_a_prior():
    train(BINARY)
    train(BINARY, "--prior", "model.json", "--init", "model.json")
    assert "also an input" in refused(
        "model.json", "train", BINARY, "--init", "model.json", "--checkpoint", "model.json"
    )


def test_outputs_that_meet_through_a_link_are_refused():
    Path("link").symlink_to("new")
    assert "the same file" in run("cv", BINARY, "-o", "link", "--report", "new", code=2).stderr


def test_standard_output_is_no_input():
    train(write(BINARY.read_text()))
    assert "also an input" in in_shell('"$0" predict model.json data.svm >> data.svm').stderr
    assert Path("data.svm").read_text() == BINARY.read_text()


@pytest.mark.parametrize(
    "content",
    [
        b"1 1:1\n",
        b"# note\r\na qid:3 1:1\r\n",
        b"1:1 2:1\n",
        b"a;b\n1;2\n",
        b"0.5\n2\n",
        gzip.compress(b"1 1:1\n"),
        b"PK\3\4\0",
    ],
    ids=["libsvm", "groups", "unlabelled", "table", "numbers", "gzip", "workbook"],
)
@pytest.mark.parametrize("command", [["train", "-o"], ["cv", "-o"], ["convert", "-o"], ["cv", "--report"]])
def test_a_forgotten_name_does_not_cost_the_first_data_file(content, command):
    assert "holds data" in refused(write(content, "part-1"), *command, "part-1", BINARY)


def test_predictions_replace_predictions_but_no_data_or_model():
    train(*TABLE)
    for flags in ([], ["--keep", "id"], ["--top", 2], ["--type", "probability"]):
        run("predict", "model.json", NEW_CUSTOMERS, *flags, "-o", "out.csv")
    for content in (NEW_CUSTOMERS, BINARY, Path("model.json")):
        assert "holds" in refused(write(content.read_text()), "predict", "model.json", "-o", "data.svm", NEW_CUSTOMERS)


def test_a_conversion_replaces_a_conversion_but_a_model_does_not():
    for _ in range(2):
        run("convert", BINARY, "-o", "data.bin")
    assert "holds data" in refused("data.bin", "train", BINARY, "-o", "data.bin")


def test_an_experiment_does_not_replace_its_data():
    experiment = write({"data": write(BINARY.read_text(), "summary.csv")}, "e.json")
    assert "also an input" in refused("summary.csv", "run", experiment, "-o", ".")


@pytest.mark.parametrize("command", ["train", "cv"])
def test_a_fit_that_stops_short_keeps_each_older_model(command):
    train(BINARY)
    for name in ("model.previous.json", "model.previous-2.json"):
        older = Path("model.json").read_bytes()
        assert f"kept as {name}" in run(command, BINARY, *SHORT, "-o", "model.json", "-q", code=3).stderr
        assert Path(name).read_bytes() == older
    assert json.loads(Path("model.previous.json").read_text())["training"]["status"] == "converged"
    train(BINARY)
    assert len(list(Path().iterdir())) == 3


def test_so_does_a_run_of_an_experiment():
    run("run", write({"data": str(BINARY)}, "e.json"), "-o", "out")
    older = Path("out/run.model.json").read_bytes()
    run("run", write({"data": str(BINARY), "solver": "gd", "max_iterations": 1}, "e.json"), "-o", "out")
    assert Path("out/run.model.previous.json").read_bytes() == older


@pytest.mark.parametrize("holder", ["file", "folder"])
def test_a_replaced_file_keeps_its_access_list_and_gains_none(holder):
    nobody = 2**32 - 1
    entries = [(1, 6, nobody), (2, 6, os.getuid()), (4, 0, nobody), (16, 6, nobody), (32, 0, nobody)]
    rights = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    write("old", "model.json")
    try:
        os.setxattr(*(("model.json", ACCESS_LIST) if holder == "file" else (".", "system.posix_acl_default")), rights)
        os.setxattr("model.json", "user.note", b"kept")
    except OSError:
        pytest.skip("this file system has no such attributes")

    def state():
        return Path("model.json").stat().st_mode, {
            name: os.getxattr("model.json", name) for name in os.listxattr("model.json")
        }

    before = state()
    train(BINARY)
    assert state() == before


def test_a_file_that_the_shell_opened_is_added_to():
    write("earlier\n", "log")
    in_shell('"$0" train "$1" -o /dev/fd/3 3>> log')
    assert Path("log").read_text().startswith('earlier\n{"format_version"')


@pytest.mark.parametrize("closed", ["2>&-", ">&-", "<&- >&- 2>&-"])
def test_closed_streams_do_not_reach_the_model(closed):
    in_shell(f'"$0" train "$1" -o closed.json {closed}')
    assert json.loads(Path("closed.json").read_text()) == train(BINARY)[1]


def test_a_closed_stream_that_is_needed_is_an_error():
    train(BINARY)
    assert "cannot write" in in_shell('"$0" predict model.json "$1" >&-').stderr
    assert "cannot read" in in_shell('"$0" predict model.json - <&-').stderr
