"""Permutation importance: how much worse held-out rows are predicted when one column is shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpjet.encoding import Encoding
from mlpjet.estimators.tabular.problem import Goal
from mlpjet.network.network import Network

_MOST_VALUES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Trial:
    """Some rows, with the members and the encoding that never saw them."""

    rows: np.ndarray  # places in the sample
    encoding: Encoding
    members: list[tuple[float, Network]]  # each with its weight

    def losses(
        self, sample: Sequence[Any], goal: Goal, columns: Sequence[int], donors: np.ndarray
    ) -> np.ndarray:
        """The summed loss as it is, then with each of `columns` taken from the rows' `donors`."""
        encoding, goal, n_rows = self.encoding, goal[self.rows], len(self.rows)
        values = [column[self.rows] for column in sample]
        matrix, changes = encoding.encode(values, n_rows), [-1, *columns]
        at_once, totals = max(1, _MOST_VALUES_AT_ONCE // matrix.size), []
        for first in range(0, len(changes), at_once):
            changed = changes[first : first + at_once]
            copies = np.tile(matrix, (len(changed), 1, 1))
            for copy, column in zip(copies, changed, strict=True):
                for place in encoding.readers.get(column, ()):
                    feature = encoding.features[place]
                    mixed = {source: values[source] for source in feature.sources}
                    mixed[column] = sample[column][donors[self.rows]]
                    copy[:, encoding.spans[place]] = feature.encode(mixed)
            inputs = copies.reshape(-1, encoding.width)
            raw = np.sum([weight * member.forward(inputs) for weight, member in self.members], axis=0)
            losses = goal[np.tile(np.arange(n_rows), len(changed))].losses(raw).reshape(-1, n_rows)
            totals.append(np.average(losses, axis=1, weights=goal.weights) * n_rows)
        return np.concatenate(totals)


def permutation_importance(
    trials: Sequence[Trial], sample: Sequence[Any], goal: Goal, columns: Sequence[int], seed: int
) -> np.ndarray:
    """For each of `columns`, the rise in log-loss, or in RMSE in the goal's units."""
    donors = np.random.default_rng([seed, 4]).permutation(len(goal.values))
    losses = np.sum([trial.losses(sample, goal, columns, donors) for trial in trials], axis=0)
    losses /= sum(len(trial.rows) for trial in trials)
    errors = losses if goal.n_classes else np.sqrt(losses)
    return errors[1:] - errors[0]
