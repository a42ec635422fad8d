"""Bad input gets a message that names the cause, and leaves the network as it was."""

import numpy as np
import pytest
from scipy import sparse
from support.networks import normal, regression_data, regressor, same_weights

from mlpjet import Network, losses, optimizers
from mlpjet import layers as L

X, Y = regression_data(dtype="float32")


def spoiled(array, value, place=(-1, -1)):
    array = np.array(array)
    array[place] = value
    return array


@pytest.mark.parametrize(("value", "message"), [(np.nan, "NaN"), (np.inf, "infinity"), (-np.inf, "infinity")])
@pytest.mark.parametrize("rows", [1, 3, 50])
@pytest.mark.parametrize("place", [(0, 0), (-1, -1)])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_values_that_are_not_finite(value, message, rows, place, form):
    network, bad = regressor(), form(spoiled(X[:rows], value, place))
    for call in network.forward, network.activations, lambda bad: network.fit(bad, Y[:rows]):
        with pytest.raises(ValueError, match=f"X contains {message}"):
            call(bad)
    assert np.isfinite(network.forward(X[:rows])).all()
    assert same_weights(network, regressor())


def test_nan_is_found_by_whichever_thread_meets_it():
    network, rows = Network([L.Dense(300)], n_threads=3), normal(3000, 300, dtype="float32")
    for row in 0, 700, 1500, 2999:
        with pytest.raises(ValueError, match="NaN"):
            network.forward(spoiled(rows, np.nan, (row, 7)))


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (X[:, :4], r"shape \(5,\).*shape \(4,\)"),
        (X[:1, :4], r"shape \(5,\).*shape \(4,\)"),
        (X[0], "reshape"),
        (3.0, "row of values"),
        (None, "row of values"),
        (X.astype(complex), "real numbers"),
        (np.full((50, 5), "a"), "real numbers"),
        (spoiled(X.astype(float), 1e300), "too large"),
        (sparse.csr_array(X[:, :4]), r"shape \(4,\)"),
        (sparse.csr_array(([1.0], [9], [0] + [1] * 50), shape=(50, 5)), "indices"),
    ],
)
def test_bad_x(bad, message):
    with pytest.raises(ValueError, match=message):
        regressor().forward(bad)
    with pytest.raises(ValueError, match=message):
        regressor().fit(bad, Y[: np.shape(bad)[0]] if np.ndim(bad) else Y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": X[:0], "y": Y[:0]}, "no rows"),
        ({"y": Y[:-1]}, r"50 rows.*\(49, 2\)"),
        ({"y": Y[:, 0]}, "1 column.*2 output"),
        ({"y": spoiled(Y, np.nan)}, "y contains NaN"),
        ({"sample_weight": np.ones(49)}, "sample_weight"),
        ({"sample_weight": spoiled(np.ones(50), -1, 3)}, "negative.*-1"),
        ({"sample_weight": np.zeros(50)}, "not zero"),
        ({"epochs": 0}, "epochs"),
        ({"batch_size": 2.5}, "batch_size.*2.5"),
        ({"time_limit": -1}, "time_limit"),
        ({"rows": [0, 50]}, "0 to 49"),
        ({"rows": [-1]}, "0 to 49"),
        ({"rows": np.ones(50, bool)}, "row numbers"),
        ({"shuffle": [[0, 99]]}, "0 to 49"),
        ({"schedule": "cosin"}, "cosine.*'cosin'"),
        ({"noise": lambda progress: np.nan}, "(?i)nan"),
        ({"precision": "float16"}, "precision.*'float16'"),
        ({"validation": (X[:, :4], Y)}, r"shape \(4,\)"),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_bad_options(options, message):
    network = regressor()
    with pytest.raises(ValueError, match=message):
        network.fit(**{"X": X, "y": Y} | options)
    assert same_weights(network, regressor())


@pytest.mark.parametrize(
    ("activation", "y", "message"),
    [
        ("softmax", np.full(50, 2), "0 to 1, but y holds 2"),
        ("softmax", np.full(50, -1), "holds -1"),
        ("softmax", np.full(50, 0.5), "holds 0.5"),
        ("softmax", np.ones((50, 2)), "one-hot"),
        ("softmax", ["cat"] * 50, "real numbers"),
        ("sigmoid", np.full((50, 2), 2), "from 0 to 1"),
        ("exp", -np.ones((50, 2)), "holds -1"),
    ],
)
def test_targets_that_do_not_suit_the_loss(activation, y, message):
    with pytest.raises(ValueError, match=message):
        Network([L.Dense(2, activation)]).fit(X, y)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Network([]), "at least one layer"),
        (lambda: Network([L.Dense(1)], "mse"), "squared.*'mse'"),
        (lambda: Network([L.Dense(1)], optimizer="rmsprop"), "adam.*'rmsprop'"),
        (lambda: Network([L.Dense(1)], precision="half"), "'half'"),
        (lambda: Network([L.Dense(1)], n_threads=1.5), "n_threads"),
        (lambda: Network([L.Dense(1)], input_shape=(3, 0)), "input_shape"),
        (lambda: Network([L.Dense(1)]).summary(), "input_shape"),
        (lambda: L.Dense(0), "units.*0"),
        (lambda: L.Dense(3, "rellu"), "'rellu'.*relu"),
        (lambda: L.Dropout(1), "below 1"),
        (lambda: L.Conv2D(2, 2, padding="same"), "odd size"),
        (lambda: L.MaxPool2D(2, 0), "stride"),
        (lambda: L.Residual([]), "list of layers"),
        (lambda: losses.Quantile(1), "quantile"),
        (lambda: optimizers.Adam(np.nan), "learning_rate"),
    ],
)
def test_bad_settings(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize(
    ("layers", "options", "message"),
    [
        ([L.Dense(4), L.Conv2D(2)], {}, r"Layer 2 \(Conv2D\).*\(4,\)"),
        ([L.Residual(L.Dense(2))], {}, r"Layer 1 \(Residual\).*\(5,\) into \(2,\)"),
        ([L.Embedding(6), L.Dense(2)], {}, r"Layer 1 \(Embedding\).*\(6,\).*\(5,\)"),
        ([L.Dense(3), L.Embedding(1), L.Dense(2)], {}, "Embedding must come before"),
        ([L.Dense(3, "softmax"), L.Dense(2)], {}, "only as the last"),
        ([L.Dense(2, "relu")], {"loss": "poisson"}, "'exp', not 'relu'"),
        ([L.BatchNorm(), L.Dense(2)], {"optimizer": "lbfgs"}, "BatchNorm needs batches"),
        ([L.Dense(2, pace={"weight": 0})], {}, "'weight'"),
    ],
)
def test_layers_that_do_not_fit(layers, options, message):
    with pytest.raises(ValueError, match=message):
        Network(layers, **options).fit(X, abs(Y))


def test_a_network_with_nothing_to_learn():
    with pytest.raises(ValueError, match="no layer that learns"):
        Network([L.Activation("tanh")]).fit(X, X)


@pytest.mark.parametrize(
    ("name", "value"),
    [("weights", np.ones((7, 5))), ("weights", np.ones(7)), ("bias", np.ones(6)), ("units", 9)],
)
def test_edits_that_give_the_wrong_shape(name, value):
    network = regressor().fit(X, Y, 1)
    network.forward(X[:1])
    setattr(network.layers[0], name, value)
    for call in lambda: network.forward(X[:1]), lambda: network.forward(X), lambda: network.fit(X, Y):
        with pytest.raises(ValueError, match=r"Dense.* needs \w+ of shape"):
            call()


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: Network([L.Dense(10**6), L.Dense(10**7)], input_shape=5),
        lambda: Network([L.Conv2D(1, 1, padding=10**6)]).forward(np.zeros((5, 2, 2))),
        lambda: Network([L.Dense(10**5)]).forward(np.broadcast_to(np.float32(0), (10**9, 1))),
    ],
    ids=["weights", "one batch", "output"],
)
def test_too_large_for_memory(attempt):
    with pytest.raises(MemoryError, match="GB of memory"):
        attempt()


def test_a_vector_width_that_does_not_exist(monkeypatch):
    monkeypatch.setenv("MLPJET_VECTOR_BITS", "64")
    with pytest.raises(ValueError, match=r"MLPJET_VECTOR_BITS.*'64'"):
        regressor().forward(X)


@pytest.mark.parametrize("epochs_before", [0, 1])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda network: network.layers.append(L.Dense(5000)), "5000 output"),
        (lambda network: setattr(network, "loss", "squared"), "3 output"),
        (lambda network: network.layers.__setitem__(0, L.Dense(3)) or network.build(5000), r"\(5000,\)"),
    ],
)
def test_data_is_checked_again_when_the_network_changes_between_epochs(change, message, epochs_before):
    network = Network([L.Dense(3)], "cross_entropy")
    targets = np.arange(len(X)) % 3
    if "5000 output" in message:
        network.loss, targets = "squared", np.eye(3)[targets]
    epochs = network.train(X, targets, 3)
    for _ in range(epochs_before):
        next(epochs)
    change(network)
    with pytest.raises(ValueError, match=message):
        next(epochs)
