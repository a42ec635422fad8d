"""What images of one subject on a plain background look like, and whether another image is like them.

Everything here works on grey images (n, h, w) from 0 (black) to 1 (white).
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

_LEAST_IMAGES = 10
_EDGE = 0.15  # of the strongest ink: fainter pixels lie outside the subject's box


@dataclass(frozen=True)
class Subject:
    """The look of the training images. Lengths are in pixels."""

    background: float
    ink: float
    """The usual level of the subject's strongest pixel; below `background` for dark on light."""
    faintest: float
    """The least contrast seen, as a share of the usual."""
    centring: str | None
    """What lies at `centre` in every image: "mass", "box", or None where place or size vary."""
    centre: tuple[float, float]
    drift: float
    """How far from `centre` a training subject has been."""
    box: float
    """The usual long side of the box round the subject."""
    box_range: tuple[float, float]
    stroke_range: tuple[float, float]
    """Widths of a thinnish and of a thick stroke."""

    @classmethod
    def infer(cls, greys: np.ndarray) -> Self | None:
        """Describe the images, or return None if they share no plain background."""
        if len(greys) < _LEAST_IMAGES or min(greys.shape[1:]) < 8:
            return None
        borders = _borders(greys)
        background = float(np.median(borders))
        plain = (np.abs(borders - background) < 0.04).mean(axis=1) > 0.5
        lighter = float((greys.max(axis=(1, 2)) - background).mean())
        darker = float((background - greys.min(axis=(1, 2))).mean())
        if plain.mean() < 0.99 or min(lighter, darker) > 0.2 * max(lighter, darker) or lighter + darker < 0.1:
            return None
        ink = background + (lighter if lighter > darker else -darker)
        inks = np.maximum((greys - background) / (ink - background), 0)
        strength, boxes, centres = measure(inks)
        drifts = {name: np.abs(at - np.median(at, axis=0)).max(axis=1) for name, at in centres.items()}
        centring = min(drifts, key=lambda name: drifts[name].mean())
        small, box, large = np.quantile(boxes, (0.05, 0.5, 0.95)).tolist()
        steady = np.quantile(drifts[centring], 0.95) <= max(0.75, 0.03 * max(greys.shape[1:]))
        row, column = np.median(centres[centring], axis=0).tolist()
        thin, thick = np.quantile(stroke_widths(inks), (0.4, 0.95)).tolist()
        return cls(
            background=background,
            ink=ink,
            faintest=float(strength.min()),
            centring=centring if steady and 0 < large <= 1.2 * small else None,
            centre=(row, column),
            drift=float(drifts[centring][strength > 0].max()),
            box=box,
            box_range=(float(boxes[strength > 0].min()), float(boxes.max())),
            stroke_range=(thin, thick),
        )

    def matches(self, greys: np.ndarray, *, strict: bool = False) -> np.ndarray:
        """For each image, whether it could be one of the training images and so must be left alone.

        `strict` is for images known to come from elsewhere, which get less benefit of the doubt.
        """
        contrast = self.ink - self.background
        offsets = np.abs(_borders(greys) - self.background)
        if self.centring is None:
            # A large subject may cover most of the border, but not all of it.
            return (offsets < 0.25 * abs(contrast)).mean(axis=1) > (0.15 if strict else 0.02)
        inks = greys - self.background
        inks *= 1 / contrast
        strength, boxes, centres = measure(np.maximum(inks, 0, out=inks))
        slack = max(1.0, 0.04 * max(greys.shape[1:]))
        placed = np.abs(centres[self.centring] - self.centre).max(axis=1) <= self.drift + slack
        least_box = (0.88 if strict else 0.65) * self.box_range[0]
        sized = (boxes >= least_box) & (boxes <= self.box_range[1] + 2 * slack)
        plain = (offsets < 0.06).mean(axis=1) > 0.3
        return plain & ((strength == 0) | (placed & sized & (strength >= 0.7 * self.faintest)))


def measure(inks: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """Return each image's strongest ink, its box's long side, and its centres by "mass" and "box"."""
    count, height, width = inks.shape
    strength = inks.reshape(count, -1).max(axis=1)
    marked = (inks > _EDGE * strength[:, None, None]).astype(np.float32)
    sides, by_mass, by_box = [], [], []
    for size, along in ((height, "nhw->nh"), (width, "nhw->nw")):
        mass, filled = np.einsum(along, inks), np.einsum(along, marked) > 0
        first, last = filled.argmax(axis=1), size - 1 - filled[:, ::-1].argmax(axis=1)
        sides.append(last - first + 1)
        by_box.append((first + last) / 2)
        by_mass.append((mass * np.arange(size)).sum(axis=1) / np.maximum(mass.sum(axis=1), 1e-9))
    return strength, np.maximum(*sides), {"mass": np.array(by_mass).T, "box": np.array(by_box).T}


def stroke_widths(inks: np.ndarray) -> np.ndarray:
    """A stroke's area over half the length of its outline is its width."""
    padded = np.pad(inks, ((0, 0), (1, 1), (1, 1)))
    outline = np.hypot(np.diff(padded, axis=1)[:, :, 1:], np.diff(padded, axis=2)[:, 1:]).sum(axis=(1, 2))
    return 2 * inks.sum(axis=(1, 2)) / np.maximum(outline, 1e-9)


def _borders(greys: np.ndarray) -> np.ndarray:
    return greys.reshape(len(greys), -1).take(_border_indices(*greys.shape[1:]), axis=1)


@cache
def _border_indices(height: int, width: int) -> np.ndarray:
    return np.flatnonzero(np.pad(np.zeros((height - 2, width - 2), bool), 1, constant_values=True))
