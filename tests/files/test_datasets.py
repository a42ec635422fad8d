import gzip
import hashlib
import struct
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib import resources

import numpy as np
import pytest

from mlpjet.files import datasets
from mlpjet.files.image_sets import holds_images, read_images

FILES = {
    "train-images-idx3-ubyte.gz": struct.pack(">4I", 2051, 2, 2, 2) + bytes(range(8)),
    "train-labels-idx1-ubyte.gz": struct.pack(">2I", 2049, 2) + bytes([4, 9]),
}


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The folder that a local server offers as `mnist`."""
    folder = tmp_path / "served"
    folder.mkdir()
    for name, content in FILES.items():
        (folder / name).write_bytes(gzip.compress(content))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        checksums = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
        download = datasets.Download(f"http://127.0.0.1:{server.server_port}/", checksums)
        monkeypatch.setattr(datasets, "DOWNLOADS", {"mnist": download})
        monkeypatch.setenv("MLPJET_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.chdir(tmp_path)
        yield folder
        server.shutdown()


def test_a_named_set_is_downloaded_once(served, capsys):
    assert holds_images("mnist")
    assert read_images("mnist").labels.tolist() == [4, 9]
    assert capsys.readouterr().out == ""
    for name in FILES:
        (served / name).unlink()
    assert read_images("MNIST").images.ravel().tolist() == list(range(8))


@pytest.mark.parametrize("content", [gzip.compress(b"other", mtime=0), b"<html>"], ids=["other", "page"])
def test_a_wrong_download_is_not_kept(served, tmp_path, content):
    (served / "train-images-idx3-ubyte.gz").write_bytes(content)
    with pytest.raises(ValueError, match="checksum"):
        read_images("mnist")
    assert list((tmp_path / "cache" / "mnist").iterdir()) == []


def test_a_failed_download_says_what_to_do(served):
    (served / "train-labels-idx1-ubyte.gz").unlink()
    with pytest.raises(OSError, match="put the four IDX files"):
        read_images("mnist")


def test_a_local_folder_of_that_name_wins(served, tmp_path):
    served.rename(tmp_path / "mnist")
    assert read_images("mnist").labels.tolist() == [4, 9]
    assert not (tmp_path / "cache").exists()


def test_the_shipped_sample_is_mnist_small_and_credited():
    train_images, train_labels, test_images, test_labels = datasets.load_digit_sample()
    assert train_images.shape == (len(train_labels), 28, 28)
    assert test_images.shape == (len(test_labels), 28, 28)
    assert train_images.dtype == test_images.dtype == np.uint8
    assert train_labels[:5].tolist() == [5, 0, 4, 1, 9]
    assert test_labels[:5].tolist() == [7, 2, 1, 0, 4]
    assert not {image.tobytes() for image in train_images} & {image.tobytes() for image in test_images}
    data = resources.files("mlpjet") / "data"
    assert len((data / "digits.npz").read_bytes()) < 3_000_000
    assert "LeCun" in (data / "README.md").read_text()
