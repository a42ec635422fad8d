"""Writing a file so that a failure never leaves half of one, nor harms the one that was there."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary stream whose content replaces `path` only if the block finishes."""
    given = Path(path)
    if given.exists() and not given.is_file():  # a pipe or device must be written to, not replaced
        with given.open("wb") as stream:
            yield stream
        return
    target = given.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {given}: the folder {given.parent} does not exist.")
    draft = target.with_name(f".mlpjet-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
