"""Walking over images and the windows that slide across them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mlpjet.cpu.tracing.control import loop


def positions(height: Any, width: Any, first: Any, last: Any) -> Iterator[tuple[Any, Any, Any]]:
    for panel in loop(first, last):
        for y in loop(height):
            for x in loop(width):
                yield panel, y, x


def inside(window: Any, y: Any, x: Any) -> list[tuple[Any, Any, Any]]:
    """For output (y, x), along each axis: where the window starts, and its range of offsets in the image."""
    spans = []
    for start, size, length in (
        (y * window.stride_y - window.pad_y, window.size_y, window.height),
        (x * window.stride_x - window.pad_x, window.size_x, window.width),
    ):
        spans.append((start, np.maximum(-start, 0), np.minimum(length - start, size)))
    return spans


def covering(window: Any, y: Any, x: Any) -> Any:
    """A function that loops over the windows holding input (y, x): their position, and its offset in them."""
    y, x = y + window.pad_y, x + window.pad_x

    def outputs(at: Any, size: Any, stride: Any, length: Any) -> tuple[Any, Any]:
        return np.maximum(at - size + stride, 0) // stride, np.minimum(at // stride + 1, length)

    rows = outputs(y, window.size_y, window.stride_y, window.out_height)
    columns = outputs(x, window.size_x, window.stride_x, window.out_width)

    def windows() -> Iterator[tuple[Any, Any]]:
        for i in loop(*rows):
            for j in loop(*columns):
                offset = (y - i * window.stride_y) * window.size_x + x - j * window.stride_x
                yield i * window.out_width + j, offset

    return windows
