"""Errors and intervals against statsmodels, against dense algebra, and against the truth."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from analyses import assert_agree, design, fit, intervals, policies, summary
from program import run

pytestmark = pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.SpecificationWarning")

LOG = sm.families.links.Log()
FAMILIES = {
    "squared": (["--loss", "squared"], sm.families.Gaussian()),
    "logistic": (["--loss", "logistic"], sm.families.Binomial()),
    "poisson": (["--loss", "poisson"], sm.families.Poisson()),
    "gamma": (["--loss", "gamma"], sm.families.Gamma(LOG)),
    "tweedie": (["--loss", "tweedie", "--power", 1.4], sm.families.Tweedie(LOG, 1.4)),
    "spread": (["--loss", "negative-binomial", "--theta", 2], sm.families.NegativeBinomial(alpha=0.5)),
}
TABLE = policies()


def glm(target, matrix, family, **keywords):
    return lambda **errors: sm.GLM(target, matrix, family, **keywords).fit(tol=1e-13, tol_criterion="params", **errors)


def assert_all_errors_agree(model, table):
    plain = model()
    ours = summary("--errors", "model")
    assert_agree(ours, plain.params, plain.bse)
    assert ours["deviance"] == pytest.approx(plain.deviance, rel=1e-8)
    assert ours["dispersion"] == pytest.approx(plain.scale, rel=1e-6)
    robust = model(cov_type="HC0")
    assert_agree(summary("--errors", "robust"), robust.params, robust.bse * np.sqrt(len(table) / robust.df_resid))
    clustered = model(cov_type="cluster", cov_kwds={"groups": pd.factorize(table.firm)[0]})
    assert_agree(summary("--group-column", "firm"), clustered.params, clustered.bse)
    return ours, plain


@pytest.mark.parametrize("target", FAMILIES)
@pytest.mark.parametrize("extra", ["plain", "precision", "offset"])
def test_each_family_agrees_with_statsmodels(target, extra):
    flags, family = FAMILIES[target]
    more, keywords = {
        "plain": ([], {}),
        "precision": (["--weight-column", "precision"], {"var_weights": TABLE.precision}),
        "offset": (["--offset-column", "offset"], {"offset": TABLE.offset}),
    }[extra]
    fit(TABLE, target, "--l2", 0, *flags, *more)
    ours, theirs = assert_all_errors_agree(glm(TABLE[target], design(TABLE), family, **keywords), TABLE)
    assert ours["null_deviance"] == pytest.approx(theirs.null_deviance, rel=1e-6)
    assert ours["aic"] == pytest.approx(theirs.aic, rel=1e-6)
    if target != "squared":
        assert ours["coefficients"]["year"]["p"] == pytest.approx(theirs.pvalues["year"], rel=1e-5)
        assert ours["terms"]["city"]["p"] == pytest.approx(wald(theirs, "city="), rel=1e-5)


def wald(result, prefix):
    chosen = np.eye(len(result.params))[result.params.index.str.startswith(prefix)]
    return result.wald_test(chosen, scalar=True).pvalue


@pytest.mark.parametrize("target", ["poisson", "tweedie", "gamma"])
def test_exposures(target):
    flags, family = FAMILIES[target]
    fit(TABLE, target, "--l2", 0, *flags, "--exposure-column", "years")
    weights = TABLE.years ** {"poisson": 0, "tweedie": 0.4, "gamma": 1}[target]
    assert_all_errors_agree(glm(TABLE[target], design(TABLE), family, exposure=TABLE.years, var_weights=weights), TABLE)


@pytest.mark.parametrize("target", ["squared", "logistic", "gamma"])
def test_whole_weights_are_repeated_rows(target):
    flags, family = FAMILIES[target]
    fit(TABLE, target, "--l2", 0, *flags, "--weight-column", "repeats")
    repeated = TABLE.loc[TABLE.index.repeat(TABLE.repeats)].reset_index()
    ours, theirs = assert_all_errors_agree(glm(repeated[target], design(repeated), family), repeated)
    assert (ours["weights"], ours["aic"]) == ("repeats", pytest.approx(theirs.aic, rel=1e-6))


def test_successes_out_of_trials():
    fit(TABLE, "successes", "--l2", 0, "--trials-column", "trials")
    counts = np.column_stack([TABLE.successes, TABLE.trials - TABLE.successes])
    ours, theirs = assert_all_errors_agree(glm(counts, design(TABLE), sm.families.Binomial()), TABLE)
    assert ours["aic"] == pytest.approx(theirs.aic, rel=1e-6)
    assert ours["null_deviance"] == pytest.approx(theirs.null_deviance, rel=1e-6)


def test_an_estimated_theta_counts_in_the_aic():
    fit(TABLE, "spread", "--l2", 0, "--loss", "negative-binomial")
    matrix = design(TABLE).assign(year=TABLE.year - 2000)
    theirs = sm.NegativeBinomial(TABLE.spread, matrix).fit(method="newton", disp=False)
    ours = summary()
    assert (ours["aic"], ours["theta"]) == pytest.approx((theirs.aic, 1 / theirs.params["alpha"]), rel=1e-4)


@pytest.mark.parametrize("flags", [[], ["--no-intercept"]])
def test_least_squares_has_t_and_f_tests_at_any_level_and_base(flags):
    table = TABLE.head(40)
    fit(table, "squared", "--l2", 0, *flags)
    matrix = design(table, drops_first=False).drop(columns="intercept" if flags else "city=Cork")
    theirs = sm.OLS(table.squared, matrix.drop(columns="plan=basic")).fit()
    ours = summary("--confidence", 0.8, *([] if flags else ["--base", "city=cork"]))
    assert_agree(ours, theirs.params, theirs.bse)
    for name, (low, high) in theirs.conf_int(0.2).iterrows():
        own = ours["coefficients"][name]
        assert (own["low"], own["high"], own["p"]) == pytest.approx((low, high, theirs.pvalues[name]), rel=1e-6)
    assert ours["terms"]["city"]["p"] == pytest.approx(wald(theirs, "city="), rel=1e-6)


def test_crosses_are_measured_from_the_base_levels():
    fit(TABLE, "squared", "--l2", 0, "--cross", "city:plan", "--cross", "x:plan")
    matrix = design(TABLE)
    for name in ("city=Bern", "city=Cork", "city=Delft", "x"):
        matrix[f"{name}*plan=plus"] = matrix[name] * matrix["plan=plus"]
    theirs = sm.OLS(TABLE.squared, matrix).fit()
    assert_agree(summary(), theirs.params, theirs.bse)


@pytest.mark.parametrize("errors", ["model", "robust"])
def test_softmax_compares_each_class_with_the_first(errors):
    fit(TABLE, "kind", "--l2", 0)
    matrix = design(TABLE)
    theirs = sm.MNLogit(TABLE.kind, matrix).fit(
        disp=False, tol=1e-12, cov_type="HC0" if errors == "robust" else "nonrobust"
    )
    factor = np.sqrt(600 / (600 - 2 * matrix.shape[1])) if errors == "robust" else 1
    estimates, spreads = (frame.set_axis(["b", "c"], axis=1).stack() for frame in (theirs.params, theirs.bse * factor))
    ours = summary("--errors", errors)
    assert_agree(ours, estimates, spreads)
    assert ours["aic"] == pytest.approx(theirs.aic, rel=1e-8)


def with_many_levels():
    table = policies(3600)
    shops = np.random.default_rng(1).permutation(np.maximum(np.arange(3600) // 6 - 70, 0))
    return table.assign(shop=[f"s{number:03}" for number in shops], poisson=table.poisson + 1)


def dense_covariances(table, penalty):
    """Of least squares, by the model and by firm, over the columns of a design."""
    matrix = design(table, ["x", "city", "shop"], drops_first=penalty == 0)
    x, y, n = matrix.to_numpy(), table.squared.to_numpy(), len(table)
    ridge = np.diag(np.where(matrix.columns == "intercept", 0, penalty * n))
    inverse = np.linalg.inv(x.T @ x + ridge)
    weights = inverse @ x.T @ y
    residuals, edf = y - x @ weights, len(ridge) - np.trace(inverse @ ridge)
    noise = residuals @ residuals / (n - edf)
    sums = pd.DataFrame(x * residuals[:, None]).groupby(table.firm).sum().to_numpy()
    middle = sums.T @ sums * 40 / 39 * (n - 1) / (n - edf) + noise * ridge
    return matrix, weights, edf, {"model": noise * inverse, "cluster": inverse @ middle @ inverse}


@pytest.mark.parametrize("penalty", [0, 1e-3])
def test_an_eliminated_field_gives_what_dense_algebra_does(penalty):
    table = with_many_levels()
    fit(table, "squared", "--l2", penalty, "--no-standardize", "--tol", 1e-12, columns=["x", "city", "shop"])
    matrix, weights, edf, covariances = dense_covariances(table, penalty)
    contrasts = pd.DataFrame(np.eye(len(weights)), matrix.columns, matrix.columns)
    for base in ("city=Aix", "shop=s000") if penalty else ():
        contrasts.loc[contrasts.index.str.startswith(base[:5]), base] -= 1
        contrasts.loc["intercept", base] = 1
        contrasts = contrasts.drop(index=base)
    for errors, covariance in covariances.items():
        ours = summary("--errors", errors, "--group-column", "firm")
        assert_agree(ours, contrasts @ weights, ((contrasts @ covariance) * contrasts.to_numpy()).sum(axis=1) ** 0.5)
        assert ours["edf"] == pytest.approx(edf)
    assert ours["terms"]["shop"]["reason"].startswith("few clusters")
    spreads = np.sqrt(((matrix.to_numpy() @ covariances["model"]) * matrix.to_numpy()).sum(axis=1))
    _, low, high = intervals().T
    np.testing.assert_allclose((high - low) / 2, 1.9607 * spreads, rtol=1e-4)
    if penalty == 0:
        assert summary()["terms"]["shop"]["p"] == pytest.approx(wald(sm.OLS(table.squared, matrix).fit(), "shop="))


def test_results_do_not_depend_on_the_threads():
    fit(with_many_levels(), "poisson", "--loss", "poisson", columns=["x", "city", "shop"])
    tables = {
        run("summary", "model.json", "table.csv", "--errors", "robust", "-o", "-", "--threads", n).stdout
        for n in (1, 3)
    }
    assert len(tables) == 1


def test_a_penalised_softmax_has_the_posterior_of_all_classes():
    fit(TABLE, "kind", "--l2", 0.02, "--no-standardize", "--tol", 1e-13, columns=["x"])
    x = design(TABLE, ["x"]).to_numpy()
    chances = np.loadtxt(run("predict", "model.json", "table.csv", "--type", "probability").stdout.splitlines())
    hessian = sum(np.kron(np.outer(row, row), np.diag(p) - np.outer(p, p)) for row, p in zip(x, chances, strict=True))
    covariance = np.linalg.pinv(hessian + np.diag([12.0] * 3 + [0] * 3), rcond=1e-10)
    contrast = np.array([-1, 0, 1, 0, 0, 0])
    assert summary()["coefficients"]["x", "c"]["error"] == pytest.approx(
        np.sqrt(contrast @ covariance @ contrast), rel=1e-5
    )


@pytest.mark.parametrize("target", ["squared", "logistic", "gamma"])
def test_intervals_of_predictions_agree_with_statsmodels(target):
    flags, family = FAMILIES[target]
    fit(TABLE, target, "--l2", 0, "--tol", 1e-14, "--offset-column", "offset", *flags)
    theirs = glm(TABLE[target], design(TABLE), family, offset=TABLE.offset)(use_t=target == "squared")
    expected = theirs.get_prediction(design(TABLE), offset=TABLE.offset.to_numpy()).conf_int()
    np.testing.assert_allclose(
        intervals(*(["--type", "probability"] * (target == "logistic")))[:, 1:], expected, atol=2e-6, rtol=2e-6
    )


def simulated(seed, loss):
    """Level effects come from a normal distribution, as an L2 penalty supposes. The last column is the true margin."""
    random = np.random.default_rng(seed)
    x, z, shop = random.uniform(-2, 2, 1000), random.uniform(-2, 2, 1000), random.integers(30, size=1000)
    margin = np.sin(2 * x) + 0.5 * z + random.normal(0, 0.5, 30)[shop]
    y = {
        "squared": margin + random.normal(size=1000),
        "logistic": random.binomial(1, 1 / (1 + np.exp(-margin))),
        "poisson": random.poisson(np.exp(margin)),
    }
    return pd.DataFrame({"x": x, "z": z, "shop": [f"s{number}" for number in shop], "y": y[loss], "margin": margin})


@pytest.mark.parametrize("loss", ["squared", "logistic", "poisson"])
def test_learnt_intervals_and_bands_cover_the_truth(loss, record_property):
    means, bands = [], []
    for seed in range(12):
        table = simulated(seed, loss)
        fit(table, "y", "--auto", "--loss", loss, columns=["x", "z", "shop"])
        _, low, high = intervals("--type", "margin").T
        means.append(np.mean((low < table.margin) & (table.margin < high)))
        points = pd.DataFrame(next(curve for curve in summary()["curves"] if curve["name"] == "x")["points"])[1:-1]
        truth = np.sin(2 * points["at"].astype(float)) - np.sin(2 * table.x).mean()
        bands.append(np.mean((points.low < truth) & (truth < points.high)))
    record_property("coverage", (np.mean(means), np.mean(bands)))
    assert 0.92 < np.mean(means) < 0.98
    assert 0.91 < np.mean(bands) < 0.995


def test_a_ridge_covers_weights_that_come_from_its_prior(record_property):
    hits = []
    for seed in range(12):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.normal(size=(120, 60))).add_prefix("x")
        truth = pd.Series(random.normal(0, 0.25, 60), table.columns)
        fit(
            table.assign(y=table @ truth + random.normal(size=120)),
            "y",
            "-C",
            0.25**2,
            "--no-standardize",
            columns=list(table),
        )
        ours = summary()["coefficients"]
        hits += [ours[name]["low"] < weight < ours[name]["high"] for name, weight in truth.items()]
    record_property("coverage", np.mean(hits))
    assert 0.93 < np.mean(hits) < 0.97
