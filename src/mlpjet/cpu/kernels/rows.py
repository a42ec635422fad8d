"""Moving samples between the caller's rows and feature-major panels."""

from typing import Any

import numpy as np

from mlpjet.cpu.host import CACHE_LINE
from mlpjet.cpu.kernels.common import kernel, samples_in, source_row
from mlpjet.cpu.tracing.control import Variable, loop, when
from mlpjet.cpu.tracing.pointers import transposed_columns
from mlpjet.cpu.tracing.values import FLOAT64, current, splat
from mlpjet.plan import ops


@kernel(ops.Gather)
def gather(op: Any, step: Any, first: Any, last: Any) -> None:
    machine, source, features = current.machine, op.source, op.y.columns
    lanes, group = machine.lanes, 16 // machine.itemsize
    transposable = np.where(source.column_step == 1, features // group * group, 0)
    check = Variable(splat(0, lanes))
    for panel in loop(first, last):
        for lane in loop(0, machine.width, lanes):
            sample, y = panel * machine.width + lane, op.y.at(panel) + lane
            rows = [source.row(source_row(op.order, step, sample + i)) for i in range(lanes)]
            if op.order is not None:
                _prefetch_next_batch(op, step, sample)
            for feature in loop(0, transposable, group):
                for i, column in enumerate(transposed_columns([row + feature for row in rows])):
                    (y + (feature + i) * machine.width).store(column)
                    check.value += column * 0 if op.check is not None else 0
            for feature in loop(transposable, features):
                for i, row in enumerate(rows):
                    y[feature * machine.width + i] = row[feature * source.column_step]
            if op.check is not None:
                for feature in loop(transposable, features):
                    check.value += (y + feature * machine.width).load(lanes) * 0
    if op.check is not None:
        op.check.start[first] += check.value.total().to(FLOAT64)


def _prefetch_next_batch(op: Any, step: Any, sample: Any) -> None:
    """Shuffled rows come from main memory; once the start of one is here, the processor fetches the rest."""
    position = step.start + step.count + sample
    with when(position + current.machine.lanes <= op.order.columns):
        for i in loop(current.machine.lanes):
            row = op.source.row(op.order.start[position + i])
            row.prefetch()
            (row + np.minimum(op.y.columns - 1, CACHE_LINE // current.machine.itemsize)).prefetch()


@kernel(ops.Scatter)
def scatter(op: Any, step: Any, first: Any, last: Any) -> None:
    width = current.machine.width
    for panel in loop(first, last):
        for lane in loop(samples_in(panel, step)):
            row, x = op.target.row(step.start + panel * width + lane), op.x.at(panel) + lane
            for feature in loop(op.x.columns):
                row[feature] = x[feature * width]


def transpose_strip(x: Any, features: Any, y: Any) -> None:
    """y[sample, feature] = x[feature, sample] for up to a panel's width of features."""
    machine = current.machine
    width, lanes, group = machine.width, machine.lanes, 16 // machine.itemsize
    whole = np.minimum(features, width) // lanes * lanes
    for feature in loop(0, whole, lanes):
        for sample in loop(0, width, group):
            rows = [x + (feature + i) * width + sample for i in range(lanes)]
            for i, column in enumerate(transposed_columns(rows)):
                (y + (sample + i) * width + feature).store(column)
    for feature in loop(whole, np.minimum(features, width)):
        for sample in loop(0, width, lanes):
            for i in range(lanes):
                y[(sample + i) * width + feature] = x[feature * width + sample + i]


@kernel(ops.ToRows)
def to_rows(op: Any, step: Any, first: Any, last: Any) -> None:
    width = current.machine.width
    for panel in loop(first, last):
        for feature in loop(0, op.x.columns, width):
            op.y.at(feature // width + 2, panel * width).prefetch(width * width, to_write=True)
            transpose_strip(
                op.x.at(panel, feature), op.x.columns - feature, op.y.at(feature // width, panel * width)
            )
