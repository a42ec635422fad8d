"""Compiles each kernel on first use, as a Numba `cfunc` with an entry of its own in Numba's cache."""

import hashlib
import itertools
import logging
import pickle
import types
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from mlpjet.cpu import records
from mlpjet.cpu.host import Machine, processor
from mlpjet.cpu.kernels import KERNELS
from mlpjet.cpu.tracing.values import Value, tracing
from mlpjet.plan.ops import Op

WORDS = numba.types.CPointer(numba.int64)
SIGNATURE = numba.void(WORDS, WORDS, numba.int64, numba.int64)
_compiled: dict[Any, Any] = {}


def _kernel(op: Any, step: Any, first: int, last: int) -> None:
    body(op, step, first, last)  # type: ignore[name-defined]  # noqa: F821 (each copy gets its own)


def kernel_address(op: Op, key: tuple[Any, ...], machine: Machine) -> int:
    """The machine code for `op` and for every other op with this key."""
    if (key, machine) not in _compiled:
        with global_compiler_lock:
            if (key, machine) not in _compiled:
                function = types.FunctionType(
                    _kernel.__code__, {"__name__": __name__, "body": _body(op, machine)}
                )
                _compiled[key, machine] = compile_cached(function, type(op).__name__, (key, machine))
    return _compiled[key, machine].address


def _body(op: Op, machine: Machine) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        announce_compiling()
        words, step, first, last = arguments
        with tracing(builder, machine):
            fields = records.decode(op, (records.words_of(words)[i] for i in itertools.count()))
            KERNELS[type(op)].trace(
                fields, records.decode_step(records.words_of(step)), Value(first), Value(last)
            )
        return context.get_dummy_value()

    return intrinsic(lambda _, op, step, first, last: (SIGNATURE, generate))


def compile_cached(function: Callable[..., None], label: str, key: Any) -> Any:
    """Numba names cache files after the function, and checks no source file but the function's own.

    A name that covers everything the code depends on can never be stale, and processes that race to
    fill the cache can only write the same thing twice.
    """
    digest = hashlib.sha256(
        repr((key, processor(), numba.__version__, _source_digest())).encode()
    ).hexdigest()
    function.__name__ = function.__qualname__ = f"{label}_{digest[:20]}"
    options: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
    try:
        return numba.cfunc(SIGNATURE, cache=True, **options)(function)
    except (
        RuntimeError,
        OSError,
        EOFError,
        pickle.UnpicklingError,
    ):  # no folder to write in, or a damaged file
        return numba.cfunc(SIGNATURE, **options)(function)


@cache
def _source_digest() -> str:
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for folder in "cpu", "plan", "formulas":
        for path in sorted((package / folder).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


@cache
def announce_compiling() -> None:
    logging.getLogger("mlpjet").warning(
        "mlpjet is compiling kernels for this processor; later runs reuse them."
    )
