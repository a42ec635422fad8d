"""Loops, branches and variables of a kernel being compiled."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from llvmlite import ir

from mlpjet.cpu.tracing.values import INT64, Value, as_value, current, stack_slot


class Variable:
    """A value that may change inside a loop or a branch."""

    def __init__(self, first: Any) -> None:
        first = first if isinstance(first, Value) else as_value(first, INT64)
        self._type = first.element, first.lanes
        self._slot = stack_slot(first.code.type)
        self.value = first

    @property
    def value(self) -> Any:
        return Value(current.builder.load(self._slot))

    @value.setter
    def value(self, new: Any) -> None:
        current.builder.store(as_value(new, *self._type).code, self._slot)


def loop(start: Any, stop: Any = None, step: Any = 1) -> Iterator[Any]:
    """Like `range`, but in the compiled code. The step is positive; a `Variable` may change in the body."""
    start, stop = (0, start) if stop is None else (start, stop)
    builder, index = current.builder, Variable(as_value(start, INT64))
    test, body, end = (builder.append_basic_block(name) for name in ("test", "body", "end"))
    builder.branch(test)
    builder.position_at_end(test)
    builder.cbranch((index.value < stop).code, body, end)
    builder.position_at_end(body)
    yield index.value
    index.value += step.value if isinstance(step, Variable) else step
    builder.branch(test).set_metadata("llvm.loop", _leave_as_written(builder.module))
    builder.position_at_end(end)


def _leave_as_written(module: ir.Module) -> ir.MDValue:
    """Kernels are vectorised by hand; LLVM's own attempts only multiply the time to compile them."""
    options = [
        module.add_metadata(["llvm.loop.unroll.disable"]),
        module.add_metadata(["llvm.loop.isvectorized", ir.IntType(32)(1)]),
    ]
    node = ir.MDValue(module, options, name=str(len(module.metadata)))
    node.operands = (node, *options)  # LLVM identifies a loop by a node that refers to itself
    return node


def when(condition: Value) -> AbstractContextManager[Any]:
    return current.builder.if_then(condition.code)


def cases(number: Any, choices: Iterable[int]) -> Iterator[int]:
    """Compile the body once for each of `choices`, and run the one that equals `number`."""
    if isinstance(number, int):
        yield number
        return
    builder = current.builder
    end = builder.append_basic_block("end")
    switch = builder.switch(number.code, end)
    for choice in choices:
        block = builder.append_basic_block("case")
        switch.add_case(number.code.type(choice), block)
        builder.position_at_end(block)
        yield choice
        builder.branch(end)
    builder.position_at_end(end)
