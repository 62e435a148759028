"""Models and data that pass between Python and the command."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_svmlight_file

import sparsefit
from program import BINARY, CUSTOMERS, MULTICLASS, NEW_CUSTOMERS, REGRESSION, ROOT, run, train, write
from samples import two_classes, write_table
from sparsefit_model import load_estimator


def predicted(*arguments):
    return np.array([line.split() for line in run("predict", *arguments).stdout.splitlines()]).squeeze()


@pytest.mark.parametrize(
    ("data", "estimator", "flags"),
    [
        (BINARY, sparsefit.LogisticRegression(C=3), ["-C", 3]),
        (MULTICLASS, sparsefit.LogisticRegression(l1_ratio=1), ["--l1-ratio", 1]),
        (REGRESSION, sparsefit.Lasso(0.01), ["--loss", "squared", "--l1", 0.01]),
    ],
)
def test_python_fits_the_commands_model(data, estimator, flags):
    x, y = sparsefit.load_libsvm(data)
    estimator.fit(x, y).save(Path("saved.json"))
    saved, model = json.loads(Path("saved.json").read_text()), train(data, *flags)[1]
    assert all(saved[key] == model[key] for key in ("format_version", "features", "weights", "intercept"))
    assert sparsefit.load("model.json").get_params() == estimator.get_params()
    assert load_estimator("saved.json", x.shape[1]).score(x, y) == pytest.approx(estimator.score(x, y))


@pytest.mark.parametrize(
    ("data", "flags"),
    [
        (BINARY, ["--positive-class", -1]),
        (BINARY, ["--loss", "hinge"]),
        (MULTICLASS, ["--multiclass", "ovr"]),
        (REGRESSION, ["--loss", "huber", "--delta", 2]),
        (REGRESSION, ["--loss", "quantile", "--quantile", 0.2]),
        ("counts.svm", ["--loss", "tweedie", "--unpenalized", 1]),
    ],
)
def test_a_loaded_model_predicts_and_saves_as_the_command(data, flags):
    write("1 1:1\n0 2:1\n4 1:2 3:1\n2 2:2 3:3\n", "counts.svm")
    model = train(data, *flags)[1]
    loaded, rows = sparsefit.load("model.json"), write("0 1:2 3:1\n0 2:-4 1000000000000:7\n")
    x, _ = sparsefit.load_libsvm(rows)
    if "classes" in model:
        assert loaded.predict(x).tolist() == predicted("model.json", rows).astype(loaded.classes_.dtype).tolist()
    else:
        assert loaded.predict(x) == pytest.approx(predicted("model.json", rows).astype(float))
    if "ovr" in flags:
        assert loaded.predict_proba(x) == pytest.approx(
            predicted("model.json", rows, "--type", "probability").astype(float)
        )
    loaded.save("again.json")
    assert json.loads(Path("again.json").read_text()) == model


@pytest.mark.parametrize(
    "labels", [[False, True], [3, 10], [-1.0, 2.0], ["10", "9"], ["10", "9", "2"], ["é", "b a", "Z"]], ids=str
)
@pytest.mark.parametrize("estimator", [sparsefit.LogisticRegression(), sparsefit.LinearSVC(class_weight="balanced")])
def test_labels_and_names_survive_saving(labels, estimator):
    x, y = two_classes(90, 3)
    y = np.array(labels)[(y + (x[:, 1] > 1) * (len(labels) - 2))]
    frame = pd.DataFrame(x, columns=[*"abc"])
    estimator.fit(frame, y).save("model.json")
    loaded = sparsefit.load("model.json")
    assert (loaded.classes_.dtype.kind, loaded.feature_names_in_.tolist()) == (y.dtype.kind, [*"abc"])
    assert loaded.decision_function(frame) == pytest.approx(estimator.decision_function(frame))
    lines = run("predict", "model.json", write_table(x, np.zeros(90), first_id=0)).stdout.splitlines()
    assert lines == [str(label).removesuffix(".0") for label in loaded.predict(frame)]


def test_columns_that_another_reader_shifted_earn_a_warning():
    train(BINARY)
    with pytest.warns(sparsefit.SparsefitWarning, match="column 0.*load_libsvm"):
        sparsefit.load("model.json").predict(load_svmlight_file(str(BINARY))[0])


def test_a_multilabel_model():
    folder = ROOT / "tests/fixtures/v2"
    x, _ = sparsefit.load_libsvm(write("0 1:1 2:3\n0 3:1\n"))
    expected = predicted(folder / "multilabel.json", "data.svm", "--type", "probability").astype(float)
    assert sparsefit.load(folder / "multilabel.json").predict_proba(x) == pytest.approx(expected)


def test_a_table_model_predicts_from_a_frame():
    train(CUSTOMERS, "--target", "churned", "--text", "comment", "--ignore", "id", "--cross", "plan:bill")
    loaded, frame = sparsefit.load("model.json"), pd.read_csv(NEW_CUSTOMERS)
    expected = predicted("model.json", NEW_CUSTOMERS, "--type", "probability").astype(float)
    assert loaded.predict_proba(frame.iloc[::-1, ::-1])[::-1, 1] == pytest.approx(expected)
    with pytest.raises(ValueError, match="'bill'"):
        loaded.predict(frame.drop(columns="bill"))


def test_a_frames_values_find_their_levels():
    data = write("y,zip,flag,size,days\n1,007,TRUE,1.0,2\n5,NA,FALSE,2.5,1\n3,12,TRUE,,4\n", "t.csv")
    train(data, "--target", "y", "--categorical", "size", "--exposure-column", "days", "--loss", "poisson")
    assert sparsefit.load("model.json").predict(pd.read_csv(data)) == pytest.approx(
        predicted("model.json", data).astype(float)
    )


def test_load_libsvm_reads_as_the_command():
    with pytest.warns(sparsefit.SparsefitWarning, match="summed"):
        x, y = sparsefit.load_libsvm(write("ham 3:1 0:2 3:4\r\n\nspam\n".encode("utf-16")), n_features=5)
    assert (x.toarray().tolist(), y.tolist()) == ([[2, 0, 0, 5, 0], [0] * 5], ["ham", "spam"])
    with pytest.raises(ValueError, match="data.svm:2"):
        sparsefit.load_libsvm(write("1 1:1\n1 a:1\n"))
