import csv
import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from program import BINARY, MULTICLASS, REGRESSION, ROOT, held_out, model_bytes, report, run, train, write, write_clicks

SCHEMA = json.loads((ROOT / "configs" / "experiment.schema.json").read_text())


def summary(folder="out"):
    return list(csv.DictReader(Path(folder, "summary.csv").read_text().splitlines()))


def test_compare_runs_every_applicable_solver_fastest_first():
    runs = report("compare", BINARY, "--validation", held_out(BINARY), "--report", "r.html")["runs"]
    assert {one["solver"] for one in runs} == {"gd", "prox", "lbfgs", "adam", "newton", "cd", "dual-cd"}
    assert runs == sorted(runs, key=lambda one: one["seconds"]["fit"])
    assert np.ptp([one["objective"] for one in runs if one["solver"] != "adam"]) < 1e-6
    assert Path("r.html").read_text().count("<polyline") == 14
    assert {one["solver"] for one in report("compare", BINARY, "--l1", 0.01)["runs"]} == {"prox", "lbfgs", "cd"}


def test_compare_shows_a_limit_and_refuses_an_unsuitable_solver():
    lines = run("compare", BINARY, "--solvers", "gd,newton", "--max-iterations", 8).stdout.splitlines()
    assert sorted(line.split()[:2] for line in lines[1:]) == [["gd", "limit"], ["newton", "converged"]]
    refusal = run("compare", "missing", "--solvers", "gd", "--l1", 1, code=2).stderr
    assert "gd cannot handle an L1 penalty. Leave it out of --solvers." in refusal


@pytest.mark.parametrize(
    "flags", [[BINARY], [MULTICLASS, "--l1-ratio", 1], [REGRESSION, "--loss", "squared", "--search", "l1"]]
)
def test_cv_finds_an_inner_optimum_and_refits_it(flags):
    done = run("cv", *flags, "--json", "-o", "best.json", "--report", "r.html")
    result = json.loads(done.stdout)
    key = result["search"]
    assert "edge" not in done.stderr
    assert result["best"][key] == min(result["path"], key=lambda point: point["mean"])[key]
    assert model_bytes("--config", write(result["refit"]["config"], "c.json")) == Path("best.json").read_bytes()
    assert "Coefficient path" in Path("r.html").read_text()
    cautious = report("cv", *flags, "--rule", "1se")["best"][key]
    best = min(result["path"], key=lambda point: point["mean"])
    assert cautious == next(p[key] for p in result["path"] if p["mean"] <= best["mean"] + best["standard_error"])
    assert cautious != result["best"][key] or flags != [BINARY]


@pytest.mark.parametrize(("search", "value"), [("C", 0.5), ("l2", 0.05), ("l1", 0.05)])
def test_leave_one_out_scores_equal_separate_fits(search, value):
    rows = [
        f"{1000 + float(line.split()[0])} {line.partition(' ')[2]}\n"
        for line in REGRESSION.read_text().splitlines()[:8]
    ]
    flags, errors = ["--loss", "squared", "--tol", 1e-12], []
    for out, row in enumerate(rows):
        train(write("".join(rows[:out] + rows[out + 1 :])), *flags, "-C" if search == "C" else f"--{search}", value)
        errors.append(report("evaluate", "model.json", write(row))["mae"])
    path = report(
        "cv", write("".join(rows)), *flags, "--folds", 8, "--search", search, "--values", value, "--metric", "mae"
    )["path"]
    assert sorted(path[0]["scores"]) == pytest.approx(sorted(errors), abs=1e-4)


def test_cv_depends_on_the_seed_and_not_on_the_threads():
    flags = ["cv", write_clicks(3000), "--points", 4, "--folds", 3, "--metric", "auc"]
    assert (
        report(*flags, "--threads", 1)["path"]
        == report(*flags, "--threads", 5)["path"]
        != report(*flags, "--seed", 1)["path"]
    )


def test_folds_are_stratified():
    run("cv", MULTICLASS, "--values", 1, "--write-folds", "folds")
    labels, folds = (
        np.array([line.split()[0] for line in MULTICLASS.read_text().splitlines()]),
        np.loadtxt("folds", dtype=int),
    )
    assert all(np.ptp(np.bincount(folds[labels == label], minlength=5)) <= 1 for label in set(labels))


def test_cv_warnings_and_refusals():
    assert "edge of the path" in run("cv", BINARY, "--values", "0.001,0.002").stderr
    assert "does not go with" in run("cv", "missing", "--search", "l1", "-C", 1, code=2).stderr
    assert report("cv", BINARY, "--solver", "gd", "--max-iterations", 1, code=3)["path"][-1]["status"] == "limit"


@pytest.mark.parametrize("path", sorted((ROOT / "configs" / "experiments").iterdir()), ids=lambda path: path.name)
def test_shipped_experiment(path):
    jsonschema.validate(json.loads(path.read_text()), SCHEMA)
    assert run("run", path, "-o", "out", "--quiet").stderr == ""
    for row in summary():
        assert row["status"] in ("converged", "finished")
        assert report("inspect", Path("out", row["model"]))["training"]["objective"] == float(row["objective"])


def test_running_again_redoes_only_what_changed():
    experiment = {"data": write(BINARY.read_text()), "l1_ratio": 0.5, "grid": {"C": [0.1, 1]}}
    first = report("run", write(experiment, "e.json"), "-o", "out")["runs"]
    assert [(one["config"]["C"], one["config"]["l1_ratio"]) for one in first] == [(0.1, 0.5), (1, 0.5)]
    assert report("run", "e.json", "-o", "out")["runs"] == first
    experiment["grid"]["C"].append(10)
    write("damaged", "out/C=1.model.json")
    assert run("run", write(experiment, "e.json"), "-o", "out").stderr.count("skipped") == 1
    write(BINARY.read_text().replace("1:0.", "1:1.", 1))
    assert "skipped" not in run("run", "e.json", "-o", "out").stderr


def test_a_failed_run_does_not_stop_the_others_and_names_stay_text():
    runs = [{"name": "=1+1", "data": "missing.svm"}, {"name": "../<script>"}, {"name": "../<SCRIPT>"}]
    run("run", write({"data": str(BINARY), "runs": runs}, "e.json"), "-o", "out", code=1)
    assert [(row["name"], row["status"]) for row in summary()] == [
        ("'=1+1", "failed"),
        ("../<script>", "converged"),
        ("../<SCRIPT>", "converged"),
    ]
    assert "<script" not in Path("out/report.html").read_text().lower()
    assert len({path.name.lower() for path in Path("out").glob("*.model.json")}) == 2


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        ({"grid": {"C": [1, -1]}}, "run 'C=-1'"),
        ({"grid": {"C": 1}}, "not a list"),
        ({"l1": 0.1, "grid": {"solver": ["gd", "newton"]}}, "run 'solver=gd': gd cannot"),
        ({"runs": [{"C": 1}]}, "named runs"),
        ({"runs": [{"name": "a"}, {"name": "a"}]}, "two runs"),
        ({"grid": {"seed": list(range(200)), "epochs": list(range(1, 200))}}, "limit of 10,000"),
    ],
)
def test_every_run_is_checked_before_any_starts(experiment, message):
    assert message in run("run", write({"data": str(BINARY)} | experiment, "e.json"), "-o", "out", code=2).stderr
    assert not Path("out").exists()
