"""A plan made ready to run: its buffers placed in one arena, its ops tied to compiled kernels."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from mlpjet.cpu import schedule, workers
from mlpjet.cpu.host import CACHE_LINE, Machine, machine_for, require_memory
from mlpjet.cpu.kernel_cache import compiled_function, kernel_address
from mlpjet.cpu.kernels import KERNELS
from mlpjet.cpu.layout import STRIP, aligned_zeros, layout_of
from mlpjet.cpu.records import DESCRIPTOR, Memory, encode
from mlpjet.cpu.working_copy import WorkingCopy
from mlpjet.plan.builder import Plan, WholeBatch
from mlpjet.plan.memory import Array, Buffer, Parameter
from mlpjet.plan.ops import Op

_CACHED_BYTES = 512 * 1024
GUARD_BYTES = CACHE_LINE  # between buffers; nothing may ever write there


def _phases(plan: Plan) -> list[list[Op]]:
    """Threads meet between phases."""
    passes: list[list[Op]] = [[]]
    for op in plan.forward + plan.backward:
        if isinstance(op, WholeBatch):
            passes.append([])
        else:
            passes[-1].append(op)
    return [phase for phase in (plan.prepare, *passes, plan.gradients, plan.updates) if phase]


class Program:
    """Bind the arrays that the plan names, then `run`. One thread may use a program at a time."""

    def __init__(self, plan: Plan, dtype: str) -> None:
        self.machine: Machine = machine_for(dtype, plan.batch_size)
        self.panels = -(-plan.batch_size // self.machine.width)
        self.bound: dict[Array | Parameter, np.ndarray | WorkingCopy] = {}
        self.buffers: dict[Buffer, np.ndarray] = {}
        self._descriptors: dict[Memory, np.ndarray] = {}
        phases = _phases(plan)
        records = [[encode(op, self._descriptor_address) for op in phase] for phase in phases]
        self._place_buffers()
        self._op_words = np.array(
            [word for phase in records for words, _ in phase for word in words], np.int64
        )
        self._schedule = self._link(phases, records)
        self._schedule_address = self._schedule.ctypes.data
        self._work = compiled_function("scheduler", "work")

    def _descriptor_address(self, memory: Memory) -> int:
        if memory not in self._descriptors:
            self._descriptors[memory] = np.zeros(len(DESCRIPTOR), np.int64)
        return self._descriptors[memory].ctypes.data

    def _place_buffers(self) -> None:
        places, end = [], GUARD_BYTES
        for buffer in self._descriptors:
            if isinstance(buffer, Buffer):
                layout = layout_of(buffer, self.machine, self.panels)
                size = layout.size * np.dtype(layout.dtype).itemsize
                places.append((buffer, layout, end, size))
                end += size + -size % CACHE_LINE + GUARD_BYTES
        require_memory(end, "One batch of this network")
        self.arena = aligned_zeros((end,), "uint8")
        address = self.arena.ctypes.data
        for buffer, layout, start, size in places:
            self.buffers[buffer] = self.arena[start : start + size].view(layout.dtype)
            steps = layout.part_step, layout.row_step, 1, layout.strip_step
            self._descriptors[buffer][:] = address + start, *steps, getattr(buffer, "rows", 1), buffer.columns

    def _link(self, phases: list[list[Op]], records: list[list[tuple[list[int], Any]]]) -> np.ndarray:
        starts, tasks = [schedule.PHASE_STARTS + len(phases) + 1], []
        words_address = self._op_words.ctypes.data
        for phase, encoded in zip(phases, records, strict=True):
            for op, (words, key) in zip(phase, encoded, strict=True):
                count_units = KERNELS[type(op)].units
                units = count_units(op, self.machine) if count_units else schedule.EVERY_PANEL
                tasks += [kernel_address(op, key, self.machine), words_address, units]
                words_address += 8 * len(words)
            starts.append(starts[0] + len(tasks))
        header = len(phases), self.machine.width, self._panels_at_a_time(), schedule.yield_address()
        return np.array([*header, *starts, *tasks], np.int64)

    def _panels_at_a_time(self) -> int:
        """As few as stay cached, but enough that reading the weights again costs little beside them."""
        weights = sum(each.rows * each.columns for each in self._descriptors if isinstance(each, Parameter))
        wanted = max(_CACHED_BYTES, 2 * weights * self.machine.itemsize)
        return max(1, wanted * self.panels // self.arena.size)

    def bind(self, name: Array | Parameter, array: np.ndarray | WorkingCopy) -> None:
        """Point `name` at a vector, a matrix or a working copy."""
        if name not in self._descriptors:
            return
        self.bound[name] = array
        if isinstance(array, WorkingCopy):
            self._descriptors[name][:] = array.descriptor
        else:
            steps = [0, 0, *(stride // array.itemsize for stride in array.strides)][-3:]
            self._descriptors[name][:] = array.ctypes.data, *steps, STRIP, *(1, *array.shape)[-2:]

    def bind_all(self, arrays: Mapping[Any, np.ndarray | WorkingCopy]) -> None:
        for name, array in arrays.items():
            self.bind(name, array)

    def release(self, *names: Array) -> None:
        """Stop keeping the caller's data alive; these must be bound again before the next run."""
        for name in names:
            self.bound.pop(name, None)

    def prepare(self, steps: np.ndarray) -> "Job":
        return Job(self, steps, 1)

    def run(self, steps: np.ndarray, governor: workers.Governor | None = None) -> None:
        """Do one step for each record of `steps`."""
        threads = governor.threads if governor else 1
        job = Job(self, steps, threads)
        if governor is None or threads == 1:
            job.work()
            return
        began = time.perf_counter()
        try:
            helpers = [workers.start(job.timed_work, thread) for thread in range(1, threads)]
        finally:  # even after Ctrl-C: the job must be over before the caller lets go of its arrays
            worked = job.timed_work(0)
        wall = time.perf_counter() - began
        worked += sum(helper.result() for helper in helpers if not helper.cancel())
        governor.record(threads, wall, worked)


class Job:
    """Some steps of a program. A job for one thread may be worked again and again."""

    def __init__(self, program: Program, steps: np.ndarray, threads: int) -> None:
        self._program, self.steps, self._threads = program, steps, threads
        self._words = np.zeros(schedule.CLAIMS + threads * schedule.SPACING, np.int64)
        self._words[: schedule.PIECES + 1] = steps.ctypes.data, len(steps), threads
        self._address = self._words.ctypes.data

    def work(self, thread: int = 0) -> None:
        self._program._work(self._program._schedule_address, self._address, thread, self._threads)

    def timed_work(self, thread: int) -> float:
        began = time.thread_time()
        self.work(thread)
        return time.thread_time() - began
