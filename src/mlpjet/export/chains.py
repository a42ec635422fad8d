"""A network's layers as a chain of functions. A stretch that repeats is written once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import takewhile

import numpy as np

from mlpjet.export.expressions import Expression
from mlpjet.export.notation import Index, Line, Term, Text
from mlpjet.graph.nodes import Graph, LayerView, Shape

_MOST_NESTED = 5  # layers written one inside the other; a longer chain names each as a function
_LONGEST_PERIOD = 8
_FEWEST_REPEATS = 3
_COUNTERS = "ijklpqrt"


@dataclass(frozen=True)
class Step:
    """A layer that does something in prediction."""

    layer: LayerView
    inner: tuple["Step", ...]


def steps_of(layers: Sequence[LayerView]) -> tuple[Step, ...]:
    return tuple(
        Step(layer, steps_of(list(takewhile(lambda each: each.depth > layers[0].depth, layers[place + 1 :]))))
        for place, layer in enumerate(layers)
        if layer.depth == layers[0].depth and layer.output != layer.input
    )


def every_step(steps: Sequence[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        yield from every_step(step.inner)


@dataclass
class Chain:
    """Writes steps. `arrays` collects every array named; `repeats=False` spells out every step."""

    graph: Graph
    notation: Text
    repeats: bool = True
    arrays: dict[str, np.ndarray] = field(default_factory=dict)

    def applied(self, steps: Sequence[Step], x: Term, index: Index = ()) -> Term:
        """All the steps, applied to `x`."""
        if self._nests(steps):
            for number, step in enumerate(steps, 1):
                x = self._written(step, x, (*index, number))[0]
            return x
        return self._named(steps, x, index)

    def _named(self, steps: Sequence[Step], x: Term, index: Index) -> Term:
        names = [self.notation.symbol("f", (*index, number)).text for number in range(1, len(steps) + 1)]
        if len(names) > _MOST_NESTED + 1 and self.repeats:
            names[2:-2] = [self.notation.dots]
        return reduce(lambda inner, name: self.notation.call(name, inner), names, x)

    def definitions(self, steps: Sequence[Step], index: Index = ()) -> list[Line]:
        """A line for each step, with its shapes."""
        forms = [self._form(step) for step in steps]
        lines, place = [], 0
        while place < len(steps):
            period, count = _repetition(forms, place) if self.repeats else (1, 1)
            if count == 1:
                lines += self._definition(steps[place], (*index, place + 1))
            else:
                counter = _COUNTERS[len(index) % len(_COUNTERS)]
                first, last = place + 1, place + 1 + period * (count - 1)
                heading = f"{count} times, for {counter} = {first}, {first + period}, ..., {last}:"
                lines.append(Line(remark=self.notation.words(heading)))
                for ahead in range(period):
                    number = f"{counter}+{ahead}" if ahead else counter
                    lines += self._definition(steps[place + ahead], (*index, number))
            place += period * count
        return lines

    def _form(self, step: Step) -> object:
        """Equal for steps that differ only in their weights."""
        alone = Chain(self.graph, self.notation)
        inner = {each.layer.output: Term("inner") for each in step.inner[-1:]}
        own = alone._expression(step, {step.layer.input: Term("h")} | inner, ())
        return own[0], alone._remark(step, own[1]), [self._form(each) for each in step.inner]

    def _nests(self, steps: Sequence[Step]) -> bool:
        """A skip connection writes its input twice, so only a plain symbol may come before one."""
        return len(list(every_step(steps))) <= _MOST_NESTED and not any(step.inner for step in steps[1:])

    def _expression(self, step: Step, known: dict[int, Term], index: Index) -> tuple[Term, list[str]]:
        layer, notation = step.layer, self.notation
        if looks_up(self.graph, layer):
            call = notation.call(notation.name(layer.name.lower()), known[layer.input])
            return call, [notation.words(f"{layer.parameters:,} learned numbers")]
        expression = Expression(self.graph.nodes, notation, known, index, learned=layer.parameters > 0)
        term = expression.of(layer.output)
        self.arrays |= expression.arrays
        shapes = [f"{name}: {notation.shape(array.shape)}" for name, array in expression.arrays.items()]
        return term, shapes + [notation.words(each) for each in expression.settings]

    def _written(self, step: Step, x: Term, index: Index) -> tuple[Term, list[str]]:
        known = {step.layer.input: x}
        if step.inner:
            known[step.inner[-1].layer.output] = self.applied(step.inner, x, index)
        return self._expression(step, known, index)

    def _remark(self, step: Step, details: list[str]) -> str:
        given: Shape = self.graph.nodes[step.layer.input].shape
        shapes = f" {self.notation.arrow} ".join(map(self.notation.shape, (given, step.layer.shape)))
        return self.notation.words(", ").join([shapes, *details])

    def _definition(self, step: Step, index: Index) -> list[Line]:
        h = self.notation.symbol("h")
        function = self.notation.call(self.notation.symbol("f", index).text, h)
        known = {step.layer.input: h}
        if step.inner:
            known[step.inner[-1].layer.output] = self._named(step.inner, h, index)
        term, details = self._expression(step, known, index)
        return [
            Line(function.text, term.text, self._remark(step, details)),
            *self.definitions(step.inner, index),
        ]


def looks_up(graph: Graph, layer: LayerView) -> bool:
    """Whether the layer reads tables, which no expression shows well."""
    return any(graph.nodes[place].kind == "lookup" for place in graph.needed_for([layer.output], layer.input))


def _repetition(forms: Sequence[object], start: int) -> tuple[int, int]:
    """The length and count of the stretch from `start` whose repeats cover the most."""
    best = 1, 1
    for period in range(1, _LONGEST_PERIOD + 1):
        count, first = 1, forms[start : start + period]
        while forms[start + count * period : start + (count + 1) * period] == first:
            count += 1
        if count >= _FEWEST_REPEATS and period * count > best[0] * best[1]:
            best = period, count
    return best
