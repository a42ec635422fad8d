"""Whether a model's input is a picture, and how to make one that it can read."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpjet.explorer.samples import Inputs
from mlpjet.graph.nodes import Graph
from mlpjet.images.form import MAX_SIDE, ImageForm
from mlpjet.images.subject import Subject

_LEAST_SIDE = 8
_MNIST_PIXELS = 28 * 28


@dataclass(frozen=True)
class PictureForm:
    height: int
    width: int
    channels: int
    low: float = 0.0  # black
    high: float = 1.0  # white
    subject: Subject | None = None
    guessed: bool = False  # nothing told the level of white, so the page asks

    def scribbles(self, rows: int, rng: np.random.Generator) -> np.ndarray:
        """Random curves where the images show one mark, or else random patches of colour."""
        y, x = np.linspace(-1, 1, self.height), np.linspace(-1, 1, self.width)
        waves = [np.cos(np.outer(np.arange(5), along + 1) * np.pi / 2) for along in (y, x)]
        mixes = rng.normal(0, 0.3, (rows, 1 if self.subject else self.channels, 5, 5))
        field = np.moveaxis(waves[0].T @ mixes @ waves[1], 1, 3)
        if self.subject:
            inside = (np.hypot(y[:, None], x) < 0.75)[..., None]
            ink = np.clip(1.6 - 6 * np.abs(field), 0, 1) * inside
            unit = self.subject.background + ink * (self.subject.ink - self.subject.background)
        else:
            unit = np.clip(0.4 + field / 3, 0, 1)
        pixels = np.broadcast_to(unit, (rows, self.height, self.width, self.channels))
        return (self.low + pixels * (self.high - self.low)).astype(np.float32)


def picture_form(model: Any, graph: Graph, inputs: Inputs) -> PictureForm | None:
    form = getattr(model, "form_", None)
    if form is None:
        array = inputs.get(graph.inputs[0].name)
        shape = _picture_shape(graph, array)
        if shape is None or array is None:
            return shape and PictureForm(*shape, guessed=True)
        form = ImageForm.infer(array.reshape(-1, *shape), shape[:2])
    return PictureForm(form.height, form.width, form.channels, form.low, form.high, form.subject)


def _picture_shape(graph: Graph, array: np.ndarray | None) -> tuple[int, int, int] | None:
    if graph.inputs[0].kind != "array":
        return None
    shape = graph.nodes[graph.inputs[0].node].shape
    if len(shape) in (2, 3) and min(shape[:2]) > 1 and max(shape[:2]) <= MAX_SIDE:
        return shape[0], shape[1], math.prod(shape[2:])
    side = math.isqrt(shape[0])
    if len(shape) > 1 or side < _LEAST_SIDE or side * side != shape[0]:
        return None
    if not all("pixel" in name.lower() for name in graph.members[0].features):
        return None
    flattened = shape[0] == _MNIST_PIXELS if array is None else _are_pictures(array[:500], side)
    return (side, side, 1) if flattened else None


def _are_pictures(rows: np.ndarray, side: int) -> bool:
    """In a flattened picture, a value is like the one a line below it, and less like those in between."""
    centred = rows - rows.mean(dtype=np.float64)

    def likeness(lag: int) -> float:
        return float((centred[:, lag:] * centred[:, :-lag]).mean())

    return likeness(side) - likeness(side // 2) > 0.25 * float(centred.var())
