"""scikit-learn's own checks and MLP tests, run from its installed files on our classes."""

import importlib.util
from pathlib import Path

import pytest
import sklearn.neural_network
from sklearn.utils.estimator_checks import parametrize_with_checks

from mlpjet import MLPClassifier, MLPRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

USE_PRIVATE_NAMES = {
    "test_fit",
    "test_gradient",
    "test_learning_rate_warmstart",
    "test_adaptive_learning_rate",
    "test_n_iter_no_change",
    "test_n_iter_no_change_inf",
}


def installed_tests():
    path = Path(sklearn.neural_network.__file__).parent / "tests" / "test_mlp.py"
    spec = importlib.util.spec_from_file_location("sklearn_mlp_tests", path)
    module = importlib.util.module_from_spec(spec)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sklearn.neural_network, "MLPClassifier", MLPClassifier)
        patch.setattr(sklearn.neural_network, "MLPRegressor", MLPRegressor)
        spec.loader.exec_module(module)
    return module


INSTALLED = installed_tests()
PUBLIC = {name for name in vars(INSTALLED) if name.startswith("test_")} - USE_PRIVATE_NAMES
globals().update({name: getattr(INSTALLED, name) for name in sorted(PUBLIC)})


@pytest.fixture
def global_random_seed():
    return 42


@pytest.fixture(autouse=True)
def seeded_global_generator():
    """Some of the installed tests give no `random_state`."""
    INSTALLED.np.random.seed(0)


def test_the_installed_tests_run_on_our_classes():
    assert (INSTALLED.MLPClassifier, INSTALLED.MLPRegressor) == (MLPClassifier, MLPRegressor)
    assert len(PUBLIC) >= 37


@parametrize_with_checks([MLPClassifier(max_iter=100), MLPRegressor(max_iter=100)])
def test_estimator_checks(estimator, check):
    if "sample_weight_equivalence" in check.func.__name__:  # these compare to 1e-7
        estimator = sklearn.clone(estimator).set_params(precision="float64")
    check(estimator)
