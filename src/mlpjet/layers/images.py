"""Layers for images, whose shape is (height, width, channels) or, if grey, just (height, width)."""

import math
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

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
from mlpjet.plan.memory import Batch, Parameter, Partials, Squares, Tensor

Pair = int | tuple[int, int]


def _pair(name: str, value: Pair, least: int = 1) -> tuple[int, int]:
    pair = tuple(value) if isinstance(value, tuple | list) and len(value) == 2 else (value, value)
    for each in pair:
        require_whole(name, each, least)
    return int(pair[0]), int(pair[1])


def _image_shape(shape: Shape) -> tuple[int, int, int]:
    if len(shape) not in (2, 3):
        raise ValueError(f"it needs images of shape (height, width, channels), but gets shape {shape}.")
    return shape[0], shape[1], math.prod(shape[2:])


def _window(shape: Shape, size: tuple[int, int], stride: tuple[int, int], pad: tuple[int, int]) -> ops.Window:
    image = _image_shape(shape)
    output = [(image[i] + 2 * pad[i] - size[i]) // stride[i] + 1 for i in (0, 1)]
    if min(output) < 1:
        raise ValueError(f"its window of shape {size} does not fit in its input of shape {shape}.")
    return ops.Window(*image, *size, *stride, *pad, output[0], output[1])


@dataclass(eq=False)
class Conv2D(Layer):
    """`filters` small dense neurons, each applied to every `size` x `size` window of the image.

    `padding` is a number of zero pixels on every side, "valid" for none, or "same" for half of `size`.
    `weights` has the shape (size, size, input channels, filters).
    """

    filters: int
    size: Pair = 3
    activation: str = "identity"
    stride: Pair = field(default=1, kw_only=True)
    padding: Pair | str = field(default=0, kw_only=True)
    weights: np.ndarray = array_field()
    bias: np.ndarray = array_field()

    def check(self) -> None:
        require_whole("filters", self.filters)
        require_activation(self.activation)
        _pair("stride", self.stride)
        self._padding()

    def _padding(self) -> tuple[int, int]:
        size = _pair("size", self.size)
        if not isinstance(self.padding, str):
            return _pair("padding", self.padding, least=0)
        if self.padding == "valid":
            return 0, 0
        if self.padding != "same" or size[0] % 2 == 0 or size[1] % 2 == 0:
            raise ValueError(
                f"padding must be a number, 'valid', or 'same' with an odd size, not {self.padding!r}."
            )
        return size[0] // 2, size[1] // 2

    def _window(self, shape: Shape) -> ops.Window:
        return _window(shape, _pair("size", self.size), _pair("stride", self.stride), self._padding())

    def output_shape(self, shape: Shape) -> Shape:
        window = self._window(shape)
        return window.out_height, window.out_width, int(self.filters)

    def parameters(self, shape: Shape) -> list[Parameter]:
        window, filters = self._window(shape), int(self.filters)
        weights = Parameter(
            self, "weights", (window.size_y, window.size_x, window.channels, filters), penalised=True
        )
        return [weights, Parameter(self, "bias", (filters,))]

    def initial(self, parameter: Parameter, rng: np.random.Generator) -> np.ndarray:
        if parameter.name == "bias":
            return np.zeros(parameter.shape)
        return random_weights(parameter, self.activation, 1.0, rng)

    def emit(self, plan: Plan, x: Tensor) -> Tensor:
        window, (weights, bias) = self._window(x.shape), self.parameters(x.shape)
        z = plan.tensor(self.output_shape(x.shape))
        plan.products += z.size * weights.rows
        plan.forward.append(ops.Convolve(x.values, window, weights, bias, *plan.fused_activation(self, z)))

        if z.gradient:
            if x.gradient:
                plan.on_the_way_back(ops.ConvolveBackward(z.gradient, window, weights, x.gradient, x.sloped))
            padded = x.values
            if window.pad_y or window.pad_x:
                padded = Batch(
                    (window.height + 2 * window.pad_y) * (window.width + 2 * window.pad_x) * window.channels
                )
            gradients = Partials(weights.columns, weights.rows), Partials(bias.columns)
            scratch = Squares(window.out_width)
            plan.on_the_way_back(ops.ConvolveGradient(padded, z.gradient, window, scratch, *gradients))
            if padded is not x.values:
                plan.on_the_way_back(ops.Pad(x.values, window, padded))
            plan.update(weights, gradients[0])
            plan.update(bias, gradients[1])
        return plan.activate(self, z, fused=True)


@dataclass(eq=False)
class _Pool(Layer):
    largest: ClassVar[bool]

    def _window(self, shape: Shape) -> ops.Window:
        return _window(shape, _image_shape(shape)[:2], (1, 1), (0, 0))

    def output_shape(self, shape: Shape) -> Shape:
        return (self._window(shape).channels,)

    def emit(self, plan: Plan, x: Tensor) -> Tensor:
        window, y = (
            self._window(x.shape),
            plan.tensor(self.output_shape(x.shape), learns=x.gradient is not None),
        )
        choice = Batch(y.size) if self.largest and y.gradient else None
        plan.forward.append(ops.Pool(x.values, window, self.largest, y.values, choice))
        if x.gradient and y.gradient:
            plan.on_the_way_back(ops.PoolBackward(y.gradient, window, choice, x.gradient, x.sloped))
        return y


@dataclass(eq=False)
class GlobalMaxPool2D(_Pool):
    """The largest value of each channel."""

    largest = True


@dataclass(eq=False)
class GlobalAveragePool2D(_Pool):
    """The mean of each channel."""

    largest = False


@dataclass(eq=False)
class _SlidingPool(_Pool):
    size: Pair = 2
    stride: Pair | None = None

    def check(self) -> None:
        self._steps()

    def _steps(self) -> tuple[tuple[int, int], tuple[int, int]]:
        return _pair("size", self.size), _pair("stride", self.size if self.stride is None else self.stride)

    def _window(self, shape: Shape) -> ops.Window:
        return _window(shape, *self._steps(), (0, 0))

    def output_shape(self, shape: Shape) -> Shape:
        window = self._window(shape)
        return window.out_height, window.out_width, window.channels


@dataclass(eq=False)
class MaxPool2D(_SlidingPool):
    """The largest value in each window of each channel. Windows are `stride` apart, by default `size`."""

    largest = True


@dataclass(eq=False)
class AveragePool2D(_SlidingPool):
    """The mean of each window of each channel. Windows are `stride` apart, by default `size`."""

    largest = False


@dataclass(eq=False)
class Flatten(Layer):
    """An image as one row of numbers, in the order of `numpy.ravel`."""

    def output_shape(self, shape: Shape) -> Shape:
        return (math.prod(shape),)

    def emit(self, plan: Plan, x: Tensor) -> Tensor:
        return replace(x, shape=(x.size,))


@dataclass(eq=False)
class Augment(Layer):
    """While training, moves each image afresh every time it is seen. It comes before any layer that learns.

    The limits are `shift` and `elastic` in pixels, `rotation` in degrees and `scale` as a fraction along
    each axis. `flip` mirrors half of the images left to right.
    """

    shift: float = 0.0
    rotation: float = 0.0
    scale: float = 0.0
    elastic: float = 0.0
    flip: bool = False

    def check(self) -> None:
        for name in "shift", "rotation", "elastic":
            require_within(name, getattr(self, name), 0, below=10_000)
        require_within("scale", self.scale, 0, below=1)

    def output_shape(self, shape: Shape) -> Shape:
        _image_shape(shape)
        return shape

    def emit(self, plan: Plan, x: Tensor) -> Tensor:
        limits = float(self.shift), math.radians(self.rotation), math.log1p(self.scale), float(self.elastic)
        if not plan.training or not (any(limits) or self.flip):
            return x
        if x.gradient:
            raise ValueError("Augment must come before every layer that learns.")
        # Reading between pixels blurs, which a plain shift can avoid.
        whole_pixels, y = not any(limits[1:]) and limits[0].is_integer(), Batch(x.size)
        flip = 0.5 * bool(self.flip)
        plan.forward.append(
            ops.Warp(x.values, x.shape[0], x.shape[1], *limits, flip, whole_pixels, next(plan.salts), y)
        )
        return replace(x, values=y)
