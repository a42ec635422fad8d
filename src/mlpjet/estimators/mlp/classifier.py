"""`MLPClassifier`."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import ClassifierMixin
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.metaestimators import available_if

from mlpjet.estimators.mlp import labels
from mlpjet.estimators.mlp.base import BaseMLP
from mlpjet.estimators.mlp.samples import Samples
from mlpjet.formulas.activations import softplus
from mlpjet.network.losses import BinaryCrossEntropy, CrossEntropy, Loss, log_softmax

_LEAST_EXACT_PROBABILITY = {"f": 1e-30, "d": 1e-300}


def _learns_from_batches(model: "MLPClassifier") -> bool:
    if model.solver == "lbfgs":
        raise AttributeError("partial_fit is only available for stochastic optimizers, and lbfgs is not one.")
    return True


class MLPClassifier(ClassifierMixin, BaseMLP):
    """A replacement for scikit-learn's `MLPClassifier`, with the same keywords, defaults and attributes.

    The same `random_state` gives the same starting weights and batches. These keywords are added:

    class_weight: a dict from label to weight, or "balanced".
    dropout: the share of hidden neurons silenced while training; one rate, or one for each hidden layer.
    weight_decay: the decoupled decay of `solver="adamw"`.
    scoring: what `early_stopping` watches: None for accuracy, "loss", or a scikit-learn scorer or its name.
    time_limit: seconds after which training stops.
    callbacks: functions called as `callback(model, epoch)` after each epoch; returning True stops the fit.
    progress: show a progress bar on standard error.
    precision: the arithmetic of training. "float64" reproduces scikit-learn's weights; "bfloat16" is
        faster where the processor has it, and `network_.precision_used` says whether it ran.
    n_threads: by default, as many as the process may use. The weights do not depend on it.

    `activation` may also be "leaky_relu", "silu", "gelu" or a registered name.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseMLP._parameter_constraints,
        "class_weight": [dict, StrOptions({"balanced"}), None],
    }
    _numeric_targets = False
    _sparse_labels = False
    loss = "log_loss"

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (100,),
        activation: str = "relu",
        *,
        solver: str = "adam",
        alpha: float = 0.0001,
        batch_size: int | str = "auto",
        learning_rate: str = "constant",
        learning_rate_init: float = 0.001,
        power_t: float = 0.5,
        max_iter: int = 200,
        shuffle: bool = True,
        random_state: int | np.random.RandomState | None = None,
        tol: float = 1e-4,
        verbose: bool | int = False,
        warm_start: bool = False,
        momentum: float = 0.9,
        nesterovs_momentum: bool = True,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        n_iter_no_change: float = 10,
        max_fun: int = 15000,
        class_weight: dict[Any, float] | str | None = None,
        dropout: float | Sequence[float] = 0.0,
        weight_decay: float = 0.01,
        scoring: str | Callable[..., float] | None = None,
        time_limit: float | None = None,
        callbacks: Callable[..., Any] | Sequence[Callable[..., Any]] | None = None,
        progress: bool = False,
        precision: str = "float32",
        n_threads: int | None = None,
    ) -> None:
        self._keep(locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @available_if(_learns_from_batches)
    def partial_fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        classes: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Train for one epoch, keeping the optimizer's state. The first call must name all `classes`."""
        if classes is None and not hasattr(self, "classes_"):
            raise ValueError("classes must be passed on the first call to partial_fit.")
        if self.class_weight == "balanced":
            raise ValueError(
                "class_weight='balanced' needs all the labels at once. Give partial_fit a dict of weights,"
                " as sklearn.utils.compute_class_weight works them out."
            )
        held_out = X_val, y_val, sample_weight_val
        return self._fit((X, y, sample_weight), held_out, incremental=True, classes=classes)

    # Labels

    def _is_multilabel(self) -> bool:
        return self.out_activation_ == "logistic" and self.n_outputs_ > 1

    def _settle_classes(self, samples: Samples, warm: bool, incremental: bool, classes: Any = None) -> None:
        known = getattr(self, "classes_", None) if warm or incremental else None
        if classes is not None:
            named = labels.classes_in(np.atleast_1d(np.squeeze(classes)))
            if known is not None and named.tolist() != np.asarray(known).tolist():
                raise ValueError(
                    f"`classes={classes!r}` is not the same as on last call to partial_fit, was: {known!r}"
                )
            self.classes_ = named if known is None else known
        elif known is None:
            self.classes_ = labels.classes_in(samples.y)
        elif not incremental and set(found := labels.classes_in(samples.y)) != set(known):
            raise ValueError(
                "warm_start can only be used where `y` has the same classes as in the previous call to fit."
                f" Previously got {known}, `y` has {found}"
            )
        if not warm:
            self._sparse_labels = samples.sparse_y

    def _encode(self, samples: Samples, validation: Samples | None, **call: Any) -> tuple[int, str]:
        self._settle_classes(samples, **call)
        classes = np.asarray(self.classes_)
        multilabel = self._is_multilabel() if call["warm"] else samples.y.ndim == 2
        if multilabel and self.class_weight is not None:
            raise ValueError(
                "class_weight needs one label for each row. Use sample_weight for a multilabel y."
            )
        by_class = None
        for name, each in ("y", samples), ("y_val", validation):
            if each is None:
                continue
            if each.y.shape[1:] != ((len(classes),) if multilabel else ()):
                needed = (
                    f"a column for each of its {len(classes)} labels" if multilabel else "one label a row"
                )
                raise ValueError(f"This model needs {needed}, but {name} has the shape {each.y.shape}.")
            if multilabel:
                labels.classes_in(each.y)
                continue
            each.targets = labels.class_numbers(name, each.y, classes)
            if self.class_weight is not None:
                if by_class is None:
                    by_class = labels.weights_of_classes(
                        self.class_weight, classes, each.targets, each.weights
                    )
                each.weights = by_class[each.targets] * (1 if each.weights is None else each.weights)
        if multilabel:
            return len(classes), "logistic"
        return (len(classes), "softmax") if len(classes) > 2 else (1, "logistic")

    def _engine_loss(self) -> Loss:
        dtype = self.coefs_[0].dtype
        clip = float(np.finfo(dtype).eps)
        if self.out_activation_ == "softmax":
            return CrossEntropy(clip=clip)
        # float32 cannot tell 1 from 1 less float64's epsilon, so that loss goes unclipped.
        narrowed = dtype == np.float64 and self.precision != "float64" and self.solver != "lbfgs"
        return BinaryCrossEntropy(clip=0.0 if narrowed else clip)

    def _stratifies(self) -> bool:
        return self.n_outputs_ == 1

    def _decisions(self, raw: np.ndarray) -> np.ndarray:
        """Class numbers, or an indicator matrix."""
        if raw.shape[1] == 1:
            return (raw[:, 0] > (0 if len(self.classes_) > 1 else np.inf)).astype(np.intp)
        return (raw > 0).astype(np.int64) if self._is_multilabel() else raw.argmax(axis=1)

    def _usual_score(self, raw: np.ndarray, targets: np.ndarray, weights: np.ndarray | None) -> float:
        right = self._decisions(raw) == targets
        return np.average(right if right.ndim == 1 else right.all(axis=1), weights=weights)

    # Prediction

    def predict(self, X: Any) -> Any:
        """The likeliest class of each row; for a multilabel model, a 0 or 1 for each label."""
        decisions = self._decisions(self._forward(X, raw=True))
        if decisions.ndim == 1:
            return np.asarray(self.classes_).take(decisions)
        if not self._sparse_labels:
            return decisions
        as_array = get_config().get("sparse_interface") == "sparray"
        return sparse.csr_array(decisions) if as_array else sparse.csr_matrix(decisions)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, in the order of `classes_`."""
        output = self._forward(X)
        if output.shape[1] > 1:
            return output
        if len(getattr(self, "classes_", ())) == 1:
            return np.ones_like(output)
        if len(output) == 1:
            chance = output.item()
            return np.array(((1 - chance, chance),), output.dtype)
        both = np.empty((2, len(output)), output.dtype)
        both[1] = output[:, 0]
        np.subtract(1, both[1], out=both[0])
        return both.T

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`, which stays finite where a probability has rounded to 0."""
        chances = self.predict_proba(X)
        computed_in = self.coefs_[0].dtype if self.out_activation_ == "softmax" else chances.dtype
        vanished = chances < _LEAST_EXACT_PROBABILITY[computed_in.char]
        logs = np.log(chances, out=chances, where=~vanished)
        if vanished.any():
            raw = self._forward(X, raw=True)
            if self.out_activation_ == "softmax":
                exact = log_softmax(raw)
            else:
                exact = -softplus(np.hstack([raw, -raw]) if raw.shape[1] == 1 else -raw)
            logs[vanished] = exact[vanished]
        return logs
