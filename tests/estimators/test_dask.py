"""Training and predicting on a cluster of two processes on this computer."""

import os
import signal
import threading
import time

import joblib
import numpy as np
import pytest
from support.large import NOISE, rmse, shrink, sorted_table

import mlpjet
from mlpjet import TabularClassifier, TabularRegressor
from mlpjet.cli import run
from mlpjet.estimators.tabular import recipes
from mlpjet.estimators.tabular.streaming import pieces
from mlpjet.estimators.tabular.streaming.sampling import sample_of

distributed = pytest.importorskip("distributed")
dd = pytest.importorskip("dask.dataframe")
TEST = sorted_table(2_000, seed=1)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def small():
    return sorted_table(400).drop("level")


@pytest.fixture(scope="module")
def local(small):
    return TabularRegressor(random_state=0).fit(small, "y")


@pytest.fixture
def frame(client, monkeypatch):
    """Sorted by the target, and computed by the cluster."""
    monkeypatch.setattr(pieces, "_FEWEST_ON_CLUSTER", 2)
    with client.as_current():
        yield dd.from_pandas(sorted_table(8_000).to_pandas(), npartitions=5)


def test_members_and_the_search_spread_and_give_the_local_model(client, small, monkeypatch):
    monkeypatch.setattr(recipes, "_MOST_VARIATIONS", 3)
    model = TabularRegressor("best", n_threads=1, random_state=0)
    expected = model.fit(small.head(100), "y").predict(TEST)
    with joblib.parallel_config("dask", client=client), distributed.get_task_stream(client) as stream:
        model.fit(small.head(100), "y")
    members = [task for task in stream.data if "train" in str(task["key"])]
    assert len({task["worker"] for task in members}) == 2
    assert len(members) > 3 * 8  # more than the ladder has
    np.testing.assert_array_equal(model.predict(TEST), expected)


def test_the_scheduler_option_with_a_checkpoint(client, small, local, tmp_path):
    small.write_parquet(tmp_path / "t.parquet")
    address, output = client.scheduler.address, tmp_path / "model"
    command = ["train", tmp_path / "t.parquet", "--target", "y", "--scheduler", address, "-o", output]
    for trains in True, False:
        with distributed.get_task_stream(client) as stream:
            assert run([*map(str, command), "--checkpoint", str(tmp_path / "kept")]) == 0
        assert any("train" in str(task["key"]) for task in stream.data) == trains
        np.testing.assert_array_equal(mlpjet.load(output).predict(TEST), local.predict(TEST))


def test_a_large_file_gives_the_local_model(client, tmp_path, monkeypatch):
    shrink(monkeypatch)
    sorted_table(4_000).drop("level").write_csv(tmp_path / "t.csv")
    command = ["train", str(tmp_path / "t.csv"), "--target", "y", "--quality", "fast", "-o"]
    assert run([*command, str(tmp_path / "here")]) == 0
    with distributed.get_task_stream(client) as stream:
        assert run([*command, str(tmp_path / "there"), "--scheduler", client.scheduler.address]) == 0
    assert stream.data
    here, there = (mlpjet.load(tmp_path / name).predict(TEST) for name in ("here", "there"))
    np.testing.assert_array_equal(here, there)


def test_a_sorted_frame_trains_and_predicts_by_partition(client, frame):
    X = frame.drop(columns="level")
    assert len(sample_of(X, "y", None, None, None)[0].rows) < 0.3 * 8_000  # all that comes to this process
    model = TabularRegressor("fast", random_state=0).fit(X, "y")
    in_memory = TabularRegressor("fast", random_state=0).fit(whole := X.compute(), "y")
    assert model.ensembles_[0].n_rows == 8_000
    assert 0.95 * NOISE < rmse(model, TEST) < 1.05 * rmse(in_memory, TEST)

    predicted, bounds = model.predict(X), model.predict_interval(X, coverage=0.8)
    assert (predicted.npartitions, predicted.name, list(bounds.columns)) == (5, "y", ["lower", "upper"])
    assert predicted.compute().index.equals(whole.index)
    np.testing.assert_allclose(predicted.compute(), model.predict(whole), atol=1e-5)
    np.testing.assert_allclose(bounds.compute(), model.predict_interval(whole, 0.8), atol=1e-5)
    assert model.score(X, X["y"]) == pytest.approx(model.score(whole, whole["y"]))


def test_classes_from_a_series_with_empty_partitions(client, frame):
    some = frame[(frame["y"] < -1) | (frame["y"] > 1)]
    model = TabularClassifier("fast", random_state=0).fit(some[["a", "b", "c", "shop"]], some["level"])
    assert model.classes_.tolist() == ["high", "low"]
    assert (model.predict(some) == some["level"]).mean().compute() > 0.95
    assert list(model.predict_proba(some).compute().columns) == ["high", "low"]
    with pytest.raises(ValueError, match="y must be the name of a column, or a Dask series"):
        model.fit(some, np.zeros(3))


def test_a_dask_array_without_a_cluster():
    import dask.array as da

    X = da.from_array(np.random.default_rng(0).normal(size=(600, 2)), chunks=(200, 2))
    model = TabularRegressor("fast", random_state=0).fit(X, X.sum(axis=1))
    assert np.std(model.predict(X).compute() - X.sum(axis=1).compute()) < 0.3


def with_a_worker_killed(client, task_name, fit):
    """Kill one of the cluster's workers while it has such a task. Its nanny starts another."""
    client.wait_for_workers(2)
    pids, killed, done = client.run(os.getpid), [], threading.Event()

    def kill():
        while not killed and not done.is_set():
            for worker, keys in client.processing().items():
                if not killed and any(task_name in str(key) for key in keys):
                    os.kill(pids[worker], signal.SIGKILL)
                    killed.append(worker)
            time.sleep(0.002)

    (killer := threading.Thread(target=kill)).start()
    try:
        return fit()
    finally:
        done.set()
        killer.join()
        assert killed


def test_a_killed_worker_changes_nothing(client, small, local):
    with joblib.parallel_config("dask", client=client):
        model = with_a_worker_killed(
            client, "train", lambda: TabularRegressor(random_state=0).fit(small, "y")
        )
    np.testing.assert_array_equal(model.predict(TEST), local.predict(TEST))


def test_a_killed_worker_changes_nothing_for_a_frame(client, frame):
    def fit():
        return TabularRegressor("fast", random_state=0).fit(frame.drop(columns="level"), "y").predict(TEST)

    expected = fit()
    np.testing.assert_array_equal(with_a_worker_killed(client, "learn", fit), expected)
