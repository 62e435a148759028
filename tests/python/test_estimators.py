"""The estimators against scikit-learn's checks and its own optima."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn import linear_model, svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import sparsefit
from samples import regression, two_classes

SMALL = {"LassoCV": {"alphas": 5}, "ElasticNetCV": {"alphas": 5}, "LogisticRegressionCV": {"Cs": 3, "cv": 3}}
NAMES = [name for name in sparsefit.__all__ if hasattr(getattr(sparsefit, name), "fit") and "Table" not in name]

X, VALUES = regression(200, 6)
TWO = two_classes(200, 6)[1]
THREE = np.array(["a", "b", "c"])[np.digitize(VALUES + X[::-1, 0], [-1, 2])]
AMOUNTS = np.exp(VALUES / 4)
WEIGHTS = np.random.default_rng(5).uniform(0.2, 3, 200)


# No check is expected to fail. Some have classes of three rows, so that is the most folds.
@parametrize_with_checks([getattr(sparsefit, name)(**SMALL.get(name, {})) for name in NAMES])
@pytest.mark.filterwarnings("ignore::sparsefit.SparsefitWarning")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def both(name, y, weights, **parameters):
    theirs = getattr(svm if name.startswith("LinearSV") else linear_model, name)(**parameters)
    precise = {"tol": 1e-11, "max_iter": 10**6}
    theirs.set_params(**{key: value for key, value in precise.items() if key in theirs.get_params()})
    return getattr(sparsefit, name)(**parameters, tol=1e-11).fit(X, y, weights), theirs.fit(X, y, weights)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("name", "y", "parameters"),
    [
        ("LogisticRegression", TWO, {}),
        ("LogisticRegression", TWO, {"C": np.inf}),
        ("LogisticRegression", TWO, {"solver": "liblinear", "intercept_scaling": 2, "C": 0.05}),
        ("LogisticRegression", TWO, {"solver": "saga", "l1_ratio": 0.7, "C": 0.1, "fit_intercept": False}),
        ("LogisticRegression", THREE, {"class_weight": "balanced"}),
        ("LinearSVC", TWO, {"C": 0.01}),
        ("LinearSVC", TWO, {"loss": "hinge", "class_weight": {0: 3}}),
        ("LinearSVC", THREE, {"class_weight": {"a": 3}}),
        ("LinearSVC", THREE, {"penalty": "l1", "C": 0.05}),
        ("LinearRegression", VALUES, {"positive": True}),
        ("LinearRegression", np.c_[VALUES, AMOUNTS], {}),
        ("Ridge", VALUES, {"alpha": 30}),
        ("Ridge", np.c_[VALUES, AMOUNTS], {"alpha": [1, 50]}),
        ("RidgeClassifier", TWO, {"alpha": 30, "class_weight": "balanced"}),
        ("RidgeClassifier", THREE, {"alpha": [1, 10, 100], "class_weight": {"a": 3}}),
        ("RidgeClassifier", np.c_[TWO, VALUES > 0], {}),
        ("LinearSVR", VALUES + 5, {"C": 0.1}),
        ("LinearSVR", VALUES + 5, {"C": 0.1, "epsilon": 0.3, "intercept_scaling": 2}),
        ("LinearSVR", VALUES + 5, {"C": 0.1, "loss": "squared_epsilon_insensitive"}),
        ("LinearSVR", VALUES + 5, {"C": 0.1, "epsilon": 0.3, "loss": "squared_epsilon_insensitive"}),
        ("HuberRegressor", AMOUNTS, {}),
        ("HuberRegressor", VALUES, {"epsilon": 1.1, "alpha": 20, "fit_intercept": False}),
        ("Lasso", VALUES, {"alpha": 0.3}),
        ("ElasticNet", VALUES, {"alpha": 0.3, "l1_ratio": 0.2, "positive": True}),
        ("PoissonRegressor", AMOUNTS, {"alpha": 0.1}),
        ("GammaRegressor", AMOUNTS, {}),
        ("TweedieRegressor", AMOUNTS, {"power": 1.3}),
        ("TweedieRegressor", VALUES, {}),
        ("TweedieRegressor", AMOUNTS, {"power": 3, "alpha": 0.1}),
        ("TweedieRegressor", AMOUNTS, {"power": -1, "link": "log", "fit_intercept": False}),
        ("TweedieRegressor", AMOUNTS - 0.5, {"link": "log"}),
        ("TweedieRegressor", AMOUNTS + 9, {"power": 1.5, "link": "identity", "alpha": 0.01}),
        ("QuantileRegressor", VALUES, {"quantile": 0.833, "alpha": 0.02}),
    ],
    ids=lambda value: "" if isinstance(value, np.ndarray) else str(value),
)
def test_the_optimum_is_scikit_learns(name, y, parameters, weights):
    ours, theirs = both(name, y, weights, **parameters)
    if name == "RidgeClassifier":  # scikit-learn flattens its one row, unlike its other classifiers
        theirs.coef_ = np.atleast_2d(theirs.coef_)
    assert (ours.coef_.shape, np.shape(ours.intercept_)) == (theirs.coef_.shape, np.shape(theirs.intercept_))
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=2e-5)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=2e-5)
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y), abs=1e-5)
    if hasattr(theirs, "predict_proba"):
        assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=2e-5)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [("LassoCV", {"cv": ShuffleSplit(3, random_state=0)}), ("ElasticNetCV", {"l1_ratio": [0.3, 1], "alphas": 8})],
)
def test_the_regression_searches_are_scikit_learns(name, parameters, weights):
    ours, theirs = both(name, VALUES + 3 * X[::-1, 1], weights, **parameters)
    for attribute in ("alphas_", "mse_path_", "alpha_", "coef_"):
        assert getattr(ours, attribute) == pytest.approx(getattr(theirs, attribute), rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("rows", [5, 200], ids=["wide", "tall"])
@pytest.mark.parametrize(
    "parameters",
    [
        {"store_cv_results": True},
        {"alphas": np.logspace(-2, 3, 12), "alpha_per_target": True, "store_cv_results": True},
        {"scoring": "neg_mean_absolute_error", "fit_intercept": False, "store_cv_results": True},
        {"alphas": [3, 100, 0.1], "cv": 2},
    ],
    ids=lambda value: ",".join(value),
)
def test_the_ridge_search_is_scikit_learns(parameters, rows, layout):
    x, weights = X[:rows] + 3, WEIGHTS[:rows]
    for y in (AMOUNTS[:rows], np.c_[VALUES, VALUES[::-1]][:rows]):
        ours = sparsefit.RidgeCV(**parameters, tol=1e-12).fit(layout(x), y, weights)
        theirs = linear_model.RidgeCV(**parameters).fit(x, y, weights)
        for attribute in {"alpha_", "best_score_", "cv_results_", "coef_", "intercept_"} & vars(theirs).keys():
            assert getattr(ours, attribute) == pytest.approx(getattr(theirs, attribute), rel=1e-5, abs=1e-8), attribute
        assert ours.certified_


@pytest.mark.parametrize("layout", [np.asarray, sp.csc_array])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("lasso_path", {"alphas": 20}),
        ("enet_path", {"alphas": [0.01, 1, 0.1], "l1_ratio": 0.2, "positive": True}),
        ("enet_path", {"alphas": [0.01, 1, 0.1], "l1_ratio": 0}),
    ],
)
def test_the_paths_are_scikit_learns(name, parameters, layout):
    alphas, weights, _ = getattr(linear_model, name)(X, VALUES, **parameters, tol=1e-14)
    ours = getattr(sparsefit, name)(layout(X), VALUES, **parameters, tol=1e-12)
    assert (ours[0], ours[1]) == (pytest.approx(alphas), pytest.approx(weights, abs=1e-5))

    def objectives(path):
        ratio = parameters.get("l1_ratio", 1)
        penalties = (ratio * abs(path) + (1 - ratio) * path**2 / 2).sum(axis=0)
        return ((X @ path - VALUES[:, None]) ** 2).mean(axis=0) / 2 + alphas * penalties

    _, rough, gaps = getattr(sparsefit, name)(layout(X), VALUES, **parameters, tol=0.01)
    assert (objectives(rough) - objectives(weights) <= gaps + 1e-12).all()
    assert (gaps <= 0.01 * objectives(rough)).all()


@pytest.mark.parametrize("rows", [8, 200], ids=["the scale vanishes", "usual"])
def test_hubers_scale_is_at_its_optimum(rows):
    x, y = X[:rows], AMOUNTS[:rows]

    def objective(model):
        sizes = abs(y - model.predict(x))
        inner = np.minimum(sizes, 1.35 * model.scale_)
        return (model.scale_ + inner * (2 * sizes - inner) / model.scale_).sum() + (model.coef_**2).sum()

    ours, theirs = (module.HuberRegressor(alpha=1, max_iter=1000).fit(x, y) for module in (sparsefit, linear_model))
    assert objective(ours) <= objective(theirs) * (1 + 1e-6)
    assert ours.scale_ == pytest.approx(theirs.scale_, abs=1e-3)


@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (sparsefit.RidgeCV(), VALUES),
        (sparsefit.RidgeClassifier(), TWO),
        (sparsefit.RidgeClassifier(), THREE),
        (sparsefit.RidgeClassifier(), np.c_[TWO, VALUES > 0]),
        (sparsefit.LinearSVR(epsilon=0.2), VALUES),
        (sparsefit.HuberRegressor(), VALUES),
    ],
    ids=lambda value: "" if isinstance(value, np.ndarray) else str(value),
)
def test_fits_that_python_puts_together_are_saved(estimator, y):
    estimator.fit(X, y).save("model.json")
    loaded = sparsefit.load("model.json")
    assert loaded.get_params() == estimator.get_params()
    assert loaded.predict(X).tolist() == estimator.predict(X).tolist()


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("y", [TWO, THREE], ids=["two", "three"])
@pytest.mark.parametrize("more", [{}, {"refit": False}, {"use_legacy_attributes": False, "l1_ratios": (0,)}], ids=str)
def test_the_logistic_search_is_scikit_learns(y, more):
    ours, theirs = both("LogisticRegressionCV", y, WEIGHTS, Cs=[0.01, 0.3, 10], scoring="neg_log_loss", **more)
    for attribute in ("Cs_", "C_", "scores_", "coefs_paths_", "coef_", "intercept_"):
        found, expected = getattr(ours, attribute), getattr(theirs, attribute)
        if isinstance(expected, dict):
            found, expected = np.array([found[key] for key in expected]), np.array([*expected.values()])
        assert found == pytest.approx(expected, abs=1e-4), attribute


def test_pipelines_searches_calibration_and_pickles():
    pipeline = make_pipeline(StandardScaler(), sparsefit.LogisticRegression())
    search = GridSearchCV(pipeline, {"logisticregression__C": [1e-5, 1]}, scoring="neg_log_loss").fit(X, THREE)
    assert search.best_params_ == {"logisticregression__C": 1}
    assert (pickle.loads(pickle.dumps(search)).predict_proba(X) == search.predict_proba(X)).all()
    assert CalibratedClassifierCV(clone(sparsefit.LinearSVC(C=2))).fit(X, TWO).score(X, TWO) > 0.8


@pytest.mark.parametrize("name", ["Ridge", "LassoCV", "RidgeCV", "LinearSVR", "HuberRegressor"])
def test_an_offset_is_part_of_the_margin(name):
    ours = getattr(sparsefit, name)(tol=1e-12).fit(X, VALUES, offset=WEIGHTS)
    shifted = clone(ours).fit(X, VALUES - WEIGHTS)
    assert ours.predict(X, offset=WEIGHTS) == pytest.approx(shifted.predict(X) + WEIGHTS, abs=1e-5)
    with pytest.raises(ValueError, match="offset"):
        ours.predict(X)


def test_a_search_scores_with_the_offsets():
    search = sparsefit.LogisticRegressionCV(Cs=[1e-4]).fit(X, TWO, offset=20.0 * TWO - 10)
    assert (search.scores_[1] == 1).all()


def test_fisher_scoring_takes_offsets_and_says_when_it_stops_short():
    fitted = sparsefit.TweedieRegressor(power=3, alpha=0, tol=1e-12).fit(X, AMOUNTS * WEIGHTS, offset=np.log(WEIGHTS))
    assert fitted.predict(X, offset=0) == pytest.approx(AMOUNTS, rel=0.5) and not fitted.certified_
    means = fitted.predict(X, offset=np.log(WEIGHTS))
    assert X.T @ ((AMOUNTS * WEIGHTS - means) / means**2) == pytest.approx(np.zeros(6), abs=1e-4)
    with pytest.raises(ValueError, match="Pickle"):
        fitted.save("model.json")
    with pytest.raises(ValueError, match="NaN"):
        fitted.fit(X * np.nan, AMOUNTS)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        fitted.set_params(max_iter=1).fit(X, AMOUNTS)


def test_the_dual_gap_bounds_the_objective():
    def objective(fitted):
        return np.mean((VALUES - fitted.predict(x)) ** 2) / 2 + 0.01 * np.abs(fitted.coef_).sum()

    x = X + X[:, :1]
    rough, exact = (sparsefit.Lasso(0.01, tol=tol, solver="prox").fit(x, VALUES) for tol in (0.1, 1e-12))
    assert 0 < objective(rough) - objective(exact) <= rough.dual_gap_
    assert rough.dual_gap_ == pytest.approx(rough.gap_ * objective(rough))


def test_one_against_the_rest_is_a_fit_per_class():
    joint = sparsefit.LogisticRegression(multi_class="ovr", tol=1e-12).fit(X, THREE)
    each = OneVsRestClassifier(sparsefit.LogisticRegression(tol=1e-12)).fit(X, THREE)
    assert joint.predict_proba(X) == pytest.approx(each.predict_proba(X), abs=1e-5)


@pytest.mark.parametrize("parameters", [{"penalty": None, "C": 4}, {"penalty": "l2", "l1_ratio": 0.5}], ids=str)
def test_a_void_parameter_is_named_at_the_callers_line(parameters):
    with pytest.warns(sparsefit.SparsefitWarning, match="overrules") as caught:
        sparsefit.LogisticRegression(**parameters).fit(X, TWO)
    assert [warning.filename for warning in caught] == [__file__]


def test_crammer_and_singers_two_classes():
    ours, theirs = both("LinearSVC", TWO, None, multi_class="crammer_singer", C=0.1)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-4)


def test_ransac_takes_linear_regression():
    fitted = linear_model.RANSACRegressor(sparsefit.LinearRegression(), random_state=0)
    assert fitted.fit(X, VALUES + 100 * (np.arange(200) < 20)).score(X, VALUES) > 0.95


def test_no_iterations_leave_the_start():
    fitted = sparsefit.Lasso(0.1, warm_start=True).fit(X, VALUES)
    expected = fitted.coef_
    with pytest.warns(ConvergenceWarning, match="max_iter is 0"):
        assert fitted.set_params(max_iter=0).fit(X, AMOUNTS).coef_ == pytest.approx(expected)
    with pytest.warns(ConvergenceWarning, match="max_iter is 0"):
        assert not clone(fitted).fit(X, AMOUNTS).coef_.any()


def test_a_warning_names_the_class():
    with pytest.warns(ConvergenceWarning, match="the label '[abc]'"):
        sparsefit.LinearSVC(max_iter=1).fit(X, THREE)


def test_a_fit_accounts_for_itself():
    fitted = sparsefit.LogisticRegression().fit(X, TWO)
    assert fitted.certified_ and fitted.history_[-1]["gap"] == fitted.gap_ <= 1e-6
    assert clone(fitted).set_params(warm_start=True).fit(X, TWO).fit(X, TWO).n_iter_ < fitted.n_iter_
    with pytest.warns(ConvergenceWarning, match="max_iter 1"):
        assert fitted.set_params(max_iter=1).fit(X, TWO).gap_ > 1e-6
    with pytest.warns(sparsefit.SparsefitWarning, match="separation.*such as C"):
        sparsefit.LogisticRegression(C=np.inf).fit(np.c_[X, TWO * (X[:, 0] > 1)], TWO)


@pytest.mark.parametrize(
    ("estimator", "y", "cause"),
    [
        (sparsefit.LogisticRegression(C=-1), TWO, "C must be"),
        (sparsefit.LogisticRegression(penalty="l3"), TWO, "penalty must be"),
        (sparsefit.LogisticRegressionCV(penalty="elasticnet"), TWO, "l1_ratios"),
        (sparsefit.LogisticRegression(class_weight={0: 0, 1: 0}), TWO, "weight zero"),
        (sparsefit.LassoCV(alphas=[1, -1]), VALUES, r"alphas\[1\]"),
        (sparsefit.Lasso(solver="newton"), VALUES, "L1 penalty. Use solver"),
        (sparsefit.PoissonRegressor(), VALUES, "row 3.*from 0 up"),
        (sparsefit.TweedieRegressor(power=0.5), AMOUNTS, "power"),
        (sparsefit.LinearSVC(multi_class="crammer_singer"), THREE, "multi_class"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(estimator, y, cause):
    with pytest.raises(ValueError, match=cause):
        estimator.fit(X, y)
