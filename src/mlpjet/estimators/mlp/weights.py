"""Between `coefs_` and `intercepts_`, which users may replace at any time, and the network's layers."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from mlpjet.cpu.host import require_memory
from mlpjet.cpu.layout import aligned_zeros
from mlpjet.layers import Dense, Dropout, Layer
from mlpjet.network.network import Network

Arrays = list[np.ndarray]


def engine_name(activation: str) -> str:
    return "sigmoid" if activation == "logistic" else activation


def dense_layers(network: Network) -> list[Dense]:
    return [layer for layer in network.layers if type(layer) is Dense]


def live_arrays(network: Network) -> tuple[Arrays, Arrays]:
    layers = dense_layers(network)
    return [layer.weights for layer in layers], [layer.bias for layer in layers]


def drawn(
    sizes: Sequence[int], activation: str, dtype: str, rng: np.random.RandomState
) -> tuple[Arrays, Arrays]:
    """Glorot's starting weights and biases, from the same draws as scikit-learn's."""
    count = sum((inputs + 1) * units for inputs, units in pairwise(sizes))
    require_memory(4 * count * np.dtype(dtype).itemsize, f"A network of {count:,} weights")
    arrays = []
    for inputs, units in pairwise(sizes):
        limit = math.sqrt((2 if engine_name(activation) == "sigmoid" else 6) / (inputs + units))
        for shape in (inputs, units), (units,):
            arrays.append(aligned_zeros(shape, dtype))
            arrays[-1][...] = rng.uniform(-limit, limit, shape)
    return arrays[::2], arrays[1::2]


def follows(network: Network, coefs: Arrays, intercepts: Arrays, hidden: str, output: str) -> bool:
    """Whether the network is made of these very arrays and activations. Every prediction asks."""
    layers, at, last = network.layers, 0, len(coefs) - 1
    if len(intercepts) != len(coefs):
        return False
    for layer in layers:
        if type(layer) is Dense:
            if at > last or layer.weights is not coefs[at] or layer.bias is not intercepts[at]:
                return False
            name = output if at == last else hidden
            if layer.activation != name and layer.activation != engine_name(name):
                return False
            at += 1
    return at > last


def drops(network: Network) -> list[float]:
    """The dropout rate after each hidden layer."""
    pairs = pairwise(network.layers)
    return [getattr(after, "rate", 0.0) for layer, after in pairs if type(layer) is Dense]


def as_layers(
    coefs: Sequence[Any], intercepts: Sequence[Any], hidden: str, output: str, rates: Sequence[float]
) -> list[Layer]:
    """Layers round these arrays. The network copies only those that its kernels cannot read."""
    shapes, bias_shapes = [np.shape(each) for each in coefs], [np.shape(each) for each in intercepts]
    chained = all(len(shape) == 2 for shape in shapes) and all(a[1] == b[0] for a, b in pairwise(shapes))
    if not shapes or not chained or bias_shapes != [shape[1:] for shape in shapes]:
        raise ValueError(
            "Each matrix of coefs_ needs a row for each column of the one before, and an intercept for each"
            f" of its own columns, but coefs_ has the shapes {shapes} and intercepts_ has {bias_shapes}."
        )
    layers: list[Layer] = []
    for at, (weights, bias) in enumerate(zip(coefs, intercepts, strict=True)):
        is_last = at == len(coefs) - 1
        activation = engine_name(output if is_last else hidden)
        layers.append(Dense(shapes[at][1], activation, weights=weights, bias=bias))
        if not is_last and at < len(rates) and rates[at] != 0:
            layers.append(Dropout(rates[at]))
    return layers


def precision_of(arrays: Sequence[Any]) -> str:
    return "float32" if all(getattr(each, "dtype", None) == np.float32 for each in arrays) else "float64"


def all_finite(arrays: Arrays) -> bool:
    return all(np.isfinite(each).all() for each in arrays)


def overwrite(arrays: Arrays, values: Arrays) -> None:
    for array, value in zip(arrays, values, strict=True):
        array[...] = value
