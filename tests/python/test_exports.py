"""to_sql, to_onnx and to_sklearn score like the estimator."""

import pickle
import sys

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError

import sparsefit
from databases import open_database
from mixed_tables import four_classes, mixed_table, two_classes, with_target, write_columns
from program import run, train, write

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(90, 3))
SCORE = X @ [1, -2, 0.5] + RANDOM.normal(size=90) / 2
NEW = np.vstack([RANDOM.normal(size=(12, 3)), [[20, -20, 0], [-20, 20, 0]]])
TARGETS = {
    "truths": SCORE > 0,
    "fractions": np.where(SCORE > 0, 2.0, -1.0),
    "numbers": np.array([10, 9, -3])[np.digitize(SCORE, [-1, 1])],
    "words": np.array(["10", "9", "7"])[np.digitize(SCORE, [-1, 1])],
    "amounts": np.exp(SCORE / 3),
}
CLASSES = [getattr(sparsefit, name) for name in sparsefit.__all__ if not name.startswith("Table")]
ESTIMATORS = [own() for own in CLASSES if hasattr(own, "fit")] + [
    sparsefit.LogisticRegression(multi_class="ovr"),
    sparsefit.LogisticRegression(penalty="l1", C=0.1),
    sparsefit.TweedieRegressor(power=3),
    sparsefit.TweedieRegressor(power=0, link="log"),
    sparsefit.TweedieRegressor(power=1, link="identity", alpha=100),
]
CASES = [
    pytest.param(estimator, y, id=f"{estimator}-{name}")
    for estimator in ESTIMATORS
    for name, y in TARGETS.items()
    if is_classifier(estimator) != (name == "amounts")
] + [pytest.param(sparsefit.Ridge(), np.column_stack([SCORE, -SCORE])[:, :count], id=f"{count}") for count in (1, 2)]


def scored(graph, inputs):
    onnx.checker.check_model(graph, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return dict(zip([own.name for own in session.get_outputs()], session.run(None, inputs)))


def assert_close(found, expected, least=1e-12):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=1e-10, atol=least)


def check_onnx(estimator, rows, inputs, **offset):
    found = scored(estimator.to_onnx(), inputs)
    if not is_classifier(estimator):
        return assert_close(found["prediction"], estimator.predict(rows, **offset))
    assert found["label"].tolist() == estimator.predict(rows, **offset).tolist()
    assert ("probabilities" in found) == hasattr(estimator, "predict_proba")
    if "probabilities" in found:
        assert_close(found["probabilities"], estimator.predict_proba(rows, **offset), least=1e-300)
    return assert_close(found["margin"], estimator.decision_function(rows, **offset))


def check_sql(estimator, rows, columns, **offset):
    with open_database("sqlite") as database:
        database.load(columns)
        found, expected = database.select(estimator.to_sql())[1], estimator.predict(rows, **offset)
        if not is_classifier(estimator):
            return assert_close(np.reshape(found, expected.shape), expected)
        assert [label for (label,) in found] == expected.tolist()
        if hasattr(estimator, "predict_proba"):
            found, expected = (
                database.select(estimator.to_sql(type="probability"))[1],
                estimator.predict_proba(rows, **offset),
            )
            assert_close(found, expected[:, 1:] if expected.shape[1] == 2 else expected, least=1e-300)
    return None


def check_sklearn(estimator, rows):
    twin = estimator.to_sklearn()
    assert b"sparsefit" not in pickle.dumps(twin)
    if not is_classifier(estimator):
        return assert_close(twin.predict(rows), estimator.predict(rows))
    assert twin.predict(rows).tolist() == estimator.predict(rows).tolist()
    if hasattr(estimator, "predict_proba"):
        assert_close(twin.predict_proba(rows), estimator.predict_proba(rows))
    return assert_close(twin.decision_function(rows), estimator.decision_function(rows))


def as_columns(rows):
    return {f"x{k}": column.tolist() for k, column in enumerate(rows.T)}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("estimator", "y"), CASES)
def test_every_estimator_of_arrays(estimator, y):
    estimator = clone(estimator).fit(X, y)
    check_onnx(estimator, NEW, {"X": NEW})
    check_sql(estimator, NEW, as_columns(NEW))
    check_sklearn(estimator, NEW)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "estimator",
    [
        sparsefit.LogisticRegression(C=0.05, penalty="l1"),
        sparsefit.LogisticRegression(penalty=None),
        sparsefit.LogisticRegressionCV(),
        sparsefit.ElasticNetCV(l1_ratio=[0.3, 0.8]),
        sparsefit.TweedieRegressor(power=1.5, alpha=0.3),
    ],
    ids=str,
)
def test_the_twin_states_the_same_problem(estimator):
    y = TARGETS["truths" if is_classifier(estimator) else "amounts"]
    twin = estimator.fit(X, y).to_sklearn()
    refitted = clone(twin).set_params(tol=1e-8, max_iter=10_000).fit(X, y)
    np.testing.assert_allclose(refitted.coef_, twin.coef_, rtol=1e-2, atol=1e-3)


def test_named_columns_float32_and_sparse_weights():
    frame = pd.DataFrame(X, columns=["a", 'b "c"', "d;"])
    estimator = sparsefit.LogisticRegression().fit(frame, TARGETS["numbers"]).sparsify()
    check_sql(estimator, frame, frame.to_dict("list"))
    check_sklearn(estimator, frame)
    narrow = X.astype(np.float32)
    found = scored(estimator.to_onnx(np.float32), {"X": narrow})
    assert_close(
        found["probabilities"], estimator.predict_proba(pd.DataFrame(narrow, columns=frame.columns, dtype=float))
    )


def test_offsets_are_an_input():
    estimator, offset = sparsefit.PoissonRegressor().fit(X, TARGETS["amounts"], offset=X[:, 0]), NEW[:, 1] / 9
    check_onnx(estimator, NEW, {"X": NEW, "offset": offset[:, None]}, offset=offset)
    check_sql(estimator, NEW, as_columns(NEW) | {"offset": offset.tolist()}, offset=offset)
    with pytest.raises(ValueError, match="scikit-learn cannot express the offsets"):
        estimator.to_sklearn()


@pytest.mark.parametrize("flags", [["--multilabel"], ["--positive-class", "1"]])
def test_models_of_the_command(flags):
    labels = ["1,2", "2", "3", "1"] if "--multilabel" in flags else ["1", "2", "2", "1"]
    train(write("".join(f"{label} 1:{k} 2:{k % 2}\n" for k, label in enumerate(labels))), *flags)
    estimator = sparsefit.load("model.json")
    check_onnx(estimator, NEW, {"X": NEW})
    check_sklearn(estimator, NEW)


def test_a_negative_binomial_model_of_the_command():
    train(write("0 1:1 2:1\n3 1:2\n1 2:2\n7 1:3\n"), "--loss", "negative-binomial", "--theta", 2)
    estimator = sparsefit.load("model.json")
    check_onnx(estimator, NEW, {"X": NEW})
    check_sql(estimator, NEW, as_columns(NEW))
    check_sklearn(estimator, NEW)


def table_inputs(graph, frame):
    """As docs/export.md describes them."""
    inputs = {}
    for own in graph.graph.input:
        column = frame[own.name.removesuffix(":word")]
        if own.type.tensor_type.elem_type == onnx.TensorProto.STRING:
            cells = np.array(["" if pd.isna(cell) else str(cell) for cell in column], object)
        elif column.dtype.kind == "M":
            cells = ((column - pd.Timestamp(0)) / pd.Timedelta(seconds=1)).to_numpy()
        else:
            cells = pd.to_numeric(column, errors="coerce").to_numpy(float)
        inputs[own.name] = cells[:, None]
    return inputs


@pytest.mark.parametrize(
    ("target", "flags"),
    [
        (float, ["--auto"]),
        (two_classes, ["--auto"]),
        (four_classes, ["--cross", "city:grade,city:age,age:load", "--missing=-999"]),
        (lambda effect: max(round(effect), 0), ["--exposure-column", "years", "--smooth", "all"]),
    ],
)
def test_table_models(target, flags):
    data = write_columns(with_target(mixed_table(1500, 1), target), "train.csv")
    train(data, "--target", "y", "--categorical", "grade", *flags)
    estimator, columns = sparsefit.load("model.json"), mixed_table(200, 2, is_new=True)
    columns["age"][0] = -999.0 if "--cross" in flags else 0.0
    frame = pd.DataFrame(columns)
    check_onnx(estimator, frame, table_inputs(estimator.to_onnx(), frame))
    check_sql(estimator, frame, columns)
    if not is_classifier(estimator):
        flags = ["--format", "sql", "--dialect", "duckdb", "--table", "t", "--keep", "city"]
        assert estimator.to_sql("t", "duckdb", keep="city") == run("export", "model.json", *flags).stdout


@pytest.mark.parametrize(
    ("kind", "target"), [(sparsefit.TableClassifier, two_classes), (sparsefit.TableRegressor, float)]
)
def test_estimators_of_frames(kind, target):
    estimator = kind(ignore="years").fit(pd.DataFrame(with_target(mixed_table(600, 3), target)), "y")
    columns = mixed_table(50, 4, is_new=True)
    frame = pd.DataFrame(columns)
    check_onnx(estimator, frame, table_inputs(estimator.to_onnx(), frame))
    check_sql(estimator, frame, columns)


def test_a_ridge_classifier_of_several_labels():
    estimator = sparsefit.RidgeClassifier().fit(X, (X > 0).astype(int))
    check_onnx(estimator, NEW, {"X": NEW})
    check_sklearn(estimator, NEW)


def test_a_column_may_have_the_name_of_an_output_or_of_a_value():
    columns = dict(zip(["prediction", "v0", "c1"], X.T.tolist())) | {"y": SCORE.tolist()}
    train(write_columns(columns, "train.csv"), "--target", "y")
    estimator, frame = sparsefit.load("model.json"), pd.DataFrame(columns)
    graph = estimator.to_onnx()
    assert_close(scored(graph, table_inputs(graph, frame))["_prediction"], estimator.predict(frame))


def test_refusals_name_their_cause(monkeypatch):
    train(write("note,y\ngood day,1.5\nbad day,2.5\n", "t.csv"), "--target", "y", "--text", "note")
    table, ridge = sparsefit.load("model.json"), sparsefit.Ridge().fit(X, SCORE)
    for call, message in [
        (table.to_sql, "SQL cannot express the text column 'note'"),
        (table.to_onnx, "ONNX cannot express the text column 'note'"),
        (table.to_sklearn, "scikit-learn cannot express the encoding of a table"),
        (lambda: ridge.to_sql(dialect="oracle"), "dialect 'oracle' is unknown"),
        (lambda: ridge.to_sql(type="odds"), "type must be"),
        (lambda: ridge.to_sql(type="probability"), "gives no probabilities"),
        (lambda: ridge.to_sql("a\0b"), "NUL character"),
        (lambda: ridge.to_onnx(int), "dtype must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    for method in ("to_sql", "to_onnx", "to_sklearn"):
        with pytest.raises(NotFittedError):
            getattr(sparsefit.Ridge(), method)()
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "sparsefit._to_onnx")
    with pytest.raises(ImportError, match="pip install onnx"):
        ridge.to_onnx()
