"""A stretch of the graph as one written expression."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from mlpjet.export.notation import ATOM, PRODUCT, Index, Term, Text
from mlpjet.graph.nodes import Node

_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "greater": ">", "greater_equal": ">="}
_LETTERS = {"multiply": "g", "add": "c", "subtract": "m", "divide": "s"}  # gain, offset, mean, spread
_MOST_TERMS = 3  # of a sum; more are elided


@dataclass
class Expression:
    """Writes nodes in terms of the `known` ones, and collects the arrays and settings that it meets.

    Arrays get the subscript `index`. Unless they are `learned`, those that hold one value are written as it.
    """

    nodes: Sequence[Node]
    notation: Text
    known: dict[int, Term]
    index: Index = ()
    learned: bool = False
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    settings: list[str] = field(default_factory=list)

    def of(self, place: int, reader: str = "") -> Term:
        if place in self.known:
            return self.known[place]
        node, notation = self.nodes[place], self.notation
        if node.kind == "constant":
            return self._constant(node.settings["values"], _LETTERS.get(reader, "k"))
        if node.kind == "add" and len(terms := self._terms(place)) > _MOST_TERMS:
            parts = self.of(terms[0]), Term(notation.dots), self.of(terms[-1])
            return reduce(lambda a, b: notation.operation(a, "+", b), parts)
        operands = [self.of(source, node.kind) for source in node.inputs]
        if node.kind in _SIGNS:
            return notation.operation(operands[0], _SIGNS[node.kind], operands[1])
        if node.kind == "negative":
            return Term("-" + notation.bracketed(operands[0], ATOM), PRODUCT)
        if node.kind in ("dense", "convolve"):
            return self._weighted(node, operands[0])
        if node.kind in ("reshape", "cast"):
            source = self.nodes[node.inputs[0]].shape
            flattens = len(node.shape) == 1 and max(source, default=1) < node.size
            return notation.call(notation.name("flatten"), *operands) if flattens else operands[0]
        return notation.call(notation.name(self._function(node)), *operands)

    def _terms(self, place: int) -> list[int]:
        """The terms of a sum of nodes that are all known, such as the members of an ensemble."""
        terms = []
        while place not in self.known and self.nodes[place].kind == "add":
            place, last = self.nodes[place].inputs
            terms.append(last)
        terms.append(place)
        return terms[::-1] if all(term in self.known for term in terms) else []

    def _function(self, node: Node) -> str:
        if node.kind == "pool":
            self.settings += [f"{name} {node.settings[name]}" for name in ("size", "stride")]
            return "max_pool" if node.settings["largest"] else "mean_pool"
        if node.kind == "normalize":
            self.settings.append(f"epsilon {node.settings['epsilon']:g}")
        return node.settings.get("name", node.kind)

    def _array(self, letter: str, values: np.ndarray) -> Term:
        symbol = self.notation.symbol(letter, self.index)
        while self.arrays.setdefault(symbol.text, values) is not values:
            symbol = self.notation.symbol(letter := letter + letter[0], self.index)
        return symbol

    def _constant(self, values: np.ndarray, letter: str) -> Term:
        if not self.learned and values.min() == values.max():
            return self.notation.number(float(values.min()))
        return self._array(letter, values)

    def _weighted(self, node: Node, x: Term) -> Term:
        notation, settings = self.notation, node.settings
        weights, bias = self._array("W", settings["weights"]), self._array("b", settings["bias"])
        if node.kind == "dense":
            return notation.operation(notation.operation(x, "@", weights), "+", bias)
        usual = {"stride": (1, 1), "padding": (0, 0)}
        self.settings += [f"{name} {settings[name]}" for name in usual if settings[name] != usual[name]]
        return notation.operation(notation.call(notation.name("convolve"), x, weights), "+", bias)
