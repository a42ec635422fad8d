"""Softmax, and the losses with their gradients."""

from typing import Any

import numpy as np

from mlpjet.cpu.host import CACHE_LINE
from mlpjet.cpu.kernels.common import kernel, put, real_lanes
from mlpjet.cpu.tracing.control import Variable, loop
from mlpjet.cpu.tracing.pointers import View
from mlpjet.cpu.tracing.values import FLOAT64, splat
from mlpjet.plan import ops


def _softmax_parts(x: View, exponentials: View, panel: Any) -> tuple[Any, Any]:
    """Store exp(x - top), where top is the largest x, and return top and the sum of what was stored."""
    top, total = Variable(x[panel, 0]), Variable(splat(0))
    for output in loop(1, x.columns):
        top.value = np.maximum(top.value, x[panel, output])
    for output in loop(x.columns):
        exponentials[panel, output] = exponential = np.exp(x[panel, output] - top.value)
        total.value += exponential
    return top.value, total.value


@kernel(ops.Softmax)
def softmax(op: Any, step: Any, first: Any, last: Any) -> None:
    for panel in loop(first, last):
        _, total = _softmax_parts(op.x, op.y, panel)
        for output in loop(op.x.columns):
            op.y[panel, output] = op.y[panel, output] / total


def _weights(op: Any, step: Any, panel: Any) -> Any:
    real = real_lanes(panel, step)
    return real if op.weight is None else real * op.weight[panel, 0]


def _record(op: Any, step: Any, panel: Any, losses: Any) -> None:
    """A batch counts by its number of rows, whatever their weights."""
    op.total.start[panel * (CACHE_LINE // 8)] += losses.total().to(FLOAT64) * step.scale * step.count


@kernel(ops.Loss)
def loss(op: Any, step: Any, first: Any, last: Any) -> None:
    for panel in loop(first, last):
        weight, losses = _weights(op, step, panel), Variable(splat(0))
        for output in loop(op.x.columns):
            arguments = op.x[panel, output], op.target[panel, output], op.setting
            losses.value += op.formula.value(*arguments)
            put(op.dx, (panel, output), op.formula.slope(*arguments) * (weight * step.scale), op.sloped)
        _record(op, step, panel, losses.value * weight)


@kernel(ops.SoftmaxLoss)
def softmax_loss(op: Any, step: Any, first: Any, last: Any) -> None:
    spread = op.smoothing / op.x.columns
    for panel in loop(first, last):
        weight, label, expected = _weights(op, step, panel), op.target[panel, 0], Variable(splat(0))
        top, total = _softmax_parts(op.x, op.scratch, panel)
        share = 1 / total
        for output in loop(op.x.columns):
            target = np.where(label == output, 1 - op.smoothing + spread, spread)
            expected.value += target * (op.x[panel, output] - top)
            gradient = op.scratch[panel, output] * share - target
            put(op.dx, (panel, output), gradient * (weight * step.scale), op.sloped)
        _record(op, step, panel, np.minimum(np.log(total) - expected.value, op.ceiling) * weight)
