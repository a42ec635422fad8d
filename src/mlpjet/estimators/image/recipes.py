"""The networks that the image estimators build, and how long they train them."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mlpjet.layers import Activation, Conv2D, Dense, Dropout, Flatten, Layer, MaxPool2D
from mlpjet.layers.base import Shape

QUALITIES = ("fast", "default", "best")
_FULL_SIZE = 60_000  # the number of images for which `Recipe.epochs` holds


@dataclass(frozen=True)
class Recipe:
    filters: tuple[int, ...]
    hidden: tuple[int, ...]
    dropout: float
    epochs: float
    learning_rate: float
    weight_decay: float = 0.1
    batch_size: int = 256
    warping: float = 1.0  # larger networks that train for longer gain from stronger warps

    def sized_for(self, rows: int) -> "Recipe":
        """Fewer images get more epochs of smaller batches, and still take less time."""
        batch_size = self.batch_size if rows > 20_000 else 64 if rows > 1000 else 32
        epochs = math.ceil(self.epochs * min((_FULL_SIZE / rows) ** 0.4, 8))
        rate = self.learning_rate * (batch_size / self.batch_size) ** 0.5
        return replace(self, epochs=epochs, batch_size=batch_size, learning_rate=rate)

    def layers(self, shape: Shape) -> list[Layer]:
        """Everything between the image and the output layer."""
        layers = _convolutions(self.filters, shape)
        layers.append(Flatten())
        for units in self.hidden:
            layers += [Dense(units, "relu"), *([Dropout(self.dropout)] if self.dropout else [])]
        return layers


RECIPES = {
    ("mlp", "fast"): Recipe((), (256, 128), 0.1, 6, 4e-3),
    ("mlp", "default"): Recipe((), (512, 256), 0.2, 24, 4e-3),
    ("mlp", "best"): Recipe((), (768, 512, 256), 0.25, 100, 2.5e-3, warping=1.35),
    ("cnn", "fast"): Recipe((12, 24), (128,), 0.1, 3, 6e-3, batch_size=128),
    ("cnn", "default"): Recipe((24, 48), (128,), 0.25, 10, 4e-3, batch_size=128),
    ("cnn", "best"): Recipe((32, 64), (256,), 0.3, 30, 3e-3, batch_size=128, warping=1.2),
}


def _convolutions(filters: Sequence[int], shape: Shape) -> list[Layer]:
    """A stage for each number of filters; the last one repeats until the maps are at most 8 x 8."""
    layers: list[Layer] = []
    height, width, stage = shape[0], shape[1], 0
    while stage < len(filters) or (filters and height * width > 64):
        layers.append(Conv2D(filters[min(stage, len(filters) - 1)], 3, padding="same"))
        pool = 1 + (height > 4), 1 + (width > 4)
        if max(pool) > 1:
            layers.append(MaxPool2D(pool))
        layers.append(Activation("relu"))  # the same after the pooling as before, for a quarter of the work
        height, width, stage = height // pool[0], width // pool[1], stage + 1
    return layers


def with_output(layers: Sequence[Layer], outputs: int, activation: str) -> list[Layer]:
    """Copies of `layers` that end in the output layer, which is added unless they have it already."""
    result = [copy.deepcopy(layer) for layer in layers]
    last = result[-1] if result else None
    if isinstance(last, Activation) and last.activation == "softmax":
        return with_output(result[:-1], outputs, activation)
    if isinstance(last, Dense) and last.units == outputs and last.activation in ("identity", activation):
        last.activation = activation
        return result
    if isinstance(last, Dense) and last.activation == "softmax":
        raise ValueError(
            f"The last layer has {last.units} softmax outputs, but y needs {outputs} {activation} outputs."
        )
    return [*result, Dense(outputs, activation, gain=0.3)]
