"""Saving, loading, pickling and copying networks, and files that are not what they should be."""

import copy
import os
import pickle

import numpy as np
import pytest
import safetensors
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support.networks import (
    image_data,
    image_network,
    regression_data,
    regressor,
    same_weights,
    table_data,
    table_network,
)

import mlpjet
from mlpjet import Network, losses, optimizers
from mlpjet import layers as L
from mlpjet.layers.base import walk
from mlpjet.storage import _checksum


def pooling(pool):
    return lambda: Network([L.Conv2D(3, 3, "tanh"), pool(), L.Dense(3, "softmax")], random_state=0)


CASES = {
    "images": (image_network, image_data),
    "table": (lambda: table_network(optimizer=optimizers.AdamW(0.01), loss=losses.Huber(0.5)), table_data),
    "global max": (pooling(L.GlobalMaxPool2D), image_data),
    "global average": (pooling(L.GlobalAveragePool2D), image_data),
    "float64": (lambda: regressor(optimizers.SGD(0.1, 0.9, l2=0.1), precision="float64"), regression_data),
    "lbfgs": (lambda: regressor("lbfgs", precision="float64"), regression_data),
}


def through_a_file(network, folder, optimizer=True):
    network.save(folder / "model", optimizer=optimizer)
    return mlpjet.load(folder / "model")


COPIERS = {
    "file": through_a_file,
    "pickle": lambda network, _: pickle.loads(pickle.dumps(network)),
    "deepcopy": lambda network, _: copy.deepcopy(network),
}


def test_every_layer_has_a_case():
    used = {type(layer).__name__ for make, _ in CASES.values() for layer in walk(make().layers)}
    assert used == set(L.__all__) - {"Layer"}


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("case", CASES)
def test_a_copy_predicts_and_resumes_exactly(case, copier, tmp_path):
    make_network, make_data = CASES[case]
    X, y = make_data()
    network = make_network().fit(X, y, 2)
    expected = network.forward(X)
    copied = COPIERS[copier](network, tmp_path)
    assert (repr(copied), copied.history) == (repr(network), network.history)
    assert_array_equal(copied.forward(X), expected, strict=True)
    copied.fit(X, y, 2)
    assert_array_equal(network.forward(X), expected)
    assert same_weights(copied, network.fit(X, y, 2))
    assert case == "lbfgs" or same_weights(copied, make_network().fit(X, y, 4))


def test_the_optimizers_state_is_left_out_unless_asked_for(tmp_path):
    network = regressor().fit(*regression_data())
    loaded = through_a_file(network, tmp_path, optimizer=False)
    assert loaded.optimizer_state is None
    assert same_weights(loaded, network)
    assert loaded.fit(*regression_data()).history[-1].loss < network.history[-1].loss


def test_a_network_that_was_never_built(tmp_path):
    loaded = through_a_file(regressor(input_shape=None), tmp_path)
    assert same_weights(loaded.build(5), regressor())


def test_weights_replaced_just_before_saving(tmp_path):
    network, weights = regressor(), np.arange(35.0).reshape(7, 5).T
    network.layers[0].weights = weights
    assert_array_equal(through_a_file(network, tmp_path).weights[0], weights)


def test_any_safetensors_reader_finds_the_weights(tmp_path):
    regressor().save(tmp_path / "model")
    tensors = safetensors.numpy.load_file(tmp_path / "model")
    assert_array_equal(tensors["model.layers.0.weights"], regressor().weights[0], strict=True)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError("No space left on device")

    regressor().save(tmp_path / "model")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        regressor(random_state=1).save(tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert same_weights(mlpjet.load(tmp_path / "model"), regressor())


def test_paths_that_do_not_exist(tmp_path):
    for path in tmp_path / "absent", tmp_path:
        with pytest.raises(FileNotFoundError, match="no model file"):
            mlpjet.load(path)
    with pytest.raises(FileNotFoundError, match=r"folder .* does not exist"):
        regressor().save(tmp_path / "absent" / "model")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model"
    regressor().save(path)
    return path


def load_bytes(content, beside):
    path = beside.with_name("other")
    path.write_bytes(content)
    return mlpjet.load(path)


def with_header(path, change):
    with safetensors.safe_open(path, "numpy") as file:
        return safetensors.numpy.save(safetensors.numpy.load_file(path), change(file.metadata()))


@given(share=st.floats(0, 1, exclude_max=True))
def test_a_truncated_file(saved, share):
    content = saved.read_bytes()
    with pytest.raises(ValueError, match="truncated or damaged"):
        load_bytes(content[: int(share * len(content))], saved)


def test_a_changed_bit_is_noticed_or_harmless(saved):
    content, (X, _) = saved.read_bytes(), regression_data()
    expected = regressor().forward(X)
    for place in range(0, len(content), 3):
        damaged = bytearray(content)
        damaged[place] ^= 1
        try:
            network = load_bytes(damaged, saved)
        except ValueError:
            continue
        assert_array_equal(network.forward(X), expected)


def test_a_newer_format(saved):
    with pytest.raises(ValueError, match=r"newer format version 999.*Upgrade"):
        load_bytes(with_header(saved, lambda header: header | {"format_version": "999"}), saved)


@pytest.mark.parametrize(
    "content",
    [b"", b"a,b\n1,2\n", pickle.dumps([1, 2]), safetensors.numpy.save({"weights": np.ones(3)})],
    ids=["empty", "text", "pickle", "safetensors"],
)
def test_a_foreign_file(content, saved):
    with pytest.raises(ValueError, match="not an mlpjet model"):
        load_bytes(content, saved)


@pytest.mark.parametrize("name", ["fractions:Fraction", "mlpjet.absent:Dense", "mlpjet.storage:Path"])
def test_a_file_can_name_only_the_packages_own_classes(name, saved):
    def renamed(header):
        assert '"Dense"' in header["model"]
        tree = header["model"].replace('"Dense"', f'"{name}"')
        return header | {"model": tree, "checksum": _checksum(tree, safetensors.numpy.load_file(saved))}

    with pytest.raises(ValueError, match=name.partition(":")[0]):
        load_bytes(with_header(saved, renamed), saved)
