"""What an estimator holds after a failed fit, an assignment by hand, a save or a pickle."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model, svm
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import KFold, RepeatedStratifiedKFold
from sklearn.utils.validation import check_is_fitted

import sparsefit
from program import ROOT, run, train, write
from samples import regression, two_classes, write_table

X, VALUES = regression(120, 4)
TWO = two_classes(120, 4)[1]
THREE = np.array(["a", "b", "c"])[np.digitize(VALUES + X[::-1, 0], [-1, 2])]
AMOUNTS = np.exp(VALUES / 4)
SMALL = {"LassoCV": {"alphas": 3}, "ElasticNetCV": {"alphas": 3}, "LogisticRegressionCV": {"Cs": 2}}
NAMES = [name for name in sparsefit.__all__ if hasattr(getattr(sparsefit, name), "fit") and "Table" not in name]


def estimator_and_labels(name):
    estimator = getattr(sparsefit, name)(**SMALL.get(name, {}))
    return estimator, TWO if is_classifier(estimator) else AMOUNTS


@pytest.mark.parametrize("name", NAMES)
def test_a_fit_that_raises_changes_nothing(name):
    estimator, y = estimator_and_labels(name)
    broken = pd.DataFrame(np.c_[X, np.full(120, np.nan)], columns=[*"abcde"])
    other = THREE if is_classifier(estimator) else AMOUNTS
    with pytest.raises(ValueError, match="NaN"):
        estimator.fit(broken, other)
    with pytest.raises(NotFittedError):
        check_is_fitted(estimator)
    before = pickle.dumps(estimator.fit(X, y))
    with pytest.raises(ValueError, match="NaN"):
        estimator.fit(broken, other)
    assert pickle.dumps(estimator) == before


@pytest.mark.filterwarnings("error")
def test_an_interrupt_or_a_raised_warning_changes_nothing():
    def interrupt(*_):
        raise KeyboardInterrupt

    search = sparsefit.LogisticRegressionCV(Cs=2).fit(X, TWO)
    before = search.predict_proba(X)
    with pytest.raises(KeyboardInterrupt):
        search.set_params(scoring=interrupt).fit(X[:, :2], THREE)
    with pytest.raises(ConvergenceWarning):
        search.set_params(scoring=None, max_iter=1).fit(X[:, :2], THREE)
    assert (search.predict_proba(X) == before).all() and search.classes_.tolist() == [0, 1]


@pytest.mark.parametrize("name", NAMES)
def test_weights_set_by_hand_predict_and_save(name):
    by_hand, y = estimator_and_labels(name)
    fitted = clone(by_hand).fit(X, y)
    for attribute in {"coef_", "intercept_", "classes_"} & vars(fitted).keys():
        setattr(by_hand, attribute, getattr(fitted, attribute).tolist())
    by_hand.save("model.json")
    for estimator in (by_hand, sparsefit.load("model.json")):
        assert (estimator.predict(X) == fitted.predict(X)).all()
        assert estimator.score(X, y) == fitted.score(X, y)
    with pytest.raises(ValueError, match="3 features.*4"):
        by_hand.predict(X[:, :3])


def test_weights_set_by_hand_give_probabilities_and_a_start():
    theirs, ours = (
        linear_model.LogisticRegression(tol=1e-10).fit(X, THREE),
        sparsefit.LogisticRegression(warm_start=True),
    )
    ours.coef_, ours.intercept_, ours.classes_ = theirs.coef_, theirs.intercept_, theirs.classes_
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))
    assert ours.fit(X, THREE).n_iter_ < clone(ours).fit(X, THREE).n_iter_


def test_a_warm_start_of_another_shape_is_left_out():
    lasso = sparsefit.Lasso(0.1, warm_start=True).fit(X, np.c_[VALUES, AMOUNTS])
    assert (lasso.fit(X, VALUES).coef_ == clone(lasso).fit(X, VALUES).coef_).all()


@pytest.mark.parametrize("name", [name for name in NAMES if name != "HuberLossRegressor"])
@pytest.mark.filterwarnings("error")
def test_scikit_learns_default_parameters_are_accepted(name):
    ours, y = estimator_and_labels(name)
    defaults = getattr(svm if name.startswith("LinearSV") else linear_model, name)().get_params()
    fitted = type(ours)(**defaults).fit(X, y)
    assert fitted.coef_ == pytest.approx(type(ours)().fit(X, y).coef_, abs=0.05)


@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (sparsefit.LogisticRegression(C=np.inf, class_weight={0: 2, 1: 0.5}, tol=1e-3), TWO),
        (sparsefit.LogisticRegression("l1", solver="liblinear", intercept_scaling=3, multi_class="ovr"), THREE),
        (sparsefit.LinearSVC(loss="hinge", class_weight={"a": 3}, random_state=np.int64(4)), THREE),
        (sparsefit.LinearRegression(positive=True, fit_intercept=False), VALUES),
        (sparsefit.Ridge(0, options={"standardize": True}), VALUES),
        (sparsefit.ElasticNet(0.1, l1_ratio=1, max_iter=500), VALUES),
        (sparsefit.TweedieRegressor(power=1, alpha=0.2), AMOUNTS),
        (sparsefit.TweedieRegressor(alpha=0.2), VALUES),
        (sparsefit.ElasticNetCV(l1_ratio=[0.2, 1], alphas=4, cv=KFold(3, shuffle=True, random_state=1)), VALUES),
        (sparsefit.LogisticRegressionCV(Cs=(0.1, 9), refit=False, scoring="roc_auc"), TWO),
        (sparsefit.LogisticRegressionCV(Cs=3, cv=RepeatedStratifiedKFold(n_repeats=2, random_state=0)), THREE),
    ],
    ids=lambda value: "" if isinstance(value, np.ndarray) else type(value).__name__,
)
def test_load_restores_every_parameter(estimator, y):
    estimator.fit(X, y).save("model.json")
    loaded = sparsefit.load("model.json")
    assert type(loaded) is type(estimator)
    assert {**loaded.get_params(), "cv": repr(vars(loaded).get("cv"))} == {
        **estimator.get_params(),
        "cv": repr(vars(estimator).get("cv")),
    }
    assert loaded.predict(X).tolist() == estimator.predict(X).tolist()
    assert (loaded.fit(X, y).coef_ == estimator.coef_).all()


@pytest.mark.parametrize(
    "search",
    [
        sparsefit.LogisticRegressionCV(Cs=4, scoring=make_scorer(f1_score, pos_label=0)),
        sparsefit.ElasticNetCV(alphas=9, l1_ratio=[0.1, 1], cv=[(np.arange(8), np.arange(8, 120))]),
    ],
    ids=["scorer", "splits"],
)
def test_a_search_that_json_cannot_hold_keeps_its_choice(search):
    search.fit(X, TWO).save("model.json")
    assert (sparsefit.load("model.json").fit(X, TWO).coef_ == search.coef_).all()


@pytest.mark.parametrize(
    ("y", "flags"),
    [
        (TWO, "--l1 0.01 --l2 0.1 --standardize --positive-class 0"),
        (TWO, "--class-weight 1=4 --nonnegative --no-intercept"),
        (TWO, "--solver adam --epochs 3 --batch-size 8 --seed 5"),
        (THREE, "--multiclass ovr --class-weight balanced"),
        (THREE, "--loss squared-hinge --class-weight a=5 --l1-ratio 0.5"),
        (VALUES, "--loss squared -C 0.05 --l1-ratio 0.5 --nonnegative"),
        (VALUES, "--loss quantile --quantile 0.3 -C 0.1"),
        (10 * VALUES, "--loss huber"),
        (AMOUNTS, "--loss poisson"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_commands_model_is_fitted_again(y, flags):
    data = write_table(X * [1, 5, 1, 1], y)
    train(data, *flags.split())
    loaded = sparsefit.load("model.json")
    again = clone(loaded).fit(*sparsefit.load_libsvm(data))
    assert again.coef_ == pytest.approx(loaded.coef_, abs=1e-6)
    assert again.intercept_ == pytest.approx(loaded.intercept_, abs=1e-6)


def test_an_own_penalty_overrules_the_options():
    train(write_table(X, AMOUNTS, first_id=0), "--loss", "poisson")
    changed = sparsefit.load("model.json").set_params(alpha=0.5).fit(X, AMOUNTS)
    assert (changed.coef_ == sparsefit.PoissonRegressor(alpha=0.5).fit(X, AMOUNTS).coef_).all()


def test_a_negative_binomial_model_predicts_and_scores():
    counts = np.round(3 * AMOUNTS)
    data = write_table(X, counts, first_id=0)
    train(data, "--loss", "negative-binomial", "--theta", 2)
    loaded = sparsefit.load("model.json")
    assert loaded.predict(X) == pytest.approx(np.array(run("predict", "model.json", data).stdout.split(), dtype=float))
    assert loaded.score(X, counts) == pytest.approx(
        json.loads(run("evaluate", "model.json", data, "--json").stdout)["d2"]
    )
    with pytest.raises(ValueError, match="'theta'.*command"):
        loaded.fit(X, counts)


def test_an_objective_that_python_cannot_fit_is_refused():
    train(write_table(X, TWO), "--unpenalized", 1)
    with pytest.raises(ValueError, match="'unpenalized'.*command"):
        sparsefit.load("model.json").fit(X, TWO)


@pytest.mark.parametrize(
    "damage",
    [{"estimator": "load"}, {"parameters": {"cv": {"eval": "1"}}}, {"estimator": "LinearSVC", "parameters": {}}],
)
def test_damaged_parameters_are_refused(damage):
    sparsefit.Ridge().fit(X, VALUES).save("model.json")
    model = json.loads(Path("model.json").read_text())
    Path("model.json").write_text(json.dumps(model | {"training": model["training"] | damage}))
    with pytest.raises(ValueError, match="model.json: .*[Rr]estore"):
        sparsefit.load("model.json")


def test_the_releases_pickles_predict_fit_and_save():
    """Each entry is an estimator, its rows, its labels and what it predicted."""
    entries = pickle.loads((ROOT / "tests/fixtures/v2/estimators.pickle").read_bytes())
    assert len(entries) == 15
    for estimator, x, y, predicted in entries:
        estimator.save("model.json")
        for own in (estimator, sparsefit.load("model.json")):
            assert getattr(own, "decision_function", own.predict)(x) == pytest.approx(np.array(predicted), rel=1e-12)
        assert clone(estimator).fit(x, y).coef_ == pytest.approx(estimator.coef_, abs=0.01)


def test_the_releases_saved_file_is_fitted_again():
    loaded = sparsefit.load(ROOT / "tests/fixtures/v2/estimator.json")
    _, x, y, predicted = pickle.loads((ROOT / "tests/fixtures/v2/estimators.pickle").read_bytes())[0]
    assert loaded.decision_function(x) == pytest.approx(np.array(predicted), rel=1e-12)
    assert clone(loaded).fit(x, y).coef_ == pytest.approx(loaded.coef_, abs=0.01)


def test_a_class_weight_keeps_the_spaces_in_its_label():
    data = write("x,y\n1,New York\n2,Paris\n3,New York\n5,Paris\n", "t.csv")
    train(data, "--target", "y", "--class-weight", "New York = 4, Paris=2")
    assert sparsefit.load("model.json").class_weight == {"New York": 4, "Paris": 2}
