"""TableClassifier against the command and a pipeline, and more estimators against scikit-learn."""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import scipy.sparse as sp
from sklearn import linear_model, svm
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import sparsefit
from benchmark.harness import Bench, duration, table, timed
from benchmark.pipeline_peer import CATEGORIES, NUMBERS
from benchmark.pipelines import flights

# The fastest setting that the pipelines section finds for this objective.
PEER = {"solver": "newton-cg", "tol": 1e-5, "max_iter": 100_000}


def compared(job: str, ours: float, theirs: float, excess: float | None = None) -> list[str]:
    row = [job, duration(ours), duration(theirs), f"{theirs / ours:.1f}×", "" if excess is None else f"{excess:.0e}"]
    print(*row, file=sys.stderr, flush=True)
    return row


def frames(bench: Bench) -> list[list[str]]:
    rows, flags = flights()
    path, unused = bench.work / "flights-frame.csv", flags[-1].split(",")
    rows.to_csv(path, index=False)
    ours = sparsefit.TableClassifier(auto=False, categorical=CATEGORIES, ignore=unused, standardize=False)
    frame = pd.read_csv(path)
    libraries = {"polars": pl.read_csv(path), "pandas": frame}
    turns = []  # so that all see the same noise
    for _ in range(bench.repeats):
        command = bench.sparsefit("train", path, "--target", "label", *flags, "--no-standardize", repeats=1)
        turns.append([command["wall"], *(timed(partial(ours.fit, own, "label"))[1] for own in libraries.values())])
    wall, *fastest = np.min(turns, axis=0)
    seconds = dict(zip(libraries, fastest))
    path.unlink()
    job = "`TableClassifier` on flights in {}, against {}"
    found = [compared(job.format(name, "the command"), own, wall) for name, own in seconds.items()]
    parts = [("levels", OneHotEncoder(handle_unknown="ignore"), CATEGORIES), ("numbers", "passthrough", NUMBERS)]
    pipeline = make_pipeline(ColumnTransformer(parts, sparse_threshold=1), linear_model.LogisticRegression(**PEER))
    y = frame["label"].to_numpy()
    theirs = timed(partial(pipeline.fit, frame, y))[1]
    losses = np.logaddexp(0, (1 - 2 * y) * pipeline.decision_function(frame))
    excess = (losses.sum() + (pipeline[-1].coef_ ** 2).sum() / 2) / len(y) / command["objective"] - 1
    return [*found, compared(job.format("pandas", "a pipeline"), seconds["pandas"], theirs, excess)]


def ridge(model: Any, x: Any, y: np.ndarray) -> float:
    return float(((model.predict(x) - y) ** 2).sum() + model.alpha_ * (model.coef_**2).sum())


def ridge_classes(model: Any, x: Any, y: np.ndarray) -> float:
    sides = 2 * (y[:, None] == model.classes_) - 1
    return float(((model.decision_function(x) - sides) ** 2).sum() + (model.coef_**2).sum())


def support(model: Any, x: Any, y: np.ndarray) -> float:
    losses = (abs(model.predict(x) - y) - model.epsilon).clip(0)
    return float(losses.sum() + ((model.coef_**2).sum() + model.intercept_[0] ** 2) / 2)


def huber(model: Any, x: Any, y: np.ndarray) -> float:
    sizes = abs(model.predict(x) - y)
    inner = np.minimum(sizes, model.epsilon * model.scale_)
    return float((model.scale_ + inner * (2 * sizes - inner) / model.scale_).sum() + 1e-4 * (model.coef_**2).sum())


def path_end(ratio: float, path: Any, x: Any, y: np.ndarray) -> float:
    alpha, weights = path[0][-1], path[1][:, -1]
    penalty = (ratio * abs(weights) + (1 - ratio) * weights**2 / 2).sum()
    return float(((x @ weights - y) ** 2).mean() / 2 + alpha * penalty)


JOBS: list[tuple[str, dict[str, Any], Callable[..., float]]] = [
    ("RidgeCV", {}, ridge),
    ("RidgeCV", {"cv": 5}, ridge),
    ("RidgeClassifier", {}, ridge_classes),
    ("LinearSVR", {}, support),
    ("LinearSVR", {"epsilon": 0.5}, support),
    ("HuberRegressor", {}, huber),
    ("lasso_path", {}, partial(path_end, 1)),
    ("enet_path", {}, partial(path_end, 0.5)),
]


def matrices() -> dict[str, tuple[Any, np.ndarray]]:
    """Correlated columns, and words with Zipf's frequencies. The noise has heavy tails."""
    random = np.random.default_rng(0)
    dense = random.normal(size=(20_000, 100)) + random.normal(size=(20_000, 5)) @ random.normal(size=(5, 100)) / 2
    rows, width, length = 20_000, 1000, 20
    words = (width ** random.random(rows * length)).astype(np.int32) - 1
    starts = np.arange(rows + 1, dtype=np.int32) * length
    sparse = sp.csr_matrix((np.full(len(words), length**-0.5), words, starts), shape=(rows, width))
    sparse.sum_duplicates()
    return {
        name: (x, x @ (random.normal(size=x.shape[1]) * (random.random(x.shape[1]) < 0.3)) + random.standard_t(3, rows))
        for name, x in (("20,000 × 100", dense), ("sparse 20,000 × 1,000", sparse))
    }


def race(bench: Bench, name: str, parameters: dict[str, Any], x: Any, y: np.ndarray) -> list[tuple[Any, float]]:
    """sparsefit's result and seconds, and then scikit-learn's."""
    results = []
    for module, repeats in ((sparsefit, bench.repeats), (svm if name == "LinearSVR" else linear_model, 2)):
        own = getattr(module, name)
        with warnings.catch_warnings(action="ignore"):
            results.append(timed(partial(own if name.islower() else own(**parameters).fit, x, y), repeats))
    return results


def arrays(bench: Bench) -> list[list[str]]:
    found = []
    for shape, (x, values) in matrices().items():
        for name, parameters, objective in JOBS:
            y = np.digitize(values, np.quantile(values, [0.25, 0.5, 0.75])) if "Classifier" in name else values
            (ours, seconds), (theirs, their_seconds) = race(bench, name, parameters, x, y)
            call = name + "".join(f"({key}={value})" for key, value in parameters.items())
            excess = objective(theirs, x, y) / objective(ours, x, y) - 1
            found.append(compared(f"`{call}` on {shape}", seconds, their_seconds, excess))
    return found


def run(bench: Bench) -> str:
    return table(["job", "sparsefit", "the other", "speed-up", "its excess"], [*frames(bench), *arrays(bench)])
