"""Losses of one output, each beside its slope. `z` is the raw output, `y` the target and `c` a setting."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mlpjet.formulas.activations import sigmoid, softplus


@dataclass(frozen=True)
class LossFormula:
    """`link` is the output activation that the loss includes, which keeps both numerically stable."""

    name: str
    link: str | None
    value: Callable[[Any, Any, Any], Any] = field(repr=False)
    slope: Callable[[Any, Any, Any], Any] = field(repr=False)


def _clipped_log_loss(z: Any, y: Any, floor: Any) -> Any:
    chance = np.clip(sigmoid(z), floor, 1 - floor)
    return -y * np.log(chance) - (1 - y) * np.log(1 - chance)


def _huber(z: Any, y: Any, delta: Any) -> Any:
    near = np.minimum(abs(z - y), delta)
    return near * (abs(z - y) - 0.5 * near)


def _half_poisson_deviance(z: Any, y: Any, _: Any) -> Any:
    return y * (np.log(np.maximum(y, 1e-30)) - z - 1) + np.exp(z)


SQUARED = LossFormula("squared", None, lambda z, y, c: 0.5 * (z - y) ** 2, lambda z, y, c: z - y)
HUBER = LossFormula("huber", None, _huber, lambda z, y, c: np.clip(z - y, -c, c))
QUANTILE = LossFormula(
    "quantile",
    None,
    lambda z, y, c: np.maximum(c * (y - z), (c - 1) * (y - z)),
    lambda z, y, c: np.where(z > y, 1 - c, -c),
)
POISSON = LossFormula("poisson", "exp", _half_poisson_deviance, lambda z, y, c: np.exp(z) - y)
BINARY = LossFormula("binary", "sigmoid", lambda z, y, c: softplus(z) - y * z, lambda z, y, c: sigmoid(z) - y)
CLIPPED_BINARY = LossFormula("clipped_binary", "sigmoid", _clipped_log_loss, BINARY.slope)
# Descending this slope is Rosenblatt's rule: move the weights by (target - decision) times the input.
PERCEPTRON = LossFormula(
    "perceptron",
    "step",
    lambda z, y, c: np.maximum((1 - 2 * y) * z, 0.0),
    lambda z, y, c: np.where(z > 0, 1.0, 0.0) - y,
)
