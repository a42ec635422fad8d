"""Numbers and SIMD vectors of a kernel being compiled."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from mlpjet.cpu.host import Machine
from mlpjet.formulas.symbols import Symbol

BOOL, INT32, INT64 = ir.IntType(1), ir.IntType(32), ir.IntType(64)
FLOAT32, FLOAT64 = ir.FloatType(), ir.DoubleType()
TYPES = {"uint8": ir.IntType(8), "int32": INT32, "int64": INT64, "float32": FLOAT32, "float64": FLOAT64}


class _Current:
    """The kernel being traced. Numba's compiler lock admits one at a time."""

    builder: ir.IRBuilder
    machine: Machine
    real: ir.Type


current = _Current()


@contextmanager
def tracing(builder: ir.IRBuilder, machine: Machine) -> Iterator[None]:
    current.builder, current.machine, current.real = builder, machine, TYPES[machine.dtype]
    yield
    del current.builder


def is_float(element: ir.Type) -> bool:
    return not isinstance(element, ir.IntType)


def vector_of(element: ir.Type, lanes: int | None) -> ir.Type:
    return ir.VectorType(element, lanes) if lanes else element


def type_suffix(kind: ir.Type) -> str:
    if isinstance(kind, ir.VectorType):
        return f"v{kind.count}{kind.element.intrinsic_name}"
    return kind.intrinsic_name


def call_llvm(name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    builder, signature = current.builder, ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(builder.module.declare_intrinsic(f"llvm.{name}", fnty=signature), arguments)


def stack_slot(kind: ir.Type, count: int | None = None) -> ir.Value:
    """Memory that is reserved once, however deep in loops it is asked for."""
    with current.builder.goto_entry_block():
        return current.builder.alloca(kind, count)


class Value(Symbol):
    """A scalar or a vector of any length; LLVM spreads a long one over several registers."""

    also_primitive = "bitwise_and", "bitwise_or"
    functions: dict[str, Callable[..., "Value"]] = {}  # noqa: RUF012 (filled by functions.py)

    def __init__(self, code: ir.Value) -> None:
        self.code = code
        self.lanes: int | None = getattr(code.type, "count", None)
        self.element = code.type.element if self.lanes else code.type

    def apply(self, primitive: str, *operands: Any) -> "Value":
        if primitive in self.functions or primitive in _FLOAT_INTRINSICS or primitive == "divide":
            first, *others = unify(*operands)
            operands = first if is_float(first.element) else first.to(current.real), *others
        if primitive in self.functions:
            return self.functions[primitive](*operands)
        if primitive == "where":
            return _select(*operands)
        return _arithmetic(primitive, *unify(*operands, logical=primitive.startswith("bitwise")))

    def to(self, element: ir.Type) -> "Value":
        """Convert by value. Bytes and truth values are unsigned."""
        if element == self.element:
            return self
        if is_float(self.element):
            name = "fptosi" if not is_float(element) else "fpext" if element == FLOAT64 else "fptrunc"
        elif is_float(element):
            name = "uitofp" if self.element.width <= 8 else "sitofp"
        else:
            name = (
                "trunc"
                if element.width < self.element.width
                else "zext"
                if self.element.width <= 8
                else "sext"
            )
        return Value(getattr(current.builder, name)(self.code, vector_of(element, self.lanes)))

    def bits_as(self, element: ir.Type) -> "Value":
        return Value(current.builder.bitcast(self.code, vector_of(element, self.lanes)))

    def pick(self, indices: Sequence[int], other: "Value | None" = None) -> "Value":
        """The lanes at `indices`, counting on into `other`."""
        mask = ir.Constant(ir.VectorType(INT32, len(indices)), list(indices))
        return Value(current.builder.shuffle_vector(self.code, (self if other is None else other).code, mask))

    def all(self) -> "Value":
        """Whether a comparison holds in every lane."""
        return Value(current.builder.bitcast(self.code, ir.IntType(self.lanes))) == -1

    def total(self) -> "Value":
        """The sum of the lanes, always in the same order."""
        value = self
        while (half := (value.lanes or 1) // 2) >= 1:
            value = value.pick(range(half)) + value.pick(range(half, 2 * half))
        return Value(current.builder.extract_element(value.code, INT32(0)))


def as_value(number: Any, element: ir.Type, lanes: int | None = None) -> Any:
    """`number` in the given type, repeated over `lanes` if it is a scalar."""
    if not isinstance(number, Value):
        number = Value(ir.Constant(element, float(number) if is_float(element) else int(number)))
    number = number.to(element)
    if not lanes or number.lanes:
        return number
    empty = ir.Constant(ir.VectorType(element, 1), ir.Undefined)
    return Value(current.builder.insert_element(empty, number.code, INT32(0))).pick([0] * lanes)


def splat(number: Any, lanes: int | None = None) -> Any:
    """A floating-point vector, as wide as a panel unless told otherwise."""
    return as_value(number, current.real, lanes or current.machine.width)


def lane_numbers(lanes: int | None = None) -> Value:
    lanes = lanes or current.machine.width
    return Value(ir.Constant(ir.VectorType(INT32, lanes), list(range(lanes))))


def unify(*operands: Any, logical: bool = False) -> list[Value]:
    """Bring operands to one type: floats win over integers, then vectors over scalars, then the wider."""
    values = [each for each in operands if isinstance(each, Value)]

    def rank(value: Value) -> tuple[bool, bool, bool, bool]:
        kind = value.element
        return is_float(kind), kind != BOOL, bool(value.lanes), kind in (FLOAT64, INT64)

    element = max(values, key=rank).element if values else INT64
    has_fraction = any(isinstance(each, float) for each in operands)
    if not is_float(element) and (has_fraction or (element == BOOL and not logical)):
        element = current.real
    lanes = max((value.lanes or 0 for value in values), default=0)
    return [as_value(each, element, lanes) for each in operands]


def _select(condition: Value, *choices: Any) -> Value:
    first, second = unify(*choices)
    lanes = condition.lanes or first.lanes
    first, second = (as_value(each, first.element, lanes) for each in (first, second))
    return Value(current.builder.select(condition.code, first.code, second.code))


_COMPARISONS = {"greater": ">", "greater_equal": ">=", "equal": "==", "not_equal": "!="}
_FLOAT_INSTRUCTIONS = {
    "add": "fadd",
    "subtract": "fsub",
    "multiply": "fmul",
    "divide": "fdiv",
    "negative": "fneg",
}
_FLOAT_INTRINSICS = {"absolute": "fabs", "sqrt": "sqrt", "floor": "floor", "sin": "sin", "cos": "cos"}
_INTEGER_INSTRUCTIONS = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "negative": "neg",
    "floor_divide": "udiv",
    "remainder": "urem",  # of numbers that are not negative
    "bitwise_and": "and_",
    "bitwise_or": "or_",
    "bitwise_xor": "xor",
    "left_shift": "shl",
    "right_shift": "lshr",
}


def _arithmetic(name: str, *operands: Value) -> Value:
    builder, first, codes = current.builder, operands[0], [each.code for each in operands]
    if name in ("maximum", "minimum"):  # a NaN in the first operand passes through
        second = operands[1]
        return _select(second > first if name == "maximum" else second < first, second, first)
    if name in _COMPARISONS:
        compare = builder.fcmp_ordered if is_float(first.element) else builder.icmp_signed
        return Value(compare(_COMPARISONS[name], *codes))
    if not is_float(first.element):
        return Value(getattr(builder, _INTEGER_INSTRUCTIONS[name])(*codes))
    if name in _FLOAT_INTRINSICS:
        return Value(
            call_llvm(f"{_FLOAT_INTRINSICS[name]}.{type_suffix(first.code.type)}", first.code.type, *codes)
        )
    # Fusing a product with a sum is the only liberty taken: reordering would hide NaNs and change results.
    return Value(getattr(builder, _FLOAT_INSTRUCTIONS[name])(*codes, flags=["contract"]))
