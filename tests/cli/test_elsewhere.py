"""Models and problems in other tools: LIBLINEAR, spreadsheets and scikit-learn."""

import contextlib
import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import compare_sklearn
from convex import Case
from program import BINARY, CUSTOMERS, MULTICLASS, REGRESSION, ROOT, SPARSEFIT, report, run, train, write
from sklearn_problem import read_rows
from sparsefit_model import load_estimator

CASES = [[BINARY], [BINARY, "--positive-class", "-1", "--l1-ratio", 1], [MULTICLASS], [REGRESSION, "--loss", "squared"]]
CASES += [[MULTICLASS, "--multiclass", "ovr", "--l1-ratio", 1], [REGRESSION, "--loss", "quantile"]]


def predictions(*arguments):
    return np.loadtxt(run("predict", "model.json", *arguments).stdout.splitlines())


@pytest.mark.skipif(not shutil.which("liblinear-predict"), reason="LIBLINEAR's programs are not installed")
@pytest.mark.parametrize("flags", [*CASES, [BINARY, "--loss", "hinge"], [MULTICLASS, "--loss", "squared-hinge"]])
def test_liblinear_predict_returns_our_predictions(flags):
    text = flags[0].read_text()
    for word, number in {"art": "7", "food": "-2", "science": "10", "sport": "3"}.items():
        text = text.replace(word, number)
    train(write(text), *flags[1:])
    run("export", "model.json", "--format", "liblinear", "-o", "model.txt")
    subprocess.run(["liblinear-predict", "-q", "data.svm", "model.txt", "out"], check=True)
    assert np.loadtxt("out") == pytest.approx(predictions("data.svm"), rel=1e-5)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a 1:1\nb 2:1\n", "'a'"),
        ("0.5 1:1\n1 2:1\n", "'0.5'"),
        ("0 0:1\n1 2:1\n", "id 0"),
        ("0 1:1\n1 9999999999:1\n", "too large"),
    ],
)
def test_what_liblinear_cannot_hold_is_refused(rows, cause):
    train(write(rows))
    assert cause in run("export", "model.json", "--format", "liblinear", "-o", "model.txt", code=1).stderr
    assert not Path("model.txt").exists()


@pytest.mark.parametrize("names", ['=cmd()\r\nsay "a, b"\r\n', '2\tsay "a, b"\n1 =cmd()\n'])
def test_csv_lists_named_coefficients_as_text(names):
    _, model = train(write("@x 1:1\nb 2:1\nc 3:1\n"))
    named = ["model.json", "--feature-names", write(names, "names.txt")]
    rows = list(csv.reader(run("export", *named, "--format", "csv").stdout.splitlines()))
    assert rows[0] == ["feature", "name", "'@x", "b", "c"]
    assert [row[:2] for row in rows[1:]] == [["intercept", ""], ["1", "'=cmd()"], ["2", 'say "a, b"'], ["3", ""]]
    assert [float(row[3]) for row in rows[1:]] == [model["intercept"][1], *model["weights"][1]]
    assert {entry["name"] for entry in report("inspect", *named)["largest_weights"]} == {"=cmd()", 'say "a, b"', ""}


@pytest.mark.parametrize("flags", CASES)
def test_the_python_estimator_predicts_as_we_do(flags):
    _, model = train(*flags)
    x = read_rows([flags[0]])[0]
    estimator = load_estimator("model.json", x.shape[1])
    if "classes" not in model:
        assert estimator.predict(x) == pytest.approx(predictions(flags[0]))
        return
    chances = estimator.predict_proba(x)
    chances = chances[:, int("positive_class" not in model)] if chances.shape[1] == 2 else chances
    assert chances == pytest.approx(predictions(flags[0], "--type", "probability"), abs=1e-12)


def compare(*flags, program=SPARSEFIT):
    """In this process, since importing scikit-learn and matplotlib takes longer than a comparison."""
    done = subprocess.CompletedProcess(flags, 0)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            compare_sklearn.main([*map(str, flags), "--sparsefit", str(program)])
        except SystemExit as failure:
            done.returncode, done.stderr = 1, str(failure)
    done.stdout = output.getvalue()
    return done


@pytest.mark.parametrize(
    "flags",
    [
        ["--config", ROOT / "configs" / "binary.json"],
        [BINARY, "--l1-ratio", 1, "--positive-class", "-1"],
        [BINARY, "--l1", 0.001, "--l2", 0.002, "--no-intercept"],
        [MULTICLASS, "--standardize", "-C", 0.1],
        [BINARY, "--row-weights", "weights.txt", "--class-weight", "balanced"],
        [REGRESSION, "--loss", "squared", "--row-weights", "weights.txt"],
        [REGRESSION, "--loss", "squared", "--l1", 0.01],
        [CUSTOMERS, "--target", "churned", "--text", "comment", "--ignore", "id", "--standardize"],
        [CUSTOMERS, "--target", "churned", "--ignore", "id,comment", "--cross", "plan:bill"],
    ],
)
@pytest.mark.slow
def test_scikit_learn_reaches_the_same_optimum(flags):
    write("1\n2.5\n" * 400, "weights.txt")
    # sag and saga need minutes on the table, where three other solvers need moments.
    done = compare(*flags, "--json", *(["--patience", 2] if CUSTOMERS in flags else []))
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["best"] == pytest.approx(report("train", *flags)["objective"], rel=1e-6)
    assert Path("sklearn-comparison.png").exists()


@pytest.mark.parametrize(
    ("loss", "flags"),
    [
        ("poisson", []),
        ("tweedie", []),
        ("gamma", []),
        ("quantile", ["--l1", 0.01]),
        ("hinge", []),
        ("squared-hinge", ["--no-intercept"]),
    ],
)
@pytest.mark.slow
def test_scikit_learn_reaches_the_optimum_of_the_other_losses(loss, flags):
    flags = [*Case.random(loss).data_flags(), *flags]
    done = compare(*flags, "--json")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["best"] == pytest.approx(report("train", *flags)["objective"], rel=1e-6)
    assert len(result["solvers"]) > 1


@pytest.mark.slow
def test_the_comparison_fails_when_the_optima_disagree():
    Path(write(f'#!/bin/sh\nexec "{SPARSEFIT}" "$@" --max-iterations 1\n', "hasty")).chmod(0o755)
    done = compare(BINARY, program="./hasty")
    assert done.returncode == 1
    assert "the optima disagree" in done.stderr
    assert "penalises the intercept" in done.stdout
    assert "LogisticRegression(C=1.0" in done.stdout


@pytest.mark.slow
def test_adam_is_credited_only_with_its_own_fit():
    script = [sys.executable, ROOT / "scripts" / "compare_sklearn.py", "--sparsefit", SPARSEFIT]
    result = json.loads(subprocess.check_output([*script, BINARY, "--solver", "adam", "--epochs", "1", "--json"]))
    adam, exact = result["solvers"][:2]
    assert (adam["name"], len(adam["fits"])) == ("sparsefit adam", 1)
    assert adam["fits"][0]["objective"] > 1.01 * min(fit["objective"] for fit in exact["fits"])
