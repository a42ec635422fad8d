"""Layers that scale and shift each channel (the last axis)."""

from dataclasses import dataclass, field

import numpy as np

from mlpjet.layers.base import Layer, Shape, array_field, require_within
from mlpjet.plan import ops
from mlpjet.plan.builder import Plan, WholeBatch
from mlpjet.plan.memory import Batch, Parameter, Sums, Tensor


def _emit_scale(plan: Plan, x: Tensor, scale: Parameter, bias: Parameter | None) -> Tensor:
    y = plan.tensor(x.shape, learns=scale.learned or x.gradient is not None)
    plan.forward.append(ops.Scale(x.values, scale, bias, y.values, False))
    if y.gradient and x.gradient:
        plan.on_the_way_back(ops.Scale(y.gradient, scale, None, x.gradient, x.sloped))
    if y.gradient and scale.learned:
        sums, products = Sums(scale.columns) if bias else None, Sums(scale.columns)
        plan.on_the_way_back(ops.ChannelSums(y.gradient, x.values, scale.columns, False, sums, products))
        plan.update(scale, products)
        if bias and sums:
            plan.update(bias, sums)
    return y


@dataclass(eq=False)
class Scale(Layer):
    """`x * scale`, with a learned factor for each channel: a soft choice of the inputs that matter."""

    scale: np.ndarray = array_field()

    def parameters(self, shape: Shape) -> list[Parameter]:
        return [Parameter(self, "scale", shape[-1:])]

    def initial(self, parameter: Parameter, rng: np.random.Generator) -> np.ndarray:
        return np.full(parameter.shape, float(parameter.name in ("scale", "variance")))

    def emit(self, plan: Plan, x: Tensor) -> Tensor:
        return _emit_scale(plan, x, self.parameters(x.shape)[0], None)


@dataclass(eq=False)
class Rescale(Layer):
    """`x * scale + offset` with fixed numbers, one for all channels or one for each: `Rescale(1 / 255)`."""

    scale: np.ndarray | float
    offset: np.ndarray | float = 0.0

    def parameters(self, shape: Shape) -> list[Parameter]:
        return [Parameter(self, name, shape[-1:], learned=False) for name in ("scale", "offset")]

    def emit(self, plan: Plan, x: Tensor) -> Tensor:
        return _emit_scale(plan, x, *self.parameters(x.shape))


@dataclass(eq=False)
class LayerNorm(Scale):
    """Gives each sample's channels mean 0 and variance 1, then a learned scale and bias."""

    epsilon: float = field(default=1e-5, repr=False)
    bias: np.ndarray = array_field()

    def check(self) -> None:
        require_within("epsilon", self.epsilon, 1e-30)

    def parameters(self, shape: Shape) -> list[Parameter]:
        return [*super().parameters(shape), Parameter(self, "bias", shape[-1:])]

    def emit(self, plan: Plan, x: Tensor) -> Tensor:
        channels = x.shape[-1]
        y, scale = plan.tensor(x.shape, learns=x.gradient is not None), Batch(x.size // channels)
        plan.forward.append(ops.Normalize(x.values, channels, float(self.epsilon), y.values, scale))
        if x.gradient and y.gradient:
            plan.on_the_way_back(
                ops.NormalizeBackward(y.gradient, y.values, scale, channels, x.gradient, x.sloped)
            )
        return _emit_scale(plan, y, *self.parameters(x.shape))


@dataclass(eq=False)
class BatchNorm(Scale):
    """Gives each channel mean 0 and variance 1 over the batch, then a learned scale and bias.

    Prediction uses the running `mean` and `variance`, which each batch moves by the share `momentum`.
    """

    momentum: float = field(default=0.1, repr=False)
    epsilon: float = field(default=1e-5, repr=False)
    bias: np.ndarray = array_field()
    mean: np.ndarray = array_field()
    variance: np.ndarray = array_field()

    def check(self) -> None:
        require_within("momentum", self.momentum, 0, below=1)
        require_within("epsilon", self.epsilon, 1e-30)

    def parameters(self, shape: Shape) -> list[Parameter]:
        names = "scale", "bias", "mean", "variance"
        return [Parameter(self, name, shape[-1:], learned=name in names[:2]) for name in names]

    def emit(self, plan: Plan, x: Tensor) -> Tensor:
        scale, bias, mean, variance = self.parameters(x.shape)
        y, channels, epsilon = (
            plan.tensor(x.shape, learns=x.gradient is not None),
            mean.columns,
            float(self.epsilon),
        )
        if not plan.training:
            plan.forward.append(ops.Standardize(x.values, mean, variance, epsilon, y.values))
            return _emit_scale(plan, y, scale, bias)

        sums, squares, inverse = (Sums(channels) for _ in range(3))
        running = mean, variance, float(self.momentum), plan.batch_size
        plan.forward += [
            ops.ChannelSums(x.values, x.values, channels, True, sums, squares),
            WholeBatch(),
            ops.StandardizeBatch(x.values, sums, squares, *running, epsilon, y.values, inverse),
        ]
        if x.gradient and y.gradient:
            sums, products = Sums(channels), Sums(channels)
            plan.on_the_way_back(
                ops.ChannelSums(y.gradient, y.values, channels, False, sums, products),
                WholeBatch(),
                ops.StandardizeBatchBackward(
                    y.gradient, y.values, sums, products, inverse, x.gradient, x.sloped
                ),
            )
        return _emit_scale(plan, y, scale, bias)
