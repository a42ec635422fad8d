"""Commands run in this process, on small files that are made once."""

import csv
import gzip
import io
import json
import struct
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from PIL import Image

from mlpjet.cli import run
from mlpjet.files.datasets import load_digit_sample


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))

    @property
    def json(self):
        return json.loads(self.out)


def _outcome(arguments):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = run([str(each) for each in arguments])
    return Outcome(status, out.getvalue(), err.getvalue())


@pytest.fixture(scope="session")
def cli():
    """Run a command that must succeed."""

    def succeed(*arguments):
        outcome = _outcome(arguments)
        assert outcome.status == 0, outcome.err
        return outcome

    return succeed


@pytest.fixture(scope="session")
def refusal():
    """Run a command that must be refused as bad input, and return its message."""

    def fail(*arguments):
        outcome = _outcome(arguments)
        assert outcome.status in (1, 2)
        assert outcome.out == ""
        assert "fault in mlpjet" not in outcome.err
        return outcome.err

    return fail


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="session")
def flats():
    rng = np.random.default_rng(0)
    area, city = rng.uniform(20, 120, 240).round(1), rng.choice(["Rome", "Oslo", "Lima"], 240)
    price = (area * np.where(city == "Oslo", 3000, 2000) + rng.normal(0, 8000, 240)).round()
    columns = {"id": np.arange(240), "area": area, "city": city, "floor": rng.integers(0, 6, 240)}
    return pl.DataFrame(
        columns | {"price": price, "large": np.where(area + rng.normal(0, 8, 240) > 70, "yes", "no")}
    )


@pytest.fixture(scope="session")
def table(files, flats):
    flats.write_csv(files / "flats.csv")
    return files / "flats.csv"


@pytest.fixture(scope="session")
def classifier(cli, files, table):
    cli("train", table, "--target", "large", "--ignore", "price", "--quality", "fast", "-o", files / "large")
    return files / "large"


@pytest.fixture(scope="session")
def regressor(cli, files, table):
    cli("train", table, "--target", "price", "--ignore", "large", "--quality", "fast", "-o", files / "price")
    return files / "price"


@pytest.fixture(scope="session")
def digits():
    images, labels, test_images, test_labels = load_digit_sample()
    chosen, test = (np.flatnonzero(each < 3) for each in (labels, test_labels))
    chosen, test = (np.random.default_rng(0).permutation(rows)[:n] for rows, n in ((chosen, 240), (test, 60)))
    return images[chosen], labels[chosen], test_images[test], test_labels[test]


@pytest.fixture(scope="session")
def idx_folder(files, digits):
    folder = files / "idx"
    folder.mkdir()
    names = "train-images-idx3", "train-labels-idx1", "t10k-images-idx3", "t10k-labels-idx1"
    for name, array in zip(names, digits, strict=True):
        header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
        (folder / f"{name}-ubyte.gz").write_bytes(gzip.compress(header + array.astype(np.uint8).tobytes()))
    return folder


@pytest.fixture(scope="session")
def pictures(files, digits):
    """The test digits as PNG files, in a folder for each class."""
    for number, (image, label) in enumerate(zip(*digits[2:], strict=True)):
        (files / "pictures" / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(files / "pictures" / str(label) / f"{number}.png")
    return files / "pictures"


@pytest.fixture(scope="session")
def quickly():
    return "--quality", "fast", "--no-augment", "--hidden", "32,16", "--epochs", "12"


@pytest.fixture(scope="session")
def digit_model(cli, files, idx_folder, quickly):
    cli("train", idx_folder, "-o", files / "digits", *quickly)
    return files / "digits"
