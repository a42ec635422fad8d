"""Optimizers and schedules against steps worked out in NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.networks import arrays_of, normal, regression_data, regressor, same_weights, stirred

from mlpjet import Network, optimizers, schedules
from mlpjet import layers as L


def backpropagate(arrays, X, y, weights, l2):
    """The loss and gradients of `regressor` on one batch."""
    w1, b1, w2, b2 = arrays
    hidden, total = np.tanh(X @ w1 + b1), weights.sum()
    error = hidden @ w2 + b2 - y
    d2 = error * weights[:, None] / total
    d1 = d2 @ w2.T * (1 - hidden**2)
    loss = (d2 * error).sum() / 2 + l2 * ((w1**2).sum() + (w2**2).sum()) / (2 * total)
    return loss, [X.T @ d1 + l2 * w1 / total, d1.sum(0), hidden.T @ d2 + l2 * w2 / total, d2.sum(0)]


def step_by_hand(optimizer, rate, number, array, gradient, first, second):
    if isinstance(optimizer, optimizers.SGD):
        first[...] = optimizer.momentum * first - rate * gradient
        array += optimizer.momentum * first - rate * gradient if optimizer.nesterov else first
        return
    if isinstance(optimizer, optimizers.AdamW) and array.ndim == 2:
        array *= 1 - rate * optimizer.weight_decay
    first += (1 - optimizer.beta_1) * (gradient - first)
    second += (1 - optimizer.beta_2) * (gradient**2 - second)
    rate *= np.sqrt(1 - optimizer.beta_2**number) / (1 - optimizer.beta_1**number)
    array -= rate * first / (np.sqrt(second) + optimizer.epsilon)


@pytest.mark.parametrize(("schedule", "factor"), [("constant", lambda p: 1), ("linear", lambda p: 1 - p)])
@pytest.mark.parametrize(
    "optimizer",
    [
        optimizers.SGD(0.1),
        optimizers.SGD(0.05, momentum=0.9, l2=0.3),
        optimizers.SGD(0.05, momentum=0.8, nesterov=True),
        optimizers.Adam(0.02, 0.8, 0.95, 1e-3, l2=0.3),
        optimizers.AdamW(0.02, weight_decay=0.5),
    ],
    ids=repr,
)
def test_three_epochs_by_hand(optimizer, schedule, factor):
    network, (X, y) = stirred(regressor(optimizer, precision="float64")), regression_data(50)
    arrays, weights, curve, number = arrays_of(network), 1.0 + np.arange(50) % 3, np.zeros(3), 0
    state = [np.zeros((2, *array.shape)) for array in arrays]
    for epoch in range(3):
        for rows in np.split(np.arange(50), [20, 40]):
            loss, gradients = backpropagate(arrays, X[rows], y[rows], weights[rows], optimizer.l2)
            curve[epoch] += loss * len(rows) / 50
            rate, number = (
                optimizer.learning_rate * factor((epoch + (rows.mean() + 0.5) / 50) / 3),
                number + 1,
            )
            for array, gradient, moments in zip(arrays, gradients, state, strict=True):
                step_by_hand(optimizer, rate, number, array, gradient, *moments)
    network.fit(X, y, 3, batch_size=20, shuffle=False, sample_weight=weights, schedule=schedule)
    assert_allclose([epoch.loss for epoch in network.history], curve, rtol=1e-10)
    for found, expected in zip(arrays_of(network), arrays, strict=True):
        assert_allclose(found, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        (schedules.constant, [1, 1, 1, 1, 1]),
        (schedules.linear, [1, 0.75, 0.5, 0.25, 0]),
        (schedules.cosine, [1, 0.853553, 0.5, 0.146447, 0]),
        (schedules.warm_up(schedules.linear, 0.5), [0, 0.5, 1, 0.5, 0]),
    ],
)
def test_schedule_values(schedule, expected):
    assert_allclose(schedule(np.linspace(0, 1, 5)), expected, atol=1e-6)


def test_a_schedule_of_ones_own():
    X, y = regression_data()
    halved = regressor(optimizers.Adam(0.02)).fit(X, y, 2, schedule=lambda progress: 0.5)
    assert same_weights(halved, regressor(optimizers.Adam(0.01)).fit(X, y, 2))


def test_settings_changed_between_epochs_apply():
    network, (X, y) = regressor(), regression_data()
    epochs = network.train(X, y, 3)
    next(epochs)
    network.optimizer.learning_rate, before = 0, network.weights[0].copy()
    next(epochs)
    assert_array_equal(network.weights[0], before)
    network.optimizer = optimizers.SGD(0.1)
    expected = regressor(optimizers.SGD(0.1))
    for own, other in zip(expected.parameters(), network.parameters(), strict=True):
        own.array[...] = other.array
    expected.counters.epochs = 2
    next(epochs)
    assert same_weights(network, expected.fit(X, y, 1))


def test_pace_multiplies_the_learning_rate():
    X, y = regression_data(20)
    network = regressor(optimizers.SGD(0.1), precision="float64")
    network.layers[0].pace = {"weights": 3, "bias": 0}
    before, (_, gradients) = arrays_of(network), network.gradients(X, y)
    after = arrays_of(network.fit(X, y, 1))
    for new, old, gradient, pace in zip(after, before, gradients, [3, 0, 1, 1], strict=True):
        assert_allclose(new, old - 0.1 * pace * gradient, atol=1e-14)


@pytest.mark.parametrize("optimizer", ["sgd", "adam", "adamw", "lbfgs"])
def test_a_pace_of_zero_freezes_a_layer(optimizer):
    network = regressor(optimizer, precision="float64")
    network.layers[0].pace, before = {"weights": 0}, arrays_of(network)
    after = arrays_of(network.fit(*regression_data(), 2))
    assert [(new == old).all() for new, old in zip(after, before, strict=True)] == [True, False, False, False]


def test_a_pace_edited_in_place_applies():
    network = regressor().fit(*regression_data(), 1)
    network.layers[0].pace["weights"], before = 0, network.weights[0].copy()
    assert_array_equal(network.fit(*regression_data(), 1).weights[0], before)


def test_the_perceptron_rule():
    X = normal(30, 2)
    y, weights, bias = (X @ [1, -2] > 0.5).astype(int), np.zeros(2), 0.0
    for row, target in [*zip(X, y, strict=True)] * 20:
        error = target - (row @ weights + bias > 0)
        weights, bias = weights + error * row, bias + error
    network = Network([L.Dense(1, "step", weights=0.0)], precision="float64")
    network.fit(X, y, 20, batch_size=1, shuffle=False)
    assert_allclose([*network.weights[0][:, 0], *network.biases[0]], [*weights, bias])
    assert_array_equal(network.predict(X), y)


@pytest.mark.parametrize(("precision", "tolerance"), [("float64", 1e-6), ("float32", 1e-3)])
def test_lbfgs_finds_the_weighted_ridge_solution(precision, tolerance):
    (X, y), weights = regression_data(600), 1.0 + np.arange(600) % 3  # more rows than one of its batches
    optimizer = optimizers.LBFGS(tolerance=1e-9, l2=40)
    network = Network([L.Dense(2)], optimizer=optimizer, precision=precision, random_state=0)
    network.fit(X, y, 200, sample_weight=weights)
    design = np.column_stack([X, np.ones(600)])
    weighted = design.T * weights
    expected = np.linalg.solve(weighted @ design + np.diag([40] * 5 + [0]), weighted @ y)
    assert_allclose(np.vstack([network.weights[0], network.biases[0]]), expected, atol=tolerance)
    assert network.lbfgs_result.status == 0
    assert len(network.history) == network.lbfgs_result.iterations


def test_lbfgs_stops_at_a_callback_with_the_weights_that_it_saw():
    X, y = regression_data()
    network = regressor("lbfgs", precision="float64")
    network.fit(X, y, 50, callbacks=[lambda _, epoch: epoch.number == 3])
    assert len(network.history) == 3
    assert_allclose(network.evaluate(X, y), network.history[-1].loss)
