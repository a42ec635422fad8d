"""Typed columns as the matrices that the classical methods need.

Every function takes a fold's training rows followed by its test rows, and learns from the first `n_train`.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mlpjet.columns import CategoryColumn, Column, DateColumn, Words
from mlpjet.encoding.choice import DATE_PERIODS

_MOST_FLAGS = 24  # for the commonest levels of a category
_MOST_WORDS = 100
_ROOMY_CELLS = 60_000_000  # of the scaled matrix; a larger table gets fewer flags
_MOST_CLASSES_FOR_MEANS = 10
_N_BLOCKS = 5
_PRIOR_ROWS = 10
_N_BINS = 10
_FARTHEST = 6.0  # standard deviations


def scaled_matrix(columns: Sequence[Column], values: Sequence[Any], y: np.ndarray) -> np.ndarray:
    """Standardised numbers and flags. `y` holds the training rows' class codes or standardised numbers."""
    n_train, n_rows = len(y), len(values[0])
    most_flags = min(_MOST_FLAGS, max(2, _ROOMY_CELLS // (n_rows * len(columns))))
    features: list[np.ndarray] = []
    for column, cells in zip(columns, values, strict=True):
        if isinstance(cells, Words):
            features += _word_flags(cells, n_train)
        elif isinstance(column, CategoryColumn):
            features += _category_features(cells, y, most_flags)
        else:
            for numbers in _with_cycles(column, cells):
                features += [_standardised(numbers, n_train), np.isnan(numbers)]
    varied = [each for each in features if each[:n_train].min() != each[:n_train].max()]
    return np.ascontiguousarray(np.array(varied or [np.zeros(n_rows)], np.float32).T)


def code_matrix(columns: Sequence[Column], values: Sequence[Any], n_train: int) -> np.ndarray:
    """Each column as a category, numbers by decile. A value that training lacks gets the code 0."""
    features: list[np.ndarray] = []
    for column, cells in zip(columns, values, strict=True):
        if isinstance(cells, Words):
            features += _word_flags(cells, n_train)
        elif isinstance(column, CategoryColumn):
            features.append(_ranks(cells, n_train))
        else:
            features += (_ranks(_binned(x, n_train), n_train) for x in _with_cycles(column, cells))
    return np.array(features or [np.zeros(len(values[0]))], np.int32).T


def _with_cycles(column: Column, numbers: np.ndarray) -> Iterator[np.ndarray]:
    """The numbers; for dates, also the time of day, the day of the week and the season."""
    numbers = np.clip(numbers, -1e150, 1e150)
    yield numbers
    for period in DATE_PERIODS if isinstance(column, DateColumn) else ():
        angle = numbers % period * (2 * np.pi / period)
        yield from (np.sin(angle), np.cos(angle))


def _known(numbers: np.ndarray, n_train: int) -> np.ndarray:
    known = numbers[:n_train][~np.isnan(numbers[:n_train])]
    return known if len(known) else np.zeros(1)


def _standardised(numbers: np.ndarray, n_train: int) -> np.ndarray:
    """Gaps get the median. A few wild values neither set the scale nor stay far out, but keep their order."""
    known = _known(numbers, n_train)
    low, median, high = np.quantile(known, (0.005, 0.5, 0.995), method="nearest")
    usual = np.clip(known, low, high) if low < high else known
    scores = (np.where(np.isnan(numbers), median, numbers) - usual.mean()) / (usual.std() or 1.0)
    return (scores / np.hypot(1, scores / _FARTHEST)).astype(np.float32)


def _binned(numbers: np.ndarray, n_train: int) -> np.ndarray:
    known = _known(numbers, n_train)
    edges = np.unique(known)
    if len(edges) > _N_BINS:
        edges = np.quantile(known, np.arange(1, _N_BINS + 1) / _N_BINS)
    return np.where(np.isnan(numbers), _N_BINS, edges[:-1].searchsorted(numbers))


def _ranks(codes: np.ndarray, n_train: int) -> np.ndarray:
    """1 for the commonest code in training, 2 for the next and so on; 0 for those it lacks."""
    counts = np.bincount(codes[:n_train], minlength=codes.max() + 1)
    ranks = np.argsort(np.argsort(-counts, kind="stable")) + 1
    return np.where(counts > 0, ranks, 0)[codes]


def _category_features(codes: np.ndarray, y: np.ndarray, most_flags: int) -> list[np.ndarray]:
    """A flag for each common level and, where that leaves some out, each level's mean target."""
    n_train = len(y)
    ranks = _ranks(codes, n_train)
    features = [ranks == rank for rank in range(1, min(ranks.max(), most_flags) + 1)]
    if ranks.max() == 2:
        return features[:1]
    is_class = y.dtype.kind == "i"
    if ranks.max() <= most_flags or (is_class and y.max() >= _MOST_CLASSES_FOR_MEANS):
        return features
    signals = [y == code for code in range(int(y.max() == 1), y.max() + 1)] if is_class else [y]
    return features + [_standardised(_level_means(ranks, signal), n_train) for signal in signals]


def _level_means(levels: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """Each row's level's mean, shrunk towards the overall one. No row's own target has a part in it."""
    blocks, means = np.full(len(levels), _N_BLOCKS), np.empty(len(levels))
    blocks[: len(signal)] = np.arange(len(signal)) % _N_BLOCKS  # the test rows are one more block
    for block in range(_N_BLOCKS + 1):
        others = np.flatnonzero(blocks[: len(signal)] != block)
        sums = np.bincount(levels[others], signal[others] - signal[others].mean(), levels.max() + 1)
        counts = np.bincount(levels[others], minlength=len(sums))
        means[blocks == block] = (sums / (counts + _PRIOR_ROWS))[levels[blocks == block]]
    return means


def _word_flags(words: Words, n_train: int) -> list[np.ndarray]:
    rows = np.repeat(np.arange(len(words)), np.diff(words.starts))
    counts = np.bincount(words.ids[rows < n_train])
    common = np.argsort(-counts, kind="stable")[: min(_MOST_WORDS, np.count_nonzero(counts))]
    return [np.bincount(rows[words.ids == word], minlength=len(words)) > 0 for word in common]
