"""Building a graph by computing with stand-ins for its nodes."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from mlpjet.formulas.activations import ActivationFormula
from mlpjet.formulas.symbols import Symbol
from mlpjet.graph.nodes import POINTWISE, Node, Shape

_NEVER_SHARED = ("input", "dense", "convolve")  # equal layers must stay apart, so that one can be muted


class Value(Symbol):
    """A node of a graph under construction. Arithmetic and NumPy calls on it add nodes."""

    def __init__(self, tracer: "Tracer", place: int) -> None:
        self.tracer, self.place, self.node = tracer, place, tracer.nodes[place]
        self.shape, self.size = self.node.shape, self.node.size

    def apply(self, primitive: str, *operands: Any) -> "Value":
        if primitive not in POINTWISE:
            raise TypeError(f"A portable graph has no {primitive!r}.")
        values = [
            each if isinstance(each, Value) else self.tracer.constant(each, self.node.dtype)
            for each in operands
        ]
        shape = np.broadcast_shapes(*(each.shape for each in values))
        return self.tracer.add(primitive, values, shape, self.node.dtype)

    def then(self, kind: str, shape: Shape, **settings: Any) -> "Value":
        """A node that reads only this one. Texts turn into float64."""
        dtype = "float64" if self.node.dtype == "text" else self.node.dtype
        return self.tracer.add(kind, [self], shape, dtype, **settings)

    def reshape(self, *shape: int) -> "Value":
        assert math.prod(shape) == self.size
        if shape == self.shape:
            return self
        if self.node.kind == "reshape":
            return Value(self.tracer, self.node.inputs[0]).reshape(*shape)
        return self.then("reshape", shape)

    def flat(self) -> "Value":
        return self.reshape(self.size)

    def take(self, places: Sequence[int] | np.ndarray) -> "Value":
        if np.array_equal(places, np.arange(self.size)):
            return self.flat()
        return self.flat().then("take", (len(places),), places=np.array(places, np.int32))

    def lookup(self, table: np.ndarray) -> "Value":
        """`table[self]`, for a vector or a matrix."""
        rows = np.array(table, self.node.dtype).reshape(len(table), -1)
        found = self.then("lookup", (*self.shape, rows.shape[1]), table=rows)
        return found.reshape(*self.shape, *np.shape(table)[1:])

    def cast(self, dtype: str) -> "Value":
        return self if dtype == self.node.dtype else self.tracer.add("cast", [self], self.shape, dtype)

    def activate(self, formula: ActivationFormula) -> "Value":
        self.tracer.activations[formula.name] = steps = traced(formula.value)
        return self if len(steps) == 1 else self.then("activate", self.shape, name=formula.name)


class Tracer:
    """Collects nodes. Asking twice for the same computation gives the same node."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.activations: dict[str, tuple[Node, ...]] = {}
        self._places: dict[object, int] = {}

    def add(self, kind: str, inputs: Sequence[Value], shape: Shape, dtype: str, **settings: Any) -> Value:
        node = Node(kind, tuple(each.place for each in inputs), tuple(map(int, shape)), dtype, settings)
        place = len(self.nodes)
        if kind not in _NEVER_SHARED:
            place = self._places.setdefault(identity(node), place)
        if place == len(self.nodes):
            self.nodes.append(node)
        return Value(self, place)

    def constant(self, values: Any, dtype: str) -> Value:
        array = np.array(values, dtype)
        return self.add("constant", [], array.shape, dtype, values=array)


def concatenate(parts: Sequence[Value]) -> Value:
    parts = [part.flat() for part in parts]
    if len(parts) == 1:
        return parts[0]
    return parts[0].tracer.add("concatenate", parts, (sum(part.size for part in parts),), parts[0].node.dtype)


def identity(node: Node) -> tuple[object, ...]:
    """Equal for nodes that compute the same from the same."""

    def settings() -> Iterator[object]:
        for value in node.settings.values():
            yield (value.shape, value.tobytes()) if isinstance(value, np.ndarray) else value

    return node.kind, node.inputs, node.shape, node.dtype, *settings()


def traced(formula: Callable[[Any], Any]) -> tuple[Node, ...]:
    """The nodes of a function of one number: first its input, last its result."""
    tracer = Tracer()
    z = tracer.add("input", [], (), "float32")
    result = formula(z)
    if not isinstance(result, Value):
        result = z * 0 + result
    return tuple(tracer.nodes[: result.place + 1])
