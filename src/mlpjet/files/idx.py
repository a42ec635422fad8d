"""IDX files, the format of MNIST: finding them in a folder and reading them."""

import gzip
import math
import re
import struct
import zlib
from io import BufferedIOBase
from pathlib import Path

import numpy as np

MAX_BYTES = 16 * 2**30
_BEST_GZIP_RATIO = 1032
_CHUNK = 2**20
_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_NAME = re.compile(
    r"(?P<set>[^.].*?)??(?P<part>train|t10k|test)[-_.](?P<role>images|labels)[-_.]idx\d[-_.]\w+(\.gz)?",
    re.IGNORECASE,
)


def is_idx_name(path: Path) -> bool:
    """Whether `path` is named like `train-images-idx3-ubyte.gz`, in any of the usual spellings."""
    return _NAME.fullmatch(path.name) is not None


def find_idx_files(folder: Path) -> dict[tuple[str, str, str], Path]:
    """Map (data set's prefix, "train" or "test", "images" or "labels") to each IDX file in `folder`."""
    found: dict[tuple[str, str, str], Path] = {}
    for entry in sorted(folder.iterdir()):  # an unpacked file sorts before its slower .gz twin
        if not (match := _NAME.fullmatch(entry.name)):
            continue
        part = "train" if match["part"].lower() == "train" else "test"
        key = ((match["set"] or "").lower(), part, match["role"].lower())
        # Some archive tools unpack each file into a folder of the same name.
        for path in sorted(entry.iterdir()) if entry.is_dir() else [entry]:
            if is_idx_name(path) and path.is_file():
                found.setdefault(key, path)
    return found


def read_idx_pair(images_path: Path, labels_path: Path | None) -> tuple[np.ndarray, np.ndarray | None]:
    """Read a file of images and, if there is one, the file of their labels."""
    images = read_idx(images_path)
    if images.ndim not in (3, 4) or not images.size:
        raise ValueError(
            f"{images_path} must hold images (count, height, width), but its shape is {images.shape}."
        )
    if labels_path is None:
        return images, None
    labels = read_idx(labels_path)
    if labels.ndim > 2:
        raise ValueError(f"{labels_path} must hold a label for each image, but its shape is {labels.shape}.")
    if len(labels) != len(images):
        raise ValueError(
            f"{images_path} holds {len(images):,} images but {labels_path} holds {len(labels):,} labels. "
            "Use two files of the same data set."
        )
    return images, labels.astype(np.int64) if labels.dtype.kind in "iu" else labels


def read_idx(path: Path) -> np.ndarray:
    """Read one IDX file, gzipped or not, as an array of the file's own shape and type."""
    with path.open("rb") as file:
        # Browsers unpack a download and keep its name, so the content decides.
        packed = file.peek(2)[:2] == b"\x1f\x8b"
        most_bytes = path.stat().st_size * (_BEST_GZIP_RATIO if packed else 1)
        try:
            return _read_array(gzip.GzipFile(fileobj=file) if packed else file, path, most_bytes)
        except (EOFError, struct.error, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{path} is truncated or damaged. Download or copy it again.") from error


def _read_array(stream: BufferedIOBase, path: Path, most_bytes: int) -> np.ndarray:
    zeros, type_code, rank = struct.unpack(">HBB", stream.read(4))
    if zeros or type_code not in _TYPES or not 1 <= rank <= 4:
        raise ValueError(f"{path} is not an IDX file: it does not start with an IDX header.")
    shape = struct.unpack(f">{rank}I", stream.read(4 * rank))
    dtype = np.dtype(_TYPES[type_code])
    n_bytes = math.prod(shape) * dtype.itemsize
    promise = f"its header promises {' x '.join(f'{side:,}' for side in shape)} values"
    truncated = f"{path} is truncated or damaged: {promise}, more than it holds. Download or copy it again."
    if n_bytes > most_bytes:
        raise ValueError(truncated)
    if n_bytes > MAX_BYTES:
        raise ValueError(f"{path} is too large: {promise}, and the limit is {MAX_BYTES // 2**30} GiB.")
    content = np.empty(n_bytes, np.uint8)
    for start in range(0, n_bytes, _CHUNK):  # gzip would hold a second copy of one large read
        chunk = content[start : start + _CHUNK]
        if stream.readinto(chunk.data) < len(chunk):
            raise ValueError(truncated)
    if stream.read(1):
        raise ValueError(f"{path} is damaged: {promise}, fewer than it holds. Download or copy it again.")
    return content.view(dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)
