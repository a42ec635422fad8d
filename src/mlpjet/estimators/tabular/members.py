"""One member of an ensemble: its settings, its layers and its training."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mlpjet.encoding import Encoding
from mlpjet.estimators.tabular.problem import Goal, Problem
from mlpjet.layers import Dense, Dropout, Embedding, Layer, Scale
from mlpjet.network.network import Network
from mlpjet.network.optimizers import AdamW
from mlpjet.network.schedules import linear, warm_up

_ROWS_PER_STRETCH = 250_000


@dataclass(frozen=True)
class Setting:
    steps: int
    batch_size: int
    width: int = 128
    depth: int = 3
    activation: str = "silu"
    rate: float = 0.1
    decay: float = 0.02
    dropout: float = 0.15
    bins: int = 48
    curves: int = 3
    curve_pace: float = 0.3
    curve_spread: float = 0.1
    vector_width: int = 8
    vector_pace: float = 1.0
    vector_dropout: float = 0.3
    scale_pace: float = 6.0
    scale_decay: float = 0.0
    bias_spread: float = 1.0


@dataclass(frozen=True)
class Job:
    setting: Setting
    held: int  # the block that it does not learn from
    number: int  # gives it a seed of its own


@dataclass(frozen=True)
class Member:
    job: Job
    network: Network
    raw: np.ndarray  # its outputs for the rows that it held out


def train_member(
    problem: Problem,
    job: Job,
    n_threads: int,
    seconds: float | None,
    progress: Callable[[float, float], None],
) -> Member:
    setting, rng = job.setting, np.random.default_rng([problem.seed, 3, job.number])
    matrix, held = problem.matrix_without(job.held), problem.folds.blocks == job.held
    rows, goal = np.flatnonzero(~held), problem.goal
    start, spread = goal[rows].constant(), goal[rows].spread()
    targets = goal.values if goal.n_classes else (goal.values - start) / spread
    layers = _layers(setting, problem.encoding, start * bool(goal.n_classes), rng)
    optimizer = AdamW(setting.rate, beta_2=0.95, weight_decay=setting.decay)
    network = Network(
        layers, _loss(goal), optimizer, n_threads=n_threads, random_state=int(rng.integers(2**31))
    )
    batch_size = min(setting.batch_size, len(rows))
    n_stretches = min(math.ceil(setting.steps * batch_size / _ROWS_PER_STRETCH), setting.steps)
    if setting.scale_decay:
        n_stretches = max(n_stretches, 24)
    orders = _stretches(rows, math.ceil(setting.steps / n_stretches) * batch_size, rng)
    stretches = network.train(
        matrix,
        targets,
        n_stretches,
        batch_size=batch_size,
        sample_weight=goal.weights,
        shuffle=orders,
        schedule=warm_up(linear),
        time_limit=seconds,
        progress=progress,
    )
    for i, _ in enumerate(stretches):
        if setting.scale_decay:
            scale = next(l for l in layers if isinstance(l, Scale)).scale
            scale *= math.exp(-setting.scale_decay * 2 * (1 - (i + 1) / n_stretches) ** 2 * 1.5 / n_stretches)
    network = _for_prediction(network, start * (not goal.n_classes), spread)
    raw = network.forward(matrix[held]) if held.any() else np.empty((0, goal.n_outputs), np.float32)
    return Member(job, network, raw)


def _loss(goal: Goal) -> str:
    return {0: "squared", 2: "binary_cross_entropy"}.get(goal.n_classes, "cross_entropy")


def _layers(setting: Setting, encoding: Encoding, start: np.ndarray, rng: np.random.Generator) -> list[Layer]:
    """Weights start at, and move in steps of, one over the root of their layer's inputs."""
    layers: list[Layer] = []
    fan_in = encoding.width
    if encoding.numbers or encoding.levels:
        embedding = Embedding(
            encoding.numbers,
            encoding.levels,
            bins=setting.bins,
            curves=setting.curves,
            width=setting.vector_width,
            dropout=setting.vector_dropout,
            spread={"rises": setting.curve_spread * (48 / setting.bins) ** 0.5, "vectors": 0.3},
            pace={"rises": setting.curve_pace * 48 / setting.bins, "vectors": setting.vector_pace},
        )
        layers.append(embedding)
        (fan_in,) = embedding.output_shape((fan_in,))
    layers.append(Scale(pace={"scale": setting.scale_pace}))
    for _ in range(setting.depth):
        bias = rng.normal(0, setting.bias_spread, setting.width)
        pace = {"weights": fan_in**-0.5, "bias": 0.1}
        layers += [Dense(setting.width, setting.activation, gain=0.5**0.5, bias=bias, pace=pace)]
        layers += [Dropout(setting.dropout)]
        fan_in = setting.width
    return [*layers, Dense(len(start), gain=0.0, bias=start, pace={"weights": fan_in**-0.5, "bias": 0.1})]


def _stretches(rows: np.ndarray, length: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """One shuffled pass after another, cut into pieces of `length` rows."""
    waiting = rows[:0]
    while True:
        if len(waiting) < length:
            passes = np.tile(rows, (math.ceil((length - len(waiting)) / len(rows)), 1))
            waiting = np.append(waiting, rng.permuted(passes, axis=1, out=passes))
        yield waiting[:length]
        waiting = waiting[length:]


def _for_prediction(network: Network, offset: np.ndarray, spread: float) -> Network:
    """The same function with fewer layers, and with the scaling of its target undone."""
    (scale,) = (layer.scale for layer in network.layers if isinstance(layer, Scale))
    layers = [layer for layer in network.layers if not isinstance(layer, Scale | Dropout)]
    first, *_, last = (layer for layer in layers if isinstance(layer, Dense))
    first.weights *= scale[:, None]
    last.weights *= spread
    last.bias[:] = last.bias * spread + offset
    return Network(
        layers,
        network.loss,
        input_shape=network.input_shape,
        n_threads=network.n_threads,
        random_state=network.seed,
    )
