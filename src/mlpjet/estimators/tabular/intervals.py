"""Conformal prediction intervals, from the errors made on rows that were held out."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

_MOST_SCORES = 999
_ROWS_PER_KNOT = 250
_MOST_KNOTS = 8


@dataclass(frozen=True, eq=False)
class Intervals:
    """An interval is `prediction ± factor(coverage) * interp(prediction, knots, spreads)`, above `floor`."""

    knots: np.ndarray
    spreads: np.ndarray  # the mean size of the errors near each knot
    scores: np.ndarray  # errors over their spreads, rising; scores[i] covers (i + 1) / (len(scores) + 1)
    floor: float  # 0 if no target was negative, else -inf

    @classmethod
    def fit(
        cls, predictions: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None
    ) -> "Intervals":
        floor = 0.0 if targets.min() >= 0 else -math.inf
        if weights is not None:  # as many rows as the weights are worth, each as often as its weight says
            count = max(round(weights.sum() ** 2 / (weights @ weights)), 1)
            rows = weights.cumsum().searchsorted((np.arange(count) + 0.5) / count * weights.sum())
            predictions, targets = predictions[rows], targets[rows]
        errors = abs(targets - predictions)
        n_knots = min(max(len(errors) // _ROWS_PER_KNOT, 1), _MOST_KNOTS)
        parts = np.array_split(np.argsort(predictions), n_knots)
        knots, firsts = np.unique([np.median(predictions[part]) for part in parts], return_index=True)
        spreads = np.maximum([errors[parts[i]].mean() for i in firsts], 0.05 * errors.mean() or 1.0)
        scores = np.sort(errors / np.interp(predictions, knots, spreads))
        if len(scores) > _MOST_SCORES:
            ranks = np.ceil(np.arange(1, _MOST_SCORES + 1) * (len(scores) + 1) / (_MOST_SCORES + 1))
            scores = scores[ranks.astype(np.intp) - 1]
        return cls(knots, spreads, scores, floor)

    def factor(self, coverage: float) -> float:
        if not isinstance(coverage, Real) or not 0 < coverage < 1:
            raise ValueError(f"coverage must be a share between 0 and 1, such as 0.9; got {coverage!r}.")
        count = len(self.scores)
        rank = max(math.ceil(coverage * (count + 1) - 1e-9), 1)
        if rank > count:
            raise ValueError(
                f"This model's held-out rows support a coverage of at most "
                f"{math.floor(1000 * count / (count + 1)) / 1000}; got {coverage}."
            )
        return float(self.scores[rank - 1])

    def around(self, predictions: np.ndarray, coverage: float) -> np.ndarray:
        """The lower and upper end for each prediction."""
        reach = self.factor(coverage) * np.interp(predictions, self.knots, self.spreads)
        return np.stack([np.maximum(predictions - reach, self.floor), predictions + reach], axis=1)
