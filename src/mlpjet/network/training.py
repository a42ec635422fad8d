"""The training loop, and what it remembers between calls."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mlpjet.network.optimizers import Optimizer
from mlpjet.network.schedules import Schedule
from mlpjet.network.stepping import Stepper

_SECONDS_PER_RUN = 0.1  # Python looks at the clock and at Ctrl-C between runs
_FIRST_RUN_WORK = 1_000_000_000
_MOST_STEPS_PER_RUN = 20_000


@dataclass(frozen=True)
class Epoch:
    """What one pass over the rows came to. `number` counts from 1 over all fits of the network."""

    number: int
    loss: float
    validation_loss: float | None
    seconds: float  # since this fit began
    rows: int


@dataclass
class Counters:
    """How far a network has been trained. These seed shuffling and dropout, so resuming is exact."""

    epochs: int = 0
    steps: int = 0
    rows: int = 0


@dataclass
class Course:
    """How long to train and how the pace changes. Progress is by epochs or by time, whichever is further."""

    epochs: int
    schedule: Schedule
    noise: Schedule
    time_limit: float
    began: float
    report: Callable[[float, float], None] | None


class Trainer:
    """Takes a stepper through the epochs of one fit."""

    def __init__(self, stepper: Stepper, course: Course, counters: Counters, seed: int) -> None:
        self.stepper, self._course, self._counters = stepper, course, counters
        self._seed = int(np.random.SeedSequence(seed).generate_state(1)[0]) << 30
        self._steps_per_run = min(max(1, _FIRST_RUN_WORK // stepper.work), _MOST_STEPS_PER_RUN)
        self._first_step_at = time.perf_counter()
        self._seconds_per_step = 0.0
        self.out_of_time = False

    def epoch(self, index: int, order: np.ndarray, optimizer: Optimizer) -> tuple[float, int]:
        """Train on the rows of `order`; return their mean loss, and how many there was time for."""
        stepper, course, done = self.stepper, self._course, 0
        stepper.upload()
        stepper.clear_loss()
        try:
            while done < len(order) and not self.out_of_time:
                end = min(done + self._steps_per_run * stepper.recipe.batch_size, len(order))
                steps = stepper.batches(order, done, end)
                middles = (index + (steps["start"] + steps["count"] / 2) / len(order)) / course.epochs
                progress = self._allowing_for_time(middles)
                self._fill(steps, progress, optimizer)
                self._run(steps, end - done)
                done = end
                if course.report:
                    course.report(float(progress[-1]), stepper.loss_so_far() / done)
        finally:
            stepper.download()
        return stepper.loss_so_far() / done, done

    def _allowing_for_time(self, progress: np.ndarray) -> np.ndarray:
        course = self._course
        if course.time_limit == math.inf:
            return progress
        available = max(course.began + course.time_limit - self._first_step_at, 1e-3)
        spent = time.perf_counter() - self._first_step_at + np.arange(len(progress)) * self._seconds_per_step
        by_time = np.minimum(spent / available, 1.0)
        # The first hundredth is left out so that a generous limit changes nothing, whatever the jitter.
        return np.maximum(progress, (by_time - 0.01) / 0.99)

    def _fill(self, steps: np.ndarray, progress: np.ndarray, optimizer: Optimizer) -> None:
        ahead = np.arange(len(steps))
        optimizer.fill(steps, ahead + (self.stepper.steps_taken + 1), self._course.schedule(progress))
        steps["l2"] = optimizer.l2 * steps["scale"]
        steps["noise"] = noise = np.minimum(np.maximum(self._course.noise(progress), 0.0), 1.0)
        if math.isnan(noise.sum()):
            raise ValueError("The noise schedule must give numbers from 0 to 1, but it gave NaN.")
        steps["seed"] = ahead + (self._seed + self._counters.steps)
        steps["seen"] = ahead * self.stepper.recipe.batch_size + self._counters.rows

    def _run(self, steps: np.ndarray, rows: int) -> None:
        # Counted first, because Ctrl-C takes effect only once the steps are done.
        self.stepper.steps_taken += len(steps)
        self._counters.steps += len(steps)
        self._counters.rows += rows
        began = time.perf_counter()
        self.stepper.run(steps)
        now, course = time.perf_counter(), self._course
        self._seconds_per_step = max(now - began, 1e-7) / len(steps)
        left = course.began + course.time_limit - now
        self.out_of_time = left <= 0
        fitting = min(_SECONDS_PER_RUN, left) / self._seconds_per_step
        self._steps_per_run = int(min(max(1, fitting), _MOST_STEPS_PER_RUN))


def shuffled(rows: np.ndarray, seed: int, counters: Counters) -> Iterator[np.ndarray]:
    while True:
        yield np.random.default_rng([seed, 1, counters.epochs]).permutation(rows)


def full_gradient(stepper: Stepper, order: np.ndarray, noise: float = 0.0) -> float:
    """The weighted mean loss over `order`; `stepper.gradients()` then has its gradient."""
    total = stepper.total_weight(order)
    for working in stepper.copies.values():
        working.clear_state()
    stepper.upload()
    stepper.clear_loss()
    batch_size, loss = stepper.recipe.batch_size, 0.0
    whole, per_run = (
        len(order) // batch_size * batch_size,
        max(1, 4 * _FIRST_RUN_WORK // stepper.work) * batch_size,
    )
    # The engine counts a batch's loss by its rows, so the short last batch is run apart.
    for begin, end in [
        *((at, min(at + per_run, whole)) for at in range(0, whole, per_run)),
        (whole, len(order)),
    ]:
        if begin < end:
            steps = stepper.batches(order, begin, end)
            steps["scale"], steps["noise"], steps["seed"] = 1 / total, noise, steps["start"]
            stepper.run(steps)
            loss += stepper.loss_so_far() / int(steps["count"][0])
            stepper.clear_loss()
    return loss
