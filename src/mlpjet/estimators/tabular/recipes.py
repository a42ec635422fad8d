"""Which members to train for each quality. A team's members share a setting and differ in their fold."""

import time
from dataclasses import dataclass, field
from itertools import cycle, islice

import numpy as np

from mlpjet.estimators.tabular.blending import Blend
from mlpjet.estimators.tabular.crew import Crew
from mlpjet.estimators.tabular.folds import N_BLOCKS
from mlpjet.estimators.tabular.members import Job, Member
from mlpjet.estimators.tabular.problem import Problem
from mlpjet.estimators.tabular.settings import Setting, ladder, vary

QUALITIES = ("fast", "default", "best")
_LEAST_GAIN = 0.015  # the share of the loss that one rung must save for the next to be tried
_SEARCH_WORK = 7  # times that of the ladder
_MOST_VARIATIONS = 24
_FEWEST_ROWS_TO_FAVOUR = 2_000
_FEWEST_ROWS_TO_SKIP = 200  # with fewer, scores and intervals need every row

Team = list[Member]


def train_teams(problem: Problem, quality: str, crew: Crew) -> list[Team]:
    training = _Training(problem)
    settings = ladder(problem.n_rows)[: 2 if quality == "fast" else None]
    training.climb(
        settings, _team_sizes(problem, quality), crew.reporting(0, 0.15) if quality == "best" else crew
    )
    if quality == "best":
        training.search(crew.reporting(0.15, 1))
    return training.teams


def held_out_outputs(teams: list[Team], problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The rows that every team held out, and for each team the mean output of the members that did so."""
    blocks = sorted(set.intersection(*({member.job.held for member in team} for team in teams)))
    rows = np.concatenate([np.flatnonzero(problem.folds.blocks == block) for block in blocks])
    by_team = [
        np.concatenate([np.mean([m.raw for m in team if m.job.held == block], axis=0) for block in blocks])
        for team in teams
    ]
    raws, goal = np.array(by_team, np.float64), problem.goal
    return rows, raws if goal.n_classes else raws.clip(goal.values.min(), goal.values.max())


def favoured(weights: np.ndarray, teams: list[Team], problem: Problem) -> np.ndarray:
    """The blend's weights, moved towards the teams that train longer.

    A held-out row is predicted by one member, but a new row by the whole team. Members that train longer
    differ more, so they gain more from being averaged than the held-out rows can show.
    """
    if problem.n_rows < _FEWEST_ROWS_TO_FAVOUR or len(problem.folds.held) == 1:
        return weights
    moved = weights * np.array([team[0].job.setting.work(problem.encoding) for team in teams]) ** 0.3
    return moved / moved.sum()


def _team_sizes(problem: Problem, quality: str) -> list[int]:
    """For each rung. Members of a small table differ more, cost less, and are needed to score every row."""
    folds = problem.folds
    if len(folds.held) == 1:
        return [4 if folds.refit and quality != "fast" else 2] * 3
    if len(folds.held) <= N_BLOCKS:
        return [4 if quality == "fast" and problem.n_rows >= _FEWEST_ROWS_TO_SKIP else N_BLOCKS] * 3
    return [2, 2, 2] if quality == "fast" else [4, 4, 6]


@dataclass
class _Training:
    problem: Problem
    teams: list[Team] = field(default_factory=list)
    work: float = 0.0
    seconds_per_work: float = 0.0

    def cost(self, setting: Setting, size: int) -> float:
        return setting.work(self.problem.encoding) * size

    def add(self, setting: Setting, size: int, crew: Crew) -> bool:
        """Train a team, or as much of one as there is time for; say whether it was trained."""
        began, left = time.perf_counter(), crew.seconds_left
        if self.teams:
            affordable = left / (self.cost(setting, 1) * self.seconds_per_work)
            if affordable < 1:
                return False
            size = int(min(size, max(affordable, crew.n_threads)))
        first, held = sum(map(len, self.teams)), islice(cycle(self.problem.folds.held), size)
        jobs = [Job(setting, block, number) for number, block in enumerate(held, first)]
        self.teams.append(crew.train(self.problem, jobs))
        self.work += self.cost(setting, size)
        self.seconds_per_work = (time.perf_counter() - began) / self.cost(setting, size)
        return True

    def climb(self, settings: list[Setting], sizes: list[int], crew: Crew) -> None:
        """Train each rung in turn, for as long as longer and sharper training pays."""
        total = sum(map(self.cost, settings, sizes))
        for setting, size in zip(settings, sizes, strict=False):
            stretch = crew.reporting(self.work / total, (self.work + self.cost(setting, size)) / total)
            if not self.add(setting, size, stretch) or (len(self.teams) > 1 and not self._last_gained()):
                return

    def _last_gained(self) -> bool:
        rows, raws = held_out_outputs(self.teams[-2:], self.problem)
        goal = self.problem.goal[rows]
        before, after = (goal.loss(Blend.fit(raw, goal)(raw)) for raw in raws[:, None])
        return after < before * (1 - _LEAST_GAIN)

    def search(self, crew: Crew) -> None:
        """Try variations on the teams that the blend favours so far."""
        rng, start = np.random.default_rng([self.problem.seed, 6]), self.work
        budget, size = _SEARCH_WORK * start, len(self.teams[0])
        for _ in range(_MOST_VARIATIONS):
            rows, raws = held_out_outputs(self.teams, self.problem)
            weights = Blend.fit(raws, self.problem.goal[rows]).weights
            setting = vary(self.teams[rng.choice(len(weights), p=weights)][0].job.setting, rng)
            spent, cost = (self.work - start) / budget, self.cost(setting, size)
            if spent + cost / budget <= 1 and cost * self.seconds_per_work <= crew.seconds_left:
                self.add(setting, size, crew.reporting(spent, spent + cost / budget))
