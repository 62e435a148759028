import json
import random
from pathlib import Path

import pytest

from program import BINARY, MULTICLASS, REGRESSION, ROOT, held_out, model_bytes, report, run, train, write, write_clicks
from samples import most_passes

OPTIMA = json.loads(Path(__file__).with_name("optima.json").read_text())
SOLVERS = ["auto", "gd", "prox", "lbfgs", "newton", "cd", "dual-cd"]
WITHOUT_PENALTY = SOLVERS[:-1]


def applies(solver, case):
    return solver not in ("gd", "newton", "dual-cd") if case["l1"] else case["l2"] or solver != "dual-cd"


def sample_of(case):
    return ROOT / "data" / f"{case['sample']}.train.svm"


@pytest.mark.parametrize(
    ("solver", "case"), [(s, case) for case in OPTIMA for s in SOLVERS if applies(s, case)], ids=str
)
def test_reaches_the_optimum_of_scikit_learn(solver, case):
    for tol in (1e-3, 1e-6, 1e-10):
        result = report("train", sample_of(case), *case["flags"].split(), "--solver", solver, "--tol", tol)
        excess = 1 - case["objective"] / result["objective"]
        assert result["status"] == "converged"
        assert -1e-11 <= excess <= result["gap"] + 1e-14
        assert result["gap"] <= tol
        assert result["certified"] == (case["l1"] or case["l2"])


@pytest.mark.parametrize("case", [case for case in OPTIMA if case["l2"] and not case["l1"]], ids=str)
@pytest.mark.slow
def test_adam_with_a_decaying_rate_approaches_the_optimum(case):
    flags = ["--solver", "adam", "--epochs", 1500, "--batch-size", 100, "--learning-rate", 0.03, "--schedule", "linear"]
    result = report("train", sample_of(case), *case["flags"].split(), *flags)
    assert result["status"] == "finished"
    assert 0 <= 1 - case["objective"] / result["objective"] <= min(1e-3, result["gap"])


@pytest.mark.parametrize("solver", [*SOLVERS, "adam"])
@pytest.mark.parametrize("classes", [2, pytest.param(3, marks=pytest.mark.slow)])
def test_the_same_bytes_at_any_thread_count(solver, classes):
    data = write_clicks(16_000, classes=classes, value=lambda generator: generator.randrange(1, 9) / 10)
    flags = ["--batch-size", 8000, "--epochs", 3] if solver == "adam" else ["--max-iterations", 6]
    models = {model_bytes(data, "--solver", solver, *flags, "--threads", n, code=(0, 3)) for n in (1, 2, 7)}
    assert len(models) == 1


def test_a_wide_softmax_sweep_does_not_depend_on_the_threads():
    data = write_clicks(3000, features=100_000, classes=16)
    flags = [data, "--loss", "logistic", "--solver", "dual-cd", "-C", 0.05]
    assert len({model_bytes(*flags, "--threads", n) for n in (1, 2, 7)}) == 1
    result = report("train", *flags)
    assert result["features"] * len(json.loads(Path("model.json").read_text())["classes"]) > 250_000
    assert result["objective"] == pytest.approx(report("train", *flags, "--solver", "lbfgs")["objective"], rel=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_newton_certifies_nearly_separable_rare_features_in_few_passes(classes):
    result = report("train", write_clicks(2500, features=3000, classes=classes), "-C", 1e4, "--solver", "newton")
    assert (result["status"], result["certified"]) == ("converged", True)
    assert result["passes"] < most_passes({2: 224, 3: 365}[classes])


@pytest.mark.slow
def test_cd_certifies_a_lasso_that_nearly_interpolates():
    generator = random.Random(1)
    rows = []
    for _ in range(600):
        target = generator.gauss(0, 1)
        ids = sorted({int(20_000 ** generator.random()) for _ in range(30)})
        rows.append(f"{target:.4f}" + "".join(f" {j}:{generator.randrange(1, 100) / 100}" for j in ids) + "\n")
    result = report("train", write("".join(rows)), "--loss", "squared", "-C", 1000, "--l1-ratio", 1)
    assert (result["status"], result["solver"], result["certified"]) == ("converged", "cd", True)
    assert result["passes"] < most_passes(4656)


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.slow
def test_cd_is_not_slowed_by_features_that_most_classes_use(l1_ratio):
    generator = random.Random(1)
    rows = []
    for _ in range(2000):
        label = generator.randrange(24)
        chances = [0.02 if (label + j) % 12 == 0 else 0.3 + 0.6 * (label * (j + 2) % 7) / 7 for j in range(8)]
        rows.append(f"{label}" + "".join(f" {j}:1" for j, p in enumerate(chances) if generator.random() < p) + "\n")
    flags = [write("".join(rows)), "-C", 10, "--l1-ratio", l1_ratio]
    result = report("train", *flags, "--solver", "cd")
    assert result["objective"] == pytest.approx(report("train", *flags, "--solver", "lbfgs")["objective"], rel=1e-6)
    assert result["passes"] < most_passes(122 if l1_ratio else 84)


def test_the_seed_and_not_the_backward_strategy_decides_adams_model():
    flags = [BINARY, "--solver", "adam", "--batch-size", 50]
    assert len({model_bytes(*flags, "--backward", strategy) for strategy in ("auto", "scan", "sort")}) == 1
    assert train(*flags, "--seed", 1)[1]["weights"] != train(*flags)[1]["weights"]
    assert train(*flags, "--no-shuffle", "--seed", 1)[1]["weights"] == train(*flags, "--no-shuffle")[1]["weights"]


@pytest.mark.parametrize(
    "flags", [[BINARY], [MULTICLASS, "--class-weight", "balanced"], [REGRESSION, "--loss", "squared"]]
)
def test_a_weight_of_k_equals_k_copies(flags):
    rows = [(row % 4, *line.partition(" ")[::2]) for row, line in enumerate(flags[0].read_text().splitlines())]
    options = [*flags[1:], "--tol", 1e-12]
    copies = train(write("".join(f"{label} {rest}\n" * k for k, label, rest in rows)), *options)
    inline = train(write("".join(f"{label}:{k} {rest}\n" for k, label, rest in rows)), "--weighted", *options)
    apart = train(flags[0], "--row-weights", write("".join(f"{k}\n" for k, _, _ in rows), "weights.txt"), *options)
    assert inline[1]["weights"] == apart[1]["weights"]
    assert inline[0]["objective"] == pytest.approx(copies[0]["objective"], rel=1e-11)
    assert inline[1]["intercept"] == pytest.approx(copies[1]["intercept"], abs=1e-4)


def test_a_class_weight_equals_row_weights():
    weights = write("".join("3\n" if line[0] == "+" else "1\n" for line in BINARY.read_text().splitlines()), "w.txt")
    assert (
        train(BINARY, "--class-weight", "1.0=3")[1]["weights"] == train(BINARY, "--row-weights", weights)[1]["weights"]
    )


def test_softmax_intercepts_sum_to_zero():
    for flags in ([], ["--l1", 0.01], ["--solver", "adam"]):
        assert sum(train(MULTICLASS, *flags)[1]["intercept"]) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("solver", [*WITHOUT_PENALTY, "adam"])
def test_unscaled_data_is_solved(solver):
    rows = [f"{2e6 + 4e3 * (i % 17) - 5e3 * (i % 5)} 1:{1e7 * (i % 17)} 2:{1e-6 * (i % 5)}\n" for i in range(2000)]
    flags = ["--batch-size", 20, "--epochs", 40, "--schedule", "linear"] if solver == "adam" else []
    _, model = train(write("".join(rows)), "--loss", "squared", "--l2", 0, "--solver", solver, *flags)
    assert model["weights"][0] == pytest.approx([4e-4, -5e9], rel=1e-2)


def test_adam_reports_each_epochs_validation_score():
    result = report("train", BINARY, "--solver", "adam", "--validation", held_out(BINARY), "--metric", "auc")
    assert max(entry["validation"] for entry in result["history"][1:]) == result["validation"]["auc"]


def test_adam_stops_early_and_keeps_its_best_epoch():
    flags = [BINARY, "--solver", "adam", "--l2", 0, "--learning-rate", 0.2, "--batch-size", 50]
    stopped, model = train(*flags, "--epochs", 200, "--validation", held_out(BINARY), "--patience", 4)
    assert stopped["status"] == "finished"
    assert stopped["iterations"] < 10
    assert train(*flags, "--epochs", stopped["iterations"] - 4)[1]["weights"] == model["weights"]
    assert stopped["validation"] == pytest.approx(report("evaluate", "model.json", held_out(BINARY)))


@pytest.mark.parametrize("limit", [["--max-iterations", 2], ["--max-seconds", 1e-9]])
def test_a_limit_writes_the_best_model_and_exits_3(limit):
    done = run("train", BINARY, "--solver", "gd", *limit, "-o", "model.json", "--json", code=3)
    result = json.loads(done.stdout)
    assert result["status"] == "limit"
    assert limit[0] in done.stderr
    assert result["gap"] >= 1 - OPTIMA[0]["objective"] / result["objective"] > 1e-3
    assert (
        report("evaluate", "model.json", BINARY)["log_loss"] < result["objective"] < result["history"][0]["objective"]
    )


@pytest.mark.parametrize("solver", WITHOUT_PENALTY)
def test_separated_classes_without_a_penalty_are_unbounded(solver):
    for rows in ("0 1:-2\n0 1:-1\n1 1:1\n1 1:2\n", "a 1:1\nb 2:1\nc 1:1 2:1\n"):
        done = run("train", write(rows), "--l2", 0, "--solver", solver, "--json", code=3)
        assert json.loads(done.stdout)["status"] == "unbounded"
        assert "Add a penalty" in done.stderr


@pytest.mark.parametrize("solver", WITHOUT_PENALTY)
def test_a_one_class_feature_only_earns_a_warning(solver):
    data = write("1 1:1\n0 1:1\n1 1:2\n0 1:3\n1 1:1 7:1\n1 1:3 7:2\n")
    done = run("train", data, "--l2", 0, "--solver", solver, "--tol", 1e-4)
    assert "feature 7" in done.stderr


def dependent_rows(scale_of_some=1):
    generator = random.Random(1)
    words = [[generator.randrange(40_000) for _ in range(6)] for _ in range(2500)]
    # Each row joins two phrases, so most rows are combinations of others.
    rows = (sorted({*generator.choice(words), *generator.choice(words)}) for _ in range(3000))
    values = (scale_of_some if row % 100 == 0 else 1 for row in range(3000))
    lines = (f"{generator.gauss(5, 1)}" + "".join(f" {j}:{v}" for j in ids) + "\n" for ids, v in zip(rows, values))
    return write("".join(lines))


@pytest.mark.parametrize("intercept", ["--intercept", "--no-intercept"])
@pytest.mark.slow
def test_a_few_huge_rows_do_not_let_momentum_run_away(intercept):
    flags = [dependent_rows(200), "--loss", "squared", "-C", 1, intercept]
    result = report("train", *flags)
    assert result["status"] == "converged"
    assert result["passes"] < most_passes(report("train", *flags, "--solver", "newton")["passes"])


def test_momentum_keeps_a_weak_ridge_on_wide_data_with_dependent_rows_to_few_passes():
    flags = [dependent_rows(), "--loss", "squared", "-C", 100]
    result = report("train", *flags, "--solver", "dual-cd")
    assert (result["status"], result["certified"]) == ("converged", True)
    assert result["passes"] < most_passes(319)
    assert result["objective"] == pytest.approx(report("train", *flags, "--solver", "newton")["objective"], rel=2e-6)
