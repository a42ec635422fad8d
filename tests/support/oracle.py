"""Every layer, activation and loss once more, in float64 NumPy and SciPy and with no kernel."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special, stats

from mlpjet import layers as L
from mlpjet import losses

ACTIVATIONS = {
    "identity": lambda z: z,
    "relu": lambda z: z * (z > 0),
    "leaky_relu": lambda z: np.where(z > 0, z, z / 100),
    "sigmoid": special.expit,
    "tanh": np.tanh,
    "silu": lambda z: z * special.expit(z),
    "gelu": lambda z: z * stats.norm.cdf(z),
    "exp": np.exp,
    "step": lambda z: np.heaviside(z, 0),
    "softmax": lambda z: special.softmax(z, axis=1),
}


def _pair(value):
    return tuple(np.broadcast_to(value, 2))


def _with_channels(x):
    return x if x.ndim == 4 else x[..., None]


def _convolve(layer, x):
    size, stride = _pair(layer.size), _pair(layer.stride)
    named = {"valid": 0, "same": (size[0] // 2, size[1] // 2)}
    pad_y, pad_x = _pair(named.get(layer.padding, layer.padding))
    padded = np.pad(_with_channels(x), [(0, 0), (pad_y, pad_y), (pad_x, pad_x), (0, 0)])
    windows = sliding_window_view(padded, size, (1, 2))[:, :: stride[0], :: stride[1]]
    return np.einsum("nyxcij,ijcf->nyxf", windows, layer.weights, optimize=True) + layer.bias


def _windows(layer, x):
    stride = _pair(layer.stride or layer.size)
    return sliding_window_view(_with_channels(x), _pair(layer.size), (1, 2))[:, :: stride[0], :: stride[1]]


def _embed(layer, x):
    kept = x.shape[1] - len(layer.levels)
    parts, grid = [x[:, :kept]], np.linspace(-layer.span, layer.span, layer.bins + 1)
    for curve in range(layer.numbers * layer.curves):
        heights = np.r_[0, np.cumsum(layer.rises[:, curve], dtype=float)]
        parts.append(np.interp(x[:, curve // layer.curves], grid, heights))
    first = 0
    for codes, levels in zip(x[:, kept:].T, layer.levels, strict=True):
        parts.append((codes[:, None] == np.arange(levels)) @ layer.vectors[first : first + levels])
        first += levels
    return np.column_stack(parts)


def _standardized(layer, x, mean, variance):
    return (x - mean) / np.sqrt(variance + layer.epsilon) * layer.scale + layer.bias


def _before_activation(layer, x, training):
    match layer:
        case L.Dense():
            return x.reshape(len(x), -1) @ layer.weights + layer.bias
        case L.Conv2D():
            return _convolve(layer, x)
        case L.MaxPool2D():
            return _windows(layer, x).max(axis=(-2, -1))
        case L.AveragePool2D():
            return _windows(layer, x).mean(axis=(-2, -1))
        case L.GlobalMaxPool2D():
            return _with_channels(x).max(axis=(1, 2))
        case L.GlobalAveragePool2D():
            return _with_channels(x).mean(axis=(1, 2))
        case L.Flatten():
            return x.reshape(len(x), -1)
        case L.Embedding():
            return _embed(layer, x)
        case L.LayerNorm():
            return _standardized(layer, x, x.mean(-1, keepdims=True), x.var(-1, keepdims=True))
        case L.BatchNorm() if training:
            channels = x.reshape(-1, x.shape[-1])
            return _standardized(layer, x, channels.mean(0), channels.var(0))
        case L.BatchNorm():
            return _standardized(layer, x, layer.mean, layer.variance)
        case L.Scale():
            return x * layer.scale
        case L.Rescale():
            return x * layer.scale + layer.offset
        case L.Residual():
            return x + activations(layer.layers, x, training)[-1]
        case L.Activation() | L.Dropout() | L.Augment():
            return x
    raise NotImplementedError(layer)


def activations(layers, X, training=False):
    """Each layer's output. `training` gives BatchNorm the batch's statistics; there is never any noise."""
    x, outputs = np.asarray(X, float), []
    for layer in layers:
        x = ACTIVATIONS[getattr(layer, "activation", "identity")](_before_activation(layer, x, training))
        outputs.append(x)
    return outputs


def forward(network, X, training=False):
    return activations(network.layers, X, training)[-1]


def _losses_of_outputs(loss, output, y):
    match loss:
        case losses.Squared():
            return (output - y) ** 2 / 2
        case losses.Huber():
            return special.huber(loss.delta, output - y)
        case losses.Quantile():
            return abs(y - output) * np.where(y > output, loss.quantile, 1 - loss.quantile)
        case losses.Poisson():
            return special.kl_div(y, output)
        case losses.BinaryCrossEntropy():
            return -special.xlogy(y, output) - special.xlog1py(1 - y, -output)
        case losses.CrossEntropy():
            classes = output.shape[1]
            shares = (y == np.arange(classes)) * (1 - loss.smoothing) + loss.smoothing / classes
            return -special.xlogy(shares, output)
    raise NotImplementedError(loss)


def loss(network, X, y, sample_weight=None, training=False):
    output, y = forward(network, X, training).reshape(len(X), -1), np.reshape(y, (len(X), -1))
    return np.average(_losses_of_outputs(network.loss, output, y).sum(axis=1), weights=sample_weight)


def slope_along(measure, parameter, direction, nudge=1e-6):
    """The central difference of `measure()` as the parameter moves along `direction`, in float64."""
    original, ends = parameter.array, []
    for step in nudge, -nudge:
        setattr(parameter.layer, parameter.name, original + step * direction)
        ends.append(measure())
    setattr(parameter.layer, parameter.name, original)
    return (ends[0] - ends[1]) / (2 * nudge)


def finite_differences(measure, network):
    """The gradient of `measure()` for every learned parameter, one weight at a time."""
    return [
        np.reshape(
            [slope_along(measure, each, unit.reshape(each.shape)) for unit in np.eye(each.array.size)],
            each.shape,
        )
        for each in network.parameters()
        if each.learned
    ]
