"""The products of a dense layer."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from mlpjet.cpu.host import CACHE_LINE, Machine
from mlpjet.cpu.kernels.common import kernel, put, put_activation, samples_in
from mlpjet.cpu.kernels.tile import TILE_ROWS, lanes_covering, product, row_strips
from mlpjet.cpu.kernels.update import Learner, learn_bias
from mlpjet.cpu.layout import STRIP
from mlpjet.cpu.tracing.control import loop, when
from mlpjet.cpu.tracing.pointers import Pointer, View
from mlpjet.cpu.tracing.values import current, splat
from mlpjet.plan import ops

_INPUT_BYTES_IN_CACHE = 256 * 1024  # half of a small second-level cache
_UPDATE_ROWS = 96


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


@kernel(ops.Dense)
def dense(op: Any, step: Any, first: Any, last: Any) -> None:
    weights, outputs = op.weights, op.y.columns
    for group in _groups(op.x, first, last):
        for strip in loop(0, outputs, STRIP):
            for panel in loop(*group):
                for offset, rows in row_strips(np.minimum(outputs - strip, STRIP)):
                    x, factors, output = op.x.at(panel), weights.cell(0, strip) + offset, strip + offset
                    terms = partial(weight_terms, x, op.x.columns, factors, weights.row_step, 1)
                    for r, z in product(rows, terms, lambda r: splat(op.bias.start[output + r])):
                        put_activation(op, (panel, output + r), z)


@kernel(ops.DenseBackward)
def dense_backward(op: Any, step: Any, first: Any, last: Any) -> None:
    """Training always binds the weights in strips."""
    line = CACHE_LINE // current.machine.itemsize
    for group in _groups(op.dy, first, last):
        for feature, rows in row_strips(op.dx.columns):
            for panel in loop(*group):

                def terms() -> Any:
                    for strip in loop(0, op.dy.columns, STRIP):
                        factors = op.weights.cell(feature, strip)
                        with when(panel == group[0]):  # the next rows, long before they are needed
                            for ahead in range(TILE_ROWS * STRIP, 2 * TILE_ROWS * STRIP, line):
                                (factors + ahead).prefetch(near=False)
                        depth = np.minimum(op.dy.columns - strip, STRIP)
                        yield from weight_terms(op.dy.at(panel, strip), depth, factors, 1, STRIP)

                for r, gradient in product(rows, terms, lambda r: splat(0)):
                    put(op.dx, (panel, feature + r), gradient, op.sloped)


def sample_terms(x: Pointer, dy: Pointer, samples: Any, lanes: int, offset: Callable[[int], Any]) -> Any:
    """The terms of a weight gradient within one panel: x[offset(r), sample] * dy[sample]."""
    for sample in loop(samples):
        factors = x + sample
        yield (
            (lambda r, factors=factors: factors[offset(r)]),
            (dy + sample * current.machine.width).load(lanes),
        )


def _update_units(op: ops.DenseUpdate, machine: Machine) -> int:
    return -(-op.x.columns // _UPDATE_ROWS) * -(-op.dy.columns // machine.width)


@kernel(ops.DenseUpdate, _update_units)
def dense_update(op: Any, step: Any, first: Any, last: Any) -> None:
    """A unit is a panel's width of columns within a block of rows, whose share of x stays cached."""
    width, strips = (
        current.machine.width,
        (op.dy.columns + current.machine.width - 1) // current.machine.width,
    )
    for unit in loop(first, last):
        begin, strip = unit // strips * _UPDATE_ROWS, unit % strips
        learner, column = Learner(op.weights, step), strip * width
        for lanes in lanes_covering(op.dy.columns - column):
            for offset, rows in row_strips(np.minimum(op.x.columns - begin, _UPDATE_ROWS)):
                row = begin + offset
                for r in range(TILE_ROWS):
                    learner.prefetch(row + r, column, lanes)

                def terms() -> Any:
                    for panel in loop(step.panels):
                        x, dy = op.x.at(panel, row), op.dy.at(strip, panel * width)
                        yield from sample_terms(x, dy, samples_in(panel, step), lanes, lambda r: r * width)

                for r, gradient in product(rows, terms, lambda r: splat(0, lanes)):
                    learner.learn(row + r, column, gradient)
        learner.record_penalty(unit)
        with when(begin == 0):
            learn_bias(op, step, column, np.minimum(column + width, op.dy.columns))
