"""Activations that a user writes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import oracle
from support.networks import normal

import mlpjet
from mlpjet import Network, register_activation
from mlpjet import layers as L

pytestmark = pytest.mark.usefixtures("own_activations")


def softplus(z):
    return np.log1p(np.exp(z))


FORMULAS = {
    "elu": (lambda z: np.where(z > 0, z, np.expm1(z)), lambda z, y: np.where(z > 0, 1, y + 1)),
    "mish": (
        lambda z: z * np.tanh(softplus(z)),
        lambda z, y: np.tanh(softplus(z)) + z * (1 - np.tanh(softplus(z)) ** 2) / (1 + np.exp(-z)),
    ),
    "sine": (np.sin, lambda z, y: np.cos(z)),
    "hard_tanh": (lambda z: np.clip(z, -1, 1), lambda z, y: abs(z) < 1),
    "halved": (lambda z: np.maximum(0, z) / 2, lambda z, y: np.where(z > 0, 1, 0) / 2),
    "capped": (lambda z: np.clip(z, None, 1), lambda z, y: z < 1),
    "relu6": (lambda z: np.clip(z, 0, 6), lambda z, y: (z > 0) & (z < 6)),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_a_formula_predicts_and_trains(name):
    value, slope = FORMULAS[name]
    register_activation(name, value, slope)
    network = Network([L.Dense(3), L.Activation(name)], precision="float64", random_state=0)
    X, y, dense = normal(20, 2), normal(20, 3, seed=1), network.layers[0]

    def measure():
        return ((value(X @ dense.weights + dense.bias) - y) ** 2).sum() / 40

    loss, gradients = network.gradients(X, y)
    assert_allclose([loss, network.evaluate(X, y)], measure())
    for found, expected in zip(gradients, oracle.finite_differences(measure, network), strict=True):
        assert_allclose(found, expected, atol=1e-7)


def test_registering_a_name_again_changes_the_networks_that_use_it():
    """As when a notebook's cell is edited and run again."""
    register_activation("own", lambda z: 2 * z, lambda z, y: 2)
    network, X = Network([L.Activation("own")]), np.ones((5, 1), "float32")
    assert (network.forward(X) == 2).all()
    register_activation("own", lambda z: 3 * z, lambda z, y: 3)
    assert (network.forward(X) == 3).all()


@pytest.mark.parametrize(
    ("name", "value", "slope", "error", "message"),
    [
        ("relu", np.sin, lambda z, y: np.cos(z), ValueError, "built-in"),
        ("own", np.sin, lambda z, y: np.sin(z), ValueError, "not its derivative"),
        ("own", lambda z: z if z > 0 else 0, lambda z, y: 1, TypeError, "np.where"),
        ("own", np.arctan, lambda z, y: 1 / (1 + z * z), TypeError, "cannot use 'arctan'"),
    ],
)
def test_a_bad_formula_is_refused(name, value, slope, error, message):
    with pytest.raises(error, match=message):
        register_activation(name, value, slope)
    with pytest.raises(ValueError, match="'own' is not registered"):
        L.Dense(1, "own")


def test_loading_names_an_activation_that_is_not_registered(tmp_path, monkeypatch):
    from mlpjet.formulas import activations

    X = normal(5, 2)
    register_activation("sine", *FORMULAS["sine"])
    network = Network([L.Residual(L.Dense(2), L.Activation("sine"))], input_shape=2, precision="float64")
    network.save(tmp_path / "model")
    expected = network.forward(X)
    monkeypatch.delitem(activations._registered, "sine")
    with pytest.raises(ValueError, match=r"'sine' is not registered.*register_activation"):
        mlpjet.load(tmp_path / "model")
    register_activation("sine", *FORMULAS["sine"])
    assert (mlpjet.load(tmp_path / "model").forward(X) == expected).all()
