"""Data that is too large for memory: where that begins, and copies of memory-mapped arrays kept on disk."""

import math
import mmap
import os
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np

_LARGE_BYTES = 2**29
_CHUNK_BYTES = 2**24


def is_large(n_bytes: float) -> bool:
    """Whether data of this size is worked on a part at a time. A table in memory takes several times it."""
    from mlpjet.cpu.host import memory_limit

    given = os.environ.get("MLPJET_LARGE_BYTES")
    if given and not given.isdecimal():
        raise ValueError(f"MLPJET_LARGE_BYTES must be a whole number of bytes, not {given!r}.")
    return n_bytes > (int(given) if given else min(_LARGE_BYTES, memory_limit() / 16))


def is_large_mapped(array: Any) -> bool:
    """Whether this is a large memory-mapped array, or a large view of one."""
    owner = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return isinstance(owner, mmap.mmap) and is_large(array.nbytes)


def empty_beside(source: np.ndarray, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Room for something made from `source`: a nameless temporary file if that is large and mapped."""
    if not is_large_mapped(source) or not math.prod(shape):
        return np.empty(shape, dtype)
    with tempfile.TemporaryFile() as file:
        if hasattr(os, "posix_fallocate"):  # or a full disk would kill the process at a later write
            os.posix_fallocate(file.fileno(), 0, math.prod(shape) * np.dtype(dtype).itemsize)
        return np.asarray(np.memmap(file, dtype, "w+", shape=shape))


def converted(array: np.ndarray, convert: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`convert(array)`, where `convert` treats each row alone and may return its argument."""
    if not is_large_mapped(array):
        return convert(array)
    first = convert(array[:2])
    if np.may_share_memory(first, array):
        return convert(array)
    return _filled(array, len(array), first, lambda rows: convert(array[rows]))


def taken(array: Any, rows: np.ndarray) -> Any:
    """`array[rows]`."""
    if not is_large_mapped(array):
        return array[rows]
    return _filled(array, len(rows), array[:1], lambda some: array[rows[some]])


def _filled(
    source: np.ndarray, n_rows: int, like: np.ndarray, make: Callable[[slice], np.ndarray]
) -> np.ndarray:
    result = empty_beside(source, (n_rows, *like.shape[1:]), like.dtype)
    step = max(1, _CHUNK_BYTES // source[:1].nbytes)
    for start in range(0, n_rows, step):
        result[start : start + step] = make(slice(start, start + step))
    return result
