"""Convolutions on the register tile. A row of a window is one run of features, so nothing is unfolded."""

from typing import Any

import numpy as np

from mlpjet.cpu.kernels.common import is_short, kernel, put, put_activation
from mlpjet.cpu.kernels.dense import weight_terms
from mlpjet.cpu.kernels.dense_update import column_sums, sample_terms
from mlpjet.cpu.kernels.rows import transpose_strip
from mlpjet.cpu.kernels.tile import TILE_ROWS, lanes_covering, product, row_strips
from mlpjet.cpu.kernels.windows import covering, inside, positions
from mlpjet.cpu.tracing.control import loop
from mlpjet.cpu.tracing.values import current, splat
from mlpjet.plan import ops


@kernel(ops.Convolve)
def convolve(op: Any, step: Any, first: Any, last: Any) -> None:
    window, weights, filters = op.window, op.weights, op.weights.columns
    short = is_short(op.activation)
    for panel, y, x in positions(window.out_height, window.out_width, first, last):
        (top, first_y, end_y), (left, first_x, end_x) = inside(window, y, x)
        for output, rows in row_strips(filters):

            def terms() -> Any:
                for i in loop(first_y, end_y):
                    pixels = op.x.at(panel, ((top + i) * window.width + left + first_x) * window.channels)
                    factors = weights.row((i * window.size_x + first_x) * window.channels) + output
                    yield from weight_terms(
                        pixels, (end_x - first_x) * window.channels, factors, weights.row_step, 1
                    )

            for r, z in product(rows, terms, lambda r: splat(op.bias.start[output + r]), short_finish=short):
                put_activation(op, (panel, (y * window.out_width + x) * filters + output + r), z)


@kernel(ops.ConvolveBackward)
def convolve_backward(op: Any, step: Any, first: Any, last: Any) -> None:
    window, weights, filters = op.window, op.weights, op.weights.columns
    for panel, y, x in positions(window.height, window.width, first, last):
        windows = covering(window, y, x)
        for channel, rows in row_strips(window.channels):

            def terms() -> Any:
                for position, offset in windows():
                    dy, factors = (
                        op.dy.at(panel, position * filters),
                        weights.row(offset * window.channels + channel),
                    )
                    yield from weight_terms(dy, filters, factors, 1, weights.row_step)

            for r, gradient in product(rows, terms, lambda r: splat(0), short_finish=True):
                put(
                    op.dx,
                    (panel, (y * window.width + x) * window.channels + channel + r),
                    gradient,
                    op.sloped,
                )


@kernel(ops.ConvolveGradient)
def convolve_gradient(op: Any, step: Any, first: Any, last: Any) -> None:
    """Takes a row of outputs and a strip of filters at a time, whose transposed gradient stays cached."""
    window, width, filters = op.window, current.machine.width, op.weights.columns
    for panel in loop(first, last):
        transposed = op.scratch.at(panel)
        for y in loop(window.out_height):
            for column in loop(0, filters, width):
                for x in loop(window.out_width):
                    dy = op.dy.at(panel, (y * window.out_width + x) * filters + column)
                    transpose_strip(dy, filters - column, transposed + x * width * width)
                for lanes in lanes_covering(filters - column):
                    _add_row_of_outputs(op, panel, y, column, lanes)


def _add_row_of_outputs(op: Any, panel: Any, y: Any, column: Any, lanes: int) -> None:
    window, width, transposed = op.window, current.machine.width, op.scratch.at(panel)
    run, image_row = window.size_x * window.channels, (window.width + 2 * window.pad_x) * window.channels
    pixels = op.x.at(panel, y * window.stride_y * image_row)

    def so_far(place: Any) -> Any:
        return np.where(y == 0, 0.0, (place + column).load(lanes))

    for row, rows in row_strips(op.weights.rows):
        offsets = [((row + r) // run * image_row + (row + r) % run) * width for r in range(TILE_ROWS)]

        def terms() -> Any:
            for x in loop(window.out_width):
                corner = pixels + x * window.stride_x * window.channels * width
                yield from sample_terms(
                    corner, transposed + x * width * width, width, lanes, offsets.__getitem__
                )

        for r, gradient in product(rows, terms, lambda r: so_far(op.weights.at(panel, row + r))):
            (op.weights.at(panel, row + r) + column).store(gradient)
    sums = column_sums(transposed, window.out_width * width, lanes)
    (op.bias.at(panel) + column).store(so_far(op.bias.at(panel)) + sums)


@kernel(ops.Pad)
def pad(op: Any, step: Any, first: Any, last: Any) -> None:
    """The border is never written, and so stays zero."""
    window = op.window
    run = window.width * window.channels
    for panel in loop(first, last):
        for y in loop(window.height):
            start = ((y + window.pad_y) * (window.width + 2 * window.pad_x) + window.pad_x) * window.channels
            for feature in loop(run):
                op.y[panel, start + feature] = op.x[panel, y * run + feature]
