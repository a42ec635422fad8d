"""Dense layers a sample at a time, with vectors along the features, so that zeros can be left out."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from mlpjet.cpu.host import Machine
from mlpjet.cpu.kernels.common import kernel, samples_in, source_row
from mlpjet.cpu.kernels.dense_update import column_sums
from mlpjet.cpu.kernels.update import Learner
from mlpjet.cpu.tracing.control import Variable, loop, when
from mlpjet.cpu.tracing.pointers import Pointer, View
from mlpjet.cpu.tracing.values import INT64, current, splat
from mlpjet.plan import ops

_BLOCK = 2048  # inputs or outputs that are on the stack at a time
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


def _weighted_rows(op: Any, y: Pointer, terms: Any) -> None:
    """y = bias + the sum of value * weights[k] over the (k, value) that `terms()` yields.

    This is bound by reading the weights, so each row of them is read in order, into sums on the stack.
    """
    machine, sums = current.machine, Pointer.on_stack(_BLOCK + current.machine.width)
    for begin in loop(0, op.y.columns, _BLOCK):
        count = np.minimum(op.y.columns - begin, _BLOCK)
        whole, bias = count // machine.width * machine.width, op.bias.start + begin

        def vectors(row: Pointer) -> Iterator[tuple[Pointer, Any]]:
            for column in loop(0, whole, machine.width):
                yield sums + column, (row + column).load()
            for column in loop(whole, count, machine.lanes):
                yield sums + column, (row + column).load_first(count - column, machine.lanes)

        for total, vector in vectors(bias):
            total.store(vector)
        for k, value in terms():
            for total, vector in vectors(op.weights.row(k) + begin):
                total.store(total.load(vector.lanes) + value * vector)
        for column in loop(count):
            y[(begin + column) * machine.width] = sums[column]


def _non_zeros(x: Pointer, count: Any) -> Iterator[tuple[Any, Any]]:
    """Listing them first avoids a branch that the processor could not predict."""
    width, listed = current.machine.width, Pointer.on_stack(_BLOCK, INT64)
    for begin in loop(0, count, _BLOCK):
        found = Variable(0)
        for k in loop(begin, np.minimum(begin + _BLOCK, count)):
            listed[found.value] = k
            found.value += np.where(x[k * width] == 0, 0, 1)
        for i in loop(found.value):
            yield listed[i], x[listed[i] * width]


@kernel(ops.DenseByRow)
def dense_by_row(op: Any, step: Any, first: Any, last: Any) -> None:
    width = current.machine.width
    for panel in loop(first, last):
        for lane in loop(samples_in(panel, step) if isinstance(op.x, View) else width):
            if isinstance(op.x, View):
                terms = partial(_non_zeros, op.x.at(panel) + lane, op.x.columns)
            else:
                terms = partial(_entries, op.x, source_row(op.order, step, panel * width + lane))
            _weighted_rows(op, op.y.at(panel) + lane, terms)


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
        for column in loop(0, weights.columns, machine.lanes):
            dy = op.dy.at(column // machine.width) + column % machine.width
            Learner(op.bias, step).learn(0, column, column_sums(dy, step.count, machine.lanes))
