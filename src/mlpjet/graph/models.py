"""The graph of each kind of model: its networks, and what comes before and after them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlpjet.formulas.activations import SOFTMAX, find_activation
from mlpjet.graph.lowering import lower_network
from mlpjet.graph.nodes import Graph, Input, Member
from mlpjet.graph.tracing import Tracer, Value, concatenate
from mlpjet.network.network import Network

ARRAY_INPUT = "X"


def graph_of(model: Any) -> Graph:
    """The portable graph of a `Network` or a fitted estimator, with a copy of the weights it has now."""
    return _network_graph(model)


def graph_inputs(model: Any, X: Any) -> dict[str, np.ndarray]:
    """Whatever `model.predict` takes, as the arrays that its graph and its ONNX file take."""
    return {ARRAY_INPUT: np.asarray(X, np.float32).reshape(-1, *model.input_shape)}


def _graph(
    model: Any,
    task: str,
    inputs: Sequence[Input],
    members: Sequence[Member],
    prediction: Value,
    probabilities: Value | None = None,
    classes: np.ndarray | None = None,
) -> Graph:
    tracer = prediction.tracer
    parts = tuple(tracer.nodes), tracer.activations, tuple(inputs), tuple(members)
    place = None if probabilities is None else probabilities.place
    return Graph(type(model).__name__, task, *parts, prediction.place, place, classes)


def _on_array(
    network: Network, kind: str, features: Sequence[str] = ()
) -> tuple[Input, Member, Value, Value]:
    """A new graph of one network. The values are its output, and that before the last activation."""
    tracer = Tracer()
    x = tracer.add("input", [], network.blueprint.input_shape, "float32")
    member = lower_network(network, x, features)
    output = Value(tracer, member.output)
    return Input(ARRAY_INPUT, kind, x.place), member, output, _raw(member, tracer)


def _raw(member: Member, tracer: Tracer) -> Value:
    last = [layer for layer in member.layers if layer.depth == 0][-1]
    return Value(tracer, last.output if last.sum is None else last.sum).flat()


def _linked(raw: Value, link: str) -> Value:
    return raw.then(SOFTMAX, raw.shape) if link == SOFTMAX else raw.activate(find_activation(link))


def _single_as_scalar(value: Value) -> Value:
    return value.reshape() if value.shape == (1,) else value


def _network_graph(network: Network) -> Graph:
    given, member, output, raw = _on_array(network, "array")
    link, parts = network.loss.link, ([given], [member])
    if link == SOFTMAX:
        chosen, classes = raw.then("argmax", ()), np.arange(raw.size)
        return _graph(network, "classification", *parts, chosen, _linked(raw, link), classes)
    if link in ("sigmoid", "step"):
        decisions = _single_as_scalar((raw > 0).reshape(*output.shape))
        if decisions.shape:
            return _graph(network, "multilabel", *parts, decisions, _linked(raw, link))
        return _graph(network, "classification", *parts, decisions, _both(_linked(raw, link)), np.arange(2))
    values = _linked(raw, link).reshape(*output.shape) if link else output
    return _graph(network, "regression", *parts, _single_as_scalar(values))


def _both(probability: Value) -> Value:
    """The probabilities of no and yes, from that of yes."""
    return concatenate([1 - probability, probability])
