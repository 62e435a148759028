"""Natural mistakes and habits from other tools: each gets the intended result or says what to write."""

import json
import signal
import subprocess
from pathlib import Path

import pytest

from program import BINARY, MULTICLASS, SPARSEFIT, held_out, report, run, train, write


@pytest.mark.parametrize(
    ("arguments", "code", "remedy"),
    [
        (["train", BINARY, "-s", 0], 2, "--l1-ratio"),
        (["train", BINARY, "--n-jobs", 2], 2, "--threads"),
        (["train", BINARY, "--loss", "lasso"], 2, "--loss squared with --l1"),
        (["train", BINARY, "-C"], 2, "-C needs a value"),
        (["cv", BINARY, "-C", "0.1,1"], 2, "--values"),
        (["fit", BINARY], 2, "sparsefit train"),
        (["train", BINARY, "out.model"], 1, "pass -o FILE"),
        (["train", "-v", 5, BINARY], 1, "sparsefit cv"),
        (["train", BINARY, "--solver", "adam", "--patience", 2], 0, "--patience is ignored without --validation"),
        (["cv", BINARY, "-C", 100], 0, "-C is ignored"),
        (["compare", BINARY, "--solvers", "lbfgs", "--epochs", 5], 0, "--epochs is ignored by --solver lbfgs"),
        (["predict", "-", "-"], 2, "read only once"),
        (["cv", BINARY, "-o", "a.json", "--write-folds", "./a.json"], 2, "would both go to the same file"),
        (["cv", BINARY, "--json", "--report", "/dev/stdout"], 2, "would both go to standard output"),
    ],
)
def test_the_message_has_the_remedy(arguments, code, remedy):
    assert remedy in run(*arguments, code=code).stderr


def test_an_output_given_as_an_operand():
    train(BINARY)
    assert run("predict", "model.json", BINARY, "out.txt", code=1).stdout == ""
    run("predict", "model.json", BINARY, "-o", "out.txt")
    assert "pass -o FILE" in run("predict", "model.json", BINARY, "out.txt", code=1).stderr


def test_a_report_does_not_replace_the_initial_model():
    train(BINARY)
    assert "also an input" in run("compare", BINARY, "--init", "model.json", "--report", "model.json", code=2).stderr


def test_several_validation_files_stay_out_of_the_training():
    result = report("train", BINARY, "--validation", held_out(BINARY), held_out(BINARY), "-C", 2)
    assert (result["rows"], result["validation"]["rows"]) == (800, 800)
    result = report("train", "--validation", held_out(BINARY), BINARY)
    assert (result["rows"], result["validation"]["rows"]) == (800, 400)


def test_labels_that_would_merge_are_refused():
    data = write("9007199254740992 1:1\n9007199254740993 2:1\n0 3:1\n")
    assert "data.svm:1:1: '9007199254740992'" in run("train", data, code=1).stderr


def test_names_that_miss_id_0_get_a_warning():
    train(write("1 0:1\n0 1:1\n"))
    assert "among them id 0" in run("inspect", "model.json", "--feature-names", write("a\n", "names")).stderr
    assert run("export", "model.json", "-o", "a.csv", "--feature-names", write("0 a\n1 b\n", "names")).stderr == ""


@pytest.mark.parametrize("own", [{"C": 5}, {"l1": 0.1}])
def test_a_run_cannot_override_the_grid(own):
    experiment = write({"data": [str(BINARY)], "grid": {"C": [0.1, 10]}, "runs": [{"name": "a"} | own]}, "e.json")
    assert "overrides the grid's 'C'" in run("run", experiment, code=2).stderr


def test_a_grid_is_judged_by_its_metric_and_may_leave_class_weights_out():
    files = {"data": [str(BINARY)], "validation": [str(held_out(BINARY))]}
    experiment = write(files | {"metric": "auc", "grid": {"class_weight": ["none", "balanced"]}}, "e.json")
    runs = report("run", experiment)["runs"]
    assert runs[0]["objective"] == report("train", BINARY)["objective"]
    best = max(runs, key=lambda one: one["validation"]["auc"])
    assert f"The best auc is {best['validation']['auc']:.6g}, of {best['name']}." in run("run", experiment).stdout


def test_an_interrupted_search_keeps_the_old_model():
    write("old", "model.json")
    command = [SPARSEFIT, "cv", MULTICLASS, "--folds", "50", "--points", "1000", "--tol", "1e-12", "-o", "model.json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while b"cv: " not in (line := process.stderr.readline()):
            assert line
        process.send_signal(signal.SIGTERM)
        log = process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGTERM
    assert b"nothing was written" in log
    assert Path("model.json").read_text() == "old"


def test_adam_at_a_limit_keeps_its_lowest_objective_and_stays_there_on_resuming():
    flags = [BINARY, "--solver", "adam", "--learning-rate", 30, "--max-iterations", 3, "--checkpoint", "state"]
    result = report("train", *flags, code=3)
    assert result["objective"] == pytest.approx(result["history"][0]["objective"])
    assert result["history"][2]["objective"] > result["objective"]
    assert json.loads(run("train", *flags, "--resume", "--json", code=3).stdout)["iterations"] == 3
