"""Checks the caller's arrays, and presents them to a plan without copying what need not be copied."""

import math
import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mlpjet.mapped import converted
from mlpjet.plan.memory import Array, SparseInput

_READ_DIRECTLY = tuple(map(np.dtype, ("float32", "float64", "uint8", "int64")))
_NAMES = {dtype: dtype.name for dtype in (*_READ_DIRECTLY, np.dtype("int32"))}  # dtype.name is slow
_SPARSE_DENSITY = 0.1  # above this, the tile on zeros is faster than skipping them


@dataclass
class Inputs:
    """`matrix` has a row for each sample; it is a NumPy array or a CSR matrix."""

    matrix: Any
    shape: tuple[int, ...]  # of one sample

    def __len__(self) -> int:
        return self.matrix.shape[0]

    @property
    def source(self) -> Array | SparseInput:
        names = [Array(name, _NAMES[array.dtype]) for name, array in self._arrays().items()]
        return names[0] if len(names) == 1 else SparseInput(*names)

    @cached_property
    def mostly_zeros(self) -> bool:
        """Whether skipping zeros pays. For an array it changes only the speed, so a sample decides."""
        matrix = self.matrix
        if is_sparse(matrix):
            return matrix.nnz <= _SPARSE_DENSITY * math.prod(matrix.shape)
        if len(matrix) < 512 or matrix.shape[1] < 32:
            return False
        panels = matrix[:: len(matrix) // 64][:64].reshape(16, 4, -1)
        return bool(panels.any(axis=0).mean() < 0.8)

    def _arrays(self) -> dict[str, np.ndarray]:
        matrix = self.matrix
        if isinstance(matrix, np.ndarray):
            return {"X": matrix}
        return {"values": matrix.data, "columns": matrix.indices, "starts": matrix.indptr}

    def bindings(self) -> dict[Array, np.ndarray]:
        return {Array(name, _NAMES[array.dtype]): array for name, array in self._arrays().items()}

    def require_finite(self, dtype: str) -> None:
        require_finite("X", self.matrix.data if is_sparse(self.matrix) else self.matrix, dtype)


def is_sparse(X: Any) -> bool:
    return (
        not isinstance(X, np.ndarray)
        and "scipy.sparse" in sys.modules
        and sys.modules["scipy.sparse"].issparse(X)
    )


def as_numbers(name: str, values: Any, dtype: str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype in _READ_DIRECTLY and array.flags.aligned:
        return array
    try:
        if array.dtype.kind in "cmM":
            raise TypeError
        if array.dtype == bool:
            return array.view(np.uint8)
        return converted(array, lambda rows: rows.astype(dtype))
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold real numbers, but its type is {array.dtype}.") from None


def as_inputs(X: Any, dtype: str) -> Inputs:
    if isinstance(X, Inputs):
        return X
    if is_sparse(X):
        return _as_sparse_inputs(X, dtype)
    array = as_numbers("X", X, dtype)
    if array.ndim < 2 or 0 in array.shape[1:]:
        raise ValueError(
            f"X must have a row of values for each sample, but its shape is {array.shape}."
            " Use X.reshape(-1, 1) for a single feature, or X.reshape(1, -1) for a single sample."
        )
    return Inputs(array.reshape(len(array), math.prod(array.shape[1:])), array.shape[1:])


def _as_sparse_inputs(X: Any, dtype: str) -> Inputs:
    if X.ndim != 2 or X.shape[1] == 0:
        raise ValueError(f"Sparse X must have rows and columns, but its shape is {X.shape}.")
    rows = X.tocsr()
    arrays = as_numbers("X", rows.data, dtype), rows.indices, rows.indptr
    matrix = type(rows)(tuple(map(np.ascontiguousarray, arrays)), shape=rows.shape)
    matrix.check_format()  # kernels trust the indices
    return Inputs(matrix, matrix.shape[1:])


def require_finite(name: str, array: np.ndarray, dtype: str) -> None:
    """Refuse NaN, infinity and numbers too large for `dtype`, without a temporary copy of `array`."""
    if array.dtype.kind != "f" or array.size == 0:
        return
    block = max(1, 100_000 * len(array) // array.size) if array.flags.c_contiguous else len(array)
    for start in range(0, len(array), block):  # a block is still cached for the second look
        low, high = array[start : start + block].min(), array[start : start + block].max()
        if np.isnan(low):
            raise ValueError(f"Input {name} contains NaN. Fill in or drop the missing values.")
        if max(-float(low), float(high)) > float(np.finfo(dtype).max):
            raise ValueError(f"Input {name} contains infinity or a value too large for dtype('{dtype}').")


def as_columns(name: str, values: Any, rows: int, dtype: str) -> np.ndarray:
    """Targets or weights as a finite matrix of `dtype` with `rows` rows."""
    array = as_numbers(name, values, dtype)
    if array.ndim == 0 or len(array) != rows or array.size == 0:
        raise ValueError(f"X has {rows} rows, but {name} has shape {array.shape}.")
    require_finite(name, array, dtype)
    return array.reshape(rows, -1).astype(dtype, copy=False)


def as_weights(sample_weight: Any, rows: int, dtype: str) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = as_columns("sample_weight", sample_weight, rows, dtype)
    if weights.shape[1] != 1:
        raise ValueError(f"sample_weight needs one number for each row, but has shape {weights.shape}.")
    if weights.min() < 0:
        raise ValueError(f"sample_weight must not be negative, but holds {weights.min():g}.")
    if weights.max() == 0:
        raise ValueError("sample_weight must hold at least one weight that is not zero.")
    return weights


def as_order(order: Any, rows: int) -> np.ndarray:
    """Row numbers, checked because kernels use them as addresses."""
    numbers = np.asarray(order)
    if numbers.dtype.kind not in "iu" or numbers.ndim != 1 or not len(numbers):
        raise ValueError(
            f"Rows must be given as a list of row numbers, not {numbers.dtype} of shape {numbers.shape}."
        )
    numbers = np.ascontiguousarray(numbers, np.int64)
    if numbers.view(np.uint64).max() >= rows:
        raise ValueError(f"Row numbers must be 0 to {rows - 1}, not {numbers.min()} to {numbers.max()}.")
    return numbers


@dataclass
class Examples:
    """Checked training or validation data."""

    inputs: Inputs
    targets: np.ndarray
    weights: np.ndarray | None
