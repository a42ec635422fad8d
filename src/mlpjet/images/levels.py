"""Which numbers stand for black and white, and converting between such conventions."""

import numpy as np

Levels = tuple[float, float]
BYTES: Levels = (0.0, 255.0)
UNIT: Levels = (0.0, 1.0)
_SIXTEEN_BIT: Levels = (0.0, 65535.0)
_FEW_GREYS = 32  # masks and 4-bit scans use only the bottom of a byte


def value_range(pixels: np.ndarray) -> Levels:
    """Return the smallest and largest value, refusing those that a network cannot compute with."""
    least, most = float(pixels.min()), float(pixels.max())
    if not max(-least, most) <= float(np.finfo(np.float32).max):
        found = "NaN" if np.isnan(most) else "infinity or a value too large for float32"
        raise ValueError(f"Images must hold finite numbers, but these contain {found}. Replace such pixels.")
    return least, most


def training_levels(pixels: np.ndarray) -> tuple[Levels, str]:
    """Return the levels of training images and the type in which to hold them."""
    if pixels.dtype == bool:
        return BYTES, "uint8"
    if pixels.dtype == np.uint8 and pixels[:64].max() > _FEW_GREYS:
        return BYTES, "uint8"
    least, most = value_range(pixels)
    if least < 0 or most > 255:
        return (min(least, 0.0) if most > 0 else least, most if most > least else least + 1), "float32"
    dtype = "float32" if pixels.dtype.kind == "f" else "uint8"
    if most > 250 or (most > _FEW_GREYS and _whole(pixels)):
        return BYTES, dtype
    return (0.0, max(most, 1.0)), dtype


def given_levels(pixels: np.ndarray, trained: Levels, dtype: str = "uint8") -> Levels:
    """Return the levels of images given to a model: its own, unless they clearly follow another custom."""
    low, high = trained
    if pixels.dtype == bool:
        return UNIT
    if pixels.dtype == np.uint8:
        few_greys = low == 0 and high <= _FEW_GREYS and not _widely_above(pixels, 2 * high)
        return trained if few_greys else BYTES
    least, most = value_range(pixels)
    if pixels.dtype == np.uint16 and high <= 255 < most and _widely_above(pixels, 255):
        return _SIXTEEN_BIT
    if trained == BYTES:
        # To a model that learnt from floats up to 255, zeros and ones are a dark image.
        fractions = pixels.dtype.kind == "f" and most <= 1.5 and not (dtype == "float32" and _whole(pixels))
        levels = UNIT if fractions else BYTES
        # Noise may overshoot a little; standardised pixels cannot be undone.
        standardised = levels == BYTES and least < 0 and most < _FEW_GREYS
        if least < -levels[1] / 2 or most > 1.5 * levels[1] or standardised:
            raise ValueError(
                f"This model reads pixels from 0 to 255 or from 0 to 1, but these run from {least:g} "
                f"to {most:g}. Pass the images without scaling them."
            )
        return levels
    beyond = max(_FEW_GREYS, 2 * high)
    if high <= _FEW_GREYS and least >= 0 and beyond < most <= 255 and _widely_above(pixels, beyond):
        return BYTES if most > 250 or _whole(pixels) else trained
    return trained


def change_levels(pixels: np.ndarray, given: Levels, wanted: Levels, dtype: str) -> np.ndarray:
    """Map `given` black and white to `wanted`. Pixels that need no change are not copied."""
    if given == wanted and (pixels.dtype == dtype or dtype == "float32"):
        return pixels.astype(dtype, copy=False)
    values = pixels.astype(np.float32)
    if given != wanted:
        values -= given[0]
        values /= (given[1] - given[0]) / (wanted[1] - wanted[0])
        values += wanted[0]
    if dtype == "uint8":
        return np.rint(values, out=values).clip(0, 255, out=values).astype(np.uint8)
    return values


def _widely_above(pixels: np.ndarray, level: float) -> bool:
    """A few hot pixels must not change how all the others are read."""
    sample = pixels[:: 1 + len(pixels) // 256]
    return bool(np.count_nonzero(sample > level) > 0.05 * np.count_nonzero(sample))


def _whole(pixels: np.ndarray) -> bool:
    return pixels.dtype.kind != "f" or not (pixels[:64] % 1).any()
