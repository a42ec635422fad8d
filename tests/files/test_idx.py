import gzip
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlpjet.files.image_sets import holds_images, read_images

IMAGES = np.random.default_rng(0).integers(256, size=(7, 5, 4), dtype=np.uint8)
LABELS = np.arange(7, dtype=np.uint8)
IMAGE_FILE = "train-images-idx3-ubyte"
LABEL_FILE = "train-labels-idx1-ubyte"


def idx_bytes(array, code=8):
    return struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape) + array.tobytes()


def write_set(folder, rename=str, pack=bytes):
    for part, count in (("train", 7), ("t10k", 3)):
        for role, array in (("images-idx3", IMAGES), ("labels-idx1", LABELS)):
            path = folder / rename(f"{part}-{role}-ubyte")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pack(idx_bytes(array[:count])))


@pytest.mark.parametrize(
    ("rename", "pack"),
    [
        (str, bytes),
        ("{}.gz".format, gzip.compress),
        ("{}.gz".format, bytes),
        (str, gzip.compress),
        (lambda name: name.replace("-idx", ".idx"), bytes),
        (lambda name: f"{name}.gz".upper(), gzip.compress),
        (lambda name: f"{name}/{name.replace('-idx', '.idx')}", bytes),
        ("MNIST/raw/{}".format, bytes),
        (lambda name: "emnist-digits-" + name.replace("t10k", "test"), bytes),
    ],
)
def test_every_usual_layout_gives_the_same_arrays(tmp_path, rename, pack):
    write_set(tmp_path, rename, pack)
    (tmp_path / f"._{IMAGE_FILE}").write_bytes(b"resource fork")
    assert holds_images(tmp_path)
    for part, count in (("train", 7), ("test", 3)):
        found = read_images(tmp_path, part)
        np.testing.assert_array_equal(found.images, IMAGES[:count], strict=True)
        assert found.labels.tolist() == list(range(count))
        assert found.notes == []


def test_one_file_brings_its_labels(tmp_path):
    write_set(tmp_path)
    assert read_images(tmp_path / "t10k-images-idx3-ubyte").labels.tolist() == [0, 1, 2]


def test_wide_values_are_big_endian(tmp_path):
    (tmp_path / IMAGE_FILE).write_bytes(idx_bytes((IMAGES / 4).astype(">f4"), 0x0D))
    np.testing.assert_array_equal(read_images(tmp_path / IMAGE_FILE).images, IMAGES / 4)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_cut_anywhere_is_refused(tmp_path, pack):
    write_set(tmp_path)
    whole = pack(idx_bytes(IMAGES))
    for length in range(len(whole)):
        (tmp_path / IMAGE_FILE).write_bytes(whole[:length])
        with pytest.raises(ValueError, match=f"{IMAGE_FILE} is truncated"):
            read_images(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (IMAGE_FILE, struct.pack(">4I", 2051, *[2**32 - 1] * 3), "promises 4,294,967,295"),
        (IMAGE_FILE, gzip.compress(struct.pack(">4I", 2051, 10**9, 28, 28), mtime=0), "more than it holds"),
        (IMAGE_FILE, b"<html>Not found</html>", "not an IDX file"),
        (IMAGE_FILE, idx_bytes(IMAGES) + b"more", "fewer than it holds"),
        (IMAGE_FILE, idx_bytes(LABELS), "must hold images"),
        (LABEL_FILE, idx_bytes(IMAGES), "must hold a label"),
        (LABEL_FILE, idx_bytes(LABELS[:6]), "7 images but .* 6 labels"),
    ],
    ids=range(7),
)
def test_wrong_content_is_explained(tmp_path, name, content, message):
    write_set(tmp_path)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_images(tmp_path)


def test_missing_files_are_named_and_training_images_never_pass_silently_as_test(tmp_path):
    write_set(tmp_path)
    for path in list(tmp_path.glob("t10k*")):
        path.unlink()
    assert "training images" in read_images(tmp_path, "test").notes[0]
    (tmp_path / LABEL_FILE).unlink()
    with pytest.raises(FileNotFoundError, match=LABEL_FILE):
        read_images(tmp_path)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.integers(0, 15), st.integers(1, 255))
def test_any_change_to_the_header_is_noticed(tmp_path_factory, position, change):
    folder = tmp_path_factory.mktemp("idx")
    write_set(folder)
    content = bytearray(idx_bytes(IMAGES))
    content[position] ^= change
    (folder / IMAGE_FILE).write_bytes(content)
    if content[2] == 0x09:
        assert read_images(folder).images.dtype == np.int8
    else:
        with pytest.raises(ValueError, match=IMAGE_FILE):
            read_images(folder)
