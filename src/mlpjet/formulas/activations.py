"""Activation functions, each beside its slope. `z` is the neuron's sum and `y` its output."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from mlpjet.formulas.symbols import fingerprint


@dataclass(frozen=True)
class ActivationFormula:
    """`value(z)` and its derivative `slope(z, y)`; both take NumPy arrays as well as symbols."""

    name: str
    value: Callable[[Any], Any] = field(repr=False)
    slope: Callable[[Any, Any], Any] = field(repr=False)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.value, 1) + fingerprint(self.slope, 2)


def sigmoid(z: Any) -> Any:
    return 1 / (1 + np.exp(-z))


def softplus(z: Any) -> Any:
    return np.logaddexp(z, 0.0)


def _normal_cdf(z: Any) -> Any:
    from scipy.special import erf  # slow to import, and only GELU needs it

    return 0.5 + 0.5 * erf(z * math.sqrt(0.5))


def _normal_density(z: Any) -> Any:
    return np.exp(-0.5 * z * z) * (2 * math.pi) ** -0.5


IDENTITY = ActivationFormula("identity", lambda z: z, lambda z, y: 1.0)
_BUILT_IN = (
    IDENTITY,
    ActivationFormula("relu", lambda z: np.maximum(z, 0.0), lambda z, y: np.where(z > 0, 1.0, 0.0)),
    ActivationFormula(
        "leaky_relu", lambda z: np.maximum(z, 0.01 * z), lambda z, y: np.where(z > 0, 1.0, 0.01)
    ),
    ActivationFormula("sigmoid", sigmoid, lambda z, y: y * (1 - y)),
    ActivationFormula("tanh", np.tanh, lambda z, y: 1 - y * y),
    ActivationFormula("silu", lambda z: z * sigmoid(z), lambda z, y: y + sigmoid(z) * (1 - y)),
    ActivationFormula(
        "gelu", lambda z: z * _normal_cdf(z), lambda z, y: _normal_cdf(z) + z * _normal_density(z)
    ),
    ActivationFormula("exp", np.exp, lambda z, y: y),
    ActivationFormula("step", lambda z: np.where(z > 0, 1.0, 0.0), lambda z, y: 0.0),
)
_registered = {formula.name: formula for formula in _BUILT_IN}
redefinitions: list[str] = []  # plans made before the last of these are out of date
SOFTMAX = "softmax"  # acts on a whole layer, so it is an op and has no formula here


def activation_names() -> list[str]:
    """The built-in and registered activations that act on one neuron at a time."""
    return list(_registered)


def find_activation(name: str) -> ActivationFormula:
    if not isinstance(name, str) or name not in _registered:
        raise ValueError(
            f"The activation {name!r} is not registered. Choose from {', '.join(_registered)} and {SOFTMAX},"
            " or call mlpjet.register_activation(name, value, slope) first."
        )
    return _registered[name]


def register_activation(name: str, value: Callable[[Any], Any], slope: Callable[[Any, Any], Any]) -> None:
    """Make `name` usable wherever an activation is named.

    `value(z)` is the activation and `slope(z, y)` its derivative at `z`, where `y = value(z)`. Write both
    with arithmetic and NumPy functions. Models store the name alone, so register it before loading one.
    """
    if name == SOFTMAX or any(name == formula.name for formula in _BUILT_IN):
        raise ValueError(f"{name!r} is a built-in activation; give yours another name.")
    formula = ActivationFormula(name, value, slope)
    _ = formula.fingerprint  # refuses what no back end could compile
    _check_slope(formula)
    if name in _registered:
        redefinitions.append(name)
    _registered[name] = formula


def _check_slope(formula: ActivationFormula) -> None:
    z, nudge = np.array([-2.3, -1.1, -0.37, 0.41, 1.3, 2.7]), 1e-6
    measured = (formula.value(z + nudge) - formula.value(z - nudge)) / (2 * nudge)
    stated = np.broadcast_to(formula.slope(z, formula.value(z)), z.shape)
    wrong = ~np.isclose(stated, measured, rtol=1e-3, atol=1e-5)
    if wrong.any():
        at = wrong.argmax()
        raise ValueError(
            f"The slope of {formula.name!r} is not its derivative: at z = {z[at]} it gives {stated[at]:.6g},"
            f" but the value changes at a rate of {measured[at]:.6g}."
        )
