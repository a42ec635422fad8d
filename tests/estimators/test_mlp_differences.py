"""Where scikit-learn crashes, or silently returns a useless model, and these estimators do not."""

import _thread
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import log_expit, log_softmax
from sklearn.exceptions import ConvergenceWarning

from mlpjet import MLPClassifier, MLPRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(2)
X = RNG.standard_normal((300, 4))
EASY, OTHER = X[:, 0], 3 * X[:, 1] + RNG.standard_normal(300)
CLASSES = X[:, :3].argmax(axis=1)
QUICK = {"hidden_layer_sizes": 10, "random_state": 0, "learning_rate_init": 0.02, "max_iter": 100}


def regressor(**options):
    return MLPRegressor(**QUICK | options)


def classifier(**options):
    return MLPClassifier(**QUICK | options)


@pytest.mark.parametrize("solvers", [("adam", "adam"), ("lbfgs", "adam"), ("sgd", "lbfgs"), ("adam", "sgd")])
@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("before", [False, True])
def test_a_warm_fit_learns_new_data_whatever_came_before(before, after, solvers):
    model = regressor(warm_start=True, early_stopping=before, solver=solvers[0]).fit(X, EASY)
    epochs = len(model.loss_curve_)
    model.set_params(early_stopping=after, solver=solvers[1]).fit(X, OTHER)
    assert model.score(X, OTHER) > 0.85
    assert len(model.loss_curve_) == epochs + model.n_iter_
    stops_early = after and solvers[1] != "lbfgs"
    assert (model.best_loss_ is None) == stops_early == (model.validation_scores_ is not None)


def test_a_warm_fit_that_only_gets_worse_keeps_its_starting_weights():
    model = regressor(warm_start=True).fit(X, EASY)
    before = model.predict(X)
    model.set_params(early_stopping=True).fit(X, OTHER, X_val=X, y_val=EASY)
    assert_array_equal(model.predict(X), before)


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ({"early_stopping": True}, {"early_stopping": False}),
        ({"solver": "lbfgs"}, {"solver": "adam"}),
        ({"solver": "sgd", "learning_rate": "adaptive", "max_iter": 500}, {}),
        ({"solver": "sgd", "learning_rate": "invscaling"}, {"learning_rate": "constant"}),
        ({"solver": "sgd", "learning_rate_init": 1e-9}, {"solver": "adam", "learning_rate_init": 0.02}),
    ],
    ids=str,
)
def test_partial_fit_learns_after_any_fit(first, then):
    model = regressor(**first).fit(X, EASY).set_params(**then)
    for _ in range(60):
        model.partial_fit(X, OTHER)
    assert model.score(X, OTHER) > 0.85


def test_set_params_applies_to_the_next_partial_fit_and_is_checked():
    model = regressor().partial_fit(X, EASY)
    before = model.coefs_[0].copy()
    assert_array_equal(model.set_params(learning_rate_init=1e-30).partial_fit(X, EASY).coefs_[0], before)
    with pytest.raises(ValueError, match="'solver' parameter"):
        model.set_params(solver="newton").partial_fit(X, EASY)


def test_a_changed_loss_brings_its_output_activation():
    model = regressor(warm_start=True, max_iter=5).fit(X, EASY).set_params(loss="poisson").fit(X, abs(EASY))
    assert model.out_activation_ == "exp"
    assert model.predict(X).min() > 0


def test_a_cold_fit_forgets_everything():
    used = regressor(early_stopping=True, dropout=0.2).fit(pd.DataFrame(X, columns=list("abcd")), OTHER)
    used.set_params(early_stopping=False, dropout=0, solver="lbfgs").fit(X, EASY)
    fresh = regressor(solver="lbfgs").fit(X, EASY)
    assert {name for name in vars(used) if name[-1] == "_"} == {
        name for name in vars(fresh) if name[-1] == "_"
    }
    assert (used.loss_curve_, used.validation_scores_) == (fresh.loss_curve_, None)


def test_a_warm_fit_refuses_other_shapes():
    model = regressor(warm_start=True, max_iter=1).fit(X, EASY)
    with pytest.raises(ValueError, match="y needs 2 output"):
        model.fit(X, X[:, :2])
    with pytest.raises(ValueError, match=r"hidden_layer_sizes is now \[20\]"):
        model.set_params(hidden_layer_sizes=20).fit(X, EASY)
    with pytest.raises(ValueError, match="one label a row"):
        classifier(warm_start=True, max_iter=1).fit(X, CLASSES).fit(X, X[:, :3] > 0)


def test_partial_fit_takes_a_batch_of_some_classes_even_with_warm_start():
    model = classifier(warm_start=True).partial_fit(X, CLASSES, classes=[0, 1, 2]).partial_fit(X[:1], [2])
    assert model.t_ == 301


def test_a_refused_first_call_leaves_no_classes_behind():
    model = classifier()
    with pytest.raises(ValueError, match="classes not in"):
        model.partial_fit(X, CLASSES, classes=[0, 1])
    assert model.partial_fit(X, CLASSES, classes=[0, 1, 2]).classes_.tolist() == [0, 1, 2]


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(("factor", "message"), [(1e100, "non-finite parameter"), (np.nan, "NaN")])
def test_a_failed_call_leaves_the_model_as_it_was(method, factor, message):
    model = regressor(solver="sgd", activation="identity", max_iter=5).fit(X, EASY)
    before, curve = model.predict(X), list(model.loss_curve_)
    with pytest.raises(ValueError, match=message):
        getattr(model, method)(X * factor, EASY)
    assert_array_equal(model.predict(X), before)
    assert model.loss_curve_ == curve
    assert np.isfinite(model.partial_fit(X, EASY).loss_)


def test_divergence_under_early_stopping_is_reported():
    model = regressor(solver="sgd", activation="identity", learning_rate_init=1, early_stopping=True)
    with pytest.warns(ConvergenceWarning, match="diverged.*Scale X") as caught:
        model.fit(X * 100, EASY)
    assert (model.n_iter_ < 10, caught[0].filename) == (True, __file__)


@pytest.mark.parametrize(
    ("rows", "y"),
    [
        (X * [1, 1, 1, 1e11], EASY),
        (sparse.csr_array(X * 1e11), EASY),
        (X, EASY * 1e20),
        (np.vstack([X[:-1], np.full(4, 1e40)]), EASY),
    ],
    ids=["column", "sparse", "target", "one row"],
)
def test_huge_numbers_are_trained_on_in_float64(rows, y):
    default, wide = (regressor(max_iter=2, precision=each).fit(rows, y) for each in ("float32", "float64"))
    assert_array_equal(default.coefs_[0], wide.coefs_[0])


@pytest.mark.parametrize(
    ("model", "y", "weights", "message"),
    [
        (regressor(loss="poisson"), np.full(300, -2.0), None, "holds -2"),
        (regressor(), EASY, np.full(300, -1.0), "holds -1"),
        (regressor(), EASY * np.nan, None, "y contains NaN"),
        (classifier(), EASY * np.nan, None, "y contains NaN"),
        (classifier(), EASY, None, "Use MLPRegressor"),
        (classifier(), np.array(["a", None] * 150), None, "holds None"),
        (classifier(), np.c_[CLASSES, CLASSES], None, "only 0 and 1"),
        (MLPRegressor((10,)), EASY, None, r"hidden_layer_sizes=\(10,\)"),
    ],
)
def test_bad_targets_and_weights_are_named(model, y, weights, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y, weights)


def test_a_network_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="GB"):
        regressor(hidden_layer_sizes=(10**7, 10**7)).fit(X, EASY)


def test_a_batch_without_weight_is_passed_over():
    model = regressor(batch_size=50, shuffle=False).fit(X, EASY, np.arange(300) >= 50)
    assert model.score(X, EASY) > 0.95


def test_one_class_has_one_column_of_probabilities():
    model = classifier(max_iter=1).fit(X, ["only"] * 300)
    assert_array_equal(model.predict_proba(X), np.ones((300, 1)))
    assert set(model.predict(X * 100)) == {"only"}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("y", [CLASSES, CLASSES == 1, X > 0], ids=["multiclass", "binary", "multilabel"])
def test_log_probabilities_stay_finite(y, dtype):
    model = classifier(max_iter=20).fit(X.astype(dtype), y)
    far = (X * 1000).astype(dtype)
    raw = np.maximum(far @ model.coefs_[0] + model.intercepts_[0], 0) @ model.coefs_[1] + model.intercepts_[1]
    wanted = log_softmax(raw, axis=1) if y is CLASSES else log_expit(np.c_[-raw, raw] if y.ndim == 1 else raw)
    assert wanted.min() < -1000
    assert_allclose(model.predict_log_proba(far), wanted, rtol=0.05, atol=0.01)


def test_float64_probabilities_of_a_float32_model_sum_to_one():
    chances = classifier(max_iter=2).fit(X.astype("float32"), CLASSES).predict_proba(X)
    assert_allclose(chances.sum(axis=1), 1, rtol=1e-14)


@pytest.mark.parametrize("count", [1, 300])
@pytest.mark.parametrize(("value", "message"), [(np.nan, "NaN"), (np.inf, "infinity"), (1e300, "too large")])
def test_prediction_refuses_what_is_not_a_number(value, message, count):
    model, rows = classifier(max_iter=1).fit(X.astype("float32"), CLASSES), X[:count].copy()
    rows[-1, -1] = value
    with pytest.raises(ValueError, match=message):
        model.predict_proba(rows)


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_ctrl_c_warns_and_returns_a_usable_model(solver):
    timer = threading.Timer(0.01, _thread.interrupt_main)

    def interrupt_soon(model, epoch):
        if epoch.number == 3:
            timer.start()

    rows = RNG.standard_normal((20_000, 4))
    options = {"max_iter": 10**4, "tol": 0, "n_iter_no_change": np.inf, "hidden_layer_sizes": 100}
    model = regressor(solver=solver, callbacks=interrupt_soon, **options)
    with pytest.warns(UserWarning, match="Training interrupted by user"):
        model.fit(rows, np.sin(rows[:, 0]))
    assert 3 <= model.n_iter_ == len(model.loss_curve_) < 10**4
    assert model.score(rows, np.sin(rows[:, 0])) > 0.5


@pytest.mark.parametrize("flavour", ["memmap", "fortran", "strided"])
def test_array_flavours_give_the_same_model(flavour, tmp_path):
    np.save(tmp_path / "X.npy", X)
    rows = {
        "memmap": np.load(tmp_path / "X.npy", mmap_mode="r"),
        "fortran": np.asfortranarray(X),
        "strided": X.repeat(2, axis=1)[:, ::2],
    }[flavour]
    wanted = regressor(max_iter=3).fit(X, EASY).predict(X)
    assert_array_equal(regressor(max_iter=3).fit(rows, EASY).predict(rows), wanted)
    assert_array_equal(rows, X)


def peak_bytes_of_fit(model, rows):
    y = np.arange(rows.shape[0]) % 2
    model.fit(rows, y)  # compiles
    tracemalloc.start()
    try:
        model.fit(rows, y).predict(rows)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("early_stopping", [False, True])
def test_float32_input_is_not_copied(early_stopping):
    rows = RNG.standard_normal((10_000, 300), "float32")
    assert peak_bytes_of_fit(classifier(max_iter=1, early_stopping=early_stopping), rows) < rows.nbytes / 4


def test_wide_sparse_input_is_never_made_dense():
    rows = sparse.random_array((2000, 100_000), density=1e-4, format="csr", dtype="float32", rng=0)
    assert peak_bytes_of_fit(classifier(max_iter=1, early_stopping=True), rows) < 2000 * 100_000 * 4 / 10
