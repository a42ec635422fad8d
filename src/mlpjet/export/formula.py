"""`formula`: a model written as one chained function, with its shapes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from mlpjet.columns.messages import listed, quoted
from mlpjet.export.chains import Chain, Step, every_step, looks_up, steps_of
from mlpjet.export.expressions import Expression
from mlpjet.export.neurons import is_plain, neuron_lines
from mlpjet.export.notation import Latex, Line, Term, Text
from mlpjet.graph.models import graph_of
from mlpjet.graph.nodes import Graph, Member, Target
from mlpjet.network.summary import Summary

TINY = 100  # a network with up to this many parameters is written with its numbers
_MOST_NAMES = 12


def formula(model: Any, *, latex: bool = False) -> str:
    graph, notation = graph_of(model), Latex() if latex else Text()
    sections = [lines for target in graph.targets for lines in _sections(graph, target, notation)]
    sections.append(list(_activations(graph, notation)))
    return Summary(notation.page([lines for lines in sections if lines]))


def _sections(graph: Graph, target: Target, notation: Text) -> Iterator[list[Line]]:
    """The whole function, then its layers, then its numbers."""
    result, x = _result(graph, target), notation.symbol("x")
    members = [graph.members[place] for place in target.members]
    needed = graph.needed_for([result])
    chains = [_steps(member, needed) for member in members]
    exits = [
        steps[-1].layer.output if steps else own.input for own, steps in zip(members, chains, strict=True)
    ]
    steps = [step for own in chains for step in every_step(own)]
    tiny = len(members) == 1 and sum(step.layer.parameters for step in steps) <= TINY
    tiny = tiny and not any(looks_up(graph, step.layer) for step in steps)
    chain = Chain(graph, notation, repeats=not tiny)

    if len(members) == 1:
        known, layers = {exits[0]: chain.applied(chains[0], x)}, [chain.definitions(chains[0])]
    else:
        calls = [notation.call(notation.symbol("net", (n + 1,)).text, x) for n in range(len(members))]
        known, layers = dict(zip(exits, calls, strict=True)), list(_ensemble(chain, chains))
    if not members:  # the input is only there to count the rows
        known = {place: Term("0") for place in needed if graph.nodes[place].kind == "multiply"}
    whole = Expression(graph.nodes, notation, known)
    y = whole.of(result)
    yield [
        Line("y", y.text),
        *(Line(remark=notation.words(each)) for each in _remarks(graph, target, result)),
    ]
    yield from layers
    if tiny and steps and all(is_plain(graph, step) for step in steps) and y == known[exits[0]]:
        yield list(neuron_lines(graph, notation, steps))
    else:
        arrays = (chain.arrays if tiny else {}) | whole.arrays
        yield [Line(name, notation.array(array)) for name, array in arrays.items()]


def _result(graph: Graph, target: Target) -> int:
    """The node to write: the values or the probabilities, and of two classes only the second's."""
    if target.probabilities is None:
        return target.prediction
    node = graph.nodes[target.probabilities]
    return node.inputs[-1] if node.kind == "concatenate" else target.probabilities


def _steps(member: Member, needed: set[int]) -> tuple[Step, ...]:
    """The member's steps, without a last activation that the loss replaces with its own."""
    return steps_of(
        [
            layer if layer.output in needed or layer.sum is None else replace(layer, output=layer.sum)
            for layer in member.layers
        ]
    )


def _ensemble(chain: Chain, members: Sequence[Sequence[Step]]) -> Iterator[list[Line]]:
    """Members that differ only in their weights are written once."""
    notation, x = chain.notation, chain.notation.symbol("x")
    alike: dict[tuple[Line, ...], list[int]] = {}
    for number, steps in enumerate(members, 1):
        head = Line(notation.call(notation.symbol("net", ("n",)).text, x).text, chain.applied(steps, x).text)
        alike.setdefault((head, *chain.definitions(steps)), []).append(number)
    for lines, numbers in alike.items():
        is_run = len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1
        which = f"{numbers[0]} to {numbers[-1]}" if is_run else ", ".join(map(str, numbers))
        yield [Line(remark=notation.words(f"For n = {which}, each with weights of its own:")), *lines]


def _remarks(graph: Graph, target: Target, result: int) -> Iterator[str]:
    """What x and y are."""
    is_table = graph.inputs[0].kind not in ("array", "image")
    if target.members:
        member = graph.members[target.members[0]]
        shape = graph.nodes[member.input].shape
        what = "encoded row" if is_table else "image" if graph.inputs[0].kind == "image" else "sample"
        names = f": {listed(member.features, _MOST_NAMES)}" if member.features else ""
        yield f"x is one {what}, of shape {shape}{names}."
    of_target = f" for {quoted(target.name)}" if is_table else ""
    if graph.task == "regression":
        yield f"y is the prediction{of_target}."
    elif target.classes is None:
        yield "y holds the probability of each label; those above 0.5 are predicted."
    elif result != target.probabilities:
        first, second = map(quoted, target.classes)
        yield f"y is the probability of {second}{of_target}, predicted above 0.5; otherwise {first} is."
    else:
        classes = listed(list(target.classes), _MOST_NAMES)
        yield f"y holds the probabilities of {classes}{of_target}; the likeliest is predicted."


def _activations(graph: Graph, notation: Text) -> Iterator[Line]:
    z = notation.symbol("z")
    for name, nodes in graph.activations.items():
        left = notation.call(notation.name(name), z)
        right = Expression(nodes, notation, {0: z}).of(len(nodes) - 1)
        if right not in (z, left):
            yield Line(left.text, right.text)
    if any(node.kind == "softmax" for node in graph.nodes):
        powers = notation.call(notation.name("exp"), z)
        shares = notation.operation(powers, "/", notation.call(notation.name("sum"), powers))
        yield Line(notation.call(notation.name("softmax"), z).text, shares.text)
