"""The one way in for image data on disk, whatever its layout."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from mlpjet.files import datasets, idx
from mlpjet.files.npz import read_npz
from mlpjet.files.picture_folders import find_pictures, is_picture_name, list_folder, walk_files
from mlpjet.files.pictures import map_pictures, read_picture

_ARRAY_SUFFIXES = (".npz", ".npy")
_TABLE_SUFFIXES = (".parquet", ".pq", ".csv", ".tsv", ".xlsx")
_KEPT_SIDE = 64
_NAMED_FAULTS = 20

Source = str | os.PathLike[str]
Part = Literal["train", "test", "predict"]


@dataclass(frozen=True)
class ImageSet:
    """Images in a fixed order, with what a person should be told about reading them."""

    images: np.ndarray | list[np.ndarray | Path]
    """One array, or for each picture its pixels (if small) or its path; `ImageForm` takes either."""
    labels: np.ndarray | None
    """A class or number for each image, (n,), or several numbers, (n, k)."""
    names: list[str] | None
    """Each picture's path; None for images that came from an array."""
    notes: list[str]


def holds_images(source: Source) -> bool:
    """Whether `source` is for `read_images`, as opposed to a table. Only names are looked at."""
    path = Path(source)
    if not path.exists() and _dataset_name(source):
        return True
    if not path.is_dir():
        return is_picture_name(path.name) or path.suffix.lower() in _ARRAY_SUFFIXES or idx.is_idx_name(path)
    files = list(islice(walk_files(path), 500))
    n_pictures = sum(is_picture_name(file.name) for file in files)
    n_tables = sum(file.suffix.lower() in _TABLE_SUFFIXES for file in files)
    return any(map(idx.is_idx_name, files)) or n_pictures > n_tables


def read_images(source: Source | Sequence[Source], part: Part = "train") -> ImageSet:
    """Read an IDX folder, a named data set, a folder of pictures, an `.npz` file, or picture files.

    `part` chooses where the source has both; a source without parts is read whole. "predict" is
    "test" without the need for labels, so it leaves out no picture for lack of a class.
    """
    if part not in get_args(Part):
        raise ValueError(f"part must be 'train', 'test' or 'predict', not {part!r}.")
    array_part = "train" if part == "train" else "test"
    if not isinstance(source, str | os.PathLike):
        if len(source) != 1:
            return _read_pictures({None: [Path(each) for each in source]}, "the list", [])
        source = source[0]
    path = Path(source)
    notes: list[str] = []
    if not path.exists():
        if not (name := _dataset_name(source)):
            raise FileNotFoundError(
                f"{path} does not exist. Give a file, a folder, or one of: {', '.join(datasets.DOWNLOADS)}."
            )
        path = datasets.fetch_dataset(name)
    if path.is_dir():
        if files := _idx_files_within(path):
            return _read_idx_part(files, path, array_part)
        return _read_pictures(find_pictures(path, part, notes), str(path), notes)
    if path.suffix.lower() in _ARRAY_SUFFIXES:
        return ImageSet(*read_npz(path, array_part, notes), None, notes)
    if idx.is_idx_name(path):
        labels = path.with_name(re.sub(r"images(.idx)\d", r"labels\g<1>1", path.name))
        pair = idx.read_idx_pair(path, labels if labels != path and labels.exists() else None)
        return ImageSet(*pair, None, notes)
    return _read_pictures({None: [path]}, str(path), notes)


def _dataset_name(source: Source) -> str | None:
    name = os.fspath(source).lower().replace("_", "-")
    return name if name in datasets.DOWNLOADS else None


def _idx_files_within(folder: Path) -> dict[tuple[str, str, str], Path]:
    """Look in the folder, then down through lone subfolders such as `MNIST/raw`."""
    for _ in range(3):
        if files := idx.find_idx_files(folder):
            return files
        subfolders = [path for path in list_folder(folder)[0] if path.name != "processed"]
        if len(subfolders) != 1:
            break
        folder = subfolders[0]
    return {}


def _read_idx_part(files: dict[tuple[str, str, str], Path], folder: Path, part: str) -> ImageSet:
    prefix, *others = sorted({key[0] for key in files})
    if others:
        raise ValueError(
            f"{folder} holds several data sets ({prefix!r}, {', '.join(map(repr, others))}). "
            "Give the path of one file of images."
        )
    notes = []
    if part == "test" and all(key[1] == "train" for key in files):
        notes.append(f"{folder} has no t10k files, so these are the training images.")
        part = "train"
    stem = prefix + ("train" if part == "train" else "t10k")
    images, labels = files.get((prefix, part, "images")), files.get((prefix, part, "labels"))
    if images is None or (labels is None and part == "train" and not notes):
        missing = "images-idx3" if images is None else "labels-idx1"
        raise FileNotFoundError(f"{folder} lacks {stem}-{missing}-ubyte (gzipped or not).")
    return ImageSet(*idx.read_idx_pair(images, labels), None, notes)


def _read_pictures(classes: dict[str | None, list[Path]], where: str, notes: list[str]) -> ImageSet:
    images: list[np.ndarray | Path] = []
    labels: list[str] = []
    names, faults, empty = [], [], []
    for label, paths in classes.items():
        n_before = len(images)
        for path, result in zip(paths, map_pictures(_try_picture, paths), strict=True):
            if isinstance(result, str):
                faults.append(result)
            else:
                images.append(result)
                names.append(str(path))
                labels.append(label or "")
        if len(images) == n_before:
            empty.append(label)
    if len(faults) == 1 and not images:
        raise ValueError(faults[0])
    if faults:
        more = [f"and {len(faults) - _NAMED_FAULTS:,} more."] if len(faults) > _NAMED_FAULTS else []
        heading = f"Left out {len(faults):,} of {len(faults) + len(images):,} pictures as unreadable:"
        notes.append("\n  ".join([heading, *faults[:_NAMED_FAULTS], *more]))
    if not images:
        raise ValueError(" ".join([f"Found no readable pictures or IDX files in {where}.", *notes]))
    notes.extend(f"The class {label!r} is empty: its folder has no readable picture." for label in empty)
    return ImageSet(images, None if None in classes else _as_labels(labels), names, notes)


def _try_picture(path: Path) -> np.ndarray | Path | str:
    """Decode a picture to prove it whole, keeping small ones; return what is wrong with a bad one."""
    try:
        # Reduction leaves both sides above _KEPT_SIDE, so what is kept has its own size.
        pixels = read_picture(path, _KEPT_SIDE + 1)
    except ValueError as error:
        return str(error)
    except OSError as error:
        return f"{path} cannot be opened ({error.strerror})."
    return pixels if max(pixels.shape) <= _KEPT_SIDE else path


def _as_labels(names: list[str]) -> np.ndarray:
    """Folders 0 to 9 give the same classes as an IDX file; `007` stays text."""
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in set(names))
    return np.array(names).astype(np.int64) if whole else np.array(names)
