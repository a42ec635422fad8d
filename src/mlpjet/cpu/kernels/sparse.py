"""Dense layers a sample at a time, with vectors along the features, so that zeros can be left out."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mlpjet.cpu.host import Machine
from mlpjet.cpu.kernels.common import kernel, samples_in, source_row
from mlpjet.cpu.kernels.update import Learner, learn_bias
from mlpjet.cpu.tracing.control import Variable, loop, when
from mlpjet.cpu.tracing.pointers import Pointer, View
from mlpjet.cpu.tracing.values import INT64, current, splat
from mlpjet.plan import ops

_ROW_VECTORS = 8
_BLOCK = 1024  # inputs whose non-zeros are listed at a time
_UNIT_ROWS = 64


def _entries(x: Any, row: Any) -> Iterator[tuple[Any, Any]]:
    """The (column, value) pairs of one row of a CSR matrix."""
    for entry in loop(x.starts.start[row], x.starts.start[row + 1]):
        yield x.columns.start[entry], x.values.start[entry]


@kernel(ops.GatherSparse)
def gather_sparse(op: Any, step: Any, first: Any, last: Any) -> None:
    width = current.machine.width
    for panel in loop(first, last):
        for feature in loop(op.y.columns):
            op.y[panel, feature] = 0
        for lane in loop(width):
            for feature, value in _entries(op.source, source_row(op.order, step, panel * width + lane)):
                op.y.at(panel, feature)[lane] += value


def _add_weighted_rows(op: Any, y: Pointer, start: Any, terms: Any) -> None:
    """y[n] = start(n) + the sum of value * weights[k, n] over the (k, value) that `terms()` yields."""
    machine, outputs = current.machine, op.y.columns
    wide = _ROW_VECTORS * machine.lanes
    whole, staged = outputs // wide * wide, Pointer.on_stack(wide)
    for lanes, begin, end in (wide, 0, whole), (machine.lanes, whole, outputs):
        for column in loop(begin, end, lanes):
            count = np.minimum(end - column, lanes)
            for i in loop(count):
                staged[i] = start(column + i)
            total = Variable(staged.load(lanes))
            for k, value in terms():
                row = op.weights.row(k) + column
                total.value += value * (row.load(lanes) if lanes == wide else row.load_first(count, lanes))
            staged.store(total.value)
            for i in loop(count):
                y[(column + i) * machine.width] = staged[i]


@kernel(ops.DenseByRow)
def dense_by_row(op: Any, step: Any, first: Any, last: Any) -> None:
    width = current.machine.width
    for panel in loop(first, last):
        for lane in loop(samples_in(panel, step) if isinstance(op.x, View) else width):
            y = op.y.at(panel) + lane
            if isinstance(op.x, View):
                _dense_row(op, op.x.at(panel) + lane, y)
            else:
                row = source_row(op.order, step, panel * width + lane)
                _add_weighted_rows(op, y, lambda n: op.bias.start[n], lambda: _entries(op.x, row))


def _dense_row(op: Any, x: Pointer, y: Pointer) -> None:
    """One row is bound by reading the weights, so it pays to list the inputs that are not zero."""
    width, listed = current.machine.width, Pointer.on_stack(_BLOCK, INT64)
    for begin in loop(0, op.x.columns, _BLOCK):
        count = Variable(0)
        for k in loop(begin, np.minimum(begin + _BLOCK, op.x.columns)):
            listed[count.value] = k
            count.value += np.where(x[k * width] == 0, 0, 1)

        def terms() -> Iterator[tuple[Any, Any]]:
            for i in loop(count.value):
                yield listed[i], x[listed[i] * width]

        _add_weighted_rows(op, y, lambda n: np.where(begin == 0, op.bias.start[n], y[n * width]), terms)


def _units(op: ops.SparseUpdate, machine: Machine) -> int:
    return -(-op.weights.parameter.rows // _UNIT_ROWS)


@kernel(ops.SparseUpdate, _units)
def sparse_update(op: Any, step: Any, first: Any, last: Any) -> None:
    """Every weight moves, as momentum demands, but only the rows of the batch's non-zeros have a gradient."""
    machine, weights, touched = current.machine, op.weights.parameter, op.touched.start
    begin, end = first * _UNIT_ROWS, np.minimum(last * _UNIT_ROWS, weights.rows)
    for sample in loop(step.count):
        for row, value in _entries(op.x, source_row(op.order, step, sample)):
            with when((row >= begin) & (row < end)):
                touched[row] = 1
                for column in loop(0, weights.columns, machine.lanes):
                    dy = op.dy.at(column // machine.width, sample) + column % machine.width
                    total = op.gradient.row(row) + column
                    total.store(total.load(machine.lanes) + value * dy.load(machine.lanes))
    for unit in loop(first, last):
        learner = Learner(op.weights, step)
        for row in loop(unit * _UNIT_ROWS, np.minimum((unit + 1) * _UNIT_ROWS, end)):
            has_gradient = touched[row] > 0
            for column in loop(0, weights.columns, machine.lanes):
                gradient = Variable(splat(0, machine.lanes))
                with when(has_gradient):
                    gradient.value = (op.gradient.row(row) + column).load(machine.lanes)
                    (op.gradient.row(row) + column).store(splat(0, machine.lanes))
                learner.learn(row, column, gradient.value)
            touched[row] = 0
        learner.record_penalty(unit)
    with when(first == 0):
        learn_bias(op, step, 0, weights.columns)
