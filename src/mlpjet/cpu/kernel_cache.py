"""Compiled kernels, kept on disk as machine code so that a later process need not even import Numba."""

import ctypes
import hashlib
import logging
import os
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import platformdirs

from mlpjet.cpu.host import Machine, processor
from mlpjet.plan.ops import Op

Compile = Callable[[str], str]  # from a symbol's name to optimised LLVM text that defines it
_DIGEST_SIZE = hashlib.sha256().digest_size
_addresses: dict[Any, int] = {}
_lock = threading.RLock()

if hasattr(os, "register_at_fork"):  # a child must not inherit a compilation that is half done
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def kernel_address(op: Op, key: tuple[Any, ...], machine: Machine) -> int:
    """The machine code for `op`, and for every other op with this key."""
    return _address(
        key[0], (key, machine), lambda name: _module("compiler").compile_kernel(op, machine, name)
    )


@cache
def compiled_function(module: str, function: str) -> Callable[[int, int, int, int], None]:
    """A Numba function of two addresses and two integers from a module beside this one. It frees the GIL."""

    def compile_(name: str) -> str:
        return _module("compiler").compile_function(getattr(_module(module), function), name)

    return ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)(_address(function, (module, function), compile_))


def _module(name: str) -> Any:
    return import_module(f"mlpjet.cpu.{name}")


def _address(label: str, key: Any, compile_: Compile) -> int:
    """The address of the function that `key` stands for, from memory, from disk or newly compiled."""
    with _lock:
        if key not in _addresses:
            name = f"{label}_{hashlib.sha256(repr(key).encode()).hexdigest()[:20]}"
            path = _folder() / f"{name}.kernel"
            if (code := _read(path)) is None:
                _announce()
                module = llvm.parse_assembly(compile_(name))
                # With Numba's debugging settings the code calls into Numba, which a later process would lack.
                needs_numba = any(function.name.startswith("numba_") for function in module.functions)
                code = _target_machine().emit_object(module)
                if not needs_numba:
                    _write(path, code)
            _addresses[key] = _load(name, code)
        return _addresses[key]


@cache
def _folder() -> Path:
    """Named after everything that the code depends on, so that nothing in it can be stale."""
    digest = hashlib.sha256(repr((llvm.get_process_triple(), processor(), llvmlite.__version__)).encode())
    for folder in "cpu", "plan", "formulas":
        for path in sorted((Path(__file__).parents[1] / folder).rglob("*.py")):
            digest.update(path.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("mlpjet", appauthor=False)
    return Path(root) / f"kernels-{digest.hexdigest()[:16]}"


def _read(path: Path) -> bytes | None:
    with suppress(OSError):
        content = path.read_bytes()
        if hashlib.sha256(code := content[_DIGEST_SIZE:]).digest() == content[:_DIGEST_SIZE]:
            return code
    return None


def _write(path: Path, code: bytes) -> None:
    """Processes that race can only write the same thing twice. Without a folder, nothing is kept."""
    draft = path.with_suffix(f".{secrets.token_hex(8)}")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(hashlib.sha256(code).digest() + code)
        draft.replace(path)


def _target_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(name, features, opt=3, codemodel="jitdefault", jit=True)


@cache
def _linker() -> llvm.ExecutionEngine:
    linker = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(linker))  # a thread may still be in its code at exit
    return linker


def _load(name: str, code: bytes) -> int:
    _linker().add_object_file(llvm.ObjectFileRef.from_data(code))
    _linker().finalize_object()
    return _linker().get_function_address(name)


@cache
def _announce() -> None:
    logging.getLogger("mlpjet").warning(
        "mlpjet is compiling kernels for this processor; later runs reuse them."
    )
