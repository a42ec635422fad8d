"""What the estimators add to scikit-learn's."""

import time

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import erf, expit
from sklearn import config_context, metrics
from sklearn.linear_model import QuantileRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import compute_sample_weight

import mlpjet
from mlpjet import MLPClassifier, MLPRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(1)
X, X_VAL = RNG.standard_normal((2, 400, 5))
AMOUNTS, AMOUNTS_VAL = (rows[:, 0] - rows[:, 1] + 0.5 * RNG.standard_normal(400) for rows in (X, X_VAL))
Y, Y_VAL = (np.where(amounts > 1.5, "rare", "usual") for amounts in (AMOUNTS, AMOUNTS_VAL))
QUICK = {"hidden_layer_sizes": (8, 6), "max_iter": 10, "random_state": 0, "learning_rate_init": 0.01}


def classifier(**options):
    return MLPClassifier(**QUICK | options)


def regressor(**options):
    return MLPRegressor(**QUICK | options)


def test_weights_do_not_depend_on_n_threads():
    models = [
        classifier(hidden_layer_sizes=(200, 100), max_iter=2, n_threads=n).fit(X, Y) for n in (1, 3, -1)
    ]
    assert [model.network_.n_threads for model in models] == [1, 3, -1]
    for model in models[1:]:
        assert_array_equal(model.coefs_[1], models[0].coefs_[1])


def test_precision_is_that_of_training_and_not_of_the_results():
    narrow, wide = (regressor(precision=each).fit(X, AMOUNTS).coefs_[0] for each in ("float32", "float64"))
    assert narrow.dtype == wide.dtype == np.float64
    assert (narrow == narrow.astype("float32")).all()
    assert not (wide == wide.astype("float32")).any()


def test_dropout_acts_in_training_only_and_follows_the_seed():
    plain, first, second = (regressor(dropout=rate).fit(X, AMOUNTS) for rate in (0, 0.4, [0.4, 0.4]))
    assert first.loss_ > plain.loss_
    assert_array_equal(first.coefs_[0], second.coefs_[0])
    hidden = X
    for weights, bias in zip(first.coefs_[:2], first.intercepts_, strict=False):
        hidden = np.maximum(hidden @ weights + bias, 0)
    assert_allclose(first.predict(X), hidden @ first.coefs_[2][:, 0] + first.intercepts_[2])
    assert_allclose(first.hidden_features(X), hidden, atol=1e-12)


def test_dropout_can_be_changed_between_calls():
    model = regressor().partial_fit(X, AMOUNTS).set_params(dropout=(0, 0.5)).partial_fit(X, AMOUNTS)
    assert [getattr(layer, "rate", None) for layer in model.network_.layers] == [None, None, 0.5, None]


@pytest.mark.parametrize("early_stopping", [False, True])
@pytest.mark.parametrize("class_weight", ["balanced", {"rare": 4.0}])
def test_class_weight_equals_the_sample_weights_it_stands_for(class_weight, early_stopping):
    weighted = classifier(class_weight=class_weight, early_stopping=early_stopping).fit(X, Y)
    wanted = classifier(early_stopping=early_stopping).fit(X, Y, compute_sample_weight(class_weight, Y))
    assert_allclose(weighted.predict_proba(X), wanted.predict_proba(X), atol=1e-6)


def test_class_weight_multiplies_sample_weight():
    weights = RNG.uniform(1, 2, len(X))
    weighted = classifier(class_weight={"rare": 3}).partial_fit(X, Y, weights, classes=["usual", "rare"])
    wanted = classifier(max_iter=1).fit(X, Y, weights * np.where(Y == "rare", 3, 1))
    assert_allclose(weighted.coefs_[0], wanted.coefs_[0], atol=1e-6)


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("leaky_relu", lambda z: np.where(z > 0, z, z / 100)),
        ("silu", lambda z: z * expit(z)),
        ("gelu", lambda z: z * (1 + erf(z / np.sqrt(2))) / 2),
        ("softsign", lambda z: z / (1 + abs(z))),
    ],
)
def test_further_activations(name, function, own_activations):
    mlpjet.register_activation("softsign", lambda z: z / (1 + abs(z)), lambda z, y: (1 - abs(y)) ** 2)
    model = regressor(activation=name, max_iter=40).fit(X, AMOUNTS)
    wanted = function(X @ model.coefs_[0] + model.intercepts_[0])
    assert_allclose(model.hidden_features(X, layer=0), wanted, atol=1e-6)
    assert model.score(X_VAL, AMOUNTS_VAL) > 0.8


def test_quantile_loss_finds_the_linear_programs_answer():
    model = regressor(loss="quantile", quantile=0.9, hidden_layer_sizes=(), max_iter=400, tol=0).fit(
        X, AMOUNTS
    )
    exact = QuantileRegressor(quantile=0.9, alpha=0).fit(X, AMOUNTS)
    assert_allclose(model.coefs_[0][:, 0], exact.coef_, atol=0.06)
    assert model.loss_ == pytest.approx(metrics.mean_pinball_loss(AMOUNTS, exact.predict(X), alpha=0.9), 0.03)


def test_huber_loss_shrugs_off_outliers():
    spoiled = AMOUNTS + 100 * (np.arange(400) % 20 == 0)
    options = {"hidden_layer_sizes": (), "solver": "lbfgs", "max_iter": 50}
    squared, huber, wide = (
        regressor(**options, **each).fit(X, spoiled)
        for each in ({}, {"loss": "huber"}, {"loss": "huber", "delta": 1000})
    )
    assert squared.score(X_VAL, AMOUNTS_VAL) < 0 < 0.8 < huber.score(X_VAL, AMOUNTS_VAL)
    assert_allclose(wide.coefs_[0], squared.coefs_[0])


def test_adamw_is_adam_and_a_decay():
    one_step = {"max_iter": 1, "batch_size": 400, "precision": "float64"}
    start = regressor(**one_step, learning_rate_init=1e-300).fit(X, AMOUNTS).coefs_[0]
    adam = regressor(**one_step).fit(X, AMOUNTS).coefs_[0]
    adamw = regressor(**one_step, solver="adamw", weight_decay=2).fit(X, AMOUNTS).coefs_[0]
    assert_allclose(adamw, adam - 0.01 * 2 * start)


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_a_validation_set_gives_a_curve_and_leaves_training_alone(solver):
    weights = RNG.uniform(0, 2, 400)
    model = classifier(solver=solver).fit(X, Y, X_val=X_VAL, y_val=Y_VAL, sample_weight_val=weights)
    assert_array_equal(model.coefs_[0], classifier(solver=solver).fit(X, Y).coefs_[0])
    assert len(model.validation_loss_curve_) == len(model.loss_curve_) == 10
    wanted = metrics.log_loss(Y_VAL, model.predict_proba(X_VAL), sample_weight=weights)
    assert model.validation_loss_curve_[-1] == pytest.approx(wanted)
    assert model.validation_scores_ is None


def test_partial_fit_extends_the_validation_curve():
    model = regressor()
    for _ in range(3):
        model.partial_fit(X, AMOUNTS, X_val=X_VAL, y_val=AMOUNTS_VAL)
    assert len(model.validation_loss_curve_) == 3
    assert model.validation_loss_curve_[-1] == pytest.approx(
        np.mean((model.predict(X_VAL) - AMOUNTS_VAL) ** 2) / 2
    )


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
@pytest.mark.parametrize(
    ("scoring", "scorer"),
    [
        (None, "accuracy"),
        ("loss", "neg_log_loss"),
        ("roc_auc", "roc_auc"),
        (metrics.get_scorer("balanced_accuracy"), "balanced_accuracy"),
    ],
)
def test_early_stopping_keeps_the_best_epoch_on_ones_own_rows(scoring, scorer, solver):
    model = classifier(early_stopping=True, scoring=scoring, solver=solver, max_iter=300, n_iter_no_change=5)
    model.fit(X, Y, X_val=X_VAL, y_val=Y_VAL)
    assert model.n_iter_ < 300
    assert model.t_ == (400 * model.n_iter_ if solver == "adam" else 0)
    assert model.best_validation_score_ == max(model.validation_scores_)
    assert model.best_validation_score_ == pytest.approx(metrics.get_scorer(scorer)(model, X_VAL, Y_VAL))


def test_stopping_on_the_loss_finds_a_rare_class():
    rows = RNG.standard_normal((2000, 5))
    rare = rows[:, 0] > 2.05
    flagged = [
        MLPClassifier(early_stopping=True, scoring=scoring, random_state=0)
        .fit(rows, rare)
        .predict(rows)
        .sum()
        for scoring in (None, "loss")
    ]
    assert flagged[0] < 0.2 * rare.sum() < 0.8 * rare.sum() < flagged[1]


def test_quantile_loss_stops_on_itself():
    model = regressor(loss="quantile", quantile=0.9, early_stopping=True).fit(X, AMOUNTS)
    assert model.validation_scores_ == [-loss for loss in model.validation_loss_curve_]


@pytest.mark.filterwarnings("error:X does not have valid feature names")
def test_a_scorer_gets_named_columns_and_the_labels_as_given():
    frame, seen = pd.DataFrame(X, columns=list("abcde")), []

    def scorer(model, rows, y):
        seen.append((list(rows.columns), set(y)))
        return model.score(rows, y)

    classifier(early_stopping=True, scoring=scorer).fit(frame, pd.Series(Y))
    assert seen == [(list("abcde"), {"rare", "usual"})] * 10


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_time_limit_ends_the_fit(solver):
    model = regressor(solver=solver, max_iter=1000, time_limit=0.05, callbacks=lambda *_: time.sleep(0.06))
    assert model.fit(X, AMOUNTS).n_iter_ <= 2


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_callbacks_see_a_usable_model_and_can_stop_it(solver):
    seen = []

    def watch(model, epoch):
        seen.append((epoch.number, epoch.loss, epoch.validation_loss, model.score(X, Y)))
        return seen  # only True stops

    model = classifier(solver=solver, callbacks=[watch, lambda model, epoch: epoch.number == 4])
    model.fit(X, Y, X_val=X_VAL, y_val=Y_VAL)
    numbers, losses, validation_losses, scores = map(list, zip(*seen, strict=True))
    assert (numbers, losses, validation_losses) == (
        [1, 2, 3, 4],
        model.loss_curve_,
        model.validation_loss_curve_,
    )
    assert scores[-1] == model.score(X, Y)


def test_a_callback_can_set_the_learning_rate():
    model = regressor(callbacks=lambda model, epoch: model.set_params(learning_rate_init=1e-30))
    assert_array_equal(model.fit(X, AMOUNTS).coefs_[0], regressor(max_iter=1).fit(X, AMOUNTS).coefs_[0])


@pytest.mark.parametrize("early_stopping", [False, True])
def test_a_callback_can_prune(early_stopping):
    def prune(model, epoch):
        if epoch.number == 3:
            model.coefs_[:2] = model.coefs_[0][:, :5], model.coefs_[1][:5]
            model.intercepts_[0] = model.intercepts_[0][:5]

    model = regressor(callbacks=prune, max_iter=40, early_stopping=early_stopping).fit(X, AMOUNTS)
    assert model.coefs_[0].shape == (5, 5)
    assert model.score(X_VAL, AMOUNTS_VAL) > 0.8


@pytest.mark.parametrize("progress", [False, True])
@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_progress_goes_to_standard_error(solver, progress, capsys):
    classifier(solver=solver, progress=progress).fit(X, Y)
    printed = capsys.readouterr()
    assert (printed.out, "100%" in printed.err) == ("", progress)


def test_hidden_features_do_not_make_it_a_transformer():
    model = classifier().fit(X, Y)
    assert not hasattr(make_pipeline(StandardScaler(), model), "transform")
    assert [model.hidden_features(X[:1], layer).shape for layer in (0, 1, -2)] == [(1, 8), (1, 6), (1, 8)]
    with pytest.raises(ValueError, match="2 hidden layer"):
        model.hidden_features(X, 2)


def test_a_search_routes_the_validation_set_through_a_pipeline():
    with config_context(enable_metadata_routing=True):
        last = classifier(early_stopping=True).set_fit_request(X_val=True, y_val=True)
        pipeline = make_pipeline(StandardScaler(), last, transform_input=["X_val"])
        search = GridSearchCV(pipeline, {"mlpclassifier__dropout": [0, 0.1]}, cv=2, error_score="raise")
        search.fit(X, Y, X_val=X_VAL[:99], y_val=Y_VAL[:99])
    assert search.best_estimator_[-1].best_validation_score_ == search.score(X_VAL[:99], Y_VAL[:99])


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"activation": "swish"}, {}, "register_activation"),
        ({"dropout": 1}, {}, "'dropout' parameter"),
        ({"dropout": [0.1]}, {}, "each of the 2 hidden layers"),
        ({"dropout": [0.1, 2]}, {}, "below 1"),
        ({"dropout": 0.1, "solver": "lbfgs"}, {}, "dropout needs batches"),
        ({"hidden_layer_sizes": (4, 0)}, {}, "must be > 0"),
        ({"hidden_layer_sizes": (4.5,)}, {}, "whole number"),
        ({"precision": "float16"}, {}, "'precision' parameter"),
        ({"n_threads": 0}, {}, "'n_threads' parameter"),
        ({"time_limit": -1}, {}, "'time_limit' parameter"),
        ({"callbacks": [3]}, {}, "callbacks must be functions"),
        ({"class_weight": {"odd": 2}}, {}, "not in class_weight"),
        ({"class_weight": {"rare": -2}}, {}, "not negative"),
        ({"early_stopping": True, "scoring": "best"}, {}, "'best'"),
        ({"early_stopping": True}, {"X_val": X_VAL[:1], "y_val": Y_VAL[:1]}, "too small"),
        ({"early_stopping": True}, {"sample_weight": np.arange(400) == 0}, "on one side"),
        ({}, {"X_val": X_VAL}, "both X_val and y_val"),
        ({}, {"X_val": X_VAL[:, :3], "y_val": Y_VAL}, "3 features"),
        ({}, {"X_val": X_VAL * np.nan, "y_val": Y_VAL}, "NaN"),
        ({}, {"X_val": X_VAL[:1], "y_val": ["odd"]}, "`y_val` has 'odd'"),
    ],
)
def test_bad_settings_are_named_at_fit(options, arguments, message):
    model = classifier(**options)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(X, Y, **arguments)
    assert not [name for name in vars(model) if name.endswith("_")]


def test_class_weight_is_refused_where_it_has_no_meaning():
    with pytest.raises(ValueError, match="needs all the labels at once"):
        classifier(class_weight="balanced").partial_fit(X, Y, classes=["rare", "usual"])
    with pytest.raises(ValueError, match="one label for each row"):
        classifier(class_weight="balanced").fit(X, X > 0)
