"""What the classifier and the regressor share: one `Network` behind scikit-learn's attributes."""

import math
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from mlpjet.estimators.mlp import settings, weights
from mlpjet.estimators.mlp.samples import Samples, checked, is_plain, split
from mlpjet.estimators.mlp.training import Pace, Training
from mlpjet.model import Model
from mlpjet.network.losses import Loss
from mlpjet.network.network import Network
from mlpjet.network.prediction import FEW_ROWS

_FLOAT32 = np.dtype("float32")
_CACHES = ("_checked_settings", "_generator")
_OWN_STATE = ("_pace", "_sizes_asked", "_sparse_labels")
_CURVES = ("loss_curve_", "validation_loss_curve_", "validation_scores_")


class BaseMLP(Model, BaseEstimator):
    """`coefs_` and `intercepts_` are the truth; `current_network` makes the network follow them."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = settings.CONSTRAINTS
    _numeric_targets: ClassVar[bool]

    network_: Network
    coefs_: list[np.ndarray]
    intercepts_: list[np.ndarray]
    out_activation_: str
    n_features_in_: int

    def _keep(self, arguments: dict[str, Any]) -> None:
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @classmethod
    def from_sklearn(cls, fitted: Any, **changes: Any) -> Self:
        """A copy of a fitted scikit-learn MLP that predicts the same and can go on training."""
        from mlpjet.estimators.mlp.conversion import converted

        return converted(cls, fitted, changes)

    # What the two estimators do differently

    def _encode(self, samples: Samples, validation: Samples | None, **call: Any) -> tuple[int, str]:
        """Set the samples' targets and weights; return the number of outputs and their activation."""
        raise NotImplementedError

    def _engine_loss(self) -> Loss:
        raise NotImplementedError

    def _stratifies(self) -> bool:
        return False

    def _stops_on_loss(self) -> bool:
        return self.scoring == "loss"

    # The network

    def current_network(self) -> Network:
        """`network_`, after any change to `coefs_`, `intercepts_` or the activations has been applied."""
        try:
            network = self.network_
            if weights.follows(network, self.coefs_, self.intercepts_, self.activation, self.out_activation_):
                network.n_threads = self.n_threads
                return network
        except AttributeError:
            check_is_fitted(self, ["coefs_", "intercepts_", "out_activation_"])
        return self._rebuild(weights.drops(self.network_) if hasattr(self, "network_") else [])

    def _rebuild(self, dropout: list[float], precision: str | None = None) -> Network:
        layers = weights.as_layers(
            self.coefs_, self.intercepts_, self.activation, self.out_activation_, dropout
        )
        first = self.coefs_[0]
        if not hasattr(self, "network_"):
            # The seed is for dropout. Taking it from the weights leaves scikit-learn's draws as they are.
            self.network_ = Network(layers, random_state=int(np.float64(first[0][0]).view(np.uint64) >> 1))
        network = self.network_
        network.layers, network.n_threads = layers, self.n_threads
        network.precision = precision or weights.precision_of([*self.coefs_, *self.intercepts_])
        network.build(len(first))
        for name, arrays in zip(("coefs_", "intercepts_"), weights.live_arrays(network), strict=True):
            if type(getattr(self, name)) is list:
                getattr(self, name)[:] = arrays  # the user may be holding this list
            else:
                setattr(self, name, arrays)
        self.n_features_in_, self.n_outputs_ = len(first), len(self.intercepts_[-1])
        self.n_layers_ = len(self.coefs_) + 1
        return network

    # Prediction

    def _rows(self, X: Any) -> tuple[Network, Any]:
        network = self.current_network()
        if not (is_plain(self, X) and X.shape[1] == self.n_features_in_):
            X = validate_data(self, X, accept_sparse="csr", ensure_all_finite=False, reset=False)
        return network, X

    def _forward(self, X: Any, raw: bool = False) -> np.ndarray:
        """The network's output, in the dtype that NumPy would give the product of X and the weights."""
        network, X = self._rows(X)
        dtype = self.coefs_[0].dtype
        if X.dtype == dtype == _FLOAT32:
            return network.forward(X, raw=raw)
        promoted = np.promote_types(X.dtype, dtype)
        if X.dtype != dtype and type(X) is np.ndarray and len(X) <= FEW_ROWS:
            with np.errstate(over="ignore"):  # the engine's shortest path reads only the weights' dtype
                X = X.astype(dtype)
        if promoted != _FLOAT32 and self.out_activation_ == "logistic" and not raw:
            return expit(network.forward(X, raw=True), dtype=promoted)  # the engine's stops at 1e-35
        output = network.forward(X, raw=raw).astype(promoted, copy=False)
        if promoted != dtype and self.out_activation_ == "softmax" and not raw:
            output /= (output @ np.ones(output.shape[1]))[:, None]  # scikit-learn's metrics check the sums
        return output

    def hidden_features(self, X: Any, layer: int = -1) -> np.ndarray:
        """The outputs of one hidden layer, a column for each neuron. Layers count from 0; -1 is the last."""
        network, X = self._rows(X)
        hidden = weights.dense_layers(network)[:-1]
        if not isinstance(layer, Integral) or not -len(hidden) <= layer < len(hidden):
            raise ValueError(f"The model has {len(hidden)} hidden layer(s), from 0, so no layer {layer!r}.")
        features = network.activations(X, [hidden[layer]])[0]
        return features.astype(np.promote_types(X.dtype, features.dtype), copy=False)

    # Training

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Train from new weights, or from the present ones if `warm_start` is set.

        `X_val` and `y_val` fill `validation_loss_curve_`, and `early_stopping` watches them instead of a
        share of `X`. A call that is refused, or that diverges, leaves the model as it was.
        """
        return self._fit((X, y, sample_weight), (X_val, y_val, sample_weight_val), incremental=False)

    def _fit(self, data: tuple[Any, ...], held_out: tuple[Any, ...], incremental: bool, **call: Any) -> Self:
        self._check_settings()
        if incremental and self.early_stopping and self.solver != "lbfgs":
            raise ValueError("partial_fit does not support early_stopping=True")
        if any(each is not None for each in held_out) and (held_out[0] is None or held_out[1] is None):
            raise ValueError("A validation set needs both X_val and y_val.")
        warm = hasattr(self, "coefs_") and bool(self.warm_start or incremental)
        with self._undone_on_error(warm):
            self._train(data, held_out, warm=warm, incremental=incremental, **call)
        return self

    def _train(self, data: tuple[Any, ...], held_out: tuple[Any, ...], **call: Any) -> None:
        warm, numeric = call["warm"], self._numeric_targets
        samples, validation = checked(self, *data, reset=not warm, numeric=numeric), None
        if held_out[0] is not None:
            validation = checked(self, *held_out, reset=False, numeric=numeric)
            if self.early_stopping and len(validation) < 2:
                raise ValueError(
                    "The validation set is too small: early stopping needs 2 rows in X_val, not 1."
                )
        outputs, self.out_activation_ = self._encode(samples, validation, **call)
        rng = self._random_draws()
        if warm:
            self._check_resumable(outputs)
        else:
            self._start(samples, outputs, rng)
        rates = settings.dropout_rates(self, len(self.coefs_) - 1)
        widen = self.solver == "lbfgs" and weights.precision_of(self.coefs_) != "float64"
        if not warm or widen or weights.drops(self.current_network()) != rates:
            self._rebuild(rates, "float64" if widen else None)
        self.network_.loss = self._engine_loss()
        rows = np.arange(len(samples))
        if self.early_stopping and validation is None and self.solver != "lbfgs":
            rows, spared = split(samples, self.validation_fraction, self._stratifies(), rng)
            validation = samples.take(spared, scored=self.scoring is not None)
        Training(self, validation, call["incremental"]).run(samples, rows, rng, warm)

    def _check_settings(self) -> None:
        """Only when one has changed, since checking takes longer than training on a small batch."""
        now = [vars(self).get(name) for name in self._parameter_constraints]
        before = vars(self).get("_checked_settings")
        if not (before and all(map(operator.is_, now, before))):
            self._validate_params()
            settings.check_together(self)
            self._checked_settings = now

    def _random_draws(self) -> np.random.RandomState:
        """Seeded anew on every call, as in scikit-learn. Reseeding is far quicker than making a generator."""
        if not isinstance(self.random_state, int):
            return check_random_state(self.random_state)
        if "_generator" not in vars(self):
            self._generator = np.random.RandomState(0)
        self._generator.seed(self.random_state)
        return self._generator

    def _start(self, samples: Samples, outputs: int, rng: np.random.RandomState) -> None:
        self._sizes_asked = settings.hidden_sizes(self)
        sizes = [self.n_features_in_, *self._sizes_asked, outputs]
        dtype = weights.precision_of([samples.X])
        self.coefs_, self.intercepts_ = weights.drawn(sizes, self.activation, dtype, rng)
        self.__dict__.pop("network_", None)
        self.__dict__.update(self._no_history())

    def _no_history(self) -> dict[str, Any]:
        validation = dict.fromkeys(("validation_scores_", "best_validation_score_", "validation_loss_curve_"))
        losses = {"loss_": math.nan, "best_loss_": math.inf, "loss_curve_": []}
        return {"t_": 0, "n_iter_": 0, "_pace": Pace(), **losses, **validation}

    def _check_resumable(self, outputs: int) -> None:
        asked, present = settings.hidden_sizes(self), [len(bias) for bias in self.intercepts_]
        if asked != present[:-1] and asked != getattr(self, "_sizes_asked", asked):
            raise ValueError(
                f"hidden_layer_sizes is now {asked}, but the weights to go on from have {present[:-1]}."
                " Call fit with warm_start=False to start anew."
            )
        if outputs != present[-1]:
            raise ValueError(
                f"y needs {outputs} output(s), but the weights to go on from have {present[-1]}."
            )
        if "_pace" not in vars(self):  # the weights were put in by hand
            self.__dict__.update(self._no_history() | vars(self))

    @contextmanager
    def _undone_on_error(self, warm: bool) -> Iterator[None]:
        if warm:
            self.current_network()
        state = dict(vars(self))
        coefs, intercepts = (list(self.coefs_), list(self.intercepts_)) if warm else ([], [])
        copies = [each.copy() for each in coefs + intercepts]
        curves = [(curve, len(curve)) for name in _CURVES if (curve := state.get(name))]
        try:
            yield
        except (ValueError, TypeError, MemoryError):
            self.__dict__ = state
            for curve, length in curves:
                del curve[length:]
            if warm:
                self.coefs_[:], self.intercepts_[:] = coefs, intercepts
            if not all(map(np.array_equal, coefs + intercepts, copies)):
                weights.overwrite(coefs + intercepts, copies)
                self.network_.optimizer_state = None
            raise

    # Pickles and model files hold the weights once, in the network.

    def __getstate__(self) -> dict[str, Any]:
        left_out: tuple[str, ...] = _CACHES
        if hasattr(self, "network_"):
            self.current_network()
            left_out += ("coefs_", "intercepts_")
        return {name: value for name, value in vars(self).items() if name not in left_out}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "network_" in state:
            for layer in weights.dense_layers(self.network_):  # joblib may have mapped them read-only
                layer.weights, layer.bias = (
                    np.require(each, None, ["C", "A", "W", "E"]) for each in (layer.weights, layer.bias)
                )
            self.coefs_, self.intercepts_ = weights.live_arrays(self.network_)

    def _stored_state(self) -> dict[str, Any]:
        self.current_network()
        kept = {*self._parameter_constraints, *_OWN_STATE}
        state = {
            name: value for name, value in self.__getstate__().items() if name in kept or name[-1] == "_"
        }
        return state | {"callbacks": None, "scoring": None if callable(self.scoring) else self.scoring}

    _restore = __setstate__
