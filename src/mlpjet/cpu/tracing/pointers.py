"""Memory as a kernel sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from mlpjet.cpu.host import CACHE_LINE
from mlpjet.cpu.layout import STRIP
from mlpjet.cpu.tracing.control import loop
from mlpjet.cpu.tracing.values import (
    BOOL,
    INT32,
    INT64,
    TYPES,
    Value,
    as_value,
    call_llvm,
    current,
    lane_numbers,
    stack_slot,
    type_suffix,
)


class Pointer:
    """`p[i]` is one number, `p.load()` a vector. Both convert from the stored type to `loaded`."""

    def __init__(self, code: ir.Value, stored: ir.Type, loaded: ir.Type) -> None:
        self.code, self.stored, self.loaded = code, stored, loaded

    @classmethod
    def at(cls, address: Value, dtype: str, loaded: ir.Type | None = None) -> "Pointer":
        stored = TYPES[dtype]
        loaded = loaded or (INT64 if dtype.startswith("int") else current.real)
        return cls(current.builder.inttoptr(address.code, stored.as_pointer()), stored, loaded)

    @classmethod
    def on_stack(cls, size: int, element: ir.Type | None = None) -> "Pointer":
        element = element or current.real
        slot = stack_slot(element, size)
        slot.align = CACHE_LINE
        return cls(slot, element, element)

    def __add__(self, offset: Any) -> "Pointer":
        return Pointer(
            current.builder.gep(self.code, [as_value(offset, INT64).code]), self.stored, self.loaded
        )

    def __getitem__(self, index: Any) -> Any:
        return Value(current.builder.load((self + index).code)).to(self.loaded)

    def __setitem__(self, index: Any, number: Any) -> None:
        current.builder.store(as_value(number, self.stored).code, (self + index).code)

    def _as_vector(self, lanes: int) -> ir.Value:
        return current.builder.bitcast(self.code, ir.VectorType(self.stored, lanes).as_pointer())

    def load_raw(self, lanes: int) -> Value:
        return Value(current.builder.load(self._as_vector(lanes), align=1))

    def load(self, lanes: int | None = None) -> Any:
        return self.load_raw(lanes or current.machine.width).to(self.loaded)

    def load_first(self, count: Value, lanes: int) -> Value:
        """A vector of which only the first `count` lanes touch memory; the rest are zero."""
        kind, mask = ir.VectorType(self.stored, lanes), lane_numbers(lanes) < count
        name = f"masked.load.{type_suffix(kind)}.p0"
        return Value(call_llvm(name, kind, self._as_vector(lanes), INT32(1), mask.code, kind(None))).to(
            self.loaded
        )

    def store(self, vector: Any) -> None:
        """Store a vector, or a number in every lane of a panel."""
        lanes = getattr(vector, "lanes", None) or current.machine.width
        current.builder.store(as_value(vector, self.stored, lanes).code, self._as_vector(lanes), align=1)

    def gather(self, offsets: Value) -> Value:
        """The numbers at a vector of offsets."""
        assert offsets.lanes
        builder, kind = current.builder, ir.VectorType(self.stored, offsets.lanes)
        places = builder.gep(self.code, [offsets.code], source_etype=self.stored)
        places.type = ir.VectorType(self.code.type, offsets.lanes)  # llvmlite knows no vector of pointers
        everywhere = as_value(1, BOOL, offsets.lanes).code
        name = f"masked.gather.{type_suffix(kind)}.v{offsets.lanes}p0"
        return Value(call_llvm(name, kind, places, INT32(1), everywhere, kind(None)))

    def prefetch(self, count: Any = 1, *, to_write: bool = False) -> None:
        """Ask early for the cache lines of `count` numbers, which may be in another core. Never faults."""
        line = CACHE_LINE // current.machine.itemsize
        for offset in range(0, count, line) if isinstance(count, int) else loop(0, count, line):
            byte = current.builder.bitcast((self + offset).code, ir.IntType(8).as_pointer())
            call_llvm(
                "prefetch.p0",
                ir.VoidType(),
                byte,
                INT32(int(to_write)),
                INT32(3 if to_write else 2),
                INT32(1),
            )


@dataclass
class View:
    """A buffer or an array. `view[part, row]` is a panel-wide vector; `view.at(...)` points at one."""

    kind: type
    start: Pointer
    part_step: Any
    row_step: Any
    column_step: Any
    strip_step: Any  # between runs of STRIP columns, which only dense layers' weights keep apart
    rows: Any
    columns: Any

    def cell(self, row: Any, column: Any, part: Any = 0) -> Pointer:
        return self.at(part, row) + column // STRIP * self.strip_step + column % STRIP

    def at(self, part: Any = 0, row: Any = 0) -> Pointer:
        return self.start + part * self.part_step + row * self.row_step

    def row(self, row: Any) -> Pointer:
        return self.start + row * self.row_step

    def __getitem__(self, place: tuple[Any, Any]) -> Any:
        return self.at(*place).load()

    def __setitem__(self, place: tuple[Any, Any], vector: Any) -> None:
        self.at(*place).store(vector)


def transposed_columns(rows: Sequence[Pointer]) -> list[Value]:
    """Read 16 bytes' worth of numbers from each row, and return one vector for each of these columns.

    The loads do half of the transposition, so that no shuffle has to cross a 16-byte boundary.
    """
    size = 16 // current.machine.itemsize
    vectors = [joined([row.load_raw(size) for row in rows[i::size]]).to(rows[0].loaded) for i in range(size)]
    half = size // 2
    zipped = [i // size * size + i % size // 2 + i % 2 * len(rows) for i in range(len(rows))]
    for _ in range(size.bit_length() - 1):
        pairs = zip(vectors[:half], vectors[half:], strict=True)
        vectors = [a.pick([i + offset for i in zipped], b) for a, b in pairs for offset in (0, half)]
    return vectors


def joined(parts: list[Value]) -> Value:
    while len(parts) > 1:
        parts = [a.pick(range(2 * (a.lanes or 1)), b) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]
