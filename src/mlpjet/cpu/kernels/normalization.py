"""Layer and batch normalisation."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mlpjet.cpu.kernels.common import kernel, put, real_lanes
from mlpjet.cpu.tracing.control import Variable, loop, when
from mlpjet.cpu.tracing.pointers import View
from mlpjet.cpu.tracing.values import FLOAT64, as_value, current, splat
from mlpjet.plan import ops


def _mean(values: Iterator[Any], count: Any) -> Any:
    total = Variable(splat(0))
    for value in values:
        total.value += value
    return total.value / count


def _runs(x: View, channels: Any, first: Any, last: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Yield the panel, the position, and a function that loops over the places of its channels."""
    for panel in loop(first, last):
        for position in loop(x.columns // channels):
            yield panel, position, lambda: ((panel, position * channels + c) for c in loop(channels))


@kernel(ops.Normalize)
def normalize(op: Any, step: Any, first: Any, last: Any) -> None:
    for panel, position, places in _runs(op.x, op.channels, first, last):
        mean = _mean((op.x[place] for place in places()), op.channels)
        variance = _mean(((op.x[place] - mean) ** 2 for place in places()), op.channels)
        op.scale[panel, position] = scale = 1 / np.sqrt(variance + op.epsilon)
        for place in places():
            op.y[place] = (op.x[place] - mean) * scale


@kernel(ops.NormalizeBackward)
def normalize_backward(op: Any, step: Any, first: Any, last: Any) -> None:
    for panel, position, places in _runs(op.y, op.channels, first, last):
        mean = _mean((op.dy[place] for place in places()), op.channels)
        along_y = _mean((op.dy[place] * op.y[place] for place in places()), op.channels)
        for place in places():
            put(
                op.dx,
                place,
                (op.dy[place] - mean - op.y[place] * along_y) * op.scale[panel, position],
                op.sloped,
            )


@kernel(ops.ChannelSums)
def channel_sums(op: Any, step: Any, first: Any, last: Any) -> None:
    """Statistics are summed in float64, since a variance is the small difference of two of them."""
    element = FLOAT64 if op.precise else current.real
    for panel in loop(first, last):
        real = real_lanes(panel, step).to(element)
        for channel in loop(op.channels):
            sums, products = (Variable(as_value(0, element, current.machine.width)) for _ in range(2))
            for feature in loop(channel, op.x.columns, op.channels):
                x = op.x[panel, feature].to(element)
                sums.value += x
                products.value += x * op.other[panel, feature].to(element)
            if op.sums is not None:
                op.sums.at(panel)[channel] = (sums.value * real).total()
            op.products.at(panel)[channel] = (products.value * real).total()


def _batch_mean(sums: View, channel: Any, step: Any, positions: Any) -> Any:
    total = Variable(as_value(0, FLOAT64))
    for panel in loop(step.panels):
        total.value += sums.at(panel)[channel]
    return total.value / (step.count * positions)


def _standardize(op: Any, channel: Any, mean: Any, scale: Any, first: Any, last: Any) -> None:
    for panel in loop(first, last):
        for feature in loop(channel, op.x.columns, op.mean.columns):
            op.y[panel, feature] = (op.x[panel, feature] - mean) * scale


@kernel(ops.Standardize)
def standardize(op: Any, step: Any, first: Any, last: Any) -> None:
    for channel in loop(op.mean.columns):
        scale = 1 / np.sqrt(op.variance.start[channel] + op.epsilon)
        _standardize(op, channel, op.mean.start[channel], scale, first, last)


@kernel(ops.StandardizeBatch)
def standardize_batch(op: Any, step: Any, first: Any, last: Any) -> None:
    positions = op.x.columns // op.mean.columns
    count = step.count * positions
    # A short batch counts for less, and the first few for more, so that the starting values are soon gone.
    rate = np.maximum(op.momentum * step.count / op.batch_size, step.count / (step.seen + step.count + 0.0))
    for channel in loop(op.mean.columns):
        mean = _batch_mean(op.sums, channel, step, positions)
        variance = np.maximum(_batch_mean(op.squares, channel, step, positions) - mean * mean, 0.0)
        scale = 1 / np.sqrt(variance + op.epsilon)
        _standardize(op, channel, mean, scale, first, last)
        with when(first == 0):
            op.scale.start[channel] = scale
            op.mean.start[channel] += rate * (mean - op.mean.start[channel])
            with when(count > 1):
                op.variance.start[channel] += rate * (
                    variance * count / (count - 1) - op.variance.start[channel]
                )


@kernel(ops.StandardizeBatchBackward)
def standardize_batch_backward(op: Any, step: Any, first: Any, last: Any) -> None:
    channels = op.scale.columns
    for channel in loop(channels):
        mean, along_y = (
            _batch_mean(sums, channel, step, op.y.columns // channels) for sums in (op.sums, op.products)
        )
        for panel in loop(first, last):
            scale = real_lanes(panel, step) * op.scale.start[channel]
            for feature in loop(channel, op.y.columns, channels):
                place = panel, feature
                put(op.dx, place, (op.dy[place] - mean - op.y[place] * along_y) * scale, op.sloped)
