"""Learnt penalties against a brute-force marginal likelihood, against mgcv, and against a search."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from program import report, train, write
from tables import predictions, table

LINKS = {
    "logistic": (lambda z, y: np.logaddexp(0, z) - y * z, expit, lambda z: expit(z) * expit(-z)),
    "poisson": (lambda z, y: np.exp(z) - y * z, np.exp, np.exp),
    "squared": (lambda z, y: (z - y) ** 2 / 2, lambda z: z, np.ones_like),
}


def minus_log_evidence(loss, x, y, weights, offsets, precisions):
    """Laplace's approximation, which is exact for least squares, whose variance is profiled out."""
    value, mean, curvature = LINKS[loss]
    x, penalty = np.column_stack([x, np.ones(len(y))]), np.append(precisions, 0)
    beta = np.zeros(len(penalty))
    for _ in range(15):
        z = x @ beta + offsets
        hessian = (x.T * (weights * curvature(z))) @ x + np.diag(penalty)
        beta -= np.linalg.solve(hessian, x.T @ (weights * (mean(z) - y)) + penalty * beta)
    fit = weights @ value(x @ beta + offsets, y) + penalty @ beta**2 / 2
    volume = (np.linalg.slogdet(hessian)[1] - np.log(precisions).sum()) / 2
    return volume + ((weights.sum() - 1) / 2 * np.log(fit) if loss == "squared" else fit)


def two_fields(loss, rows=1500, has_offsets=False):
    random = np.random.default_rng(0)
    a, b = random.integers(0, 40, rows), random.integers(0, 30, rows)
    weights, offsets = random.integers(1, 3, rows), np.log(random.uniform(0.5, 2, rows)).round(3)
    z = random.normal(0, 0.8, 40)[a] + random.normal(0, 0.4, 30)[b] + has_offsets * offsets
    y = {
        "logistic": (z + random.logistic(size=rows) > 0) * 1,
        "poisson": random.poisson(np.exp(z)),
        "squared": (z + random.normal(size=rows)).round(3),
    }[loss]
    return a, b, y, weights, offsets


@pytest.mark.parametrize("loss", LINKS)
def test_a_penalty_per_term_is_near_the_largest_marginal_likelihood(loss):
    a, b, y, weights, offsets = two_fields(loss, has_offsets=True)
    table(a=a, b=b, y=y, w=weights, o=offsets)
    flags = ["--categorical", "a,b", "--weight-column", "w", "--offset-column", "o", "--learn-penalties"]
    terms = report("train", "t.csv", "--target", "y", "--loss", loss, *flags)["terms"]
    learnt = np.log([term["penalty"] * weights.sum() for term in sorted(terms, key=lambda term: term["name"])])
    x = np.hstack([np.eye(40)[a], np.eye(30)[b]])

    def cost(logs):
        return minus_log_evidence(loss, x, y, weights, offsets, np.exp(np.repeat(logs, [40, 30])))

    best = minimize(cost, [0, 0], method="Nelder-Mead", options={"xatol": 0.01, "fatol": 0.001})
    # The penalties of one kind are drawn together, and the rule takes the rows' curvatures as fixed.
    assert learnt == pytest.approx(best.x, abs=0.2)
    assert cost(learnt) < best.fun + 0.2


@pytest.mark.parametrize("loss", LINKS)
def test_libsvm_data_gets_one_penalty(loss):
    a, b, y, _, _ = two_fields(loss)
    write("".join(f"{label} {i + 1}:1 {j + 41}:1\n" for label, i, j in zip(y, a, b, strict=True)))
    (term,) = report("train", "data.svm", "--loss", loss, "--learn-penalties")["terms"]
    x = np.hstack([np.eye(40)[a], np.eye(30)[b]])
    grid = np.geomspace(0.3, 30, 120)
    costs = [minus_log_evidence(loss, x, y, np.ones(len(y)), 0, np.full(70, precision)) for precision in grid]
    assert term["penalty"] * len(y) == pytest.approx(grid[np.argmin(costs)], rel=0.07)


@pytest.mark.parametrize(
    ("loss", "penalties", "freedom"),
    [
        ("logistic", [2.690, 10.207], [29.49, 15.22]),
        ("poisson", [1.954, 9.860], [36.26, 24.18]),
        ("squared", [1.957, 9.037], [36.97, 24.40]),
    ],
)
def test_categories_are_mgcvs_random_effects(loss, penalties, freedom):
    """The figures are of mgcv 1.8-41's gam(y ~ s(a, bs = "re") + s(b, bs = "re"), method = "REML")."""
    a, b, y, _, _ = two_fields(loss)
    table(a=a, b=b, y=y)
    terms = report("train", "t.csv", "--target", "y", "--loss", loss, "--categorical", "a,b", "--auto", "--pairs", 0)
    terms = sorted(terms["terms"], key=lambda term: term["name"])
    assert [term["penalty"] * len(y) for term in terms] == pytest.approx(penalties, rel=0.2)
    assert [term["edf"] for term in terms] == pytest.approx(freedom, rel=0.1)


def test_a_hundred_thousand_levels_are_shrunk_as_in_a_mixed_model():
    random = np.random.default_rng(0)
    effects, levels, x = random.normal(0, 0.7, 100_000), random.integers(0, 100_000, 300_000), random.random(300_000)
    table(g=levels, x=x.round(3), y=(effects[levels] + x**2 + random.normal(size=len(x))).round(3))
    result = report("train", "t.csv", "--target", "y", "--categorical", "g", "--auto")
    assert result["certified"]
    assert result["terms"][0]["penalty"] * len(x) == pytest.approx(1 / 0.7**2, rel=0.1)


def test_exposures():
    random = np.random.default_rng(0)
    x, exposures = random.normal(size=4000), random.uniform(0.1, 5, 4000)
    table(x=x, e=exposures, y=random.poisson(exposures * np.exp(np.sin(2 * x))))
    train("t.csv", "--target", "y", "--loss", "poisson", "--exposure-column", "e", "--auto")
    assert np.mean(np.abs(np.log(predictions("t.csv") / exposures) - np.sin(2 * x))) < 0.05


@pytest.mark.parametrize("classes", [2, 3])
def test_text_that_nearly_decides_its_class_is_as_good_as_after_a_search(classes):
    random = np.random.default_rng(0)
    words = (3000 ** random.random((3000, 10))).astype(int)
    y = random.normal(size=(3000, classes))[words].sum(1).argmax(1)
    for name, rows in (("t.csv", slice(2000)), ("new.csv", slice(2000, None))):
        table(name, text=[" ".join(f"w{word}" for word in own) for own in words[rows]], y=y[rows])
    flags = ["t.csv", "--target", "y", "--loss", "logistic", "-o", "model.json"]
    assert report("train", *flags, "--auto")["certified"]
    learnt = report("evaluate", "model.json", "new.csv")["log_loss"]
    report("cv", *flags, "--text", "text")
    assert learnt < 1.02 * report("evaluate", "model.json", "new.csv")["log_loss"]
