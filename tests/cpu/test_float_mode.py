"""Denormals are flushed inside the engine and nowhere else, and NaN is never optimised away."""

import numpy as np
import pytest
from support.networks import normal, regression_data, regressor

from mlpjet import Network
from mlpjet import layers as L
from mlpjet.cpu import host, workers


def keeps_denormals():
    return bool((np.full(8, 1e-38, "float32") / 100 * 100 > 0).all())


def test_the_callers_mode_is_restored():
    X, y = normal(300, 300, dtype="float32"), normal(300)
    network = Network([L.Dense(200, "tanh"), L.Dense(1)], n_threads=2).fit(X, y, 2, batch_size=101)
    assert keeps_denormals()
    network.forward(X), network.forward(X[:1])
    assert keeps_denormals()
    assert workers.start(keeps_denormals).result()


@pytest.mark.skipif(not (host.IS_X86 or host.IS_ARM), reason="denormals are flushed on x86 and Arm")
def test_the_moments_of_a_dead_unit_reach_zero_without_lingering_as_denormals():
    X, y = regression_data(dtype="float32")
    network = regressor().fit(X, y, 1)
    X[:, 0] = 0  # from here on, the first row of weights has no gradient
    means = network.fit(X, y, 30, batch_size=1).optimizer_state.arrays[0][0]
    assert (means[0] == 0).all()
    assert (means[1:] != 0).all()


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize("activation", ["relu", "leaky_relu", "sigmoid", "tanh", "gelu", "softmax"])
def test_a_nan_weight_shows_in_the_output(activation, rows):
    network = Network([L.Dense(3), L.Activation(activation)], input_shape=2)
    network.weights[0][0, 1] = np.nan
    assert np.isnan(network.forward(normal(rows, 2, dtype="float32"))[:, 1]).all()


def test_a_nan_weight_shows_in_the_loss():
    network = regressor()
    network.weights[0][0, 1] = np.nan
    with pytest.raises(ValueError, match=r"diverged|NaN"):
        network.fit(*regression_data(dtype="float32"))
