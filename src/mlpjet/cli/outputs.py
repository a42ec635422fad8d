"""Making sure, before any work is done, that a result can be written and will destroy no input."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def check_output(output: str, inputs: Iterable[str | None] = ()) -> None:
    path = Path(output)
    if output == "-":
        raise ValueError("This result cannot go to standard output. Give the name of a file.")
    if path.is_dir() or output.endswith(("/", os.sep)):
        raise ValueError(f"Cannot write {output!r}: it is a folder. Give the name of a file.")
    if path.exists() and not path.is_file():  # a pipe or a device
        return
    folder = path.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"Cannot write {output}: the folder {folder} does not exist.")
    if not os.access(folder, os.W_OK | os.X_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"Cannot write {output}: permission denied.")
    if path.exists() and any(_is_read(path, source) for source in inputs if source):
        raise ValueError(f"{output} is an input of this command, and would be lost. Choose another name.")


def _is_read(path: Path, source: str) -> bool:
    from mlpjet.files.idx import is_idx_name
    from mlpjet.files.picture_folders import is_picture_name

    if source == "-":
        with suppress(OSError):
            return os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
    given = Path(source)
    if is_idx_name(path):  # labels are read from beside their images, and named data sets from a cache
        return True
    if not given.is_dir():
        return given.exists() and path.samefile(given)
    # Only data counts, so that a model or a page kept in the data's folder can be written again.
    is_data = is_picture_name(path.name) or path.suffix in (".parquet", ".pq", ".parq")
    return is_data and any(
        given.samefile(folder) for folder in (*path.absolute().parents, *path.resolve().parents)
    )
