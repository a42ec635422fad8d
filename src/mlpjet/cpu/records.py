"""An op as a row of integers for a kernel to read, and the part of it that is compiled in.

Numbers, addresses and sizes are read at run time, so one kernel serves every shape. Names, flags, formulas,
element types and absent fields select the kernel.
"""

import struct
from collections.abc import Callable
from typing import Any

from mlpjet.formulas.activations import ActivationFormula
from mlpjet.plan.memory import Array, Buffer, Parameter, SparseInput
from mlpjet.plan.ops import Record

Memory = Buffer | Array | Parameter
DESCRIPTOR = ("address", "part_step", "row_step", "column_step", "strip_step", "rows", "columns")


def encode(
    record: Record | SparseInput, descriptor_of: Callable[[Any], int]
) -> tuple[list[int], tuple[Any, ...]]:
    """The run-time words of `record`, and a key that is equal for records that share a kernel."""
    words: list[int] = []
    key: list[Any] = [type(record).__name__]
    for field in vars(record).values():
        if isinstance(field, Memory):
            words.append(descriptor_of(field))
            key.append(field.dtype if isinstance(field, Array) else type(field).__name__)
        elif isinstance(field, Record | SparseInput):
            inner_words, inner_key = encode(field, descriptor_of)
            words += inner_words
            key.append(inner_key)
        elif type(field) in (int, float):
            words.append(field if type(field) is int else struct.unpack("q", struct.pack("d", field))[0])
            key.append(type(field).__name__)
        else:
            key.append(field.fingerprint if isinstance(field, ActivationFormula) else repr(field))
    return words, tuple(key)
