"""`compare`, from Python and from the command line."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostRegressor

import mlpjet
from mlpjet.cli import run
from mlpjet.columns import Schema
from mlpjet.comparison.methods import Method, classifiers
from mlpjet.comparison.preparation import code_matrix, scaled_matrix
from mlpjet.comparison.trials import Fold, Trial

QUICK = {"folds": 2, "quality": "fast", "time_limit": 600}
FOR_BOTH = {"mlpjet", "constant guess", "support vector machine", "support vector machine (gradient descent)"}
FOR_BOTH |= {"CART decision tree", "k-nearest neighbours", "bagged trees", "random forest", "AdaBoost"}
FOR_BOTH |= {"gradient boosting"}


def by_name(ranking):
    return {entry["model"]: entry for entry in ranking}


def messy(n_rows):
    rng = np.random.default_rng(0)
    size, city, good = rng.normal(size=n_rows), rng.integers(3, size=n_rows), rng.integers(2, size=n_rows)
    return pl.DataFrame(
        {
            "size": np.where(np.arange(n_rows) % 25 == 0, np.nan, size * 1e6),
            "city": np.array(["Rome", "Oslo", "Lima"])[city],
            "shop": [f"s{each}" for each in rng.integers(40, size=n_rows)],
            "sold": np.datetime64("2024-01-01") + rng.integers(700, size=n_rows),
            "review": [f"this flat number {at} is {('bad', 'good')[each]}" for at, each in enumerate(good)],
            "price": 3e5 + 5e4 * (size + 2 * (city == 1) + 2 * good + rng.normal(0, 0.2, n_rows)),
        },
        nan_to_null=True,
    )


def test_the_command_ranks_every_classifier_on_iris(tmp_path, capsys):
    iris = load_iris()
    frame = pl.DataFrame(iris.data * (1, 1000, 1, 0.001)).with_columns(kind=iris.target_names[iris.target])
    frame.write_csv(tmp_path / "iris.csv")
    options = "--target kind --json --folds 2 --quality fast --time-limit 600"
    assert run(["compare", str(tmp_path / "iris.csv"), *options.split()]) == 0
    ranking = json.loads(capsys.readouterr().out)
    own = {"logistic regression", "logistic regression (gradient descent)", "linear discriminant analysis"}
    own |= {"categorical naive Bayes", "Gaussian naive Bayes", "learning vector quantization"}
    assert set(by_name(ranking)) == FOR_BOTH | own
    *learners, guess = scores = [entry["score"] for entry in ranking]
    assert scores == sorted(scores, reverse=True)
    assert min(learners) > 0.8
    assert guess == pytest.approx(1 / 3)
    for entry in ranking:
        assert entry["seconds"] > 0
        assert entry["score"] == pytest.approx(np.mean(entry["scores"]))
        assert entry["spread"] == pytest.approx(np.std(entry["scores"], ddof=1))
        assert (entry["rows"], entry["limited"], entry["metric"]) == (75, False, "accuracy")


def test_regression_on_a_raw_table_survives_a_failing_method(monkeypatch):
    def fail(*_):
        raise RuntimeError("out of luck")

    monkeypatch.setattr(AdaBoostRegressor, "fit", fail)
    frame = messy(500).with_columns(price=pl.when(pl.int_range(500) >= 2).then("price"))
    with pytest.warns(UserWarning, match="Left out 2 row"):
        ranking = mlpjet.compare(frame, "price", **QUICK)
    entries = by_name(ranking)
    assert set(entries) == FOR_BOTH | {"linear regression", "linear regression (gradient descent)"}
    assert (ranking[-1]["model"], ranking[-1]["score"]) == ("AdaBoost", None)
    assert "failed: out of luck" in str(ranking)
    # Reaching this needs the number, the category and the text.
    assert min(entries[name]["score"] for name in entries if "regression" in name or name == "mlpjet") > 0.8
    assert ranking[-2]["model"] == "constant guess"
    assert -0.1 < ranking[-2]["score"] <= 0


def test_the_time_limit_cuts_rows_and_says_so():
    X = np.random.default_rng(0).normal(size=(4200, 2))
    y = np.r_[2, 2, X[2:].sum(axis=1) > 0]
    ranking = mlpjet.compare(X, y, folds=2, quality="fast", time_limit=1e-6)
    for entry in ranking:
        assert entry["limited"]
        assert entry["score"] is not None
        assert entry["rows"] == (2100 if entry["model"] == "mlpjet" else 1000)
    assert "trained on 1,000 of 2,100 rows" in str(ranking)
    assert "with only 4 trees" in by_name(ranking)["gradient boosting"]["note"]


def test_a_fold_that_overran_leaves_the_next_fewer_rows():
    X = np.random.default_rng(0).normal(size=(9000, 1))
    fold = Fold(Schema.infer(X).used, [X[:, 0]], {}, (X[:, 0] > 0).astype(int), 8000, 2.0, 1, 0)
    method = Method("guess", DummyClassifier(), growth=1)
    rows = [fold.try_classical(method, Trial(0, 0, 8000, False, cost)).rows for cost in (2.2, 8.0)]
    assert rows == [8000, 2000]


def test_rare_flags_do_not_sink_gaussian_naive_bayes():
    rng = np.random.default_rng(0)
    y = (rng.random(4000) < 0.01).astype(int)
    X = np.c_[rng.normal(y), rng.random((4000, 60)) < 0.02]
    (model,) = (each.estimator for each in classifiers(2000) if each.name == "Gaussian naive Bayes")
    assert model.fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.98  # with little smoothing, far less


@pytest.mark.filterwarnings("ignore:.*gives the target")
def test_groups_stay_together_so_that_no_twin_row_gives_the_answer_away():
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(60), 3)
    X, y = rng.normal(size=(60, 3))[person], rng.normal(size=60)[person]
    assert max(entry["score"] for entry in mlpjet.compare(X, y, groups=person, **QUICK)) < 0.2


def test_preparation_learns_nothing_from_test_rows_nor_from_a_rows_own_target():
    frame = messy(300).drop("price")
    schema, y = Schema.infer(frame), np.random.default_rng(1).normal(size=200)
    wild = frame.with_columns(size=pl.when(pl.int_range(300) < 200).then("size").otherwise(np.inf))[:210]
    for build, known in (scaled_matrix, y), (code_matrix, 200):
        first, second = (build(schema.used, schema.read(each), known) for each in (frame, wild))
        np.testing.assert_array_equal(first[:200], second[:200])
        assert np.isfinite(second).all()
    codes = {"code": [f"c{at // 2}" for at in range(300)]}
    schema = Schema.infer(codes, {"code": "category"})
    means = scaled_matrix(schema.used, schema.read(codes), y)[:200, -1]
    assert abs(np.corrcoef(means, y)[0, 1]) < 0.25  # with its own target in the mean, 0.7


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": "prize"}, "Did you mean 'price'"),
        ({"y": [1.5, 2.5]}, "inconsistent"),
        ({"folds": 1}, "folds"),
        ({"folds": 30}, "at least 60 rows"),
        ({"groups": "city"}, "at least 5 groups"),
        ({"time_limit": 0}, "time_limit"),
        ({"quality": "great"}, "quality"),
        ({"n_threads": 0.5}, "n_threads"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mlpjet.compare(messy(40), **{"y": "price"} | change)
