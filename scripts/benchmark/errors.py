"""Fits with their errors, against pyfixest, statsmodels and glum. No time includes reading the table."""

import json
from collections.abc import Mapping

import numpy as np
import pandas as pd

from benchmark.harness import Bench, duration, table, timed
from make_tables import LATE_CATEGORIES, late_flights

NUMBERS = [f"x{index}" for index in range(10)]
Effects = Mapping[str, tuple[float, float]]


def panel(rows: int = 1_000_000) -> pd.DataFrame:
    """Workers in firms. Every worker has two rows or more, and a count above 0, so that no tool drops any row."""
    random = np.random.default_rng(0)
    worker = random.permutation(
        np.concatenate([np.arange(200_000) // 2, random.integers(100_000, size=rows - 200_000)])
    )
    firm = random.integers(1000, size=rows)
    of_worker, of_firm = random.normal(0, 0.3, 100_000)[worker], random.normal(0, 0.3, 1000)[firm]
    numbers = (random.normal(size=(rows, 10)) + (of_worker + of_firm)[:, None]).round(4)
    margin = numbers @ np.linspace(-0.1, 0.1, 10) + of_worker + of_firm
    counts = random.poisson(np.exp(1 + margin))
    counts[np.bincount(worker, counts)[worker] == 0] = 1
    return pd.DataFrame(numbers, columns=NUMBERS).assign(
        worker=worker, firm=firm, squared=(margin + random.normal(size=rows)).round(4), poisson=counts
    )


def ours(bench: Bench, name: str, training: list[str], asking: list[str]) -> tuple[Effects, float, str]:
    """The effects, their seconds, and those in words."""
    data, model = bench.work / f"{name}.csv", bench.work / f"{name}.json"
    repeats = min(bench.repeats, 2)
    fit = bench.sparsefit("train", data, *training, "--l2", 0, "--no-covariance", "-o", model, repeats=repeats)[
        "seconds"
    ]["fit"]
    runs = [
        bench.measure([bench.build / "sparsefit", "summary", model, data, *asking, "--json"]) for _ in range(repeats)
    ]
    summaries = [json.loads(output) for output, _, _ in runs]
    errors = min(summary["seconds"]["errors"] for summary in summaries)
    effects = {own["name"]: (own["estimate"], own["error"]) for own in summaries[0]["coefficients"]}
    return effects, fit + errors, f"{duration(fit)} + {duration(errors)}"


def race(title: str, own: tuple[Effects, float, str], peer: str, theirs: Effects, seconds: float) -> list[str]:
    effects, total, words = own
    apart = np.max([np.abs(np.subtract(effects[name], pair)) / pair[1] for name, pair in theirs.items()], axis=0)
    return [title, words, f"{duration(seconds)}, {peer}", f"{seconds / total:.1f}×", *(f"{part:.0e}" for part in apart)]


def fixed_effects(bench: Bench) -> list[list[str]]:
    import pyfixest

    frame = panel()
    frame.to_csv(bench.work / "panel.csv", index=False)
    # The factor (n - 1) / (n - k) counts every level, as ours does.
    keywords = {"vcov": {"CRV1": "firm"}, "ssc": pyfixest.ssc(k_fixef="full"), "lean": True}
    rows = []
    for loss, other, estimator in (("squared", "poisson", pyfixest.feols), ("poisson", "squared", pyfixest.fepois)):
        formula = f"{loss} ~ {' + '.join(NUMBERS)} | worker + firm"
        estimator(formula, frame[frame.worker < 2000], **keywords)  # compiles what it needs
        result, seconds = timed(lambda: estimator(formula, frame, **keywords))  # noqa: B023
        training = ["--target", loss, "--loss", loss, "--ignore", other, "--categorical", "worker,firm"]
        own = ours(bench, "panel", training, ["--group-column", "firm"])
        theirs = {name: (result.coef()[name], result.se()[name]) for name in NUMBERS}
        rows.append(race(f"A million rows, 101,000 levels, {loss}", own, "pyfixest", theirs, seconds))
    return rows


def lateness(bench: Bench) -> list[list[str]]:
    import glum
    import statsmodels.api as sm

    frame = late_flights()[[*LATE_CATEGORIES, "miles", "late"]]
    # A level without any late flight has no finite weight, which the peers would chase.
    for column in LATE_CATEGORIES:
        frame = frame[frame.groupby(column)["late"].transform("sum") > 0]
    frame = frame.astype(dict.fromkeys(LATE_CATEGORIES, "category"))
    frame.to_csv(bench.work / "lateness.csv", index=False)
    own = ours(
        bench, "lateness", ["--target", "late", "--loss", "poisson", "--categorical", ",".join(LATE_CATEGORIES)], []
    )
    x, y = frame.drop(columns="late"), frame["late"].to_numpy()

    def by_glum() -> Effects:
        model = glum.GeneralizedLinearRegressor(family="poisson", alpha=0, drop_first=True, gradient_tol=1e-8).fit(x, y)
        covariance = model.covariance_matrix(x, y, robust=False, dispersion=1)
        return {"miles": (model.coef_[-1], np.sqrt(covariance[-1, -1]))}

    matrix = sm.add_constant(pd.get_dummies(x, drop_first=True, dtype=float))

    def by_statsmodels() -> Effects:
        result = sm.GLM(y, matrix, sm.families.Poisson()).fit()
        return {"miles": (result.params["miles"], result.bse["miles"])}

    return [
        race("Flights' lateness, Poisson", own, "glum", *timed(by_glum, 2)),
        race("Flights' lateness, Poisson", own, "statsmodels", *timed(by_statsmodels)),
    ]


def run(bench: Bench) -> str:
    parts = [part for part in (fixed_effects, lateness) if not bench.tables or part.__name__ in bench.tables]
    header = ["fit", "sparsefit: fit + errors", "peer", "speed-up", "estimates apart", "errors apart"]
    return table(header, [row for part in parts for row in part(bench)])
