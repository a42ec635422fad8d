"""Photos of handwriting, simulated from MNIST digits."""

import numpy as np
from PIL import Image
from scipy import ndimage

KINDS = ("scan", "tiny", "uneven", "thin", "thick", "table", "ruled", "tight", "dim", "chalk", "shadow")


def photograph(digit, kind, random):
    """Return uint8 pixels of `digit` written in dark ink somewhere on paper."""
    side = int(random.integers(16, 23) if kind == "tiny" else random.integers(90, 220))
    ink = np.asarray(Image.fromarray(digit).resize((side, side), Image.Resampling.BICUBIC)) / 255
    if kind == "thin":
        depth = ndimage.distance_transform_edt(ink > 0.4)
        ink = 1.0 * ((depth > 0) & (depth > 0.72 * ndimage.maximum_filter(depth, side // 14)))
    if kind == "thick":
        ink = ndimage.maximum_filter(ink, side // 16)
    if kind == "tight":
        ink = ink[np.ix_((ink > 0.3).any(axis=1), (ink > 0.3).any(axis=0))]
    else:
        room = np.array([28 - side] * 2) if kind == "tiny" else random.integers(side // 2, 2 * side, 2)
        before = (room * random.uniform(0.2, 0.8, 2)).astype(int)
        ink = np.pad(ink, list(zip(before, room - before, strict=True)))
    rows, columns = np.meshgrid(*(np.linspace(-1, 1, size) for size in ink.shape), indexing="ij")
    if kind in ("scan", "tiny", "tight"):
        return np.rint(255 * (1 - ink)).astype(np.uint8)
    slope = random.uniform(-0.15, 0.15, 2)
    light = 0.8 + slope[0] * rows + slope[1] * columns - 0.08 * (rows**2 + columns**2)
    scene = 1 - random.uniform(0.5, 0.9) * ink
    if kind == "table":
        scene[(np.abs(rows + 0.03 * columns) > 0.88) | (np.abs(columns - 0.03 * rows) > 0.9)] = 0.25
    if kind == "ruled":
        scene[np.arange(len(scene)) % (side // 3) < 2] *= 0.7
    if kind == "shadow":
        light *= 1 - 0.4 * ndimage.gaussian_filter(1.0 * (rows + columns > random.uniform(-0.5, 0.5)), 4)
    for row, column in random.integers(0, np.array(ink.shape) - 2, (4, 2)):
        scene[row : row + 2, column : column + 2] = 0.3  # dust
    scene = {"dim": 0.45 * scene, "chalk": 1.2 - scene}.get(kind, scene) * light
    return np.rint(255 * (scene + random.normal(0, 0.02, ink.shape)).clip(0, 1)).astype(np.uint8)
