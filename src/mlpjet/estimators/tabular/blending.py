"""Weighing teams of members against each other, and calibrating their blend."""

from dataclasses import dataclass

import numpy as np

from mlpjet.estimators.tabular.problem import Goal

_PICKS = 8
_MOST_VALUES = 100_000  # of each team's outputs; more would change little


@dataclass(frozen=True)
class Blend:
    weights: np.ndarray  # one for each team, summing to 1
    sharpness: float  # one over the temperature

    @classmethod
    def fit(cls, raws: np.ndarray, goal: Goal) -> "Blend":
        """`raws` holds each team's outputs for rows that it did not learn from."""
        some = slice(None, None, 1 + raws[0].size // _MOST_VALUES)
        raws, goal = raws[:, some], goal[some]
        weights = _greedy_weights(raws, goal) if len(raws) > 1 else np.ones(1)
        return cls(weights, _sharpness(np.tensordot(weights, raws, 1), goal) if goal.n_classes else 1.0)

    def __call__(self, raws: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights * self.sharpness, raws, 1)


def cross_blend(raws: np.ndarray, goal: Goal, blocks: np.ndarray) -> np.ndarray:
    """The blended outputs, where each half of the rows gets the blend that the other half chose."""
    odd = (blocks if blocks.min() < blocks.max() else np.arange(len(blocks))) % 2 == 1
    if odd.all() or not odd.any():
        return raws.mean(axis=0)
    blended = np.empty(raws.shape[1:])
    for half in odd, ~odd:
        blended[half] = Blend.fit(raws[:, ~half], goal[~half])(raws[:, half])
    return blended


def _greedy_weights(raws: np.ndarray, goal: Goal) -> np.ndarray:
    """Add, again and again, the team that lowers the loss most; a team may be picked more than once."""
    picks, total = np.zeros(len(raws)), np.zeros(raws.shape[1:])
    for count in range(1, _PICKS + 1):
        best = np.argmin([goal.loss((total + raw) / count) for raw in raws])
        picks[best] += 1
        total += raws[best]
    return picks / _PICKS


def _sharpness(raw: np.ndarray, goal: Goal) -> float:
    """The factor with the least log-loss, held near 1 where there are few rows to say otherwise."""

    def cost(log: float) -> float:
        return goal.loss(raw * np.exp(log)) * len(raw) + 8 * log**2

    log = 0.0
    for step in 0.4, 0.2, 0.1:  # each round moves to the bottom of a parabola through three points
        below, here, above = cost(log - step), cost(log), cost(log + step)
        log += np.clip(
            step * (below - above) / max(2 * (below - 2 * here + above), 1e-9), -3 * step, 3 * step
        )
    return float(np.exp(log))
