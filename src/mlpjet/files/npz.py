"""Images and their targets in NumPy's `.npz` and `.npy` files."""

import math
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError

import numpy as np

_DAMAGE = (ValueError, EOFError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error, TokenError)
_IMAGE_WORDS = ("x", "images", "image", "imgs", "img", "data", "inputs", "features", "arr0")
_TARGET_WORDS = ("y", "labels", "label", "targets", "target", "arr1")
_PART_WORDS = {
    "train": ("train", "training", ""),
    "test": ("test", "testing", "val", "valid", "validation", ""),
}


def read_npz(path: Path, part: str, notes: list[str]) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the images and targets of one part. Nothing is unpickled."""
    with path.open("rb") as file:
        try:
            content = np.load(file, allow_pickle=False)
            arrays: Mapping[str, np.ndarray] = {"x": content} if isinstance(content, np.ndarray) else content
            keys = _choose_keys(list(arrays), part)
            if keys is None and part == "test" and (keys := _choose_keys(list(arrays), "train")):
                notes.append(f"{path} has no test arrays, so these are the training images.")
            chosen = [np.asarray(arrays[key]) for key in keys or ()]
        except (*_DAMAGE, MemoryError) as error:
            if "Object arrays" in str(error):
                cause = "holds Python objects, which are not loaded because that could run code"
            else:
                cause = "is too large" if isinstance(error, MemoryError) else "is damaged or not a NumPy file"
            raise ValueError(f"{path} {cause}. Save arrays of numbers or text with numpy.savez.") from error
    if not chosen:
        raise ValueError(
            f"{path} must hold arrays named like x_{part} and y_{part}, images and labels, or X and y, "
            f"but it holds {', '.join(arrays) or 'none'}."
        )
    images = chosen[0]
    if images.dtype.kind not in "biuf" or images.ndim not in (2, 3, 4) or not images.size:
        raise ValueError(
            f"{path} must hold images as numbers (count, height, width[, channels]), "
            f"but they are {images.dtype} of shape {images.shape}."
        )
    return images, _targets(chosen[1], len(images), path, notes) if len(chosen) > 1 else None


def _choose_keys(keys: list[str], part: str) -> list[str] | None:
    spelled = {re.sub(r"[\W_]", "", key.lower()): key for key in keys}

    def first(words: tuple[str, ...], part_word: str) -> list[str]:
        names = (name for word in words for name in (word + part_word, part_word + word))
        return [spelled[name] for name in names if name in spelled][:1]

    for part_word in _PART_WORDS[part]:
        if image_key := first(_IMAGE_WORDS, part_word):
            return image_key + first(_TARGET_WORDS, part_word)
    return keys if len(keys) == 1 and "test" not in keys[0].lower() else None


def _targets(targets: np.ndarray, n_images: int, path: Path, notes: list[str]) -> np.ndarray:
    if targets.ndim not in (1, 2) or len(targets) != n_images:
        raise ValueError(f"{path} holds {n_images:,} images, but its labels have shape {targets.shape}.")
    if targets.dtype.kind == "S":
        targets = np.char.decode(targets, "utf-8")
    if math.prod(targets.shape) == n_images:
        return targets.reshape(-1)
    if targets.dtype.kind in "biuf" and np.isin(targets, (0, 1)).all() and (targets.sum(axis=1) == 1).all():
        notes.append(f"The labels in {path} are one-hot; each is read as the number of its column.")
        return targets.argmax(axis=1)
    return targets
