"""Training members side by side, within a time limit."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from joblib import Parallel, delayed

from mlpjet.estimators.checkpoint import Checkpoint
from mlpjet.estimators.dask_tasks import joblib_client
from mlpjet.estimators.tabular.cluster import train_on_cluster
from mlpjet.estimators.tabular.members import Job, Member, train_member
from mlpjet.estimators.tabular.problem import Problem


class _Cancelled(Exception):
    """Ends a member's training after Ctrl-C, or after another member failed."""


@dataclass
class _Round:
    """Jobs that do not depend on each other. Times are by the wall clock, which other processes share."""

    problem: Problem
    jobs: Sequence[Job]
    crew: "Crew"
    done: dict[int, float] = field(default_factory=dict)
    cancelled: bool = False

    def work(self, place: int) -> Member:
        n_jobs, cores, left = len(self.jobs), self.crew.n_threads, self.crew.seconds_left
        last_wave = n_jobs % cores  # these share out the cores that would otherwise idle
        n_threads = cores // last_wave if place >= n_jobs - last_wave else 1
        waves_left = math.ceil(n_jobs / cores) - place // cores
        seconds = None if left == math.inf else max(left, 0) / waves_left
        job, progress = self.jobs[place], partial(self._advance, place)
        step = self.crew.checkpoint.within(job)
        return step.once(partial(train_member, self.problem, job, n_threads, seconds, progress, step))

    def _advance(self, place: int, done: float, loss: float) -> None:
        if self.cancelled:
            raise _Cancelled
        self.done[place] = done
        if self.crew.report:
            self.crew.report(sum(self.done.copy().values()) / len(self.jobs), loss)


@dataclass(frozen=True)
class Crew:
    n_threads: int
    deadline: float = math.inf
    report: Callable[[float, float], None] | None = None  # takes the share done and a loss
    checkpoint: Checkpoint = Checkpoint()

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.time()

    def reporting(self, start: float, end: float) -> "Crew":
        """A crew whose work counts as this stretch of the whole."""
        report = self.report
        return replace(
            self, report=report and (lambda done, loss: report(start + done * (end - start), loss))
        )

    def within(self, share: float) -> "Crew":
        """A crew that has this share of the time that is left."""
        return replace(self, deadline=time.time() + share * self.seconds_left)

    def train(self, problem: Problem, jobs: Sequence[Job]) -> list[Member]:
        pieces = problem.pieces
        if not pieces and (client := joblib_client()):
            return train_on_cluster(client, problem, jobs, self)
        # Where the pieces are visited on a cluster, a member's thread only waits.
        crew = replace(self, n_threads=len(jobs)) if pieces and pieces.client else self
        current, shared = _Round(problem, jobs, crew), "sharedmem" if pieces else None
        try:
            parallel = Parallel(
                min(crew.n_threads, len(jobs)), prefer="threads", require=shared, batch_size=1
            )
            return parallel(delayed(current.work)(place) for place in range(len(jobs)))
        finally:
            current.cancelled = True
