"""A dense layer's weight gradient, which goes from the registers straight into the optimizer."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mlpjet.cpu.host import Machine
from mlpjet.cpu.kernels.common import kernel, samples_in
from mlpjet.cpu.kernels.tile import TILE_ROWS, lanes_covering, multiply_add, product, row_strips
from mlpjet.cpu.kernels.update import Learner
from mlpjet.cpu.tracing import pairs
from mlpjet.cpu.tracing.control import Variable, loop, when
from mlpjet.cpu.tracing.pointers import Pointer
from mlpjet.cpu.tracing.values import current, splat
from mlpjet.plan import ops

_UNIT_ROWS = 96


def sample_terms(x: Pointer, dy: Pointer, samples: Any, lanes: int, offset: Callable[[int], Any]) -> Any:
    """The terms of a weight gradient within one panel: x[offset(r), sample] * dy[sample]."""
    for sample in loop(samples):
        factors = x + sample
        yield (lambda r: factors[offset(r)]), (dy + sample * current.machine.width).load(lanes)


def column_sums(rows: Pointer, count: Any, lanes: int, paired: bool = False) -> Any:
    """The sum of `count` panel-wide rows, rounded up to four: a bias's gradient."""
    sums = [Variable(splat(0, lanes)) for _ in range(4)]  # several, as each addition takes cycles
    one = pairs.paired(splat(1, lanes), 1) if paired else 1
    for row in loop(0, count, len(sums)):
        for i, total in enumerate(sums):
            vector = (rows + (row + i) * current.machine.width).load(lanes)
            total.value = multiply_add(total.value, one, vector, paired)
    return sum(total.value for total in sums)


def _gradient_terms(op: Any, step: Any, row: Any, rows: Any, strip: Any, lanes: int) -> Any:
    width, packed = current.machine.width, 1 + op.paired
    for panel in loop(step.panels):
        depth = (samples_in(panel, step) + packed - 1) // packed
        if op.filled is not None:
            before = op.filled.before.at(panel)
            depth = np.where(before[(row + rows + packed - 1) // packed] > before[row // packed], depth, 0)
        x, dy = op.x.at(panel, row), op.dy.at(strip, panel * width)
        op.x.at(panel + 2, row).prefetch(TILE_ROWS * width)  # too far away for the processor to guess
        yield from sample_terms(x, dy, depth, lanes, lambda r: r * width)


def _block(number: Any, rows: Any) -> tuple[Any, Any]:
    """The first row and the size of a block. Blocks are of one size, so that threads get equal shares."""
    blocks = (rows + _UNIT_ROWS - 1) // _UNIT_ROWS
    begin = number * rows // blocks
    return begin, (number + 1) * rows // blocks - begin


def _units(op: ops.DenseUpdate, machine: Machine) -> int:
    return -(-op.x.columns // _UNIT_ROWS) * -(-op.dy.columns // machine.width)


@kernel(ops.DenseUpdate, _units)
def dense_update(op: Any, step: Any, first: Any, last: Any) -> None:
    """A unit is a panel's width of columns within a block of rows, whose share of x stays cached."""
    width = current.machine.width
    strips = (op.dy.columns + width - 1) // width
    for unit in loop(first, last):
        (begin, size), strip = _block(unit // strips, op.x.columns), unit % strips
        share = step.count * width // size  # of the next unit's dy, for each row to ask for
        learner, column = Learner(op.weights, step), strip * width
        for lanes in lanes_covering(op.dy.columns - column):
            for offset, rows in row_strips(size):
                row = begin + offset
                learner.prefetch(row, column, lanes)
                (op.dy.at(strip + 1) + offset * share).prefetch(TILE_ROWS * share)
                terms = partial(_gradient_terms, op, step, row, rows, strip, lanes)
                for r, gradient in product(rows, terms, lambda r: splat(0, lanes), paired=op.paired):
                    learner.learn(row + r, column, gradient)
            with when(begin == 0):
                sums = column_sums(op.dy.at(strip), step.count, lanes, op.paired)
                Learner(op.bias, step).learn(0, column, sums)
        learner.record_penalty(unit)


def _narrow_units(op: ops.NarrowUpdate, machine: Machine) -> int:
    return -(-op.x.columns // _UNIT_ROWS)


@kernel(ops.NarrowUpdate, _narrow_units)
def narrow_update(op: Any, step: Any, first: Any, last: Any) -> None:
    """Too few columns to fill a vector, so the vectors run along the samples and are summed at the end."""
    lanes = max(current.machine.lanes, ops.NarrowUpdate.MOST_COLUMNS)
    gradients = Pointer.on_stack(TILE_ROWS * lanes)
    for r in range(TILE_ROWS):
        (gradients + r * lanes).store(splat(0, lanes))
    for unit in loop(first, last):
        learner, (begin, size) = Learner(op.weights, step), _block(unit, op.x.columns)
        for offset, rows in row_strips(size):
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
