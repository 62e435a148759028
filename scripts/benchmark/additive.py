"""`train --auto` on raw tables, against boosted trees and mgcv, and how its cost grows."""

import json
import statistics
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import log_loss, mean_poisson_deviance, mean_squared_error

from benchmark.harness import Bench, duration, table, timed
from benchmark.pipelines import flights
from make_raw_tables import SOURCES

FOLDS = 5


def boosting(data: Path, loss: str) -> tuple[float, float]:
    """The held-out loss, and the seconds of one fit to all rows."""
    rows = pd.read_csv(data)
    target = rows.pop("y").to_numpy()
    for name in rows.select_dtypes(exclude=["number", "bool"]):
        is_date = rows[name].str.match(r"\d{4}-\d\d-\d\d").all()
        rows[name] = pd.to_datetime(rows[name]).astype("int64") if is_date else rows[name].astype("category")
    settings = {"early_stopping": True, "max_iter": 500, "random_state": 0}
    if loss == "logistic":
        model, score = HistGradientBoostingClassifier(**settings), log_loss
    else:
        model = HistGradientBoostingRegressor(loss="poisson" if loss == "poisson" else "squared_error", **settings)
        score = mean_poisson_deviance if loss == "poisson" else mean_squared_error
    total = 0.0
    for fold in range(FOLDS):
        held = np.arange(len(rows)) % FOLDS == fold
        model.fit(rows[~held], target[~held])
        predict = model.predict_proba if loss == "logistic" else model.predict
        total += held.mean() * score(target[held], predict(rows[held]))
    return total, timed(lambda: model.fit(rows, target), repeats=3)[1]


def ours(bench: Bench, data: Path, loss: str, *flags: object) -> tuple[float, float]:
    """The held-out loss, and the seconds of the whole command on all rows."""
    folds = data.with_suffix(".folds")
    folds.write_text("".join(f"{row % FOLDS}\n" for row in range(len(pd.read_csv(data)))))
    words = [data, "--target", "y", "--loss", loss, *flags]
    search = bench.measure([bench.build / "sparsefit", "cv", *words, "--fold-file", folds, "--json", "--quiet"])[0]
    score = json.loads(search)["score"]
    wall = bench.sparsefit("train", *words, "-o", bench.work / "model.json")["wall"]
    return score**2 if loss == "squared" else score, wall


def bam(bench: Bench, data: Path, loss: str) -> tuple[float, float]:
    seconds, score = bench.measure(["Rscript", Path(__file__).with_name("bam.R"), data, loss])[0].split()
    return float(score), float(seconds)


def growth(bench: Bench) -> str:
    rows, flags = flights()
    data, tenth = bench.work / "flights.csv", bench.work / "flights-tenth.csv"
    rows.to_csv(data, index=False)
    rows.sample(frac=0.1, random_state=0).to_csv(tenth, index=False)
    flags = ["--target", "label", *flags, "-o", str(bench.work / "model.json")]
    auto, plain, small = (
        bench.sparsefit("train", *words, *flags) for words in ([data, "--auto"], [data], [tenth, "--auto"])
    )

    def over(other: dict) -> str:
        return (
            f"{auto['wall'] / other['wall']:.1f}× the time and {auto['megabytes'] / other['megabytes']:.1f}× the memory"
        )

    return (
        f"On flights, `--auto` takes {duration(auto['wall'])}: {over(plain)} of a plain `train`, and {over(small)} "
        "of a tenth of the rows.\n"
    )


def run(bench: Bench) -> str:
    def cells(shares: list[float]) -> list[str]:
        return [f"{share:.1f}×" if at % 2 else f"{share:.3f}" for at, share in enumerate(shares)]

    rows, all_shares = [], []
    for name in bench.tables or SOURCES:
        data, loss = bench.work / "raw" / f"{name}.csv", SOURCES[name].loss
        (score, seconds), trees = ours(bench, data, loss, "--auto"), boosting(data, loss)
        shares = [score / trees[0], trees[1] / seconds]
        if loss != "logistic" or pd.read_csv(data)["y"].nunique() == 2:  # bam has no softmax
            curves, peer = ours(bench, data, loss, "--auto", "--pairs", 0), bam(bench, data, loss)
            shares += [curves[0] / peer[0], peer[1] / curves[1]]
        all_shares.append(shares)
        rows.append([name, f"{score:.4g}", duration(seconds), *cells(shares), *[""] * (4 - len(shares))])
        print(rows[-1], file=sys.stderr, flush=True)
    means = [statistics.geometric_mean(own[at] for own in all_shares if at < len(own)) for at in range(4)]
    rows.append(["geometric mean", "", "", *cells(means)])
    header = ["table", "loss", "time", "loss over boosting's", "speed-up", "loss over `bam`'s", "speed-up"]
    return f"{table(header, rows)}\n{growth(bench)}"
