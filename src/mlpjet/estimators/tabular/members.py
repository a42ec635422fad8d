"""One member of an ensemble: its settings, its layers and its training."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from mlpjet.encoding import Encoding
from mlpjet.estimators.tabular.problem import Goal, Problem
from mlpjet.layers import Dense, Dropout, Embedding, Layer, Scale
from mlpjet.layers.base import Shape
from mlpjet.network.losses import CrossEntropy, Loss
from mlpjet.network.network import Network
from mlpjet.network.optimizers import AdamW
from mlpjet.network.schedules import linear, warm_up
from mlpjet.plan.memory import Parameter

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
    scale_decay: bool = True
    input_dropout: float = 0.0
    first_pace: float = 1.0
    head_pace: float = 1.0
    gain: float = 0.7
    warm: float = 0.05
    beta_1: float = 0.9
    beta_2: float = 0.95
    vector_spread: float = 0.3
    span: float = 2.5
    l2: float = 0.0
    epsilon: float = 1e-8
    fade: bool = False
    smoothing: float = 0.0
    taper: float = 1.0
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


class _Selection(Scale):
    """Factors that decay like weights. With both decaying, an input that earns nothing fades out."""

    def parameters(self, shape: Shape) -> list[Parameter]:
        return [replace(each, penalised=True) for each in super().parameters(shape)]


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
    smoothing = setting.smoothing / len(rows)
    if goal.n_classes == 2:
        targets = targets * (1 - smoothing) + smoothing / 2
    layers = _layers(setting, problem.encoding, start * bool(goal.n_classes), rng)
    optimizer = AdamW(
        setting.rate,
        beta_1=setting.beta_1,
        beta_2=setting.beta_2,
        epsilon=setting.epsilon,
        l2=setting.l2 * setting.batch_size / len(rows),
        weight_decay=setting.decay,
    )
    network = Network(
        layers, _loss(goal, smoothing), optimizer, n_threads=n_threads, random_state=int(rng.integers(2**31))
    )
    batch_size = min(setting.batch_size, len(rows))
    n_stretches = min(math.ceil(setting.steps * batch_size / _ROWS_PER_STRETCH), setting.steps)
    orders = _stretches(rows, math.ceil(setting.steps / n_stretches) * batch_size, rng)
    stretches = network.train(
        matrix,
        targets,
        n_stretches,
        batch_size=batch_size,
        sample_weight=goal.weights,
        shuffle=orders,
        schedule=warm_up(linear, setting.warm),
        noise=(lambda t: np.minimum(1, 2.5 * (1 - t))) if setting.fade else "constant",
        time_limit=seconds,
        progress=progress,
    )
    for _ in stretches:
        pass
    network = _for_prediction(network, start * (not goal.n_classes), spread)
    raw = network.forward(matrix[held]) if held.any() else np.empty((0, goal.n_outputs), np.float32)
    return Member(job, network, raw)


def _loss(goal: Goal, smoothing: float) -> str | Loss:
    return {0: "squared", 2: "binary_cross_entropy"}.get(goal.n_classes, CrossEntropy(smoothing))


def _layers(setting: Setting, encoding: Encoding, start: np.ndarray, rng: np.random.Generator) -> list[Layer]:
    """Weights start at, and move in steps of, one over the root of their layer's inputs."""
    layers: list[Layer] = []
    fan_in = encoding.width
    if encoding.numbers or encoding.levels:
        embedding = Embedding(
            encoding.numbers,
            encoding.levels,
            bins=setting.bins,
            span=setting.span,
            curves=setting.curves,
            width=setting.vector_width,
            dropout=setting.vector_dropout,
            spread={
                "rises": setting.curve_spread * (48 / setting.bins) ** 0.5,
                "vectors": setting.vector_spread,
            },
        )
        paces = {"rises": setting.curve_pace * 48 / setting.bins, "vectors": setting.vector_pace}
        embedding.pace = {each.name: paces[each.name] for each in embedding.parameters((fan_in,))}
        layers.append(embedding)
        (fan_in,) = embedding.output_shape((fan_in,))
    layers += [
        Dropout(setting.input_dropout),
        (_Selection if setting.scale_decay else Scale)(pace={"scale": setting.scale_pace}),
    ]
    for i in range(setting.depth):
        width = int(setting.width * (setting.taper if i else 1))
        bias = rng.normal(0, setting.bias_spread, width)
        pace = {"weights": fan_in**-0.5 * (1 if i else setting.first_pace), "bias": 0.1}
        layers += [Dense(width, setting.activation, gain=setting.gain, bias=bias, pace=pace)]
        layers += [Dropout(setting.dropout)]
        fan_in = width
    return [
        *layers,
        Dense(
            len(start), gain=0.0, bias=start, pace={"weights": fan_in**-0.5 * setting.head_pace, "bias": 0.1}
        ),
    ]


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
