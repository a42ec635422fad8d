"""One target's training data, encoded once and shared by all members."""

from dataclasses import dataclass, replace

import numpy as np

from mlpjet.encoding import Encoding
from mlpjet.encoding.target_means import Grouping, Signal
from mlpjet.estimators.tabular.ensemble import log_chances
from mlpjet.estimators.tabular.folds import Folds
from mlpjet.estimators.tabular.streaming.pieces import Pieces

_MOST_CLASSES_FOR_MEANS = 10


@dataclass(frozen=True)
class Goal:
    """What is to be predicted for each row."""

    values: np.ndarray  # standardised numbers, or class codes
    n_classes: int  # 0 for regression
    weights: np.ndarray | None  # with a mean of 1

    @property
    def n_outputs(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1

    @property
    def n_means(self) -> int:
        return self.n_outputs if self.n_classes <= _MOST_CLASSES_FOR_MEANS else 0

    def __getitem__(self, rows: np.ndarray | slice) -> "Goal":
        return Goal(self.values[rows], self.n_classes, None if self.weights is None else self.weights[rows])

    def mean(self, amounts: np.ndarray) -> float:
        return float(amounts.mean() if self.weights is None else np.average(amounts, weights=self.weights))

    def losses(self, raw: np.ndarray) -> np.ndarray:
        """Each row's squared error or log-loss."""
        if not self.n_classes:
            return (raw[:, 0] - self.values) ** 2
        if self.n_classes == 2:
            return np.logaddexp(0.0, raw[:, 0] * (1 - 2 * self.values))
        return -log_chances(raw)[np.arange(len(raw)), self.values]

    def loss(self, raw: np.ndarray) -> float:
        return self.mean(self.losses(raw))

    def constant(self) -> np.ndarray:
        """The best raw output that ignores the columns."""
        if not self.n_classes:
            return np.array([self.mean(self.values)])
        logs = np.log(np.bincount(self.values, self.weights, self.n_classes) + 0.1)
        return logs - logs.mean() if self.n_classes > 2 else logs[1:] - logs[0]

    def spread(self) -> float:
        """The standard deviation of a number, where there is any; else 1."""
        variance = 0.0 if self.n_classes else self.mean((self.values - self.mean(self.values)) ** 2)
        return variance**0.5 if variance > 1e-20 else 1.0


@dataclass(frozen=True)
class Problem:
    goal: Goal
    folds: Folds
    encoding: Encoding  # without its target means
    groupings: dict[int, Grouping]  # by place in the encoding's features
    matrix: np.ndarray
    seed: int
    pieces: Pieces | None = None  # the rows to learn from, if the matrix has only a sample of the table

    @property
    def n_rows(self) -> int:
        return self.pieces.n_rows if self.pieces else len(self.matrix)

    @property
    def contents(self) -> list[np.ndarray | None]:
        """All that members learn from."""
        groups = (grouping.groups for grouping in self.groupings.values())
        return [self.matrix, self.goal.values, self.goal.weights, self.folds.blocks, *groups]

    def _signal(self, held: int) -> Signal:
        goal, learned = self.goal, self.folds.blocks != held
        weights = learned * (1.0 if goal.weights is None else goal.weights / goal.weights[learned].mean())
        if not goal.n_classes:
            return Signal(goal.values[None] / goal[learned].spread(), weights, chances=False)
        classes = np.arange(goal.n_classes)[-goal.n_outputs :]
        return Signal(goal.values == classes[:, None], weights, chances=True)

    def encoding_without(self, held: int) -> Encoding:
        """The encoding, with target means learned from all blocks but `held`."""
        if not self.groupings:
            return self.encoding
        features, signal = list(self.encoding.features), self._signal(held)
        for place, grouping in self.groupings.items():
            features[place] = grouping.fit(signal)
        return replace(self.encoding, features=tuple(features))

    def matrix_without(self, held: int, *, in_place: bool = False) -> np.ndarray:
        """The matrix, where a row's target means come from neither its own block nor from `held`."""
        if not self.groupings:
            return self.matrix
        matrix, signal = self.matrix if in_place else self.matrix.copy(), self._signal(held)
        for place, grouping in self.groupings.items():
            grouping.cross_fit(signal, self.folds.blocks, matrix[:, self.encoding.spans[place]])
        return matrix

    def settled(self, held: int) -> "Problem":
        """The problem for members that all hold out `held`, and so need no copies of the matrix."""
        return replace(self, matrix=self.matrix_without(held, in_place=True), groupings={})
