"""Scoring, and folds or samples that lack a class."""

import numpy as np
import pytest
from sklearn import config_context, linear_model
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier
from sklearn.metrics import brier_score_loss, f1_score, get_scorer, log_loss, roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, TimeSeriesSplit, cross_val_predict

import sparsefit
from samples import regression, two_classes

pytestmark = pytest.mark.filterwarnings("error", "ignore:Only one class")

X, TWO = two_classes(90, 3)
VALUES = regression(90, 3)[1]
WEIGHTS = np.random.default_rng(5).uniform(0.2, 3, 90)
CS = [0.01, 1]


def search(**parameters):
    return sparsefit.LogisticRegressionCV(Cs=CS, tol=1e-12, use_legacy_attributes=False, **parameters)


def with_third_class(rows):
    y = TWO.copy()
    y[rows] = 2
    return y


def test_score_follows_scoring():
    words, offset = np.array(["no", "yes"])[TWO], X[:, 0]
    fitted = search(scoring="neg_brier_score").fit(X, words, offset=offset)
    expected = brier_score_loss(TWO, fitted.predict_proba(X, offset)[:, 1], sample_weight=WEIGHTS)
    assert fitted.score(X, words, WEIGHTS, offset) == pytest.approx(-expected)
    fitted = search().fit(X, TWO)
    assert fitted.score(X, TWO) == np.mean(fitted.predict(X) == TWO)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_a_class_without_weight_has_scikit_learns_optimum(fit_intercept):
    y, parameters = with_third_class(slice(5)), {"tol": 1e-12, "fit_intercept": fit_intercept}
    weights = WEIGHTS * (y != 2)
    theirs = linear_model.LogisticRegression(**parameters, max_iter=10_000).fit(X, y, weights)
    ours = sparsefit.LogisticRegression(**parameters).fit(X, y, weights)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-5)


@pytest.mark.parametrize("kind", [sparsefit.LogisticRegression, sparsefit.LinearSVC])
@pytest.mark.parametrize("class_weight", [None, "balanced", {1: 2}])
def test_a_class_without_weight_is_never_predicted(kind, class_weight):
    y, estimator = with_third_class(slice(5)), kind(class_weight=class_weight)
    assert set(estimator.fit(X, y, y != 2).predict(X)) == {0, 1}
    assert set(estimator.fit(X, y, y == 1).predict(X)) == {1}
    assert set(estimator.fit(X, TWO, TWO == 0).predict(X)) == {0}


@pytest.mark.parametrize("y", [with_third_class([0]), np.arange(90) == 0], ids=["three", "two"])
def test_bagging_with_a_rare_class(y):
    bagging = BaggingClassifier(sparsefit.LogisticRegression(), n_estimators=8, random_state=0).fit(X, y)
    assert any(0 not in rows for rows in bagging.estimators_samples_)
    assert bagging.score(X, y) > 0.75


def test_log_loss_of_folds_that_lack_a_class():
    y = with_third_class([50, 55, 60])
    fitted = search(cv=TimeSeriesSplit(3), scoring="neg_log_loss").fit(X, y)
    for fold, (train, test) in enumerate(TimeSeriesSplit(3).split(X)):
        alone = sparsefit.LogisticRegression(tol=1e-12).fit(X, y, np.isin(np.arange(90), train))
        expected = log_loss(y[test], alone.predict_proba(X[test]), labels=[0, 1, 2])
        assert fitted.scores_[fold, 0, 1] == pytest.approx(-expected, rel=1e-5)


def test_the_mean_of_the_folds_keeps_a_late_class():
    y = np.where(np.arange(90) < 40, TWO, np.where(X[:, 1] > 0.3, 2, TWO))
    assert set(search(cv=TimeSeriesSplit(3), refit=False).fit(X, y).predict(X)) == {0, 1, 2}


@pytest.mark.parametrize(
    ("scoring", "metric", "method"),
    [
        ("roc_auc", roc_auc_score, "decision_function"),
        (lambda model, x, y: roc_auc_score(y, model.decision_function(x)), roc_auc_score, "decision_function"),
        ("f1", f1_score, "predict"),
    ],
    ids=["auc", "function", "f1"],
)
def test_leave_one_out_pools_the_scores(scoring, metric, method):
    x, y = X[:24], TWO[:24]
    alone = [sparsefit.LogisticRegression(C=c, tol=1e-12) for c in CS]
    expected = [metric(y, cross_val_predict(own, x, y, cv=LeaveOneOut(), method=method)) for own in alone]
    fitted = search(cv=24, scoring=scoring).fit(x, y)
    assert fitted.scores_[:, 0] == pytest.approx(np.tile(expected, (24, 1)))
    assert CS[np.argmax(expected)] == fitted.C_


def test_auc_of_three_classes_pools_the_scores():
    y = with_third_class([0, 1, 40])
    alone = sparsefit.LogisticRegression(tol=1e-12)
    expected = roc_auc_score(y, cross_val_predict(alone, X, y, cv=KFold(3), method="predict_proba"), multi_class="ovr")
    assert search(cv=KFold(3), scoring="roc_auc_ovr").fit(X, y).scores_[:, 0, 1] == pytest.approx([expected] * 3)


def test_a_score_that_no_rows_give_is_refused():
    with pytest.raises(ValueError, match="roc_auc.*undefined"):
        search(cv=[(np.arange(60), 60 + np.flatnonzero(TWO[60:]))], scoring="roc_auc").fit(X, TWO)


@pytest.mark.parametrize(
    ("estimator", "y"),
    [(search(scoring="neg_log_loss"), TWO), (sparsefit.LassoCV(alphas=5, tol=1e-12), VALUES)],
    ids=["logistic", "lasso"],
)
def test_a_fold_without_held_out_weight_is_left_out(estimator, y):
    estimator.set_params(cv=LeaveOneOut())
    expected = clone(estimator).fit(X[3:20], y[3:20]).coef_
    assert estimator.fit(X[:20], y[:20], np.arange(20) >= 3).coef_ == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("estimator", "y"), [(search(), TWO), (sparsefit.LassoCV(alphas=5), VALUES)])
def test_groups_reach_the_splitter(estimator, y):
    groups, splitter = np.arange(90) % 7, GroupKFold(3)
    expected = clone(estimator).set_params(cv=list(splitter.split(X, y, groups))).fit(X, y, WEIGHTS)
    with pytest.raises(ValueError, match="groups.*enable_metadata_routing"):
        estimator.set_params(cv=splitter).fit(X, y, groups=groups)
    with config_context(enable_metadata_routing=True):
        estimator.fit(X, y, WEIGHTS, groups=groups)
    scores = "scores_" if y is TWO else "mse_path_"
    assert (getattr(estimator, scores) == getattr(expected, scores)).all()


def test_a_scorer_can_decline_the_weights():
    folds = [(np.arange(45), np.arange(45, 90))]
    with config_context(enable_metadata_routing=True):
        scorer = get_scorer("neg_log_loss").set_score_request(sample_weight=False)
        fitted = search(cv=folds, scoring=scorer).fit(X, TWO, WEIGHTS)
    alone = sparsefit.LogisticRegression(tol=1e-12).fit(X[:45], TWO[:45], WEIGHTS[:45])
    assert fitted.scores_[0, 0, 1] == pytest.approx(-log_loss(TWO[45:], alone.predict_proba(X[45:])), rel=1e-5)
