"""Numba compiles each kernel as a `cfunc` whose body is an intrinsic that traces it."""

import itertools
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.extending import intrinsic

from mlpjet.cpu import decoding
from mlpjet.cpu.host import Machine
from mlpjet.cpu.kernels import KERNELS
from mlpjet.cpu.tracing.values import Value, tracing
from mlpjet.plan.ops import Op

WORDS = numba.types.CPointer(numba.int64)
SIGNATURE = numba.void(WORDS, WORDS, numba.int64, numba.int64)


def compile_kernel(op: Op, machine: Machine, name: str) -> str:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        words, step, first, last = arguments
        with tracing(builder, machine):
            fields = decoding.decode(op, (decoding.words_of(words)[i] for i in itertools.count()))
            settings = decoding.decode_step(decoding.words_of(step))
            KERNELS[type(op)].trace(fields, settings, Value(first), Value(last))
        return context.get_dummy_value()

    body: Any = intrinsic(lambda _, op, step, first, last: (SIGNATURE, generate))
    return compile_function(lambda op, step, first, last: body(op, step, first, last), name)


def compile_function(function: Callable[..., None], name: str) -> str:
    """`function`, of `SIGNATURE`, as the one public symbol of a module that needs nothing of Numba's."""
    options: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
    compiled: Any = numba.cfunc(SIGNATURE, **options)(function)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name == compiled.native_name:
            symbol.name = name
        elif not symbol.is_declaration:
            symbol.linkage = "internal"
    return str(module)
