"""The graph of a table model: columns, their encoding, the members, and their blend."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from mlpjet.formulas.activations import SOFTMAX
from mlpjet.graph.columns import add_input, input_columns
from mlpjet.graph.decisions import class_target
from mlpjet.graph.encoding import encode, feature_names
from mlpjet.graph.lowering import lower_network
from mlpjet.graph.nodes import Graph, Member, Target
from mlpjet.graph.tracing import Tracer, Value


def table_graph(model: Any) -> Graph:
    tracer, columns = Tracer(), input_columns(model.schema_)
    inputs, values = zip(*(add_input(tracer, column) for column in columns), strict=True)
    members: list[Member] = []
    targets = []
    for ensemble in model.ensembles_:
        first = len(members)
        if ensemble.members:
            x, names = (
                encode(ensemble.encoding, values, columns),
                list(feature_names(ensemble.encoding, columns)),
            )
            members += [lower_network(network, x, names) for network in ensemble.members]
            outputs = [Value(tracer, member.output) for member in members[first:]]
            raw = _blend(outputs, ensemble.weights * ensemble.scale)
        else:
            raw = _zero(values[0])
        if ensemble.offset.any() or not ensemble.members:
            raw = raw + ensemble.offset
        targets.append(_target(ensemble, range(first, len(members)), raw))
    task = "regression" if targets[0].classes is None else "classification"
    parts = tuple(tracer.nodes), tracer.activations, inputs, tuple(members), tuple(targets)
    return Graph(type(model).__name__, task, *parts)


def _blend(outputs: Sequence[Value], weights: np.ndarray) -> Value:
    """In float64, for targets whose spread is small beside their size."""
    teams: dict[float, list[Any]] = {}
    for output, weight in zip(outputs, weights.tolist(), strict=True):
        teams.setdefault(weight, []).append(output)
    return reduce(np.add, [weight * reduce(np.add, team).cast("float64") for weight, team in teams.items()])


def _zero(column: Any) -> Value:
    """A zero for each row."""
    if column.node.dtype == "text":
        column = column.then("match", (), spellings=("",), codes=np.zeros(1, np.int32), default=0)
    return (0 * np.isnan(column)).reshape(1)


def _target(ensemble: Any, members: range, raw: Any) -> Target:
    if ensemble.classes is None:
        values: Any = np.clip(raw, *ensemble.limits)
        return Target(ensemble.target, tuple(members), values.reshape().place)
    link = SOFTMAX if raw.size > 1 else "sigmoid"
    return class_target(ensemble.target, members, raw.cast("float32"), ensemble.classes, link)
