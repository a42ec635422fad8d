"""bfloat16, which the processor multiplies in pairs: two numbers share the 32 bits of one float32 lane."""

from typing import Any

from llvmlite import ir

from mlpjet.cpu.tracing.pointers import joined
from mlpjet.cpu.tracing.values import FLOAT32, INT32, Value, call_llvm, current, splat

_HIGH_HALF = -0x10000
_INSTRUCTIONS = {"x86": "x86.avx512bf16.dpbf16ps.512", "arm": "aarch64.neon.bfdot.v4f32.v8bf16"}


class _BFloatType(ir.Type):
    """llvmlite has no class for LLVM's `bfloat`."""

    def _to_string(self) -> str:
        return "bfloat"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _BFloatType)

    def __hash__(self) -> int:
        return hash(_BFloatType)


def paired(first: Any, second: Any) -> Any:
    """Both vectors rounded to their upper 16 bits, and packed lane by lane."""
    low, high = (splat(each, first.lanes).bits_as(INT32) + 0x8000 for each in (first, second))
    return ((low >> 16) | (high & _HIGH_HALF)).bits_as(FLOAT32)


def paired_neighbours(vector: Value) -> Any:
    """A vector half as long, whose lane i holds lanes 2i and 2i + 1."""
    return paired(*(vector.pick(range(start, vector.lanes or 0, 2)) for start in (0, 1)))


def add_paired_products(total: Any, factor: Any, vector: Any) -> Any:
    """total + the dot product of the two pairs in each lane, summed in float32."""
    machine, factor = current.machine, splat(factor, total.lanes)
    if machine.bfloat16 == "emulated":
        for half in (lambda bits: bits & _HIGH_HALF), (lambda bits: bits << 16):
            left, right = (half(each.bits_as(INT32)).bits_as(FLOAT32) for each in (factor, vector))
            total = total + left * right
        return total
    halves, parts = ir.VectorType(_BFloatType(), 2 * machine.lanes), []
    for start in range(0, total.lanes, machine.lanes):
        sums, *operands = (
            each.pick(range(start, start + machine.lanes)).code for each in (total, vector, factor)
        )
        operands = [current.builder.bitcast(each, halves) for each in operands]
        parts.append(Value(call_llvm(_INSTRUCTIONS[str(machine.bfloat16)], sums.type, sums, *operands)))
    return joined(parts)
