"""`Network` as its user meets it: fitting, predicting, and editing weights and layers."""

import gc
import time
import tracemalloc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support import oracle
from support.networks import arrays_of, normal, regression_data, regressor, same_weights

from mlpjet import Network, losses, optimizers
from mlpjet import layers as L
from mlpjet.cpu import program

XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], "float32"), np.array([0, 1, 1, 0])


@pytest.mark.parametrize(("units", "activation"), [(1, "sigmoid"), (2, "softmax")])
def test_learns_xor(units, activation):
    layers = [L.Dense(8, "tanh"), L.Dense(units, activation)]
    network = Network(layers, optimizer=optimizers.Adam(0.05), random_state=0).fit(*XOR, 200)
    assert_array_equal(network.predict(XOR[0]), XOR[1], strict=True)


@pytest.mark.parametrize(
    ("activation", "loss"),
    [
        ("softmax", losses.CrossEntropy),
        ("sigmoid", losses.BinaryCrossEntropy),
        ("exp", losses.Poisson),
        ("step", losses.Perceptron),
        ("identity", losses.Squared),
        ("relu", losses.Squared),
    ],
)
def test_the_last_activation_chooses_the_loss(activation, loss):
    assert type(Network([L.Dense(2, activation)]).loss) is loss


def test_a_loss_supplies_a_missing_last_activation():
    X, y = normal(20, 3, dtype="float32"), np.arange(20) % 2
    bare = Network([L.Dense(2)], "cross_entropy", random_state=0).fit(X, y)
    assert same_weights(bare, Network([L.Dense(2, "softmax")], random_state=0).fit(X, np.eye(2)[y]))


def test_a_last_convolution_predicts_classes():
    X = normal(20, 3, 3, dtype="float32")
    network = Network([L.Conv2D(4, 3, "softmax")], random_state=0)
    assert_array_equal(network.predict(X), network.forward(X).reshape(20, 4).argmax(axis=1))


def test_no_rows_give_no_outputs():
    assert regressor().forward(np.zeros((0, 5))).shape == (0, 2)


def test_an_output_is_not_overwritten_by_the_next():
    network, (X, _) = regressor(), regression_data(dtype="float32")
    first = network.forward(X[:1])
    network.forward(X[1:2])
    assert_allclose(first, oracle.forward(network, X[:1]), atol=1e-5)


def test_a_repeated_block_has_weights_of_its_own():
    network = Network([L.Residual(L.Dense(4, "tanh"))] * 3, input_shape=4)
    assert len({weights.tobytes() for weights in network.weights}) == 3
    inner, X = network.layers[0].layers[0], normal(6, 4)
    assert_allclose(network.activations(X, [inner])[0], oracle.activations([inner], X)[0], atol=1e-5)


def test_summary_counts_learned_parameters():
    layers = [L.Conv2D(4, 3), L.BatchNorm(), L.Flatten(), L.Residual(L.Dense(16)), L.Dense(2)]
    lines = Network(layers, input_shape=(4, 4)).summary().splitlines()
    assert [line.split()[-1] for line in lines[2:]] == ["40", "8", "0", "0", "272", "34", "354"]
    assert "(2, 2, 4)" in lines[2]


# Fitting


def test_the_seed_decides_the_result():
    first, again, other = (regressor(random_state=seed).fit(*regression_data()) for seed in (1, 1, 2))
    assert same_weights(first, again)
    assert not same_weights(first, other)


def test_rows_selects_without_a_copy():
    (X, y), rows = regression_data(), np.arange(3, 50, 2)
    assert same_weights(regressor().fit(X, y, rows=rows), regressor().fit(X[rows], y[rows]))


def test_a_batch_without_weight_does_no_harm():
    network = regressor().fit(*regression_data(), sample_weight=np.arange(50) < 32, shuffle=False)
    assert np.isfinite([epoch.loss for epoch in network.history]).all()


def test_history_validation_and_callbacks():
    (X, y), scores = regression_data(), []
    callbacks = [
        lambda _, epoch: epoch.number == 3,
        lambda network, _: scores.append(oracle.loss(network, X[40:], y[40:])),
    ]
    network = regressor().fit(X[:40], y[:40], 9, validation=(X[40:], y[40:]), callbacks=callbacks)
    assert [(epoch.number, epoch.rows) for epoch in network.history] == [(1, 40), (2, 40), (3, 40)]
    assert_allclose([epoch.validation_loss for epoch in network.history], scores, rtol=1e-5)


def test_a_time_limit_ends_the_fit_and_a_generous_one_changes_nothing():
    X, y = regression_data()
    assert len(regressor().fit(X, y, 10**9, time_limit=0).history) == 1
    limited = regressor().fit(X, y, schedule="cosine", time_limit=1e6)
    assert same_weights(limited, regressor().fit(X, y, schedule="cosine"))


def test_progress_goes_to_standard_error(capsys):
    regressor().fit(*regression_data(), progress=True)
    output, errors = capsys.readouterr()
    assert output == ""
    assert "100%" in errors and "loss" in errors


def test_a_diverged_network_trains_again_from_sound_weights():
    X, y = regression_data()
    network = Network([L.Dense(7), L.Dense(2)], optimizer=optimizers.SGD(1e6), input_shape=5, random_state=0)
    start = arrays_of(network)
    with pytest.raises(ValueError, match=r"diverged.*learning rate"):
        network.fit(X, y)
    for each, array in zip(network.parameters(), start, strict=True):
        each.array[...] = array
    network.optimizer.learning_rate = 0.01
    assert np.isfinite(network.fit(X, y).history[-1].loss)


# Editing


def in_place(network):
    network.weights[0][...] = normal(5, 7)


def replaced(network):
    network.layers[0].weights = np.asfortranarray(normal(5, 7))


def replaced_by_a_list(network):
    network.layers[0].weights = normal(5, 7).tolist()


def replaced_in_the_list_of_weights(network):
    network.weights[0] = normal(5, 7)


def replaced_with_its_layer(network):
    network.layers[0] = L.Dense(7, "tanh", weights=normal(5, 7), bias=network.biases[0])


@pytest.mark.parametrize(
    "edit", [in_place, replaced, replaced_by_a_list, replaced_in_the_list_of_weights, replaced_with_its_layer]
)
def test_an_edit_of_weights_shows_at_once(edit):
    network, (X, y) = regressor(), regression_data(dtype="float32")
    epochs = network.train(X, y, 2, batch_size=50)
    next(epochs), network.forward(X), network.forward(X[:1])
    edit(network)
    assert_array_equal(network.weights[0], normal(5, 7, dtype="float32"))
    for rows in X, X[:1]:
        assert_allclose(network.forward(rows), oracle.forward(network, rows), atol=1e-5)
    expected = oracle.loss(network, X, y)
    assert_allclose(next(epochs).loss, expected, rtol=1e-5)


def test_layers_and_their_settings_can_be_changed():
    X, y = regression_data(dtype="float32")
    block = L.Residual(L.Dense(5))
    network = Network([block, L.Dense(2)]).fit(X, y, 1)
    for edit in (
        lambda: setattr(block.layers[0], "activation", "tanh"),
        lambda: block.layers.append(L.Dense(5)),
        lambda: network.layers.insert(1, L.Activation("tanh")),
    ):
        edit()
        assert_allclose(network.forward(X), oracle.forward(network, X), atol=1e-5)
        expected = oracle.loss(network, X, y)
        assert_allclose(network.fit(X, y, 1, batch_size=50).history[-1].loss, expected, rtol=1e-5)


def test_a_view_of_the_weights_follows_training():
    network = regressor()
    view = network.weights[0]
    assert network.fit(*regression_data()).weights[0] is view


# Kinds of array


def read_only_memmap(X, folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


def unaligned(X, _):
    return np.frombuffer(b"." + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


FLAVOURS = {
    "fortran": lambda X, _: np.asfortranarray(X),
    "strided": lambda X, _: X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "backwards": lambda X, _: X[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda X, _: X.astype(">f4"),
    "unaligned": unaligned,
    "memmap": read_only_memmap,
}


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_array_flavours_give_the_same_result_from_the_same_kernels(flavour, tmp_path, monkeypatch):
    X, y = regression_data(dtype="float32")
    expected = regressor().fit(X, y)
    outputs = expected.forward(X), expected.forward(X[:1])
    monkeypatch.setattr("mlpjet.cpu.kernel_cache._load", lambda *_: pytest.fail("a new kernel was needed"))
    other = FLAVOURS[flavour](X, tmp_path)
    network = regressor().fit(other, np.asfortranarray(y))
    assert same_weights(network, expected)
    assert_array_equal(network.forward(other), outputs[0])
    assert_array_equal(network.forward(other[:1]), outputs[1])
    assert_array_equal(other, regression_data(dtype="float32")[0])


@pytest.mark.parametrize("dtype", ["float64", "float16", "uint8", "int8", "int64", "bool", "object"])
def test_element_types(dtype):
    X, y = np.random.default_rng(0).integers(0, 256, (50, 5)).astype(dtype), regression_data()[1]
    assert same_weights(regressor().fit(X, y), regressor().fit(X.astype("float32"), y))
    assert_array_equal(regressor().forward(X), regressor().forward(X.astype("float32")))


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize("threshold", [0, 1.7])
def test_sparse_input_gives_the_dense_result(form, threshold):
    X, y = regression_data(dtype="float32")
    X *= threshold < X
    found, expected = regressor().fit(form(X), y), regressor().fit(X, y)
    assert_allclose(found.forward(form(X)), expected.forward(X), atol=1e-5)


# Memory


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, lambda X: X.astype("uint8")])
def test_input_is_not_copied(form):
    X, y = form(np.ones((4000, 2000), "float32")), np.zeros(4000)
    network = Network([L.Dense(2, "tanh"), L.Dense(1)], n_threads=1).fit(X, y, 1)
    network.forward(X)
    assert peak_of(lambda: network.fit(X, y, 1).forward(X)) < X.nbytes / 10


def test_wide_sparse_input_is_never_made_dense():
    X, y = sparse.eye_array(500, 100_000, dtype="float32", format="csr"), np.zeros(500)

    def work():
        Network([L.Dense(2), L.Dense(1)], n_threads=1).fit(X, y, 1).forward(X)

    work()
    assert peak_of(work) < 500 * 100_000 * 4 / 3


def test_memory_does_not_grow_with_epochs():
    network, (X, y) = regressor(), regression_data(20_000, "float32")
    network.fit(X, y, 1)
    assert peak_of(lambda: network.fit(X, y, 30)) < 1.2 * peak_of(lambda: network.fit(X, y, 3))


def test_the_data_is_let_go():
    X, y = regression_data(dtype="float32")
    network, alive = regressor().fit(X, y), weakref.ref(X)
    network.forward(X)
    del X
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("optimizer", ["adam", "lbfgs"])
def test_compiling_does_not_use_up_the_time_limit(monkeypatch, optimizer):
    clock, find, waited = time.perf_counter, program.kernel_address, []

    def slow_to_find(*arguments):
        waited.append(1000)
        return find(*arguments)

    monkeypatch.setattr(time, "perf_counter", lambda: clock() + sum(waited))
    monkeypatch.setattr(program, "kernel_address", slow_to_find)
    network = Network([L.Dense(4, "tanh"), L.Dense(1)], optimizer=optimizer, random_state=0)
    assert len(network.fit(*XOR, 3, time_limit=500).history) == 3
    assert waited
