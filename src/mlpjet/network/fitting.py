"""One call of `Network.fit`: its options, its data, and the epochs that it adds to the history."""

import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from mlpjet.layers.base import require_whole, require_within
from mlpjet.network import data, lbfgs
from mlpjet.network.optimizers import LBFGS
from mlpjet.network.progress import ProgressBar
from mlpjet.network.schedules import Schedule, choose_schedule
from mlpjet.network.stepping import OptimizerState, Recipe, Stepper
from mlpjet.network.training import Course, Epoch, Trainer, shuffled

if TYPE_CHECKING:
    from mlpjet.network.network import Network

_LBFGS_BATCH_SIZE = 256


@dataclass
class Options:
    """The keywords of `Network.fit` and `Network.train`."""

    epochs: int
    batch_size: int = 32
    sample_weight: Any = None
    validation: tuple[Any, ...] | None = None  # (X, y) or (X, y, sample_weight), scored after every epoch
    rows: Any = None  # train on these rows of X alone, without copying them
    shuffle: bool | Iterable[np.ndarray] = True  # or the row numbers to go through in each epoch
    schedule: str | Schedule = "constant"  # of the learning rate
    noise: str | Schedule = "constant"  # of dropout and augmentation
    time_limit: float | None = None  # seconds; schedules speed up so as to finish within it
    progress: bool | Callable[[float, float], None] = (
        False  # a bar, or a function of the share done and the loss
    )
    first_epoch: int = 0  # to resume: this many of the epochs have been done already
    precision: str | None = None  # of the arithmetic, if not that of the weights
    allow_divergence: bool = False  # go on, and leave it to the caller, when the loss is no longer finite
    began: float = field(default_factory=time.perf_counter, init=False)

    def __post_init__(self) -> None:
        require_whole("epochs", self.epochs)
        require_whole("batch_size", self.batch_size)
        require_whole("first_epoch", self.first_epoch, 0)
        if self.time_limit is not None:
            require_within("time_limit", self.time_limit, 0)


class _Fit:
    def __init__(self, network: "Network", options: Options, X: Any, y: Any) -> None:
        self.network, self.options = network, options
        self.precision = options.precision or network.precision
        if isinstance(network.optimizer, LBFGS):
            self.precision = "float64"
        self.y = y
        self.check(X)
        count = len(self.examples.inputs)
        self.rows = np.arange(count) if options.rows is None else data.as_order(options.rows, count)
        self.time_limit = math.inf if options.time_limit is None else options.time_limit

    def check(self, X: Any) -> None:
        network, options = self.network, self.options
        examples = network.examples(X, self.y, options.sample_weight, self.precision)
        self.validation = None if options.validation is None else network.examples(*options.validation)
        self.examples, self.checked_for = examples, (network.blueprint, type(network.loss))

    @contextmanager
    def reporting(self) -> Iterator[Callable[[float, float], None] | None]:
        if self.options.progress is True:
            with closing(ProgressBar()) as bar:
                yield bar
        else:
            yield self.options.progress or None

    def recipe(self, batch_size: int) -> Recipe:
        network = self.network
        if self.checked_for != (network.blueprint, type(network.loss)):  # kernels trust the data's shape
            self.check(self.examples.inputs)
        batch_size = min(int(batch_size), len(self.rows))
        return Recipe(
            network.blueprint, network.loss, network.optimizer.rule, batch_size, self.examples, self.precision
        )

    def built(self, recipe: Recipe, state: OptimizerState | None = None) -> Stepper:
        """Compiling is not charged to the time limit, or the first fit on a computer might learn nothing."""
        began = time.perf_counter()
        stepper = Stepper(recipe, state)
        self.time_limit += time.perf_counter() - began
        return stepper

    def stepper(self, recipe: Recipe) -> Stepper:
        """The network's stepper from its last fit, if it still applies, with the optimizer's state in it."""
        network, stepper = self.network, self.network._stepper
        if stepper is None or stepper.recipe != recipe:
            network._stepper = stepper = self.built(recipe, network.optimizer_state)
            network._optimizer_state = None
        stepper.attach(self.examples, network.n_threads)
        network.precision_used = stepper.recipe.precision
        return stepper

    def record(self, loss: float, rows: int) -> Epoch:
        network = self.network
        network.counters.epochs += 1
        validation_loss = None if self.validation is None else network.evaluate(self.validation)
        seconds = time.perf_counter() - self.options.began
        network.history.append(Epoch(network.counters.epochs, loss, validation_loss, seconds, rows))
        if not math.isfinite(loss) and not self.options.allow_divergence:
            network.optimizer_state = None
            raise ValueError(
                f"Training diverged in epoch {network.counters.epochs}: the loss is {loss}."
                " Start from new weights, with data scaled to about -1 to 1 or a lower learning rate."
            )
        return network.history[-1]

    def orders(self) -> Iterator[np.ndarray]:
        shuffle = self.options.shuffle
        if isinstance(shuffle, Iterable):
            left = itertools.islice(shuffle, self.options.first_epoch, None)
            return (data.as_order(order, len(self.examples.inputs)) for order in left)
        return (
            shuffled(self.rows, self.network.seed, self.network.counters)
            if shuffle
            else itertools.repeat(self.rows)
        )

    def by_batches(self) -> Iterator[Epoch]:
        network, options = self.network, self.options
        schedules = choose_schedule(options.schedule), choose_schedule(options.noise)
        stepper = self.stepper(self.recipe(options.batch_size))
        try:
            with self.reporting() as report:
                course = Course(options.epochs, *schedules, self.time_limit, options.began, report)
                trainer = Trainer(stepper, course, network.counters, network.seed)
                indices = range(options.first_epoch, options.epochs)
                for index, order in zip(indices, self.orders(), strict=False):
                    if self.outdated(stepper):
                        trainer.stepper = stepper = self.stepper(self.recipe(options.batch_size))
                    yield self.record(*trainer.epoch(index, order, network.optimizer))
                    if trainer.out_of_time:
                        break
        finally:
            stepper.detach(self.examples)

    def outdated(self, stepper: Stepper) -> bool:
        """Whether the caller replaced something since the last epoch, or fitted on other data meanwhile."""
        network, recipe = self.network, stepper.recipe
        return (
            stepper.examples is not self.examples
            or stepper is not network._stepper
            or (recipe.blueprint, recipe.loss, recipe.rule)
            != (network.blueprint, network.loss, network.optimizer.rule)
            or recipe.paces != [each.pace for each in stepper.copies]
        )

    def by_lbfgs(self, optimizer: LBFGS, stop: Callable[[Epoch], bool]) -> None:
        network, options = self.network, self.options
        stepper = self.built(self.recipe(_LBFGS_BATCH_SIZE))
        stepper.attach(self.examples, network.n_threads)
        network.precision_used = stepper.recipe.precision
        done = itertools.count(1)
        with self.reporting() as report:

            def after_iteration(loss: float) -> bool:
                epoch = self.record(loss, len(self.rows))
                if report:
                    report(next(done) / options.epochs, loss)
                return stop(epoch) or epoch.seconds > self.time_limit

            network.lbfgs_result = lbfgs.minimize(
                stepper, self.rows, optimizer, options.epochs, after_iteration
            )


def epochs_of(network: "Network", options: Options, X: Any, y: Any) -> Iterator[Epoch]:
    if isinstance(network.optimizer, LBFGS):
        raise ValueError("L-BFGS cannot pause between iterations: use fit, with callbacks if need be.")
    return _Fit(network, options, X, y).by_batches()


def asked_to_stop(callbacks: Sequence[Callable[..., Any]], model: Any, epoch: Epoch) -> bool:
    """Call every callback. Only True stops a fit, not whatever else a callback happens to return."""
    answers = [callback(model, epoch) for callback in callbacks]
    return any(isinstance(answer, bool | np.bool_) and answer for answer in answers)


def fit(
    network: "Network", options: Options, X: Any, y: Any, callbacks: Sequence[Callable[..., Any]]
) -> None:
    run, stop = _Fit(network, options, X, y), partial(asked_to_stop, callbacks, network)
    if isinstance(network.optimizer, LBFGS):
        run.by_lbfgs(network.optimizer, stop)
        return
    with closing(run.by_batches()) as epochs:  # type: ignore[type-var]
        any(map(stop, epochs))
