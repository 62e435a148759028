"""A sparsefit config as scikit-learn sees it: the data, the rules for single features and the objective."""

import bz2
import gzip
import io
import lzma
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.datasets import load_svmlight_file
from sklearn.preprocessing import StandardScaler

from reference_objective import Objective, parameter_of
from sparsefit_model import dense_weights, is_number, read_model

TABLE_OPTIONS = """target numeric categorical text ignore cross ngrams char_ngrams text_weight min_count hash_bits
weight_column offset_column exposure_column group_column missing delimiter decimal encoding date date_format exact"""


def read_bytes(path: str) -> bytes:
    content = Path(path).read_bytes()
    for magic, module in ((b"\x1f\x8b", gzip), (b"BZh", bz2), (b"\xfd7zXZ", lzma)):
        if content.startswith(magic):
            content = module.decompress(content)
    return content.removeprefix(b"\xef\xbb\xbf")


def label_key(label: str) -> float | str:
    return float(label) if is_number(label) else label


def read_rows(paths: list[str], may_lack_labels: bool = False) -> tuple[Any, list[str], np.ndarray]:
    """The matrix, the labels as text and the weights. scikit-learn reads neither word labels nor label:weight."""
    lines = (line.split(b"#")[0] if b" #" in line else line for path in paths for line in read_bytes(path).splitlines())
    rows = [line.split(None, 1) for line in lines if line.strip() and not line.startswith(b"#")]
    rows = [[b"", b" ".join(row)] if may_lack_labels and b":" in row[0] else row for row in rows]
    x, _ = load_svmlight_file(io.BytesIO(b"".join(b"0 " + b"".join(row[1:]) + b"\n" for row in rows)), zero_based=True)
    firsts = [row[0].decode().partition(":") for row in rows]
    return x, [first[0] for first in firsts], np.array([float(first[2] or 1) for first in firsts])


def read_converted(path: Path) -> tuple[Any, list[str], np.ndarray]:
    """What read_rows gives, from a binary data file; docs/formats.md has its layout."""
    content = path.read_bytes()
    rows, columns, nonzeros, value_type, flags, spelling_bytes = np.frombuffer(content, "<u8", 6, 16).tolist()
    if flags & (8 | 16):
        raise ValueError("the table has offsets or lists of labels")
    place = 104

    def section(kind: str, count: int) -> np.ndarray:
        nonlocal place
        numbers = np.frombuffer(content, kind, count, place := -(-place // 64) * 64)
        place += numbers.nbytes
        return numbers

    starts, indices = section("<i8", rows + 1), section("<u4", nonzeros)
    values = section(f"<f{4 * value_type}", nonzeros).astype(float) if value_type else np.ones(nonzeros)
    labels, weights = section("<f8", rows), section("<f8", rows).copy() if flags & 1 else np.ones(rows)
    ids, _, _ = section("<i8", columns), section("<u8", columns), section("<u4", columns)
    words = section("u1", spelling_bytes).tobytes().decode().split("\n")
    x = sp.csr_matrix((values, ids[indices], starts)).sorted_indices()
    return x, [words[int(label)] if flags & 2 else repr(label) for label in labels.tolist()], weights


def read_encoded(program: str, config: dict[str, Any]) -> tuple[Any, list[str], np.ndarray]:
    """A table, as the program encodes it."""
    flags = [f"--{key.replace('_', '-')}" for key in ("multilabel", "no_header") if config.get(key)]
    for key in TABLE_OPTIONS.split():
        values = np.atleast_1d(config.get(key, []))
        flags += [f"--{key.replace('_', '-')}={value}" for value in values]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([program, "convert", *config["data"], *flags, "--quiet", "-o", f"{folder}/rows"], check=True)
        return read_converted(Path(folder, "rows"))


def read_table(path: str | None, columns: int) -> dict[int, list[float]]:
    """The numbers on lines that start with the id of one of the columns."""
    lines = [re.split(r"[\s,;]+", line.strip()) for line in read_bytes(path).decode().splitlines()] if path else []
    rows = {int(line[0]): [*map(float, line[1:])] for line in lines if line[0] and line[0][0] != "#"}
    return {column: numbers for column, numbers in rows.items() if column < columns}


def ids_with_units(table: dict[str, Any]) -> list[int]:
    """The features of a table that are penalised in standard deviations by default."""
    ids: list[int] = []
    first = 1
    for term in table["terms"]:
        roles = [table["columns"][term[key]]["role"] for key in ("column", "partner") if key in term]
        if {"numeric", "date"} & set(roles):
            ids += range(first, first + (len(term["levels"]) if term["kind"] == "cross" else 1))
        first += len(term["levels"])
    return ids


class Problem:
    def __init__(self, config: dict[str, Any], model: dict[str, Any], program: str) -> None:
        self.config, self.outputs = config, len(model["intercept"])
        if "holdout" in config or ("table" in model and ("prior" in config or "target" not in config)):
            raise ValueError("a holdout, or a stored encoding, is known only to sparsefit")
        if "table" in model:
            x, labels, weights = read_encoded(program, config)
        else:
            x, labels, weights = read_rows(config["data"], config.get("multilabel", False) and not config["weighted"])
        self.x = sp.csr_matrix((x.data, x.indices.astype(np.int32), x.indptr.astype(np.int32)), x.shape)
        self.is_small = x.shape[1] <= 2000 and x.shape[0] * x.shape[1] <= 5e7
        if "row_weights" in config:
            weights *= np.loadtxt(config["row_weights"])
        self.y, weights = self.read_labels(model, labels, weights)
        self.row_weights = weights if (weights != 1).any() else None
        self.total = float(weights.sum())
        self.units = np.ones(x.shape[1])
        if config.get("standardize", "table" in model):
            scaler = StandardScaler(with_mean=False).fit(self.x, sample_weight=self.row_weights)
            # A constant column has no spread, so its size stands in.
            is_constant = (scaler.mean_ != 0) & (scaler.scale_ == 1) & (scaler.var_ != 1)
            scaler.scale_[is_constant] = abs(scaler.mean_[is_constant])
            if "standardize" not in config:
                scaler.scale_[~np.isin(np.arange(x.shape[1]), ids_with_units(model["table"]))] = 1
            self.x, self.units = scaler.transform(self.x), scaler.scale_
        self.l1, self.l2 = config.get("l1", 0.0), config.get("l2", 0.0)
        if "C" in config:
            self.l1, self.l2 = (
                share / (config["C"] * self.total) for share in (config["l1_ratio"], 1 - config["l1_ratio"])
            )
        self.sign = -1 if "positive_class" in model else 1
        self.limits = self.read_limits()
        self.objective = Objective(
            self.x,
            self.y,
            config["loss"],
            self.l1,
            self.l2,
            self.row_weights,
            parameter_of(config),
            self.sign * np.loadtxt(config["offsets"]) if "offsets" in config else 0.0,
            self.read_factors(),
            self.weights_of(read_model(config["prior"]))[0] if "prior" in config else 0.0,
        )

    def read_labels(
        self, model: dict[str, Any], labels: list[str], weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The objective's y, and the weights times those of the classes."""
        if "classes" not in model:
            return np.array(labels, dtype=float), weights
        index = {label_key(label): k for k, label in enumerate(model["classes"])}
        if model.get("scheme") == "multilabel":
            if "class_weight" in self.config:
                raise ValueError("class weights give each label a penalty of its own")
            listed = [[index[label_key(label)] for label in text.split(",") if label] for text in labels]
            return np.array([np.isin(range(len(index)), own) for own in listed], dtype=int), weights
        y = np.array([index[label_key(label)] for label in labels])
        spec = self.config.get("class_weight", "")
        factors = weights.sum() / len(index) / np.bincount(y, weights) if spec == "balanced" else np.ones(len(index))
        for label, _, weight in (item.rpartition("=") for item in spec.split(",") if "=" in item):
            factors[index[label_key(label.strip())]] = float(weight)
        return np.eye(len(index), dtype=int)[y] if "scheme" in model else y, weights * factors[y]

    def read_factors(self) -> np.ndarray:
        factors = np.ones(self.x.shape[1])
        for column, (factor,) in read_table(self.config.get("penalty_factors"), len(factors)).items():
            factors[column] = factor
        spared = [int(item) for items in self.config.get("unpenalized", []) for item in items.split(",")]
        factors[[column for column in spared if column < len(factors)]] = 0
        return factors

    def read_limits(self) -> np.ndarray:
        """The lower and the upper ones, for the weights of weights_of."""
        limits = np.repeat([[-np.inf], [np.inf]], self.x.shape[1], axis=1)
        for column, ends in read_table(self.config.get("limits"), self.x.shape[1]).items():
            limits[:, column] = ends
        limits = np.maximum(limits, 0) if self.config.get("nonnegative") else limits
        return np.sort(self.sign * limits * self.units, axis=0)

    def weights_of(self, model: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
        sign = -1 if "positive_class" in model else 1
        return sign * dense_weights(model, self.x.shape[1]) * self.units, sign * np.array(model["intercept"])

    def fit_arguments(self) -> str:
        x = "StandardScaler(with_mean=False).fit_transform(X)" if self.config.get("standardize") else "X"
        if "offsets" in self.config:
            return f"{x}, y and sample_weight with the offsets folded in"
        y = "y == label" if self.y.ndim == 2 else "y"
        return f"{x}, {y}" + ("" if self.row_weights is None else ", sample_weight=row_weights * class_weights")
