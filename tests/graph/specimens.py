"""Networks that between them hold every kind of layer, with weights that are far from their start."""

import numpy as np

from mlpjet import Network, register_activation
from mlpjet import layers as L
from mlpjet.formulas.activations import activation_names

register_activation(
    "ripple",
    lambda z: np.sin(z) * np.sin(z) + (z > 0) * np.sqrt(1 + abs(z)) - np.cos(z) + np.logaddexp(z, 0.0),
    lambda z, y: np.sin(2 * z) + (z > 0) * 0.5 / np.sqrt(1 + abs(z)) + np.sin(z) + 1 / (1 + np.exp(-z)),
)
ACTIVATIONS = activation_names()

DESIGNS = {
    "classes": ((4,), lambda: [L.Dense(7, "relu"), L.Dropout(0.5), L.Dense(3, "softmax")]),
    "binary": ((4,), lambda: [L.Dense(5, "tanh"), L.Dense(1), L.Activation("sigmoid")]),
    "labels": ((4,), lambda: [L.Rescale(0.5, 1.0), L.Dense(3, "sigmoid")]),
    "perceptron": ((2,), lambda: [L.Dense(1, "step")]),
    "counts": ((3,), lambda: [L.Scale(), L.Dense(1, "exp")]),
    "residual": (
        (5,),
        lambda: [
            L.Dense(6),
            L.Residual(L.LayerNorm(), L.Dense(8, "gelu"), L.Residual(L.Dense(8, "silu")), L.Dense(6)),
            L.BatchNorm(),
            L.Activation("ripple"),
            L.Dense(2),
        ],
    ),
    "grey images": (
        (9, 8),
        lambda: [
            L.Augment(shift=1),
            L.Conv2D(4, (3, 2), "relu", stride=(1, 2), padding=(2, 1)),
            L.MaxPool2D((3, 2), 2),
            L.Flatten(),
            L.LayerNorm(),
            L.Dense(3, "softmax"),
        ],
    ),
    "colour images": (
        (7, 6, 3),
        lambda: [
            L.BatchNorm(),
            L.Residual(L.Conv2D(3, 3, "leaky_relu", padding="same"), L.LayerNorm()),
            L.AveragePool2D(),
            L.GlobalAveragePool2D(),
            L.Dense(1),
        ],
    ),
    "image out": ((6, 6, 2), lambda: [L.Conv2D(2, 3, "tanh")]),
    "largest": ((5, 5), lambda: [L.Conv2D(3, 2), L.GlobalMaxPool2D()]),
    "embedding": ((5,), lambda: [L.Embedding(2, (3, 2), bins=6, width=2), L.Scale(), L.Dense(2)]),
    "codes alone": ((1,), lambda: [L.Embedding(0, (3,), width=4), L.Dense(2)]),
    **{name: ((3,), lambda name=name: [L.Dense(6, name), L.Dense(2)]) for name in ACTIVATIONS},
}


def specimen(name, rows=40, **settings):
    """A network and rows for it."""
    shape, layers = DESIGNS[name]
    network, rng = Network(layers(), input_shape=shape, random_state=0, **settings), np.random.default_rng(0)
    for parameter in network.parameters():
        parameter.array[...] += rng.uniform(-0.4, 0.4, parameter.shape)
    return network, rng.normal(0.3, 1.6, (rows, *shape)).astype(np.float32)
