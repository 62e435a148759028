"""Successes out of trials, and the negative binomial, against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm

from program import model_bytes, report, run, train, write
from tables import named_weights, predictions, refusal, table

ROWS = 400
RANDOM = np.random.default_rng(5)
X, KIND = RANDOM.normal(size=ROWS).round(3), RANDOM.integers(2, size=ROWS)
DESIGN = np.column_stack([np.ones(ROWS), X, KIND])
TRIALS = RANDOM.integers(1, 12, size=ROWS)
WINS = RANDOM.binomial(TRIALS, 1 / (1 + np.exp(0.4 - 0.8 * X - 0.5 * KIND)))
YEARS = RANDOM.uniform(0.5, 3, size=ROWS).round(2)
CLAIMS = RANDOM.poisson(YEARS * np.exp(0.6 + 0.5 * X - 0.4 * KIND) * RANDOM.gamma(2, 0.5, size=ROWS))
EXACT = ["--l2", 0, "--tol", 1e-12]
BINOMIAL = ["--target", "y", "--trials-column", "n"]
DISPERSED = ["--target", "y", "--exposure-column", "years", "--loss", "negative-binomial"]


def trials_table():
    return table(x=X, kind=KIND, n=TRIALS, y=WINS)


def single_trials():
    outcomes = np.concatenate([np.arange(n) < k for n, k in zip(TRIALS, WINS, strict=True)]).astype(int)
    return table("single.csv", x=X.repeat(TRIALS), kind=KIND.repeat(TRIALS), y=outcomes)


def claims_table():
    return table(x=X, kind=KIND, years=YEARS, y=CLAIMS)


def coefficients(model):
    return [*model["intercept"], *model["weights"][0]]


def test_trials_agree_with_statsmodels():
    peer = sm.GLM(np.column_stack([WINS, TRIALS - WINS]), DESIGN, sm.families.Binomial()).fit()
    result, model = train(trials_table(), *BINOMIAL, *EXACT)
    assert (result["loss"], result["rows"], model["format_version"]) == ("logistic", ROWS, 3)
    np.testing.assert_allclose(coefficients(model), peer.params, rtol=1e-7)
    new = table("new.csv", x=X, kind=KIND)
    np.testing.assert_allclose(predictions(new), peer.fittedvalues, rtol=1e-7)
    np.testing.assert_array_equal(predictions(new, "--threshold", 0.5), peer.fittedvalues > 0.5)
    assert report("evaluate", "model.json", "t.csv")["deviance"] * TRIALS.sum() == pytest.approx(peer.deviance)


@pytest.mark.parametrize(
    "flags",
    [["--solver", solver] for solver in ("newton", "lbfgs", "cd", "dual-cd")]
    + [["--l1", 0.02], ["--class-weight", "balanced"]],
)
def test_trials_are_the_fit_of_their_single_rows(flags):
    expected, single = train(single_trials(), "--target", "y", "--tol", 1e-12, *flags)
    scores = report("evaluate", "model.json", "single.csv")
    shares = table("shares.csv", x=X, kind=KIND, n=TRIALS, y=WINS / TRIALS)
    for data in ([trials_table(), *BINOMIAL], [shares, "--target", "y", "--weight-column", "n", "--loss", "logistic"]):
        result, model = train(*data, "--tol", 1e-12, *flags)
        assert result["certified"]
        assert result["objective"] == pytest.approx(expected["objective"], rel=1e-11)
        np.testing.assert_allclose(coefficients(model), coefficients(single), atol=1e-5)
        found = report("evaluate", "model.json", data[0])
        for metric in ("log_loss", "accuracy", "auc", "brier"):
            assert found[metric] == pytest.approx(scores[metric], rel=1e-5)


@pytest.mark.parametrize("flags", [["--values", "1,0.01"], ["--l1-ratio", 1], ["--auto"]])
def test_a_row_of_trials_is_held_out_whole(flags):
    files = ["--write-folds", "folds.txt", "--out-of-fold", "held.txt"]
    search = report("cv", trials_table(), *BINOMIAL, *flags, *files, "--tol", 1e-9)
    assert np.bincount(np.loadtxt("folds.txt", int)).tolist() == [ROWS // 5] * 5
    held = np.loadtxt("held.txt")
    loss = -(WINS @ np.log(held) + (TRIALS - WINS) @ np.log1p(-held)) / TRIALS.sum()
    assert loss == pytest.approx(search.get("score") or min(point["mean"] for point in search["path"]), rel=1e-5)


def test_trials_survive_conversion_validation_and_updates():
    expected = coefficients(train(trials_table(), *BINOMIAL)[1])
    run("convert", "t.csv", *BINOMIAL, "-o", "t.bin")
    result, model = train("t.bin", "--validation", "t.csv")
    np.testing.assert_allclose(coefficients(model), expected, rtol=1e-6)
    assert result["validation"] == pytest.approx(report("evaluate", "model.json", "t.bin"))
    assert train("t.csv", "--prior", "model.json")[1]["shares"]


def test_only_a_level_without_both_outcomes_is_separated():
    kinds = {"kind": list("aabbcc"), "n": [4, 5, 3, 0, 2, 6]}
    assert "separat" not in run("train", table(**kinds, y=[1, 5, 1, 0, 0, 3]), *BINOMIAL, "--l2", 0).stderr
    assert "kind=c" in run("train", table(**kinds, y=[1, 5, 1, 0, 2, 6]), *BINOMIAL, "--l2", 0).stderr


@pytest.mark.parametrize(
    ("row", "cause"),
    [("5,4", "more than its 4 trials"), ("0.25,4", "--weight-column"), ("1,", "missing"), ("0,-2", "negative")],
)
def test_bad_trials_are_refused_with_their_line(row, cause):
    message = refusal("train", write(f"x,y,n\n1,1,3\n2,{row}\n3,0,2\n", "t.csv"), *BINOMIAL)
    assert "t.csv:3" in message
    assert cause in message


@pytest.mark.parametrize("loss", ["poisson", "hinge"])
def test_trials_need_the_logistic_loss(loss):
    assert "--loss logistic" in refusal("train", trials_table(), *BINOMIAL, "--loss", loss, code=2)


def test_a_given_theta_agrees_with_statsmodels():
    peer = sm.GLM(CLAIMS, DESIGN, sm.families.NegativeBinomial(alpha=1 / 1.5), exposure=YEARS).fit(tol=1e-13)
    result, model = train(claims_table(), *DISPERSED, "--theta", 1.5, *EXACT)
    assert (result["theta"], model["theta"], model["format_version"]) == (1.5, 1.5, 3)
    np.testing.assert_allclose(coefficients(model), peer.params, rtol=1e-6)
    np.testing.assert_allclose(predictions("t.csv"), YEARS * np.exp(DESIGN @ coefficients(model)), rtol=1e-12)
    scores = report("evaluate", "model.json", "t.csv")
    assert scores["deviance"] * ROWS == pytest.approx(peer.deviance)
    assert scores["d2"] == pytest.approx(1 - peer.deviance / peer.null_deviance)


def test_theta_is_that_of_the_greatest_likelihood():
    peer = sm.NegativeBinomial(CLAIMS, DESIGN, exposure=YEARS)
    best = peer.fit(peer.fit(disp=False).params, method="newton", tol=1e-12, disp=False).params
    result, model = train(claims_table(), *DISPERSED, "--l2", 0)
    np.testing.assert_allclose([*coefficients(model), 1 / result["theta"]], best, rtol=1e-5)


@pytest.mark.parametrize("flags", [["-C", 0.1], ["--l1", 0.05], ["--solver", "lbfgs"], ["--smooth", "x"]])
def test_the_gap_holds_at_the_reported_theta(flags):
    result, _ = train(claims_table(), *DISPERSED, *flags)
    best = train("t.csv", *DISPERSED, *flags, "--theta", result["theta"], "--tol", 1e-12)[0]["objective"]
    assert result["certified"]
    assert -1e-12 <= 1 - best / result["objective"] <= result["gap"] + 1e-14


def test_a_weight_repeats_a_row_for_theta_too():
    repeated = table(x=X.repeat(TRIALS), years=YEARS.repeat(TRIALS), y=CLAIMS.repeat(TRIALS))
    expected = train(repeated, *DISPERSED)[0]["theta"]
    weighted = train(table(x=X, years=YEARS, y=CLAIMS, w=TRIALS), *DISPERSED, "--weight-column", "w")[0]
    assert weighted["theta"] == pytest.approx(expected, rel=1e-5)


def test_counts_without_overdispersion_get_the_poisson_fit():
    data = [table(x=X, y=2 + (X > 0) + KIND), "--target", "y"]
    train(*data, "--loss", "poisson", "--tol", 1e-10)
    expected = named_weights()
    assert "--loss poisson" in run("train", *data, "--loss", "negative-binomial", "-o", "model.json").stderr
    assert named_weights() == pytest.approx(expected, rel=1e-4)


def test_curves_take_what_would_look_like_dispersion():
    random = np.random.default_rng(1)
    x = random.uniform(-3, 3, 3000)
    data = table(x=x, y=random.poisson(np.exp(2 + np.sin(2 * x)) * random.gamma(8, 1 / 8, x.size)))
    flags = [data, "--target", "y", "--loss", "negative-binomial"]
    assert train(*flags)[0]["theta"] < 3
    result, _ = train(*flags, "--auto")
    assert result["certified"]
    assert result["theta"] == pytest.approx(8, rel=0.15)
    assert model_bytes(*flags, "--auto", "--threads", 1) == model_bytes(*flags, "--auto", "--threads", 3)


@pytest.mark.parametrize("flags", [[], ["--l1-ratio", 1], ["--auto"]])
def test_folds_are_scored_at_one_theta(flags):
    search = report("cv", claims_table(), *DISPERSED, *flags, "--out-of-fold", "held.txt")
    family = sm.families.NegativeBinomial(alpha=1 / search["refit"]["theta"])
    score = search.get("score") or min(point["mean"] for point in search["path"])
    assert family.deviance(CLAIMS, np.loadtxt("held.txt")) / ROWS == pytest.approx(score, rel=0.02)


def test_theta_is_refused_where_it_cannot_serve():
    assert "negative-binomial" in refusal("train", claims_table(), *DISPERSED[:4], "--theta", 2, code=2)
    assert "--theta" in refusal("train", "t.csv", *DISPERSED, "--checkpoint", "state", code=2)
