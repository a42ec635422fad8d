"""A training plan with its working copy of the weights, which takes steps over given rows."""

import copy
import math
from dataclasses import dataclass, field

import numpy as np

from mlpjet.cpu.host import CACHE_LINE, bfloat16_support, require_memory, thread_limit
from mlpjet.cpu.program import Program
from mlpjet.cpu.workers import Governor
from mlpjet.cpu.working_copy import WorkingCopy
from mlpjet.formulas.rules import Rule
from mlpjet.network.blueprint import Blueprint
from mlpjet.network.data import Examples
from mlpjet.network.losses import Loss
from mlpjet.plan import ops
from mlpjet.plan.builder import Plan
from mlpjet.plan.memory import STEP, Array, Batch, Parameter, SparseInput, Totals

_ORDER = Array("order", "int64")
_WORK_PER_THREAD = 1_200_000  # products in a step, below which a thread spends more time meeting than working
_WORK_PER_UPDATE = 24  # updating a weight takes as long as this many products


def raw_layer(blueprint: Blueprint, loss: Loss) -> object:
    """The last layer, if the loss includes its activation."""
    last = blueprint.layers[-1]
    activation = getattr(last, "activation", "identity")
    if loss.link is not None and activation not in (loss.link, "identity"):
        raise ValueError(
            f"{type(loss).__name__} needs a last activation of {loss.link!r}, not {activation!r}."
        )
    return last if activation == loss.link else None


@dataclass
class OptimizerState:
    """The rule's state for each parameter, with the shape (values kept per weight, rows, columns)."""

    rule: str
    steps: int = 0
    arrays: list[np.ndarray] = field(default_factory=list, repr=False)


@dataclass(init=False)
class Recipe:
    """What a training plan depends on."""

    blueprint: Blueprint
    loss: Loss
    rule: Rule
    paces: list[float]
    batch_size: int
    precision: str  # that the processor can do
    source: Array | SparseInput
    skip_zeros: bool
    weighted: bool
    target_columns: int

    def __init__(
        self,
        blueprint: Blueprint,
        loss: Loss,
        rule: Rule,
        batch_size: int,
        examples: Examples,
        precision: str,
    ) -> None:
        self.blueprint, self.loss, self.rule, self.batch_size = blueprint, copy.copy(loss), rule, batch_size
        self.paces, self.dtype = blueprint.paces(), "float64" if precision == "float64" else "float32"
        self.precision = precision if bfloat16_support() else self.dtype
        self.source, self.skip_zeros = examples.inputs.source, examples.inputs.mostly_zeros
        self.weighted, self.target_columns = examples.weights is not None, examples.targets.shape[1]


class Stepper:
    """The layers' arrays stay the truth: `upload` before steps, and `download` before anyone looks."""

    def __init__(self, recipe: Recipe, state: OptimizerState | None = None) -> None:
        blueprint, loss = recipe.blueprint, recipe.loss
        self.recipe, self.steps_taken = recipe, 0
        self.examples: Examples | None = None
        plan = Plan(recipe.batch_size, recipe.rule, _ORDER, raw_layer(blueprint, loss))
        plan.bfloat16 = recipe.precision == "bfloat16"
        output = blueprint.emit_forward(plan, recipe.source, skip_zeros=recipe.skip_zeros)
        if not plan.updates:
            raise ValueError("The network has no layer that learns.")
        self._target, self._weight = Array("y", recipe.dtype), Array("sample_weight", recipe.dtype)
        target, weight = Batch(recipe.target_columns), Batch(1) if recipe.weighted else None
        plan.forward.append(ops.Gather(self._target, _ORDER, target, None))
        if weight:
            plan.forward.append(ops.Gather(self._weight, _ORDER, weight, None))
        narrowest_panels = -(-recipe.batch_size // 4)
        total = Totals(narrowest_panels * CACHE_LINE // 8)  # a line each, so that threads share none
        plan.forward.append(loss.op(output, target, weight, total))

        size = blueprint.size * (2 + recipe.rule.state_size) * np.dtype(recipe.dtype).itemsize
        require_memory(size, f"Training {blueprint.size:,} weights")
        self._program, in_strips = Program(plan, recipe.dtype), plan.dense_weights
        self.copies = {
            each: WorkingCopy(
                each, 1 + recipe.rule.state_size * each.learned, recipe.dtype, each in in_strips
            )
            for each in blueprint.parameters
        }
        self._program.bind_all(self.copies)
        if state is not None:
            self._resume(state)
        self._loss, *self._penalties = (self._program.buffers[each] for each in (total, *plan.penalties))
        self._pairs = [pair for each, working in self.copies.items() for pair in working.pairs(0, each.array)]
        self.work = 3 * plan.products * recipe.batch_size + _WORK_PER_UPDATE * blueprint.size
        self._governor: Governor | None = None

    def _resume(self, state: OptimizerState) -> None:
        """Take over an earlier state, unless it belongs to another rule or to other layers."""
        shapes = [(each.planes - 1, each.rows, each.columns) for each in self.copies.values()]
        if state.rule == self.recipe.rule.name and shapes == [np.shape(array) for array in state.arrays]:
            self.steps_taken = state.steps
            for working, array in zip(self.copies.values(), state.arrays, strict=True):
                for plane, matrix in enumerate(array, 1):
                    working.write(plane, matrix)

    def state(self) -> OptimizerState:
        arrays = [
            np.array([each.read(plane) for plane in range(1, each.planes)]).reshape(
                -1, each.rows, each.columns
            )
            for each in self.copies.values()
        ]
        return OptimizerState(self.recipe.rule.name, self.steps_taken, arrays)

    def gradients(self, parameters: list[Parameter]) -> list[np.ndarray]:
        """What the rule that sums gradients has found."""
        return [self.copies[each].read(1).reshape(each.shape) for each in parameters]

    def attach(self, examples: Examples, n_threads: int | None) -> None:
        self.examples, self._weights = examples, examples.weights
        self._data = examples.inputs.bindings() | {self._target: examples.targets}
        if examples.weights is not None:
            self._data[self._weight] = examples.weights
        self._program.bind_all(self._data)
        worthwhile = self.work // _WORK_PER_THREAD
        self._governor = Governor(min(worthwhile, thread_limit(n_threads))) if worthwhile > 1 else None

    def detach(self, examples: Examples) -> None:
        """Let go of the caller's data, unless a later fit has attached its own."""
        if self.examples is examples:
            self._program.release(_ORDER, *self._data)
            self.examples, self._weights, self._data = None, None, {}

    def total_weight(self, order: np.ndarray) -> float:
        return len(order) if self._weights is None else float(self._weights[order].sum(dtype=np.float64))

    def upload(self) -> None:
        for working, own in self._pairs:
            working[...] = own

    def download(self) -> None:
        for working, own in self._pairs:
            own[...] = working

    def batches(self, order: np.ndarray, begin: int, end: int) -> np.ndarray:
        """Steps that cover these positions of `order`, with their rows and scale filled in."""
        if self._program.bound.get(_ORDER) is not order:
            self._program.bind(_ORDER, order)
        starts = np.arange(begin, end, self.recipe.batch_size)
        steps = np.zeros(len(starts), STEP)
        steps["start"] = starts
        steps["count"] = totals = np.minimum(end - starts, self.recipe.batch_size)
        if self._weights is not None:
            totals = np.add.reduceat(self._weights[order[begin:end], 0], starts - begin, dtype=np.float64)
            totals[totals == 0] = math.inf  # a batch without weight has no gradient
        steps["scale"] = 1 / totals
        return steps

    def run(self, steps: np.ndarray) -> None:
        self._program.run(steps, self._governor)

    def loss_so_far(self) -> float:
        """The sum, over the steps since `clear_loss`, of the batch's loss times its number of rows."""
        return float(
            self._loss.sum() * self.recipe.loss.report_scale
            + sum(penalty.sum() for penalty in self._penalties)
        )

    def clear_loss(self) -> None:
        for totals in self._loss, *self._penalties:
            totals.fill(0)
