"""A fit per label: one against the rest, and multilabel data."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

from convex import Case
from program import MULTICLASS, held_out, model_bytes, report, run, train, write_clicks
from samples import write_table
from sparsefit_model import dense_weights, load_estimator

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(200, 6))
SCORES = X @ RANDOM.normal(size=(6, 3)) + RANDOM.normal(size=(200, 3))
TAGS = SCORES > 1
NAMES = np.array(["3", "17", "40"])


def tagged(tags=TAGS, name="data.svm"):
    return write_table(X, [",".join(NAMES[row]) for row in tags], name)


@pytest.mark.parametrize("loss", ["logistic", "hinge", "squared-hinge"])
@pytest.mark.parametrize("scheme", ["ovr", "multilabel"])
def test_each_label_gets_its_own_optimum(loss, scheme):
    if scheme == "ovr":
        truth, flags = np.eye(3)[SCORES.argmax(1)], [write_table(X, SCORES.argmax(1))]
        flags += ["--multiclass", "ovr"] if loss == "logistic" else []
    else:
        truth, flags = TAGS, [tagged(), "--multilabel"]
    result, model = train(*flags, "--loss", loss, "--l1", 0.15, "--l2", 0.01)
    cases = [Case(loss, X, own.astype(int), 0.15, 0.01) for own in truth.T]
    values = [case.objective()(w, b) for case, w, b in zip(cases, dense_weights(model, 6, 1), model["intercept"])]
    assert values == pytest.approx([case.solve()[0] for case in cases], rel=1e-6)
    assert (result["certified"], model["scheme"], model["format_version"]) == (True, scheme, 2)
    assert result["objective"] == pytest.approx(sum(values))
    assert sum(map(len, model["weights"])) == result["nonzero_weights"] < 18


def test_multilabel_predictions_and_scores_agree_with_scikit_learn():
    train(tagged(), "--multilabel")
    estimator = load_estimator("model.json", 6, first_id=1)
    found = estimator.predict(X).astype(bool)
    assert run("predict", "model.json", "data.svm").stdout.splitlines() == [",".join(NAMES[row]) for row in found]
    scores = report("evaluate", "model.json", "data.svm")
    for average in ("micro", "macro"):
        assert scores[f"{average}_f1"] == pytest.approx(metrics.f1_score(TAGS, found, average=average))
    best = estimator.decision_function(X).argmax(1)
    assert scores["precision_at_1"] == pytest.approx(TAGS[np.arange(200), best].mean())


@pytest.mark.parametrize("flags", [[], ["--multiclass", "ovr"], ["--loss", "hinge"]])
def test_top_lists_the_best_classes_with_their_scores(flags):
    classes = train(MULTICLASS, *flags)[1]["classes"]
    kind = "margin" if "hinge" in flags else "probability"
    scores = np.loadtxt(run("predict", "model.json", MULTICLASS, "--type", kind).stdout.splitlines())
    for row, line in zip(scores, run("predict", "model.json", MULTICLASS, "--top", 2).stdout.splitlines(), strict=True):
        pairs = [pair.split(":") for pair in line.split()]
        assert [(label, float(score)) for label, score in pairs] == [(classes[k], row[k]) for k in np.argsort(-row)[:2]]


def test_the_threads_and_the_binary_file_change_nothing():
    flags = [write_clicks(4000, classes=4), "--loss", "squared-hinge", "-C", 0.1]
    assert model_bytes(*flags, "--threads", 1) == model_bytes(*flags, "--threads", 3)
    run("convert", tagged(), "--multilabel", "-o", "data.bin")
    assert model_bytes("data.bin", "--multilabel") == model_bytes("data.svm", "--multilabel")
    assert "--multilabel" in run("train", "data.bin", code=1).stderr
    assert "--multilabel" in run("train", "data.svm", code=1).stderr


def test_a_label_on_every_row_is_always_predicted():
    done = run("train", tagged(TAGS | [True, False, False]), "--multilabel", "-o", "model.json")
    assert "always predicted" in done.stderr
    assert all(line.startswith("3") for line in run("predict", "model.json", "data.svm").stdout.splitlines())


def test_a_prior_keeps_the_labels_that_the_new_data_lacks():
    old = train(tagged(), "--multilabel")[1]
    new = train(tagged(TAGS & [True, False, True]), "--multilabel", "--prior", "model.json")[1]
    assert new["classes"] == old["classes"]
    assert (new["weights"][1], new["intercept"][1]) == (old["weights"][1], old["intercept"][1])


def test_a_checkpoint_keeps_the_finished_labels():
    flags = [MULTICLASS, "--loss", "hinge", "--checkpoint", "state"]
    first = train(*flags)[1]
    result, again = train(*flags, "--resume")
    assert (result["passes"], again["weights"]) == (0, first["weights"])
    assert train(*flags, "--resume", "--tol", 1e-9)[0]["gap"] <= 1e-9


@pytest.mark.parametrize("scheme", ["ovr", "multilabel"])
def test_the_other_commands_take_such_fits(scheme):
    flags = [MULTICLASS, "--multiclass", "ovr"] if scheme == "ovr" else [tagged(), "--multilabel"]
    search = report("cv", *flags, "--l1-ratio", 1, "--points", 5, "--report", "cv.html", "-o", "model.json")
    assert search["path"][0]["nonzero_weights"] < search["path"][-1]["nonzero_weights"]
    model = json.loads(Path("model.json").read_text())
    assert report("inspect", "model.json")["nonzero_weights"] == sum(map(len, model["weights"]))
    assert repr(model["weights"][1][0]) in run("export", "model.json", "--format", "csv").stdout
    validation = held_out(MULTICLASS) if scheme == "ovr" else "data.svm"
    runs = report("compare", *flags, "--solvers", "lbfgs,newton", "--validation", validation)["runs"]
    metric = "log_loss" if scheme == "ovr" else "loss"
    assert runs[0]["validation"][metric] == pytest.approx(runs[1]["validation"][metric], rel=1e-2)
