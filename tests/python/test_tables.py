"""TableClassifier and TableRegressor: the command's models, in scikit-learn's tools."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sparsefit
from program import ROOT, run, train
from sparsefit import TableClassifier, TableRegressor


def policies(rows=400):
    chance = np.random.default_rng(3)
    age, city = chance.uniform(18, 80, rows).round(1), chance.choice(["Paris", "Rome", "<b>Oslo"], rows)
    margin = ((age - 50) / 20) ** 2 + (city == "Rome") - 1
    years = chance.uniform(0.2, 2, rows).round(2)
    features = {
        "age": np.where(np.arange(rows) % 50 == 7, np.nan, age),
        "city": city,
        "note": [" ".join(chance.choice(["good", "bad", "late", "cheap"], 2)) for _ in range(rows)],
    }
    return pd.DataFrame(features), pd.DataFrame({
        "years": years,
        "w": chance.integers(1, 4, rows),
        "claims": chance.poisson(years * np.exp(margin)),
        "cost": (margin + chance.normal(size=rows)).round(3),
        "left": np.where(2 * margin + chance.logistic(size=rows) > 0, "yes", "no"),
        "grade": np.digitize(margin + chance.normal(size=rows), [-0.3, 0.7]) + 9,
    })  # fmt: skip


X, REST = policies()
REST["tries"] = REST.claims + REST.w
LIBRARIES = {
    "pandas": lambda frame: frame,
    "objects": lambda frame: frame.astype({"city": object}),
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
}


def scores(estimator, frame):
    return getattr(estimator, "decision_function", estimator.predict)(frame)


@pytest.mark.parametrize(
    ("estimator", "columns", "flags"),
    [
        (TableClassifier(), {"y": "left"}, "--auto"),
        (TableClassifier(auto=False, C=0.1, text="note", ngrams=2), {"y": "grade"}, "-C 0.1 --text note --ngrams 2"),
        (
            TableClassifier(auto=False, class_weight={"yes": 3}, cross=[("age", "city")], positive_class="no"),
            {"y": "left", "sample_weight": "w"},
            "--class-weight yes=3 --cross age:city --positive-class no --weight-column w",
        ),
        (
            TableRegressor(ignore=["note"]),
            {"y": "claims", "exposure": "years"},
            "--auto --ignore note --exposure-column years",
        ),
        (
            TableRegressor(auto=False, loss="negative-binomial"),
            {"y": "claims", "exposure": "years"},
            "--loss negative-binomial --exposure-column years",
        ),
        (TableClassifier(auto=False), {"y": "claims", "trials": "tries"}, "--trials-column tries"),
        (
            TableRegressor(auto=False, loss="huber", smooth="age"),
            {"y": "cost", "offset": "years", "groups": "w"},
            "--loss huber --smooth age --offset-column years --group-column w",
        ),
    ],
)
def test_the_model_is_the_commands(estimator, columns, flags):
    whole = X.join(REST[list(columns.values())])
    whole.to_csv("t.csv", index=False)
    _, expected = train("t.csv", "--target", columns["y"], *flags.split())
    loaded = sparsefit.load("model.json")
    assert type(loaded) is type(estimator)
    assert clone(loaded).fit(whole, **columns).coef_ == pytest.approx(loaded.coef_, abs=1e-9)
    for convert in LIBRARIES.values():
        frame = convert(whole)
        clone(estimator).fit(frame, **columns).save("own.json")
        own = json.loads(Path("own.json").read_text())
        assert (own["table"], own.get("classes")) == (expected["table"], expected.get("classes"))
        assert np.array(own["weights"]) == pytest.approx(np.array(expected["weights"]), abs=1e-9)
        by_arrays = clone(estimator).fit(convert(X), **{key: frame[name] for key, name in columns.items()})
        assert by_arrays.coef_ == pytest.approx(loaded.coef_, abs=1e-9)
    assert sparsefit.load("own.json").get_params() == estimator.get_params()
    assert run("predict", "own.json", "t.csv").stdout == run("predict", "model.json", "t.csv").stdout


@pytest.mark.parametrize("holder", [list, np.array, pd.Series, pd.Categorical, pl.Series, pa.array])
@pytest.mark.parametrize(
    "classes", [[True, False], [10, 9], [0.5, 2.0], ["10", "9"], ["9", "10", "b"], [" b", "a"], ["True", "False"]]
)
def test_predictions_are_the_labels_as_they_were_given(holder, classes):
    labels = classes * 20
    frame = pd.DataFrame({"x": [f"level {place}" for place in range(len(classes))] * 20})
    fitted = TableClassifier(auto=False).fit(frame, holder(labels))
    assert fitted.classes_.tolist() == sorted(classes)
    assert [(label, type(label)) for label in fitted.predict(frame).tolist()] == [(own, type(own)) for own in labels]
    assert (fitted.classes_[fitted.predict_proba(frame).argmax(axis=1)] == labels).all()
    fitted.save("model.json")
    unpadded = [label.strip() if isinstance(label, str) else label for label in labels]
    assert sparsefit.load("model.json").predict(frame).tolist() == unpadded


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_scikit_learns_tools(library):
    frame, y = LIBRARIES[library](X), REST.left.to_numpy()
    pipeline = make_pipeline(FunctionTransformer(lambda rows: rows[["age", "city"]]), TableClassifier())
    plain = cross_val_score(TableClassifier(auto=False), frame, y, cv=3, scoring="roc_auc")
    assert cross_val_score(pipeline, frame, y, cv=3, scoring="roc_auc").mean() > plain.mean() + 0.05
    search = GridSearchCV(TableClassifier(auto=False, smooth="all"), {"C": [1e-6, 1]}, cv=3).fit(frame, y)
    assert search.best_params_ == {"C": 1}
    assert (pickle.loads(pickle.dumps(search)).predict_proba(frame) == search.predict_proba(frame)).all()


def test_the_targets_own_column_is_no_feature():
    whole = X.join(REST.cost)
    assert TableRegressor().fit(whole, whole.cost).feature_names_in_.tolist() == list(X)
    assert TableRegressor().fit(whole, whole.cost.shift(1, fill_value=0)).feature_names_in_.tolist() == list(whole)


def test_exposures_and_offsets_at_prediction():
    whole = X.join(REST[["claims", "years"]])
    named = TableRegressor(auto=False).fit(whole, "claims", offset=REST.w / 10, exposure="years")
    rates = named.predict(X, offset=0)
    expected = pytest.approx((rates * REST.years * np.exp(REST.w / 10)).to_numpy())
    assert named.predict(whole, offset=REST.w / 10) == expected
    assert named.predict(whole.assign(offset=REST.w / 10)) == expected
    assert named.predict(whole.assign(years=1.0, a=REST.w / 10), offset="a", exposure=REST.years) == expected
    given = TableRegressor(auto=False).fit(X, REST.claims, exposure=REST.years)
    assert given.predict(X, exposure=2) == pytest.approx(2 * given.predict(X, offset=0))
    assert given.score(whole, "claims", exposure="years") > 0
    with pytest.raises(ValueError, match="'exposure'"):
        given.predict(X)


@pytest.mark.parametrize(
    ("estimator", "arguments", "message"),
    [
        (TableClassifier(C=1), (X, REST.left), "auto learns the penalties, so it does not go with C"),
        (TableClassifier(), (X, "left"), "no column .*'left'"),
        (TableClassifier(), (X, REST.left[:9]), r"y has the shape \(9,\), but X has 400 rows"),
        (TableClassifier(), (X.to_numpy(), REST.left), "X is a ndarray"),
        (TableClassifier(text="notes"), (X, REST.left), "'notes'"),
        (TableClassifier(auto=False, ngrams=2), (X, REST.left), "ngrams is for columns of text"),
        (TableClassifier(pairs=-1), (X, REST.left), "^pairs"),
        (TableRegressor(), (X, REST.left), "X, row 0"),
        (TableRegressor(), (X, REST.cost, -REST.w), "X, row 0"),
        (TableRegressor(loss="logistic"), (X, REST.cost), "Use TableClassifier"),
        (TableRegressor(options={"output": "a"}), (X, REST.cost), "'output'"),
    ],
)
def test_bad_input_is_refused(estimator, arguments, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(*arguments)
    with pytest.raises(NotFittedError):
        estimator.predict(X)


def test_rows_without_a_target_are_left_out_with_a_warning():
    with pytest.warns(sparsefit.SparsefitWarning, match="2 rows with no target"):
        fitted = TableClassifier(auto=False).fit(X, [None, None, *REST.left[2:]])
    assert fitted.classes_.tolist() == ["no", "yes"]


def test_a_notebook_shows_the_terms():
    estimator = TableRegressor(ignore="note")
    assert "TableRegressor" in estimator._repr_html_()
    estimator.fit(X.rename(columns={"city": "<i>city"}), REST.cost)
    assert [(term["name"], term["kind"]) for term in estimator.terms_[:2]] == [
        ("age", "curve"),
        ("<i>city", "category"),
    ]
    assert estimator.coef_[estimator.coef_names_ == "<i>city=Rome"] > 0.3
    view = estimator._repr_mimebundle_()["text/html"]
    assert "&lt;i&gt;city" in view
    assert "<i>" not in view


@pytest.mark.parametrize("library", ["pandas", "polars", "arrow"])
def test_effects_are_differences_of_margins(library):
    frame = LIBRARIES[library](X)
    fitted = TableClassifier(ignore="note", pairs=0, positive_class="no").fit(frame, REST.left)
    assert type(fitted.effects("city")) is type(frame)
    for column, key in (("age", "value"), ("city", "level")):
        effects = pl.DataFrame(fitted.effects(column)).drop_nulls(key).to_pandas()
        margins = fitted.decision_function(X.iloc[[0] * len(effects)].assign(**{column: effects[key].to_numpy()}))
        assert np.ptp(margins) > 0.5
        assert np.ptp(margins - effects.effect) < 1e-9
        assert effects.share @ effects.effect == pytest.approx(0, abs=0.02)
    with pytest.raises(ValueError, match="no term 'note'.*'age'"):
        fitted.effects("note")


def test_the_plot_draws_each_kind_of_term():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(len(X)), "D")
    frame = X.assign(day=days, city=X.city + "$\\x$", size=REST.years)
    y = np.digitize((X.age.fillna(50) - 50) * (REST.years - 1) + REST.cost, [-3, 3])
    fitted = TableClassifier(text="note", pairs=1).fit(frame, y)
    assert list(fitted.effects("age:size")) == ["part", "value", "value_2", "class", "effect"]
    assert fitted.effects("day").value.min() == days[0]
    assert fitted.plot().axes[0].get_title() == "age:size"
    figure = fitted.plot(["age", "city", "day", "note", ("age", "size")])
    figure.savefig("effects.png")
    curve = fitted.effects("age").dropna(subset="value")
    assert figure.axes[0].lines[2].get_xydata() == pytest.approx(
        curve[curve["class"] == 2][["value", "effect"]].to_numpy()
    )


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_the_summary_is_the_commands(library):
    whole, arguments = X.join(REST[["claims", "years", "tries"]]), {"y": REST.claims, "exposure": REST.years}
    whole.to_csv("t.csv", index=False)
    train("t.csv", *["--target", "claims", "--exposure-column", "years", "--ignore", "note,tries", "--smooth", "age"])
    flags = ["--json", "--group-column", "tries", "--base", "city=Rome", "--confidence", "0.9"]
    expected = json.loads(run("summary", "model.json", "t.csv", *flags).stdout)
    intervals = run("predict", "model.json", "t.csv", "--interval", 0.9).stdout
    sparsefit.load("model.json").save("again.json")
    assert run("predict", "again.json", "t.csv", "--interval", 0.9).stdout == intervals
    frame, options = LIBRARIES[library](X), {"base": {"city": "Rome"}, "confidence": 0.9}
    fitted = TableRegressor(auto=False, ignore="note", smooth="age").fit(frame, **arguments)
    for summary in (
        fitted.summary(frame, **arguments, groups=REST.tries, **options),
        sparsefit.load("model.json").summary(LIBRARIES[library](whole), groups="tries", **options),
    ):
        assert list(summary["name"]) == [own["name"] for own in expected["coefficients"]]
        for key in ("estimate", "error", "low", "p"):
            numbers = np.array([own[key] for own in expected["coefficients"]], dtype=float)
            assert summary[key].to_numpy() == pytest.approx(numbers, nan_ok=True)
    assert fitted.summary(frame, **arguments, part="fit")["deviance"][0] == pytest.approx(expected["deviance"])
    assert list(fitted.summary(frame, **arguments, part="terms")["name"]) == [own["name"] for own in expected["terms"]]
    assert len(fitted.summary(frame, **arguments, part="curves")) == len(expected["curves"][0]["points"])
    with pytest.warns(sparsefit.SparsefitWarning):
        assert np.isnan(fitted.summary(frame, REST.tries, exposure=REST.years)["error"].to_numpy()).all()


@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (TableRegressor(), REST.cost),
        (TableClassifier(positive_class="no"), REST.left),
        (TableClassifier(), REST.grade.clip(9, 10).astype(str)),
        (TableClassifier(), REST.grade.astype(str)),
    ],
)
def test_an_explanation_adds_up_to_the_margin(estimator, y):
    frame = X.set_axis(X.index + 100)
    explained, margins = estimator.fit(frame, y).explain(frame), scores(estimator, frame)
    assert explained.index.equals(frame.index)
    if margins.ndim == 2:
        assert (explained.pop("class") == estimator.predict(frame)).all()
        assert explained.sum(axis=1).to_numpy() == pytest.approx(margins.max(axis=1))
        explained, margins = estimator.explain(frame, label="9").drop(columns="class"), margins[:, 2]
    assert explained.sum(axis=1).to_numpy() == pytest.approx(margins)
    assert explained[list(X)].mean().to_numpy() == pytest.approx(0, abs=1e-9)
    assert explained.age.std() > explained.note.std()


def test_a_stored_pickle_predicts_fits_and_saves():
    """Each entry is an estimator, its columns, its labels and its scores."""
    entries = pickle.loads((ROOT / "tests/fixtures/v3/table_estimators.pickle").read_bytes())
    assert [type(entry[0]) for entry in entries] == [TableClassifier, TableRegressor]
    for estimator, columns, y, expected in entries:
        frame = pd.DataFrame(columns)
        estimator.save("model.json")
        for own in (estimator, sparsefit.load("model.json")):
            assert scores(own, frame) == pytest.approx(expected, rel=1e-12)
        assert np.corrcoef(scores(clone(estimator).fit(frame, y), frame), expected)[0, 1] > 0.95
