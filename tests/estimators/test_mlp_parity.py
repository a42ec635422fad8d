"""The same seed gives scikit-learn's weights, curves and predictions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import neural_network

import mlpjet
from mlpjet.estimators.mlp import labels, shuffling

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(0)
X = RNG.standard_normal((230, 7))
SCORES = X @ RNG.standard_normal((7, 3)) + RNG.standard_normal((230, 3))
WEIGHTS = RNG.uniform(0.1, 3, 230)
TARGETS = {
    "binary": np.array(["no", "yes"])[(SCORES[:, 0] > 0.5).astype(int)],
    "multiclass": SCORES.argmax(axis=1) * 3 - 1,
    "multilabel": (SCORES > 0).astype(int),
    "regression": SCORES[:, 0],
    "multioutput": SCORES,
    "poisson": RNG.poisson(np.exp(SCORES[:, :2] / 4)),
}
CLASSIFIED = ("binary", "multiclass", "multilabel")
ATTRIBUTES = ("n_layers_", "n_outputs_", "out_activation_", "n_iter_", "t_", "n_features_in_")
CURVES = ("loss_", "loss_curve_", "best_loss_", "validation_scores_", "best_validation_score_")


def pair(task, precision="float64", **options):
    name = "MLPClassifier" if task in CLASSIFIED else "MLPRegressor"
    options = {"hidden_layer_sizes": (9, 5), "max_iter": 10, "batch_size": 48, "alpha": 0.01} | options
    options = {"random_state": 3, "learning_rate_init": 0.01} | options
    options |= {"loss": "poisson"} if task == "poisson" else {}
    return getattr(mlpjet, name)(precision=precision, **options), getattr(neural_network, name)(**options)


def assert_same(ours, theirs, rows=X, tolerance=1e-6):
    for mine, wanted in zip(ours.coefs_ + ours.intercepts_, theirs.coefs_ + theirs.intercepts_, strict=True):
        assert mine.dtype == wanted.dtype
        assert_allclose(mine, wanted, rtol=0, atol=tolerance)
    assert [getattr(ours, name) for name in ATTRIBUTES] == [getattr(theirs, name) for name in ATTRIBUTES]
    for name in filter(vars(theirs).__contains__, CURVES):
        if getattr(theirs, name) is None:
            assert getattr(ours, name) is None
        else:
            assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=0, atol=tolerance, err_msg=name)
    for method in filter(lambda name: hasattr(theirs, name), ("predict", "predict_proba")):
        mine, wanted = getattr(ours, method)(rows), getattr(theirs, method)(rows)
        assert (mine.dtype, mine.shape) == (wanted.dtype, wanted.shape)
        if mine.dtype.kind == "f":
            assert_allclose(mine, wanted, rtol=tolerance, atol=tolerance)
        else:
            assert_array_equal(mine, wanted)


def fit_both(task, rows=X, sample_weight=None, **options):
    return [model.fit(rows, TARGETS[task], sample_weight) for model in pair(task, **options)]


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs"])
@pytest.mark.parametrize("task", TARGETS)
def test_tasks_and_solvers(task, solver, weights):
    assert_same(*fit_both(task, sample_weight=weights, solver=solver))


@pytest.mark.parametrize(
    "options",
    [
        *({"activation": name} for name in ("identity", "logistic", "tanh")),
        {"solver": "sgd", "learning_rate": "invscaling", "power_t": 0.2},
        {"solver": "sgd", "learning_rate": "adaptive", "tol": 0.1, "n_iter_no_change": 1},
        {"solver": "sgd", "learning_rate": "adaptive", "tol": 9, "n_iter_no_change": 1, "max_iter": 99},
        {"solver": "sgd", "nesterovs_momentum": False, "momentum": 0.5},
        {"solver": "lbfgs", "max_fun": 4, "early_stopping": True},
        {"learning_rate": "invscaling", "beta_1": 0.7, "beta_2": 0.9, "epsilon": 1e-3},
        {"tol": 0.05, "n_iter_no_change": 2, "max_iter": 50},
        {"hidden_layer_sizes": ()},
        {"hidden_layer_sizes": 4, "batch_size": "auto"},
        {"batch_size": 230},
        {"shuffle": False},
        {"shuffle": False, "early_stopping": True},
    ],
    ids=str,
)
def test_settings(options):
    assert_same(*fit_both("multiclass", **options))


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("task", TARGETS)
def test_early_stopping(task, weights):
    options = {"early_stopping": True, "validation_fraction": 0.2, "n_iter_no_change": 3}
    assert_same(*fit_both(task, sample_weight=weights, **options))


@pytest.mark.parametrize("cut", [0, 1.5], ids=["half full", "mostly zeros"])
@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_input(container, cut):
    rows = container(X * (cut < X))
    assert_same(*fit_both("binary", rows, early_stopping=True), rows)


@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs"])
def test_warm_start(solver):
    models = fit_both("multiclass", solver=solver, warm_start=True, learning_rate="invscaling", max_iter=5)
    assert_same(*[model.fit(X, TARGETS["multiclass"]) for model in models])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"solver": "sgd", "learning_rate": "invscaling"},
        {"solver": "sgd", "learning_rate": "adaptive", "n_iter_no_change": 1},
    ],
    ids=str,
)
@pytest.mark.parametrize("task", ["multiclass", "multioutput"])
def test_partial_fit_then_fit_then_partial_fit(task, options):
    models, y = pair(task, **options), TARGETS[task]
    first = {"classes": np.unique(y)} if task in CLASSIFIED else {}
    for _ in range(2):
        for model in models:
            for start in range(0, 160, 16):
                model.partial_fit(X[start : start + 70], y[start : start + 70], **first)
        assert_same(*models)
        for model in models:
            model.set_params(max_iter=2).fit(X, y)


@pytest.mark.parametrize("batch_size", [48, 230])
def test_a_shared_generator_is_left_where_scikit_learn_leaves_it(batch_size):
    models = pair("binary", batch_size=batch_size)
    for model in models:
        model.set_params(random_state=np.random.RandomState(5)).fit(X, TARGETS["binary"])
    assert_same(*models)
    assert models[0].random_state.rand() == models[1].random_state.rand()


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
@pytest.mark.parametrize("trained_on", ["float32", "float64", "int64", "uint8"])
@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_default_precision_stays_close_and_keeps_the_dtypes(task, trained_on, solver):
    models = fit_both(task, abs(2 * X).astype(trained_on), precision="float32", solver=solver, max_iter=3)
    for dtype in "float32", "float64", "int64", "uint8":
        for count in 1, 20:
            assert_same(*models, abs(2 * X[:count]).astype(dtype), tolerance=1e-3)


@pytest.mark.parametrize(
    "spelling",
    [
        lambda y: y.astype(bool),
        lambda y: y.astype("uint8"),
        lambda y: y.astype("int32") + 10**6,
        lambda y: y.astype("float32") - 1,
        lambda y: np.array(["b", "a", "ccc"], object)[y],
        lambda y: pd.Series(np.array(["b", "a", "ccc"])[y], dtype="category"),
        lambda y: y.tolist(),
    ],
)
def test_kinds_of_label(spelling):
    ours, theirs = (model.fit(X, spelling(SCORES.argmax(axis=1))) for model in pair("multiclass", max_iter=2))
    assert_array_equal(ours.classes_, theirs.classes_, strict=True)
    assert_same(ours, theirs)


def test_sparse_labels_come_back_sparse():
    y = sparse.csr_matrix(TARGETS["multilabel"])
    ours, theirs = (model.fit(X, y).predict(X) for model in pair("multilabel"))
    assert type(ours) is type(theirs)
    assert_array_equal(ours.toarray(), theirs.toarray())


def test_verbose_prints_the_same_lines(capsys):
    options = {"solver": "sgd", "learning_rate": "adaptive", "tol": 9, "n_iter_no_change": 1, "max_iter": 30}
    printed = []
    for model in pair("binary", verbose=True, early_stopping=True, **options):
        model.fit(X, TARGETS["binary"])
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1]
    assert "Learning rate too small" in printed[0]


@pytest.mark.parametrize("name", ["MLPClassifier", "MLPRegressor"])
def test_keywords_and_defaults(name):
    assert (
        getattr(neural_network, name)().get_params().items() <= getattr(mlpjet, name)().get_params().items()
    )


@pytest.mark.parametrize(
    "options", [{}, {"solver": "sgd", "learning_rate": "invscaling"}, {"solver": "lbfgs"}], ids=str
)
@pytest.mark.parametrize("task", ["binary", "multilabel", "poisson"])
def test_from_sklearn_predicts_the_same_and_trains_on_the_same(task, options):
    theirs = pair(task, **options)[1].fit(X, TARGETS[task])
    ours = mlpjet.from_sklearn(theirs, precision="float64")
    assert_same(ours, theirs, tolerance=1e-12)
    if theirs.solver != "lbfgs":
        assert_same(ours.partial_fit(X, TARGETS[task]), theirs.partial_fit(X, TARGETS[task]))


def test_from_sklearn_refuses_what_is_not_a_fitted_mlp_of_its_kind():
    theirs = pair("binary")[1]
    with pytest.raises(ValueError, match="not fitted"):
        mlpjet.from_sklearn(theirs)
    theirs.fit(X, TARGETS["binary"])
    assert type(mlpjet.MLPClassifier.from_sklearn(theirs)) is mlpjet.MLPClassifier
    for convert, model in (mlpjet.MLPRegressor.from_sklearn, theirs), (mlpjet.from_sklearn, "model"):
        with pytest.raises(TypeError, match="takes a fitted MLPClassifier or MLPRegressor"):
            convert(model)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(19_990, 70_000) | st.sampled_from([32_768, 32_769]), st.integers(0, 2**32 - 1), st.data())
def test_the_compiled_shuffle_is_numpys(count, seed, data):
    ours, numpys = np.random.RandomState(seed), np.random.RandomState(seed)
    earlier = data.draw(st.integers(0, 700))
    assert_array_equal(ours.randn(earlier), numpys.randn(earlier))
    order = np.arange(count)
    shuffling.shuffle(order, ours)
    assert_array_equal(order, numpys.permutation(count))
    assert_array_equal(ours.randn(3), numpys.randn(3))


def test_other_bit_generators_shuffle_as_numpy_does():
    order = np.arange(30_000)
    shuffling.shuffle(order, np.random.RandomState(np.random.PCG64(1)))
    assert_array_equal(order, np.random.RandomState(np.random.PCG64(1)).permutation(30_000))


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.integers(0, 4) | st.integers(-3, 70_000), min_size=1, max_size=20),
    st.sampled_from(["int64", "int32", "uint8", "uint64", "bool", "float32", "str"]),
)
def test_class_numbers_are_those_of_numpy_unique(values, dtype):
    y = np.array(values).astype(dtype)
    classes, numbers = np.unique(y, return_inverse=True)
    assert_array_equal(labels.classes_in(y), classes, strict=True)
    assert_array_equal(labels.class_numbers("y", y, classes), numbers)
