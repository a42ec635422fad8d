"""All members on one row in a single compiled call, which costs less than a call for each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlpjet.cpu.program import Program
from mlpjet.layers.base import emit_all
from mlpjet.network.blueprint import Blueprint
from mlpjet.network.network import Network
from mlpjet.network.prediction import FEW_ROWS
from mlpjet.plan import ops
from mlpjet.plan.builder import Plan
from mlpjet.plan.memory import STEP, Array, Batch, Tensor


class _Runner:
    """Reads the layers' own arrays, so that every edit shows."""

    def __init__(self, blueprints: list[Blueprint]) -> None:
        self.blueprints, first = blueprints, blueprints[0]
        self.row = np.zeros((1, *first.input_shape), first.dtype)
        self.outputs = np.zeros((len(blueprints), *first.output_shape), first.dtype)
        plan, source = Plan(FEW_ROWS, few_rows=True), Array("X", first.dtype)
        x = Tensor(first.input_shape, Batch(self.row.size))
        plan.forward.append(ops.Gather(source, None, x.values, None))
        arrays: dict[Any, np.ndarray] = {source: self.row}
        for place, blueprint in enumerate(blueprints):
            y, target = emit_all(blueprint.layers, plan, x), Array(f"output {place}", first.dtype)
            plan.forward.append(ops.Scatter(y.values, target))
            arrays[target] = self.outputs[place : place + 1]
            arrays |= {parameter: blueprint.matrix(parameter) for parameter in blueprint.parameters}
        program, steps = Program(plan, first.dtype), np.zeros(1, STEP)
        program.bind_all(arrays)
        steps["count"] = 1
        self.job = program.prepare(steps)


class OneRow:
    """Keeps idle programs for reuse. A caller takes one out while it runs, so threads never share one."""

    def __init__(self) -> None:
        self._idle: list[_Runner] = []

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return OneRow, ()

    def blend(self, members: Sequence[Network], weights: np.ndarray, row: np.ndarray) -> np.ndarray:
        """The weighted sum of the members' outputs."""
        blueprints = [member.blueprint for member in members]
        try:
            runner = self._idle.pop()
        except IndexError:
            runner = _Runner(blueprints)
        if runner.blueprints != blueprints:
            runner = _Runner(blueprints)
        runner.row[...] = row
        runner.job.work()
        total = weights.dot(runner.outputs)
        self._idle.append(runner)
        return total
