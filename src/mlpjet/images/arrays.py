"""Shapes of image arrays: telling one image from many, and changing size and channels."""

import math
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from PIL import Image

from mlpjet.files.pictures import flatten_alpha

Shape = tuple[int, int, int]
_FILE_TYPES = (str, os.PathLike, Image.Image)
_USUAL_CHANNELS = (1, 3, 4)
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def gather_images(images: Any, shape: Shape | None) -> np.ndarray | list[Any]:
    """Return one array (n, h, w, c), or a list of arrays (h, w, c), paths and Pillow images.

    `shape` is that of the model's images, or None while training.
    """
    if isinstance(images, _FILE_TYPES):
        return [images]
    if hasattr(images, "__array__"):
        array = np.asarray(images)
        if array.dtype.kind not in "OU" or not array.ndim:
            return _as_batch(_numbers(array), shape)
        images = array[:, 0] if array.shape[1:] == (1,) else array
    if not isinstance(images, Iterable) or hasattr(images, "toarray"):
        raise TypeError(f"Images must be dense arrays, Pillow images or paths, not {type(images).__name__}.")
    items = [item if isinstance(item, _FILE_TYPES) else _numbers(np.asarray(item)) for item in images]
    if not items:
        raise ValueError("At least one image is needed, but none was given.")
    if all(isinstance(item, np.ndarray) for item in items):
        arrays: list[Any] = items
        if len({(array.shape, array.dtype) for array in arrays}) == 1:
            stacked = np.stack(arrays)
            return _as_batch(stacked[..., None] if stacked.ndim == 3 else stacked, shape)
    return [_as_image(item, shape) if isinstance(item, np.ndarray) else item for item in items]


def resize(pixels: np.ndarray, height: int, width: int) -> np.ndarray:
    """Stretch one image (h, w) or (h, w, c), uint8 or float32, to the given size."""
    if pixels.shape[:2] == (height, width):
        return pixels
    if pixels.ndim == 3 and not (pixels.dtype == np.uint8 and pixels.shape[2] == 3):
        return np.stack([resize(plane, height, width) for plane in np.moveaxis(pixels, 2, 0)], axis=2)
    # Neither filter overshoots, so values keep their range.
    averaging = pixels.shape[0] >= 2 * height and pixels.shape[1] >= 2 * width
    method = Image.Resampling.BOX if averaging else Image.Resampling.HAMMING
    if pixels.shape[0] < height:
        method = Image.Resampling.BILINEAR
    return np.asarray(Image.fromarray(pixels).resize((width, height), method))


def change_channels(pixels: np.ndarray, channels: int, white: float) -> np.ndarray:
    """Convert one image between grey, RGB and RGBA."""
    given = pixels.shape[2]
    if given == channels:
        return pixels
    if given not in _USUAL_CHANNELS or channels not in _USUAL_CHANNELS:
        raise ValueError(f"This model reads images with {channels} channel(s), but one has {given}.")
    if given == 4:
        pixels = flatten_alpha(pixels, white)
    if channels == 1:
        grey = (pixels @ _LUMA)[..., None]
        return np.rint(grey).astype(np.uint8) if pixels.dtype == np.uint8 else grey
    colour = pixels.repeat(3, axis=2) if given == 1 else pixels
    return colour if channels == 3 else np.dstack([colour, np.full_like(colour[..., 0], white)])


def _numbers(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind not in "biuf":
        raise TypeError(f"Pixels must be real numbers, not {array.dtype}.")
    if not array.size:
        raise ValueError(f"At least one image with one pixel is needed, but the shape is {array.shape}.")
    return array


def _as_image(array: np.ndarray, shape: Shape | None) -> np.ndarray:
    if array.ndim not in (2, 3):
        raise ValueError(f"An image must have shape (height, width[, channels]), not {array.shape}.")
    return _as_batch(np.atleast_3d(array)[None], shape)[0]


def _as_batch(array: np.ndarray, shape: Shape | None) -> np.ndarray:
    if shape is not None:
        if array.ndim <= 2 and array.shape[-1:] == (math.prod(shape),) and array.shape != shape[:2]:
            return array.reshape(-1, *shape)
        if array.ndim == 2 and not _looks_flat(array.shape, shape):
            return array[None, :, :, None]
        if (
            array.ndim == 3
            and array.shape[1:] != shape[:2]
            and array.shape[2] in (*_USUAL_CHANNELS, shape[2])
        ):
            return array[None]
        if array.shape == (shape[2], *shape[:2]) and shape[2] > 1:  # one image, channels first
            return np.moveaxis(array, 0, 2)[None]
    elif array.ndim == 2 and (side := math.isqrt(array.shape[1])) ** 2 == array.shape[1]:
        return array.reshape(-1, side, side, 1)
    if array.ndim == 3:
        return array[..., None]
    if array.ndim == 4:
        channels_first = array.shape[1] in _USUAL_CHANNELS and array.shape[3] > 4 and array.shape[1:] != shape
        return np.moveaxis(array, 1, 3) if channels_first else array
    rows = f"rows of {math.prod(shape)} pixels" if shape else "rows that are square images"
    raise ValueError(
        f"Images must have shape (count, height, width[, channels]) or be {rows}, not {array.shape}."
    )


def _looks_flat(given: tuple[int, ...], shape: Shape) -> bool:
    """Whether a table is more likely rows of the wrong length than one picture."""
    elongation = (given[0] / given[1]) / (shape[0] / shape[1])
    one_column_off = abs(given[1] - math.prod(shape)) == 1  # the label was left in
    return one_column_off or not 1 / 8 <= elongation <= 8
