"""Held-out scores, intervals, importances and warnings tell the truth."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.inspection import permutation_importance
from sklearn.metrics import log_loss, root_mean_squared_error

from mlpjet import TabularClassifier, TabularRegressor
from mlpjet.estimators.tabular import LeakWarning
from mlpjet.estimators.tabular.folds import deal_rows
from mlpjet.estimators.tabular.intervals import Intervals


def noisy_line(n_rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["strong", "weak", "noise"])
    return frame, 3 * frame["strong"] + frame["weak"] + rng.normal(size=n_rows) * np.exp(
        0.4 * frame["strong"]
    )


@pytest.fixture(scope="module")
def line_model():
    return TabularRegressor(random_state=0).fit(*noisy_line(3000, 0))


def test_the_held_out_score_foretells_the_score_on_new_rows(line_model):
    X, y = noisy_line(5000, 1)
    validation = line_model.validation_
    assert validation.scores["rmse"] == pytest.approx(
        root_mean_squared_error(y, line_model.predict(X)), rel=0.07
    )
    assert validation.baseline["rmse"] == pytest.approx(noisy_line(3000, 0)[1].std(ddof=0))
    assert validation.n_rows == 3000 and "always guessing the mean" in str(validation)


def test_intervals_cover_what_they_promise_and_widen_with_the_noise(line_model):
    X, y = noisy_line(5000, 1)
    for coverage in 0.5, 0.9:
        low, high = line_model.predict_interval(X, coverage).T
        assert ((low <= y) & (y <= high)).mean() == pytest.approx(coverage, abs=0.03)
    assert (high - low)[X["strong"] > 1].mean() > 2 * (high - low)[X["strong"] < -1].mean()
    with pytest.raises(ValueError, match="between 0 and 1"):
        line_model.predict_interval(X, 90)


def test_an_interval_takes_the_conformal_rank():
    intervals = Intervals.fit(np.zeros(19), -np.arange(1.0, 20))
    np.testing.assert_allclose(intervals.around(np.zeros(1), 0.9), [[-18, 18]])
    with pytest.raises(ValueError, match=r"at most 0\.95"):
        intervals.around(np.zeros(1), 0.99)


def test_importances_match_scikit_learns_on_new_rows(line_model):
    scoring = "neg_root_mean_squared_error"
    oracle = permutation_importance(
        line_model, *noisy_line(2000, 1), scoring=scoring, n_repeats=1, random_state=0
    )
    np.testing.assert_allclose(line_model.feature_importances_, oracle.importances_mean, rtol=0.15, atol=0.03)


def test_probabilities_are_calibrated():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(8000, 4))
    truth = 1 / (1 + np.exp(-2 * x[:, 0] - x[:, 1]))
    y = rng.random(8000) < truth
    chances = TabularClassifier(random_state=0).fit(x[:2000], y[:2000]).predict_proba(x[2000:])
    assert log_loss(y[2000:], chances) < 1.02 * log_loss(y[2000:], truth[2000:])


def many_levels(rng, n_rows):
    return pd.DataFrame({name: pd.Categorical(rng.integers(n_rows // 3, size=n_rows)) for name in "abc"})


@pytest.mark.parametrize("quality", ["default", "best"])
def test_noise_is_not_reported_as_skill(quality):
    rng = np.random.default_rng(0)
    validation = (
        TabularClassifier(quality, random_state=0)
        .fit(many_levels(rng, 600), rng.random(600) < 0.5)
        .validation_
    )
    assert validation.scores["log_loss"] > 0.99 * validation.baseline["log_loss"]


def test_a_member_learns_nothing_from_the_rows_that_check_it():
    rng = np.random.default_rng(0)
    X, y, groups = many_levels(rng, 600), rng.normal(size=600), np.arange(600) % 2
    changed = np.where(groups == 0, y, rng.normal(size=600))

    def learned(target):
        members = TabularRegressor("fast", random_state=0).fit(X, target, groups=groups).ensembles_[0].members
        return [member.weights[0] for member in members[:2]]

    same = [np.allclose(a, b, atol=1e-3) for a, b in zip(learned(y), learned(changed), strict=True)]
    assert sorted(same) == [False, True]


def test_groups_are_held_out_whole():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(60), 12)
    X, y = rng.normal(size=(60, 8))[patient] + rng.normal(0, 0.01, (720, 8)), rng.normal(size=60)[patient]
    model = TabularRegressor("fast", random_state=0)
    assert model.fit(X, y).validation_.scores["r2"] > 0.8
    assert model.fit(X, y, groups=patient).validation_.scores["r2"] < 0.2


def test_the_latest_rows_are_held_out_and_then_learned():
    rng = np.random.default_rng(0)
    day = rng.permutation(800)
    X = pd.DataFrame(
        {"day": pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D"), "x": rng.normal(size=800)}
    )
    y = X["x"] + 10 * (day >= 700)
    model = TabularRegressor("fast", random_state=0).fit(X, y, times="day")
    assert model.validation_.n_rows == 100
    assert model.validation_.scores["rmse"] == pytest.approx(10, abs=1)
    assert root_mean_squared_error(y[day > 720], model.predict(X[day > 720])) < 1


@given(st.lists(st.integers(0, 30), min_size=2, max_size=200).filter(lambda keys: len(set(keys)) > 1))
def test_folds_split_no_group_and_learn_nothing_from_the_future(keys):
    keys = np.array(keys)
    by_group, by_time = deal_rows(keys, 1, keys, None, 0), deal_rows(keys, 1, None, keys, 0)
    for folds in by_group, by_time:
        assert len(set(zip(keys, folds.blocks, strict=True))) == len(set(keys))
        assert all(0 < (folds.blocks == block).sum() < len(keys) for block in folds.held)
    held = by_time.blocks == by_time.held[0]
    assert keys[held].min() > keys[~held].max()


def test_a_column_that_gives_the_target_away_is_named():
    X, y = noisy_line(400, 0)
    with pytest.warns(LeakWarning, match="'tax' alone gives the target 'y' away"):
        assert TabularRegressor("fast").fit(X.assign(tax=np.exp(y)), y).ensembles_[0].leaks == ("tax",)
    with pytest.warns(LeakWarning, match="'refund'"):
        TabularClassifier("fast").fit(X.assign(refund=np.where(y > 2, 5.0, np.nan)), y > 2)


def test_a_copy_of_a_rare_target_is_a_leak():
    rng = np.random.default_rng(0)
    y = np.arange(9000) % 400 == 0
    with pytest.warns(LeakWarning, match="'copy'"):
        TabularClassifier("fast", time_limit=0).fit({"x": rng.normal(size=9000), "copy": y}, y)


@pytest.mark.filterwarnings("error")
def test_columns_that_describe_a_group_are_no_leak():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(60), 8)
    model = TabularRegressor("fast").fit(
        rng.normal(size=(60, 3))[groups], rng.normal(size=60)[groups], groups=groups
    )
    assert model.ensembles_[0].leaks == ()


def test_weights_count_in_intervals_and_are_named_in_the_report():
    rng, bad = np.random.default_rng(0), np.arange(1000) % 2 == 0
    x = rng.normal(size=1000)
    y = x + rng.normal(size=1000) * np.where(bad, 10, 0.1)
    model = TabularRegressor("fast", random_state=0).fit({"x": x}, y, np.where(bad, 1e-6, 1))
    np.testing.assert_allclose(model.predict_interval({"x": 0.0}), [[-0.165, 0.165]], atol=0.06)
    assert "weighted" in str(model.validation_)


def test_a_tiny_table_is_scored_whole_and_a_constant_has_no_r2():
    x = np.random.default_rng(0).normal(size=(15, 1))
    assert TabularRegressor("fast").fit(x, 2 * x[:, 0]).validation_.n_rows == 15
    assert TabularRegressor("fast").fit(x, np.ones(15)).validation_.scores == {"rmse": 0, "mae": 0}


def test_a_merely_strong_column_is_no_leak():
    with warnings.catch_warnings(action="error"):
        model = TabularClassifier("fast", random_state=0).fit(*load_iris(return_X_y=True, as_frame=True))
    assert next(iter(model.importances_)).startswith("petal")
