"""An op's row of integers, read back inside its kernel."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from mlpjet.cpu.records import DESCRIPTOR, Memory
from mlpjet.cpu.tracing.pointers import Pointer, View
from mlpjet.cpu.tracing.values import FLOAT64, INT64, current
from mlpjet.plan.memory import STEP, Array, Batch, Indices, Rows, SparseInput, Sums, Totals
from mlpjet.plan.ops import Record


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
