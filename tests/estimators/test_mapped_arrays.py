"""Memory-mapped arrays are learned from without being copied into memory."""

import tracemalloc

import numpy as np
import pytest
from support.large import NOISE, shrink, sorted_table

from mlpjet import ImageClassifier, MLPRegressor, Network, TabularClassifier, TabularRegressor, mapped
from mlpjet.estimators.tabular.streaming import parts, rest
from mlpjet.layers import Dense

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture
def on_disk(tmp_path, monkeypatch):
    shrink(monkeypatch)
    monkeypatch.setattr(mapped, "_CHUNK_BYTES", 2**16)

    def save(array):
        np.save(tmp_path / "array.npy", array)
        return np.load(tmp_path / "array.npy", mmap_mode="r")

    return save


def peak_bytes(work):
    """What NumPy allocates at most; mapped pages do not count."""
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


FITS = {
    "network": lambda X, y: Network([Dense(4, "relu"), Dense(1)], random_state=0).fit(X, y, 1),
    "drop-in": lambda X, y: MLPRegressor(hidden_layer_sizes=4, max_iter=1, random_state=0).fit(X, y),
    "stopping": lambda X, y: MLPRegressor(
        hidden_layer_sizes=4, max_iter=1, early_stopping=True, validation_fraction=0.5, random_state=0
    ).fit(X, y),
}


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "int16"])
@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_networks_give_the_same_model_without_a_copy(on_disk, fit, dtype):
    X = np.random.default_rng(0).integers(-3, 4, size=(8_000, 256)).astype(dtype)
    y, array = X[:, 0].astype(float), on_disk(X)
    expected = fit(X, y)
    model, peak = peak_bytes(lambda: fit(array, y))
    assert peak < X.size  # a byte for each cell
    np.testing.assert_array_equal(model.predict(X[:50]), expected.predict(X[:50]))


@pytest.mark.parametrize(("dtype", "size"), [("uint8", None), ("float64", None), ("uint8", 60)])
def test_images_give_the_same_model_without_a_copy(on_disk, dtype, size):
    images = np.random.default_rng(0).integers(256, size=(6_000, 64, 64), dtype=np.uint8).astype(dtype)
    y, array = np.arange(len(images)) % 2, on_disk(images)
    model = ImageClassifier(hidden_layer_sizes=[4], epochs=1, augment=False, size=size, random_state=0)
    expected = model.fit(images, y).predict_proba(images[:20])
    _, peak = peak_bytes(lambda: model.fit(array, y))
    assert peak < 0.8 * images.size
    np.testing.assert_array_equal(model.predict_proba(images[:20]), expected)


def test_a_table_is_never_held_whole(on_disk, monkeypatch):
    monkeypatch.setattr(parts, "CELLS_PER_PART", 200_000)
    monkeypatch.setattr(rest, "_MOST_CELLS_ENCODED", 200_000)
    X = np.random.default_rng(0).normal(size=(150_000, 40))
    array, y = on_disk(X), X[:, 0] + X[:, 1]
    model = TabularRegressor("fast", time_limit=0.5, n_threads=1, random_state=0)
    model.fit(X[:2_000], y[:2_000])  # imports and compiles
    _, peak = peak_bytes(lambda: model.fit(array, y).predict(array))
    assert peak < X.nbytes / 2
    assert model.ensembles_[0].n_rows == len(X)


def test_a_sorted_table_with_several_targets(on_disk):
    table = sorted_table(8_000)
    X = table.select("a", "b", "c").to_numpy()
    y = np.c_[table["y"] - np.cos(table["shop"].str.slice(5).cast(float)), X[:, 0] + X[:, 1]]
    order = np.argsort(y[:, 0])
    X, y, array = X[order], y[order], on_disk(X[order])
    model = TabularRegressor("fast", random_state=0).fit(array, y)
    assert not hasattr(model, "feature_names_in_")
    assert np.std(model.predict(X) - y, axis=0)[0] < 1.1 * NOISE
    assert model.ensembles_[1].limits == (y[:, 1].min(), y[:, 1].max())
    np.testing.assert_allclose(model.predict(array), model.predict(X), atol=1e-5)
    np.testing.assert_allclose(model.predict_interval(array), model.predict_interval(X), atol=1e-5)


def test_weights_reach_rows_beyond_the_sample(on_disk):
    rng = np.random.default_rng(0)
    array, y = on_disk(rng.normal(size=(6_000, 1))), ["common"] * 5_400 + ["rare"] * 600

    def chance_of_rare(class_weight=None, **options):
        model = TabularClassifier("fast", class_weight=class_weight, random_state=0).fit(array, y, **options)
        return model.predict_proba(array)[:, 1].mean()

    assert chance_of_rare() == pytest.approx(0.1, abs=0.04)
    assert chance_of_rare("balanced") == pytest.approx(0.5, abs=0.07)
    weights = np.repeat([0.0, 1.0, 4.0], [3_000, 2_400, 600])
    assert chance_of_rare(sample_weight=weights) == pytest.approx(0.5, abs=0.07)


def test_bad_arguments(on_disk):
    array, y = on_disk(np.random.default_rng(0).normal(size=(6_000, 2))), np.linspace(0, 1, 6_000)
    with pytest.raises(ValueError, match="X has 6,000 rows, but y has 5,999"):
        TabularRegressor().fit(array, y[1:])
    with pytest.raises(ValueError, match="times must be the name"):
        TabularRegressor().fit(array, y, times=y)
    for row in range(4_000, 4_005):  # in the sample or not
        with pytest.raises(ValueError, match=f"infinity in row {row + 1:,}"):
            TabularRegressor().fit(array, np.where(np.arange(6_000) == row, np.inf, y))
