"""The fitted model of one target, as plain data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlpjet.columns import NumberColumn
from mlpjet.encoding import Encoding
from mlpjet.estimators.tabular.intervals import Intervals
from mlpjet.estimators.tabular.one_row import OneRow
from mlpjet.network.losses import log_softmax
from mlpjet.network.network import Network


@dataclass(frozen=True)
class Validation:
    """Scores on rows that the scored members never learned from, beside those of one constant guess.

    The keys are accuracy and log_loss, or rmse, mae and r2.
    """

    scores: dict[str, float]
    baseline: dict[str, float]
    n_rows: int
    method: str

    def __str__(self) -> str:
        guess = "the commonest class" if "accuracy" in self.scores else "the mean"
        lines = [f"Scored on {self.n_rows:,} rows ({self.method}):"]
        lines += [
            f"  {name:<8} {score:<10.4g} always guessing {guess}: {self.baseline[name]:.4g}"
            for name, score in self.scores.items()
        ]
        return "\n".join(lines) if self.scores else "There were too few rows to score the model."


@dataclass(frozen=True, eq=False)
class Ensemble:
    """`raw = offset + scale * sum(weight * member(inputs))`, where all members read the same inputs.

    For regression, `raw` clipped to `limits` is the prediction. For two classes it is the log-odds of the
    second; for more, it goes through a softmax. There are no members if there was nothing to learn.
    """

    target: str
    classes: np.ndarray | None  # None for regression
    column: NumberColumn | None  # reads a regression target
    encoding: Encoding
    members: list[Network]
    weights: np.ndarray  # float64, one for each member, summing to 1
    scale: float  # the target's standard deviation, or one over the temperature
    offset: np.ndarray  # float64, one for each output
    limits: tuple[float, float] | None
    intervals: Intervals | None
    validation: Validation
    importances: dict[
        str, float
    ]  # by column, largest first: the rise in RMSE or log-loss when it is shuffled
    leaks: tuple[str, ...]  # columns that alone give the target away
    n_rows: int  # learned from
    n_missing: int  # left out for lack of a target

    @cached_property
    def _one_row(self) -> OneRow:
        return OneRow()

    def raw(self, inputs: np.ndarray) -> np.ndarray:
        if len(inputs) == 1 and self.members:
            total = self._one_row.blend(self.members, self.weights, inputs)
            return (total * self.scale + self.offset)[None]
        total = np.zeros((len(inputs), len(self.offset)))
        for weight, member in zip(self.weights, self.members, strict=True):
            total += weight * member.forward(inputs)
        return total * self.scale + self.offset

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        raw = self.raw(inputs)
        if self.classes is not None:
            return self.classes[(raw[:, 0] > 0).view(np.uint8) if raw.shape[1] == 1 else raw.argmax(axis=1)]
        assert self.limits
        return np.minimum(np.maximum(raw[:, 0], self.limits[0]), self.limits[1])


def log_chances(raw: np.ndarray) -> np.ndarray:
    """The logarithm of each class's probability, in float64."""
    return -np.logaddexp(0.0, raw * (1.0, -1.0)) if raw.shape[1] == 1 else log_softmax(raw)
