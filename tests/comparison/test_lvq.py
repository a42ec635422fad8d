import numpy as np
import pytest
from sklearn.datasets import load_digits, make_moons
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.utils.estimator_checks import parametrize_with_checks

from mlpjet.comparison.lvq import LVQClassifier


@parametrize_with_checks([LVQClassifier(max_iter=2)])
def test_estimator_contract(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:self.within_class_std_dev_")
def test_training_beats_class_means_with_as_many_prototypes():
    X, y = load_digits(return_X_y=True)
    model = LVQClassifier(1, random_state=0).fit(X[::2], y[::2])
    assert (
        model.score(X[1::2], y[1::2]) > NearestCentroid().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) + 0.02
    )


def test_a_curved_boundary_far_from_the_origin():
    X, y = make_moons(1000, noise=0.15, random_state=0)
    X = (X + 10_000).astype(np.float32)
    model = LVQClassifier(random_state=0).fit(X[:600], y[:600])
    assert model.score(X[600:], y[600:]) > 0.96
    nearest = KNeighborsClassifier(1).fit(model.prototypes_, model.prototype_labels_)
    np.testing.assert_array_equal(model.predict(X), nearest.predict(X))


def test_repeated_rows_and_a_class_of_one():
    X, y = [[0.0]] * 40 + [[1.0]], ["same"] * 40 + ["alone"]
    assert LVQClassifier(random_state=0).fit(X, y).predict([[0.1], [0.9]]).tolist() == ["same", "alone"]
