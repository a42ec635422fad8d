"""Learning vector quantization, the one classical method that scikit-learn lacks."""

import math
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import kmeans_plusplus
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

_BATCH = 256
_LEAST_STEPS_PER_EPOCH = 10
_SEEDING_ROWS = 2_000
_ROWS_PER_PROTOTYPE = 10
_STEEPNESS = 8.0


class LVQClassifier(ClassifierMixin, BaseEstimator):
    """Classify by the nearest of a few learnt prototypes per class. Scale the columns first.

    Training follows generalised LVQ (Sato and Yamada, 1995) in small batches: each row pulls the nearest
    prototype of its own class and pushes the nearest of any other, most where the two are equally near.

    Parameters
    ----------
    prototypes_per_class : the most prototypes of a class; a class gets one for each ten of its rows.
    max_iter : passes over the rows.
    learning_rate : the first step size, which falls linearly to zero.
    random_state : seeds the first prototypes and the order of rows.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "prototypes_per_class": [Interval(Integral, 1, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "learning_rate": [Interval(Real, 0, 1, closed="right")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        prototypes_per_class: int = 16,
        *,
        max_iter: int = 10,
        learning_rate: float = 0.3,
        random_state: Any = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn `prototypes_` and their classes, `prototype_labels_`."""
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        random = check_random_state(self.random_state)
        origin = X.mean(axis=0)  # distances by dot products lose their digits far from zero
        groups = [
            self._seed(X, np.flatnonzero(codes == c), origin, random) for c in range(len(self.classes_))
        ]
        prototypes = np.concatenate(groups)
        owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        if len(groups) > 1:
            n_steps = self.max_iter * max(_LEAST_STEPS_PER_EPOCH, math.ceil(len(X) / _BATCH))
            for step in range(n_steps):
                rows = random.randint(len(X), size=_BATCH)
                rate = self.learning_rate * (1 - step / n_steps)
                _move(prototypes, X[rows] - origin, codes[rows, None] == owners, rate)
        self.prototypes_ = prototypes + origin
        self.prototype_labels_ = self.classes_[owners]
        self.n_iter_ = self.max_iter
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the class of each row's nearest prototype."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        origin = self.prototypes_.mean(axis=0)
        return self.prototype_labels_[pairwise_distances_argmin(X - origin, self.prototypes_ - origin)]

    def _seed(self, X: np.ndarray, rows: np.ndarray, origin: np.ndarray, random: Any) -> np.ndarray:
        """Spread one class's prototypes by k-means++, then move each to the mean of its rows."""
        sample = X[random.permutation(rows)[: max(_SEEDING_ROWS, self.prototypes_per_class)]] - origin
        count = min(self.prototypes_per_class, max(1, len(rows) // _ROWS_PER_PROTOTYPE))
        centres, _ = kmeans_plusplus(sample, count, random_state=random)
        for _ in range(3):
            nearest = _squared_distances(sample, centres).argmin(axis=1)
            centres = np.stack([sample[nearest == index].mean(axis=0) for index in np.unique(nearest)])
        return centres


def _squared_distances(X: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    distances = X @ (-2 * prototypes.T)
    distances += np.einsum("ij,ij->i", prototypes, prototypes)
    distances += np.einsum("ij,ij->i", X, X)[:, None]
    return np.maximum(distances, 0, out=distances)


def _move(prototypes: np.ndarray, X: np.ndarray, own: np.ndarray, rate: float) -> None:
    """One step on a batch; `own` marks, for each row, the prototypes of its class."""
    distances = _squared_distances(X, prototypes)
    rows = np.arange(len(X))
    right = np.where(own, distances, np.inf).argmin(axis=1)
    wrong = np.where(own, np.inf, distances).argmin(axis=1)
    to_right, to_wrong = distances[rows, right], distances[rows, wrong]
    share = to_right / np.maximum(to_right + to_wrong, np.finfo(X.dtype).tiny)  # above 1/2: misclassified
    doubt = 1 - np.tanh(_STEEPNESS * (share - 0.5)) ** 2
    pulls = np.zeros_like(distances)
    pulls[rows, right] = doubt * (1 - share)
    pulls[rows, wrong] = -doubt * share
    # Dividing by the total force keeps a busy prototype from overshooting.
    force = np.maximum(np.abs(pulls).sum(axis=0), 1)[:, None]
    prototypes += rate * (pulls.T @ X - pulls.sum(axis=0)[:, None] * prototypes) / force
