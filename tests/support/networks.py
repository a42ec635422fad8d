"""Small networks and data to test with."""

import numpy as np

from mlpjet import Network
from mlpjet import layers as L


def normal(*shape, seed=0, dtype="float64"):
    return np.random.default_rng(seed).normal(size=shape).astype(dtype)


def stirred(network, seed=0):
    """Move every parameter off its starting value: zeros and ones would hide a misplaced bias or scale."""
    rng = np.random.default_rng(seed)
    for each in network.parameters():
        each.array[...] += rng.uniform(-1, 1, each.shape) * 0.4 / np.sqrt(each.rows)
    return network


def regressor(optimizer="adam", **options):
    """Takes `regression_data`."""
    layers = [L.Dense(7, "tanh"), L.Dense(2)]
    return Network(layers, optimizer=optimizer, **{"input_shape": 5, "random_state": 0} | options)


def regression_data(rows=50, dtype="float64"):
    X = normal(rows, 5, seed=1, dtype=dtype)
    return X, np.column_stack([np.sin(X[:, 0]), X[:, 1] * X[:, 2]])


def image_network(**options):
    """Every layer for images but the global pools. Takes `image_data`."""
    layers = [
        L.Rescale(0.5, 0.1),
        L.Augment(shift=1.5, rotation=10, scale=0.1, elastic=0.5, flip=True),
        L.Conv2D(8, 3, "tanh", padding="same"),
        L.MaxPool2D(),
        L.Conv2D(9, (3, 2), "tanh", stride=(1, 2), padding=(1, 0)),
        L.BatchNorm(momentum=0.3),
        L.AveragePool2D(2, 1),
        L.Flatten(),
        L.Dropout(0.2),
        L.Dense(3, "softmax"),
    ]
    return Network(layers, **{"input_shape": (12, 12, 3), "random_state": 0} | options)


def image_data(rows=40):
    return normal(rows, 12, 12, 3, dtype="float32"), np.arange(rows) % 3


def table_network(width=16, **options):
    """Every layer for tables. Takes `table_data`."""
    layers = [
        L.Embedding(numbers=3, levels=(4, 9), bins=6, width=3, dropout=0.1),
        L.Scale(pace={"scale": 3.0}),
        L.Dense(width, "tanh"),
        L.Residual([L.LayerNorm(), L.Dense(width, "tanh"), L.Dropout(0.1), L.Dense(width)]),
        L.BatchNorm(),
        L.Activation("tanh"),
        L.Dense(1),
    ]
    return Network(layers, **{"input_shape": 6, "random_state": 0} | options)


def table_data(rows=40):
    X = np.column_stack([normal(rows, 4), np.arange(rows) % 4, np.arange(rows) % 9]).astype("float32")
    return X, X[:, 0] * X[:, 4]


def arrays_of(network):
    return [each.array.copy() for each in network.parameters()]


def same_weights(first, second):
    """Whether two networks' parameters are finite and equal to the last bit."""
    pairs = zip(arrays_of(first), arrays_of(second), strict=True)
    return all(np.isfinite(a).all() and a.tobytes() == b.tobytes() for a, b in pairs)
