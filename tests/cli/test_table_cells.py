"""What a cell is worth, and which cells are equal."""

import datetime

import numpy as np
import pytest

from program import report, run, train, write
from tables import SQUARED, fit_exactly, named_weights, predictions, refusal, role_of, table

AMOUNTS = np.array([0, 12.5, 950, 1200, -1234.5, 1234567.25, -7, 88.75])
MEASURED = np.random.default_rng(0).uniform(1, 30, 200).round(1)
DAYS = [datetime.datetime(2021, 1, 4) + datetime.timedelta(hours=19 * k) for k in range(1000)]


def swapped(text):
    return text.translate(str.maketrans(",.", ".,"))


NUMBERS = {
    "groups": "{:,}".format,
    "groups of points": lambda x: swapped(f"{x:,}"),
    "groups of spaces": lambda x: f"{x:,}".replace(",", "\u202f").replace(".", ","),
    "apostrophes": lambda x: f"{x:,}".replace(",", "'"),
    "India": lambda x: f"₹{x:,}".replace("1,234,567", "12,34,567"),
    "dollars": lambda x: f"{'-' * (x < 0)}${abs(x):,.2f}",
    "euros": lambda x: swapped(f"{x:,.2f} €"),
    "a code of a currency": "CHF {}".format,
    "a unit": "{} kg".format,
    "per cent": lambda x: f"{100 * x}%",
    "accounting": lambda x: f" $({-x:,.2f})" if x < 0 else f" ${x:,.2f} " if x else " $-   ",
    "brackets and a bare dash": lambda x: f"({-x:,.2f})" if x < 0 else f"{x:,.2f}" if x else "-",
    "a true minus": lambda x: f"{x:+e}".replace("1.234567e", "1.23456725e").replace("-1.", "−1."),
}


@pytest.mark.parametrize("spelling", NUMBERS)
def test_a_number_has_its_value_as_a_feature_and_as_a_target(spelling):
    cells = [NUMBERS[spelling](x) for x in AMOUNTS.tolist()]
    fit_exactly(table(delimiter=";", x=cells, y=AMOUNTS))
    assert named_weights() == pytest.approx({"x": 1})
    assert predictions("t.csv") == pytest.approx(AMOUNTS, abs=1e-6)
    assert predictions(write(f"x;z\n{cells[3]};a\n")) == pytest.approx(1200)
    fit_exactly(table(delimiter=";", x=AMOUNTS, y=cells))
    assert predictions("t.csv") == pytest.approx(AMOUNTS, abs=1e-6)


@pytest.mark.parametrize(("mark", "delimiter"), [(".", ";"), (".", "\t"), (".", ","), (",", ";"), (",", ",")])
def test_a_mark_that_may_group_is_refused_with_both_readings(mark, delimiter):
    columns = {"x": ["950", f"1{mark}200", f"12{mark}500"], "y": [950, 1200, 12500]}
    error = refusal("train", table(delimiter=delimiter, **columns), *SQUARED)
    assert all(word in error for word in ("t.csv:3", "'x'", " 1.2 ", " 1200 ", "--decimal"))
    fit_exactly("t.csv", "--decimal", swapped(mark))
    assert predictions("t.csv") == pytest.approx(columns["y"])
    fit_exactly(table(delimiter=delimiter, **columns, z=[f"0{swapped(mark)}5"] * 3))
    assert predictions("t.csv") == pytest.approx(columns["y"])


def test_a_new_file_shows_its_own_decimal_mark_first():
    fit_exactly(write("x;y\n0,5;0,5\n1,286;1,286\n3;3\n", "t.csv"))
    assert predictions(write("x;z\n1,286;a\n")) == pytest.approx(1.286)
    assert predictions(write("x,z\n1.286,a\n")) == pytest.approx(1.286)
    assert predictions(write("x;z\n1,286;a\n0.5;a\n")) == pytest.approx([1286, 0.5])
    late = write("x;z\n" + "1,286;a\n" * 50_000 + "0.5;a\n")
    assert "--decimal" in refusal("predict", "model.json", late, "-o", "out.txt")


def test_a_word_that_recurs_among_measurements_is_a_level():
    cells = [{0: "<0.5", 1: "ND", 2: "nd.", 3: "NA"}.get(k % 16, str(x)) for k, x in enumerate(MEASURED)]
    y = [{"<0.5": -5, "ND": 70, "nd.": 70, "NA": 40}.get(cell) or 2 * float(cell) for cell in cells]
    fit_exactly(table(dose=cells, y=y))
    assert named_weights().keys() == {"dose", "dose=missing", "dose=<0.5", "dose=ND", "dose=nd."}
    assert predictions(table(dose=["3", "ND", "<0.5", "null", "<0.1"])) == pytest.approx([6, 70, -5, 40, 40])


@pytest.mark.parametrize(
    "strays",
    [
        ["oops"],
        [f"about {k}" for k in range(60)],
        ["5 lb", "6 lb"],
        ["12%", "12%"],
        [f"{x}{unit}" for x in MEASURED[:150] for unit in ("g", "lb")],
    ],
)
def test_strays_are_refused_until_a_flag_settles_them(strays):
    cells = [*map(str, MEASURED), *strays]
    error = refusal("train", table(x=cells, y=np.arange(len(cells))), *SQUARED)
    assert all(word in error for word in ("t.csv:202", strays[0], "'x'", "--numeric", "--categorical"))
    assert [role_of(cells, "--numeric", "x"), role_of(cells, "--categorical", "x")] == ["numeric", "categorical"]
    train("t.csv", *SQUARED, "--numeric", "x")
    assert len(predictions("t.csv")) == len(cells)


@pytest.mark.parametrize(
    ("cells", "role"),
    [
        (["07", *MEASURED], "numeric"),
        (["07", *range(10, 99)], "numeric"),
        (["ND"] * 600 + [*MEASURED], "numeric"),
        (["1 year", "2 years", "3 years", "10+ years"] * 5, "numeric"),
        ([f"{k % 12 + 1:02}" for k in range(60)], "categorical"),
        (["01234", *range(10000, 10050)], "categorical"),
        (["007.1", "038.11", "250.00", "401.9"] * 5, "categorical"),
        (["1st", "2nd", "3rd"] * 5, "categorical"),
        (["1. Industrial", "1. Industrial", "2. Information"] * 5, "categorical"),
        ([f"{row}{seat}" for row in range(1, 30) for seat in "ABCDEF"], "categorical"),
        ([str(113000 + k) if k % 3 else f"PC {17000 + k}" for k in range(300)], "categorical"),
        (["1.2.10", "1.3.11", "2.1.12"] * 5, "categorical"),
        (["True", "False"] * 5, "categorical"),
        ([f"{x:05.2f}" for x in MEASURED], "numeric"),
        (["ND", "<0.5", "<LOQ"] * 20 + ["1.5", "2.5", "7.1"], "numeric"),
        (["2008-09", "2009-10", "2010-11"] * 3, "categorical"),
        (["2008-09", "2008-10", "2008-11"] * 3, "date"),
        (["Jan-21", "2021 Feb", "2021年03月30日", "20210430T150000", "Sat Jan 30 15:00:00 UTC 2021"], "date"),
    ],
)
def test_measurements_are_numeric_and_codes_are_not(cells, role):
    assert role_of(cells) == role


def test_a_unit_that_changes_is_refused_at_prediction():
    fit_exactly(table(x=["1 kg", "2 kg", "3 kg"], y=[1, 2, 3]))
    assert predictions(table(x=["5kg", "6"])) == pytest.approx([5, 6])
    assert "'lb'" in refusal("predict", "model.json", table(x=["5 lb"]))


def test_a_share_that_lost_its_per_cent_sign_is_refused():
    fit_exactly(table(x=["10%", "20%", "40%"], y=[1, 2, 4]))
    assert predictions(table(x=["30%", "0.5"])) == pytest.approx([3, 5])
    assert "12% or 1200%" in refusal("predict", "model.json", table(x=[12]))


def test_truths_are_numbers_where_numbers_are_asked_for():
    fit_exactly(table(x=["TRUE", "FALSE"], y=["false", "true"]), "--numeric", "x")
    assert named_weights() == pytest.approx({"x": -1})


DATES = ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.000Z", "%Y/%m/%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p"]
DATES += ["%d.%m.%y %H:%M", "%d-%b-%Y %H:%M", "%B %d, %Y %H:%M", "%a, %d %b %Y %H:%M:%S GMT"]


def calendar_effect(days):
    start = DAYS[0]
    return [
        0.01 * (d - start).total_seconds() / 86400 + 3 * (d.weekday() == 5) + (d.month == 3) - (d.hour == 14)
        for d in days
    ]


@pytest.mark.parametrize("spelling", DATES)
def test_a_date_gives_a_trend_and_its_cycles(spelling):
    fit_exactly(table(day=[day.strftime(spelling) for day in DAYS], y=calendar_effect(DAYS)))
    weights = named_weights()
    assert len(weights) == 1 + 12 + 7 + 24
    assert weights["day"] == pytest.approx(0.01)
    assert weights["day:weekday=Sat"] - weights["day:weekday=Mon"] == pytest.approx(3)
    assert weights["day:month=3"] - weights["day:month=4"] == pytest.approx(1)
    assert weights["day:hour=14"] - weights["day:hour=0"] == pytest.approx(-1)
    later = [datetime.datetime(2030, 3, 2, 14)]
    for cell in (later[0].strftime(spelling), "2030-03-02 16:00+02:00"):
        assert predictions(table(day=[cell])) == pytest.approx(calendar_effect(later))


@pytest.mark.parametrize(
    ("days", "cycles"), [(13, set()), (14, {"weekday"}), (690, {"weekday"}), (730, {"weekday", "month"})]
)
def test_a_cycle_needs_two_rounds(days, cycles):
    fit_exactly(table(day=np.datetime64("2021-01-01") + np.arange(days), y=np.random.default_rng(0).normal(size=days)))
    assert {name[4:].partition("=")[0] for name in named_weights() if name != "day"} == cycles


@pytest.mark.parametrize(
    ("spelling", "readings"),
    [("%d/%m/%Y", ["2024-02-01", "2024-01-02"]), ("%y-%m-%d", ["2024-02-01", "2001-02-24"])],
)
def test_a_doubtful_date_is_refused_until_a_format_settles_it(spelling, readings):
    days = [datetime.date(2024, 2, day) for day in range(1, 10)]
    error = refusal("train", table(day=[day.strftime(spelling) for day in days], y=range(9)), *SQUARED)
    assert all(word in error for word in ("t.csv:2", "'day'", f"--date-format '{spelling}'", *readings))
    fit_exactly("t.csv", "--date-format", spelling)
    assert predictions(table(day=[days[3].strftime(spelling), "2024-02-20"])) == pytest.approx([3, 19])


def test_years_of_two_digits_keep_their_order_or_are_refused():
    fit_exactly(table(day=[f"12/31/{year}" for year in ("52", "72", "92", "12")], y=[0, 20, 40, 60]))
    assert named_weights()["day"] == pytest.approx(1 / 365.25)
    assert "four digits" in refusal("train", table(day=["12/31/48", "12/31/52"], y=[0, 4]), *SQUARED)


@pytest.mark.parametrize("never", ["9999-12-31", "12/31/9999 23:59:59", "2999-12-31", "0001-01-01"])
def test_a_date_that_stands_for_never_is_a_level_and_no_part_of_the_trend(never):
    days = [f"2024-01-{day:02}" for day in range(1, 12)]
    model = fit_exactly(table(day=[*days, never, never], y=[*range(11), 50, 50]))
    assert model["table"]["columns"][0]["mean"] == np.datetime64("2024-01-06").astype(int)
    assert named_weights() == pytest.approx({"day": 1, f"day={never}": 45})
    error = refusal("train", table(day=[*days, never], y=range(12)), *SQUARED)
    assert all(word in error for word in ("t.csv:13", never, "--missing"))


def test_a_cross_of_dates_is_refused():
    data = table(day=["2024-01-30", "2024-01-31"], c=["a", "b"], y=[0, 1])
    assert "--categorical" in refusal("train", data, *SQUARED, "--cross", "c:day", code=2)


def test_date_takes_numbers_for_dates():
    fit_exactly(table(day=[20240130, 20240131, 20240201], y=[0, 1, 2]), "--date", "day")
    assert predictions(table(day=[20240203])) == pytest.approx(4)


SAME = [("3", "3.0"), ("True", "TRUE"), ("Paris", "PARIS"), ("", "NA"), ("2024-01-05", "2024-01-05 00:00:00")]
SAME += [("Straße", "STRASSE"), ("1.5", "1,5")]
CODES = [("007", "7"), ("AA", "Aa"), ("aB3x", "Ab3X"), ("12345678901234567890", "12345678901234567891")]


@pytest.mark.parametrize("flags", [[], ["--hash-bits", 12]])
@pytest.mark.parametrize(("one", "other"), SAME + CODES)
def test_spellings_of_one_value_are_one_level_and_codes_are_not(one, other, flags):
    data = table(c=[one, one, other, "else"], x=[0] * 4, y=[1, 1, 4, 9])
    log = run("train", data, *SQUARED, "--l2", 0, "--categorical", "c", *flags, "-o", "model.json").stderr
    are_one = (one, other) in SAME
    assert predictions(data) == pytest.approx([2, 2, 2, 9] if are_one else [1, 1, 4, 9])
    assert ("are one level" in log) == (are_one and not flags)
    fit_exactly(data, "--categorical", "c", "--exact", "c", *flags)
    assert predictions(data) == pytest.approx([1, 1, 4, 9])


@pytest.mark.parametrize(("known", "new"), SAME + CODES[:3])
def test_an_unknown_spelling_takes_the_only_level_with_its_value(known, new):
    fit_exactly(table(c=[known, "else"] * 2, x=[0, 0, 1, 1], y=[1, 5, 3, 5]), "--categorical", "c", "--cross", "c:x")
    assert predictions(table(c=[new, new], x=[0, 1])) == pytest.approx([1, 3])


@pytest.mark.parametrize(
    ("kept", "rare", "flags"), [("AA", "Aa", []), ("7", "007", []), ("Paris", "PARIS", ["--exact", "c"])]
)
def test_a_dropped_spelling_is_unseen_and_not_another_level(kept, rare, flags):
    data = table(c=[kept, kept, rare, "odd", "Rome", "Rome"], y=[10, 10, 1, 3, 5, 5])
    fit_exactly(data, "--categorical", "c", "--min-count", 2, *flags)
    assert predictions(table(c=[kept, rare, "odd", "ROME"])) == pytest.approx([10, 2, 2, 5])


def test_a_column_that_was_empty_takes_any_cell():
    fit_exactly(table(x=[1, 2, 3], note=[""] * 3, y=[2, 4, 6]))
    assert predictions(table(x=[4] * 5, note=["", "late", "3 kg", "2024-01-31", "7"])) == pytest.approx([8] * 5)


def test_a_spelling_that_fits_two_codes_is_unseen():
    fit_exactly(table(c=["AA", "Aa", "b"], y=[1, 2, 9]))
    assert "'c'" in run("predict", "model.json", table(c=["aa"])).stderr


def test_classes_and_groups_match_by_value():
    y = ["yes", "YES", "Yes", "no", "No", "no", "yes", "NA"] * 3
    data = table(x=np.arange(24) % 8 < 3, g=[f"{k // 6}{'.0' * (k % 2)}" for k in range(24)], y=y)
    result, model = train(data, "--target", "y", "--positive-class", "NO")
    assert (model["classes"], model["positive_class"], result["rows"]) == (["no", "yes"], "no", 21)
    assert (
        report("evaluate", "model.json", table("new.csv", x=["TRUE", "false"], g=[1, 2], y=["YES", "NO"]))["accuracy"]
        == 1
    )
    run("cv", data, "--target", "y", "--group-column", "g", "--write-folds", "folds.txt")
    folds = np.loadtxt("folds.txt")
    assert (folds == -1).tolist() == [cell == "NA" for cell in y]
    assert [len(set(group) - {-1}) for group in folds.reshape(4, 6)] == [1] * 4


@pytest.mark.parametrize(
    ("y", "flags", "classes"),
    [
        (["0", "1", "2", "3+"], [], ["0", "1", "2", "3+"]),
        (["0", "1", "unknown"], ["--categorical", "y"], ["0", "1", "unknown"]),
        (["none", "mild", "severe", "NA"], [], ["mild", "none", "severe"]),
        (["yes", "no", "None"], [], ["no", "yes"]),
        (["['a', 'big cat']", "[]", '["Big Cat"]', "a;big cat", "['a' 'd']"], ["--multilabel"], ["a", "big cat", "d"]),
        (["Yes", "yes", "yes", "NO", "no", "no"], [], ["no", "yes"]),
    ],
)
def test_the_classes_of_a_target(y, flags, classes):
    assert train(table(x=range(8 * len(y)), y=y * 8), "--target", "y", *flags)[1]["classes"] == classes


def test_numeric_settles_a_word_in_the_target():
    data = table(x=range(10), y=[*np.arange(9) / 2, "n.d."])
    assert "t.csv:11" in refusal("train", data, "--target", "y")
    assert train(data, "--target", "y", "--numeric", "y")[0]["left_out"]["no_target"] == 1


def test_text_without_spaces_gives_characters_and_pairs():
    train(table(t=["新iPhone手机 good", "ก็ดี"], y=[0, 1]), "--target", "y", "--text", "t")
    expected = ["新", "iphone", "手", "机", "手机", "good", "ก็", "ดี", "ก็ดี"]
    assert named_weights().keys() == {f"t:{word}" for word in expected}


def test_side_files_have_the_cells_of_a_table():
    data = table(c=["Paris", "Rome", "Rome"], y=[1, 2, 5])
    fit_exactly(data, "--row-weights", write("weight\n1\n50%\n1,000.0\n", "w.txt"))
    assert predictions(data)[1] == pytest.approx(5001 / 1000.5)
    train(data, *SQUARED, "--limits", write("C=PARIS;0;0\n", "limits.txt"))
    assert named_weights().keys() == {"c=Rome"}
