"""Running a network forward, on one row or on millions."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mlpjet.cpu import workers
from mlpjet.cpu.host import require_memory, thread_limit
from mlpjet.cpu.program import Program
from mlpjet.cpu.working_copy import WorkingCopy
from mlpjet.layers import Layer
from mlpjet.network.blueprint import Blueprint
from mlpjet.network.data import Inputs
from mlpjet.plan import ops
from mlpjet.plan.builder import Plan
from mlpjet.plan.memory import STEP, Array, Parameter, SparseInput, Totals

FEW_ROWS = 3  # up to here, vectors along the features beat a mostly empty panel
_BATCH_SIZE = 128
_COPY_WEIGHTS_FROM = 256  # rows, from which a working copy of the weights pays for itself
_PRODUCTS_PER_THREAD = 20_000_000  # less work than this does not repay waking a thread
_PRODUCTS_PER_CHUNK = 500_000_000  # Ctrl-C is noticed between chunks


class Request(NamedTuple):
    """What a prediction plan depends on."""

    layers: tuple[Layer, ...]  # whose outputs are wanted
    raw: bool  # leave out the last activation
    source: Array | SparseInput
    skip_zeros: bool
    batch_size: int


class _Runner:
    """A program for one request. Its parameters are the layers' own arrays, so that every edit shows."""

    def __init__(self, blueprint: Blueprint, request: Request) -> None:
        raw_layer = blueprint.layers[-1] if request.raw else None
        plan = Plan(request.batch_size, raw_layer=raw_layer, few_rows=request.batch_size == FEW_ROWS)
        check = Totals(1)
        blueprint.emit_forward(plan, request.source, skip_zeros=request.skip_zeros, check=check)
        self.shapes = [plan.outputs[layer].shape for layer in request.layers]
        self.targets = [Array(f"output {i}", blueprint.dtype) for i in range(len(request.layers))]
        plan.forward += [
            ops.Scatter(plan.outputs[a].values, b) for a, b in zip(request.layers, self.targets, strict=True)
        ]
        self.program, self.products, self.batch_size = (
            Program(plan, blueprint.dtype),
            plan.products,
            plan.batch_size,
        )
        self.dense_weights = plan.dense_weights
        self.check = self.program.buffers.get(check, np.zeros(1))
        self.own_weights = {each: blueprint.matrix(each) for each in blueprint.parameters}
        self.program.bind_all(self.own_weights)

    def run(
        self, chunks: Iterator[int], size: int, inputs: Inputs, outputs: list[np.ndarray], weights: Any
    ) -> bool:
        """Do the chunks that no other thread has taken, and say whether their input was finite."""
        arrays = inputs.bindings() | dict(zip(self.targets, outputs, strict=True))
        self.program.bind_all(arrays | weights)
        self.check[0] = 0
        for begin in chunks:
            steps = np.zeros(-(-min(size, len(inputs) - begin) // self.batch_size), STEP)
            steps["start"] = starts = np.arange(len(steps)) * self.batch_size + begin
            steps["count"] = np.minimum(len(inputs) - starts, self.batch_size)
            self.program.run(steps)
        self.program.release(*arrays)
        if weights:
            self.program.bind_all(self.own_weights)
        return bool(self.check[0] == 0)


class _StagedRunner(_Runner):
    """For one small batch, copying the rows into place costs less than telling the program where they are."""

    def __init__(self, blueprint: Blueprint, raw: bool, batch_size: int) -> None:
        source = Array("X", blueprint.dtype)
        super().__init__(blueprint, Request((blueprint.layers[-1],), raw, source, False, batch_size))
        self._rows = np.zeros((batch_size, math.prod(blueprint.input_shape)), blueprint.dtype)
        self._results = np.zeros((batch_size, *self.shapes[0]), blueprint.dtype)
        self.program.bind_all({source: self._rows, self.targets[0]: self._results.reshape(batch_size, -1)})
        steps = np.zeros(1, STEP)
        self._job, self._count = self.program.prepare(steps), steps["count"]

    def forward(self, X: np.ndarray) -> np.ndarray:
        self._count[0] = count = len(X)
        self._rows[:count] = X
        self._job.work()
        return self._results[:count].copy()


class Predictor:
    """Keeps idle programs for reuse. A caller takes one out while it runs, so threads never share one."""

    def __init__(self, blueprint: Blueprint) -> None:
        self._blueprint = blueprint
        self._idle: defaultdict[Any, list[Any]] = defaultdict(list)
        # Large images go a panel at a time, so that a layer's output is still cached for the next.
        largest = max(math.prod(shape) for _, *shapes in blueprint.shapes for shape in shapes)
        self._batch_size = _BATCH_SIZE if largest <= 4096 else 16
        # Up to here one thread is enough, and copying the rows costs less than the general path's set-up.
        one_thread = 2 * _PRODUCTS_PER_THREAD // max(blueprint.size, 64 * largest)
        self.small_input = max(FEW_ROWS, min(one_thread, 16 * self._batch_size))

    def forward_small(self, X: np.ndarray, raw: bool) -> np.ndarray | None:
        """The output for up to `small_input` rows of the right width, or None if they are not finite."""
        size = FEW_ROWS if len(X) <= FEW_ROWS else self._batch_size
        idle = self._idle[raw, size]
        try:
            runner = idle.pop()
        except IndexError:
            runner = _StagedRunner(self._blueprint, raw, size)
        if len(X) <= size:
            output = runner.forward(X)
        else:
            output = np.concatenate([runner.forward(X[at : at + size]) for at in range(0, len(X), size)])
        if runner.check[0] != 0:
            return None
        idle.append(runner)
        return output

    def outputs(
        self, inputs: Inputs, layers: tuple[Layer, ...], raw: bool, n_threads: int | None
    ) -> list[np.ndarray]:
        blueprint, rows = self._blueprint, len(inputs)
        if not isinstance(inputs.source, Array):
            inputs.require_finite(blueprint.dtype)
        batch_size = FEW_ROWS if rows <= FEW_ROWS else 32 if rows <= self._batch_size else self._batch_size
        request = Request(layers, raw, inputs.source, inputs.mostly_zeros, batch_size)
        runners = [self._take(request)]
        products = runners[0].products + math.prod(inputs.shape) * 8
        size = sum(map(math.prod, runners[0].shapes)) * rows * np.dtype(blueprint.dtype).itemsize
        require_memory(size, f"The output for {rows:,} rows")
        outputs = [np.empty((rows, math.prod(shape)), blueprint.dtype) for shape in runners[0].shapes]

        threads = min(rows * products // _PRODUCTS_PER_THREAD, rows // request.batch_size)
        threads = min(threads, thread_limit(n_threads)) if threads > 1 else 1
        runners += [self._take(request) for _ in range(threads - 1)]
        chunk = min(_PRODUCTS_PER_CHUNK // products, rows if threads == 1 else rows // (8 * threads))
        chunk += request.batch_size - chunk % request.batch_size
        chunks = iter(range(0, rows, chunk))
        shared = (
            chunks,
            chunk,
            inputs,
            outputs,
            self._working_copies(runners[0].dense_weights) if rows >= _COPY_WEIGHTS_FROM else {},
        )
        helpers = [workers.start(runner.run, *shared) for runner in runners[1:]]
        try:
            finite = runners[0].run(*shared)
        finally:
            next(itertools.islice(chunks, rows, None), None)  # after Ctrl-C, leaves the helpers nothing to do
        finite &= all([helper.result() for helper in helpers if not helper.cancel()])  # noqa: C419 (waits for all)
        self._idle[request] += runners
        if not finite:
            inputs.require_finite(blueprint.dtype)
        return [
            output.reshape(rows, *shape) for output, shape in zip(outputs, runners[0].shapes, strict=True)
        ]

    def _take(self, request: Request) -> _Runner:
        try:
            return self._idle[request].pop()
        except IndexError:
            return _Runner(self._blueprint, request)

    def _working_copies(self, parameters: set[Parameter]) -> dict[Parameter, WorkingCopy]:
        copies = {each: WorkingCopy(each, 1, self._blueprint.dtype, in_strips=True) for each in parameters}
        for parameter, working in copies.items():
            working.write(0, parameter.array)
        return copies
