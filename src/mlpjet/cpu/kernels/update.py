"""Applying gradients. A learned parameter is bound as planes: the weights, then the optimizer's state."""

from typing import Any

import numpy as np

from mlpjet.cpu.host import Machine
from mlpjet.cpu.kernels.common import kernel
from mlpjet.cpu.kernels.tile import TILE_ROWS
from mlpjet.cpu.layout import STRIP
from mlpjet.cpu.tracing.control import Variable, loop
from mlpjet.cpu.tracing.values import FLOAT64, current, splat
from mlpjet.plan import ops
from mlpjet.plan.memory import Table

_UNIT_ROWS = 16


class Learner:
    """Updates the weights of one unit of work, and keeps their share of the L2 penalty."""

    def __init__(self, learning: Any, step: Any) -> None:
        self._learning, self._step = learning, step
        self._planes = range(1 + learning.rule.state_size)
        self._squares = Variable(splat(0, current.machine.lanes))

    def prefetch(self, row: Any, column: Any, lanes: int) -> None:
        """Ask for a tile of weights that are stored in strips, and for their state."""
        for plane in self._planes:
            for offset in range(0, lanes, STRIP):
                cells = self._learning.parameter.cell(row, column + offset, plane)
                cells.prefetch(TILE_ROWS * STRIP, to_write=True)

    def learn(self, row: Any, column: Any, gradients: Any) -> None:
        learning, step, lanes = self._learning, self._step, current.machine.lanes
        for offset in range(0, gradients.lanes, lanes):
            gradient = gradients.pick(range(offset, offset + lanes))
            if offset % STRIP == 0:
                strips = [learning.parameter.cell(row, column + offset, plane) for plane in self._planes]
            places = [strip + offset % STRIP for strip in strips]
            weight, *state = (place.load(lanes) for place in places)
            if learning.penalty is not None:
                self._squares.value += weight * weight
                gradient, weight = gradient + step.l2 * weight, weight - step.decay * weight
            change, *state = learning.rule.change(step, step.rate * learning.pace, gradient, *state)
            for place, value in zip(places, (weight + change, *state), strict=True):
                place.store(value)

    def record_penalty(self, unit: Any) -> None:
        if self._learning.penalty is not None:
            penalty = self._squares.value.total().to(FLOAT64) * (0.5 * self._step.l2)
            self._learning.penalty.start[unit] += penalty * self._step.count


def _units(op: ops.Update, machine: Machine) -> int:
    return -(-op.learning.parameter.rows // _UNIT_ROWS)


@kernel(ops.Update, _units)
def update(op: Any, step: Any, first: Any, last: Any) -> None:
    parameter, lanes = op.learning.parameter, current.machine.lanes
    for unit in loop(first, last):
        learner = Learner(op.learning, step)
        for row in loop(unit * _UNIT_ROWS, np.minimum((unit + 1) * _UNIT_ROWS, parameter.rows)):
            for column in loop(0, parameter.columns, lanes):
                total = Variable(splat(0, lanes))
                for part in loop(1 if op.gradient.kind is Table else step.panels):
                    total.value += (op.gradient.at(part, row) + column).load(lanes)
                if op.gradient.kind is Table:
                    (op.gradient.row(row) + column).store(splat(0, lanes))
                learner.learn(row, column, total.value)
        learner.record_penalty(unit)
