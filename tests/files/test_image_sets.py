import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mlpjet.files.image_sets import holds_images, read_images

IMAGES = np.random.default_rng(0).integers(256, size=(6, 9, 8), dtype=np.uint8)


def save_pictures(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(IMAGES[0]).save(folder / name)


def relative_names(found, folder):
    return [Path(name).relative_to(folder).as_posix() for name in found.names]


def test_class_folders_in_natural_order_without_stray_files(tmp_path):
    wanted = ["cat/2.png", "cat/10.PNG", "cat/more/1.bmp", "Dog/a.JPG"]
    save_pictures(tmp_path, *wanted, "__MACOSX/cat/1.png", ".ipynb_checkpoints/1.png", "cat/._2.png")
    for stray in (".DS_Store", "cat/Thumbs.db", "README.txt", "labels.csv"):
        (tmp_path / stray).write_text("stray")
    (tmp_path / "cat" / "loop").symlink_to(tmp_path)
    found = read_images(tmp_path)
    assert holds_images(tmp_path)
    assert relative_names(found, tmp_path) == wanted
    assert found.labels.tolist() == ["cat", "cat", "cat", "Dog"]
    assert found.notes == []


@pytest.mark.parametrize(
    ("train", "test"),
    [("train", "test"), ("Training", "val"), ("set/train", "set/test"), ("seg_train/seg_train", "seg_test")],
)
def test_parts_are_not_classes(tmp_path, train, test):
    save_pictures(tmp_path, f"{train}/2/a.png", f"{train}/10/a.png", f"{test}/2/b.png")
    assert read_images(tmp_path).labels.tolist() == [2, 10]
    assert relative_names(read_images(tmp_path, "test"), tmp_path) == [f"{test}/2/b.png"]


@pytest.mark.parametrize(
    "classes", [["bus", "train"], ["007", "7"], ["blood_test", "urine_test"], ["invalid", "valid"]]
)
def test_class_names_are_kept_as_typed(tmp_path, classes):
    save_pictures(tmp_path, *(f"{name}/a.png" for name in classes))
    assert read_images(tmp_path).labels.tolist() == classes


def test_pictures_without_classes(tmp_path):
    save_pictures(tmp_path, "b.png", "a.png")
    assert read_images(tmp_path).labels is None
    assert relative_names(read_images(tmp_path), tmp_path) == ["a.png", "b.png"]
    assert relative_names(read_images([tmp_path / "b.png", tmp_path / "a.png"]), tmp_path) == [
        "b.png",
        "a.png",
    ]
    np.testing.assert_array_equal(read_images(tmp_path / "a.png").images[0][..., 0], IMAGES[0])


def test_unreadable_pictures_and_empty_classes_are_reported(tmp_path):
    save_pictures(tmp_path, "a/good.png", "b/good.png", "b/cut.png", "loose.png")
    (tmp_path / "b/cut.png").write_bytes((tmp_path / "b/cut.png").read_bytes()[:70])
    (tmp_path / "a/text.jpg").write_text("no picture")
    (tmp_path / "a/gone.png").symlink_to(tmp_path / "nowhere")
    (tmp_path / "c").mkdir()
    found = read_images(tmp_path)
    assert found.labels.tolist() == ["a", "b"]
    for words in ("3 of 5", "cut.png", "text.jpg", "gone.png", "'c' is empty", "loose.png"):
        assert words in "\n".join(found.notes)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [11_000, 60_000])
def test_an_oversized_picture_is_refused_from_its_header(tmp_path, side):
    save_pictures(tmp_path, "huge.png")
    content = bytearray((tmp_path / "huge.png").read_bytes())
    content[16:24] = struct.pack(">2I", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    with pytest.raises(ValueError, match=r"huge\.png.*limit is 120 megapixels"):
        read_images(tmp_path / "huge.png")


def test_large_pictures_are_not_held_in_memory(tmp_path):
    Image.new("RGB", (4032, 3024), "red").save(tmp_path / "phone.jpg")
    assert read_images(tmp_path).images == [tmp_path / "phone.jpg"]


def test_tables_are_not_images(tmp_path):
    save_pictures(tmp_path, "plot.png")
    (tmp_path / "year=2020").mkdir()
    (tmp_path / "year=2020" / "part-0.parquet").touch()
    assert not holds_images(tmp_path)
    assert not holds_images("sales.csv")
    assert holds_images("sales.NPZ")


def test_nothing_to_read(tmp_path):
    with pytest.raises(ValueError, match="no readable pictures"):
        read_images(tmp_path)
    with pytest.raises(FileNotFoundError, match="does not exist"):
        read_images(tmp_path / "absent")


@pytest.mark.parametrize(
    "keys",
    ["x_train y_train", "images labels", "X y", "train_images train_labels", "trainX trainY", "arr_0 arr_1"],
)
def test_npz_key_spellings(tmp_path, keys):
    np.savez(tmp_path / "a.npz", **dict(zip(keys.split(), (IMAGES, np.arange(6)[:, None]), strict=True)))
    found = read_images(tmp_path / "a.npz")
    np.testing.assert_array_equal(found.images, IMAGES, strict=True)
    assert found.labels.tolist() == list(range(6))


def test_npz_parts_boxes_and_one_hot_labels(tmp_path):
    boxes = np.random.default_rng(0).random((4, 4))
    np.savez(
        tmp_path / "a.npz", x_train=IMAGES[:4], y_train=boxes, x_test=IMAGES[4:], y_test=np.eye(3)[[2, 0]]
    )
    np.testing.assert_array_equal(read_images(tmp_path / "a.npz").labels, boxes)
    assert read_images(tmp_path / "a.npz", "test").labels.tolist() == [2, 0]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": IMAGES, "y": np.array([{}] * 6)}, "Python objects"),
        ({"x": IMAGES, "y": np.arange(5)}, "6 images"),
        ({"foo": IMAGES, "bar": IMAGES}, "holds foo, bar"),
        ({"x": np.arange(4)}, "must hold images"),
    ],
)
def test_wrong_npz_content(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(ValueError, match=message):
        read_images(tmp_path / "a.npz")


@pytest.mark.parametrize("name", ["a.npz", "a.png", "a.jpg", "a.gif", "a.tif", "a.webp", "a.bmp"])
def test_a_damaged_file_is_read_or_named(tmp_path, name):
    path, random = tmp_path / name, np.random.default_rng(0)
    if name == "a.npz":
        np.savez_compressed(path, x=IMAGES[:1], y=[1])
    else:
        save_pictures(tmp_path, name)
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    messages = []
    for _ in range(150):
        content = whole.copy()
        content[random.integers(len(whole))] = random.integers(64)
        path.write_bytes(content.tobytes())
        try:
            read_images(path)
        except ValueError as error:
            messages.append(str(error))
    assert messages
    assert all(name in message for message in messages)


@pytest.mark.parametrize(
    ("training", "other"), [("train", "to sort"), ("train", "eval/cat"), ("train_dir", "test_dir/cat")]
)
def test_the_training_folder_is_not_taken_for_a_class(tmp_path, training, other):
    for folder in f"{training}/cat", f"{training}/dog", other:
        (tmp_path / folder).mkdir(parents=True)
        Image.new("L", (4, 4)).save(tmp_path / folder / "1.png")
    assert read_images(tmp_path).labels.tolist() == ["cat", "dog"]


def test_prediction_leaves_out_no_picture_for_lack_of_a_class(tmp_path):
    save_pictures(tmp_path, "loose.png", "cat/a.png", "dog/b.png")
    assert relative_names(read_images(tmp_path, "predict"), tmp_path) == [
        "loose.png",
        "cat/a.png",
        "dog/b.png",
    ]
    save_pictures(tmp_path, "set/train/cat/a.png", "set/test/b.png")
    assert relative_names(read_images(tmp_path / "set", "predict"), tmp_path) == ["set/test/b.png"]


def test_a_projects_other_folders_are_not_classes(tmp_path):
    save_pictures(
        tmp_path, "docs/logo.png", "data/train/cat/a.png", "data/train/dog/b.png", "data/test/cat/c.png"
    )
    assert read_images(tmp_path).labels.tolist() == ["cat", "dog"]
