"""Stand-ins for arrays that let a NumPy formula be compiled or exported instead of computed."""

import hashlib
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

# What a back end must provide. All are named as in NumPy; `erf` is SciPy's.
PRIMITIVES = frozenset(
    {"add", "subtract", "multiply", "divide", "negative", "absolute", "maximum", "minimum", "sqrt"}
    | {"exp", "log", "tanh", "erf", "sin", "cos", "greater", "greater_equal", "where"}
)


def _power(base: Any, exponent: Any) -> Any:
    if not isinstance(exponent, int | float) or exponent != int(exponent) or exponent == 0:
        return np.exp(exponent * np.log(base))
    product = reduce(np.multiply, [base] * abs(int(exponent)))
    return product if exponent > 0 else 1 / product


def _clip(value: Any, low: Any = None, high: Any = None) -> Any:
    value = value if low is None else np.maximum(value, low)
    return value if high is None else np.minimum(value, high)


def _truth(condition: Any) -> Any:
    return np.where(condition, 1.0, 0.0)


_DERIVED: dict[str, Callable[..., Any]] = {
    "less": lambda a, b: np.greater(b, a),
    "less_equal": lambda a, b: np.greater_equal(b, a),
    "positive": lambda a: a,
    "square": lambda a: a * a,
    "power": _power,
    "reciprocal": lambda a: 1 / a,
    "sign": lambda a: np.where(a > 0, 1.0, np.where(a < 0, -1.0, 0.0)),
    "clip": _clip,
    **dict.fromkeys(("bitwise_and", "logical_and"), lambda a, b: _truth(a) * _truth(b) > 0),
    **dict.fromkeys(("bitwise_or", "logical_or"), lambda a, b: _truth(a) + _truth(b) > 0),
    **dict.fromkeys(("invert", "logical_not"), lambda a: _truth(a) < 1),
    "log1p": lambda a: np.log(1 + a),
    "expm1": lambda a: np.exp(a) - 1,
    "expit": lambda a: 1 / (1 + np.exp(-a)),
    "logaddexp": lambda a, b: np.maximum(a, b) + np.log(1 + np.exp(-abs(a - b))),
    "ones_like": lambda a: np.where(a > 0, 1.0, 1.0),
}


class Symbol(NDArrayOperatorsMixin):
    """Turns operators and NumPy calls into calls of `apply` with the name of a primitive."""

    also_primitive: tuple[str, ...] = ()  # what a subclass would rather do itself than have derived

    def apply(self, primitive: str, *operands: Any) -> Any:
        """Operands are symbols of this class or plain numbers. A comparison may be used as 0 or 1."""
        raise NotImplementedError

    def _call(self, name: str, operands: tuple[Any, ...]) -> Any:
        operands = tuple(each.item() if isinstance(each, np.generic) else each for each in operands)
        derived = name in _DERIVED and name not in self.also_primitive
        return _DERIVED[name](*operands) if derived else self.apply(name, *operands)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_: Any) -> Any:
        return self._call(ufunc.__name__ if method == "__call__" else method, operands)

    def __array_function__(self, function: Any, _types: Any, operands: tuple[Any, ...], options: Any) -> Any:
        if options:
            raise TypeError(f"In a formula, give the arguments of np.{function.__name__} by position.")
        return self._call(function.__name__, operands)

    def __bool__(self) -> bool:
        raise TypeError(
            "A formula cannot branch on its input: write np.where(condition, a, b) instead of if."
        )


class _Digest(Symbol):
    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text

    def apply(self, primitive: str, *operands: Any) -> "_Digest":
        if primitive not in PRIMITIVES:
            known = ", ".join(sorted(PRIMITIVES | set(_DERIVED)))
            raise TypeError(f"A formula cannot use {primitive!r}. It may use: {known}.")
        return _Digest(hashlib.sha256(f"{primitive}{operands}".encode()).hexdigest()[:24])


def fingerprint(formula: Callable[..., Any], arguments: int) -> str:
    """A short text that changes whenever what the formula computes does, its constants included."""
    return repr(formula(*(_Digest(f"argument{i}") for i in range(arguments))))
