"""The form of a model's images: learnt from the training images, saved with the model, applied to others."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np

from mlpjet.files.pictures import is_grey, map_pictures, picture_size, read_picture
from mlpjet.images.arrays import Shape, change_channels, gather_images, resize
from mlpjet.images.levels import BYTES, UNIT, Levels, change_levels, given_levels, training_levels
from mlpjet.images.subject import Subject
from mlpjet.mapped import converted, empty_beside

DEFAULT_SIDE = 64
KEPT_ARRAY_PIXELS = 128 * 128
MAX_SIDE = 1024
_SAMPLE_PIXELS = 1_000_000  # enough to describe the training images
_CHUNK_PIXELS = 100_000  # stays in the processor's cache
_PHOTO_SIDE = 480

Size = int | tuple[int, int] | None


@dataclass(frozen=True)
class ImageForm:
    """Size, channels, value range and look of the images that a model was trained on."""

    height: int
    width: int
    channels: int
    dtype: str
    """The type of prepared images: uint8 or float32."""
    low: float
    high: float
    """The values of black and of white."""
    mean: float = 0.0
    spread: float = 1.0
    """Mean and standard deviation of prepared training pixels."""
    subject: Subject | None = None
    """Set if the training images show one grey subject on a plain background."""

    @property
    def shape(self) -> Shape:
        return self.height, self.width, self.channels

    @classmethod
    def infer(cls, images: Any, size: Size = None) -> Self:
        """Return the form of these training images. `learn` also returns them prepared."""
        return cls.learn(images, size)[0]

    @classmethod
    def learn(cls, images: Any, size: Size = None, rare: np.ndarray | None = None) -> tuple[Self, np.ndarray]:
        """Return the form of these training images and the images in that form, decoding each once.

        `size` is the long side or (height, width). By default it is the images' median size, reduced to 64
        on the long side; one array of images up to 128 x 128 keeps its size. The look is learnt from a
        sample and from the images numbered in `rare`, so that none like those is later redrawn.
        """
        batch = gather_images(images, None)
        height, width = _choose_size(batch, size)
        if isinstance(batch, list):
            batch = _stack(map_pictures(partial(_read_small, height=height, width=width), batch))
        levels, dtype = training_levels(batch)
        form = cls(height, width, batch.shape[3], dtype, *levels)
        prepared = form._convert(batch, UNIT if batch.dtype == bool else levels)
        # Drawn at random: a fixed stride could meet just one class of a set that takes them in turn.
        count = min(len(prepared), max(64, _SAMPLE_PIXELS // prepared[0].size))
        sample = prepared[np.sort(np.random.default_rng(0).choice(len(prepared), count, replace=False))]
        mean, spread = float(sample.mean(dtype=np.float64)), float(sample.std(dtype=np.float64))
        if rare is not None and count < len(prepared):
            sample = np.concatenate([sample, prepared[rare[rare < len(prepared)]]])
        subject = Subject.infer(form._greys(sample)) if form.channels in (1, 3) and is_grey(sample) else None
        return replace(form, mean=mean, spread=spread or 1.0, subject=subject), prepared

    def prepare(self, images: Any, *, reframe: bool = True) -> np.ndarray:
        """Return the images as a C-ordered array (n, height, width, channels) of `dtype`.

        An array that is in form already is not copied. With `reframe`, an image that does not look like
        the training images' `subject` is redrawn to do so.
        """
        batch = gather_images(images, self.shape)
        subject = self.subject if reframe else None
        if isinstance(batch, list):
            return np.stack(map_pictures(partial(self._prepare_one, subject=subject), batch))
        levels = given_levels(batch, (self.low, self.high), self.dtype)
        prepared = self._convert(batch, levels)
        if subject is None:
            return prepared
        step = max(1, _CHUNK_PIXELS // (self.height * self.width))
        chunks = (self._greys(prepared[start : start + step]) for start in range(0, len(prepared), step))
        strict = batch.shape[1:3] != self.shape[:2]
        unlike = np.flatnonzero(~np.concatenate([subject.matches(chunk, strict=strict) for chunk in chunks]))
        if len(unlike) and np.may_share_memory(prepared, batch):
            prepared = converted(prepared, np.copy)
        for index in unlike:
            prepared[index] = self._reframe(batch[index], levels, prepared[index], subject)
        return prepared

    def _prepare_one(self, image: Any, subject: Subject | None) -> np.ndarray:
        if not isinstance(image, np.ndarray):
            least_side = max(2 * self.height, 2 * self.width, _PHOTO_SIDE if subject else 0)
            image = read_picture(image, least_side, keep_alpha=self.channels == 4)
        levels = given_levels(image, (self.low, self.high), self.dtype)
        prepared = self._convert(image[None], levels)
        strict = image.shape[:2] != self.shape[:2]
        if subject is None or subject.matches(self._greys(prepared), strict=strict)[0]:
            return prepared[0]
        return self._reframe(image, levels, prepared[0], subject)

    def _convert(self, batch: np.ndarray, levels: Levels) -> np.ndarray:
        """Change levels, size and channels, but not what the images show."""
        wanted = (self.low, self.high)
        if batch.shape[1:] == self.shape:
            return converted(
                batch, lambda some: np.ascontiguousarray(change_levels(some, levels, wanted, self.dtype))
            )
        result = empty_beside(batch, (len(batch), *self.shape), self.dtype)
        for index, image in enumerate(batch):
            image = _plain_numbers(image)
            if image.shape[2] == 4:  # before resizing, which would mix in the colour of hidden pixels
                image = change_channels(image, self.channels, levels[1])
            image = change_channels(resize(image, self.height, self.width), self.channels, levels[1])
            result[index] = change_levels(image, levels, wanted, self.dtype)
        return result

    def _greys(self, prepared: np.ndarray) -> np.ndarray:
        greys = prepared[..., 0] if self.channels == 1 else prepared.mean(axis=3, dtype=np.float32)
        return change_levels(greys, (self.low, self.high), UNIT, "float32")

    def _reframe(self, image: np.ndarray, levels: Levels, plain: np.ndarray, subject: Subject) -> np.ndarray:
        grey = 1 - self._greys(plain[None])[0]
        if not (subject.centring and subject.matches(grey[None], strict=True)[0]):  # just a negative
            from mlpjet.images.photos import redraw  # SciPy is slow to import

            grey = change_channels(_plain_numbers(image), 1, levels[1])[..., 0]
            grey = redraw(change_levels(grey, levels, UNIT, "float32"), subject, self.height, self.width)
        pixels = change_levels(grey[..., None], UNIT, (self.low, self.high), self.dtype)
        return change_channels(pixels, self.channels, self.high)


def _plain_numbers(image: np.ndarray) -> np.ndarray:
    return image if image.dtype == np.uint8 else image.astype(np.float32, copy=False)


def _choose_size(batch: np.ndarray | list[Any], size: Size) -> tuple[int, int]:
    sides = tuple(size) if isinstance(size, tuple | list) else (size, size)
    if size is not None and not (
        len(sides) == 2 and all(isinstance(side, Integral) and 1 <= int(side) <= MAX_SIDE for side in sides)
    ):
        raise ValueError(f"size must be a long side or (height, width), from 1 to {MAX_SIDE}, not {size!r}.")
    if isinstance(size, tuple | list):
        return int(size[0]), int(size[1])
    if isinstance(batch, np.ndarray):
        height, width = batch.shape[1:3]
        if size is None and height * width <= KEPT_ARRAY_PIXELS:
            return height, width
    else:
        sizes = map_pictures(_size_of, batch[:: 1 + len(batch) // 1000])
        height, width = np.quantile(sizes, 0.5, axis=0, method="higher").tolist()
    factor = (size or min(DEFAULT_SIDE, max(height, width))) / max(height, width)
    return max(1, round(height * factor)), max(1, round(width * factor))


def _size_of(image: Any) -> tuple[int, int]:
    return image.shape[:2] if isinstance(image, np.ndarray) else picture_size(image)


def _read_small(image: Any, height: int, width: int) -> np.ndarray:
    pixels = image if isinstance(image, np.ndarray) else read_picture(image, 2 * max(height, width))
    if pixels.dtype == bool:
        pixels = pixels * np.uint8(255)
    small = resize(_plain_numbers(pixels), height, width)
    return (
        small if pixels.dtype.kind == "f" or small.dtype == np.uint8 else np.rint(small).astype(pixels.dtype)
    )


def _stack(images: list[np.ndarray]) -> np.ndarray:
    """Join images of one size; if some are bytes, all become bytes."""
    if any(image.dtype == np.uint8 for image in images):
        images = [change_levels(image, given_levels(image, BYTES), BYTES, "uint8") for image in images]
    if len({image.shape[2] for image in images}) > 1:
        images = [change_channels(image, 3, given_levels(image, BYTES)[1]) for image in images]
    return np.stack(images)
