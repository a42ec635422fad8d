"""Each layer, activation and loss against the NumPy oracle, and its gradient against finite differences."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import oracle
from support.networks import normal, stirred

from mlpjet import Network, losses
from mlpjet import layers as L
from mlpjet.formulas.activations import _BUILT_IN

ROWS = 11  # ends in a short panel at every vector width
ON_ROWS = {
    "dense": [L.Dense(7)],
    "activation": [L.Activation("tanh")],
    "two activations": [L.Activation("tanh"), L.Activation("tanh")],
    "dropout": [L.Dropout(0.4)],
    "scale": [L.Scale()],
    "rescale": [L.Rescale(np.arange(1.0, 6.0), 0.3)],
    "layer norm": [L.LayerNorm(epsilon=0.01)],
    "batch norm": [L.BatchNorm(epsilon=0.01)],
    "residual": [L.Residual([L.Dense(3, "tanh"), L.Dense(5)])],
    "residual of an activation": [L.Residual(L.Activation("tanh"))],
    "residual of a residual": [L.Residual(L.Residual(L.Dense(5, "tanh")))],
    "nested residuals": [
        L.Residual([L.LayerNorm(), L.Dense(4, "tanh"), L.Residual([L.Dense(4), L.BatchNorm()]), L.Dense(5)])
    ],
}
ON_IMAGES = {
    "convolution": [L.Conv2D(3, 3)],
    "same padding": [L.Conv2D(2, (3, 5), "tanh", padding="same")],
    "stride and padding": [L.Conv2D(3, (2, 3), "tanh", stride=(2, 3), padding=(1, 2))],
    "stride past the window": [L.Conv2D(2, 1, stride=3)],
    "padding past the window": [L.Conv2D(1, 2, padding=3, stride=2)],
    "max pool": [L.MaxPool2D()],
    "overlapping max pool": [L.MaxPool2D((3, 2), 1)],
    "average pool": [L.AveragePool2D()],
    "overlapping average pool": [L.AveragePool2D(3, (1, 2))],
    "global max pool": [L.GlobalMaxPool2D()],
    "global average pool": [L.GlobalAveragePool2D()],
    "flatten": [L.Flatten()],
    "batch norm of images": [L.BatchNorm()],
    "layer norm of images": [L.LayerNorm(epsilon=0.01)],
    "residual convolution": [L.Residual(L.Conv2D(2, 3, "tanh", padding="same"))],
}
CASES = {name: (layers, (5,), L.Dense(5, "tanh")) for name, layers in ON_ROWS.items()} | {
    name: (layers, (5, 6, 2), L.Conv2D(2, 1, "tanh")) for name, layers in ON_IMAGES.items()
}


def network_of(layers, shape, loss="auto"):
    layers = copy.deepcopy(layers)
    return stirred(Network(layers, loss, input_shape=shape, precision="float64", random_state=0))


def assert_gradients(network, gradients, measure):
    for found, expected in zip(gradients, oracle.finite_differences(measure, network), strict=True):
        assert_allclose(found, expected, rtol=1e-6, atol=1e-7)


def assert_agrees_with_oracle(network, X, y, weights=None):
    for found, expected in zip(network.activations(X), oracle.activations(network.layers, X), strict=True):
        assert_allclose(found, expected, rtol=1e-11, atol=1e-12, strict=True)
    assert_allclose(network.forward(X[:2]), oracle.forward(network, X[:2]), rtol=1e-11, atol=1e-12)
    assert_allclose(network.evaluate(X, y, weights), oracle.loss(network, X, y, weights), rtol=1e-11)

    def measure():
        return oracle.loss(network, X, y, weights, training=True)

    loss, gradients = network.gradients(X, y, weights)
    assert_allclose(loss, measure(), rtol=1e-11)
    assert_gradients(network, gradients, measure)


def test_every_layer_has_a_case():
    covered = {type(layers[0]).__name__ for layers, *_ in CASES.values()} | {"Embedding", "Augment", "Layer"}
    assert covered == set(L.__all__)


@pytest.mark.parametrize("name", CASES)
def test_layer_between_two_that_learn(name):
    layers, shape, before = CASES[name]
    network = network_of([before, *layers, L.Dense(2)], shape)
    assert_agrees_with_oracle(network, normal(ROWS, *shape), normal(ROWS, 2, seed=1))


@pytest.mark.parametrize("name", CASES)
def test_layer_that_comes_first(name):
    layers, shape, _ = CASES[name]
    network = network_of([*layers, L.Dense(2)], shape)
    assert_agrees_with_oracle(network, normal(ROWS, *shape), normal(ROWS, 2, seed=1))


@pytest.mark.parametrize("name", CASES)
def test_layer_that_comes_last(name):
    layers, shape, before = CASES[name]
    network, X = network_of([before, *layers], shape), normal(ROWS, *shape)
    assert_agrees_with_oracle(network, X, normal(*network.forward(X).shape, seed=1))


def test_images_without_a_channel_axis():
    network = network_of([L.Conv2D(2, 2, "tanh"), L.Dense(2)], (4, 5))
    assert_agrees_with_oracle(network, normal(ROWS, 4, 5), normal(ROWS, 2, seed=1))


@pytest.mark.parametrize(("numbers", "passed", "levels"), [(2, 1, (3, 5)), (3, 0, ()), (0, 0, (4,))])
def test_embedding(numbers, passed, levels):
    values = 2 * normal(ROWS, numbers + passed)  # some lie past the span
    codes = [np.arange(ROWS) % (count + 2) - 1 for count in levels]  # some are not known
    X = np.column_stack([values, *codes])
    embedding = L.Embedding(numbers, levels, bins=5, curves=2, span=1.5, width=3)
    network = network_of([embedding, L.Activation("tanh"), L.Dense(2)], X.shape[1])
    assert_agrees_with_oracle(network, X, normal(ROWS, 2, seed=1))


@pytest.mark.parametrize("activation", [formula.name for formula in _BUILT_IN])
def test_activation(activation):
    network = network_of([L.Dense(4, activation), L.Dense(2)], 3)
    assert_agrees_with_oracle(network, normal(ROWS, 3), normal(ROWS, 2, seed=1))


VALUES, COUNTS = 2 * normal(ROWS, 3, seed=1), np.arange(3 * ROWS).reshape(ROWS, 3) % 5


@pytest.mark.parametrize(
    ("loss", "activation", "y"),
    [
        ("squared", "identity", VALUES),
        ("squared", "tanh", VALUES),
        (losses.Huber(0.7), "identity", VALUES),
        (losses.Quantile(0.8), "identity", VALUES),
        ("poisson", "exp", COUNTS),
        ("binary_cross_entropy", "sigmoid", COUNTS / 4),
        ("multilabel_cross_entropy", "sigmoid", COUNTS % 2),
        (losses.BinaryCrossEntropy(clip=1e-9), "sigmoid", COUNTS % 2),
        ("cross_entropy", "softmax", np.arange(ROWS) % 3),
        (losses.CrossEntropy(smoothing=0.2), "softmax", np.arange(ROWS) % 3),
    ],
    ids=lambda value: "y" if isinstance(value, np.ndarray) else str(value),
)
def test_loss(loss, activation, y):
    network = network_of([L.Dense(4, "tanh"), L.Dense(3, activation)], 3, loss)
    assert_agrees_with_oracle(network, normal(ROWS, 3), y, weights=np.arange(ROWS) % 4 * 0.5)


def test_perceptron_loss_is_the_size_of_wrong_sums():
    network, X, y = network_of([L.Dense(1, "step")], 3), normal(ROWS, 3), np.arange(ROWS) % 2

    def measure():
        sums = (X @ network.layers[0].weights + network.layers[0].bias)[:, 0]
        return np.mean(abs(sums) * ((sums > 0) != y))

    loss, gradients = network.gradients(X, y)
    assert_allclose([loss, network.evaluate(X, y)], measure())
    assert_gradients(network, gradients, measure)


@pytest.mark.parametrize(
    ("layers", "X"),
    [
        ([L.Dropout(0.3), L.Dense(6, "tanh"), L.Dropout(0.5), L.Activation("tanh")], normal(ROWS, 4)),
        ([L.Dense(4), L.Residual([L.Dropout(0.3), L.Dense(4, "tanh"), L.Dropout(0.3)])], normal(ROWS, 4)),
        ([L.Embedding(0, (3, 3), width=2, dropout=0.4)], COUNTS[:, :2] % 3.0),
        ([L.Augment(shift=1, rotation=20), L.Conv2D(2, 2, "tanh")], normal(ROWS, 4, 4, 1)),
    ],
    ids=["dropout", "dropout in a residual", "embedding", "augment"],
)
def test_gradient_through_noise(layers, X):
    network, y = network_of([*layers, L.Dense(2)], X.shape[1:]), normal(ROWS, 2, seed=1)
    loss, gradients = network.gradients(X, y, noise=True)
    assert loss != network.gradients(X, y)[0]
    assert_gradients(network, gradients, lambda: network.gradients(X, y, noise=True)[0])
