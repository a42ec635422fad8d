"""Rounding the operands of a product to bfloat16, in pairs along the axis that the product sums over."""

from typing import Any

import numpy as np

from mlpjet.cpu.host import Machine
from mlpjet.cpu.kernels.common import every_feature, kernel
from mlpjet.cpu.layout import STRIP
from mlpjet.cpu.tracing.control import loop
from mlpjet.cpu.tracing.pairs import paired, paired_neighbours
from mlpjet.plan import ops


def _pair_of_rows(load: Any, pair: Any, rows: Any) -> Any:
    """An odd last row is paired with zeros."""
    second = load(np.minimum(2 * pair + 1, rows - 1))
    return paired(load(2 * pair), np.where(2 * pair + 1 < rows, second, 0.0))


@kernel(ops.PairFeatures)
def pair_features(op: Any, step: Any, first: Any, last: Any) -> None:
    for panel, pair in every_feature(op.y, first, last):
        op.y[panel, pair] = _pair_of_rows(lambda feature: op.x[panel, feature], pair, op.x.columns)


@kernel(ops.PairSamples)
def pair_samples(op: Any, step: Any, first: Any, last: Any) -> None:
    """The second half of each panel is never written, and so stays zero."""
    for place in every_feature(op.x, first, last):
        op.y[place] = paired_neighbours(op.x[place])


def _strips(op: ops.PairWeights, machine: Machine) -> int:
    return -(-op.weights.columns // STRIP)


@kernel(ops.PairWeights, _strips)
def pair_weights(op: Any, step: Any, first: Any, last: Any) -> None:
    for column in loop(first * STRIP, last * STRIP, STRIP):

        def row(number: Any) -> Any:
            return op.weights.cell(number, column).load(STRIP)

        for pair in loop(op.by_inputs.rows):
            op.by_inputs.cell(pair, column).store(_pair_of_rows(row, pair, op.weights.rows))
        if op.by_outputs is not None:
            for number in loop(op.weights.rows):
                op.by_outputs.cell(number, column // 2).store(paired_neighbours(row(number)))
