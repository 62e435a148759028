"""ONNX graphs. A table's features come from its terms' expression, which src/terms/expressions describes."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
import scipy.sparse as sp
from onnx import TensorProto, helper, numpy_helper

from . import _core
from ._model import Model, as_rows
from ._regressors import LOG_LINKS

OPSETS = {"": 17, "ai.onnx.ml": 2}
IR_VERSION = 8
MOST_BYTES = 2**31 - 2**20  # of a protocol buffer
ARITHMETIC = {"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "floor": "Floor", "log": "Log"}


class Node(NamedTuple):
    kind: str
    operands: list[int]
    numbers: list[float]
    constant: float
    column: str | None
    spellings: dict[str, int]


class Graph:
    """An operand is a value's name, or else a constant."""

    def __init__(self, columns: Iterable[str] = ()) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []
        self.taken = {"", *columns}

    def free_name(self, name: str) -> str:
        while name in self.taken:
            name = "_" + name
        self.taken.add(name)
        return name

    def constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), self.free_name(f"c{len(self.constants)}")))
        return str(self.constants[-1].name)

    def op(self, kind: str, *operands: Any, **attributes: Any) -> str:
        names = [own if isinstance(own, str) else self.constant(own) for own in operands]
        result = self.free_name(f"v{len(self.nodes)}")
        self.nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def whole(self, value: str) -> str:
        return self.op("Cast", value, to=TensorProto.INT64)

    def real(self, value: str) -> str:
        return self.op("Cast", value, to=TensorProto.DOUBLE)

    def take(self, name: str, dtype: Any, width: int = 1) -> str:
        """Adds an input. Numbers become doubles."""
        self.taken.add(name)
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.inputs.append(helper.make_tensor_value_info(name, kind, ["rows", width]))
        return self.real(name) if kind == TensorProto.FLOAT else name

    def give(self, name: str, value: str, shape: Sequence[int], dtype: Any = np.float64) -> None:
        """Adds an output, with this shape for each row."""
        name, kind = self.free_name(name), helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.nodes.append(helper.make_node("Reshape", [value, self.constant(np.array([-1, *shape]))], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, kind, ["rows", *shape]))

    def finish(self) -> onnx.ModelProto:
        return helper.make_model(
            helper.make_graph(self.nodes, "sparsefit", self.inputs, self.outputs, self.constants),
            opset_imports=[helper.make_opsetid(domain, version) for domain, version in OPSETS.items()],
            ir_version=IR_VERSION,
            producer_name="sparsefit",
            producer_version=_core.version,
        )


class TableValues:
    """Each node of an expression as a column of doubles, in which NaN is missing."""

    def __init__(self, nodes: list[Node], dtype: np.dtype) -> None:
        self.nodes, self.values = nodes, dict[int, str]()
        self.graph = graph = Graph(node.column for node in nodes if node.column is not None)
        self.cells: dict[tuple[str | None, bool], str] = {}
        # A column's number comes before the words among its numbers. float32 would round a time to minutes.
        for node in nodes:
            is_text = node.kind == "match"
            if node.column is None or node.kind == "blank" or (node.column, is_text) in self.cells:
                continue
            name = graph.free_name(f"{node.column}:word") if (node.column, not is_text) in self.cells else node.column
            kind = object if is_text else np.float64 if node.kind == "time" else dtype
            self.cells[node.column, is_text] = graph.take(name, kind)

    def __getitem__(self, place: int) -> str:
        if place not in self.values:
            node = self.nodes[place]
            self.values[place] = self.compute(node, *(self[operand] for operand in node.operands))
        return self.values[place]

    def lookup(self, keys: str, places: Iterable[int], otherwise: float, **known: Any) -> str:
        values = {"values_int64s": list(places), "default_int64": int(otherwise)}
        return self.graph.real(self.graph.op("LabelEncoder", keys, domain="ai.onnx.ml", **values, **known))

    def rank(self, value: str, numbers: list[float]) -> str:
        return self.graph.op(
            "ReduceSum", self.graph.real(self.graph.op("GreaterOrEqual", value, np.array(numbers))), np.array([1])
        )

    def compute(self, node: Node, *operands: str) -> str:
        graph, op, numbers = self.graph, self.graph.op, node.numbers
        match node.kind, operands:
            case "constant" | "blank", _:  # a tensor has no cell that cannot be read
                return graph.constant(node.constant)
            case "number" | "time", _:
                return self.cells[node.column, False]
            case "match", _:
                spellings = node.spellings or {"": int(node.constant)}
                cells = self.cells[node.column, True]
                return self.lookup(cells, spellings.values(), node.constant, keys_strings=list(spellings))
            case "find", (a,):
                return self.lookup(
                    graph.whole(a), range(len(numbers)), len(numbers), keys_int64s=list(map(int, numbers))
                )
            case "rank", (a,):
                return self.rank(a, numbers or [np.inf])
            case "pick", (a,):
                return op("Gather", np.array(numbers), graph.whole(a))
            case "except", (a,):
                for number in numbers:
                    a = op("Where", op("Equal", a, number), np.nan, a)
                return a
            case "fill", (a, b):
                return op("Where", op("IsNaN", a), b, a)
            case "choose", (a, b, c):
                return op("Where", op("IsNaN", a), b, c)
            case "clamp", (a,):
                return op("Min", op("Max", a, numbers[0]), numbers[1])
            case "remainder", (a, b):
                return op("Mod", a, b, fmod=1)
        return op(ARITHMETIC[node.kind], *operands)


def with_offset(graph: Graph, model: Model, margins: str, dtype: np.dtype) -> str:
    """For offsets that came from no column."""
    return graph.op("Add", margins, graph.take(graph.free_name("offset"), dtype)) if model.has_offsets else margins


def table_margins(model: Model, weights: np.ndarray, dtype: np.dtype) -> tuple[Graph, str]:
    try:
        nodes, parts, offset = _core.express(model.table, "ONNX")
    except _core.InputError as error:
        raise ValueError(_core.spell_options(str(error), lambda key: key)) from None
    values = TableValues([Node(*node) for node in nodes], dtype)
    graph, op = values.graph, values.graph.op
    if not parts:
        raise ValueError("ONNX cannot express a model without columns. Use its intercept_.")
    padded = np.vstack([weights, np.zeros(weights.shape[1])])
    margins = graph.constant(model.intercept)
    for place, factor, ids in parts:
        own = padded[np.minimum(np.array(ids, np.uint64), len(weights))]
        if place is None:
            addend = op("MatMul", values[factor], own)
        else:
            addend = op("GatherND", own, graph.whole(values[place]))
            addend = addend if factor is None else op("Mul", addend, values[factor])
        margins = op("Add", margins, addend)
    return graph, with_offset(graph, model, margins, dtype) if offset is None else op("Add", margins, values[offset])


def array_margins(model: Model, weights: np.ndarray, dtype: np.dtype) -> tuple[Graph, str]:
    graph = Graph()
    margins = graph.op("Add", graph.op("MatMul", graph.take("X", dtype, len(weights)), weights), model.intercept)
    return graph, with_offset(graph, model, margins, dtype)


def add_classes(graph: Graph, model: Model, margins: str, classes: np.ndarray) -> None:
    op, count, is_binary = graph.op, len(classes), model.scheme == "single" and len(classes) == 2
    scores = op("Concat", op("Neg", margins), margins, axis=1) if is_binary else margins
    if model.scheme == "multilabel":
        graph.give("label", graph.whole(op("Greater", margins, 0.0)), [count], np.int64)
    else:
        labels = classes.astype(str).astype(object) if classes.dtype.kind in "OUSM" else classes
        graph.give("label", op("Gather", labels, op("ArgMax", scores, axis=1)), [], labels.dtype)
    if model.loss == "logistic":
        if is_binary or model.scheme != "single":
            # The log of the sigmoid, min(z, 0) − log(1 + e^−|z|), keeps the digits of small probabilities.
            rest = op("Log", op("Add", op("Exp", op("Neg", op("Abs", scores))), 1.0))
            scores = op("Sub", op("Min", scores, 0.0), rest)
        is_alone = is_binary or model.scheme == "multilabel"
        graph.give("probabilities", op("Exp", scores) if is_alone else op("Softmax", scores, axis=1), [count])
    graph.give("margin", margins, [] if is_binary else [count])


def graph_of(estimator: Any, model: Model, dtype: np.dtype) -> onnx.ModelProto:
    rows = as_rows(estimator.coef_)
    outputs, width = rows.shape
    if 8 * outputs * width > MOST_BYTES:
        raise ValueError(f"ONNX cannot express {outputs * width:,} weights in its 2 GB. Use save or to_sql.")
    weights = np.array((rows.toarray() if sp.issparse(rows) else rows).T, np.float64, order="C")
    graph, margins = (table_margins if model.table else array_margins)(model, weights, dtype)
    if model.classes:
        add_classes(graph, model, margins, np.asarray(estimator.classes_))
    else:
        is_flat = outputs == 1 and (np.ndim(estimator.coef_) == 1 or np.ndim(estimator.intercept_) == 0)
        values = graph.op("Exp", margins) if model.loss in LOG_LINKS else margins
        graph.give("prediction", values, [] if is_flat else [outputs])
    return graph.finish()
