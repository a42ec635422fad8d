"""exp, log, tanh, erf and random numbers from plain vector arithmetic; the C library's are scalar."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mlpjet.cpu.tracing.values import FLOAT64, INT32, INT64, Value, as_value, current, lane_numbers

_LN2_HIGH = 0.693359375  # few enough bits that its product with an exponent is exact
_LN2_LOW = -2.1219444005469057e-4


def _polynomial(x: Any, coefficients: Sequence[float] | np.ndarray) -> Any:
    result = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        result = result * x + coefficient
    return result


def _format(x: Value) -> tuple[Any, int, int]:
    """The integer type of the same size, the bits of the mantissa and the bias of the exponent."""
    return (INT64, 52, 1023) if x.element == FLOAT64 else (INT32, 23, 127)


def _exp_parts(x: Any) -> tuple[Any, Any]:
    """A power of two and a small rest such that exp(x) = power * (1 + rest)."""
    integer, mantissa, bias = _format(x)
    x = np.clip(x, -bias * math.log(2), (bias + 1) * math.log(2))  # these ends give exactly 0 and infinity
    rounder = 1.5 * 2.0**mantissa + bias  # adding it leaves the biased exponent in the lowest bits
    shifted = x * (1 / math.log(2)) + rounder
    exponent = shifted - rounder
    rest = x - exponent * _LN2_HIGH - exponent * _LN2_LOW
    series = [1 / math.factorial(i) for i in range(1, 14 if x.element == FLOAT64 else 8)]
    return (shifted.bits_as(integer) << mantissa).bits_as(x.element), rest * _polynomial(rest, series)


def _exp(x: Value) -> Value:
    power, rest = _exp_parts(x)
    return power * (1 + rest)


def _tanh(x: Any) -> Value:
    power, rest = _exp_parts(2 * np.minimum(x, 20.0))
    exp_less_one = power * rest + (power - 1)
    return exp_less_one / (exp_less_one + 2)


def _log(x: Any) -> Any:
    integer, mantissa, bias = _format(x)
    biased = (x * math.sqrt(2)).bits_as(integer) >> mantissa
    exponent = biased - bias
    near_one = (x.bits_as(integer) - (exponent << mantissa)).bits_as(x.element)
    ratio = (near_one - 1) / (near_one + 1)
    series = [2 / (2 * i + 1) for i in range(11 if x.element == FLOAT64 else 5)]
    result = exponent.to(INT32).to(x.element) * math.log(2) + ratio * _polynomial(ratio * ratio, series)
    not_positive = np.where(x == 0, as_value(-math.inf, x.element), math.nan)
    return np.where(x > 0, np.where(x < math.inf, result, x), not_positive)


def _erf(x: Any) -> Any:
    """1 - erf(a) is exp(-a * a) times a smooth function of 1 / (a + 3), which a short polynomial fits."""

    def smooth_part(t: np.ndarray) -> np.ndarray:
        return np.array([math.erfc(a) * math.exp(a * a) for a in 9 / (t + 2) - 3])

    fitted = np.polynomial.Chebyshev.interpolate(smooth_part, 18 if x.element == FLOAT64 else 8)
    size = np.minimum(abs(x), 6.0)
    tail = np.exp(-size * size) * _polynomial(
        9 / (size + 3) - 2, np.polynomial.chebyshev.cheb2poly(fitted.coef)
    )
    return np.where(x < 0, tail - 1, 1 - tail)


Value.functions.update(exp=_exp, log=_log, tanh=_tanh, erf=_erf)


def _scramble(bits: Any) -> Any:
    for shift, odd in (16, 0x21F0AAAD), (15, 0x735A2D97):
        bits = (bits ^ (bits >> shift)) * odd
    return bits ^ (bits >> 15)


class Noise:
    """Random numbers that depend on the step, the op, the sample and an index, and on no thread."""

    def __init__(self, seed: Value, salt: Value, panel: Value) -> None:
        stream = _scramble(
            _scramble(seed.to(INT32)) + _scramble((seed >> 32).to(INT32) + salt.to(INT32) * 7919)
        )
        self._samples = _scramble(stream + lane_numbers() + (panel * current.machine.width).to(INT32))

    def uniform(self, index: Any) -> Any:
        """A panel of numbers from 0 up to 1."""
        bits = _scramble(self._samples + as_value(index, INT32) * 0x61C88647)
        return (bits >> 8).to(current.real) * 2.0**-24
