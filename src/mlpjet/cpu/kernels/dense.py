"""The products of a dense layer."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mlpjet.cpu.host import CACHE_LINE, Machine
from mlpjet.cpu.kernels.common import kernel, put, put_activation, samples_in
from mlpjet.cpu.kernels.tile import TILE_ROWS, lanes_covering, product, row_strips
from mlpjet.cpu.kernels.update import Learner, learn_bias
from mlpjet.cpu.tracing.control import loop, when
from mlpjet.cpu.tracing.pointers import Pointer, View
from mlpjet.cpu.tracing.values import current, splat
from mlpjet.plan import ops

_INPUT_BYTES_IN_CACHE = 256 * 1024  # half of a small second-level cache
_UPDATE_COLUMNS = 128


def _tiles(x: View, outputs: Any, first: Any, last: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Yield (panel, first output, outputs) so that a strip of weights serves as many panels as stay cached."""
    machine = current.machine
    fitting = np.maximum(_INPUT_BYTES_IN_CACHE // (x.columns * machine.width * machine.itemsize), 2)
    groups = (last - first + fitting - 1) // fitting
    group = (last - first + groups - 1) // groups
    for begin in loop(first, last, group):
        for output, rows in row_strips(outputs):
            for panel in loop(begin, np.minimum(begin + group, last)):
                yield panel, output, rows


def weight_terms(
    x: Pointer, depth: Any, weights: Pointer, step: Any, row_step: Any, ahead: Any = None
) -> Any:
    """The terms weights[k * step + r * row_step] * x[k] for k below `depth`, prefetching `ahead` of them."""
    for k in loop(depth):
        factors = weights + k * step
        if ahead is not None:
            (factors + ahead).prefetch(near=False)
        yield (lambda r, factors=factors: factors[r * row_step]), (x + k * current.machine.width).load()


@kernel(ops.Dense)
def dense(op: Any, step: Any, first: Any, last: Any) -> None:
    weights, ahead = op.weights, CACHE_LINE // current.machine.itemsize + TILE_ROWS
    for panel, output, rows in _tiles(op.x, op.y.columns, first, last):

        def terms() -> Any:
            return weight_terms(
                op.x.at(panel), op.x.columns, weights.start + output, weights.row_step, 1, ahead
            )

        for r, z in product(rows, terms, lambda r: splat(op.bias.start[output + r])):
            put_activation(op, (panel, output + r), z)


@kernel(ops.DenseBackward)
def dense_backward(op: Any, step: Any, first: Any, last: Any) -> None:
    weights = op.weights
    for panel, feature, rows in _tiles(op.dy, op.dx.columns, first, last):

        def terms() -> Any:
            return weight_terms(op.dy.at(panel), op.dy.columns, weights.row(feature), 1, weights.row_step)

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
    return -(-op.x.columns // TILE_ROWS) * -(-op.dy.columns // _UPDATE_COLUMNS)


@kernel(ops.DenseUpdate, _update_units)
def dense_update(op: Any, step: Any, first: Any, last: Any) -> None:
    """A unit is a strip of rows within a block of columns, whose share of dy stays cached."""
    width, strips = current.machine.width, (op.x.columns + TILE_ROWS - 1) // TILE_ROWS
    for unit in loop(first, last):
        row, begin = unit % strips * TILE_ROWS, unit // strips * _UPDATE_COLUMNS
        rows, end = (
            np.minimum(op.x.columns - row, TILE_ROWS),
            np.minimum(begin + _UPDATE_COLUMNS, op.dy.columns),
        )
        learner = Learner(op.weights, step)
        for column in loop(begin, end, width):
            for r in loop(rows):
                learner.prefetch(row + r, column)
            for lanes in lanes_covering(end - column):

                def terms() -> Any:
                    for panel in loop(step.panels):
                        x, dy = op.x.at(panel, row), op.dy.at(column // width, panel * width)
                        yield from sample_terms(x, dy, samples_in(panel, step), lanes, lambda r: r * width)

                for r, gradient in product(rows, terms, lambda r: splat(0, lanes)):
                    learner.learn(row + r, column, gradient)
        learner.record_penalty(unit)
        with when(row == 0):
            learn_bias(op, step, begin, end)
