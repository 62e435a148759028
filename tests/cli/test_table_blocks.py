"""A large table is fitted as dense numbers and bands of levels, and must reach the optimum of its sparse rows."""

import numpy as np
import pytest

from program import model_bytes, report, run
from tables import table

ROWS = 16_000
# Twice the matrix does not fit in this, so the rows stay sparse.
NARROW = ["--memory", "5M"]


@pytest.fixture
def orders():
    random = np.random.default_rng(0)
    town, customer = random.integers(40, size=ROWS), (2500 * random.random(ROWS) ** 2).astype(int)
    size, day = random.normal(size=ROWS), random.integers(900, size=ROWS)
    score = random.normal(size=40)[town] + random.normal(size=2500)[customer] + size + random.logistic(size=ROWS)
    return table(
        y=np.round(score, 3),
        grade=np.array(["low", "mid", "top"])[np.digitize(score, [-1, 1])],
        size=np.where(random.random(ROWS) < 0.05, "", np.round(size, 3).astype(str)),
        year=np.round(2000 + random.normal(size=ROWS), 2),
        refund=np.where(random.random(ROWS) < 0.1, 2.5, 0),
        region=[f"r{code // 10}" for code in town],
        town=[f"t{code}" for code in town],
        customer=[f"c{code}" for code in customer],
        day=(np.datetime64("2020-01-01") + day).astype(str),
    )


@pytest.mark.parametrize(
    "flags",
    [
        "--target y --ignore grade",
        "--target y --ignore grade --l1 1e-3 --cross region:size",
        "--target y --ignore grade,customer --l2 0 --min-count 400",
        "--target y --ignore grade --loss huber --solver dual-cd -C 0.01",
        "--target grade --ignore y",
        "--target grade --ignore y --multiclass ovr --solver lbfgs -C 0.01",
    ],
)
def test_blocks_reach_the_optimum_of_sparse_rows(orders, flags):
    flags = [orders, *flags.split()]
    blocks, rows = report("train", *flags), report("train", *flags, *NARROW)
    assert (blocks["status"], blocks["certified"]) == ("converged", rows["certified"])
    assert blocks["nonzeros"] == rows["nonzeros"]
    assert blocks["objective"] == pytest.approx(rows["objective"], rel=1e-6)
    importance = {term["name"]: term["importance"] for term in rows["terms"]}
    assert {term["name"]: term["importance"] for term in blocks["terms"]} == pytest.approx(importance, abs=0.02)
    assert model_bytes(*flags, "--threads", 1) == model_bytes(*flags, "--threads", 3)


def test_a_converted_table_has_the_same_blocks(orders):
    run("convert", orders, "--target", "y", "--ignore", "grade", "-o", "orders.bin")
    direct = report("train", orders, "--target", "y", "--ignore", "grade")
    assert report("train", "orders.bin")["objective"] == direct["objective"]


def test_a_checkpoint_of_sparse_rows_serves_their_blocks(orders):
    flags = [orders, "--target", "y", "--ignore", "grade", "--holdout", 0.1, "--checkpoint", "state"]
    first = report("train", *flags, *NARROW)
    assert report("train", *flags, "--resume")["objective"] == pytest.approx(first["objective"], rel=1e-6)
