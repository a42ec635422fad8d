"""The layers of a `Network`. Each states its parameters, and its forward and backward ops side by side."""

from mlpjet.layers.base import Layer
from mlpjet.layers.dense import Activation, Dense, Dropout
from mlpjet.layers.embedding import Embedding
from mlpjet.layers.images import (
    Augment,
    AveragePool2D,
    Conv2D,
    Flatten,
    GlobalAveragePool2D,
    GlobalMaxPool2D,
    MaxPool2D,
)
from mlpjet.layers.normalization import BatchNorm, LayerNorm, Rescale, Scale
from mlpjet.layers.residual import Residual

__all__ = [
    "Activation",
    "Augment",
    "AveragePool2D",
    "BatchNorm",
    "Conv2D",
    "Dense",
    "Dropout",
    "Embedding",
    "Flatten",
    "GlobalAveragePool2D",
    "GlobalMaxPool2D",
    "Layer",
    "LayerNorm",
    "MaxPool2D",
    "Rescale",
    "Residual",
    "Scale",
]
