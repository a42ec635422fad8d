"""Training members side by side, within a time limit."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from joblib import Parallel, delayed

from mlpjet.estimators.tabular.members import Job, Member, train_member
from mlpjet.estimators.tabular.problem import Problem


class _Cancelled(Exception):
    """Ends a member's training after Ctrl-C, or after another member failed."""


@dataclass
class _Round:
    """Jobs that do not depend on each other. Times are by the wall clock, which other processes share."""

    problem: Problem
    jobs: Sequence[Job]
    n_threads: int
    deadline: float
    report: Callable[[float, float], None] | None
    done: dict[int, float] = field(default_factory=dict)
    cancelled: bool = False

    def work(self, place: int) -> Member:
        # Those of the last wave share out the cores that would otherwise idle.
        last_wave = len(self.jobs) % self.n_threads
        n_threads = self.n_threads // last_wave if place >= len(self.jobs) - last_wave else 1
        waves_left = math.ceil(len(self.jobs) / self.n_threads) - place // self.n_threads
        seconds = None if self.deadline == math.inf else max(self.deadline - time.time(), 0) / waves_left
        return train_member(self.problem, self.jobs[place], n_threads, seconds, partial(self._advance, place))

    def _advance(self, place: int, done: float, loss: float) -> None:
        if self.cancelled:
            raise _Cancelled
        self.done[place] = done
        if self.report:
            self.report(sum(self.done.copy().values()) / len(self.jobs), loss)


@dataclass
class Crew:
    n_threads: int
    deadline: float = math.inf
    report: Callable[[float, float], None] | None = None
    done: float = 0.0

    def train(self, problem: Problem, jobs: Sequence[Job], share: float = 1.0) -> list[Member]:
        """Do the jobs in `share` of the time that is left."""
        now, before, report = time.time(), self.done, self.report
        self.done += share * (1 - before)
        within = report and (lambda done, loss: report(before + done * (self.done - before), loss))
        current = _Round(problem, jobs, self.n_threads, now + (self.deadline - now) * share, within)
        try:
            parallel = Parallel(min(self.n_threads, len(jobs)), prefer="threads", batch_size=1)
            return parallel(delayed(current.work)(place) for place in range(len(jobs)))
        finally:
            current.cancelled = True
