"""A sparsefit config as scikit-learn sees it: the data, the objective and the estimators that can minimise it."""

import bz2
import gzip
import io
import lzma
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn import linear_model
from sklearn.datasets import load_svmlight_file
from sklearn.preprocessing import StandardScaler

from reference_objective import Objective
from sparsefit_model import dense_weights, is_number


@dataclass
class Baseline:
    estimator: str
    settings: dict[str, Any]
    caveat: str = ""
    """How its problem differs from sparsefit's."""
    needs_dense: bool = False

    @property
    def name(self) -> str:
        return f"{self.estimator} {self.settings.get('solver', '')}".strip()

    def call(self) -> str:
        return f"{self.estimator}({', '.join(f'{key}={value!r}' for key, value in self.settings.items())})"

    def make(self, tol: float | None) -> Any:
        """With default stopping settings, or with this tolerance and room to reach it."""
        estimator = getattr(linear_model, self.estimator)(**self.settings)
        wanted = {"random_state": 0} | ({"tol": tol, "max_iter": 20_000} if tol else {})
        return estimator.set_params(**{key: value for key, value in wanted.items() if key in estimator.get_params()})


def read_bytes(path: str) -> bytes:
    content = Path(path).read_bytes()
    for magic, module in ((b"\x1f\x8b", gzip), (b"BZh", bz2), (b"\xfd7zXZ", lzma)):
        if content.startswith(magic):
            content = module.decompress(content)
    return content.removeprefix(b"\xef\xbb\xbf")


def label_key(label: str) -> float | str:
    return float(label) if is_number(label) else label


def read_rows(paths: list[str]) -> tuple[Any, list[str], np.ndarray]:
    """The matrix, the labels as text and the weights. scikit-learn reads neither word labels nor label:weight."""
    lines = (line.split(None, 1) for path in paths for line in read_bytes(path).splitlines())
    rows = [line for line in lines if line and not line[0].startswith(b"#")]
    x, _ = load_svmlight_file(io.BytesIO(b"".join(b"0 " + b"".join(row[1:]) + b"\n" for row in rows)), zero_based=True)
    firsts = [row[0].decode().partition(":") for row in rows]
    return x, [first[0] for first in firsts], np.array([float(first[2] or 1) for first in firsts])


class Problem:
    def __init__(self, config: dict[str, Any], model: dict[str, Any]) -> None:
        self.config = config
        x, labels, weights = read_rows(config["data"])
        self.x = sp.csr_matrix((x.data, x.indices.astype(np.int32), x.indptr.astype(np.int32)), x.shape)
        if "row_weights" in config:
            weights *= np.loadtxt(config["row_weights"])
        if config["loss"] == "squared":
            self.y = np.array(labels, dtype=float)
        else:
            index = {label_key(label): k for k, label in enumerate(model["classes"])}
            self.y = np.array([index[label_key(label)] for label in labels])
            weights *= self.class_weights(index, weights)[self.y]
        self.row_weights = weights if (weights != 1).any() else None
        self.total = float(weights.sum())
        self.units = np.ones(x.shape[1])
        if config["standardize"]:
            scaler = StandardScaler(with_mean=False).fit(self.x, sample_weight=self.row_weights)
            # A constant column has no spread, so its size stands in.
            is_constant = (scaler.mean_ != 0) & (scaler.scale_ == 1) & (scaler.var_ != 1)
            scaler.scale_[is_constant] = abs(scaler.mean_[is_constant])
            self.x, self.units = scaler.transform(self.x), scaler.scale_
        self.l1, self.l2 = config.get("l1", 0.0), config.get("l2", 0.0)
        if "C" in config:
            self.l1, self.l2 = (
                share / (config["C"] * self.total) for share in (config["l1_ratio"], 1 - config["l1_ratio"])
            )
        self.objective = Objective(self.x, self.y, config["loss"], self.l1, self.l2, self.row_weights)

    def class_weights(self, index: dict[float | str, int], weights: np.ndarray) -> np.ndarray:
        spec = self.config.get("class_weight", "")
        if spec == "balanced":
            return np.asarray(weights.sum() / len(index) / np.bincount(self.y, weights))
        factors = np.ones(len(index))
        for label, _, weight in (item.rpartition("=") for item in spec.split(",") if item):
            factors[index[label_key(label.strip())]] = float(weight)
        return factors

    def weights_of(self, model: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
        sign = -1 if "positive_class" in model else 1
        return sign * dense_weights(model, self.x.shape[1]) * self.units, sign * np.array(model["intercept"])

    def fit_arguments(self) -> str:
        x = "StandardScaler(with_mean=False).fit_transform(X)" if self.config["standardize"] else "X"
        return f"{x}, y" + ("" if self.row_weights is None else ", sample_weight=row_weights * class_weights")

    def baselines(self) -> list[Baseline]:
        strength, intercept = self.l1 + self.l2, {"fit_intercept": self.config["intercept"]}
        ratio = float(f"{self.l1 / strength:.12g}") if strength else 0.0
        is_small = self.x.shape[1] <= 2000 and self.x.shape[0] * self.x.shape[1] <= 5e7
        if self.config["loss"] == "squared":
            if self.l1:
                return [Baseline("ElasticNet", {"alpha": strength, "l1_ratio": ratio} | intercept)]
            if not self.l2:
                return [Baseline("LinearRegression", intercept, needs_dense=is_small)]
            ridge = {"alpha": float(f"{self.l2 * self.total:.12g}")} | intercept
            dense = ["cholesky", "svd"] if is_small else []
            solvers = ["sparse_cg", "lsqr", "sag", *([] if self.config["intercept"] else ["saga"]), *dense]
            return [Baseline("Ridge", ridge | {"solver": solver}, needs_dense=solver in dense) for solver in solvers]

        settings = {
            "C": float(f"{1 / (strength * self.total):.12g}") if strength else np.inf,
            "l1_ratio": ratio,
        } | intercept
        smooth = ["lbfgs", "newton-cg", *(["newton-cholesky"] if is_small else []), "sag"]
        found = [
            Baseline("LogisticRegression", settings | {"solver": solver})
            for solver in [*([] if self.l1 else smooth), "saga"]
        ]
        if strength and ratio in (0, 1) and self.y.max() == 1:
            caveat = "penalises the intercept" if self.config["intercept"] else ""
            found.append(Baseline("LogisticRegression", settings | {"solver": "liblinear"}, caveat))
        return found
