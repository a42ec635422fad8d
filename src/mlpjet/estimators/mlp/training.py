"""One call of `fit` or `partial_fit`: its epochs, its curves, and when it stops."""

import math
import warnings
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from mlpjet.estimators.mlp import settings, shuffling, weights
from mlpjet.estimators.mlp.samples import Samples
from mlpjet.network.fitting import asked_to_stop
from mlpjet.network.training import Epoch

_AUTO_BATCH_SIZE = 200
_LEAST_ADAPTIVE_RATE = 1e-6
_DIVERGED_AT = 1000  # times the first epoch's loss
_CALLER = 6  # the stack level of the user's line, seen from `Training._warn`
_SCALE_ADVICE = "Scale X and y to about -1 to 1, as StandardScaler does, or lower learning_rate_init."


@dataclass
class Pace:
    """What `partial_fit` carries on from the call before. `fit` starts it anew."""

    schedule: str = "constant"
    slowdown: float = 1.0  # divides learning_rate_init
    stalls: int = 0  # epochs in a row without a gain of `tol`
    exhausted: bool = False  # a fit has brought the adaptive rate down to nothing


def schedule_of(model: Any) -> str:
    return model.learning_rate if model.solver == "sgd" else "constant"


class Training:
    """Trains `model.network_` from its present weights, and keeps the model's fitted attributes current."""

    def __init__(self, model: Any, validation: Samples | None, incremental: bool) -> None:
        self.model, self.network, self.validation = model, model.network_, validation
        self.incremental, self.full_batch = incremental, model.solver == "lbfgs"
        self.stops_early = bool(model.early_stopping) and validation is not None
        self.callbacks, self.scorer = settings.callbacks(model), None
        if self.stops_early and model.scoring not in (None, "loss"):
            from sklearn.metrics import get_scorer

            self.scorer = get_scorer(model.scoring)
        if validation is not None:
            self.held_out = self.network.examples(validation.X, validation.targets, validation.weights)
        self.best_weights: list[np.ndarray] = []
        self.first_loss, self.stopped = math.nan, False

    def run(self, samples: Samples, rows: np.ndarray, rng: np.random.RandomState, warm: bool) -> None:
        model = self.model
        self._begin(warm)
        options: dict[str, Any] = {"sample_weight": samples.weights, "rows": rows, "allow_divergence": True}
        options |= {"time_limit": model.time_limit, "progress": bool(model.progress)}
        try:
            if self.full_batch:
                self.network.lbfgs_result = None
                each = [lambda _, epoch: self._after(epoch)]
                self.network.fit(samples.X, samples.targets, model.max_iter, callbacks=each, **options)
                self.network.optimizer_state = None
            else:
                options["batch_size"] = size = self._batch_size(len(rows))
                options["shuffle"] = shuffling.orders(rows, size, rng) if model.shuffle else False
                with closing(self._epochs(samples, options)) as epochs:
                    if not self.incremental:  # only now, when the data has been accepted
                        self.network.optimizer_state = None
                    any(map(self._after, epochs))
        except KeyboardInterrupt:
            self._finish()
            self._warn("Training interrupted by user.", UserWarning)
            return
        if trouble := self._finish():
            self._warn(trouble, ConvergenceWarning)

    def _warn(self, message: str, category: type[Warning], depth: int = 0) -> None:
        warnings.warn(message, category, stacklevel=_CALLER + depth)

    def _begin(self, warm: bool) -> None:
        model, schedule = self.model, schedule_of(self.model)
        pace = model._pace
        if not self.incremental or pace.exhausted or pace.schedule != schedule or model.best_loss_ is None:
            model._pace, model.best_loss_ = Pace(schedule), math.inf
        self.network.optimizer = settings.optimizer(model, model._pace.slowdown)
        self.network.history = []
        model.n_iter_ = 0
        if self.validation is not None:
            model.validation_loss_curve_ = model.validation_loss_curve_ or []
        elif not self.incremental:
            model.validation_loss_curve_ = None
        if self.stops_early:
            model.validation_scores_ = model.validation_scores_ or []
            model.best_loss_, model.best_validation_score_ = None, -math.inf
            if warm:  # a score from an earlier fit belongs to other rows, so the weights are scored afresh
                self._keep_if_best(self._validate()[1])
        else:
            model.validation_scores_ = model.best_validation_score_ = None

    def _batch_size(self, rows: int) -> int:
        asked = self.model.batch_size
        if asked == "auto":
            return min(_AUTO_BATCH_SIZE, rows)
        if asked > rows:
            message = "Got `batch_size` less than 1 or larger than sample size. It is going to be clipped"
            self._warn(message, UserWarning, depth=1)
        return min(asked, rows)

    def _epochs(self, samples: Samples, options: dict[str, Any]) -> Any:
        given = samples.X, samples.targets, 1 if self.incremental else self.model.max_iter
        if self.network.precision == "float32":
            return self.network.train(*given, precision=self.model.precision, **options)
        if self.model.precision != "float64" and not samples.outgrow_float32():
            # One number beyond float32's range calls for float64 too. Any other fault is raised again below.
            with suppress(ValueError):
                return self.network.train(*given, precision=self.model.precision, **options)
        return self.network.train(*given, precision="float64", **options)

    def _after(self, epoch: Epoch) -> bool:
        """Record an epoch, and say whether it was the last."""
        model, pace = self.model, self.model._pace
        model.n_iter_ += 1
        model.t_ += 0 if self.full_batch else epoch.rows
        model.loss_ = epoch.loss
        model.loss_curve_.append(epoch.loss)
        if model.n_iter_ == 1:
            self.first_loss = epoch.loss
        self._say(f"Iteration {model.n_iter_}, loss = {epoch.loss:.8f}")
        pace.stalls = 0 if self._gained(epoch.loss) else pace.stalls + 1
        if pace.schedule == "invscaling":
            pace.slowdown = (model.t_ + 1) ** model.power_t
        if pace.stalls > model.n_iter_no_change and (self.stops_early or not self.full_batch):
            self.stopped = self._give_up()
        if not math.isfinite(epoch.loss) and not weights.all_finite(self._arrays()):
            self.stopped = True
        if self.callbacks:
            self._call_back(epoch)
        if not self.incremental and not self.full_batch:
            self.network.optimizer = settings.optimizer(model, pace.slowdown)
        return self.stopped

    def _gained(self, loss: float) -> bool:
        model = self.model
        if self.validation is not None:
            validation_loss, score = self._validate()
            model.validation_loss_curve_.append(validation_loss)
        if not self.stops_early:
            gained = loss <= model.best_loss_ - model.tol
            model.best_loss_ = min(model.best_loss_, loss)
            return gained
        model.validation_scores_.append(score)
        self._say(f"Validation score: {score:f}")
        gained = score >= model.best_validation_score_ + model.tol
        self._keep_if_best(score)
        return gained

    def _validate(self) -> tuple[float, float]:
        """The validation loss, and the score if one is needed."""
        model, held_out = self.model, self.validation
        assert held_out is not None
        raw = self.network.forward(self.held_out.inputs, raw=True)
        if not np.isfinite(raw).all():
            return math.nan, math.nan
        with np.errstate(all="ignore"):
            losses = self.network.loss.of_rows(raw, self.held_out.targets)
            loss = float(np.average(losses, weights=held_out.weights))
            if self.scorer is not None:
                weighted = {} if held_out.sample_weight is None else {"sample_weight": held_out.sample_weight}
                return loss, float(self.scorer(model, held_out.given, held_out.y, **weighted))
            if not self.stops_early or model._stops_on_loss():
                return loss, -loss
            return loss, float(model._usual_score(raw, held_out.targets, held_out.weights))

    def _arrays(self) -> list[np.ndarray]:
        return [*self.model.coefs_, *self.model.intercepts_]

    def _keep_if_best(self, score: float) -> None:
        if score > self.model.best_validation_score_:
            self.model.best_validation_score_ = score
            self.best_weights = [each.copy() for each in self._arrays()]

    def _give_up(self) -> bool:
        """After too many epochs without a gain: stop, unless the adaptive schedule can still slow down."""
        model, pace = self.model, self.model._pace
        stalled = (
            f"{'Validation score' if self.stops_early else 'Training loss'} did not improve more than"
            f" tol={model.tol:f} for {model.n_iter_no_change:.0f} consecutive epochs."
        )
        if pace.schedule != "adaptive":
            self._say(f"{stalled} Stopping.")
            return True
        if model.learning_rate_init / pace.slowdown <= _LEAST_ADAPTIVE_RATE:
            self._say(f"{stalled} Learning rate too small. Stopping.")
            pace.exhausted = not self.incremental
            return True
        pace.slowdown, pace.stalls = pace.slowdown * 5, 0
        self._say(f"{stalled} Setting learning rate to {model.learning_rate_init / pace.slowdown:f}")
        return False

    def _say(self, line: str) -> None:
        if self.model.verbose:
            print(line)

    def _call_back(self, epoch: Epoch) -> None:
        curve = self.model.validation_loss_curve_
        validation_loss = None if self.validation is None else curve[-1]
        epoch = Epoch(len(self.model.loss_curve_), epoch.loss, validation_loss, epoch.seconds, epoch.rows)
        self.stopped |= asked_to_stop(self.callbacks, self.model, epoch)
        self.model.current_network()  # a callback may have replaced or pruned weights
        if [*map(np.shape, self.best_weights)] != [*map(np.shape, self._arrays())] and self.stops_early:
            self.best_weights, self.model.best_validation_score_ = [], -math.inf

    def _finish(self) -> str | None:
        """Settle the weights, and return what the user should be warned of."""
        model, result = self.model, self.network.lbfgs_result if self.full_batch else None
        if result:
            model.loss_ = result.loss
        if self.best_weights:
            weights.overwrite(self._arrays(), self.best_weights)
        if not weights.all_finite(self._arrays()):
            raise ValueError(
                "Solver produced non-finite parameter weights. The input data may contain large values"
                f" and need to be preprocessed. {_SCALE_ADVICE}"
            )
        if not math.isfinite(model.loss_) or model.loss_ > _DIVERGED_AT * max(self.first_loss, 1e-3):
            self.network.optimizer_state = None
            return (
                f"Training diverged: the loss is {model.loss_:.3g} in epoch {model.n_iter_}. {_SCALE_ADVICE}"
            )
        if self.stopped or self.incremental:
            return None
        if result and result.status in (1, 2):
            return (
                f"lbfgs failed to converge after {model.n_iter_} iteration(s) (status={result.status}):\n"
                f"{result.message}\nRaise max_iter or max_fun, or scale X as StandardScaler does."
            )
        if not result and model.n_iter_ == model.max_iter:
            return (
                f"Stochastic Optimizer: Maximum iterations ({model.max_iter}) reached and the optimization"
                " hasn't converged yet."
            )
        return None
