"""The engine's own vector exp, log, tanh and erf against NumPy and SciPy, over their whole range."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from support import oracle

from mlpjet import Network, register_activation
from mlpjet import layers as L

both_precisions = pytest.mark.parametrize("dtype", ["float32", "float64"])


def computed(activation, x):
    return Network([L.Activation(activation)], precision=x.dtype.name).forward(x[:, None])[:, 0]


def positives(dtype):
    """Every order of magnitude, and closely spaced numbers wherever a function bends or overflows."""
    info = np.finfo(dtype)
    exponents = np.linspace(info.minexp, info.maxexp, 20_000, endpoint=False)
    even = [np.linspace(0, top, 20_000)[1:] for top in (2, 25, 750)]
    return np.concatenate([2**exponents, *even, [info.max]]).astype(dtype)


def everywhere(dtype):
    return np.concatenate([positives(dtype), -positives(dtype), np.zeros(1, dtype)])


@both_precisions
def test_exp(dtype):
    info, x = np.finfo(dtype), everywhere(dtype)
    with np.errstate(over="ignore"):
        expected = np.exp(x.astype(float))
    found = computed("exp", x)
    # Within a factor of two of overflow the result may already be infinite, and denormals are zero.
    usual = expected < info.max / 2
    assert_allclose(found[usual], expected[usual], rtol=2 * info.eps, atol=info.tiny)
    assert (found[~usual] >= info.max / 2.001).all()
    assert np.isposinf(found[expected > info.max]).all()


@both_precisions
def test_log(dtype, own_activations):
    register_activation("log_of_size", lambda z: np.log(abs(z)), lambda z, y: 1 / z)
    x = positives(dtype)
    assert_allclose(computed("log_of_size", x), np.log(x.astype(float)), rtol=3 * np.finfo(dtype).eps)
    assert_array_equal(computed("log_of_size", np.zeros(5, dtype)), -np.inf)


@both_precisions
def test_tanh(dtype):
    info, x = np.finfo(dtype), everywhere(dtype)
    assert_allclose(computed("tanh", x), np.tanh(x.astype(float)), rtol=3 * info.eps, atol=info.tiny)


@both_precisions
def test_erf(dtype, own_activations):
    register_activation("erf", special.erf, lambda z, y: 2 / np.sqrt(np.pi) * np.exp(-z * z))
    x = everywhere(dtype)
    assert_allclose(computed("erf", x), special.erf(x.astype(float)), rtol=0, atol=16 * np.finfo(dtype).eps)


@both_precisions
@pytest.mark.parametrize("activation", ["sigmoid", "silu", "gelu"])
def test_smooth_activations_hold_up_far_from_zero(activation, dtype):
    x, eps = everywhere(dtype), np.finfo(dtype).eps
    expected = oracle.ACTIVATIONS[activation](x.astype(float))
    near = abs(x) < 1e6
    assert np.isfinite(computed(activation, x)).all()
    assert_allclose(computed(activation, x[near]), expected[near], rtol=16 * eps, atol=16 * eps)


def test_softmax_of_huge_sums():
    X = np.array([[1e30, -1e30, 0], [500, 500, -500], [-1e4, -1e4, -1e4], [0, 0, 1e3]], "float32")
    assert_allclose(Network([L.Activation("softmax")]).forward(X), special.softmax(X, axis=1), rtol=1e-6)
