"""Choosing each column's features."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from statistics import NormalDist
from typing import Any

import numpy as np

from mlpjet.columns import FIRST_LEVEL, CategoryColumn, Column, DateColumn, TextColumn, Words
from mlpjet.encoding.features import Curve, Encoding, Feature, Lookup, PairLookup, WordFlags, phase
from mlpjet.encoding.target_means import Grouping, jaggedness

_MOST_ONE_HOT = 9
_FEWEST_ROWS_FOR_VECTOR = 20
_FEWEST_LEVELS_FOR_COUNT = 100
_MOST_PAIRED = 8
_LEAST_JAGGEDNESS = 2.5
_MOST_CURVED = 256  # with more numbers than this, curves cost too much and overfit
_ROWS_FOR_KNOTS = 50_000
_ROOMY_CELLS = 10_000_000  # larger tables get fewer inputs per column, to save memory
DATE_PERIODS = (1.0, 7.0, 365.2425)  # in days
_SHARES = np.array([NormalDist().cdf(z) for z in np.linspace(-3.2, 3.2, 65)])
_normal_quantiles = np.vectorize(NormalDist().inv_cdf, otypes=[float])


def choose_encoding(
    columns: Sequence[Column], values: Iterable[Any], n_rows: int, n_means: int, y: np.ndarray | None = None
) -> tuple[Encoding, dict[int, Grouping]]:
    """The encoding, and the groupings behind those of its features that still lack their target means.

    A target mean takes `n_means` inputs; with 0, there are none. `y` only decides which columns of
    numbers get target means too, because their values act as codes do; it is NaN for rows to leave unread.
    """
    choice = _Choice(n_rows, len(columns), n_means, y if n_means == 1 else None)
    for place, (column, cells) in enumerate(zip(columns, values, strict=True)):
        if isinstance(column, CategoryColumn):
            choice.add_category(place, cells, FIRST_LEVEL + len(column.levels))
        elif isinstance(column, TextColumn):
            choice.add_text(place, cells)
        else:
            choice.add_number(place, cells, DATE_PERIODS if isinstance(column, DateColumn) else ())
    choice.add_pairs()
    features = (*choice.curved, *choice.plain, *choice.coded)
    groupings = {at: choice.groupings[each] for at, each in enumerate(features) if each in choice.groupings}
    n_curved = len(choice.curved) if len(choice.curved) <= _MOST_CURVED else 0
    return Encoding(features, n_curved, tuple(choice.levels)), groupings


@dataclass
class _Choice:
    n_rows: int
    n_columns: int
    n_means: int
    y: np.ndarray | None
    curved: list[Feature] = field(default_factory=list)
    plain: list[Feature] = field(default_factory=list)
    coded: list[Feature] = field(default_factory=list)
    levels: list[int] = field(default_factory=list)
    groupings: dict[Feature, Grouping] = field(default_factory=dict)
    large_categories: list[Grouping] = field(default_factory=list)

    @property
    def roomy(self) -> bool:
        return self.n_rows * self.n_columns <= _ROOMY_CELLS

    def add_means(self, feature: Curve | Lookup | PairLookup, groups: np.ndarray) -> Grouping:
        self.plain.append(feature)
        grouping = Grouping(feature, groups.astype(np.min_scalar_type(groups.max())))
        self.groupings[feature] = grouping
        return grouping

    def add_number(self, place: int, x: np.ndarray, periods: tuple[float, ...]) -> None:
        missing = np.isnan(x)
        if missing.any():
            self.plain.append(Curve(place, np.zeros(1), np.zeros(1), missing=1.0))
        ordered = _ordered_sample(x)
        distinct = np.unique(ordered)
        if len(distinct) < 2:
            return
        (self.curved if len(distinct) > 2 else self.plain).append(_standardising(place, ordered, distinct))
        for period in periods:
            phases = _ordered_sample(phase(x, period))
            if distinct[-1] - distinct[0] > period and phases[0] < phases[-1]:
                self.curved.append(Curve(place, np.array([0, period]), np.array([-2.0, 2.0]), period=period))
        few = _MOST_ONE_HOT < len(distinct) < len(ordered) / 10
        if few and self.y is not None and self.roomy:
            knots = np.unique(_tamed(x[~missing]))
            groups = knots.searchsorted(_tamed(x))
            shown = ~(missing | np.isnan(self.y))
            if jaggedness(groups[shown], self.y[shown]) > _LEAST_JAGGEDNESS:
                self.add_means(Curve(place, knots, np.zeros(len(knots))), groups)

    def add_category(self, place: int, codes: np.ndarray, n_codes: int) -> None:
        counts = np.bincount(codes, minlength=n_codes)
        seen = np.flatnonzero(counts)
        if len(seen) < 2:
            return
        if len(seen) <= (_MOST_ONE_HOT if self.roomy else 2):
            table = np.zeros((n_codes, len(seen)), np.float32)
            table[seen, np.arange(len(seen))] = 1
            self.plain.append(Lookup(place, table[:, 1:] - table[:, :1] if len(seen) == 2 else table))
            return
        common = counts >= _FEWEST_ROWS_FOR_VECTOR
        if common.any():
            self.coded.append(Lookup(place, _as_table(np.where(common, common.cumsum() - 1, -1))))
            self.levels.append(int(common.sum()))
        if len(seen) > _FEWEST_LEVELS_FOR_COUNT and self.roomy:
            self.plain.append(Lookup(place, _as_table(_log_counts(counts))))
        if self.n_means and (self.roomy or len(seen) > _FEWEST_LEVELS_FOR_COUNT):
            means = Lookup(place, np.zeros((n_codes, self.n_means), np.float32))
            self.large_categories.append(self.add_means(means, codes))

    def add_text(self, place: int, words: Words) -> None:
        n_common = int((np.bincount(words.ids) >= max(5, self.n_rows / 400)).sum())
        count = min(n_common, max(16, 2 * _ROOMY_CELLS // self.n_rows))
        if count:
            self.plain.append(WordFlags(place, count))

    def add_pairs(self) -> None:
        if self.n_means != 1 or not self.roomy:
            return
        largest = sorted(self.large_categories, key=lambda each: -each.n_groups)[:_MOST_PAIRED]
        for first, second in combinations(largest, 2):
            keys, groups = np.unique(
                first.groups * np.int64(second.n_groups) + second.groups, return_inverse=True
            )
            table = np.zeros((len(keys) + 1, 1), np.float32)
            pair = PairLookup(first.feature.column, second.feature.column, second.n_groups, keys, table)
            self.add_means(pair, groups)


def _tamed(x: np.ndarray) -> np.ndarray:
    """Without infinities, and without numbers so large or small that the slope between two could overflow."""
    return np.where(abs(x) < 1e-150, 0.0, np.clip(x, -1e150, 1e150))


def _ordered_sample(x: np.ndarray) -> np.ndarray:
    x = x[~np.isnan(x)]
    if len(x) > _ROWS_FOR_KNOTS:  # the ends are added so that a column that is nearly constant still varies
        x = np.append(x[np.random.default_rng(0).integers(len(x), size=_ROWS_FOR_KNOTS)], (x.min(), x.max()))
    return np.sort(_tamed(x))


def _standardising(place: int, ordered: np.ndarray, distinct: np.ndarray) -> Curve:
    """A mix of a number's rank, which resolves crowded values, and its softly clipped size."""
    if len(distinct) == 2:
        return Curve(place, distinct, np.array([-1.0, 1.0]))
    picked = ordered[(_SHARES * len(ordered)).astype(np.intp)]
    knots = distinct if len(distinct) <= len(_SHARES) else np.union1d(picked, distinct[[0, -1]])
    ranks = (ordered.searchsorted(knots, "left") + ordered.searchsorted(knots, "right")) / 2
    tail = len(ordered) // 50
    bulk = (
        np.clip(ordered, ordered[tail], ordered[-1 - tail]) if ordered[tail] < ordered[-1 - tail] else ordered
    )
    width = bulk[-1] - bulk[0]  # divided out first, so that no square overflows
    sizes = np.clip(knots - bulk.mean(), -1e6 * width, 1e6 * width) / width / np.std((bulk - bulk[0]) / width)
    sizes /= np.hypot(1, sizes / 4)
    return Curve(place, knots, 0.3 * _normal_quantiles(ranks / len(ordered)) + 0.7 * sizes)


def _log_counts(counts: np.ndarray) -> np.ndarray:
    """Standardised over the rows. A level that is new counts as one row, as it would have in training."""
    logs = np.log(np.maximum(counts, 1))
    logs -= np.average(logs, weights=counts)
    return logs / max(np.sqrt(np.average(logs**2, weights=counts)), 0.5)


def _as_table(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)[:, None]
