import numpy as np
import pytest
from PIL import Image
from simulated_photos import KINDS, photograph
from sklearn.neighbors import KNeighborsClassifier

from mlpjet.files.datasets import load_digit_sample
from mlpjet.images import ImageForm

TRAIN, TRAIN_LABELS, TEST, TEST_LABELS = load_digit_sample()
FORM = ImageForm.infer(TRAIN)
JUDGE = KNeighborsClassifier(3).fit(TRAIN.reshape(-1, 784).astype(np.float32), TRAIN_LABELS)


def judge(images):
    return JUDGE.predict(images.reshape(-1, 784).astype(np.float32))


def scatter(digits, side=60):
    corners = np.random.default_rng(0).integers(side - 27, size=(len(digits), 2))
    return np.stack([np.pad(d, np.c_[at, side - 28 - at]) for d, at in zip(digits, corners, strict=True)])


@pytest.mark.parametrize("kind", KINDS)
def test_photos_are_read_nearly_as_well_as_clean_digits(kind):
    random = np.random.default_rng(1)
    digits, labels = TEST[1000:1060], TEST_LABELS[1000:1060]
    prepared = FORM.prepare([photograph(digit, kind, random) for digit in digits])
    assert (judge(prepared) == labels).sum() >= (judge(digits) == labels).sum() - 4


def test_a_phone_photo_in_blue_ink(tmp_path):
    grey = Image.fromarray(photograph(TEST[1], "uneven", np.random.default_rng(0)))
    blue = grey.point(lambda level: 110 + level // 2)
    Image.merge("RGB", (grey, grey, blue)).resize((3000, 3000)).save(tmp_path / "two.jpg")
    assert judge(FORM.prepare(tmp_path / "two.jpg")) == [2]


def test_only_the_odd_image_of_a_batch_changes():
    images = TEST.copy()
    images[5] = np.roll(images[5], 5, axis=1)
    prepared = FORM.prepare(images)[..., 0]
    assert np.flatnonzero((prepared != images).any(axis=(1, 2))).tolist() == [5]
    assert np.corrcoef(prepared[5].ravel(), TEST[5].ravel())[0, 1] > 0.9
    assert np.shares_memory(FORM.prepare(images, reframe=False), images)


def test_blank_paper_stays_blank():
    paper = np.random.default_rng(0).normal(200, 4, (300, 400)).astype(np.uint8)
    assert not FORM.prepare(paper).any()


def test_position_is_kept_where_it_varied_in_training():
    form, canvases = ImageForm.infer(scatter(TRAIN[:300])), scatter(TEST[:50])
    assert np.shares_memory(form.prepare(canvases), canvases)
    on_paper = (220 - 0.7 * canvases).astype(np.uint8)
    assert np.corrcoef(form.prepare(on_paper).ravel(), canvases.ravel())[0, 1] > 0.98


def test_a_model_of_dark_digits_keeps_them_dark():
    form = ImageForm.infer(255 - TRAIN[:300])
    np.testing.assert_array_equal(form.prepare(255 - TEST)[..., 0], 255 - TEST)
    assert judge(255 - form.prepare(photograph(TEST[0], "uneven", np.random.default_rng(0)))) == [7]


def test_images_without_a_plain_background_are_never_redrawn():
    textures = np.random.default_rng(0).integers(256, size=(50, 28, 28), dtype=np.uint8)
    np.testing.assert_array_equal(ImageForm.infer(textures).prepare(255 - TEST)[..., 0], 255 - TEST)
