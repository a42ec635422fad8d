"""Training members on a Dask cluster. Dask places the tasks, and repeats those of a worker that dies."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from joblib.parallel import get_active_backend

from mlpjet.estimators.checkpoint import Checkpoint
from mlpjet.estimators.dask_tasks import submitted
from mlpjet.estimators.tabular.members import Job, Member, train_member
from mlpjet.estimators.tabular.problem import Problem

if TYPE_CHECKING:
    from mlpjet.estimators.tabular.crew import Crew


def train_on_cluster(client: Any, problem: Problem, jobs: Sequence[Job], crew: "Crew") -> list[Member]:
    from distributed import as_completed

    steps = {job: crew.checkpoint.within(job) for job in jobs}
    members = {job: step.kept() for job, step in steps.items() if step.is_kept}
    left = [job for job in jobs if job not in members]
    waves = math.ceil(len(left) / max(sum(client.nthreads().values()), 1))
    seconds = None if crew.deadline == math.inf else max(crew.seconds_left, 0) / max(waves, 1)
    shared = submitted(client, _itself, problem)
    futures = {submitted(client, _train, shared, job, seconds): job for job in left}
    try:
        with get_active_backend()[0].retrieval_context():  # inside a worker, frees its thread meanwhile
            for future in as_completed(futures, loop=client.loop):
                member, loss = future.result()
                members[futures[future]] = steps[futures[future]].keep(member)
                if crew.report:
                    crew.report(len(members) / len(jobs), loss)
    finally:
        client.cancel([shared, *futures])
    return [members[job] for job in jobs]


def _itself(problem: Problem) -> Problem:
    return problem


def _train(problem: Problem, job: Job, seconds: float | None) -> tuple[Member, float]:
    losses = [math.nan]
    member = train_member(problem, job, 1, seconds, lambda _, loss: losses.append(loss), Checkpoint())
    return member, losses[-1]
