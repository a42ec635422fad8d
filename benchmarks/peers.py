"""A list of mlpjet layers rebuilt in PyTorch and in JAX, each written for speed.

`torch_epoch` and `jax_epoch` return a function that trains one shuffled epoch of softmax cross-entropy.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlpjet import Network, layers


def _padding(layer: layers.Conv2D) -> int:
    return layer.size // 2 if layer.padding == "same" else layer.padding


def _torch_modules(layer: layers.Layer, raw: bool) -> list[Any]:
    from torch import nn

    match layer:
        case layers.Dense():
            modules = [nn.Linear(*layer.weights.shape)]
        case layers.Conv2D():
            modules = [nn.Conv2d(*layer.weights.shape[2:], layer.size, padding=_padding(layer))]
        case layers.MaxPool2D():
            modules = [nn.MaxPool2d(layer.size)]
        case layers.Dropout():
            modules = [nn.Dropout(layer.rate)]
        case layers.Flatten():
            modules = [nn.Flatten()]
        case _:
            modules = []
    activation = "identity" if raw else getattr(layer, "activation", "identity")
    return modules if activation == "identity" else [*modules, {"relu": nn.ReLU(inplace=True)}[activation]]


def torch_epoch(network: Network, X: np.ndarray, y: np.ndarray, batch: int) -> Callable[[], object]:
    import torch

    last = network.layers[-1]
    model = torch.nn.Sequential(
        *(m for layer in network.layers for m in _torch_modules(layer, layer is last))
    )
    inputs, labels = torch.from_numpy(X), torch.from_numpy(y)
    if X.ndim == 4:  # channels last is PyTorch's faster layout on a CPU
        inputs, model = inputs.permute(0, 3, 1, 2), model.to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def epoch() -> None:
        for rows in torch.randperm(len(inputs)).split(batch):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(inputs[rows]), labels[rows]).backward()
            optimizer.step()

    return epoch


def _jax_layer(layer: layers.Layer, x: Any, weights: Any, key: Any, raw: bool) -> Any:
    import jax

    match layer:
        case layers.Dense():
            x = x @ weights[0] + weights[1]
        case layers.Conv2D():
            padding, axes = [(_padding(layer),) * 2] * 2, ("NHWC", "HWIO", "NHWC")
            x = (
                jax.lax.conv_general_dilated(x, weights[0], (1, 1), padding, dimension_numbers=axes)
                + weights[1]
            )
        case layers.MaxPool2D():  # a reshape differentiates much faster than reduce_window
            n, height, width, channels = x.shape
            x = x.reshape(n, height // 2, 2, width // 2, 2, channels).max(axis=(2, 4))
        case layers.Dropout():
            x = x * jax.random.bernoulli(key, 1 - layer.rate, x.shape) / (1 - layer.rate)
        case layers.Flatten():
            x = x.reshape(len(x), -1)
    activation = "identity" if raw else getattr(layer, "activation", "identity")
    return jax.nn.gelu(x, approximate=False) if activation == "gelu" else getattr(jax.nn, activation)(x)


def jax_epoch(
    network: Network, X: np.ndarray, y: np.ndarray, batch: int, optimizer: Any = None, loss: Any = None
) -> Callable[[], object]:
    """The epoch is one compiled scan; for convolutions, which a scan slows down, a loop of steps."""
    import jax
    import optax

    optimizer, loss = optimizer or optax.adam(1e-3), loss or optax.softmax_cross_entropy_with_integer_labels
    weights = [(layer.weights, layer.bias) if hasattr(layer, "weights") else () for layer in network.layers]
    state, inputs, labels = jax.device_put(((weights, optimizer.init(weights)), X, y))
    rng = np.random.default_rng(0)

    def mean_loss(weights: Any, x: Any, target: Any, key: Any) -> Any:
        for layer, own in zip(network.layers, weights, strict=True):
            x = _jax_layer(layer, x, own, key, layer is network.layers[-1])
        return loss(x, target).mean()

    def step(state: Any, rows: Any, inputs: Any, labels: Any) -> Any:
        key = jax.random.key(rows[0])
        value, gradients = jax.value_and_grad(mean_loss)(state[0], inputs[rows], labels[rows], key)
        changes, moments = optimizer.update(gradients, state[1], state[0])
        return (optax.apply_updates(state[0], changes), moments), value

    one_step = jax.jit(step)
    scan = jax.jit(
        lambda state, batches, *data: jax.lax.scan(lambda s, rows: step(s, rows, *data), state, batches)
    )

    def epoch() -> object:
        batches, current = rng.permutation(len(X)).reshape(-1, batch), state
        if X.ndim == 2:
            return jax.block_until_ready(scan(current, batches, inputs, labels))
        for rows in batches:
            current, _ = one_step(current, rows, inputs, labels)
        return jax.block_until_ready(current)

    return epoch
