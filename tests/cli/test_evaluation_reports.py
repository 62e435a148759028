"""Actual against expected, lift, Gini, deviance residuals, and the marks on a path."""

import re
from pathlib import Path

import numpy as np
import pytest

from program import MULTICLASS, report, run, train
from tables import predictions, refusal, table

ROWS = 1000
RANDOM = np.random.default_rng(8)
AGE, YEARS = RANDOM.uniform(18, 80, ROWS).round(2), RANDOM.uniform(0.1, 2, ROWS).round(2)
AREA = RANDOM.choice(["north", "south", 'a,"<b>"'], ROWS)
CLAIMS = RANDOM.poisson(YEARS * np.exp(AGE / 50 - (AREA == "north")))
COUNTS = ["--target", "y", "--exposure-column", "years"]


@pytest.mark.parametrize("flags", [[], ["--loss", "tweedie"], ["--ignore", "age"]])
def test_gini_counts_pairs_by_their_exposure(flags):
    result, _ = train(table(age=AGE, area=AREA, years=YEARS, y=CLAIMS), *COUNTS, *flags, "--validation", "t.csv")
    rates = predictions("t.csv", "--no-offsets")
    expected = CLAIMS @ np.sign(rates[:, None] - rates) @ YEARS / (CLAIMS.sum() * YEARS.sum())
    assert report("evaluate", "model.json", "t.csv")["gini"] == pytest.approx(expected, rel=1e-10)
    assert result["validation"]["gini"] == pytest.approx(expected, rel=1e-10)


def test_actual_and_expected_by_levels_and_ranges():
    train(table(age=AGE, years=YEARS, y=CLAIMS), *COUNTS)
    days = np.datetime64("2024-01-01") + np.arange(ROWS)
    spelled = np.where(np.arange(ROWS) % 9 == 0, np.char.replace(AREA, "north", "NORTH"), AREA)
    data = table(age=["", *AGE[1:]], area=spelled, day=days.astype(str), years=YEARS, y=CLAIMS)
    means = predictions(data)
    bands = report("evaluate", "model.json", data, "--by", "area,age,day")["by"]
    areas, ages, dates = ([band for band in bands if band["column"] == name] for name in ("area", "age", "day"))
    assert {band["level"] for band in areas} == set(AREA)
    for band in areas:
        own = band["level"] == AREA
        found = [band[key] for key in ("rows", "exposure", "actual", "expected")]
        assert found == pytest.approx([own.sum(), YEARS[own].sum(), CLAIMS[own].sum(), means[own].sum()])
    assert (ages[-1]["level"], ages[-1]["rows"]) == ("missing", 1)
    assert [band["exposure"] for band in ages[:-1]] == pytest.approx([YEARS.sum() / 10] * 10, rel=0.05)
    assert dates[0]["level"] == f"2024-01-01 to {days[dates[0]['rows'] - 1]}"


def test_a_classifier_expects_its_probabilities_and_rare_levels_are_joined():
    train(table(age=AGE, shop=[f"shop{row % 40}" for row in range(ROWS)], y=CLAIMS > 1), "--target", "y")
    bands = report("evaluate", "model.json", "t.csv", "--by", "shop")["by"]
    assert (len(bands), bands[-1]["level"]) == (24, "17 others")
    assert sum(band["actual"] for band in bands) == (CLAIMS > 1).sum()
    assert sum(band["expected"] for band in bands) == pytest.approx(predictions("t.csv", "--type", "probability").sum())


def test_by_is_refused_where_it_has_no_meaning():
    train(table(age=AGE, y=AREA), "--target", "y")
    assert "one expected value" in refusal("evaluate", "model.json", "t.csv", "--by", "age", code=2)
    train(table(age=AGE, y=YEARS), "--target", "y")
    assert "--by" in refusal("evaluate", "model.json", "t.csv", "--by", "height")
    train(MULTICLASS)
    assert "for tables" in refusal("evaluate", "model.json", MULTICLASS, "--by", "age", code=2)


def test_the_page_has_the_charts_for_counts():
    train(table(age=AGE, area=AREA, years=YEARS, y=CLAIMS), *COUNTS)
    gini = report("evaluate", "model.json", "t.csv", "--by", "area", "--report", "page.html")["gini"]
    page = Path("page.html").read_text()
    for text in (">Lift<", f"Gini {gini:.3f}", "deviance residual", "Actual and expected by area"):
        assert text in page
    assert "<b>" not in page


def test_a_path_marks_the_best_and_the_cautious_penalty():
    search = ["cv", table(age=AGE, area=AREA, years=YEARS, y=CLAIMS), *COUNTS]
    best, cautious = (report(*search, "--rule", rule)["best"]["C"] for rule in ("best", "1se"))
    run(*search, "--report", "page.html")
    marks = re.findall(r">(best|one standard error): ([^<]+)<", Path("page.html").read_text())
    assert cautious < best
    assert marks == [("best", f"{best:.3g}"), ("one standard error", f"{cautious:.3g}")] * 2
