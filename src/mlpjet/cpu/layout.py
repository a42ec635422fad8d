"""Where each value of a buffer or a parameter lies in memory."""

import math
from typing import NamedTuple

import numpy as np

from mlpjet.cpu.host import CACHE_LINE, Machine, vector_bytes
from mlpjet.plan.memory import Batch, Buffer, Indices, Partials, Rows, Squares, Strips, Sums, Table, Totals

STRIP = 16  # columns of a dense layer's weights that are stored together


class Layout(NamedTuple):
    """Sizes and steps in elements. A part is a panel, or for `Rows` a panel-wide strip of features."""

    dtype: str
    size: int
    part_step: int
    row_step: int
    strip_step: int = STRIP


def row_step(columns: int, dtype: str) -> int:
    """Room for whole vectors, in an odd number of cache lines so that rows use all sets of a cache."""
    itemsize = np.dtype(dtype).itemsize
    lanes, line = vector_bytes() // itemsize, CACHE_LINE // itemsize
    vectors = -(-columns // lanes)
    padded = (vectors + (vectors % 4 == 3)) * lanes  # a last strip is 1, 2 or 4 vectors wide
    padded = max(padded, 4)  # a narrow layer's row is updated whole
    return padded if padded <= 2 * line else (-(-padded // line) | 1) * line


def strip_rows(rows: int) -> int:
    """Rows to reserve, so that the same rows of neighbouring strips fall in different sets of a cache."""
    return rows + (6 - rows) % 64 if rows > 64 else rows


def layout_of(buffer: Buffer, machine: Machine, panels: int) -> Layout:
    width, line = machine.width, CACHE_LINE // machine.itemsize
    match buffer:
        case Batch():
            part = buffer.columns * width + line
            return Layout(machine.dtype, panels * part, part, width)
        case Rows():
            part = panels * width * width + line
            return Layout(machine.dtype, -(-buffer.columns // width) * part, part, width)
        case Squares():
            part = buffer.columns * width * width
            return Layout(machine.dtype, panels * part, part, width)
        case Strips():
            strip = strip_rows(buffer.rows) * STRIP
            return Layout(machine.dtype, -(-buffer.columns // STRIP) * strip, 0, STRIP, strip)
        case Table():
            row = row_step(buffer.columns, machine.dtype)
            parts = panels if isinstance(buffer, Partials) else 1
            return Layout(machine.dtype, parts * buffer.rows * row, buffer.rows * row, row)
        case Indices():
            row = row_step(buffer.columns, "int32")
            return Layout("int32", panels * row, row, row)
        case Sums():
            row = row_step(buffer.columns, machine.dtype)
            return Layout("float64", panels * row, row, row)
    assert isinstance(buffer, Totals)
    return Layout("float64", buffer.columns, 0, 1)


def aligned_copy(array: np.ndarray) -> np.ndarray:
    """Weights that start on a cache line are read a fifth faster by a prediction of one row."""
    copy = aligned_zeros(array.shape, array.dtype)
    copy[...] = array
    return copy


def aligned_zeros(shape: tuple[int, ...], dtype: str | np.dtype) -> np.ndarray:
    """A C-contiguous array that starts on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)
