"""Made-up problems, each with a shape for which the planner picks one Newton system or preconditioner."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse


def correlated_columns(rows: int, columns: int) -> Any:
    steps = np.random.default_rng(0).normal(size=(rows, columns))
    return np.round(np.cumsum(steps, axis=1) / np.sqrt(np.arange(1, columns + 1)), 3)


def with_near_copy(x: Any) -> Any:
    return np.c_[x, x[:, 0] + 1e-6 * np.random.default_rng(1).normal(size=len(x))]


def indicators(columns: Any) -> Any:
    """Row i has a 1 in each of columns[i]. Columns that would be empty are left out."""
    places = np.unique(columns, return_inverse=True)[1].ravel()
    return sparse.csr_array((np.ones(columns.size), (np.indices(columns.shape)[0].ravel(), places))).sign()


def words(rows: int, vocabulary: int, length: int) -> Any:
    """Each row has up to `length` words, which follow Zipf's law."""
    random = np.random.default_rng(0)
    drawn = (vocabulary ** random.random((rows, length))).astype(int)
    return indicators(np.where(np.arange(length) < random.integers(1, length, (rows, 1)), drawn, 1))


def nested_fields(rows: int) -> Any:
    """Region, town within region, and customer."""
    random = np.random.default_rng(0)
    town, customer = random.integers(60, size=rows), (3000 * random.random(rows) ** 2).astype(int)
    return indicators(np.column_stack([town // 10, 10 + town, 100 + customer]))


def labels_for(x: Any, classes: int) -> np.ndarray:
    """Noisy class indices or, with no classes, values."""
    random = np.random.default_rng(2)
    scores = x @ random.normal(size=(x.shape[1], max(classes, 1)))
    scores = 2 * (scores - scores.mean(axis=0)) / scores.std(axis=0) + random.gumbel(size=scores.shape)
    return np.asarray(scores.argmax(axis=1) if classes else scores[:, 0])


def write_libsvm(path: str, x: Any, y: np.ndarray) -> str:
    """Column j gets the id j + 1."""
    x = sparse.csr_array(x)
    pairs = [f"{j + 1}:{value!r}" for j, value in zip(x.indices.tolist(), x.data.tolist())]
    rows = (" ".join(pairs[begin:end]) for begin, end in zip(x.indptr, x.indptr[1:]))
    Path(path).write_text("".join(f"{label} {row}\n" for label, row in zip(y.tolist(), rows)))
    return path


@dataclass(frozen=True)
class ShapedProblem:
    matrix: Callable[[], Any]
    loss: str = "logistic"
    classes: int = 2
    l1: float = 0.0
    l2: float = 0.0

    def make(self) -> tuple[Any, np.ndarray]:
        x = self.matrix()
        return x, labels_for(x, self.classes)

    def flags(self) -> list[str]:
        return ["--loss", self.loss, "--l1", str(self.l1), "--l2", str(self.l2)]


# By the name that a verbose log gives the system.
PROBLEMS = {
    "dense": ShapedProblem(lambda: correlated_columns(3000, 12), classes=3, l2=1e-4),
    "QR": ShapedProblem(lambda: with_near_copy(correlated_columns(2000, 12)), "squared", 0),
    "exact block": ShapedProblem(lambda: correlated_columns(1000, 30), "quantile", 0, l1=1e-3),
    "block": ShapedProblem(lambda: correlated_columns(1500, 150), l2=1e-4),
    "partial block": ShapedProblem(lambda: words(16_000, 3000, 30), l2=1e-6),
    "row space": ShapedProblem(lambda: correlated_columns(100, 600), classes=3, l2=1e-3),
    "fields": ShapedProblem(lambda: nested_fields(20_000), l2=1e-5),
    "joint": ShapedProblem(lambda: correlated_columns(400, 40), classes=16, l1=1e-3),
    "diagonal": ShapedProblem(lambda: words(2000, 20_000, 30), "poisson", 2, l2=1e-4),
}


def systems_in(verbose_log: str) -> set[str]:
    return {name for line in re.findall(r"Newton systems: (.*)", verbose_log) for name in line.split(", ")}
