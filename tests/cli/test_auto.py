"""`train --auto`: curves, pairs and what they must not do. The penalties are checked in test_learnt_penalties.py."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from program import CUSTOMERS, NEW_CUSTOMERS, model_bytes, report, run, train, write
from tables import SQUARED, predictions, refusal, table

NOISE = 0.3


def wavy(x, kind):
    return np.sin(2 * x[0]) + x[1] + x[1] * x[2] + np.where(kind == "a", np.cos(2 * x[2]), 0)


def sample(name, rows=2000, seed=0, mean=wavy, target=None, **changes):
    """Writes a table, and returns its columns and the true margins."""
    random = np.random.default_rng(seed)
    x, kind = random.normal(size=(4, rows)).round(3), random.choice(list("abc"), rows)
    margins = mean(x, kind)
    y = target(random, margins) if target else margins + NOISE * random.normal(size=rows)
    columns = {**{f"x{j}": own for j, own in enumerate(x)}, "kind": kind, "y": y}
    for column, (row, value) in changes.items():
        columns[column][row] = value
    table(name, **columns)
    return columns, margins


def error_on_new_rows(mean=wavy):
    truth = sample("new.csv", seed=1, mean=mean)[1]
    return np.sqrt(np.mean((predictions("new.csv", "--type", "margin") - truth) ** 2))


def along_x0(values):
    zeros = np.zeros(len(values))
    return predictions(table("grid.csv", x0=values, x1=zeros, x2=zeros, x3=zeros, kind=["b"] * len(values)))


def test_it_finds_the_curves_and_the_pairs_and_proves_its_fit():
    sample("t.csv")
    result, _ = train("t.csv", *SQUARED, "--auto")
    assert (result["status"], result["certified"]) == ("converged", True)
    assert error_on_new_rows() < 0.6 * NOISE
    terms = {term["name"]: term for term in result["terms"]}
    assert {name for name, term in terms.items() if term["kind"] == "pair" and term["importance"] > 0.1} == {
        "x1:x2",
        "x2:kind",
    }
    assert (terms["x0"]["kind"], terms["x0"]["importance"]) == ("curve", pytest.approx(0.5**0.5, rel=0.05))
    assert terms["x3"]["importance"] < 0.05
    assert terms["x0"]["edf"] > terms["x3"]["edf"]


def test_it_stands_for_three_flags():
    sample("t.csv", 500)
    spelt_out = train("t.csv", *SQUARED, "--smooth", "all", "--pairs", 24, "--learn-penalties")[1]
    assert train("t.csv", *SQUARED, "--auto")[1]["weights"] == spelt_out["weights"]
    for most in (0, 1):
        terms = report("train", "t.csv", *SQUARED, "--auto", "--pairs", most)["terms"]
        assert sum(term["kind"] == "pair" for term in terms) == most


@pytest.mark.parametrize(
    ("loss", "target"),
    [
        ("logistic", lambda random, z: (z + random.logistic(size=len(z)) > 0) * 1),
        ("poisson", lambda random, z: random.poisson(np.exp(z))),
        ("gamma", lambda random, z: random.gamma(4, np.exp(z) / 4)),
        ("tweedie", lambda random, z: random.poisson(np.exp(z))),
        ("huber", lambda random, z: z + random.standard_t(2, len(z)) / 3),
    ],
)
def test_every_smooth_loss(loss, target):
    def mean(x, _):
        return np.sin(2 * x[0]) + 0.5 * x[1]

    sample("t.csv", 4000, mean=mean, target=target)
    result, _ = train("t.csv", "--target", "y", "--loss", loss, "--auto")
    assert (result["status"], result["certified"]) == ("converged", True)
    assert error_on_new_rows(mean) < 0.2  # a straight fit leaves 0.65


def test_softmax():
    def margins(x, _):
        return np.array([2 * np.sin(2 * x[0]), 1 - x[1] ** 2, 0 * x[0]])

    def target(random, z):
        return np.array(["p", "q", "r"])[(z + random.gumbel(size=z.shape)).argmax(0)]

    sample("t.csv", 4000, mean=margins, target=target)
    assert train("t.csv", "--target", "y", "--auto")[0]["certified"]
    truth = np.exp(sample("new.csv", seed=1, mean=margins, target=target)[1]).T
    lines = run("predict", "model.json", "new.csv", "--type", "probability").stdout.splitlines()
    assert np.abs(np.loadtxt(lines) - truth / truth.sum(1, keepdims=True)).mean() < 0.03


@pytest.mark.parametrize("slope", [0, 1])
def test_noise_and_straight_lines_lose_nothing(slope):
    def mean(x, kind):
        return slope * (x[0] - 2 * x[1] + (kind == "a"))

    sample("t.csv", mean=mean)
    train("t.csv", *SQUARED, "--auto")
    curved = error_on_new_rows(mean)
    run("cv", "t.csv", *SQUARED, "-o", "model.json")
    assert NOISE**2 + curved**2 < 1.01 * (NOISE**2 + error_on_new_rows(mean) ** 2)


def test_far_rows_get_no_more_than_a_straight_line_would_give():
    sample("t.csv", mean=lambda x, _: x[0] ** 3)
    train("t.csv", *SQUARED)
    far = [-1e9, -1e3, 1e3, 1e9]
    straight = along_x0(far)
    train("t.csv", *SQUARED, "--auto")
    assert np.all(np.abs(along_x0(far)) < np.abs(straight))


@pytest.mark.parametrize("value", [-30, 1e6, 1e12])
def test_one_wild_value_does_no_harm(value):
    sample("t.csv", x0=(5, value))
    train("t.csv", *SQUARED, "--auto")
    assert error_on_new_rows() < 0.7 * NOISE


@pytest.mark.parametrize("more", [[], ["--increasing", "x0"]])
def test_nor_does_a_wild_row_that_lies_on_the_line(more):
    def mean(x, _):
        return 2 * x[0] + np.sin(2 * x[1])

    sample("t.csv", mean=mean, x0=(5, 1e4), y=(5, 2e4))
    train("t.csv", *SQUARED, "--auto", *more)
    assert error_on_new_rows(mean) < 0.5 * NOISE
    assert along_x0([100, 1e4]) == pytest.approx([200, 2e4], rel=0.01)


@pytest.mark.parametrize(("flag", "sign"), [("--increasing", 1), ("--decreasing", -1)])
@pytest.mark.parametrize("more", [[], ["--auto"]])
def test_monotone_curves(flag, sign, more):
    sample("t.csv", mean=lambda x, _: sign * (x[0] + np.sin(3 * x[0])) + x[0] * x[1])
    result, _ = train("t.csv", *SQUARED, flag, "x0", *more)
    steps = sign * np.diff(along_x0(np.linspace(-20, 20, 4001)))
    assert result["certified"]
    assert steps.min() > -1e-12
    assert steps[1800:2200].max() > 1.5 * steps[1800:2200].mean()  # it is no straight line
    assert not any(term["kind"] == "pair" and "x0" in term["name"] for term in result["terms"])


def test_dates_have_curves_and_missing_values_a_level():
    random = np.random.default_rng(0)
    days, x, is_missing = random.integers(0, 1500, 3000), random.normal(size=3000), random.random(3000) < 0.2
    truth = np.sin(days / 200) + (days % 7 == 0) + np.where(is_missing, 3, np.cos(2 * x))
    dates = (np.datetime64("2020-01-01") + days).astype(str)
    table(day=dates, x=np.where(is_missing, "", x.astype(str)), y=truth + NOISE * random.normal(size=3000))
    train("t.csv", *SQUARED, "--auto")
    assert np.sqrt(np.mean((predictions("t.csv") - truth) ** 2)) < 0.25 * NOISE


def test_sentences_are_text():
    result, model = train(CUSTOMERS, "--target", "churned", "--ignore", "id", "--auto")
    roles = {column["name"]: column["role"] for column in model["table"]["columns"]}
    assert (roles["comment"], roles["city"], result["terms"][0]["name"]) == ("text", "categorical", "comment")
    assert len(run("predict", "model.json", NEW_CUSTOMERS).stdout.split()) > 1


def test_held_out_rows_teach_nothing():
    columns, _ = sample("t.csv", 1000)
    flags = ["t.csv", *SQUARED, "--auto", "--holdout", 0.2, "--split", "time"]
    before = train(*flags)[1]
    for name in ("x0", "x1", "y"):
        columns[name][800:] = columns[name][:799:-1] * 3
    table(**columns)
    after = train(*flags)[1]
    assert after["table"]["terms"][-1]["kind"] == "pair"
    assert [term.get("axes") for term in after["table"]["terms"]] == [
        term.get("axes") for term in before["table"]["terms"]
    ]
    assert np.array(after["weights"]) == pytest.approx(np.array(before["weights"]), abs=1e-6)


def test_cv_repeats_the_whole_procedure_in_each_fold():
    columns, _ = sample("t.csv", 1200)
    folds = np.arange(1200) % 3
    write("".join(f"{fold}\n" for fold in folds), "folds.txt")
    errors = []
    for fold in range(3):
        for name, rows in (("fit.csv", folds != fold), ("held.csv", folds == fold)):
            table(name, **{column: cells[rows] for column, cells in columns.items()})
        train("fit.csv", *SQUARED, "--auto")
        errors.append(report("evaluate", "model.json", "held.csv")["rmse"])
    score = report("cv", "t.csv", *SQUARED, "--auto", "--fold-file", "folds.txt")["score"]
    assert score == pytest.approx(np.mean(errors), rel=0.005)


def test_the_same_bytes_at_any_thread_count():
    sample("t.csv", 70_000, target=lambda random, z: (z + random.logistic(size=len(z)) > 0) * 1)
    assert len({model_bytes("t.csv", "--target", "y", "--auto", "--threads", count) for count in (1, 2, 5)}) == 1


def test_the_other_commands_take_its_model():
    columns, _ = sample("t.csv", 600)
    train("t.csv", *SQUARED, "--auto")
    scores = predictions("t.csv")
    assert predictions("-", stdin=Path("t.csv").read_bytes()).tolist() == scores.tolist()
    rmse = np.sqrt(np.mean((scores - columns["y"]) ** 2))
    assert report("evaluate", "model.json", "t.csv")["rmse"] == pytest.approx(rmse)
    assert "x1:x2" in run("inspect", "model.json").stdout
    assert len(run("export", "model.json", "--format", "csv").stdout.splitlines()) > len(
        json.loads(Path("model.json").read_text())["features"]
    )
    run("convert", "t.csv", "--target", "y", "-o", "t.bin")
    assert predictions("t.bin") == pytest.approx(scores, abs=1e-9)
    train("t.bin", "--loss", "squared", "--auto")
    assert predictions("t.csv") == pytest.approx(scores, abs=1e-4)


@pytest.mark.parametrize("more", [[], ["--auto"]])
def test_an_update_keeps_the_priors_shapes(more):
    def later(x, kind):
        return wavy(x, kind) + np.cos(x[3])

    sample("t.csv")
    old = train("t.csv", *SQUARED, "--auto")[1]
    stale = error_on_new_rows(later)
    shutil.copy("model.json", "old.json")
    sample("t.csv", 1000, seed=2, mean=later)
    result, new = train("t.csv", *SQUARED, "--prior", "old.json", *more)
    assert result["certified"]
    assert [term["kind"] for term in new["table"]["terms"]] == [term["kind"] for term in old["table"]["terms"]]
    assert error_on_new_rows(later) < stale / 2


@pytest.mark.parametrize("more", [["--l2", 0], ["--l1-ratio", 1, "-C", 10], ["--loss", "quantile"]])
def test_curves_under_a_given_penalty(more):
    def mean(x, _):
        return np.sin(2 * x[0]) + x[1]

    sample("t.csv", mean=mean)
    assert train("t.csv", "--target", "y", "--smooth", "x0", *more)[0]["status"] == "converged"
    assert error_on_new_rows(mean) < 0.4 * NOISE


def test_the_report_draws_each_term():
    sample("t.csv")
    terms = report("train", "t.csv", *SQUARED, "--auto", "--report", "page.html")["terms"]
    page = Path("page.html").read_text()
    assert page.count("<svg") >= len(terms)
    places = [page.index(f">{term['name']} ") for term in terms[:4]]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--auto", "-C", 1], "-C"),
        (["--learn-penalties", "--l2", 1], "--l2"),
        (["--auto", "--loss", "quantile"], "smooth loss"),
        (["--auto", "--solver", "lbfgs"], "Leave out --solver"),
        (["--auto", "--device", "cuda"], "Leave out --device cuda"),
        (["--smooth", "kind"], "not used as a number"),
        (["--smooth", "x9"], "no column 'x9'"),
        (["--increasing", "x0", "--decreasing", "x0"], "both name"),
        (["--auto", "--nonnegative"], "--increasing"),
    ],
)
def test_refusals_say_what_to_do(flags, words):
    sample("t.csv", 50)
    assert words in refusal("train", "t.csv", "--target", "y", *flags, code=2)
