"""The skip connection."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlpjet.layers.base import Layer, Shape, emit_all, with_shapes
from mlpjet.plan import ops
from mlpjet.plan.builder import Plan
from mlpjet.plan.memory import Batch, Parameter, Tensor

_QUIET_START = 0.1


@dataclass(eq=False, init=False)
class Residual(Layer):
    """`f(x) + x`, where `f` is `layers`: `Residual([Dense(64, "relu"), Dense(64)])`.

    The last weights of `f` start small, so that a deep stack starts near the identity and can be trained.
    """

    layers: list[Layer]

    def __init__(self, layers: Sequence[Layer] | Layer, *more: Layer) -> None:
        self.layers = [*([layers] if isinstance(layers, Layer) else layers), *more]
        super().__init__()

    def check(self) -> None:
        if not self.layers or not all(isinstance(layer, Layer) for layer in self.layers):
            raise ValueError(f"Residual needs a list of layers, not {self.layers!r}.")

    def inner(self) -> Sequence[Layer]:
        return self.layers

    def output_shape(self, shape: Shape) -> Shape:
        *_, (_, _, output) = with_shapes(self.layers, shape)
        if output != shape:
            raise ValueError(f"its layers turn shape {shape} into {output}, and the two cannot be added.")
        return shape

    def parameters(self, shape: Shape) -> list[Parameter]:
        return [
            each for layer, given, _ in with_shapes(self.layers, shape) for each in layer.parameters(given)
        ]

    def initial(self, parameter: Parameter, rng: np.random.Generator) -> np.ndarray:
        holder = next(layer for layer in self.layers if layer.holds(parameter))
        value = holder.initial(parameter, rng)
        scaling = [layer for layer in self.layers if {"weights", "scale"} & vars(layer).keys()]
        return value * _QUIET_START if [holder] == scaling[-1:] and parameter.learned else value

    def emit(self, plan: Plan, x: Tensor) -> Tensor:
        y = plan.tensor(x.shape)
        entry = replace(x, gradient=x.gradient and Batch(x.size), sloped=False)
        if x.gradient and entry.gradient and y.gradient:
            plan.on_the_way_back(ops.Add(entry.gradient, y.gradient, x.gradient, x.sloped))
        branch = emit_all(self.layers, plan, entry)
        plan.forward.append(ops.Add(branch.values, x.values, y.values, False))
        if branch.gradient and y.gradient:
            plan.on_the_way_back(ops.Add(y.gradient, None, branch.gradient, branch.sloped))
        return y
