"""predict --explain."""

import csv
import io
import json
import re
import subprocess

import numpy as np
import pytest

from program import BINARY, MULTICLASS, SPARSEFIT, run, train, write, write_clicks
from tables import SQUARED, named_weights, table

ROWS = 600
RANDOM = np.random.default_rng(3)
AGE, SIZE = RANDOM.uniform(20, 70, ROWS).round(1), RANDOM.normal(size=ROWS).round(2)
CITY = RANDOM.choice(["Oslo", "Rome", "Lima"], ROWS, p=[0.6, 0.3, 0.1])
WEIGHT = RANDOM.uniform(0.2, 3, ROWS).round(2)
SIGNAL = np.sin(AGE / 8) + SIZE * (CITY == "Rome") + 0.3 * RANDOM.normal(size=ROWS)


def explained(data, count, *flags):
    """The margins, a dictionary of amounts per row, and the log."""
    done = run("predict", "model.json", data, "--type", "margin", "--explain", count, *flags)
    lines = [line.split() for line in done.stdout.splitlines()]
    margins = np.array([[float(word) for word in line if ":" not in word] for line in lines])
    amounts = [{word.split(":")[0]: float(word.split(":")[1]) for word in line if ":" in word} for line in lines]
    return margins, amounts, done.stderr


def totals(amounts):
    return np.array([sum(row.values()) for row in amounts])


def test_amounts_are_weights_times_distances_from_the_mean():
    _, model = train(table(age=AGE, city=CITY, y=SIGNAL), *SQUARED)
    weights = named_weights()
    of_city = np.array([weights[f"city={city}"] for city in CITY])
    del model["training"]["means"]
    for is_older in (False, True):
        if is_older:
            write(model, "model.json")
        _, amounts, log = explained("t.csv", 2)
        assert ("estimated from its counts" in log) == is_older
        np.testing.assert_allclose([row["age"] for row in amounts], weights["age"] * (AGE - AGE.mean()), atol=1e-12)
        np.testing.assert_allclose([row["city"] for row in amounts], of_city - of_city.mean(), atol=1e-12)


@pytest.mark.parametrize(
    ("flags", "columns"),
    [
        (["--auto"], {"age", "size", "city"}),
        (["--cross", "size:city", "--text", "age", "--char-ngrams", "2-3"], {"age", "size", "city"}),
        (["--hash-bits", 4], {"age", "size", "#"}),
        (["--exposure-column", "age"], {"age", "size", "city"}),
    ],
)
def test_amounts_and_the_mean_add_up_to_the_margin(flags, columns):
    data = table(age=AGE, size=SIZE, city=CITY, w=WEIGHT, y=np.exp(SIGNAL).round())
    train(data, "--target", "y", "--loss", "poisson", "--weight-column", "w", *flags)
    margins, amounts, log = explained(data, 100)
    mean = np.average(margins[:, 0], weights=WEIGHT)
    assert set(amounts[0]) == columns
    assert float(re.search(r"margin less (\S+)", log)[1]) == pytest.approx(mean, abs=1e-12)
    np.testing.assert_allclose(totals(amounts) + mean, margins[:, 0], atol=1e-12)
    for column in columns:
        assert np.average([row[column] for row in amounts], weights=WEIGHT) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("flags", [[BINARY], [MULTICLASS], [MULTICLASS, "--multiclass", "ovr"]])
def test_features_explain_the_best_class_whether_present_or_not(flags):
    train(*flags)
    margins, amounts, _ = explained(flags[0], 10_000)
    centred = (margins - margins.mean(axis=0))[np.arange(len(margins)), margins.argmax(axis=1)]
    np.testing.assert_allclose(totals(amounts), centred, atol=1e-11)
    for whole, few in zip(amounts, explained(flags[0], 3)[1], strict=True):
        assert list(few.items()) == sorted(whole.items(), key=lambda item: -abs(item[1]))[:3]


def test_a_wide_model_is_explained_from_zero():
    _, model = train(write_clicks(4000, features=100_000))
    margins, amounts, log = explained("clicks.svm", 30)
    assert "measured from 0" in log
    np.testing.assert_allclose(totals(amounts) + model["intercept"][0], margins[:, 0], atol=1e-12)


def test_features_take_their_names():
    train(write("3 1:1\n1 2:1\n"), "--loss", "squared")
    assert set(explained("data.svm", 2, "--feature-names", write("red\nblue\n", "names"))[1][0]) == {"red", "blue"}


def test_names_stay_text_in_csv():
    train(table(**{'=a,"b"': AGE, "two words": SIZE}, id=np.arange(ROWS), y=SIGNAL), *SQUARED)
    rows = list(csv.reader(io.StringIO(run("predict", "model.json", "t.csv", "--explain", 5, "--keep", "id").stdout)))
    assert rows[0] == ["id", "prediction", "reason_1", "reason_2"]
    assert {cell.rpartition(":")[0] for cell in rows[1][2:]} == {'\'=a,"b"', "two words"}
    assert ' "two words":' in run("predict", "model.json", "t.csv", "--explain", 2).stdout


def test_a_pipe_gets_each_answer_at_once():
    train(table(age=AGE, city=CITY, y=SIGNAL), *SQUARED)
    command = [SPARSEFIT, "predict", "model.json", "-", "--explain", "1", "--quiet"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write("age,city\n")
        for age in (900, -900):
            process.stdin.write(f"{age},Oslo\n")
            process.stdin.flush()
            assert process.stdout.readline().split()[1].startswith("age:")
        process.stdin.close()
    assert process.returncode == 0


def test_damaged_means_are_not_used():
    _, model = train(table(age=AGE, y=SIGNAL), *SQUARED)
    for means in ([1, 2, 3], "none", [None]):
        write(json.dumps(model | {"training": {"means": means}}), "model.json")
        assert "estimated from its counts" in explained("t.csv", 1)[2]
