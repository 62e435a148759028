"""Dense, correlated, unscaled and one-hot tables are certified in few passes."""

from pathlib import Path

import numpy as np
import pytest

from program import model_bytes, report, write
from samples import most_passes, write_table


def correlated(rows, columns, classes, spread=0):
    random = np.random.default_rng(0)
    x = np.cumsum(random.normal(size=(rows, columns)), axis=1) / np.sqrt(np.arange(1, columns + 1))
    scores = x @ random.normal(size=(columns, max(classes, 1))) / np.sqrt(columns)
    scores += random.gumbel(size=scores.shape)
    labels = scores.argmax(axis=1) if classes else scores[:, 0]
    data = write_table(np.round(x * 10 ** random.uniform(0, spread, columns), 4), labels)
    return [data, "--loss", "logistic" if classes else "squared"]


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize(
    "shape", [(60, 300, 3), pytest.param((1500, 150, 1), marks=pytest.mark.slow)], ids=["wide", "tall"]
)
def test_a_table_is_certified_in_few_passes(shape, classes, l1_ratio):
    rows, columns, spread = shape
    flags = [*correlated(rows, columns, classes, spread), "--l1-ratio", l1_ratio]
    result = report("train", *flags)
    assert (result["status"], result["certified"]) == ("converged", True)
    measured = {60: {0: (10, 48), 2: (62, 131), 4: (102, 181)}, 1500: {0: (6, 17), 2: (12, 25), 4: (22, 134)}}
    assert result["passes"] < most_passes(measured[rows][classes][l1_ratio])
    assert model_bytes(*flags, "--threads", 1) == model_bytes(*flags, "--threads", 5)


def nested_fields(rows, classes):
    """Region, town within region, customer and an unscaled number."""
    random = np.random.default_rng(0)
    town, customer = random.integers(60, size=rows), (3000 * random.random(rows) ** 2).astype(int)
    ids = np.column_stack([1 + town // 10, 10 + town, 100 + customer])
    distance = 1000 * random.random(rows)
    scores = random.normal(size=(3100, max(classes, 1)))[ids].sum(axis=1) + distance[:, None] / 500
    scores += random.gumbel(size=scores.shape)
    labels = scores.argmax(axis=1) if classes else scores[:, 0]
    lines = (f"{y} {a}:1 {b}:1 {c}:1 4000:{d:.1f}\n" for y, (a, b, c), d in zip(labels, ids, distance, strict=True))
    return [write("".join(lines)), "--loss", "logistic" if classes else "squared"]


@pytest.mark.parametrize("intercept", ["--intercept", "--no-intercept"])
def test_many_large_fields_take_few_passes(intercept):
    random = np.random.default_rng(0)
    ids = (700 * random.random((12_000, 12)) ** 3).astype(int) + 700 * np.arange(12)
    labels = random.normal(size=8400)[ids].sum(axis=1) + random.logistic(size=12_000)
    data = write("".join(f"{y}" + "".join(f" {j}:1" for j in row) + "\n" for y, row in zip(labels, ids, strict=True)))
    result = report("train", data, "--loss", "squared", "-C", 1, "--solver", "newton", intercept)
    assert (result["status"], result["certified"]) == ("converged", True)
    assert result["passes"] < most_passes(32)


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("classes", [0, 2, pytest.param(3, marks=pytest.mark.slow)])
def test_nested_fields_are_certified_in_few_passes(classes, l1_ratio):
    flags = [*nested_fields(20_000, classes), "-C", 10, "--l1-ratio", l1_ratio]
    result = report("train", *flags)
    assert (result["status"], result["certified"]) == ("converged", True)
    assert result["passes"] < most_passes({0: (4, 56), 2: (18, 57), 3: (36, 762)}[classes][l1_ratio])
    assert model_bytes(*flags, "--threads", 1) == model_bytes(*flags, "--threads", 5)


def test_a_huge_value_in_a_row_without_weight_does_not_slow_the_fit():
    data, *flags = correlated(4000, 150, 2)
    lines = Path(data).read_text().splitlines()
    weights = write("0\n" + "1\n" * len(lines), "weights")
    flags += ["--solver", "newton", "-C", 10]
    plain = report("train", data, *flags)
    spoilt = report("train", write("\n".join(["1 3:3e38", *lines]), "spoilt.svm"), *flags, "--row-weights", weights)
    assert spoilt["objective"] == pytest.approx(plain["objective"], rel=2e-6)
    assert spoilt["passes"] < most_passes(plain["passes"])
