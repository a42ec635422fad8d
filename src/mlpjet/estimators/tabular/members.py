"""One member of an ensemble: its layers and its training."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mlpjet.encoding import Encoding
from mlpjet.estimators.checkpoint import Checkpoint
from mlpjet.estimators.tabular.problem import Goal, Problem
from mlpjet.estimators.tabular.settings import VECTOR_WIDTH, Setting
from mlpjet.estimators.tabular.streaming.visits import Tour
from mlpjet.layers import Dense, Dropout, Embedding, Layer, Scale
from mlpjet.layers.base import Shape
from mlpjet.network import losses
from mlpjet.network.network import Network
from mlpjet.network.optimizers import AdamW
from mlpjet.network.schedules import choose_schedule, linear, warm_up
from mlpjet.plan.memory import Parameter

_ROWS_PER_STRETCH = 250_000
_FEWEST_STRETCHES = 10  # each is a point of the learning curve
_ROWS_FOR_CURVE = 1_000
_DOUBTED_ROWS = 3  # label smoothing, in rows: no table justifies more certainty than that
_LEAST_SKEW = 0.75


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


@dataclass(frozen=True)
class _Aim:
    """What a member trains on. `origin + unit * output` is in the goal's terms."""

    targets: np.ndarray
    loss: losses.Loss
    bias: np.ndarray  # the output to start from
    origin: float = 0.0
    unit: float = 1.0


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
    checkpoint: Checkpoint,
) -> Member:
    setting, goal, rng = job.setting, problem.goal, np.random.default_rng([problem.seed, 3, job.number])
    matrix, held = problem.matrix_without(job.held), problem.folds.blocks == job.held
    rows = np.flatnonzero(~held)
    aim = _aim(goal, goal[rows])
    network = Network(
        _layers(setting, problem.encoding, aim.bias, rng),
        aim.loss,
        AdamW(setting.rate, beta_1=0.85, beta_2=0.95, weight_decay=setting.weight_decay),
        n_threads=n_threads,
        random_state=int(rng.integers(2**31)),
    )
    batch_size = min(setting.batch_size, len(rows))
    n_stretches = max(math.ceil(setting.steps * batch_size / _ROWS_PER_STRETCH), _FEWEST_STRETCHES)
    watched = np.flatnonzero(held)
    watched = watched[:: 1 + len(watched) // _ROWS_FOR_CURVE]
    watch = (matrix[watched], aim.targets[watched], goal[watched].weights)
    schedule, noise = warm_up(linear), choose_schedule("constant" if goal.n_classes else _fading)
    if problem.pieces:
        targets, weighted = partial(_targets, goal[rows]), goal.weights is not None
        tour = Tour(targets, weighted, setting.steps, batch_size, schedule, noise)
        network = tour.take(network, problem.pieces, checkpoint, seconds, progress)
    else:
        network = checkpoint.fit(
            network,
            matrix,
            aim.targets,
            n_stretches,
            batch_size=batch_size,
            sample_weight=goal.weights,
            validation=watch if job.held == problem.folds.held[0] else None,
            shuffle=_stretches(rows, math.ceil(setting.steps / n_stretches) * batch_size, rng),
            schedule=schedule,
            noise=noise,
            time_limit=seconds,
            progress=progress,
        )
    network = _for_prediction(network, aim)
    raw = network.forward(matrix[held]) if held.any() else np.empty((0, goal.n_outputs), np.float32)
    return Member(job, network, raw)


def _aim(goal: Goal, learned: Goal) -> _Aim:
    smoothing = min(_DOUBTED_ROWS / len(learned.values), 0.02)
    if goal.n_classes > 2:
        return _Aim(goal.values, losses.CrossEntropy(smoothing), learned.constant())
    if goal.n_classes:
        return _Aim(
            goal.values * (1 - smoothing) + smoothing / 2, losses.BinaryCrossEntropy(), learned.constant()
        )
    mean, spread = learned.mean(learned.values), learned.spread()
    scores = (learned.values - mean) / spread
    if learned.mean(scores * scores * scores) < _LEAST_SKEW or scores.min() < -3:
        return _Aim((goal.values - mean) / spread, losses.Squared(), np.zeros(1), mean, spread)
    # Effects on prices and counts multiply, and their noise grows with them. This loss still finds the mean.
    origin = float(learned.values.min()) - 0.1 * spread
    targets = np.maximum(goal.values - origin, 0) / (mean - origin)
    return _Aim(targets, losses.Poisson(), np.zeros(1), origin, mean - origin)


def _targets(learned: Goal, values: np.ndarray) -> np.ndarray:
    """What a member trains on for rows beyond the sample."""
    return _aim(replace(learned, values=values), learned).targets


def _fading(progress: np.ndarray) -> np.ndarray:
    """Dropout biases a predicted number, so it is taken away towards the end."""
    return 2.5 * (1 - progress)


def _layers(setting: Setting, encoding: Encoding, bias: np.ndarray, rng: np.random.Generator) -> list[Layer]:
    """Weights start at, and move in steps of, one over the root of their layer's inputs."""
    layers: list[Layer] = []
    fan_in = encoding.width
    if encoding.numbers or encoding.levels:
        layers.append(_embedding(setting, encoding))
        (fan_in,) = layers[0].output_shape((fan_in,))
    layers += [Dropout(setting.input_dropout), _Selection(pace={"scale": setting.scale_pace})]
    for _ in range(setting.depth):
        pace, biases = {"weights": fan_in**-0.5, "bias": 0.1}, rng.normal(size=setting.width)
        layers += [Dense(setting.width, "silu", gain=0.9, bias=biases, pace=pace), Dropout(setting.dropout)]
        fan_in = setting.width
    return [*layers, Dense(len(bias), gain=0.0, bias=bias, pace={"weights": 0.7 * fan_in**-0.5, "bias": 0.1})]


def _embedding(setting: Setting, encoding: Encoding) -> Embedding:
    fineness = setting.bins / 48  # a curve adds up its rises, so more of them must each be smaller
    embedding = Embedding(
        encoding.numbers,
        encoding.levels,
        bins=setting.bins,
        curves=setting.curves,
        span=2.8,
        width=VECTOR_WIDTH,
        dropout=0.5,
        spread={"rises": 0.03 / fineness**0.5, "vectors": 0.1},
    )
    paces = {"rises": setting.curve_pace / fineness, "vectors": setting.vector_pace}
    embedding.pace = {each.name: paces[each.name] for each in embedding.parameters((encoding.width,))}
    return embedding


def _stretches(rows: np.ndarray, length: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """One shuffled pass after another, cut into pieces of `length` rows."""
    waiting = rows[:0]
    while True:
        if len(waiting) < length:
            passes = np.tile(rows, (math.ceil((length - len(waiting)) / len(rows)), 1))
            waiting = np.append(waiting, rng.permuted(passes, axis=1, out=passes))
        yield waiting[:length]
        waiting = waiting[length:]


def _for_prediction(network: Network, aim: _Aim) -> Network:
    """The same function with fewer layers, and with its output in the goal's terms."""
    (scale,) = (layer.scale for layer in network.layers if isinstance(layer, Scale))
    layers = [layer for layer in network.layers if not isinstance(layer, Scale | Dropout)]
    first, *_, last = (layer for layer in layers if isinstance(layer, Dense))
    first.weights *= scale[:, None]
    if aim.loss.link == "exp":
        last.activation = "exp"
        layers.append(last := Dense(1, weights=np.ones((1, 1)), bias=np.zeros(1)))
    last.weights *= aim.unit
    last.bias[:] = last.bias * aim.unit + aim.origin
    loss = "squared" if aim.loss.link == "exp" else aim.loss
    lean = Network(
        layers, loss, input_shape=network.input_shape, n_threads=network.n_threads, random_state=network.seed
    )
    lean.history = network.history
    return lean
