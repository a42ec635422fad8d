"""Decoding one picture to the pixels that a viewer would show."""

import os
import struct
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

MAX_PIXELS = 120_000_000
# Pillow knows more, but some of those start outside programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
    | {".pbm", ".pgm", ".ppm", ".pnm"}
    | {".heic", ".heif", ".avif"}  # not decoded, but named as unreadable and not passed over in silence
)
_TOO_LARGE = f"is too large: the limit is {MAX_PIXELS // 10**6} megapixels. Save a smaller copy."
_THREADED_FILE_BYTES = 20_000

Picture = str | os.PathLike[str] | Image.Image
Result = TypeVar("Result")


def picture_size(picture: Picture) -> tuple[int, int]:
    """Return the upright (height, width), from the header alone."""
    with _opened(picture) as image:
        # The base method, because the PNG reader's own decodes the whole file in search of EXIF.
        turned = Image.Image.getexif(image).get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        # The TIFF reader reports its size upright already.
        return image.size if turned and image.format != "TIFF" else (image.height, image.width)


def read_picture(picture: Picture, least_side: int | None = None, *, keep_alpha: bool = False) -> np.ndarray:
    """Return upright pixels (height, width, channels); a picture without colour has one channel.

    Bytes stay uint8 and deeper pictures keep their type. A large picture may come back reduced, with
    both sides still at least `least_side`.
    """
    with _opened(picture) as image:
        if least_side and image is not picture:
            image.draft(None, (least_side, least_side))
        if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
            image = ImageOps.exif_transpose(image)
        if image.mode.startswith(("I", "F")):
            deep = np.asarray(image)[..., None]
            sixteen_bit = deep.dtype.kind != "f" and deep.min() >= 0 and deep.max() < 2**16
            return deep.astype(np.uint16 if sixteen_bit else np.float32)
        if keep_alpha or image.has_transparency_data:
            mode = "RGBA"
        else:
            mode = "L" if image.mode in ("1", "L") else "RGB"
        if image.mode != mode:
            image = image.convert(mode)
        if least_side and (factor := min(image.size) // (2 * least_side)) > 1:
            image = image.reduce(factor)
        pixels = np.atleast_3d(np.asarray(image))
    if keep_alpha:
        return pixels
    if pixels.shape[2] == 4:
        pixels = flatten_alpha(pixels)
    return pixels[..., :1].copy() if pixels.shape[2] == 3 and is_grey(pixels) else pixels


def is_grey(pixels: np.ndarray) -> bool:
    """Whether all channels (the last axis) are equal."""
    return all(np.array_equal(pixels[..., 0], pixels[..., other]) for other in range(1, pixels.shape[-1]))


def flatten_alpha(rgba: np.ndarray, opaque: float = 255) -> np.ndarray:
    """Lay a picture on white, or on black if it is a light grey drawing that white would hide."""
    colour = rgba[..., :3]
    if rgba[..., 3].min() >= opaque:
        return colour
    alpha = rgba[..., 3:].astype(np.float32) / opaque
    ink = colour * alpha
    light = alpha.mean() < 0.5 and ink.mean() > opaque / 2 * alpha.mean() and is_grey(ink)
    if not light:
        ink += opaque * (1 - alpha)
    return (ink if rgba.dtype.kind == "f" else np.rint(ink)).astype(rgba.dtype)


def map_pictures(function: Callable[[Any], Result], pictures: Sequence[Any]) -> list[Result]:
    """Apply `function` to each, on a few threads if the files are large enough to gain from it."""
    middle = pictures[len(pictures) // 2] if len(pictures) > 1 else None
    path = Path(middle) if isinstance(middle, str | os.PathLike) else None
    threaded = path is not None and path.is_file() and path.stat().st_size > _THREADED_FILE_BYTES
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")  # its own size limit, and odd metadata
        if not threaded:
            return [function(picture) for picture in pictures]
        with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
            return list(pool.map(function, pictures))


@contextmanager
def _opened(picture: Picture) -> Iterator[Image.Image]:
    if isinstance(picture, Image.Image):
        yield _within_limit(picture, "The picture")
        return
    name = os.fspath(picture)
    with Path(name).open("rb") as file:
        try:
            with Image.open(file, formats=_FORMATS) as image:
                yield _within_limit(image, name)
        except _OversizedError:
            raise
        except Image.DecompressionBombError as error:
            raise _OversizedError(f"{name} {_TOO_LARGE}") from error
        except UnidentifiedImageError as error:
            raise ValueError(f"{name} is not a PNG, JPEG, BMP, GIF, TIFF, WebP or PNM picture.") from error
        except (OSError, SyntaxError, ValueError, EOFError, TypeError, struct.error) as error:
            raise ValueError(f"{name} is damaged ({error}).") from error


class _OversizedError(ValueError):
    pass


def _within_limit(image: Image.Image, name: str) -> Image.Image:
    if image.width * image.height > MAX_PIXELS:
        raise _OversizedError(f"{name} ({image.width:,} x {image.height:,} pixels) {_TOO_LARGE}")
    return image
