import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from mlpjet.files.datasets import load_digit_sample
from mlpjet.images import ImageForm, write_contact_sheet

TRAIN, _, TEST, _ = load_digit_sample()
FORM = ImageForm.infer(TRAIN)
DIGITS = TEST[:20]
COLOUR = np.random.default_rng(0).integers(256, size=(12, 10, 14, 3), dtype=np.uint8)


@pytest.mark.parametrize(
    "images", [TRAIN, (TEST / 255).astype(np.float32), COLOUR], ids=["bytes", "floats", "rgb"]
)
def test_images_in_form_are_not_copied(images):
    form, prepared = ImageForm.learn(images)
    assert np.shares_memory(prepared, images)
    assert np.shares_memory(form.prepare(images), images)
    assert form.mean == pytest.approx(images.mean(), rel=0.05)
    assert form.spread == pytest.approx(images.std(), rel=0.05)


SPELLINGS = {
    "unit floats": lambda x: x / 255,
    "byte floats": lambda x: x.astype(np.float32),
    "int64": lambda x: x.astype(np.int64),
    "16 bit": lambda x: x.astype(np.uint16) * 257,
    "flat": lambda x: x.reshape(len(x), -1),
    "channels first": lambda x: x[:, None],
    "rgb": lambda x: x[..., None].repeat(3, axis=3),
    "fortran": np.asfortranarray,
    "list": list,
    "nested lists": np.ndarray.tolist,
    "pillow": lambda x: [Image.fromarray(image) for image in x],
    "enlarged": lambda x: x.repeat(10, axis=1).repeat(10, axis=2),
    "negative": lambda x: 255 - x,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_any_spelling_gives_the_same_pixels(spelling):
    images = SPELLINGS[spelling](DIGITS)
    prepared = FORM.prepare(images)
    np.testing.assert_array_equal(prepared, DIGITS[..., None], strict=True)
    assert prepared.flags.c_contiguous
    np.testing.assert_array_equal(FORM.prepare(images[3]), prepared[3:4])
    floats = ImageForm.infer(TRAIN[:200] / 255).prepare(images)
    np.testing.assert_allclose(floats, DIGITS[..., None] / 255, atol=1e-6)


def test_other_ranges_are_left_as_they_are():
    decibels = np.random.default_rng(0).normal(-40, 10, (30, 16, 12)).astype(np.float32)
    np.testing.assert_array_equal(ImageForm.infer(decibels[:20]).prepare(decibels)[..., 0], decibels)
    few_greys = ImageForm.infer(np.rint(DIGITS / 255 * 16))
    np.testing.assert_allclose(few_greys.prepare(DIGITS)[..., 0], DIGITS / 255 * 16, atol=1e-5)
    np.testing.assert_array_equal(few_greys.prepare(DIGITS // 16)[..., 0], DIGITS // 16)


def stencil(level):
    return lambda image: Image.merge("LA", (Image.new("L", image.size, level), image))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("a.png", lambda image: image),
        ("a.png", lambda image: image.convert("RGBA")),
        ("a.png", lambda image: image.convert("RGB").quantize(256)),
        ("a.png", lambda image: Image.fromarray(np.asarray(image).astype(np.uint16) * 257)),
        ("a.png", stencil(0)),
        ("a.png", stencil(255)),
        ("a.gif", lambda image: image),
        ("a.tif", lambda image: image.convert("CMYK")),
        ("a.tif", lambda image: Image.fromarray(np.asarray(image) / np.float32(255))),
    ],
)
def test_a_saved_picture_gives_the_pixels_of_its_array(tmp_path, name, change):
    for digit in DIGITS:
        change(Image.fromarray(digit)).save(tmp_path / name)
        np.testing.assert_array_equal(FORM.prepare(tmp_path / name)[0, ..., 0], digit)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif"])
def test_exif_rotation(tmp_path, name):
    upright = DIGITS[0][:, 3:]
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(upright)).save(
        tmp_path / name, exif=exif, **{"quality": 100} if "jpg" in name else {}
    )
    np.testing.assert_allclose(ImageForm.learn([tmp_path / name])[1][0, ..., 0].astype(int), upright, atol=3)


def test_training_and_prediction_see_mixed_pictures_alike(tmp_path):
    paths = [tmp_path / f"{index}.jpg" for index in range(5)]
    for index, path in enumerate(paths):
        picture = Image.fromarray(COLOUR[index]).resize((400 + 200 * index, 300 + 150 * index))
        picture.convert("L" if index == 0 else "RGB").save(path)
    form, prepared = ImageForm.learn(paths)
    assert (form.shape, form.dtype, form.subject) == ((48, 64, 3), "uint8", None)
    np.testing.assert_array_equal(form.prepare(paths), prepared)
    assert ImageForm.infer(paths, 32).shape == (24, 32, 3)
    assert ImageForm.infer(paths, (20, 20)).shape == (20, 20, 3)


def test_twelve_bit_pictures_keep_their_depth():
    deep = DIGITS.astype(np.uint16) * 16 + 1
    pictures = [Image.fromarray(image) for image in deep]
    form, prepared = ImageForm.learn(pictures)
    np.testing.assert_array_equal(prepared[..., 0], deep)
    np.testing.assert_array_equal(form.prepare(pictures), prepared)


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (np.where(DIGITS > 250, np.nan, DIGITS), "NaN"),
        (DIGITS * 1e300, "too large"),
        (DIGITS[:0], "At least one"),
        ([], "At least one"),
        (np.zeros((500, 785)), "rows of 784"),
        (np.zeros((3, 700)), "rows of 784"),
        (np.zeros((2, 28, 28, 5)), "channel"),
        ((DIGITS - 33.0) / 78, "without scaling"),
        (DIGITS / 127.5 - 1, "without scaling"),
    ],
)
def test_bad_images_are_explained(images, message):
    with pytest.raises(ValueError, match=message):
        FORM.prepare(images)


def test_bad_training_input_is_explained():
    with pytest.raises(ValueError, match="NaN"):
        ImageForm.infer(np.full((3, 8, 8), np.nan))
    with pytest.raises(ValueError, match="size must"):
        ImageForm.infer(DIGITS, size=0)
    with pytest.raises(TypeError, match="not NoneType"):
        ImageForm.infer(None)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(1, 90), st.integers(1, 90), st.sampled_from([1, 3, 4]), st.floats(0, 1), st.booleans())
def test_any_picture_comes_out_in_form_and_is_not_modified(height, width, channels, share, floats):
    image = np.uint8(255) * (np.random.default_rng(0).random((1, height, width, channels)) < share)
    image = image / np.float32(255) if floats else image
    image.flags.writeable = False
    prepared = FORM.prepare(image)
    assert (prepared.shape, prepared.dtype) == ((1, 28, 28, 1), np.uint8)


def test_contact_sheet_shows_the_prepared_pixels(tmp_path):
    assert write_contact_sheet(FORM.prepare(DIGITS), FORM, tmp_path / "seen.png", limit=13) == 13
    with Image.open(tmp_path / "seen.png") as sheet:
        np.testing.assert_array_equal(np.asarray(sheet)[116:228:4, 116:228:4], DIGITS[11])


@pytest.mark.parametrize(
    ("dtype", "most", "hot"), [("uint8", 20, 255), ("uint16", 200, 300), ("float32", 1, 251)]
)
def test_a_hot_pixel_does_not_change_how_the_rest_are_read(dtype, most, hot):
    images = np.random.default_rng(0).integers(0, most + 1, (30, 8, 8)).astype(dtype)
    form, prepared = ImageForm.learn(images)
    spoiled = images.copy()
    spoiled[0, 0, 0] = hot
    np.testing.assert_array_equal(form.prepare(spoiled)[:, 1:], prepared[:, 1:])
    np.testing.assert_array_equal(form.prepare(spoiled[:1])[:, 1:], prepared[:1, 1:])


def test_a_dark_image_of_counts_is_read_the_same_alone():
    counts = np.random.default_rng(0).integers(0, 60, (30, 8, 8)).astype(float)
    counts[0] %= 2
    form, prepared = ImageForm.learn(counts)
    np.testing.assert_array_equal(form.prepare(counts[:1]), prepared[:1])
