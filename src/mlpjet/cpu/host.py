"""What this computer offers: vector width, threads and memory."""

import os
import platform
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import llvmlite.binding as llvm
import numpy as np

CACHE_LINE = 64
IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
IS_ARM = platform.machine().lower() in ("aarch64", "arm64")
THREAD_VARIABLES = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Machine:
    """The shape of the code to generate. A panel of samples is `vectors` registers wide."""

    dtype: str
    vector_bytes: int
    vectors: int
    bfloat16: str | None

    @property
    def itemsize(self) -> int:
        return np.dtype(self.dtype).itemsize

    @property
    def lanes(self) -> int:
        return self.vector_bytes // self.itemsize

    @property
    def width(self) -> int:
        return self.lanes * self.vectors


@cache
def processor() -> tuple[str, str]:
    """The name and features to compile for: the host's, unless Numba's variables say otherwise."""
    name, features = os.environ.get("NUMBA_CPU_NAME"), os.environ.get("NUMBA_CPU_FEATURES")
    if features is None:
        features = "" if name else llvm.get_host_cpu_features().flatten()
    return name or llvm.get_host_cpu_name(), features


@cache
def has_feature(name: str) -> bool:
    return f"+{name}" in processor()[1].split(",")


def vector_bytes() -> int:
    if bits := os.environ.get("MLPJET_VECTOR_BITS"):
        if bits not in ("128", "256", "512"):
            raise ValueError(f"MLPJET_VECTOR_BITS must be 128, 256 or 512, not {bits!r}.")
        return int(bits) // 8
    return 64 if has_feature("avx512f") else 32 if has_feature("avx") else 16


def bfloat16_support() -> str | None:
    """Which instruction multiplies bfloat16 here. Emulating one is slow, and only for checking results."""
    if os.environ.get("MLPJET_EMULATE_BFLOAT16") == "1":
        return "emulated"
    if has_feature("avx512bf16") and vector_bytes() == 64:
        return "x86"
    return "arm" if IS_ARM and has_feature("bf16") and vector_bytes() == 16 else None


def machine_for(dtype: str, batch_size: int) -> Machine:
    """Panels are two registers wide; one if the batch fits in it; four if there are 32 and it fills them."""
    single, double, wide = (Machine(dtype, vector_bytes(), count, bfloat16_support()) for count in (1, 2, 4))
    if batch_size <= single.width and single.width >= 8:
        return single
    has_32_registers = IS_ARM or wide.vector_bytes == 64
    fills_wide = batch_size >= 2 * wide.width and -batch_size % wide.width <= batch_size / 16
    return wide if has_32_registers and fills_wide else double


def thread_limit(n_threads: int | None) -> int:
    """`n_threads`, or by default what affinity, the cgroup quota and the thread variables allow."""
    if n_threads is not None and n_threads > 0:
        return n_threads
    asked = (os.environ.get(name, "").split(",")[0].strip() for name in THREAD_VARIABLES)
    affinity = frozenset(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    return min([_usable_cores(affinity), *(int(text) for text in asked if text.isdecimal() and int(text))])


@cache
def _usable_cores(_affinity: frozenset[int] | None) -> int:
    from joblib import cpu_count

    return cpu_count()


@cache
def memory_limit() -> float:
    limits = [float("inf")]
    if hasattr(os, "sysconf"):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        if os.access(path, os.R_OK) and (text := path.read_text().strip()).isdecimal():
            limits.append(int(text))
    return min(limits)


def require_memory(size: float, purpose: str) -> None:
    """Refuse early: the system would grant the memory, and then kill the process that uses it."""
    if size > 0.9 * memory_limit():
        raise MemoryError(
            f"{purpose} needs {size / 1e9:,.1f} GB of memory, but this computer has"
            f" {memory_limit() / 1e9:,.1f} GB. Use smaller layers or a smaller batch."
        )
