"""Ops that treat each value by itself."""

from typing import Any

import numpy as np

from mlpjet.cpu.kernels.common import every_feature, kernel, put, put_activation
from mlpjet.cpu.tracing.control import loop
from mlpjet.cpu.tracing.functions import Noise
from mlpjet.plan import ops


@kernel(ops.Activate)
def activate(op: Any, step: Any, first: Any, last: Any) -> None:
    for place in every_feature(op.x, first, last):
        put_activation(op, place, op.x[place], op.sloped)


@kernel(ops.Drop)
def drop(op: Any, step: Any, first: Any, last: Any) -> None:
    rate = op.rate * step.noise
    boost = 1 / (1 - rate)
    for panel in loop(first, last):
        noise = Noise(step.seed, op.salt, panel)
        for feature in loop(op.x.columns):
            factor = np.where(noise.uniform(feature) >= rate, boost, 0.0)
            op.y[panel, feature] = op.x[panel, feature] * factor
            if op.slope is not None:
                put(op.slope, (panel, feature), factor, op.sloped)


@kernel(ops.Add)
def add(op: Any, step: Any, first: Any, last: Any) -> None:
    for place in every_feature(op.x, first, last):
        put(op.y, place, op.x[place] if op.other is None else op.x[place] + op.other[place], op.sloped)


@kernel(ops.Scale)
def scale(op: Any, step: Any, first: Any, last: Any) -> None:
    channels = op.gain.columns
    for panel in loop(first, last):
        for position in loop(0, op.x.columns, channels):
            for channel in loop(channels):
                y = op.x[panel, position + channel] * op.gain.start[channel]
                put(
                    op.y,
                    (panel, position + channel),
                    y if op.bias is None else y + op.bias.start[channel],
                    op.sloped,
                )


@kernel(ops.Copy)
def copy(op: Any, step: Any, first: Any, last: Any) -> None:
    for panel in loop(first, last):
        for feature in loop(op.count):
            op.y[panel, feature] = op.x[panel, feature]
