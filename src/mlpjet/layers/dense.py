"""The textbook's layers."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from mlpjet.layers import products
from mlpjet.layers.base import (
    Layer,
    Shape,
    array_field,
    random_weights,
    require_activation,
    require_whole,
    require_within,
)
from mlpjet.plan import ops
from mlpjet.plan.builder import Plan
from mlpjet.plan.memory import Batch, Parameter, Tensor


@dataclass(eq=False)
class Dense(Layer):
    """`activation(x @ weights + bias)`, where `weights` has a row for each input and a column for each unit.

    `gain` multiplies the size of the random starting weights. An image is flattened first.
    """

    units: int
    activation: str = "identity"
    gain: float = field(default=1.0, repr=False, kw_only=True)
    weights: np.ndarray = array_field()
    bias: np.ndarray = array_field()

    def check(self) -> None:
        require_whole("units", self.units)
        require_activation(self.activation)
        require_within("gain", self.gain, 0)

    def output_shape(self, shape: Shape) -> Shape:
        return (int(self.units),)

    def parameters(self, shape: Shape) -> list[Parameter]:
        units = int(self.units)
        return [
            Parameter(self, "weights", (math.prod(shape), units), penalised=True),
            Parameter(self, "bias", (units,)),
        ]

    def initial(self, parameter: Parameter, rng: np.random.Generator) -> np.ndarray:
        if parameter.name == "bias":
            return np.zeros(parameter.shape)
        return random_weights(parameter, self.activation, self.gain, rng)

    def emit(self, plan: Plan, x: Tensor) -> Tensor:
        weights, bias = self.parameters(x.shape)
        z, sparse = plan.tensor(bias.shape), plan.take_sparse_input()
        plan.products += x.size * z.size
        if sparse or plan.few_rows:
            products.emit_by_row(plan, sparse or x.values, weights, bias, z)
            return plan.activate(self, z)
        emit = products.emit_paired if plan.bfloat16 and min(x.size, z.size) >= 32 else products.emit_plain
        emit(plan, x, weights, bias, z, plan.fused_activation(self, z))
        return plan.activate(self, z, fused=True)


@dataclass(eq=False)
class Activation(Layer):
    """An activation by itself, as after a normalisation."""

    activation: str

    def check(self) -> None:
        require_activation(self.activation)

    def emit(self, plan: Plan, x: Tensor) -> Tensor:
        return plan.activate(self, x)


@dataclass(eq=False)
class Dropout(Layer):
    """While training, silences a random share `rate` of the values and boosts the rest to make up for it."""

    rate: float

    def check(self) -> None:
        require_within("rate", self.rate, 0, below=1)

    def emit(self, plan: Plan, x: Tensor) -> Tensor:
        if not plan.training or self.rate == 0:
            return x
        y = Batch(x.size)
        plan.forward.append(ops.Drop(x.values, float(self.rate), next(plan.salts), y, x.gradient, x.sloped))
        return replace(x, values=y, sloped=True)
