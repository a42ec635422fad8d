"""The scikit-learn contract, and the promises about threads, time and quality."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_friedman1
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from mlpjet import TabularClassifier, TabularRegressor
from mlpjet.estimators.tabular import folds


@pytest.mark.filterwarnings("ignore::mlpjet.estimators.tabular.LeakWarning")
@parametrize_with_checks(
    [TabularClassifier("fast"), TabularRegressor("fast")],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "copies of a row land in different folds"
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_pipelines_and_searches():
    pipeline = make_pipeline(StandardScaler(), TabularClassifier(random_state=0))
    search = GridSearchCV(pipeline, {"tabularclassifier__quality": ["fast", "default"]}, cv=2)
    assert search.fit(*load_iris(return_X_y=True)).best_score_ > 0.92


def coded_table(n_rows):
    inputs, y = make_friedman1(n_rows, 5, random_state=0)
    return pd.DataFrame(inputs).assign(shop=pd.Categorical(np.arange(n_rows) % 12)), y


def test_the_model_depends_on_the_seed_alone():
    X, y = coded_table(300)

    def predictions(**settings):
        return TabularRegressor("fast", **{"random_state": 0} | settings).fit(X, y).predict(X)

    expected = predictions(n_threads=1)
    np.testing.assert_array_equal(predictions(n_threads=3), expected)
    np.testing.assert_array_equal(predictions(time_limit=3600), expected)
    with joblib.parallel_config("loky"):
        np.testing.assert_array_equal(predictions(n_threads=2), expected)
    assert not np.array_equal(predictions(random_state=1), expected)


def test_a_time_limit_cuts_training_short_and_leaves_a_model():
    X, y = coded_table(3000)
    full = TabularRegressor(random_state=0).fit(X, y)
    hurried = TabularRegressor(random_state=0, time_limit=0).fit(X, y)
    assert np.isfinite(hurried.predict(X)).all()
    assert hurried.validation_.scores["rmse"] > full.validation_.scores["rmse"]


def test_better_quality_gives_a_lower_error():
    inputs, y = make_friedman1(2400, 5, random_state=0)
    fast, best = (
        1 - TabularRegressor(quality, random_state=0).fit(inputs[:400], y[:400]).score(inputs[400:], y[400:])
        for quality in ("fast", "best")
    )
    assert best < 0.8 * fast


def test_a_very_large_table_has_one_split(monkeypatch):
    monkeypatch.setattr(folds, "_MOST_ROWS_FOR_FOLDS", 1000)
    X, y = coded_table(1600)
    model = TabularRegressor("fast", random_state=0).fit(X, y)
    assert (model.validation_.method, model.validation_.n_rows) == ("held out", 200)
    assert model.validation_.scores["r2"] > 0.95 and model.score(X, y) > 0.95


def test_progress_goes_to_standard_error(capsys):
    TabularRegressor("fast", verbose=True).fit(*coded_table(100))
    printed = capsys.readouterr()
    assert "100%" in printed.err and not printed.out
