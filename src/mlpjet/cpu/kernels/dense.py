"""The forward and backward products of a dense layer."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from mlpjet.cpu.kernels.common import is_short, kernel, put, put_activation
from mlpjet.cpu.kernels.tile import TILE_ROWS, product, row_strips
from mlpjet.cpu.layout import STRIP
from mlpjet.cpu.tracing.control import Variable, loop, when
from mlpjet.cpu.tracing.pointers import Pointer, View
from mlpjet.cpu.tracing.values import TYPES, current, splat
from mlpjet.plan import ops

_INPUT_BYTES_IN_CACHE = 256 * 1024  # half of a small second-level cache


def _groups(x: View, first: Any, last: Any) -> Iterator[tuple[Any, Any]]:
    """Ranges of panels that stay cached together, so that each piece of the weights serves them all."""
    machine = current.machine
    fitting = np.maximum(_INPUT_BYTES_IN_CACHE // (x.columns * machine.width * machine.itemsize), 2)
    groups = (last - first + fitting - 1) // fitting
    size = (last - first + groups - 1) // groups
    for begin in loop(first, last, size):
        yield begin, np.minimum(begin + size, last)


def weight_terms(x: Pointer, depth: Any, weights: Pointer, step: Any, row_step: Any) -> Any:
    """The terms weights[k * step + r * row_step] * x[k], for k below `depth`."""
    for k in loop(depth):
        factors = weights + k * step
        yield (lambda r: factors[r * row_step]), (x + k * current.machine.width).load()


@kernel(ops.FindFilled)
def find_filled(op: Any, step: Any, first: Any, last: Any) -> None:
    integer = TYPES[f"int{8 * current.machine.itemsize}"]
    for panel in loop(first, last):
        listed, before, count = op.filled.features.at(panel), op.filled.before.at(panel), Variable(0)
        for feature in loop(op.x.columns):
            listed[count.value] = feature
            bits = op.x[panel, feature].bits_as(integer)  # a pair of bfloat16 may look like a denormal
            count.value += np.where((bits == 0).all(), 0, 1)
            before[feature + 1] = count.value


def _filled_terms(op: Any, panel: Any, weights: Pointer) -> Any:
    listed = op.filled.features.at(panel)
    for i in loop(op.filled.before.at(panel)[op.x.columns]):
        factors = weights + listed[i] * op.weights.row_step
        yield factors.__getitem__, op.x[panel, listed[i]]


@kernel(ops.Dense)
def dense(op: Any, step: Any, first: Any, last: Any) -> None:
    weights, outputs, short = op.weights, op.y.columns, is_short(op.activation)
    for group in _groups(op.x, first, last):
        share = op.x.columns // (group[1] - group[0])
        for strip in loop(0, outputs, STRIP):
            for panel in loop(*group):
                for offset, rows in row_strips(np.minimum(outputs - strip, STRIP)):
                    with when(weights.row_step == STRIP):  # each tile asks for its share of the next strip
                        done = (panel - group[0]) * STRIP + offset
                        (weights.cell(0, strip + STRIP) + done * share).prefetch(rows * share)
                    factors, output = weights.cell(0, strip) + offset, strip + offset
                    terms = partial(weight_terms, op.x.at(panel), op.x.columns, factors, weights.row_step, 1)
                    terms = terms if op.filled is None else partial(_filled_terms, op, panel, factors)
                    bias = op.bias.start + output
                    for r, z in product(
                        rows, terms, lambda r: splat(bias[r]), paired=op.paired, short_finish=short
                    ):
                        put_activation(op, (panel, output + r), z)


@kernel(ops.DenseBackward)
def dense_backward(op: Any, step: Any, first: Any, last: Any) -> None:
    """Training always binds the weights in strips."""
    for group in _groups(op.dy, first, last):
        for feature, rows in row_strips(op.dx.columns):
            for panel in loop(*group):

                def terms() -> Any:
                    for strip in loop(0, op.dy.columns, STRIP):
                        factors = op.weights.cell(feature, strip)
                        with when(panel == group[0]):  # the next rows, long before they are needed
                            (factors + TILE_ROWS * STRIP).prefetch(TILE_ROWS * STRIP)
                        depth = np.minimum(op.dy.columns - strip, STRIP)
                        yield from weight_terms(op.dy.at(panel, strip), depth, factors, 1, STRIP)

                for r, gradient in product(
                    rows, terms, lambda r: splat(0), paired=op.paired, short_finish=True
                ):
                    put(op.dx, (panel, feature + r), gradient, op.sloped)
