"""Editing `coefs_` and `intercepts_`, and keeping a model: pickle, joblib and model files."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone, config_context
from sklearn.exceptions import NotFittedError

import mlpjet
from mlpjet import MLPClassifier, MLPRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X = np.random.default_rng(3).standard_normal((120, 4))
AMOUNTS, NAMES = X[:, 0] * X[:, 1], np.array(["a", "b", "c"])[X[:, :3].argmax(axis=1)]


@pytest.fixture
def model():
    fitted = MLPRegressor(hidden_layer_sizes=(6, 5), max_iter=3, batch_size=32, random_state=0).fit(
        X, AMOUNTS
    )
    for rows in X[:1], X:
        fitted.predict(rows)  # leaves plans behind, which must not outlive an edit
    return fitted


def by_hand(model, rows):
    for weights, bias in zip(model.coefs_[:-1], model.intercepts_, strict=False):
        rows = np.maximum(rows @ np.asarray(weights) + bias, 0)
    return np.squeeze(rows @ np.asarray(model.coefs_[-1]) + model.intercepts_[-1], axis=1)


def zero_in_place(model):
    model.coefs_[0][abs(model.coefs_[0]) < 0.3] = 0


def replace_one(model):
    model.intercepts_[1] = model.intercepts_[1] + 1


def replace_all_with_lists(model):
    model.coefs_ = tuple((2 * each).tolist() for each in model.coefs_)


def prune_neurons(model):
    model.coefs_[:2] = model.coefs_[0][:, ::2], model.coefs_[1][::2]
    model.intercepts_[0] = model.intercepts_[0][::2]


def drop_a_layer(model):
    model.coefs_[1:] = [model.coefs_[1] @ model.coefs_[2]]
    del model.intercepts_[1]


@pytest.mark.parametrize(
    "edit", [zero_in_place, replace_one, replace_all_with_lists, prune_neurons, drop_a_layer]
)
def test_the_model_and_its_file_follow_an_edit(model, edit, tmp_path):
    before = model.predict(X)
    edit(model)
    wanted = by_hand(model, X)
    assert not np.allclose(wanted, before)
    model.save(tmp_path / "model")
    for each in model, mlpjet.load(tmp_path / "model"):
        assert_allclose(each.predict(X), wanted)
        assert_allclose(each.predict(X[:1]), wanted[:1])
        assert each.n_layers_ == len(each.coefs_) + 1
        assert all(a is b for a, b in zip(each.coefs_, each.current_network().weights, strict=True))
        each.partial_fit(X, AMOUNTS)
        assert not np.allclose(each.predict(X), wanted)
        assert_allclose(each.predict(X), by_hand(each, X))


def test_replacing_weights_by_equal_ones_keeps_the_optimizers_state(model):
    untouched = copy.deepcopy(model)
    model.coefs_ = [each.copy() for each in model.coefs_]
    assert_array_equal(model.partial_fit(X, AMOUNTS).coefs_[0], untouched.partial_fit(X, AMOUNTS).coefs_[0])


def test_shapes_that_do_not_fit_are_named(model):
    model.coefs_[0] = model.coefs_[0][:, :3]
    with pytest.raises(ValueError, match=r"\(4, 3\), \(6, 5\)"):
        model.predict(X)


def test_pruning_an_input_changes_the_expected_width(model):
    model.coefs_[0] = model.coefs_[0][:3]
    assert_allclose(model.predict(X[:, :3]), by_hand(model, X[:, :3]))
    with pytest.raises(ValueError, match="expecting 3 features"):
        model.predict(X)


def test_a_model_can_be_put_together_by_hand(model):
    built = MLPRegressor(hidden_layer_sizes=(6, 5))
    built.coefs_, built.intercepts_, built.out_activation_ = model.coefs_, model.intercepts_, "identity"
    assert_array_equal(built.predict(X), model.predict(X))
    assert built.partial_fit(X, AMOUNTS).t_ == 120


def test_an_identity_output_gives_the_logits():
    model = MLPClassifier(max_iter=2).fit(X, NAMES)
    logits = model.hidden_features(X) @ model.coefs_[1] + model.intercepts_[1]
    model.out_activation_ = "identity"
    assert_allclose(model.predict_proba(X), logits)


def test_a_new_fit_leaves_the_old_arrays_alone(model):
    held, values = model.coefs_[0], model.coefs_[0].copy()
    model.fit(X, -AMOUNTS)
    assert_array_equal(held, values)


def through_joblib(model, path, **options):
    joblib.dump(model, path)
    return joblib.load(path, **options)


def through_file(model, path):
    model.save(path, optimizer=True)
    return mlpjet.load(path)


@pytest.mark.parametrize(
    "round_trip",
    [
        lambda model, _: pickle.loads(pickle.dumps(model)),
        through_joblib,
        lambda model, path: through_joblib(model, path, mmap_mode="r"),
        through_file,
    ],
    ids=["pickle", "joblib", "read-only", "file"],
)
@pytest.mark.parametrize(
    "options",
    [
        {"dropout": 0.3, "class_weight": {"a": 2}, "random_state": 0},
        {"solver": "sgd", "learning_rate": "invscaling", "random_state": np.random.RandomState(0)},
    ],
    ids=["adam", "sgd"],
)
def test_training_resumes_exactly(round_trip, options, tmp_path):
    frame = pd.DataFrame(X, columns=list("wxyz"))
    model = MLPClassifier(np.array([6, 5]), max_iter=3, batch_size=32, **options).fit(frame, NAMES)
    restored = round_trip(model, tmp_path / "model")
    assert {
        name: getattr(clone(restored), name) for name in options if name != "random_state"
    }.items() <= options.items()
    assert_array_equal(restored.feature_names_in_, model.feature_names_in_, strict=True)
    for each in model, restored:
        each.partial_fit(frame, NAMES).partial_fit(frame, NAMES)
    assert_array_equal(restored.predict(frame), model.predict(frame), strict=True)
    assert restored.loss_curve_ == model.loss_curve_
    assert_array_equal(restored.coefs_[0], model.coefs_[0])


def test_a_file_holds_no_functions_and_no_routing(tmp_path):
    model = MLPRegressor(max_iter=2, early_stopping=True, callbacks=[print], scoring=lambda *_: 0.5)
    with config_context(enable_metadata_routing=True):
        model.set_fit_request(sample_weight=True)
    loaded = through_file(model.fit(X, AMOUNTS), tmp_path / "model")
    assert (loaded.callbacks, loaded.scoring, model.callbacks) == (None, None, [print])
    assert loaded.validation_scores_ == [0.5, 0.5]


def test_an_unfitted_model_says_so(tmp_path):
    model = MLPClassifier()
    for use in (
        model.current_network,
        lambda: model.hidden_features(X),
        lambda: model.save(tmp_path / "model"),
    ):
        with pytest.raises(NotFittedError):
            use()


def test_threads_can_share_a_model(model):
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda row: model.predict(row[None])[0], np.tile(X, (5, 1))))
    assert_allclose(answers, np.tile(by_hand(model, X), 5))
