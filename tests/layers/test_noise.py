"""What layers do only while training: dropout, augmentation and running statistics."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.networks import normal

from mlpjet import Network, optimizers
from mlpjet import layers as L


def seen_in_training(layer, sample, epochs, seed=0, **options):
    """What `layer` made of `sample` in each epoch, read from the step that a linear neuron takes on it."""
    neuron = L.Dense(1, weights=0.0)
    network = Network([layer, neuron], optimizer=optimizers.SGD(1.0), random_state=seed)
    seen = []
    for _ in network.train(sample[None].astype("float32"), [1], epochs, **options):
        seen.append(neuron.weights[:, 0].copy())
        neuron.weights[...] = neuron.bias[...] = 0
    return np.array(seen)


def augmented(augment, image, epochs, **options):
    return seen_in_training(augment, image, epochs, **options).reshape(epochs, *image.shape)


def centres(images):
    """The centre of each image's mass, from its middle, as a complex number x + iy."""
    y, x = np.indices(images.shape[1:]) - (np.array(images.shape[1:])[:, None, None] - 1) / 2
    return (images * (x + 1j * y)).sum(axis=(1, 2)) / images.sum(axis=(1, 2))


def blob(size, y, x):
    rows, columns = np.indices((size, size))
    return np.exp(-((rows - y) ** 2 + (columns - x) ** 2) / 3)


def test_dropout_silences_its_share_and_boosts_the_rest():
    seen = seen_in_training(L.Dropout(0.25), np.ones(2000), 20)
    assert_allclose(np.unique(seen), [0, 4 / 3], rtol=1e-6)
    assert abs((seen == 0).mean() - 0.25) < 0.01
    assert abs(np.corrcoef(seen) - np.eye(20)).max() < 0.1


def test_each_row_and_each_dropout_layer_has_its_own_mask():
    network = Network([L.Dropout(0.5), L.Dropout(0.5), L.Dense(1, weights=0.0)], random_state=0)
    _, (gradient, _) = network.gradients(np.ones((4000, 20), "float32"), -np.ones(4000), noise=True)
    assert_allclose(gradient, 1, atol=0.12)


def test_the_noise_schedule_weakens_dropout():
    seen = seen_in_training(L.Dropout(0.5), np.ones(4000), 4, noise="linear")
    assert_allclose((seen == 0).mean(axis=1), 0.5 * np.array([7, 5, 3, 1]) / 8, atol=0.03)


def test_embedding_dropout_hides_whole_vectors():
    embedding = L.Embedding(0, (1,), width=2, dropout=0.3, vectors=[[1.0, 2.0]], pace={"vectors": 0})
    seen = seen_in_training(embedding, np.zeros(1), 400)
    assert_array_equal(np.unique(seen, axis=0), [[0, 0], [1, 2]])
    assert abs((seen[:, 0] == 0).mean() - 0.3) < 0.07


def test_shifts_move_by_whole_pixels_and_repeat_the_edge():
    image = normal(6, 7, 2, dtype="float32")
    padded = np.pad(image, [(2, 2), (2, 2), (0, 0)], "edge")
    possible = {padded[y : y + 6, x : x + 7].tobytes() for y in range(5) for x in range(5)}
    assert {each.tobytes() for each in augmented(L.Augment(shift=2), image, 300)} == possible


@pytest.mark.parametrize("width", [1, 4, 5])
def test_flip_mirrors_half_of_the_images(width):
    image = normal(3, width, 2, dtype="float32")
    seen = augmented(L.Augment(flip=True), image, 200)
    kept, mirrored = ((seen == each).all(axis=(1, 2, 3)) for each in (image, image[:, ::-1]))
    assert (kept | mirrored).all()
    assert min(kept.mean(), mirrored.mean()) > 0.4


def test_rotation_turns_about_the_middle_up_to_its_limit():
    moved = centres(augmented(L.Augment(rotation=30), blob(25, 12, 19), 600))
    assert_allclose(abs(moved), 7, atol=0.05)
    assert_allclose(np.percentile(np.angle(moved, deg=True), [0, 100]), [-30, 30], atol=2)


def test_scale_stretches_up_to_its_limit():
    moved = centres(augmented(L.Augment(scale=0.2), blob(25, 12, 17), 600))
    assert_allclose(np.percentile(moved.real, [0, 100]), [5 / 1.2, 5 * 1.2], atol=0.1)
    assert_allclose(moved.imag, 0, atol=0.01)


def test_elastic_distortion_is_uneven_and_within_its_limit():
    ramp = np.tile(np.arange(20.0), (20, 1))
    moved = augmented(L.Augment(elastic=1.5), ramp, 30) - ramp
    assert 1.3 < abs(moved).max() < 1.501
    assert moved.std(axis=(1, 2)).min() > 0.2


def test_augmentation_is_seeded_and_fresh_each_epoch():
    first, again, other = (
        augmented(L.Augment(shift=1, rotation=10), normal(5, 5), 10, seed=seed) for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert len({each.tobytes() for each in (*first, *other)}) == 20


def test_prediction_has_no_noise():
    X = normal(9, 5, 5, dtype="float32")
    network = Network([L.Augment(2, 20, 0.1, 1, True), L.Dropout(0.5), L.Dense(1)]).fit(X, np.zeros(9), 1)
    assert_array_equal(network.activations(X)[1], X)


@pytest.mark.parametrize("shape", [(3,), (2, 2, 3)])
def test_batch_norm_keeps_running_statistics(shape):
    X, norm = 5 + 2 * normal(100, *shape), L.BatchNorm(momentum=0.3)
    network = Network([norm, L.Dense(1)], precision="float64")
    network.fit(X, np.zeros(100), 1, batch_size=16, shuffle=False)
    mean, variance = np.zeros(3), np.ones(3)
    for start in range(0, 100, 16):
        batch = X[start : start + 16]
        # A plain average until momentum weighs a batch more; a short batch counts by its size.
        share = max(0.3 * len(batch) / 16, len(batch) / (start + len(batch)))
        mean += share * (batch.reshape(-1, 3).mean(axis=0) - mean)
        variance += share * (batch.reshape(-1, 3).var(axis=0, ddof=1) - variance)
    assert_allclose([norm.mean, norm.variance], [mean, variance], rtol=1e-10)
    network.forward(X + 1), network.evaluate(X + 1, np.zeros(100)), network.gradients(X + 1, np.zeros(100))
    assert_allclose([norm.mean, norm.variance], [mean, variance], rtol=1e-10)


def test_batch_norm_of_large_values_and_a_last_batch_of_one_row():
    X, norm = 10_000 + normal(65, 2, dtype="float32"), L.BatchNorm()
    Network([norm, L.Dense(1)], random_state=0).fit(X, np.zeros(65), 5, batch_size=32)
    assert_allclose(norm.mean, X.mean(axis=0), atol=0.2)
    assert_allclose(norm.variance, X.var(axis=0), rtol=0.2)
