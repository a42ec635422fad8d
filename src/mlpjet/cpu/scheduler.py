"""The compiled loop that every thread runs: for each step, for each phase, claim pieces and do them.

A phase is a list of tasks (kernel, op, units of work), cut into pieces that touch different memory. No
thread waits for another to arrive, only for pieces that are under way, so an absent one holds nobody up.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from mlpjet.cpu.compiler import WORDS
from mlpjet.cpu.host import IS_ARM, IS_X86
from mlpjet.cpu.schedule import (
    CLAIMS,
    DONE,
    EVERY_PANEL,
    PANEL_WIDTH,
    PANELS_AT_A_TIME,
    PHASE_STARTS,
    PHASES,
    PIECES,
    SPACING,
    STEP_COUNT,
    STEPS_ADDRESS,
    TASK_WORDS,
    YIELD_ADDRESS,
)
from mlpjet.plan.memory import STEP

_STEP_WORDS = STEP.itemsize // 8
_STEP_COUNT_FIELD = (STEP.names or ()).index("count")
_SPINS_BEFORE_YIELDING = 256
_INT32, _INT64, _VOID = ir.IntType(32), ir.IntType(64), ir.VoidType()


def _call_llvm(builder: Any, name: str, result: ir.Type, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}"), arguments)


def _primitive(result: Any, *parameters: Any) -> Any:
    """Make `emit(builder, *arguments)` callable from compiled code, with its arguments in one tuple."""

    def wrap(emit: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            value = emit(builder, *cgutils.unpack_tuple(builder, arguments[0]))
            return context.get_dummy_value() if result is numba.void else value

        return intrinsic(lambda _, arguments: (result(numba.types.Tuple(parameters)), generate))

    return wrap


@_primitive(WORDS, numba.int64)
def _words_at(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, _INT64.as_pointer())


@_primitive(numba.void, *[numba.int64] * 5)
def _call_kernel(builder: Any, address: Any, *arguments: Any) -> None:
    builder.call(builder.inttoptr(address, ir.FunctionType(_VOID, [_INT64] * 4).as_pointer()), arguments)


@_primitive(numba.int64, WORDS, numba.int64)
def _atomic_read(builder: Any, words: Any, index: Any) -> Any:
    return builder.load_atomic(builder.gep(words, [index]), "acquire", 8)


@_primitive(numba.int64, WORDS, numba.int64, numba.int64)
def _atomic_add(builder: Any, words: Any, index: Any, amount: Any) -> Any:
    return builder.atomic_rmw("add", builder.gep(words, [index]), amount, "acq_rel")


@_primitive(numba.int64, WORDS, numba.int64, numba.int64)
def _atomic_max(builder: Any, words: Any, index: Any, value: Any) -> Any:
    return builder.atomic_rmw("max", builder.gep(words, [index]), value, "acq_rel")


@_primitive(numba.void, numba.int64, numba.boolean)
def _wait(builder: Any, yield_address: Any, long_enough: Any) -> None:
    with builder.if_then(long_enough):
        builder.call(builder.inttoptr(yield_address, ir.FunctionType(_INT32, []).as_pointer()), [])
    if IS_X86:
        _call_llvm(builder, "x86.sse2.pause", _VOID)


_FLUSH_DENORMALS = 0x8040 if IS_X86 else 1 << 24


@_primitive(numba.int64, numba.int64, numba.int64)
def _change_float_mode(builder: Any, keep: Any, add: Any) -> Any:
    """Set the floating-point mode to (mode & keep) | add, and return what it was."""
    if IS_X86:
        slot = cgutils.alloca_once(builder, _INT32)
        address = builder.bitcast(slot, ir.IntType(8).as_pointer())
        _call_llvm(builder, "x86.sse.stmxcsr", _VOID, address)
        mode = builder.zext(builder.load(slot), _INT64)
        builder.store(builder.trunc(builder.or_(builder.and_(mode, keep), add), _INT32), slot)
        _call_llvm(builder, "x86.sse.ldmxcsr", _VOID, address)
        return mode
    if IS_ARM:
        mode = _call_llvm(builder, "aarch64.get.fpcr", _INT64)
        _call_llvm(builder, "aarch64.set.fpcr", _VOID, builder.or_(builder.and_(mode, keep), add))
        return mode
    return _INT64(0)


@register_jitable(forceinline=True, _nrt=False, error_model="numpy")
def _do_piece(schedule: Any, job: Any, serial: int, piece: int) -> None:
    phase, pieces, width = serial % schedule[PHASES], job[PIECES], schedule[PANEL_WIDTH]
    step = job[STEPS_ADDRESS] + serial // schedule[PHASES] * _STEP_WORDS * 8
    panels = (_words_at((step,))[_STEP_COUNT_FIELD] + width - 1) // width
    tasks, rounds = schedule[PHASE_STARTS + phase], 1
    if schedule[tasks + 2] == EVERY_PANEL:  # a few panels go through all the tasks while they are cached
        rounds = (panels - 1) // (pieces * schedule[PANELS_AT_A_TIME]) + 1
    part, parts = piece * rounds, pieces * rounds
    while part < (piece + 1) * rounds:
        task = tasks
        while task < schedule[PHASE_STARTS + phase + 1]:
            units = panels if schedule[task + 2] == EVERY_PANEL else schedule[task + 2]
            first, last = part * units // parts, (part + 1) * units // parts
            if first < last:
                _call_kernel((schedule[task], schedule[task + 1], step, first, last))
            task += TASK_WORDS
        part += 1


def work(schedule: Any, job: Any, thread: int, threads: int) -> None:
    callers_mode = _change_float_mode((-1, _FLUSH_DENORMALS))  # denormals take a hundred times as long
    pieces, end = job[PIECES], job[STEP_COUNT] * schedule[PHASES]
    home, home_size = thread * pieces // threads, pieces // threads
    serial = 0  # phases since the job began
    while serial < end:
        if pieces == 1:
            _do_piece(schedule, job, serial, 0)
            serial += 1
            continue
        tried = finished = 0
        while tried < pieces:
            # Its own pieces first, whose data is in this core's cache; then others', from their far end.
            piece = home + tried if tried < home_size else (home + home_size - 1 - tried + pieces) % pieces
            claim = CLAIMS + piece * SPACING
            if _atomic_read((job, claim)) <= serial and _atomic_max((job, claim, serial + 1)) <= serial:
                _do_piece(schedule, job, serial, piece)
                finished += 1
            tried += 1
        done, spins = _atomic_add((job, DONE, finished)) + finished, 0
        while done < (serial + 1) * pieces:
            _wait((schedule[YIELD_ADDRESS], spins > _SPINS_BEFORE_YIELDING))
            done, spins = _atomic_read((job, DONE)), spins + 1
        serial = done // pieces
    _change_float_mode((0, callers_mode))
