"""What all layers have in common."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from mlpjet.formulas.activations import SOFTMAX, find_activation
from mlpjet.plan.builder import Plan
from mlpjet.plan.memory import Parameter, Tensor

Shape = tuple[int, ...]
_revisions = itertools.count()


def array_field() -> Any:
    """A parameter: None until the network is built, unless the user gives its value."""
    return field(default=None, repr=False, kw_only=True)


@dataclass(eq=False)
class Layer:
    """`pace` multiplies the learning rate of the parameters that it names, as in `{"bias": 0.1}`."""

    pace: dict[str, float] = field(default_factory=dict, repr=False, kw_only=True)

    if TYPE_CHECKING:
        revision: int = field(init=False)

    def __setattr__(self, name: str, value: Any) -> None:
        # Plans are kept between calls; a new revision tells them that they are out of date.
        vars(self).update({name: value, "revision": next(_revisions)})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, revision=next(_revisions))

    def __post_init__(self) -> None:
        self.check()

    def check(self) -> None:
        """Refuse settings that make no sense."""

    def inner(self) -> Sequence["Layer"]:
        return ()

    def holds(self, parameter: Parameter) -> bool:
        return parameter.layer in walk([self])

    def output_shape(self, shape: Shape) -> Shape:
        """The shape of one sample after this layer; raises ValueError if `shape` does not fit."""
        return shape

    def parameters(self, shape: Shape) -> list[Parameter]:
        return []

    def initial(self, parameter: Parameter, rng: np.random.Generator) -> np.ndarray:
        return np.zeros(parameter.shape)

    def emit(self, plan: Plan, x: Tensor) -> Tensor:
        """Add this layer's ops to `plan` and return its output."""
        raise NotImplementedError


def walk(layers: Sequence[Layer]) -> Iterator[Layer]:
    for layer in layers:
        yield layer
        yield from walk(layer.inner())


def with_shapes(layers: Sequence[Layer], shape: Shape) -> Iterator[tuple[Layer, Shape, Shape]]:
    """Each layer with the shapes of its input and output."""
    for number, layer in enumerate(layers, 1):
        try:
            layer.check()
            output = layer.output_shape(shape)
        except ValueError as error:
            raise ValueError(f"Layer {number} ({type(layer).__name__}): {error}") from None
        yield layer, shape, output
        shape = output


def emit_all(layers: Sequence[Layer], plan: Plan, x: Tensor) -> Tensor:
    for layer in layers:
        x = plan.outputs[layer] = layer.emit(plan, x)
    return x


def require_whole(name: str, value: Any, least: int = 1) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_within(name: str, value: Any, low: float, below: float = math.inf) -> None:
    if not isinstance(value, Real) or not low <= float(value) < below:
        limit = f" and below {below}" if below < math.inf else ""
        raise ValueError(f"{name} must be a number of at least {low}{limit}, not {value!r}.")


def require_activation(name: str) -> None:
    if name != SOFTMAX:
        find_activation(name)


def random_weights(
    parameter: Parameter, activation: str, gain: float, rng: np.random.Generator
) -> np.ndarray:
    """Uniform weights that keep the size of the signal from layer to layer."""
    halves_signal = activation in ("relu", "leaky_relu", "silu", "gelu")
    limit = gain * math.sqrt((6 if halves_signal else 3) / parameter.rows)
    weights = rng.random(parameter.shape, dtype=np.float32)
    weights -= 0.5
    weights *= 2 * limit
    return weights
