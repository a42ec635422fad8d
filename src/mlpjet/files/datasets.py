"""Public data sets: the digits shipped with the package, and those downloaded by name."""

import gzip
import hashlib
import os
import sys
import zlib
from dataclasses import dataclass
from functools import partial
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Download:
    """Where a data set is served, and each file's SHA-256 once unpacked (mirrors pack differently)."""

    url: str
    checksums: dict[str, str]


DOWNLOADS = {
    "mnist": Download(
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
        {
            "train-images-idx3-ubyte.gz": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
            "train-labels-idx1-ubyte.gz": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
            "t10k-images-idx3-ubyte.gz": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
            "t10k-labels-idx1-ubyte.gz": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
        },
    ),
    "fashion-mnist": Download(
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        {
            "train-images-idx3-ubyte.gz": "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
            "train-labels-idx1-ubyte.gz": "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
            "t10k-images-idx3-ubyte.gz": "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
            "t10k-labels-idx1-ubyte.gz": "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
        },
    ),
}


def load_digit_sample() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return (train_images, train_labels, test_images, test_labels) of the shipped MNIST digits.

    Images are uint8 (n, 28, 28), white on black. The credit and licence are in `mlpjet/data/README.md`.
    """
    with (resources.files("mlpjet") / "data" / "digits.npz").open("rb") as file, np.load(file) as arrays:
        train_labels, test_labels = arrays["y_train"].astype(np.int64), arrays["y_test"].astype(np.int64)
        return arrays["x_train"], train_labels, arrays["x_test"], test_labels


def fetch_dataset(name: str) -> Path:
    """Return the folder of the named data set in the user's cache, downloading the files it lacks."""
    import pooch

    download = DOWNLOADS[name]
    folder = Path(os.environ.get("MLPJET_DATA") or pooch.os_cache("mlpjet") / "datasets") / name
    for file_name, checksum in download.checksums.items():
        if (folder / file_name).exists():
            continue
        print(f"Downloading {download.url}{file_name} to {folder}", file=sys.stderr)
        # A store, unlike pooch.retrieve, does not log advice about the missing hash of the packed bytes.
        store = pooch.create(folder, download.url, registry={file_name: None})
        log = pooch.get_logger()
        level = log.level
        log.setLevel("WARNING")
        try:
            store.fetch(file_name, downloader=partial(_download_checked, checksum=checksum))
        except OSError as error:
            raise OSError(
                f"Could not download {download.url}{file_name} ({type(error).__name__}). Check the "
                f"connection, or put the four IDX files of {name} in a folder and give its path."
            ) from error
        finally:
            log.setLevel(level)
    return folder


def _download_checked(url: str, draft: str, store: Any, *, checksum: str) -> None:
    """Download to pooch's temporary file, which enters the cache only if this returns."""
    import pooch

    pooch.HTTPDownloader(timeout=30, chunk_size=2**16)(url, draft, store)
    try:
        with gzip.open(draft) as stream:
            found = hashlib.file_digest(stream, "sha256").hexdigest()
    except (EOFError, zlib.error, gzip.BadGzipFile):
        found = None
    if found != checksum:
        raise ValueError(f"The download of {url} does not match its checksum and was discarded. Try again.")
