"""`MLPRegressor`."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils._param_validation import Interval, InvalidParameterError, StrOptions

from mlpjet.estimators.mlp import settings
from mlpjet.estimators.mlp.base import BaseMLP
from mlpjet.estimators.mlp.samples import Samples
from mlpjet.network.data import as_numbers
from mlpjet.network.losses import Huber, Loss, Poisson, Quantile, Squared


class MLPRegressor(RegressorMixin, BaseMLP):
    """A replacement for scikit-learn's `MLPRegressor`, with the same keywords, defaults and attributes.

    It takes the keywords that `mlpjet.MLPClassifier` adds, but for `class_weight`, and two further losses:

    loss="huber": squared up to an error of `delta` and linear beyond, so that outliers pull less.
    loss="quantile": predicts the value below which a share `quantile` of the targets lies.

    With `scoring=None`, early stopping watches R², or the loss itself for these two.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseMLP._parameter_constraints,
        "loss": [StrOptions({"huber", "poisson", "quantile", "squared_error"})],
        "delta": [settings.POSITIVE],
        "quantile": [Interval(Real, 0, 1, closed="neither")],
    }
    _numeric_targets = True

    def __init__(
        self,
        loss: str = "squared_error",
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
        delta: float = 1.0,
        quantile: float = 0.5,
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

    def _validate_params(self) -> None:
        if isinstance(self.loss, int | tuple | list):
            raise InvalidParameterError(
                f"The 'loss' parameter of MLPRegressor must be a name, not {self.loss!r}. It comes first, as"
                f" in scikit-learn, so write MLPRegressor(hidden_layer_sizes={self.loss!r})."
            )
        super()._validate_params()

    def partial_fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Train for one epoch, keeping the optimizer's state."""
        return self._fit((X, y, sample_weight), (X_val, y_val, sample_weight_val), incremental=True)

    def _encode(self, samples: Samples, validation: Samples | None, **call: Any) -> tuple[int, str]:
        for each in samples, validation:
            if each is not None:
                each.targets = as_numbers("y", each.y, "float64")
        return samples.y.size // len(samples), "exp" if self.loss == "poisson" else "identity"

    def _engine_loss(self) -> Loss:
        if self.loss == "poisson":
            return Poisson()
        mean = 1 / self.n_outputs_  # scikit-learn reports the mean over outputs, but descends their sum
        if self.loss == "huber":
            return Huber(self.delta, report_scale=mean)
        if self.loss == "quantile":
            return Quantile(self.quantile, report_scale=mean)
        return Squared(report_scale=mean)

    def _stops_on_loss(self) -> bool:
        # R² is best at the mean, which is not what these losses aim at.
        return super()._stops_on_loss() or self.loss in ("huber", "quantile")

    def _usual_score(self, raw: np.ndarray, targets: np.ndarray, weights: np.ndarray | None) -> float:
        from sklearn.metrics import r2_score

        predicted = np.exp(raw) if self.loss == "poisson" else raw
        return r2_score(targets, predicted, sample_weight=weights) if np.isfinite(predicted).all() else np.nan

    def predict(self, X: Any) -> np.ndarray:
        """The predicted values: flat for one target, or a column for each of several."""
        output = self._forward(X)
        return output.ravel() if output.shape[1] == 1 else output
