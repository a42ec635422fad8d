"""The four ways in which columns become a network's inputs. Each is plain data, so it can be exported.

A feature's `column` is a place in `Schema.used`. `encode` takes what `Schema.read` gives, and `encode_row`
what `Schema.read_row` gives.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from mlpjet.columns import Words


@dataclass(frozen=True, eq=False)
class Feature:
    column: int

    @property
    def sources(self) -> tuple[int, ...]:
        return (self.column,)

    @property
    def width(self) -> int:
        return 1

    def encode(self, columns: Any) -> np.ndarray:
        """A matrix with `width` values for each row."""
        raise NotImplementedError

    def encode_row(self, row: Sequence[Any]) -> Sequence[float]:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Curve(Feature):
    """Straight lines through (`knots`, `values`), flat beyond the ends; NaN gives `missing`.

    With a `period`, x is first replaced by `x - period * floor(x / period)`: the weekday of a date, say.
    """

    knots: np.ndarray  # float64, strictly rising, at least one
    values: np.ndarray  # float64
    missing: float = 0.0
    period: float = 0.0

    def encode(self, columns: Any) -> np.ndarray:
        x = phase(columns[self.column], self.period)
        y = np.interp(x, self.knots, self.values)
        y[np.isnan(x)] = self.missing
        return y[:, None]

    @cached_property
    def _points(self) -> tuple[list[float], list[float]]:
        return self.knots.tolist(), self.values.tolist()

    def encode_row(self, row: Sequence[Any]) -> Sequence[float]:
        x = row[self.column] % self.period if self.period else row[self.column]
        if math.isnan(x):
            return (self.missing,)
        knots, values = self._points
        above = bisect_right(knots, x)
        if not 0 < above < len(knots):
            return (values[-1 if above else 0],)
        start, low = knots[above - 1], values[above - 1]
        return (low + (values[above] - low) / (knots[above] - start) * (x - start),)


def phase(x: np.ndarray, period: float) -> np.ndarray:
    if not period:
        return x
    with np.errstate(invalid="ignore"):  # infinity has no phase, and counts as missing
        return x % period


@dataclass(frozen=True, eq=False)
class Lookup(Feature):
    """The row of `table` at a category's code."""

    table: np.ndarray  # float32, with a row for every code, MISSING and UNSEEN included

    @property
    def width(self) -> int:
        return self.table.shape[1]

    def encode(self, columns: Any) -> np.ndarray:
        return self.table.take(columns[self.column], axis=0)

    def encode_row(self, row: Sequence[Any]) -> Sequence[float]:
        return self.table[row[self.column]].tolist()


@dataclass(frozen=True, eq=False)
class PairLookup(Feature):
    """The row of `table` where `keys` holds `code * stride + other code`; its last row if there is none."""

    other: int
    stride: int
    keys: np.ndarray  # int64, strictly rising, at least one
    table: np.ndarray  # float32, with one more row than there are keys

    @property
    def sources(self) -> tuple[int, ...]:
        return self.column, self.other

    @property
    def width(self) -> int:
        return self.table.shape[1]

    def places(self, columns: Any) -> np.ndarray:
        wanted = columns[self.column].astype(np.int64) * self.stride + columns[self.other]
        places = self.keys.searchsorted(wanted)
        return np.where(self.keys.take(places, mode="clip") == wanted, places, len(self.keys))

    def encode(self, columns: Any) -> np.ndarray:
        return self.table.take(self.places(columns), axis=0)

    @cached_property
    def _place_of(self) -> dict[int, int]:
        return {key: place for place, key in enumerate(self.keys.tolist())}

    def encode_row(self, row: Sequence[Any]) -> Sequence[float]:
        return self.table[self._place_of.get(row[self.column] * self.stride + row[self.other], -1)].tolist()


@dataclass(frozen=True, eq=False)
class WordFlags(Feature):
    """For each of a text column's first `count` words: 1 if the text holds it, else 0."""

    count: int

    @property
    def width(self) -> int:
        return self.count

    def encode(self, columns: Any) -> np.ndarray:
        words: Words = columns[self.column]
        flags = np.zeros((len(words), self.count), np.uint8)
        rows, common = np.repeat(np.arange(len(words)), np.diff(words.starts)), words.ids < self.count
        flags[rows[common], words.ids[common]] = 1
        return flags

    def encode_row(self, row: Sequence[Any]) -> Sequence[float]:
        flags = [0.0] * self.count
        for word in row[self.column]:
            if word < self.count:
                flags[word] = 1.0
        return flags


@dataclass(frozen=True, eq=False)
class Encoding:
    """The features side by side, in the order that `layers.Embedding` expects.

    The first `numbers` inputs get learned curves. The last `len(levels)` are codes that get learned vectors.
    """

    features: tuple[Feature, ...]
    numbers: int = 0
    levels: tuple[int, ...] = ()

    @cached_property
    def spans(self) -> list[slice]:
        """Where each feature lies in a row."""
        ends = list(accumulate(feature.width for feature in self.features))
        return [slice(end - feature.width, end) for feature, end in zip(self.features, ends, strict=True)]

    @property
    def width(self) -> int:
        return self.spans[-1].stop if self.features else 0

    @cached_property
    def readers(self) -> dict[int, list[int]]:
        """For each column, the places in `features` of those that read it."""
        readers: dict[int, list[int]] = {}
        for place, feature in enumerate(self.features):
            for column in feature.sources:
                readers.setdefault(column, []).append(place)
        return readers

    def encode(self, columns: Iterable[Any], n_rows: int) -> np.ndarray:
        """The float32 matrix. Columns are taken one at a time, and kept only if a pair needs them."""
        matrix, held = np.empty((n_rows, self.width), np.float32), {}
        for column, values in enumerate(columns):
            held[column], awaited = values, False
            for place in self.readers.get(column, ()):
                feature = self.features[place]
                if column == max(feature.sources):
                    matrix[:, self.spans[place]] = feature.encode(held)
                else:
                    awaited = True
            if not awaited:
                del held[column]
        return matrix

    def encode_row(self, row: Sequence[Any]) -> np.ndarray:
        """One row's matrix, in plain Python: a NumPy call per feature would cost more than the network."""
        values: list[float] = []
        for feature in self.features:
            values += feature.encode_row(row)
        return np.array([values], np.float32)
