"""Max and average pooling."""

import math
from typing import Any

import numpy as np

from mlpjet.cpu.kernels.common import kernel, put
from mlpjet.cpu.kernels.windows import covering, positions
from mlpjet.cpu.tracing.control import Variable, loop
from mlpjet.cpu.tracing.values import splat
from mlpjet.plan import ops


@kernel(ops.Pool)
def pool(op: Any, step: Any, first: Any, last: Any) -> None:
    window, channels = op.window, op.window.channels
    share = 1.0 / (window.size_y * window.size_x)
    for panel, y, x in positions(window.out_height, window.out_width, first, last):
        corner = (y * window.stride_y * window.width + x * window.stride_x) * channels
        for channel in loop(channels):
            result, choice = Variable(splat(-math.inf if op.largest else 0)), Variable(splat(0))
            for i in loop(window.size_y):
                for j in loop(window.size_x):
                    value = op.x[panel, corner + (i * window.width + j) * channels + channel]
                    choice.value = np.where(value > result.value, splat(i * window.size_x + j), choice.value)
                    result.value = np.maximum(value, result.value) if op.largest else result.value + value
            place = panel, (y * window.out_width + x) * channels + channel
            op.y[place] = result.value if op.largest else result.value * share
            if op.choice is not None:
                op.choice[place] = choice.value


@kernel(ops.PoolBackward)
def pool_backward(op: Any, step: Any, first: Any, last: Any) -> None:
    window, channels = op.window, op.window.channels
    share = 1.0 / (window.size_y * window.size_x)
    for panel, y, x in positions(window.height, window.width, first, last):
        windows = covering(window, y, x)
        for channel in loop(channels):
            total = Variable(splat(0))
            for position, offset in windows():
                place = panel, position * channels + channel
                dy = op.dy[place]
                total.value += (
                    dy * share if op.choice is None else np.where(op.choice[place] == offset, dy, 0.0)
                )
            put(op.dx, (panel, (y * window.width + x) * channels + channel), total.value, op.sloped)
