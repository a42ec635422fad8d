"""A parameter, and the optimizer's state for it, laid out as the kernels like it."""

from collections.abc import Iterator

import numpy as np

from mlpjet.cpu.layout import STRIP, aligned_zeros, row_step, strip_rows
from mlpjet.plan.memory import Parameter


class WorkingCopy:
    """`planes` matrices with padded rows: the weights, then any state.

    `in_strips` cuts them into strips of `STRIP` columns, stored one after another. A product then reads
    memory in order whichever way it runs through the matrix.
    """

    def __init__(self, parameter: Parameter, planes: int, dtype: str, in_strips: bool) -> None:
        self.planes, self.rows, self.columns = planes, parameter.rows, parameter.columns
        padded = row_step(self.columns, dtype)
        if in_strips:
            self._array = aligned_zeros((planes, -(-padded // STRIP), strip_rows(self.rows), STRIP), dtype)
        else:
            self._array = aligned_zeros((planes, 1, self.rows, padded), dtype)
        plane_step, strip_step, step, _ = (stride // self._array.itemsize for stride in self._array.strides)
        strip_step = strip_step if in_strips else STRIP
        self.descriptor = self._array.ctypes.data, plane_step, step, 1, strip_step, self.rows, self.columns

    def pairs(self, plane: int, matrix: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Matching views of a plane and of a C-contiguous array of the parameter's size."""
        strips, matrix = self._array[plane, :, : self.rows], matrix.reshape(self.rows, self.columns)
        whole, rest = divmod(self.columns, strips.shape[2])
        if whole:
            ours = strips[:whole].transpose(1, 0, 2)
            theirs = matrix[:, : self.columns - rest].reshape(ours.shape)
            if ours.dtype == theirs.dtype:  # NumPy copies one long element faster than 16 short ones
                ours, theirs = (each.view(f"V{ours[0, 0].nbytes}") for each in (ours, theirs))
            yield ours, theirs
        if rest:
            yield strips[whole, :, :rest], matrix[:, -rest:]

    def write(self, plane: int, matrix: np.ndarray) -> None:
        for ours, theirs in self.pairs(plane, np.ascontiguousarray(matrix)):
            ours[...] = theirs

    def read(self, plane: int) -> np.ndarray:
        matrix = np.empty((self.rows, self.columns), self._array.dtype)
        for ours, theirs in self.pairs(plane, matrix):
            theirs[...] = ours
        return matrix

    def clear_state(self) -> None:
        self._array[1:] = 0
