import json
import math
import os
import random
from pathlib import Path

import pytest

from exact import ExactProblem
from program import BINARY, run, train, write
from samples import most_passes

HARD_CASES = json.loads(Path(__file__).with_name("hard_cases.json").read_text())
NAMED = ["gd", "prox", "lbfgs", "newton", "cd", "dual-cd"]
# Every named solver must converge on every hard case, except that one row at a time crawls on these.
TOO_STIFF_FOR_DUAL_CD = ["feature in the billions beside a 0/1 feature", "one row weighs a million"]


@pytest.mark.parametrize("case", HARD_CASES, ids=lambda case: case["name"])
def test_hard_case(case):
    flags = [write("\n".join(case["rows"])), *case["options"]]
    assert train(*flags)[0]["status"] == "converged"
    best, model = train(*flags, "--tol", 1e-12)
    assert model["weights"][0] == pytest.approx(case["weights"], rel=1e-4, abs=0)
    assert model["intercept"][0] == pytest.approx(case["intercept"], rel=1e-4, abs=1e-9)
    for solver in NAMED[: -1 if "--l2" in flags else None]:
        crawls = solver == "dual-cd" and case["name"] in TOO_STIFF_FOR_DUAL_CD
        result = train(*flags, "--solver", solver, "--max-iterations", 20_000, code=(0, 3))[0]
        assert result["status"] == ("limit" if crawls else "converged"), solver
        excess = result["objective"] - best["objective"] - 1e-14 * result["history"][0]["objective"]
        assert excess <= (result["gap"] if crawls else 1e-6) * result["objective"], solver


def random_column(generator, rows, earlier):
    kind = generator.choice(
        ["dense", "dense", "sparse", "sparse", "binary", "offset", "duplicate", "constant", "empty"]
    )
    scale = 10 ** generator.uniform(-12, 12) if generator.random() < 0.5 else 1
    if kind == "duplicate" and earlier:
        return list(generator.choice(earlier))
    offset = 10 ** generator.uniform(1, 8)
    draw = {
        "sparse": lambda: generator.gauss(0, 1) * (generator.random() < 0.3),
        "binary": lambda: float(generator.random() < 0.5),
        "offset": lambda: offset + generator.gauss(0, 1),
        "constant": lambda: 1.0,
        "empty": lambda: 0.0,
    }.get(kind, lambda: generator.gauss(0, 1))
    return [scale * draw() for _ in range(rows)]


def random_problem(seed):
    """Write the data, and return the flags and the same problem in high precision."""
    generator = random.Random(seed)
    rows, classes, columns = generator.randint(4, 30), generator.choice([0, 0, 2, 2, 2, 3]), []
    for _ in range(generator.randint(1, 3 if classes == 3 else 6)):
        columns.append(random_column(generator, rows, columns))
    signal, noise = [0.0] * rows, 10 ** generator.uniform(-2, 1)
    for column in columns:
        middle, factor = sum(column) / rows, generator.gauss(0, 2) / (max(column) - min(column) or math.inf)
        signal = [total + factor * (value - middle) for total, value in zip(signal, column)]
    y = [total + generator.gauss(0, noise) for total in signal]
    unit = 1.0
    if classes:
        cuts = [sorted(y)[rank] for rank in generator.sample(range(1, rows), classes - 1)]
        y = [sum(value >= cut for cut in cuts) for value in y]
    else:
        unit, offset = generator.choice([1, 10 ** generator.uniform(-12, 12)]), generator.choice([0, 0, 1e6])
        y = [unit * (offset + value) for value in y]
    spread = generator.choice([0, 0, 1, 4])
    weights = [10 ** generator.uniform(-spread, spread) for _ in range(rows)]
    l1 = generator.choice([0, 0, unit * 10 ** generator.uniform(-5, 0)])
    l2 = generator.choice([0, 10 ** generator.uniform(-8, 2)])
    intercept = generator.random() < 0.75
    x = list(zip(*columns))
    write(
        "".join(
            f"{t!r}:{s!r} " + " ".join(f"{j}:{v!r}" for j, v in enumerate(row)) + "\n"
            for row, t, s in zip(x, y, weights)
        )
    )
    flags = ["data.svm", "--weighted", "--loss", "logistic" if classes else "squared", "--l1", l1, "--l2", l2]
    flags += ["--tol", generator.choice([1e-3, 1e-6, 1e-6]), "--intercept" if intercept else "--no-intercept"]
    return flags, ExactProblem(x, y, weights, classes, l1, l2, intercept)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SPARSEFIT_SEEDS", "120"))))
def test_auto_converges_and_no_gap_is_below_the_true_one(seed):
    flags, exact = random_problem(seed)
    best, model = train(*flags, code=(0, 3))
    assert best["status"] in ("converged", "unbounded")
    if best["status"] == "unbounded":
        assert exact.minimum(exact.parameters_of(model)) < 1e-15
        return
    optimum = exact.minimum(exact.parameters_of(model))
    null_value = best["history"][0]["objective"]
    for solver in ["auto", *NAMED, "adam"]:
        done = run(
            "train", *flags, "--solver", solver, "--max-iterations", 3000, "--json", "-o", "model.json", code=(0, 2, 3)
        )
        if done.returncode == 2:
            assert "Use --solver" in done.stderr
            continue
        result = json.loads(done.stdout)
        value = exact.value(exact.parameters_of(json.loads(Path("model.json").read_text())))
        assert result["objective"] == pytest.approx(float(value), rel=1e-9, abs=1e-15 * null_value), solver
        assert value - optimum <= result["gap"] * value + 1e-16 * null_value, solver
        if result["status"] == "converged":
            allowed = flags[flags.index("--tol") + 1] * min(value, null_value - value)
            assert value - optimum <= max(allowed, 1.1e-14 * null_value), solver


def test_a_noisy_line_through_many_rows_gets_its_last_digits():
    # Each x has the residuals 1 and -1, so the line is exact.
    rows = [f"{3 * x + 5 + noise} 1:{x}\n" for x in [-3, -2, -1, 1, 2, 4, 7] * 700 for noise in (1, -1)]
    _, model = train(write("".join(rows)), "--loss", "squared", "--l2", 0)
    assert model["intercept"] + model["weights"][0] == pytest.approx([5, 3], rel=2e-15, abs=0)


def test_an_ill_conditioned_polynomial_gets_its_exact_coefficients():
    # The residual is a multiple of the ninth difference, which is orthogonal to every polynomial of degree eight.
    def target(x):
        return sum(x**power for power in range(9)) + 1000 * (-1) ** x * math.comb(9, x)

    data = write(
        "".join(f"{target(x)} " + " ".join(f"{power}:{x**power}" for power in range(1, 9)) + "\n" for x in range(25))
    )
    _, model = train(data, "--loss", "squared", "--l2", 0)
    assert model["intercept"] + model["weights"][0] == pytest.approx([1] * 9, rel=1e-9)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_collinear_features_without_a_penalty_get_small_weights(loss):
    rows = [f"{int(i % 7 < 2 + i % 3)} {i % 3 + 1}:1 4:{i % 5} 5:{i % 5} 6:1\n" for i in range(100)]
    _, model = train(write("".join(rows)), "--loss", loss, "--l2", 0)
    weights = dict(zip(model["features"], model["weights"][0]))
    assert max(map(abs, weights.values())) < 2
    assert weights[4] == pytest.approx(weights[5], rel=1e-6)


@pytest.mark.parametrize(("loss", "labels"), [("squared", 10), ("logistic", 2), ("logistic", 3)])
def test_l1_keeps_the_larger_of_nearly_equal_columns(loss, labels):
    generator = random.Random(1)
    rows = []
    for _ in range(600):
        words = {word: generator.random() for word in generator.sample(range(60), 4)}
        twins = (f"{2 * word}:{x} {2 * word + 1}:{x * (1 + 1e-5 * (1 + word % 5))}" for word, x in words.items())
        rows.append(f"{generator.randrange(labels)} {' '.join(twins)}\n")
    result, model = train(write("".join(rows)), "--loss", loss, "--l1", 1e-4, "--solver", "cd", "--tol", 1e-10)
    assert result["passes"] < most_passes({10: 25, 2: 60, 3: 374}[labels])
    assert all(feature % 2 == 1 for feature in model["features"])


@pytest.mark.parametrize("solver", ["auto", *NAMED[:-1]])
def test_perfect_fits(solver):
    flags = ["--loss", "squared", "--l2", 0, "--solver", solver]
    assert train(write("3 1:1\n5 1:2\n8 1:3 2:1\n9 1:4\n"), *flags)[1]["weights"][0] == pytest.approx([2, 1], rel=1e-5)
    for constant in (0, 7.1):
        result, model = train(write(f"{constant} 1:1\n{constant} 1:2 2:1\n{constant}\n"), *flags)
        assert (result["objective"], result["gap"], model["features"], model["intercept"]) == (0, 0, [], [constant])


@pytest.mark.parametrize("x_unit", [1e-150, 2e149])
@pytest.mark.parametrize("y_unit", [1e-150, 1, 1e149])
def test_extreme_magnitudes_are_solved(x_unit, y_unit):
    points = [(1, 2), (2, 3), (3, 7), (5, 9)]
    data = write("".join(f"{y * y_unit} 1:{x * x_unit}\n" for x, y in points))
    _, model = train(data, "--loss", "squared", "--l2", 0)
    assert model["weights"][0][0] == pytest.approx(13 / 7 * y_unit / x_unit, rel=1e-12, abs=0)
    data = write("".join(f"{y % 2} 1:{x * x_unit}\n" for x, y in [*points, (4, 0)]))
    for penalty in (["-C", 1], ["--l1", 0.01]):
        # A tiny feature gets no weight to speak of, and a huge one feels no penalty.
        same = write("".join(f"{y % 2} 1:{x * (x_unit > 1)}\n" for x, y in [*points, (4, 0)]), "same.svm")
        optimum = train(same, "--l2", 0, "--tol", 1e-12)[0]["objective"]
        for solver in ["auto", "prox", "lbfgs", "cd", *(["gd", "newton"] if "-C" in penalty else [])]:
            assert train(data, *penalty, "--solver", solver)[0]["objective"] == pytest.approx(optimum, rel=1e-6)
    for solver, statuses in {
        "adam": ["finished"],
        "dual-cd": ["limit", "stalled"] if x_unit > 1 else ["converged"],
    }.items():
        result = train(data, "--solver", solver, "--max-iterations", 500, code=(0, 3))[0]
        assert result["status"] in statuses
        assert 1 - optimum / result["objective"] <= result["gap"] + 1e-14


@pytest.mark.parametrize("value", ["1e200", "1e-200"])
def test_values_whose_squares_cannot_be_computed_are_refused_by_feature(value):
    assert "feature 77 " in run("train", write(f"1 1:1 77:{value}\n0 1:2\n"), "--l2", 0, code=1).stderr


def test_auto_says_what_it_chose_and_why():
    assert "solver: cd, because" in run("train", BINARY, "--l1-ratio", 1).stderr
