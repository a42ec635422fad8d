"""Which pictures a folder holds, and which class each belongs to."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from mlpjet.files.pictures import SUFFIXES

# In order of preference.
_PART_NAMES = {
    "train": ("train", "training"),
    "test": ("test", "testing", "val", "valid", "validation", "eval", "evaluation", "dev", "holdout"),
}
_ANY_PART = "|".join(name for names in _PART_NAMES.values() for name in names)
_PART_FOLDER = re.compile(rf"(?:\w+[-_ ])??({_ANY_PART})(?:[-_ ]?(?:set|data|images|imgs|dir|folder))?")
_SYSTEM_NAMES = frozenset({"__macosx", "__pycache__", "@eadir", "$recycle.bin", "system volume information"})


def is_picture_name(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES


def list_folder(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return (subfolders, files) in natural order, without hidden and system entries."""
    with os.scandir(folder) as scan:
        entries = [e for e in scan if not e.name.startswith(".") and e.name.lower() not in _SYSTEM_NAMES]
    entries.sort(key=lambda entry: _natural_key(entry.name))
    return (
        [folder / entry.name for entry in entries if entry.is_dir()],
        # A broken link counts as a file, so that it is reported; a pipe, which would block, does not.
        [folder / e.name for e in entries if e.is_file() or (e.is_symlink() and not Path(e).exists())],
    )


def walk_files(folder: Path, seen: set[Path] | None = None) -> Iterator[Path]:
    """Yield the files at any depth, following each link to a folder once."""
    seen = set() if seen is None else seen
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    subfolders, files = list_folder(folder)
    yield from files
    for subfolder in subfolders:
        yield from walk_files(subfolder, seen)


def find_pictures(folder: Path, part: str, notes: list[str]) -> dict[str | None, list[Path]]:
    """Map each class to its pictures; pictures without classes are under the one key None.

    The part "predict" is the test pictures if there is a folder of them, and otherwise every picture.
    """
    subfolders, files = list_folder(folder)
    loose = [file for file in files if is_picture_name(file.name)]
    if part == "predict":
        tests = [path for path in subfolders if _part_name(path) in _PART_NAMES["test"]]
        if tests and any(_part_name(path) in _PART_NAMES["train"] for path in subfolders):
            folder = _part_folder(subfolders, "test", notes) or folder
            notes.append(f"These are the pictures in {folder}.")
        return {None: [file for file in walk_files(folder) if is_picture_name(file.name)]}
    if chosen := _part_folder(subfolders, part, notes):
        return find_pictures(chosen, part, notes)
    if len(subfolders) == 1 and not loose and _only_wraps(subfolders[0]):
        return find_pictures(subfolders[0], part, notes)
    split = [path for path in subfolders if _is_split(path)]
    if len(split) == 1 < len(subfolders):  # a project's folder, of which one part is the data
        notes.append(f"The pictures are those in {split[0]}.")
        return find_pictures(split[0], part, notes)
    classes: dict[str | None, list[Path]] = {}
    for subfolder in subfolders:
        inside = walk_files(subfolder, {folder.resolve()})
        label = unicodedata.normalize("NFC", subfolder.name)  # macOS spells accents in two parts
        classes.setdefault(label, []).extend(file for file in inside if is_picture_name(file.name))
    filled = [paths for paths in classes.values() if paths]
    if loose and len(filled) < 2:
        return {None: loose + (filled[0] if filled else [])}
    if loose:
        notes.append(f"Left out {len(loose):,} picture(s) in no class folder, such as {loose[0]}.")
    return classes


def _only_wraps(folder: Path) -> bool:
    """Whether this is the extra level that unpacking an archive adds."""
    subfolders, files = list_folder(folder)
    n_pictures = sum(is_picture_name(file.name) for file in files)
    return n_pictures < len(subfolders) and not folder.parent.resolve().is_relative_to(folder.resolve())


def _is_split(folder: Path) -> bool:
    return any(
        _part_name(path) in _PART_NAMES["train"] and _holds_classes(path) for path in list_folder(folder)[0]
    )


def _holds_classes(folder: Path) -> bool:
    subfolders, files = list_folder(folder)
    return len(subfolders) > 1 and not any(is_picture_name(file.name) for file in files)


def _part_name(folder: Path) -> str | None:
    match = _PART_FOLDER.fullmatch(folder.name.lower())
    return match[1] if match else None


def _part_folder(subfolders: list[Path], part: str, notes: list[str]) -> Path | None:
    named = {name: path for path in subfolders if (name := _part_name(path))}
    parts = {
        key: next((named[name] for name in names if name in named), None)
        for key, names in _PART_NAMES.items()
    }
    if not named:
        return None
    if len(named) < len(subfolders) and not all(parts.values()):
        # Beside "bus" and "car", a folder "train" is a class, unless it alone is divided into classes.
        if [path for path in subfolders if _holds_classes(path)] != [parts["train"]]:
            return None
        others = ", ".join(path.name for path in subfolders if path != parts["train"])
        notes.append(f"The classes are the folders in {parts['train']}. Left out: {others}.")
    if parts[part] is None and part == "train":
        raise ValueError(f"{subfolders[0].parent} has no train folder. To train on {parts['test']}, name it.")
    if parts[part] is None:
        notes.append(f"{subfolders[0].parent} has no test folder, so these are the training pictures.")
    return parts[part] or parts["train"]


def _natural_key(name: str) -> tuple[list[str | int], str]:
    """Sort `2.png` before `10.png`, the same on every system."""
    pieces = re.split(r"([0-9]+)", name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name
