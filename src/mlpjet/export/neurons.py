"""A tiny stack of dense layers, written out neuron by neuron."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from mlpjet.export.chains import Step
from mlpjet.export.expressions import Expression
from mlpjet.export.notation import Line, Term, Text
from mlpjet.graph.nodes import Graph


def is_plain(graph: Graph, step: Step) -> bool:
    layer = step.layer
    return layer.sum is not None and layer.parameters > 0 and graph.nodes[layer.sum].kind == "dense"


def _weighted_sum(notation: Text, inputs: Sequence[Term], weights: np.ndarray, bias: float) -> Term:
    terms = [notation.operation(notation.number(w), "*", x) for w, x in zip(weights, inputs, strict=True)]
    return reduce(lambda a, b: notation.operation(a, "+", b), [*terms, notation.number(bias)])


def neuron_lines(graph: Graph, notation: Text, steps: Sequence[Step]) -> Iterator[Line]:
    def symbols(letter: str, count: int, *layer: int) -> list[Term]:
        return [notation.symbol(letter, (*layer, i + 1)) for i in range(count)]

    inputs = symbols("x", graph.nodes[steps[0].layer.input].size)
    for number, step in enumerate(steps, 1):
        layer, units = step.layer, step.layer.shape[0]
        assert layer.sum is not None
        weights, biases = (graph.nodes[layer.sum].settings[name] for name in ("weights", "bias"))
        sums = [_weighted_sum(notation, inputs, *own) for own in zip(weights.T, biases, strict=True)]
        inputs = symbols("y", units) if number == len(steps) else symbols("h", units, number)
        if graph.nodes[layer.output].kind == "softmax":
            scores = symbols("z", units, number)
            yield from (Line(z.text, total.text) for z, total in zip(scores, sums, strict=True))
            shares = notation.call(notation.name("softmax"), Term(f"[{', '.join(z.text for z in scores)}]"))
            yield Line(", ".join(each.text for each in inputs), shares.text)
        else:
            for output, total in zip(inputs, sums, strict=True):
                yield Line(
                    output.text, Expression(graph.nodes, notation, {layer.sum: total}).of(layer.output).text
                )
