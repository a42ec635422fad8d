"""Guard zones: kernels check no bounds, so a stray read or write has to be made to show."""

import ctypes
import math
import mmap
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from mlpjet.cpu import working_copy
from mlpjet.cpu.program import Program
from mlpjet.network import prediction

_POISON = 0xFF  # NaN as a float of either size


def fenced_empty(shape, dtype, at_end=True):
    """An array that ends, or starts, against a page that is fatal to touch; NaN fills the rest."""
    size, page = math.prod(shape) * np.dtype(dtype).itemsize, mmap.PAGESIZE
    room = size + -size % page
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
    memory[:] = _POISON
    for offset in 0, page + room:
        address = ctypes.c_void_p(memory.ctypes.data + offset)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
    start = page + (room - size) * at_end
    return memory[start : start + size].view(dtype).reshape(shape)


def fenced(array, at_end=True):
    copy = fenced_empty(array.shape, array.dtype, at_end)
    copy[...] = array
    return copy


def _guards_of(program):
    outside = np.ones(len(program.arena), bool)
    for buffer in program.buffers.values():
        start = buffer.ctypes.data - program.arena.ctypes.data
        outside[start : start + buffer.nbytes] = False
    assert outside[0] and outside[-1]
    return outside


@contextmanager
def guarded(at_end=True):
    """Poison the gaps between the buffers of every new program, and fence outputs and working weights.

    Yields the list of programs made so far.
    """
    programs, outputs, build = [], [], Program.__init__

    def build_and_poison(program, *arguments, **options):
        build(program, *arguments, **options)
        program.arena[_guards_of(program)] = _POISON
        programs.append(program)

    def zeros(shape, dtype=float):
        return fenced(np.zeros(shape, dtype), at_end)

    def output(shape, dtype=float):
        outputs.append(shape)
        return zeros(shape, dtype)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Program, "__init__", build_and_poison)
        patch.setattr(working_copy, "aligned_zeros", zeros)
        patch.setattr(prediction, "np", SimpleNamespace(**vars(np) | {"empty": output, "zeros": output}))
        yield programs
    assert programs and outputs, "the guards were never put in place"
    for program in programs:
        assert (program.arena[_guards_of(program)] == _POISON).all(), "a kernel wrote outside its buffers"
