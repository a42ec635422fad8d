"""Raw tables go in, and sound predictions come out."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.datasets import load_iris, make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import r2_score

import mlpjet
from mlpjet import TabularClassifier, TabularRegressor


def houses(n_rows, seed):
    rng = np.random.default_rng(seed)
    area, town, garden = rng.uniform(40, 200, n_rows), rng.integers(20, size=n_rows), rng.random(n_rows) < 0.5
    words = ["quiet", "bright", "flat", "near", "park", "old", "roof", "street", "shops", "school"]
    frame = pd.DataFrame(
        {
            "id": np.arange(n_rows),
            "area": [f"{each:,.1f}" for each in area],
            "town": [f"Town {each}" for each in town],
            "agent": [f"A{each}" for each in rng.integers(12, size=n_rows)],
            "heating": pd.Categorical(rng.choice(["gas", "oil", "wood"], n_rows)),
            "built": np.where(rng.random(n_rows) < 0.2, np.nan, rng.integers(1900, 2020, n_rows)),
            "sold": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(900, size=n_rows), "D"),
            "note": [" ".join([*rng.choice(words, 4), "garden" if each else "yard"]) for each in garden],
            "country": "Italy",
            "remarks": np.nan,
        }
    )
    return frame, 2000 * area + 60_000 * (town % 3) + 80_000 * garden + rng.normal(0, 15_000, n_rows)


X, PRICE = houses(800, 0)
NEW, NEW_PRICE = houses(300, 1)


@pytest.fixture(scope="module")
def regressor():
    return TabularRegressor(random_state=0).fit(X, PRICE)


@pytest.fixture(scope="module")
def classifier():
    return TabularClassifier(random_state=0).fit(X, np.where(PRICE > 340_000, " dear ", "cheap"))


def test_prices_are_learned_from_every_kind_of_column(regressor):
    assert regressor.score(NEW, NEW_PRICE) > 0.96
    assert set(list(regressor.importances_)[:3]) == {"area", "town", "note"}
    assert list(regressor.column_types_.values()) == [
        *("ignored", "number", "category", "category", "category"),
        *("number", "date", "text", "ignored", "ignored"),
    ]


def test_it_beats_boosted_trees_on_a_smooth_function():
    inputs, y = make_friedman1(3000, noise=0.5, random_state=0)
    ours, trees = (
        model.fit(inputs[:1500], y[:1500]).score(inputs[1500:], y[1500:])
        for model in (TabularRegressor(random_state=0), HistGradientBoostingRegressor(random_state=0))
    )
    assert ours > trees > 0.9


def test_a_skewed_target_is_predicted_by_its_mean():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 2))
    mean = np.exp(0.7 * x[:, 0])
    y = mean * rng.exponential(size=3000)
    predicted = TabularRegressor(random_state=0).fit(x, y).predict(x)
    trees = HistGradientBoostingRegressor(loss="poisson", random_state=0).fit(x, y).predict(x)
    assert predicted.mean() == pytest.approx(mean.mean(), rel=0.06)  # the median would be 31% lower
    assert r2_score(mean, predicted) > r2_score(mean, trees)


def test_probabilities_are_float64_and_sum_to_one(classifier):
    chances = classifier.predict_proba(NEW)
    assert chances.dtype == np.float64
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-14)
    assert classifier.classes_.tolist() == ["cheap", "dear"]
    assert (classifier.predict(NEW) == classifier.classes_[chances.argmax(axis=1)]).all()
    assert classifier.score(NEW, np.where(NEW_PRICE > 340_000, "dear", "cheap")) > 0.9


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda frame: frame.to_dict("records"),
        lambda frame: frame.to_numpy(),
        lambda frame: frame.astype(str),
        lambda frame: frame[frame.columns[::-1]].assign(extra=1).drop(columns="id"),
    ],
)
def test_every_form_of_a_table_gives_the_same_predictions(regressor, convert):
    np.testing.assert_array_equal(regressor.predict(convert(NEW)), regressor.predict(NEW))


def test_polars_trains_the_same_model_as_pandas(regressor):
    again = TabularRegressor(random_state=0).fit(pl.from_pandas(X.assign(price=PRICE)), "price")
    np.testing.assert_array_equal(again.predict(NEW), regressor.predict(NEW))


def test_one_row_and_no_rows(regressor, classifier):
    for row in NEW.iloc[7].to_dict(), NEW.iloc[[7]], pl.from_pandas(NEW)[7]:
        np.testing.assert_allclose(regressor.predict(row), regressor.predict(NEW)[[7]], rtol=1e-5)
        np.testing.assert_allclose(
            classifier.predict_proba(row), classifier.predict_proba(NEW)[[7]], atol=1e-5
        )
    assert regressor.predict(NEW[:0]).shape == (0,)
    assert classifier.predict_proba(NEW[:0]).shape == (0, 2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "change",
    [
        {"area": np.inf, "built": -1e300},
        {"area": np.nan, "sold": pd.NaT, "note": None},
        {"area": pd.NA, "town": pd.NA},
        {"town": "Atlantis", "agent": "nobody", "heating": "sun", "note": "wholly unknown words"},
        {"heating": pd.Categorical([None] * 5, ["oil"]), "sold": pd.Timestamp("2200-01-01")},
    ],
)
def test_strange_new_values_give_finite_answers(regressor, classifier, change):
    for rows in NEW[:5].assign(**change), NEW[:5].assign(**change)[:1]:
        assert (PRICE.min() <= regressor.predict(rows)).all() and (
            regressor.predict(rows) <= PRICE.max()
        ).all()
        assert np.isfinite(regressor.predict_interval(rows)).all()
        assert np.isfinite(classifier.predict_log_proba(rows)).all()


def test_one_row_follows_edits_and_is_safe_among_threads(regressor):
    model, rows = copy.deepcopy(regressor), NEW[:100].to_dict("records")
    before = regressor.predict(NEW[:100])
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(np.concatenate(list(pool.map(model.predict, rows))), before, rtol=1e-5)
    last = model.ensembles_[0].members[0].layers[-1]
    last.bias = last.bias + 1
    assert model.predict(rows[0]) == pytest.approx(model.predict(NEW[:2])[0], rel=1e-5)
    assert model.predict(rows[0]) > before[0] + 100


def test_an_absent_column_is_named(regressor):
    with pytest.raises(ValueError, match=r"lacks column.*'town'"):
        regressor.predict(NEW.drop(columns="town"))


def test_types_can_be_overridden():
    model = TabularRegressor("fast", column_types={"area": "ignore"}, random_state=0).fit(X, PRICE)
    assert model.column_types_["area"] == "ignored"
    assert model.score(NEW.drop(columns="area"), NEW_PRICE) < 0.5


def test_a_saved_model_predicts_the_same_and_holds_no_rows(regressor, classifier, tmp_path):
    for model in regressor, classifier:
        model.save(tmp_path / "model")
        for twin in mlpjet.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
            np.testing.assert_array_equal(twin.predict(NEW), model.predict(NEW))
            assert (twin.validation_, twin.summaries_) == (model.validation_, model.summaries_)
        content = (tmp_path / "model").read_bytes()
        assert not any(note.encode() in content for note in X["note"][:20])
        assert sum(price.tobytes() in content for price in np.sort(PRICE)[1:-1:20]) == 0


def test_summaries_describe_the_columns(regressor):
    summaries = {summary.name: summary for summary in regressor.summaries_}
    assert summaries["town"].typical in X["town"].mode().tolist()
    assert summaries["built"].typical == pytest.approx(X["built"].median(), abs=1)
    assert summaries["built"].missing == pytest.approx(X["built"].isna().mean())
    assert summaries["built"].whole and 1900 <= summaries["built"].low < summaries["built"].high < 2020


def test_rows_without_a_target_are_dropped_and_counted():
    x, y = load_iris(return_X_y=True)
    with_gaps = TabularClassifier(random_state=0).fit(np.r_[x, x[:9]], [*y.tolist(), *[None] * 9])
    assert with_gaps.ensembles_[0].n_missing == 9
    without = TabularClassifier(random_state=0).fit(x, y)
    np.testing.assert_array_equal(with_gaps.predict_proba(x), without.predict_proba(x))


def test_constants():
    x = np.random.default_rng(0).normal(size=(50, 2))
    assert TabularRegressor().fit(x, np.full(50, 7.5)).predict(x).tolist() == [7.5] * 50
    assert TabularRegressor().fit(np.ones((50, 2)), x[:, 0]).predict(x[:1]) == pytest.approx(x[:, 0].mean())
    chances = TabularClassifier().fit(np.ones((50, 2)), [0] * 40 + [1] * 10).predict_proba(x)
    np.testing.assert_allclose(chances[:, 1], 0.2, atol=0.01)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("factor", "shift"), [(1e200, 0), (1e-200, 0), (1, 1e12)])
def test_the_targets_size_does_not_matter(factor, shift):
    inputs, y = make_friedman1(300, 5, random_state=0)
    predicted = TabularRegressor("fast", random_state=0).fit(inputs, y * factor + shift).predict(inputs)
    assert r2_score(y, (predicted - shift) / factor) > 0.9


def test_a_class_of_one_row_trains_and_a_single_class_is_named():
    x, y = load_iris(return_X_y=True)
    model = TabularClassifier(random_state=0).fit(x, [*y[:-1], 3])
    assert model.predict_proba(x).shape == (150, 4) and model.score(x, y) > 0.9
    with pytest.raises(ValueError, match="only one class, 'setosa'"):
        model.fit(x, ["setosa"] * 150)


def test_rare_positives_are_found():
    x = np.random.default_rng(0).normal(size=(6000, 5))
    y = x[:, 0] + x[:, 1] > 2.9
    flagged = TabularClassifier(random_state=0).fit(x[:2000], y[:2000]).predict(x[2000:])
    assert flagged[y[2000:]].mean() > 0.7 and y[2000:][flagged].mean() > 0.7


def test_several_targets():
    both = X.assign(price=PRICE, half=np.where(X.index < 50, np.nan, PRICE / 2))
    model = TabularRegressor("fast", random_state=0).fit(both, ["price", "half"])
    assert model.score(NEW, np.c_[NEW_PRICE, NEW_PRICE / 2]) > 0.95
    assert model.predict_interval(NEW).shape == (300, 2, 2)
    assert [ensemble.n_missing for ensemble in model.ensembles_] == [0, 50]

    labels = pd.DataFrame({"dear": PRICE > 340_000, "band": pd.qcut(PRICE, 3, ["low", "mid", "top"])})
    model = TabularClassifier("fast", random_state=0).fit(X, labels)
    assert [chances.shape for chances in model.predict_proba(X)] == [(800, 2), (800, 3)]
    assert ((model.predict(X) == labels.to_numpy()).mean(axis=0) > 0.9).all()


@pytest.mark.filterwarnings("ignore::mlpjet.estimators.tabular.LeakWarning")
def test_weights():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(1500, 2)), rng.random(1500) < 0.1
    for model, weights in [
        (TabularClassifier("fast", class_weight="balanced", random_state=0), None),
        (TabularClassifier("fast", class_weight={True: 9}, random_state=0), None),
        (TabularClassifier("fast", random_state=0), np.where(y, 9, 1)),
    ]:
        assert model.fit(x, y, weights).predict_proba(x)[:, 1].mean() == pytest.approx(0.5, abs=0.08)
    model = TabularRegressor("fast", random_state=0).fit(x, x[:, 0] + 100 * y, sample_weight=~y)
    assert model.score(x, x[:, 0]) > 0.98


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({"quality": "great"}, {}, "quality must be one of fast, default, best"),
        ({"time_limit": -1}, {}, "time_limit must be"),
        ({"class_weight": {"gaz": 2}}, {}, "class_weight names 'gaz'"),
        ({"class_weight": {"gas": -2}}, {}, "not negative"),
        ({}, {"y": "heatin"}, "Did you mean 'heating'"),
        ({}, {"y": PRICE}, "continuous.*TabularRegressor"),
        ({}, {"y": [0, 1]}, "X has 800 rows, but y has 2"),
        ({}, {"sample_weight": -np.ones(800)}, "must not be negative, but holds -1"),
        ({}, {"groups": "country"}, "at least two groups"),
        ({}, {"times": "town"}, "dates or numbers"),
        ({}, {"times": "built"}, "Every row needs a time"),
        ({}, {"times": "sold", "groups": "town"}, "both were given"),
    ],
)
def test_bad_arguments_are_explained(settings, arguments, message):
    with pytest.raises(ValueError, match=message):
        TabularClassifier(**settings).fit(X, **{"y": "heating"} | arguments)
