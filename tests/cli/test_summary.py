"""What a summary shows, and the reasons that stand in place of numbers."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from analyses import COLUMNS, assert_agree, design, fit, intervals, policies, summary
from program import BINARY, MULTICLASS, report, run, train, write

TABLE = policies()


def reasons(result):
    """The keyword of each coefficient's reason, apart from the base levels'."""
    found = {
        name: own for name, own in result["coefficients"].items() if own.get("reason", "base level") != "base level"
    }
    assert all(own["error"] is own["low"] is own["p"] is None for own in found.values())
    return {name: own["reason"].split(":")[0] for name, own in found.items()}


def test_text_csv_and_page_show_the_same_effects():
    table = TABLE.replace({"Cork": "<b>=Cork, Ireland"})
    fit(table, "poisson", "--loss", "poisson")
    flags = ["--base", "city=<b>=Cork, Ireland", "--base", "plan=plus"]
    text = run("summary", "model.json", "table.csv", *flags, "-o", "effects.csv", "--report", "effects.html").stdout
    ours = summary(*flags)["coefficients"]
    base = ours["plan=plus"]
    assert (base["estimate"], base["error"], base["rows"]) == (0, None, (table.plan == "plus").sum())
    assert ours["x"]["ratio"] == pytest.approx(math.exp(ours["x"]["estimate"]))
    rows = {row["name"]: row for row in csv.DictReader(Path("effects.csv").read_text().splitlines())}
    assert rows.keys() == ours.keys()
    assert float(rows["city=Bern"]["error"]) == ours["city=Bern"]["error"]
    page = Path("effects.html").read_text()
    assert "<svg" in page
    assert "<b>" not in page
    for shown in (text, page):
        assert all(word in shown for word in ("factor", f"{ours['city=Bern']['error']:.4g}", "posterior", "--l2 0"))


def test_the_report_of_a_given_penalty_has_the_degrees_of_freedom():
    terms = json.loads(fit(TABLE, "squared", "--l2", 0.1, "--json").stdout)["terms"]
    assert {term["penalty"] for term in terms} == {0.1}
    expected = {name: term["edf"] for name, term in summary()["terms"].items()}
    assert {term["name"]: term["edf"] for term in terms} == pytest.approx(expected)


def test_a_long_term_is_cut_short_in_the_text():
    fit(TABLE, "squared", columns=["x", "firm"])
    text = run("summary", "model.json", "table.csv", "--top", 5).stdout
    assert text.count("firm=") == 5
    assert "(and 35 others)" in text


@pytest.mark.parametrize(("target", "is_noted"), [("spread", True), ("poisson", False)])
def test_overdispersion_is_pointed_out(target, is_noted):
    fit(TABLE, target, "--loss", "poisson")
    assert ("overdispersed" in run("summary", "model.json", "table.csv").stdout) == is_noted


@pytest.mark.parametrize(
    ("flags", "reason"),
    [(["--l1", 0.01], "lasso"), (["--loss", "quantile"], "no likelihood"), (["--l1", 0.01, "--smooth", "x"], "lasso")],
)
def test_some_fits_have_estimates_and_no_errors(flags, reason):
    fit(TABLE, "squared", *flags)
    ours = summary()
    assert set(reasons(ours).values()) == {reason}
    assert ours["own_data"]
    assert ours["coefficients"]["city=Bern"]["estimate"] > 0
    run("predict", "model.json", "table.csv", "--interval", 0.9, code=2)


def test_a_weight_at_a_limit_is_held_there():
    write("x -inf 0.1\n", "limits.txt")
    fit(TABLE, "squared", "--l2", 0, "--limits", "limits.txt")
    ours = summary("--limits", "limits.txt")
    assert (reasons(ours), ours["coefficients"]["x"]["estimate"]) == ({"x": "at a limit"}, 0.1)
    theirs = sm.OLS(TABLE.squared - 0.1 * TABLE.x, design(TABLE).drop(columns="x")).fit()
    assert_agree(ours, theirs.params, theirs.bse)
    assert set(reasons(summary()).values()) == {"not the optimum"}


@pytest.mark.parametrize("flags", [["--learn-penalties"], []])
def test_a_monotone_curve_with_level_pieces_has_no_band(flags):
    fit(TABLE.assign(squared=TABLE.squared - 3 * np.cos(TABLE.x)), "squared", "--increasing", "x", *flags)
    ours = summary()
    assert ours["curves"][0]["reason"].startswith("at a limit")
    assert reasons(ours) == {}


def test_aliased_features_have_no_estimates_and_leave_the_others_theirs():
    table = TABLE.assign(twice=2 * TABLE.x, same=5.0)
    fit(table, "squared", "--l2", 0, columns=[*COLUMNS, "twice", "same"])
    ours = summary()
    assert reasons(ours) == dict.fromkeys(["x", "twice", "same"], "aliased")
    assert ours["coefficients"]["twice"]["estimate"] is None
    theirs = sm.OLS(table.squared, design(table)).fit()
    assert_agree(ours, theirs.params, theirs.bse.drop("x"))


@pytest.mark.parametrize(
    ("target", "family"), [("logistic", sm.families.Binomial()), ("poisson", sm.families.Poisson())]
)
@pytest.mark.parametrize("by_level", [True, False])
def test_separated_rows_count_for_nothing(target, family, by_level):
    """Without a level of their own, it takes the difference of two numbers to separate them."""
    is_apart = TABLE.city == "Delft" if by_level else TABLE.index < 30
    table = TABLE.assign(**{target: TABLE[target] * ~is_apart}, near=TABLE.x + is_apart * TABLE.years)
    fit(table, target, "--l2", 0, "--loss", target, columns=COLUMNS if by_level else [*COLUMNS, "near"], code=(0, 3))
    ours = summary()
    assert reasons(ours) == dict.fromkeys(["city=Delft"] if by_level else ["x", "near"], "separated")
    rest = table[~is_apart]
    theirs = sm.GLM(rest[target], design(rest), family).fit(tol=1e-13)
    assert_agree(ours, theirs.params, theirs.bse.drop("x"))


def test_a_class_that_a_level_lacks_is_separated():
    fit(TABLE[(TABLE.city != "Delft") | (TABLE.kind != "c")], "kind", "--l2", 0, code=(0, 3))
    assert reasons(summary()) == {("city=Delft", "c"): "separated"}


def test_levels_within_one_cluster_have_no_clustered_errors():
    fit(TABLE, "squared", "--l2", 0, columns=["x", "firm"])
    ours = summary("--group-column", "firm")
    assert set(reasons(ours).values()) == {"one cluster"}
    theirs = sm.OLS(TABLE.squared, design(TABLE, ["x", "firm"])).fit(
        cov_type="cluster", cov_kwds={"groups": pd.factorize(TABLE.firm)[0]}
    )
    assert_agree(ours, theirs.params, theirs.bse[["x"]])


def test_the_groups_of_the_fit_are_the_default_clusters():
    fit(TABLE, "squared", "--group-column", "firm")
    ours = summary()
    assert (ours["errors"], ours["clusters"]) == ("cluster", 40)


@pytest.mark.parametrize("flags", [[], ["--auto"], ["--l2", 0]])
def test_other_data_is_named_as_such(flags):
    fit(TABLE, "squared", *flags)
    assert summary()["own_data"]
    for other in (policies(seed=1), TABLE.head(300), pd.concat([TABLE, TABLE])):
        other.to_csv("other.csv", index=False)
        assert set(reasons(summary(data="other.csv")).values()) == {"other data"}
    assert "warning: This is other data" in run("summary", "model.json", "other.csv").stderr


@pytest.mark.parametrize(
    ("recorded", "repeated"),
    [
        (["--class-weight", "1=3", "--positive-class", 0, "--unpenalized", "city", "-C", 0.1], []),
        (["--standardize", "--nonnegative"], []),
        (["--smooth", "all", "--pairs", 2], []),
        (["--seed", 3], ["--holdout", 0.3]),
        ([], ["--penalty-factors", "factors.txt"]),
        ([], ["--prior", "prior.json"]),
    ],
)
def test_the_problem_is_posed_as_the_fit_had_it(recorded, repeated):
    write("x 500\n", "factors.txt")
    fit(policies(seed=1), "logistic")
    Path("model.json").rename("prior.json")
    fit(TABLE, "logistic", *recorded, *repeated)
    ours = summary(*repeated)
    assert ours["reason"] is None
    assert ours["coefficients"]["intercept"]["error"] > 0
    assert summary()["own_data"] == (not repeated)


@pytest.mark.parametrize("unit", [1e-9, 1e12])
@pytest.mark.parametrize("loss", ["squared", "huber"])
def test_errors_follow_the_unit_of_the_target(loss, unit):
    fit(TABLE, "squared", "--loss", loss, "--tol", 1e-13)
    plain, ends = summary()["coefficients"], intervals()
    fit(TABLE.assign(squared=TABLE.squared * unit), "squared", "--loss", loss, "--tol", 1e-13)
    assert_agree(
        summary(), *({name: plain[name][key] * unit for name in ("x", "intercept")} for key in ("estimate", "error"))
    )
    np.testing.assert_allclose(intervals() / unit, ends, atol=1e-4)


def test_libsvm_data_converted_files_and_pipes():
    train(BINARY, "--covariance")
    run("convert", BINARY, "-o", "data.bin")
    ours = report("summary", "model.json", "-", stdin=BINARY.read_bytes())["coefficients"]
    assert [own["error"] for own in ours] == pytest.approx(
        [own["error"] for own in summary(data="data.bin")["coefficients"].values()]
    )
    middle, low, high = intervals("--type", "probability", data=BINARY).T
    assert np.all((low < middle) & (middle < high))


def test_intervals_on_a_pipe_and_for_unseen_levels():
    rows = b"x,year,city,plan\n0,2000,Aix,basic\n0,2000,Zug,basic\n"
    flags = ["predict", "model.json", "-", "--interval", 0.95, "--keep", "city", "--explain", 1]
    fit(TABLE, "squared")
    known, unseen = csv.DictReader(run(*flags, stdin=rows).stdout.splitlines())
    assert float(unseen["high"]) - float(unseen["low"]) > 5 * (float(known["high"]) - float(known["low"]))
    fit(TABLE, "squared", "--l2", 0)
    assert run(*flags, stdin=rows).stdout.splitlines()[2].split(",")[2:4] == ["nan", "nan"]


def test_a_large_covariance_is_kept_only_if_it_is_asked_for():
    table = pd.DataFrame({"a": np.arange(2000) % 400, "b": np.arange(2000) % 301, "y": np.sin(np.arange(2000))})
    fit(table, "y", "--categorical", "a,b", columns=["a", "b"])
    assert "--covariance" in run("predict", "model.json", "table.csv", "--interval", 0.95, code=2).stderr
    fit(table, "y", "--categorical", "a,b", "--covariance", columns=["a", "b"])
    assert np.isfinite(intervals()).all()
    fit(TABLE, "squared", "--no-covariance")
    assert "covariance" not in json.loads(Path("model.json").read_text())


@pytest.mark.parametrize("has_twin", [False, True])
def test_fixed_effects_of_many_levels_have_the_mean_zero_in_the_model(has_twin):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"a": np.arange(6000) % 1100, "b": random.integers(20, size=6000), "x": random.normal(size=6000)}
    )
    table = table.assign(y=table.x + table.b + random.normal(size=6000), z=table.x if has_twin else table.x**2)
    fit(table, "y", "--categorical", "a,b", "--l2", 0, "--tol", 1e-12, columns=["a", "b", "x", "z"])
    weights = np.array(json.loads(Path("model.json").read_text())["weights"][0])
    assert [weights[:1100].mean(), weights[1100:1120].mean()] == pytest.approx([0, 0], abs=1e-7)
    assert (weights[-2] == pytest.approx(weights[-1])) == has_twin


def test_refusals():
    levels = np.arange(5000)
    fit(pd.DataFrame({"a": levels, "b": levels, "y": np.sin(levels)}), "y", "--categorical", "a,b", columns=["a", "b"])
    assert "4,096 weights" in run("summary", "model.json", "table.csv", code=1).stderr
    train(MULTICLASS, "--multiclass", "ovr")
    assert "one per label" in run("summary", "model.json", MULTICLASS, code=2).stderr
    fit(TABLE, "squared")
    for flags in (["--base", "city=Zug"], ["--base", "x=1"], ["--errors", "cluster"], ["--confidence", 95]):
        assert flags[0] in run("summary", "model.json", "table.csv", *flags, code=2).stderr
    run("summary", "model.json", "table.csv", "-o", "table.csv", code=2)
    model = json.loads(Path("model.json").read_text())
    write(model | {"covariance": model["covariance"] | {"root": [1]}}, "model.json")
    assert "not a valid model" in run("predict", "model.json", "table.csv", code=1).stderr
