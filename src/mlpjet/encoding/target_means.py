"""Target encoding: the mean target of the rows that share a value, never counting a row's own target."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlpjet.encoding.features import Curve, Feature, Lookup, PairLookup

SMOOTHING = 3.0  # rows' worth of the overall mean that every group's mean is mixed with
LEAST_ROWS = 2  # a smaller group counts as unseen: its mean, saved with the model, would be a row's target


@dataclass(frozen=True)
class Signal:
    """What is averaged: a standardised number, or for each of a few classes whether the row has it."""

    values: np.ndarray  # (outputs, rows)
    weights: np.ndarray  # 0 for rows that must not be learned from
    chances: bool

    def means(self, sums: np.ndarray, counts: np.ndarray, overall: Any) -> np.ndarray:
        """Smoothed means, measured from the overall one; for classes, in log-odds."""
        if not self.chances:
            return (sums - overall * counts) / (counts + SMOOTHING)
        overall = np.clip(overall, 1e-4, 1 - 1e-4)
        hits = np.maximum(sums, 0) + SMOOTHING * overall
        misses = np.maximum(counts - sums, 0) + SMOOTHING * (1 - overall)
        return np.log(hits * (1 - overall) / (misses * overall))


@dataclass(frozen=True)
class Grouping:
    """Which training rows share a value. `feature` has the right shape, and zeros for its means."""

    feature: Curve | Lookup | PairLookup
    groups: np.ndarray  # for each row: its row of the table, or its knot (one past the last, if missing)

    @property
    def n_groups(self) -> int:
        return len(self.feature.knots) + 1 if isinstance(self.feature, Curve) else len(self.feature.table)

    def fit(self, signal: Signal) -> Feature:
        """The feature for rows that `signal` has not seen."""
        counts = np.bincount(self.groups, signal.weights, self.n_groups)
        table = np.empty((self.n_groups, len(signal.values)))
        for output, values in enumerate(signal.values):
            sums = np.bincount(self.groups, values * signal.weights, self.n_groups)
            table[:, output] = signal.means(sums, counts, sums.sum() / counts.sum())
        known = np.bincount(self.groups, signal.weights > 0, self.n_groups) >= LEAST_ROWS
        table[~known] = 0
        if isinstance(self.feature, PairLookup):  # nor may the keys tell which values one row held together
            places = np.flatnonzero(known[:-1])
            keys = np.append(-1, self.feature.keys[places])  # no pair has -1, but there must be a key
            table = np.vstack([np.zeros_like(table[-1]), table[places], table[-1]])
            return replace(self.feature, keys=keys, table=table.astype(np.float32))
        if isinstance(self.feature, Curve):
            return replace(self.feature, values=table[:-1, 0].copy(), missing=float(table[-1, 0]))
        return replace(self.feature, table=table.astype(np.float32))

    def cross_fit(self, signal: Signal, blocks: np.ndarray, out: np.ndarray) -> None:
        """Give each training row the means of the rows in the other blocks."""
        n_blocks = int(blocks.max()) + 1
        cells = self.groups * np.int64(n_blocks) + blocks

        def elsewhere(amounts: np.ndarray) -> np.ndarray:
            totals = np.bincount(cells, amounts, self.n_groups * n_blocks).reshape(-1, n_blocks)
            return (totals.sum(axis=1, keepdims=True) - totals).take(cells)

        def outside(amounts: np.ndarray) -> np.ndarray:
            totals = np.bincount(blocks, amounts, n_blocks)
            return totals.sum() - totals

        counts, all_counts = elsewhere(signal.weights), np.maximum(outside(signal.weights), 1e-12)
        known = elsewhere(signal.weights > 0) >= LEAST_ROWS
        for output, values in enumerate(signal.values):
            amounts = values * signal.weights
            overall = (outside(amounts) / all_counts)[blocks]
            out[:, output] = np.where(known, signal.means(elsewhere(amounts), counts, overall), 0)


def jaggedness(groups: np.ndarray, y: np.ndarray) -> float:
    """How far each group's mean is from its two neighbours': about 1 by chance, and less on a steep trend."""
    counts = np.bincount(groups)
    means, counts = np.bincount(groups, y)[counts > 0] / counts[counts > 0], counts[counts > 0]
    if len(counts) < 3 or y.var() == 0:
        return 0.0
    bends = means[1:-1] - (means[:-2] + means[2:]) / 2
    chance = y.var() * (1 / counts[1:-1] + (1 / counts[:-2] + 1 / counts[2:]) / 4)
    return float(np.mean(bends**2 / chance))
