"""The table of kernels, and the small pieces that many of them share.

A kernel `trace(op, step, first, last)` does the units of work from `first` up to `last`. A unit is a panel
of samples unless the kernel counts its own. Lanes past the end of a short batch repeat its last row, and
their gradient is zero.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from mlpjet.cpu.host import Machine
from mlpjet.cpu.tracing.control import loop
from mlpjet.cpu.tracing.pointers import View
from mlpjet.cpu.tracing.values import current, lane_numbers, splat
from mlpjet.plan.ops import Op

Trace = Callable[[Any, Any, Any, Any], None]


class Kernel(NamedTuple):
    trace: Trace
    units: Callable[[Any, Machine], int] | None


KERNELS: dict[type[Op], Kernel] = {}


def kernel(kind: type[Op], units: Callable[[Any, Machine], int] | None = None) -> Callable[[Trace], Trace]:
    def register(trace: Trace) -> Trace:
        KERNELS[kind] = Kernel(trace, units)
        return trace

    return register


def every_feature(view: View, first: Any, last: Any) -> Iterator[tuple[Any, Any]]:
    for panel in loop(first, last):
        for feature in loop(view.columns):
            yield panel, feature


def put(target: View, place: tuple[Any, Any], value: Any, sloped: bool) -> None:
    """Write a gradient, through the slope that waits in its place if there is one."""
    target[place] = value * target[place] if sloped else value


def put_activation(op: Any, place: tuple[Any, Any], z: Any, sloped: bool = False) -> None:
    y = splat(op.activation.value(z))
    op.y[place] = y
    if op.slope is not None:
        put(op.slope, place, splat(op.activation.slope(z, y)), sloped)


def is_short(activation: Any) -> bool:
    return activation.name in ("identity", "relu")


def samples_in(panel: Any, step: Any) -> Any:
    width = current.machine.width
    return np.minimum(step.count - panel * width, width)


def real_lanes(panel: Any, step: Any) -> Any:
    """1 for each lane that holds a sample, 0 for padding."""
    return np.where(lane_numbers() < samples_in(panel, step), 1.0, 0.0)


def source_row(order: View | None, step: Any, sample: Any) -> Any:
    """The row of the caller's data that is this sample of the batch."""
    position = step.start + np.minimum(sample, step.count - 1)
    return position if order is None else order.start[position]
