"""Milliseconds per training step of LeNet-5 and of the default CNN, and what augmentation adds to the MLP.

python benchmarks/convolutions.py
"""

import numpy as np
from measuring import apart, fastest, print_table
from peers import jax_epoch, torch_epoch

from mlpjet import Network
from mlpjet.estimators.image.augmentation import candidates
from mlpjet.estimators.image.recipes import RECIPES
from mlpjet.layers import Conv2D, Dense, Flatten, Layer, MaxPool2D

SHAPE, ROWS = (28, 28, 1), 5120


def lenet() -> list[Layer]:
    convolutions = [Conv2D(6, 5, "relu", padding=2), MaxPool2D(), Conv2D(16, 5, "relu"), MaxPool2D()]
    return [*convolutions, Flatten(), Dense(120, "relu"), Dense(84, "relu")]


def milliseconds(library: str, body: list[Layer], batch: int = 128) -> float:
    generator = np.random.default_rng(0)
    X, y = generator.random((ROWS, *SHAPE), np.float32), generator.integers(0, 10, ROWS)
    network = Network([*body, Dense(10, "softmax")], input_shape=SHAPE)
    if library == "mlpjet":
        seconds = fastest(lambda: network.fit(X, y, 1, batch_size=batch), 5)
    else:
        seconds = fastest((jax_epoch if library == "JAX" else torch_epoch)(network, X, y, batch), 2)
    return seconds / ROWS * batch * 1e3


def main() -> None:
    rows = []
    for name, body in ("LeNet-5", lenet()), ("Default CNN", RECIPES["cnn", "default"].layers(SHAPE)):
        ours, *peers = (apart(milliseconds, library, body) for library in ("mlpjet", "PyTorch", "JAX"))
        rows.append([name, ours, *peers, min(peers) / ours])
    print_table(["Batch of 128", "mlpjet, ms", "PyTorch", "JAX", "Lead over the faster"], rows)
    mlp = RECIPES["mlp", "default"]
    plain, warped = (
        milliseconds("mlpjet", [*first, *mlp.layers(SHAPE)], mlp.batch_size)
        for first in ([], [candidates(28)["warp"]])
    )
    print_table(
        ["", "Plain, ms", "Augmented", "Added"], [["Default MLP", plain, warped, f"{warped / plain - 1:.0%}"]]
    )


if __name__ == "__main__":
    main()
