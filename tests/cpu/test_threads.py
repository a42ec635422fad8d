"""Threads change the speed and nothing else; Ctrl-C, fork and concurrent callers do no harm."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support import oracle
from support.networks import image_data, image_network, normal, same_weights, table_data, table_network

from mlpjet import Network, optimizers
from mlpjet import layers as L
from mlpjet.cpu import host, workers


def dense_network(**options):
    layers = [L.Dense(200, "tanh"), L.Dropout(0.2), L.Dense(150, "tanh"), L.Dense(3, "softmax")]
    return Network(layers, optimizer=optimizers.Adam(l2=0.01), random_state=0, **options)


def dense_data(rows):
    return normal(rows, 300, dtype="float32"), np.arange(rows) % 3


def sparse_data(rows):
    X, y = dense_data(rows)
    return sparse.csr_array(X * (X > 2)), y


@pytest.fixture
def helpers(monkeypatch):
    """The jobs handed to helper threads: `n_threads` is only an upper bound, so tests must see some."""
    started, start = [], workers.start

    def start_and_note(*job):
        started.append(start(*job))
        time.sleep(0.002)  # lets the helper take part even on a busy machine
        return started[-1]

    monkeypatch.setattr(workers, "start", start_and_note)
    return started


@pytest.mark.parametrize(
    ("make_network", "make_data"),
    [
        (dense_network, dense_data),
        (dense_network, sparse_data),
        (image_network, image_data),
        (lambda **options: table_network(150, **options), table_data),
    ],
    ids=["dense", "sparse", "images", "table"],
)
def test_results_do_not_depend_on_the_number_of_threads(make_network, make_data, helpers):
    (X, y), networks = make_data(2100), []
    for n_threads in 1, 2, 3, 7:
        helpers.clear()
        networks.append(make_network(n_threads=n_threads).fit(X, y, 2, batch_size=101))
        assert any(not job.cancelled() for job in helpers) == (n_threads > 1)
    expected = networks[0].forward(X)
    for network in networks[1:]:
        assert same_weights(network, networks[0])
        assert [epoch.loss for epoch in network.history] == [epoch.loss for epoch in networks[0].history]
        helpers.clear()
        assert_array_equal(network.forward(X), expected)
        assert helpers


def test_lbfgs_does_not_depend_on_the_number_of_threads(helpers):
    X, y = dense_data(600)
    first, second = (
        Network([L.Dense(40, "tanh"), L.Dense(1)], optimizer="lbfgs", n_threads=n, random_state=0).fit(
            X, y, 4
        )
        for n in (1, 3)
    )
    assert helpers
    assert same_weights(first, second)


@pytest.fixture
def no_thread_variables(monkeypatch):
    for name in host.THREAD_VARIABLES:
        monkeypatch.delenv(name, raising=False)


def helps_by_default(helpers):
    helpers.clear()
    X, y = dense_data(1000)
    dense_network().fit(X, y, 1, batch_size=101).forward(X)
    return bool(helpers)


@pytest.mark.parametrize(
    "name", ["OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]
)
def test_default_obeys_thread_variables(name, no_thread_variables, monkeypatch, helpers):
    cores = host.thread_limit(None)
    assert helps_by_default(helpers) == (cores > 1)
    for text, expected in ("", cores), ("0", cores), ("many", cores), ("9999", cores), ("1,4", 1), ("1", 1):
        monkeypatch.setenv(name, text)
        assert host.thread_limit(None) == expected
    assert not helps_by_default(helpers)
    assert host.thread_limit(5) == 5


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no affinity")
def test_default_obeys_affinity(no_thread_variables, helpers):
    allowed = os.sched_getaffinity(0)
    assert host.thread_limit(None) <= len(allowed)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert not helps_by_default(helpers)
    finally:
        os.sched_setaffinity(0, allowed)


def test_concurrent_predictions():
    X, _ = dense_data(900)
    network = dense_network(n_threads=2, input_shape=300)
    expected = oracle.forward(network, X)

    def predict(start):
        for rows in 1, 2, 3, 50, 800, 1, 1:
            assert_allclose(
                network.forward(X[start : start + rows]), expected[start : start + rows], atol=1e-5
            )

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(predict, range(60)))


def test_concurrent_fits_of_different_networks():
    def fitted(_):
        return dense_network(n_threads=2).fit(*dense_data(500), 2, batch_size=101)

    with ThreadPoolExecutor(3) as pool:
        networks = list(pool.map(fitted, range(3)))
    assert all(same_weights(network, fitted(None)) for network in networks)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_fit_then_fork_then_fit(helpers):
    X, y = dense_data(1000)
    expected = dense_network(n_threads=2).fit(X, y, 2, batch_size=101)
    network = dense_network(n_threads=2).fit(X, y, 1, batch_size=101)

    def go_on():
        helpers.clear()
        assert same_weights(network.fit(X, y, 1, batch_size=101), expected)
        assert_array_equal(network.forward(X), expected.forward(X))
        assert workers.start(os.getpid).result(timeout=30) == os.getpid()

    child = multiprocessing.get_context("fork").Process(target=go_on, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.parametrize("n_threads", [1, 2])
def test_ctrl_c_within_an_epoch_leaves_a_usable_network(n_threads):
    X, y = dense_data(200)
    network, long_epoch = dense_network(n_threads=n_threads), np.arange(5_000_000) % len(X)
    before = network.evaluate(X, y)
    ctrl_c = threading.Timer(0.05, signal.raise_signal, [signal.SIGINT])

    def press_once(done, loss):
        if ctrl_c.ident is None:
            ctrl_c.start()

    with pytest.raises(KeyboardInterrupt):
        network.fit(X, y, 1, batch_size=101, shuffle=[long_epoch], progress=press_once)
    assert 0 < network.counters.rows < len(long_epoch)
    assert network.evaluate(X, y) < before
    assert_allclose(network.forward(X), oracle.forward(network, X), atol=1e-5)
    assert np.isfinite(network.fit(X, y, 1, batch_size=101).history[-1].loss)


def test_ctrl_c_while_helpers_start_leaves_none_at_work(monkeypatch):
    """A helper left behind would read rows that the caller is free to release."""
    started, start = [], workers.start

    def start_then_interrupt(*job):
        started.append(start(*job))
        raise KeyboardInterrupt

    X, y = dense_data(2100)
    network = dense_network(n_threads=2).fit(X, y, 1, batch_size=101)
    monkeypatch.setattr(workers, "start", start_then_interrupt)
    with pytest.raises(KeyboardInterrupt):
        network.fit(X, y, 1, batch_size=101)
    state = [array.copy() for array in network.optimizer_state.arrays]
    wait(started)
    for now, then in zip(network.optimizer_state.arrays, state, strict=True):
        assert_array_equal(now, then)
