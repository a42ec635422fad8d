"""Choosing the augmentation by experiment, since moving or mirroring an image may change its meaning."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from mlpjet.cpu.host import thread_limit
from mlpjet.estimators.image.recipes import Recipe
from mlpjet.estimators.image.task import Task
from mlpjet.layers import Augment, Conv2D, Layer

_LEAST_ROWS = 20
_PILOT = Recipe((), (64,), 0.0, 0, 4e-3, batch_size=64)


def candidates(side: float, warping: float = 1.0) -> dict[str, Augment]:
    """The sizes suit digits of 28 x 28, and scale with the image."""
    unit = side / 28
    return {
        "none": Augment(),
        "flip": Augment(flip=True),
        "shift": Augment(shift=max(1, round(unit))),
        "warp": Augment(
            shift=1.5 * unit, rotation=10 * warping, scale=0.12 * warping, elastic=1.5 * unit * warping
        ),
    }


def choose_augmentation(
    task: Task,
    recipe: Recipe,
    convolutional: bool,
    effort: float,
    seed: int,
    n_threads: int | None,
    deadline: float,
) -> Augment | None:
    """Train a small network with each candidate, and keep those that clearly help on rows it has not seen."""
    count = len(task.images) if task.weights is None else np.count_nonzero(task.weights)
    if count < _LEAST_ROWS or min(task.form.shape[:2]) < 4:
        return None
    side = math.sqrt(task.form.height * task.form.width)
    options = candidates(side)
    folds = _folds(task, int(effort * 2500), seed)

    def late(*_: object) -> bool:
        return time.perf_counter() > deadline

    def errors(augment: Augment) -> np.ndarray | None:
        found = []
        for training, validation in folds:
            if late():
                return None
            pilot = replace(
                _PILOT, epochs=min(round(16 * (effort * 2500 / len(training.images)) ** 0.5), 100)
            )
            body = [*_pilot_convolutions(task, convolutional), *pilot.layers(task.form.shape)]
            network = task.network(body, augment, pilot, n_threads=1, random_state=seed)
            training.train(network, pilot, callbacks=[late])
            if len(network.history) < pilot.epochs:
                return None
            found.append(validation.errors(network))
        return np.concatenate(found)

    with ThreadPoolExecutor(thread_limit(n_threads)) as pool:
        try:
            results = dict(zip(options, pool.map(errors, options.values()), strict=True))
        finally:
            deadline = -math.inf  # after Ctrl-C, the pool waits for the pilots
    helps = {name: _evidence(results["none"], found) for name, found in results.items()}
    # The real network is larger and trains for longer than the pilot, so a tie goes to the stronger kind.
    warp = helps["warp"] > 1 and _evidence(results["warp"], results["shift"]) < 2
    best = "warp" if warp else "shift" if helps["shift"] > 1 else "none"
    # Mirroring is all or nothing, and so can do the most harm: it needs stronger evidence.
    flip = helps["flip"] > 2
    return replace(candidates(side, recipe.warping)[best], flip=flip) if flip or best != "none" else None


def _pilot_convolutions(task: Task, convolutional: bool) -> list[Layer]:
    if not convolutional:
        return []
    stride = max(1, round(math.sqrt(task.form.height * task.form.width) / 14))
    return [
        Conv2D(12, 2 * stride - 1, "relu", stride=stride, padding="same"),
        Conv2D(16, 3, "relu", stride=2, padding=1),
    ]


def _folds(task: Task, most_training_rows: int, seed: int) -> list[tuple[Task, Task]]:
    """One split of plentiful images, or three that validate on all of a few."""
    rows = np.arange(len(task.images)) if task.weights is None else np.flatnonzero(task.weights)
    thirds = np.array_split(np.random.default_rng(seed).permutation(rows), 3)
    folds = []
    for i in range(1 if len(rows) >= 1500 else 3):
        training = np.concatenate(thirds[:i] + thirds[i + 1 :])
        folds.append((task.subset(training[:most_training_rows]), task.subset(thirds[i][:4000])))
    return folds


def _evidence(before: np.ndarray | None, after: np.ndarray | None) -> float:
    """The mean fall in error, in units of its standard error."""
    if before is None or after is None:
        return 0.0
    fall = before - after
    return float(fall.mean() / (fall.std() / math.sqrt(len(fall)) + 1e-12))
