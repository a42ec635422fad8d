"""How an optimizer changes one weight. `step` holds the settings of the current batch."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Rule:
    """`change(step, rate, gradient, *state)` returns what to add to the weight, then the new state."""

    name: str
    state_size: int
    change: Callable[..., tuple[Any, ...]] = field(repr=False)


def _momentum(step: Any, rate: Any, gradient: Any, velocity: Any) -> tuple[Any, ...]:
    velocity = step.beta_1 * velocity - rate * gradient
    return velocity, velocity


def _nesterov(step: Any, rate: Any, gradient: Any, velocity: Any) -> tuple[Any, ...]:
    _, velocity = _momentum(step, rate, gradient, velocity)
    return step.beta_1 * velocity - rate * gradient, velocity


def _adam(step: Any, rate: Any, gradient: Any, mean: Any, square: Any) -> tuple[Any, ...]:
    mean = step.beta_1 * mean + step.rest_1 * gradient
    square = step.beta_2 * square + step.rest_2 * gradient * gradient
    return -rate * mean / (np.sqrt(square) + step.epsilon), mean, square


MOMENTUM = Rule("momentum", 1, _momentum)
NESTEROV = Rule("nesterov", 1, _nesterov)
ADAM = Rule("adam", 2, _adam)
# Leaves the weights alone and adds up the gradient over batches, for L-BFGS and for inspection.
SUM_GRADIENT = Rule("sum_gradient", 1, lambda step, rate, gradient, total: (0.0, total + gradient))
