"""Training one member on one piece after another."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, count, islice

import numpy as np

from mlpjet.estimators.checkpoint import Checkpoint
from mlpjet.estimators.tabular.streaming.pieces import Pieces
from mlpjet.network.network import Network
from mlpjet.network.schedules import Schedule


@dataclass(frozen=True)
class Tour:
    """How a member learns. It travels with the network to each piece."""

    targets: Callable[[np.ndarray], np.ndarray]  # from the goal's values
    weighted: bool
    steps: int
    batch_size: int
    schedule: Schedule
    noise: Schedule

    def take(
        self,
        network: Network,
        pieces: Pieces,
        checkpoint: Checkpoint,
        seconds: float | None,
        progress: Callable[[float, float], None],
    ) -> Network:
        """Visit the pieces in random order, round after round, for `steps` steps or until time is up."""
        n_visits = math.ceil(self.steps * self.batch_size * pieces.count / pieces.n_rows)
        network, save = checkpoint.resumed(network), checkpoint.saver()
        rounds = (np.random.default_rng([network.seed, 2, n]).permutation(pieces.count) for n in count())
        first, began = network.counters.epochs, time.perf_counter()
        end = first / n_visits
        for visit, piece in enumerate(islice(chain.from_iterable(rounds), first, n_visits), first):
            start, end = end, (visit + 1) / n_visits
            if seconds is not None and visit > first:  # the schedules hurry, so as to end in time
                expected = (time.perf_counter() - began) * (visit + 1 - first) / (visit - first)
                end = max(end, min(expected / max(seconds, 1e-9), 1.0))
            network = pieces.visit(int(piece), self._learn, network, start, max(start, end))
            progress(end, network.history[-1].loss)
            if end == 1:
                break
            save(network)
        return network

    def _learn(self, piece: np.ndarray, network: Network, start: float, end: float) -> Network:
        def stretch(schedule: Schedule) -> Schedule:
            return lambda progress: schedule(start + progress * (end - start))

        order = np.random.default_rng([network.seed, 1, network.counters.epochs]).permutation(len(piece))
        whole_batches = len(order) // self.batch_size * self.batch_size
        return network.fit(
            piece[:, :-2],
            self.targets(piece[:, -2]),
            1,
            batch_size=self.batch_size,
            sample_weight=piece[:, -1] if self.weighted else None,
            shuffle=[order[: whole_batches or None]],
            schedule=stretch(self.schedule),
            noise=stretch(self.noise),
        )
