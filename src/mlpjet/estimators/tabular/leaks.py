"""Finding columns that give the target away."""

from typing import Any

import numpy as np

from mlpjet.columns import Words
from mlpjet.estimators.tabular.problem import Goal

_FEWEST_ROWS = 30
_FEWEST_MISSES = 10  # of the constant guess; with fewer, a column can be right by luck
_LEAK_ERROR = 0.03


class LeakWarning(UserWarning):
    """One column alone predicts the target almost perfectly."""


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


def is_leak(error: float, n_rows: int) -> bool:
    return n_rows >= _FEWEST_ROWS and error <= _LEAK_ERROR
