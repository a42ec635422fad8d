"""Augmentation: each lane samples its own image through its own random map."""

import itertools
from typing import Any

import numpy as np

from mlpjet.cpu.kernels.common import kernel
from mlpjet.cpu.tracing.control import loop
from mlpjet.cpu.tracing.functions import Noise
from mlpjet.cpu.tracing.pointers import Pointer
from mlpjet.cpu.tracing.values import INT32, current, lane_numbers
from mlpjet.plan import ops

_KNOTS = 5  # the elastic field is random at this many points along each side, and smooth in between


def _between_knots(position: Any, length: Any) -> tuple[Any, Any]:
    """The knot before a pixel, and the eased share of the way to the next."""
    along = (position + 0.5) * ((_KNOTS - 1.0) / length)
    share = along - np.floor(along)
    return along.to(INT32), share * share * (3 - 2 * share)


def _mix(first: Any, second: Any, share: Any) -> Any:
    return first + (second - first) * share


@kernel(ops.Warp)
def warp(op: Any, step: Any, first: Any, last: Any) -> None:
    width = current.machine.width
    field = [Pointer.on_stack(_KNOTS * _KNOTS * width) for _ in "yx"]
    line = [Pointer.on_stack(_KNOTS * width) for _ in "yx"]
    middle = (op.height - 1) * 0.5, (op.width - 1) * 0.5
    for panel in loop(first, last):
        noise, draws = Noise(step.seed, op.salt, panel), itertools.count(2 * _KNOTS * _KNOTS)

        def up_to(limit: Any, draw: Any = None) -> Any:
            return (2 * noise.uniform(next(draws) if draw is None else draw) - 1) * (limit * step.noise)

        angle, zoom = up_to(op.rotation), [np.exp(up_to(op.scale)) for _ in "yx"]
        mirror = np.where(noise.uniform(next(draws)) < op.flip * step.noise, -1.0, 1.0)
        shift = [
            np.floor(up_to(op.shift + 0.499) + 0.5) if op.whole_pixels else up_to(op.shift) for _ in "yx"
        ]
        down = np.cos(angle) * zoom[0], np.sin(angle) * zoom[0]
        across = -np.sin(angle) * zoom[1] * mirror, np.cos(angle) * zoom[1] * mirror
        for knot in loop(_KNOTS * _KNOTS):
            for axis in 0, 1:
                (field[axis] + knot * width).store(up_to(op.elastic, 2 * knot + axis))
        for y in loop(op.height):
            above, share = _between_knots(y, op.height)
            for knot in loop(_KNOTS):
                for axis in 0, 1:
                    upper = field[axis] + (above * _KNOTS + knot) * width
                    start = middle[axis] + shift[axis] + (y - middle[0]) * down[axis]
                    (line[axis] + knot * width).store(
                        start + _mix(upper.load(), (upper + _KNOTS * width).load(), share)
                    )
            for x in loop(op.width):
                left, share = _between_knots(x, op.width)
                knots = [each + left * width for each in line]
                place = [
                    _mix(knots[axis].load(), (knots[axis] + width).load(), share)
                    + (x - middle[1]) * across[axis]
                    for axis in (0, 1)
                ]
                _sample(op, panel, y * op.width + x, *place)


def _sample(op: Any, panel: Any, pixel: Any, y: Any, x: Any) -> None:
    """Read between four pixels; beyond the edge, the edge repeats."""
    width, channels = current.machine.width, op.x.columns // (op.height * op.width)
    y, x = np.clip(y, 0.0, op.height - 1), np.clip(x, 0.0, op.width - 1)
    top, left = (
        np.minimum(np.floor(y), np.maximum(op.height - 2, 0)),
        np.minimum(np.floor(x), np.maximum(op.width - 2, 0)),
    )
    offsets = (top * op.width + left).to(INT32) * (channels * width) + lane_numbers()
    right = np.minimum(op.width - 1, 1) * channels * width
    below = np.minimum(op.height - 1, 1) * op.width * channels * width
    for channel in loop(channels):
        image = op.x.at(panel, channel)
        if op.whole_pixels:
            op.y[panel, pixel * channels + channel] = image.gather(
                offsets + (y - top + 0.5).to(INT32) * below + (x - left + 0.5).to(INT32) * right
            )
        else:
            rows = [
                _mix(row.gather(offsets), (row + right).gather(offsets), x - left)
                for row in (image, image + below)
            ]
            op.y[panel, pixel * channels + channel] = _mix(rows[0], rows[1], y - top)
