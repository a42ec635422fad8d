"""An op as a row of integers for a kernel to read, and the part of it that is compiled in.

Numbers, addresses and sizes are read at run time, so one kernel serves every shape. Names, flags, formulas,
element types and absent fields select the kernel.
"""

import struct
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

from mlpjet.cpu.tracing.pointers import Pointer, View
from mlpjet.cpu.tracing.values import FLOAT64, INT64, current
from mlpjet.formulas.activations import ActivationFormula
from mlpjet.plan.memory import STEP, Array, Batch, Buffer, Indices, Parameter, Rows, SparseInput, Sums, Totals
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


def decode(record: Record | SparseInput, words: Iterator[Any]) -> Any:
    """`record` as its kernel sees it: the same fields, with views for memory and values for numbers."""
    fields = {}
    for name, field in vars(record).items():
        if isinstance(field, Memory):
            field = _view(field, Pointer.at(next(words), "int64"))
        elif isinstance(field, Record | SparseInput):
            field = decode(field, words)
        elif type(field) is int:
            field = next(words)
        elif type(field) is float:
            field = next(words).bits_as(FLOAT64).to(current.real)
        fields[name] = field
    return SimpleNamespace(**fields)


def _view(memory: Memory, descriptor: Pointer) -> View:
    fields = {name: descriptor[i] for i, name in enumerate(DESCRIPTOR)}
    address = fields.pop("address")
    if isinstance(memory, Sums | Totals):
        start = Pointer.at(address, "float64", loaded=FLOAT64)
    elif isinstance(memory, Indices):
        start = Pointer.at(address, "int32")
    else:
        start = Pointer.at(address, memory.dtype if isinstance(memory, Array) else current.machine.dtype)
    if isinstance(memory, Batch | Rows):
        fields["row_step"] = current.machine.width
    return View(type(memory), start, **fields)


def decode_step(words: Pointer) -> Any:
    fields = {}
    for i, name in enumerate(STEP.names or ()):
        fields[name] = words[i] if STEP[name].kind == "i" else words[i].bits_as(FLOAT64).to(current.real)
    width = current.machine.width
    return SimpleNamespace(**fields, panels=(fields["count"] + width - 1) // width)


def words_of(code: Any) -> Pointer:
    return Pointer(code, INT64, INT64)
