"""The products of a dense layer."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from mlpjet.cpu.host import CACHE_LINE, Machine
from mlpjet.cpu.kernels.common import is_short, kernel, put, put_activation, samples_in
from mlpjet.cpu.kernels.tile import TILE_ROWS, lanes_covering, product, row_strips
from mlpjet.cpu.kernels.update import Learner, learn_bias
from mlpjet.cpu.layout import STRIP
from mlpjet.cpu.tracing.control import Variable, loop, when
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


@kernel(ops.FindFilled)
def find_filled(op: Any, step: Any, first: Any, last: Any) -> None:
    for panel in loop(first, last):
        listed, before, count = op.filled.features.at(panel), op.filled.before.at(panel), Variable(0)
        for feature in loop(op.x.columns):
            listed[count.value] = feature
            count.value += np.where((op.x[panel, feature] == 0).all(), 0, 1)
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
        for strip in loop(0, outputs, STRIP):
            for panel in loop(*group):
                for offset, rows in row_strips(np.minimum(outputs - strip, STRIP)):
                    factors, output = weights.cell(0, strip) + offset, strip + offset
                    terms = partial(weight_terms, op.x.at(panel), op.x.columns, factors, weights.row_step, 1)
                    terms = terms if op.filled is None else partial(_filled_terms, op, panel, factors)
                    bias = op.bias.start + output
                    for r, z in product(rows, terms, lambda r: splat(bias[r]), short_finish=short):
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

                for r, gradient in product(rows, terms, lambda r: splat(0), short_finish=True):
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
                        x, dy, samples = (
                            op.x.at(panel, row),
                            op.dy.at(strip, panel * width),
                            samples_in(panel, step),
                        )
                        if op.filled is not None:
                            before = op.filled.before.at(panel) + row
                            samples = np.where(before[rows] > before[0], samples, 0)
                        yield from sample_terms(x, dy, samples, lanes, lambda r: r * width)

                for r, gradient in product(rows, terms, lambda r: splat(0, lanes)):
                    learner.learn(row + r, column, gradient)
        learner.record_penalty(unit)
        with when(begin == 0):
            learn_bias(op, step, column, np.minimum(column + width, op.dy.columns))


def _narrow_units(op: ops.NarrowUpdate, machine: Machine) -> int:
    return -(-op.x.columns // _UPDATE_ROWS)


@kernel(ops.NarrowUpdate, _narrow_units)
def narrow_update(op: Any, step: Any, first: Any, last: Any) -> None:
    """Too few columns to fill a vector, so the vectors run along the samples and are summed at the end."""
    lanes = max(current.machine.lanes, ops.NarrowUpdate.MOST_COLUMNS)
    gradients = Pointer.on_stack(TILE_ROWS * lanes)
    for r in range(TILE_ROWS):
        (gradients + r * lanes).store(splat(0, lanes))
    for unit in loop(first, last):
        learner, begin = Learner(op.weights, step), unit * _UPDATE_ROWS
        for offset, rows in row_strips(np.minimum(op.x.columns - begin, _UPDATE_ROWS)):
            for column in loop(op.dy.columns):

                def terms() -> Any:
                    for panel in loop(step.panels):
                        yield (lambda r: op.x[panel, begin + offset + r]), op.dy[panel, column]

                for r, sums in product(rows, terms, lambda r: splat(0)):
                    gradients[r * lanes + column] = sums.total()
            for r in loop(rows):
                learner.learn(begin + offset + r, 0, (gradients + r * lanes).load(lanes))
        learner.record_penalty(unit)
    with when(first == 0):
        for column in loop(op.dy.columns):
            sums = Variable(splat(0))
            for panel in loop(step.panels):
                sums.value += op.dy[panel, column]
            gradients[column] = sums.value.total()
        Learner(op.bias, step).learn(0, 0, gradients.load(lanes))
