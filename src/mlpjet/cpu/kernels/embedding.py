"""Embeddings of numbers and categories. Each sample reads its own row of a table, a few values wide."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mlpjet.cpu.host import Machine
from mlpjet.cpu.kernels.common import kernel, samples_in
from mlpjet.cpu.tracing.control import loop, when
from mlpjet.cpu.tracing.functions import Noise
from mlpjet.cpu.tracing.pointers import Pointer
from mlpjet.cpu.tracing.values import INT32, INT64, as_value, current
from mlpjet.plan import ops


def _one_unit(op: ops.Op, machine: Machine) -> int:
    return 1


def _column_vectors(columns: Any) -> Iterator[tuple[Any, int]]:
    for column in loop(0, columns, current.machine.lanes):
        yield column, current.machine.lanes


@kernel(ops.RunningSum, _one_unit)
def running_sum(op: Any, step: Any, first: Any, last: Any) -> None:
    for row in loop(op.rises.rows):
        for column, lanes in _column_vectors(op.rises.columns):
            rise = (op.rises.row(row) + column).load_first(op.rises.columns - column, lanes)
            (op.knots.row(row + 1) + column).store((op.knots.row(row) + column).load(lanes) + rise)


def _locate(op: Any, panel: Any, number: Any, row_step: Any) -> tuple[Any, Any]:
    """The offset of the knot below each sample's value, and the share of the way to the next knot."""
    curves = op.curves
    along = (op.x[panel, number] + curves.span) * (0.5 * curves.bins / curves.span)
    along = np.where(along > 0, np.minimum(along, curves.bins), 0.0)  # NaN must not become an address
    below = np.minimum(np.floor(along), curves.bins - 1)
    return below.to(INT32) * row_step, along - below


@kernel(ops.Interpolate)
def interpolate(op: Any, step: Any, first: Any, last: Any) -> None:
    curves, knots = op.curves, op.knots
    for panel in loop(first, last):
        for number in loop(curves.count):
            offsets, share = _locate(op, panel, number, knots.row_step)
            for curve in loop(number * curves.width, (number + 1) * curves.width):
                low, high = ((knots.row(row) + curve).gather(offsets) for row in (0, 1))
                op.y[panel, curves.y_start + curve] = low + (high - low) * share


@kernel(ops.InterpolateGradient, _one_unit)
def interpolate_gradient(op: Any, step: Any, first: Any, last: Any) -> None:
    """Sums the gradient of each knot but the first; a rise then gets that of all the knots after it."""
    curves, table, width = op.curves, op.gradient, current.machine.width
    offsets, shares = Pointer.on_stack(width, INT32), Pointer.on_stack(width)
    for panel in loop(step.panels):
        for number in loop(curves.count):
            for place, vector in zip(
                (offsets, shares), _locate(op, panel, number, table.row_step), strict=True
            ):
                place.store(vector)
            for lane in loop(samples_in(panel, step)):
                offset, share = offsets[lane].to(INT64), shares[lane]
                below, has_below = np.maximum(offset - table.row_step, 0), offset > 0
                rest = np.where(has_below, 1 - share, 0.0)
                for curve in loop(number * curves.width, (number + 1) * curves.width):
                    dy = op.dy.at(panel, curves.y_start + curve)[lane]
                    table.start[below + curve] += dy * rest
                    table.start[offset + curve] += dy * share
    for later in loop(1, curves.bins):
        row = curves.bins - 1 - later
        for column, lanes in _column_vectors(table.columns):
            here = table.row(row) + column
            here.store(here.load(lanes) + (table.row(row + 1) + column).load(lanes))


def _rows_picked(op: Any, step: Any, panel: Any) -> tuple[Any, Any]:
    """Each sample's row of the table, and whether it has one."""
    codes, code = op.codes, op.x[panel, op.codes.column]
    kept = Noise(step.seed, codes.salt, panel).uniform(0) >= codes.dropout * step.noise
    found = (code >= 0) & (code < codes.levels) & kept
    return as_value(np.where(found, code, 0.0), INT32) + codes.first_row, found


@kernel(ops.Lookup)
def lookup(op: Any, step: Any, first: Any, last: Any) -> None:
    for panel in loop(first, last):
        rows, found = _rows_picked(op, step, panel)
        for column in loop(op.table.columns):
            values = (op.table.start + column).gather(rows * op.table.row_step)
            op.y[panel, op.codes.y_start + column] = np.where(found, values, 0.0)


@kernel(ops.LookupGradient, _one_unit)
def lookup_gradient(op: Any, step: Any, first: Any, last: Any) -> None:
    picked = Pointer.on_stack(current.machine.width, INT32)
    for panel in loop(step.panels):
        rows, found = _rows_picked(op, step, panel)
        picked.store(np.where(found, rows, -1))
        for lane in loop(samples_in(panel, step)):
            with when(picked[lane] >= 0):
                row = op.gradient.row(picked[lane])
                for column in loop(op.gradient.columns):
                    row[column] += op.dy.at(panel, op.codes.y_start + column)[lane]
