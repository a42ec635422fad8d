"""`ImageClassifier` and `ImageRegressor`."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from mlpjet.estimators.checkpoint import Checkpoint, Folder
from mlpjet.estimators.image.augmentation import choose_augmentation
from mlpjet.estimators.image.recipes import QUALITIES, RECIPES, Recipe
from mlpjet.estimators.image.task import Task
from mlpjet.images.form import ImageForm
from mlpjet.layers import Augment, Conv2D, Layer, Rescale
from mlpjet.layers.base import require_whole, require_within, walk, with_shapes
from mlpjet.model import Model
from mlpjet.network.data import as_columns, as_weights
from mlpjet.network.losses import log_softmax
from mlpjet.network.network import Network

_MOST_RARE_ROWS = 1024
_PILOT_SHARE = 0.15  # of a time limit
_LEAST_SHARE = 0.5  # is for training, however long it took to read pictures or to compile
# A time limit from which the best quality's larger network can train for long enough, for 60,000 images.
_SECONDS_FOR_BEST = {"mlp": 120, "cnn": 400}


def _rare_rows(targets: np.ndarray, classes: int) -> np.ndarray:
    """Some images of each rare class, or those with extreme targets: a random sample would miss them."""
    if not classes:
        each, order = max(1, min(16, _MOST_RARE_ROWS // (2 * targets.shape[1]))), targets.argsort(axis=0)
        return np.unique([order[:each], order[-each:]])
    rare = np.flatnonzero(np.bincount(targets) < 0.08 * len(targets))[:_MOST_RARE_ROWS]
    each = min(64, _MOST_RARE_ROWS // max(1, len(rare)))
    return np.array([row for number in rare for row in np.flatnonzero(targets == number)[:each]], np.intp)


class _ImageEstimator(Model, BaseEstimator):
    """The shared settings.

    architecture: "mlp", "cnn", or a list of layers, to which the output layer is added if it is missing.
    quality: "fast", "default" or "best": the size of the network and the length of training.
    hidden_layer_sizes, epochs, batch_size, learning_rate: replace what `quality` chooses.
    augment: "auto" decides on validation rows; False for none; or a `layers.Augment`.
    size: the long side, or (height, width), to bring images to. By default their own, up to 64.
    time_limit: seconds for the whole fit. Unless `quality` is "fast" or `epochs` is given, spare time is
        used to train for up to ten times as long.
    precision: "bfloat16" rounds the products of dense layers while training, where the processor can.
    progress: show the loss and the time left on standard error.

    `fit` takes `checkpoint`, a folder that keeps the work done, so that the same call goes on after a crash.
    """

    def __init__(
        self,
        architecture: str | Sequence[Layer] = "mlp",
        *,
        quality: str = "default",
        hidden_layer_sizes: Sequence[int] | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        augment: str | bool | Augment | None = "auto",
        size: int | tuple[int, int] | None = None,
        time_limit: float | None = None,
        precision: str = "float32",
        progress: bool = False,
        n_threads: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.architecture = architecture
        self.quality = quality
        self.hidden_layer_sizes = hidden_layer_sizes
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.augment = augment
        self.size = size
        self.time_limit = time_limit
        self.precision = precision
        self.progress = progress
        self.n_threads = n_threads
        self.random_state = random_state

    def _check_settings(self) -> None:
        layers = self.architecture
        if layers not in ("mlp", "cnn") and not (
            isinstance(layers, list | tuple) and all(isinstance(x, Layer) for x in layers)
        ):
            raise ValueError(f"architecture must be 'mlp', 'cnn' or a list of layers, not {layers!r}.")
        if self.quality not in QUALITIES:
            raise ValueError(f"quality must be one of {', '.join(QUALITIES)}, not {self.quality!r}.")
        if self.augment not in ("auto", True, False, None) and not isinstance(self.augment, Augment):
            raise ValueError(f"augment must be 'auto', False or a layers.Augment, not {self.augment!r}.")
        for name in "epochs", "batch_size":
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name))
        for name in "learning_rate", "time_limit":
            if getattr(self, name) is not None:
                require_within(name, getattr(self, name), 1e-12)

    @property
    def _own_layers(self) -> list[Layer]:
        return [] if isinstance(self.architecture, str) else list(walk(self.architecture))

    @property
    def _kind(self) -> str:
        return (
            "cnn"
            if self.architecture == "cnn" or any(isinstance(x, Conv2D) for x in self._own_layers)
            else "mlp"
        )

    def _recipe(self, task: Task) -> Recipe:
        rows, quality = len(task.images), self.quality
        recipe = RECIPES[self._kind, quality].sized_for(rows)
        if self.time_limit is not None and quality != "fast" and self.epochs is None:
            share = recipe.epochs / RECIPES[self._kind, quality].epochs * task.images.size / (60_000 * 784)
            larger = RECIPES[
                self._kind, "best" if self.time_limit >= share * _SECONDS_FOR_BEST[self._kind] else quality
            ]
            recipe = replace(larger.sized_for(rows), epochs=10 * recipe.epochs)
        hidden = (
            None if self.hidden_layer_sizes is None else tuple(np.ravel(self.hidden_layer_sizes).tolist())
        )
        given: dict[str, Any] = {
            name: getattr(self, name) for name in ("epochs", "batch_size", "learning_rate")
        } | {"hidden": hidden}
        return replace(recipe, **{name: value for name, value in given.items() if value is not None})

    def _augmentation(self, task: Task, recipe: Recipe, seed: int, deadline: float) -> Augment | None:
        if isinstance(self.augment, Augment):
            return self.augment
        if not self.augment or any(isinstance(layer, Augment) for layer in self._own_layers):
            return None
        effort = 0.4 if self.quality == "fast" else 1.0
        return choose_augmentation(task, recipe, self._kind == "cnn", effort, seed, self.n_threads, deadline)

    def _body(self, task: Task, recipe: Recipe) -> Sequence[Layer]:
        return recipe.layers(task.form.shape) if isinstance(self.architecture, str) else self.architecture

    def _network(self, task: Task, recipe: Recipe, augment: Augment | None, seed: int) -> Network:
        if augment and augment.elastic and not recipe.filters:  # warping alone keeps an MLP from memorising
            recipe = replace(recipe, dropout=0.0)
        body = self._body(task, recipe)
        return task.network(
            body, augment, recipe, precision=self.precision, n_threads=self.n_threads, random_state=seed
        )

    def _fit(self, X: Any, targets: np.ndarray, sample_weight: Any, classes: int, checkpoint: Folder) -> None:
        began, limit = time.perf_counter(), math.inf if self.time_limit is None else self.time_limit
        self._check_settings()
        kept = Checkpoint.open(checkpoint, self)
        form, images = ImageForm.learn(X, self.size, _rare_rows(targets, classes))
        if len(images) != len(targets):
            raise ValueError(f"X has {len(images)} images, but y has {len(targets)} values.")
        weights = as_weights(sample_weight, len(images), "float32")
        task = Task(form, images, targets, None if weights is None else weights[:, 0], classes)
        recipe, seed = self._recipe(task), int(check_random_state(self.random_state).randint(2**31))
        list(with_shapes(self._body(task, recipe), form.shape))  # a mistake shows before any waiting
        kept.require_data(form, images, targets, weights)
        seed, deadline = kept.settled("seed", seed), began + _PILOT_SHARE * limit
        augment = kept.within("augmentation").once(lambda: self._augmentation(task, recipe, seed, deadline))
        network = self._network(task, recipe, augment, seed)
        left = (
            None
            if self.time_limit is None
            else max(_LEAST_SHARE * limit, began + limit - time.perf_counter())
        )
        step = kept.within("network")
        options: Any = {"time_limit": left, "progress": bool(self.progress)}
        self.network_ = step.once(lambda: task.train(network, recipe, step, **options))
        self.form_, self.augmentation_ = form, augment

    def prepare(self, X: Any) -> np.ndarray:
        """The images as the network sees them: an array (n, height, width, channels)."""
        check_is_fitted(self, "network_")
        return self.form_.prepare(X)

    def _ready_network(self) -> Network:
        self.network_.n_threads = self.n_threads
        return self.network_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


class ImageClassifier(ClassifierMixin, _ImageEstimator):
    """Learns classes from arrays (n, height, width[, channels]), Pillow images or paths of pictures."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, checkpoint: Folder = None) -> Self:
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        classes, numbers = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"A classifier needs at least two classes, but y holds only {classes.tolist()}.")
        self._fit(X, numbers, sample_weight, len(classes), checkpoint)
        self.classes_ = classes
        return self

    def _raw(self, X: Any) -> np.ndarray:
        images = self.prepare(X)
        return self._ready_network().forward(images, raw=True)

    def predict(self, X: Any) -> np.ndarray:
        numbers = self._raw(X).argmax(axis=1)
        return self.classes_[numbers]

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return log_softmax(self._raw(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))


class ImageRegressor(RegressorMixin, _ImageEstimator):
    """Learns one number or several from arrays (n, height, width[, channels]), Pillow images or paths."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, checkpoint: Folder = None) -> Self:
        given = np.atleast_1d(np.asarray(y))
        values = as_columns("y", given, len(given), "float64")
        mean, spread = values.mean(axis=0), values.std(axis=0)
        self._fit(X, (values - mean) / np.where(spread > 0, spread, 1), sample_weight, 0, checkpoint)
        self.network_.layers.append(scaling := Rescale(spread, mean))
        self.network_.build(self.form_.shape)
        self.target_shape_, self.target_rounding_ = given.shape[1:], mean - scaling.offset
        return self

    def predict(self, X: Any) -> np.ndarray:
        # The last layer is applied here, since float32 would lose a small spread around a large mean.
        images = self.prepare(X)
        *_, output, scaling = self._ready_network().layers
        assert isinstance(scaling, Rescale)
        scores = self.network_.activations(images, [output])[0].astype(np.float64)
        values = scores * scaling.scale + scaling.offset + self.target_rounding_
        return values.reshape(-1, *self.target_shape_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
