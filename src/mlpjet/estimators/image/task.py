"""Prepared images and their targets, on which networks can be trained."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from mlpjet.estimators.checkpoint import Checkpoint
from mlpjet.estimators.image.recipes import Recipe, with_output
from mlpjet.images.form import ImageForm
from mlpjet.layers import Augment, Flatten, Layer, Rescale
from mlpjet.network.losses import CrossEntropy, Squared
from mlpjet.network.network import Network
from mlpjet.network.optimizers import AdamW


def _fading(progress: np.ndarray) -> np.ndarray:
    """Augmentation and dropout weaken towards the end, so that training ends on images like the real ones."""
    return np.minimum(1.0, 0.3 + 0.7 * (1 - progress) / 0.3)


@dataclass(frozen=True)
class Task:
    """`targets` are class numbers, or a matrix of standardised numbers."""

    form: ImageForm
    images: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None
    classes: int  # 0 for regression

    def network(
        self, body: Sequence[Layer], augment: Augment | None, recipe: Recipe, **options: Any
    ) -> Network:
        outputs = (self.classes, "softmax") if self.classes else (self.targets.shape[1], "identity")
        # A black background stays zero, which the engine skips; other images are centred.
        blank = np.mean(self.images[:: 1 + len(self.images) // 64] == 0) > 0.6
        scaling = Rescale(1 / self.form.spread, 0.0 if blank else -self.form.mean / self.form.spread)
        first = next((layer for layer in body if not isinstance(layer, Augment | Flatten)), None)
        scaled = body if isinstance(first, Rescale) else [scaling, *body]
        layers = with_output([*([augment] if augment else []), *scaled], *outputs)
        loss = CrossEntropy(smoothing=0.02) if self.classes else Squared()
        optimizer = AdamW(recipe.learning_rate, beta_2=0.99, weight_decay=recipe.weight_decay)
        return Network(layers, loss, optimizer, input_shape=self.form.shape, **options)

    def train(
        self, network: Network, recipe: Recipe, checkpoint: Checkpoint | None = None, **options: Any
    ) -> Network:
        fit = network.fit if checkpoint is None else partial(checkpoint.fit, network)
        return fit(
            self.images,
            self.targets,
            int(recipe.epochs),
            batch_size=recipe.batch_size,
            sample_weight=self.weights,
            schedule="warm_linear",
            noise=_fading,
            **options,
        )

    def errors(self, network: Network) -> np.ndarray:
        """Each image's squared error. Unlike the log loss, it forgives a model for mere overconfidence."""
        output = network.forward(self.images).astype(np.float64)
        if self.classes:
            output[np.arange(len(output)), self.targets] -= 1
        else:
            output -= self.targets
        return (output**2).sum(axis=1) * (1 if self.weights is None else self.weights)

    def subset(self, rows: np.ndarray) -> "Task":
        weights = None if self.weights is None else self.weights[rows]
        return Task(self.form, self.images[rows], self.targets[rows], weights, self.classes)
