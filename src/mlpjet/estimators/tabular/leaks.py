"""Finding columns that give the target away."""

from typing import Any

import numpy as np

from mlpjet.columns import Words
from mlpjet.estimators.tabular.problem import Goal

_FEWEST_ROWS = 30
_FEWEST_MISSES = 10  # of the constant guess; with fewer, a column can be right by luck
_SAMPLE_ROWS = 2_000
_LEAK_ERRORS = 0.03, 0.01  # for numbers and for classes, as a share of a constant guess's


class LeakWarning(UserWarning):
    """One column alone predicts the target almost perfectly."""


def telling_rows(shuffled: np.ndarray, goal: Goal, groups: np.ndarray | None) -> np.ndarray:
    """A sample in which rare targets are well represented, and no two rows are of one group."""
    usual = np.bincount(goal.values).argmax() if goal.n_classes else np.median(goal.values)
    unusual = goal.values[shuffled] != usual
    first = np.flatnonzero(unusual)[: _SAMPLE_ROWS // 2]
    rows = np.append(shuffled[first], np.delete(shuffled, first))
    if groups is not None:
        rows = rows[np.sort(np.unique(groups[rows], return_index=True)[1])]
    return np.random.default_rng(0).permutation(rows[:_SAMPLE_ROWS])  # order must say nothing among ties


def error_left(values: Any, goal: Goal) -> float:
    """The error of predicting each row from the others by this column alone, over that of a constant guess.

    A row is predicted by its neighbours in the column's order, so any shape of dependence is found.
    """
    y = goal.values
    if isinstance(values, Words):
        return 1.0
    x = np.nan_to_num(np.clip(values, -1e150, 1e150), nan=-2e150)
    order = np.argsort(x, kind="stable")
    x, y, gaps = x[order], y[order], np.diff(x[order])
    before = np.append(np.inf, gaps) <= np.append(gaps, np.inf)
    nearest = y[np.arange(len(y)) + np.where(before, -1, 1)]
    if goal.n_classes:
        # Each border between two classes costs one miss, even for a column that is a copy of the target.
        constant_misses = len(y) - np.bincount(y).max()
        misses = np.count_nonzero(nearest != y) - (len(np.unique(y)) - 1)
        return max(misses, 0) / constant_misses if constant_misses >= _FEWEST_MISSES else 1.0
    ranks = np.sort(y).searchsorted  # so that a few huge targets do not decide
    constant_error = abs(ranks(y) - np.median(ranks(y))).sum()
    if np.count_nonzero(y != np.median(y)) < _FEWEST_MISSES:
        return 1.0
    return max(abs(ranks(y) - ranks(nearest)).sum() - len(y), 0) / constant_error


def is_leak(error: float, goal: Goal) -> bool:
    return len(goal.values) >= _FEWEST_ROWS and error <= _LEAK_ERRORS[goal.n_classes > 0]
