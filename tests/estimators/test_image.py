"""The image estimators, through their public interface."""

import pickle
import time
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

import mlpjet
from mlpjet import ImageClassifier, ImageRegressor
from mlpjet import layers as L
from mlpjet.estimators.image import estimators
from mlpjet.files.datasets import load_digit_sample
from mlpjet.network.training import Trainer

IMAGES, DIGITS, TEST_IMAGES, TEST_DIGITS = load_digit_sample()
QUICK = {"quality": "fast", "augment": False, "random_state": 0}


@pytest.fixture(scope="module")
def reader():
    return ImageClassifier(quality="fast", random_state=0).fit(IMAGES[:5000], DIGITS[:5000])


def spots(count, side=16, seed=0):
    """A bright dot in noise, and its (row, column)."""
    generator = np.random.default_rng(seed)
    places = generator.integers(2, side - 2, (count, 2))
    images = generator.integers(0, 60, (count, side, side)).astype(np.uint8)
    images[np.arange(count), places[:, 0], places[:, 1]] = 255
    return images, places


def test_digits_are_learned_with_warping_and_without_mirroring(reader):
    assert reader.score(TEST_IMAGES, TEST_DIGITS) > 0.95
    assert reader.augmentation_.elastic > 0
    assert not reader.augmentation_.flip


def test_probabilities_match_the_predictions(reader):
    chances = reader.predict_proba(TEST_IMAGES[:50])
    assert_allclose(chances.sum(axis=1), 1, rtol=1e-12)
    assert_array_equal(reader.classes_[chances.argmax(axis=1)], reader.predict(TEST_IMAGES[:50]))
    assert_allclose(np.exp(reader.predict_log_proba(TEST_IMAGES[:50])), chances)


def test_every_form_of_input_gives_the_same_answer(reader, tmp_path):
    images, expected = TEST_IMAGES[:5], reader.predict_proba(TEST_IMAGES[:5])
    paths = [tmp_path / f"{i}.png" for i in range(5)]
    for image, path in zip(images, paths, strict=True):
        Image.fromarray(image).save(path)
    for form in (
        images / 255,
        images[..., None],
        images.reshape(5, -1),
        paths,
        [*map(Image.fromarray, images)],
    ):
        assert_allclose(reader.predict_proba(form), expected, atol=1e-6)


def test_a_dark_digit_off_centre_on_white_paper_is_read(reader):
    pages = np.full((60, 200, 300), 235, np.uint8)
    pages[:, 20:104, 190:274] -= (TEST_IMAGES[:60].repeat(3, axis=1).repeat(3, axis=2) * 0.8).astype(np.uint8)
    assert reader.prepare(pages).shape == (60, 28, 28, 1)
    assert reader.score(pages, TEST_DIGITS[:60]) > 0.9


def test_saving_pickling_and_cloning(reader, tmp_path):
    reader.save(tmp_path / "model")
    for copy in mlpjet.load(tmp_path / "model"), pickle.loads(pickle.dumps(reader)):
        assert_array_equal(copy.predict_proba(TEST_IMAGES[:9]), reader.predict_proba(TEST_IMAGES[:9]))
    with pytest.raises(NotFittedError):
        clone(reader).predict(TEST_IMAGES)


def test_images_are_not_moved_when_position_is_the_class():
    images, places = spots(1600)
    model = ImageClassifier(quality="fast", random_state=0).fit(images, places[:, 1] % 2)
    assert model.augmentation_ is None
    test_images, test_places = spots(200, seed=1)
    assert model.score(test_images, test_places[:, 1] % 2) > 0.95


def test_mirroring_is_chosen_only_where_it_keeps_the_class():
    images, mirrored = IMAGES[:6000].copy(), np.arange(6000) % 2 == 0
    images[mirrored] = images[mirrored, :, ::-1]
    by_digit, by_hand = (
        ImageClassifier(epochs=1, random_state=0).fit(images, y) for y in (DIGITS[:6000], mirrored)
    )
    assert by_digit.augmentation_.flip
    assert not (by_hand.augmentation_ and by_hand.augmentation_.flip)


@pytest.mark.parametrize("architecture", ["mlp", "cnn"])
@pytest.mark.parametrize("shape", [(20, 20), (9, 31, 3), (1, 6), (40, 40, 3)])
def test_any_small_size_in_grey_or_colour(architecture, shape):
    labels = np.array(["dark", "light"] * 20)
    images = np.random.default_rng(0).random((40, *shape)) / 2 + 0.5 * (labels == "light").reshape(
        -1, *[1] * len(shape)
    )
    model = ImageClassifier(architecture, epochs=15, **QUICK).fit(images, labels)
    assert_array_equal(model.predict(images), labels)


def test_regression_on_several_targets_of_any_scale():
    (images, places), (test_images, test_places) = spots(4000), spots(100, seed=1)
    model = ImageRegressor(**QUICK).fit(images, places * [1e4, 1e-3] + [3e5, 0])
    assert model.score(test_images, test_places * [1e4, 1e-3] + [3e5, 0]) > 0.8
    assert ImageRegressor(epochs=1, **QUICK).fit(images, places[:, 0]).predict(test_images).shape == (100,)


def test_a_constant_target_is_predicted():
    assert_allclose(ImageRegressor(epochs=1, **QUICK).fit(IMAGES[:30], [7.5] * 30).predict(IMAGES[:3]), 7.5)


@pytest.mark.parametrize(
    "ending", [[], [L.Dense(10)], [L.Dense(10, "softmax")], [L.Dense(10), L.Activation("softmax")]]
)
def test_own_layers_get_one_output_layer_and_stay_untouched(ending):
    body = [L.Conv2D(4, 3, "relu"), L.MaxPool2D(), L.Flatten(), *ending]
    model = ImageClassifier(body, epochs=1, **QUICK).fit(IMAGES[:100], DIGITS[:100])
    assert [weights.shape for weights in model.network_.weights] == [(3, 3, 1, 4), (13 * 13 * 4, 10)]
    assert body[0].weights is None


def test_the_seed_decides_and_the_threads_do_not():
    first, second, other = (
        ImageClassifier(quality="fast", epochs=1, n_threads=threads, random_state=seed).fit(
            IMAGES[:300], DIGITS[:300]
        )
        for threads, seed in ((1, 0), (3, 0), (1, 1))
    )
    assert_array_equal(first.network_.weights[0], second.network_.weights[0])
    assert not np.array_equal(first.network_.weights[0], other.network_.weights[0])


def test_rows_without_weight_teach_nothing():
    labels, weights = np.r_[DIGITS[:600], (DIGITS[:600] + 1) % 10], np.repeat([0, 1], 600)
    model = ImageClassifier(**QUICK).fit(np.r_[IMAGES[:600], IMAGES[:600]], labels, sample_weight=weights)
    assert model.score(IMAGES[:600], labels[600:]) > 0.95


def test_a_time_limit_ends_training_and_spare_time_lengthens_it():
    def epochs(**options):
        model = ImageClassifier(hidden_layer_sizes=[8], augment=False, **options)
        return len(model.fit(IMAGES[:40], DIGITS[:40]).network_.history)

    assert epochs(time_limit=1e-6) == 1
    assert epochs(time_limit=1e6) > epochs()


def test_cross_validation():
    assert cross_val_score(ImageClassifier(epochs=5, **QUICK), IMAGES[:600], DIGITS[:600], cv=2).min() > 0.7


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"architecture": "rnn"}, DIGITS[:30], "architecture must be"),
        ({"quality": "good"}, DIGITS[:30], "quality must be"),
        ({"augment": "yes"}, DIGITS[:30], "augment must be"),
        ({"epochs": 0}, DIGITS[:30], "epochs must be"),
        ({"hidden_layer_sizes": [0]}, DIGITS[:30], "units must be"),
        ({"architecture": [L.Conv2D(2, 30)]}, DIGITS[:30], r"Layer 1 \(Conv2D\).*\(30, 30\).*\(28, 28, 1\)"),
        ({"architecture": [L.Dense(3, "softmax")]}, np.arange(30) % 2, "3 softmax outputs"),
        ({}, DIGITS[:29], "30 images, but y has 29"),
        ({}, np.zeros(30), "at least two classes"),
    ],
)
def test_bad_input(options, y, message):
    with pytest.raises(ValueError, match=message):
        ImageClassifier(**options).fit(IMAGES[:30], y)


@pytest.mark.parametrize("estimator", [ImageClassifier, ImageRegressor])
def test_rare_misplaced_subjects_are_not_moved_to_the_centre(estimator):
    images, misplaced = np.zeros((1500, 100, 100), np.uint8), np.arange(1500) % 500 == 7
    images[:, 40:60, 40:60] = 200
    images[misplaced] = np.roll(images[misplaced], 25, axis=2)
    model = estimator([L.AveragePool2D(10)], epochs=1, **QUICK).fit(images, misplaced)
    assert_array_equal(model.prepare(images[:10])[..., 0], images[:10])


def test_own_scaling_replaces_the_automatic_one():
    model = ImageClassifier([L.Flatten(), L.Rescale(1 / 255)], epochs=1, **QUICK).fit(
        IMAGES[:50], DIGITS[:50]
    )
    scaled = model.network_.activations(IMAGES[:5])[-2]
    assert_allclose(scaled, IMAGES[:5].reshape(5, -1) / 255, rtol=1e-6)


def test_slow_reading_leaves_time_to_train(monkeypatch):
    clock, waited = time.perf_counter, []

    def slowly_read():
        waited.append(2000)
        yield from IMAGES[:40]

    monkeypatch.setattr(estimators, "time", SimpleNamespace(perf_counter=lambda: clock() + sum(waited)))
    model = ImageClassifier(epochs=3, time_limit=1000, **QUICK).fit(slowly_read(), DIGITS[:40])
    assert len(model.network_.history) == 3


def test_a_pilot_is_abandoned_when_its_time_is_up(monkeypatch):
    clock, epoch, done = time.perf_counter, Trainer.epoch, []
    monkeypatch.setattr(Trainer, "epoch", lambda *arguments: done.append(100) or epoch(*arguments))
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + sum(done))
    model = ImageClassifier(epochs=1, time_limit=1000, n_threads=1).fit(IMAGES[:40], DIGITS[:40])
    assert model.augmentation_ is None
    assert len(done) == 3


def test_a_small_spread_around_a_large_mean_survives():
    images, places = spots(300)
    near, far = (ImageRegressor(**QUICK).fit(images, places[:, 0] + mean) for mean in (0, 1_700_000_003))
    assert_allclose(far.predict(images) - 1_700_000_003, near.predict(images), atol=1e-3)


def test_channels_may_come_first():
    images = np.random.default_rng(0).integers(0, 256, (20, 8, 9, 3), np.uint8)
    model = ImageClassifier(epochs=1, **QUICK).fit(images, np.arange(20) % 2)
    assert_array_equal(model.predict_proba(np.moveaxis(images[0], 2, 0)), model.predict_proba(images[:1]))
    assert_array_equal(model.predict_proba(np.moveaxis(images, 3, 1)), model.predict_proba(images))
