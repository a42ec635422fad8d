"""From the ops of a network's prediction plan to the nodes of the graph."""

import math
from collections.abc import Iterator, Sequence
from functools import singledispatch
from typing import Any

import numpy as np

from mlpjet.graph.nodes import LayerView, Member
from mlpjet.graph.tracing import Value, concatenate
from mlpjet.layers.base import Layer
from mlpjet.network.network import Network
from mlpjet.plan import ops
from mlpjet.plan.builder import Plan
from mlpjet.plan.memory import Batch, Parameter, Table


class _Buffers:
    """What each buffer of a plan holds. The ops of an embedding each write a stretch of one."""

    def __init__(self, source: Value, features: Sequence[str]) -> None:
        self.source, self.features = source, tuple(features)
        self.tables: dict[Table, np.ndarray] = {}
        self._stretches: dict[Batch, dict[int, tuple[Value, Sequence[str]]]] = {}

    def write(self, buffer: Batch, value: Value, names: Sequence[str] = (), start: int = 0) -> None:
        self._stretches.setdefault(buffer, {})[start] = value, names

    def _in_order(self, buffer: Batch) -> list[tuple[Value, Sequence[str]]]:
        stretches = self._stretches[buffer]
        return [stretches[start] for start in sorted(stretches)]

    def __getitem__(self, buffer: Batch) -> Value:
        parts = [value for value, _ in self._in_order(buffer)]
        return parts[0] if len(parts) == 1 else concatenate(parts)

    def names(self, buffer: Batch) -> tuple[str, ...]:
        return tuple(name for _, names in self._in_order(buffer) for name in names)

    def by_channel(self, buffer: Batch, channels: int) -> Value:
        x = self[buffer]
        if x.shape[-1] == channels:
            return x
        return x.flat() if x.size == channels else x.reshape(x.size // channels, channels)

    def image(self, buffer: Batch, window: ops.Window) -> Value:
        return self[buffer].reshape(window.height, window.width, window.channels)


def _copy_of(parameter: Parameter) -> np.ndarray:
    return np.array(parameter.array, np.float32)


@singledispatch
def _lower(op: Any, buffers: _Buffers) -> None:
    raise TypeError(f"The op {type(op).__name__} has no portable form.")


@_lower.register
def _gather(op: ops.Gather, buffers: _Buffers) -> None:
    buffers.write(op.y, buffers.source, buffers.features)


@_lower.register
def _dense(op: ops.Dense, buffers: _Buffers) -> None:
    assert isinstance(op.weights, Parameter)  # only training pairs them as bfloat16
    z = (
        buffers[op.x]
        .flat()
        .then("dense", op.bias.shape, weights=_copy_of(op.weights), bias=_copy_of(op.bias))
    )
    buffers.write(op.y, z.activate(op.activation))


@_lower.register
def _activate(op: ops.Activate, buffers: _Buffers) -> None:
    buffers.write(op.y, buffers[op.x].activate(op.activation))


@_lower.register
def _softmax(op: ops.Softmax, buffers: _Buffers) -> None:
    buffers.write(op.y, buffers[op.x].flat().then("softmax", (op.x.columns,)))


@_lower.register
def _add(op: ops.Add, buffers: _Buffers) -> None:
    x = buffers[op.x]
    buffers.write(op.y, x if op.other is None else x + buffers[op.other].reshape(*x.shape))


@_lower.register
def _scale(op: ops.Scale, buffers: _Buffers) -> None:
    y = buffers.by_channel(op.x, op.gain.columns) * op.gain.array
    if op.bias is not None and op.bias.array.any():
        y = y + op.bias.array
    buffers.write(op.y, y, buffers.names(op.x))


@_lower.register
def _normalize(op: ops.Normalize, buffers: _Buffers) -> None:
    x = buffers.by_channel(op.x, op.channels)
    buffers.write(op.y, x.then("normalize", x.shape, epsilon=op.epsilon), buffers.names(op.x))


@_lower.register
def _standardize(op: ops.Standardize, buffers: _Buffers) -> None:
    x = buffers.by_channel(op.x, op.mean.columns)
    buffers.write(op.y, (x - op.mean.array) / np.sqrt(op.variance.array + op.epsilon), buffers.names(op.x))


@_lower.register
def _convolve(op: ops.Convolve, buffers: _Buffers) -> None:
    window = op.window
    z = buffers.image(op.x, window).then(
        "convolve",
        (window.out_height, window.out_width, op.bias.columns),
        weights=_copy_of(op.weights),
        bias=_copy_of(op.bias),
        stride=(window.stride_y, window.stride_x),
        padding=(window.pad_y, window.pad_x),
    )
    buffers.write(op.y, z.activate(op.activation))


@_lower.register
def _pool(op: ops.Pool, buffers: _Buffers) -> None:
    window = op.window
    y = buffers.image(op.x, window).then(
        "pool",
        (window.out_height, window.out_width, window.channels),
        size=(window.size_y, window.size_x),
        stride=(window.stride_y, window.stride_x),
        largest=op.largest,
    )
    buffers.write(op.y, y)


@_lower.register
def _copy(op: ops.Copy, buffers: _Buffers) -> None:
    if op.count:
        buffers.write(op.y, buffers[op.x].take(range(op.count)), buffers.names(op.x)[: op.count])


@_lower.register
def _running_sum(op: ops.RunningSum, buffers: _Buffers) -> None:
    buffers.tables[op.knots] = np.pad(op.rises.array, ((1, 0), (0, 0))).cumsum(axis=0)


@_lower.register
def _interpolate(op: ops.Interpolate, buffers: _Buffers) -> None:
    count, width, bins, span = op.curves.count, op.curves.width, op.curves.bins, op.curves.span
    knots = buffers.tables[op.knots].reshape(bins + 1, count, width).swapaxes(0, 1)
    along: Any = np.clip((buffers[op.x].take(range(count)) + span) * (0.5 * bins / span), 0, bins)
    below = np.minimum(np.floor(along), bins - 1)
    piece = below + np.arange(count) * bins
    low, rise = (piece.lookup(table.reshape(-1, width)) for table in (knots[:, :-1], np.diff(knots, axis=1)))
    names = [f"{name}: curve {i + 1}" for name in buffers.names(op.x)[:count] for i in range(width)]
    buffers.write(op.y, (low + rise * (along - below).reshape(count, 1)).flat(), names, op.curves.y_start)


@_lower.register
def _lookup(op: ops.Lookup, buffers: _Buffers) -> None:
    codes = op.codes
    code: Any = buffers[op.x].take([codes.column])
    vectors = op.table.array[codes.first_row : codes.first_row + codes.levels]
    row = np.clip(np.floor(code), -1, codes.levels) + 1  # the rows before and after the levels are zeros
    name = buffers.names(op.x)[codes.column : codes.column + 1]
    names = [f"{each}: vector {i + 1}" for each in name for i in range(op.table.columns)]
    buffers.write(op.y, row.lookup(np.pad(vectors, ((1, 1), (0, 0)))).flat(), names, codes.y_start)


def _views(
    layers: Sequence[Layer], x: Value, depth: int, plan: Plan, buffers: _Buffers, sizes: dict[Layer, int]
) -> Iterator[LayerView]:
    for layer in layers:
        tensor, activation = plan.outputs[layer], getattr(layer, "activation", None)
        y = buffers[tensor.values]
        before = None if activation is None else y.place
        if activation is not None and y.place != x.place and y.node.kind in ("activate", "softmax"):
            before = y.node.inputs[0]
        name, size, names = type(layer).__name__, sizes.get(layer, 0), buffers.names(tensor.values)
        yield LayerView(name, depth, tensor.shape, x.place, y.place, before, activation, size, names)
        yield from _views(layer.inner(), x, depth + 1, plan, buffers, sizes)
        x = y


def lower_network(network: Network, x: Value, features: Sequence[str] = ()) -> Member:
    """Add the nodes that pass `x` through the network, with the weights that it has now."""
    plan, buffers = network.prediction_plan(), _Buffers(x, features)
    for op in (*plan.prepare, *plan.forward):
        _lower(op, buffers)
    sizes: dict[Layer, int] = {}
    for each in network.parameters():
        sizes[each.layer] = sizes.get(each.layer, 0) + each.learned * math.prod(each.shape)
    last = plan.outputs[network.layers[-1]]
    return Member(
        x.place,
        tuple(features),
        tuple(_views(network.layers, x, 0, plan, buffers, sizes)),
        buffers[last.values].reshape(*last.shape).place,
        tuple(epoch.loss for epoch in network.history),
        tuple(epoch.validation_loss for epoch in network.history if epoch.validation_loss is not None),
    )
