"""Make the sample of MNIST digits that ships in the package.

Usage: python tools/make_digit_sample.py [MNIST_FOLDER]
"""

import sys
from pathlib import Path

import numpy as np

from mlpjet.files.atomic import replacing
from mlpjet.files.image_sets import read_images

COUNTS = {"train": 16_000, "test": 2_000}  # as many as stay under 3 MB
TARGET = Path(__file__).resolve().parents[1] / "src" / "mlpjet" / "data" / "digits.npz"


def main(source: str = "mnist") -> None:
    arrays = {}
    for part, count in COUNTS.items():
        digits = read_images(source, part)
        arrays[f"x_{part}"] = digits.images[:count]
        arrays[f"y_{part}"] = digits.labels[:count].astype(np.uint8)
    with replacing(TARGET) as stream:
        np.savez_compressed(stream, **arrays)
    print(f"Wrote {TARGET.stat().st_size:,} bytes to {TARGET}")


if __name__ == "__main__":
    main(*sys.argv[1:])
