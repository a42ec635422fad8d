"""The ONNX operators for each kind of node."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mlpjet.export import onnx_text
from mlpjet.export.onnx_writer import Writer
from mlpjet.formulas.activations import find_activation
from mlpjet.graph.nodes import Graph, Node

_ARITHMETIC = {"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "negative": "Neg"}
_ARITHMETIC |= {"absolute": "Abs", "maximum": "Max", "minimum": "Min"}
_ARITHMETIC |= {name: name.title() for name in ("sqrt", "exp", "log", "tanh", "erf", "sin", "cos", "floor")}
_TESTS = {"greater": "Greater", "greater_equal": "GreaterOrEqual", "equal": "Equal", "isnan": "IsNaN"}
# Runtimes fuse these with the product before them.
_NATIVE: dict[str, Callable[[Writer, str], str]] = {
    "relu": lambda op, z: op("Relu", z),
    "leaky_relu": lambda op, z: op("LeakyRelu", z, alpha=-float(find_activation("leaky_relu").value(-1.0))),
    "sigmoid": lambda op, z: op("Sigmoid", z),
    "silu": lambda op, z: op("Mul", z, op("Sigmoid", z)),
    "gelu": lambda op, z: op("Gelu", z),
}


def _channels_first(op: Writer, kind: str, x: str, *operands: Any, **attributes: Any) -> str:
    y = op(kind, op("Transpose", x, perm=(0, 3, 1, 2)), *operands, **attributes)
    return op("Transpose", y, perm=(0, 2, 3, 1))


def _convolve(op: Writer, x: str, weights: np.ndarray, bias: np.ndarray, stride: Any, padding: Any) -> str:
    return _channels_first(
        op, "Conv", x, weights.transpose(3, 2, 0, 1), bias, strides=stride, pads=padding * 2
    )


def _pool(op: Writer, x: str, size: Any, stride: Any, largest: bool) -> str:
    return _channels_first(op, "MaxPool" if largest else "AveragePool", x, kernel_shape=size, strides=stride)


def _search(op: Writer, x: str, knots: np.ndarray, starts: np.ndarray) -> str:
    """A binary search, unrolled. `reached` is the place of the last knot known to be at most x."""
    before, last = starts[:-1].astype(np.int64) - 1, op.constant(starts[1:].astype(np.int64) - 1)
    reached, table = op.constant(before), op.constant(knots if len(knots) else np.zeros(1, knots.dtype))
    for bit in reversed(range(max(1, int(np.diff(starts).max()).bit_length()))):
        tried = op("Min", op("Add", reached, np.int64(2**bit)), last)
        reached = op("Where", op("LessOrEqual", op("Gather", table, tried), x), tried, reached)
    return op("Sub", reached, before)


_KINDS: dict[str, Callable[..., str]] = {
    "constant": lambda op, values: op.constant(values),
    "take": lambda op, x, places: op("Gather", x, places, axis=1),
    "concatenate": lambda op, *parts: op("Concat", *parts, axis=1),
    "dense": lambda op, x, weights, bias: op("Gemm", x, weights, bias),
    "convolve": _convolve,
    "pool": _pool,
    "softmax": lambda op, x: op("Softmax", x),
    "lookup": lambda op, x, table: op("Gather", table, op.cast(x, "int64")),
    "where": lambda op, test, a, b: op("Where", op.cast(test, "bool"), a, b),
}
# The results of these are cast to the node's type.
_OF_ANOTHER_TYPE: dict[str, Callable[..., str]] = {
    "cast": lambda op, x: x,
    "argmax": lambda op, x: op("ArgMax", x, axis=1, keepdims=0),
    "search": _search,
    "match": onnx_text.match,
    "words": onnx_text.words,
}


def _activate(op: Writer, z: str, name: str, graph: Graph) -> str:
    if name in _NATIVE:
        return _NATIVE[name](op, z)
    return write_nodes(op, graph.activations[name], {0: z}, graph)[-1]


def _write(op: Writer, node: Node, inputs: list[str], graph: Graph) -> str:
    kind, settings = node.kind, node.settings
    if kind in _ARITHMETIC:
        return op(_ARITHMETIC[kind], *inputs)
    if kind in _TESTS:
        return op.cast(op(_TESTS[kind], *inputs), node.dtype)
    if kind in _OF_ANOTHER_TYPE:
        return op.cast(_OF_ANOTHER_TYPE[kind](op, *inputs, **settings), node.dtype)
    if kind == "reshape":
        return op.reshape(inputs[0], node.shape)
    if kind == "normalize":
        return op("LayerNormalization", inputs[0], np.ones(node.shape[-1], node.dtype), **settings)
    if kind == "activate":
        return _activate(op, inputs[0], settings["name"], graph)
    return _KINDS[kind](op, *inputs, **settings)


def write_nodes(op: Writer, nodes: Sequence[Node], given: dict[int, str], graph: Graph) -> list[str]:
    """The ONNX name of each node's value. `given` has those of the inputs."""
    names: list[str] = []
    for place, node in enumerate(nodes):
        names.append(given.get(place) or _write(op, node, [names[source] for source in node.inputs], graph))
    return names
