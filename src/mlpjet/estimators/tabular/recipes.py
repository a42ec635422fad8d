"""Which members to train for each quality."""

from mlpjet.estimators.tabular.crew import Crew
from mlpjet.estimators.tabular.members import Job, Member, Setting
from mlpjet.estimators.tabular.problem import Problem

QUALITIES = ("fast", "default", "best")


def train_teams(problem: Problem, quality: str, crew: Crew, share: float) -> list[list[Member]]:
    """Teams of members. Those of a team share a setting, and all teams hold out the same blocks."""
    n_rows, held = len(problem.matrix), problem.folds.held
    batch_size = 64 if n_rows <= 4000 else 256
    setting = Setting(min(max(200, 20 * n_rows // batch_size), 8000), batch_size)
    jobs = [Job(setting, block, number) for number, block in enumerate(held * (2 if len(held) == 1 else 1))]
    return [crew.train(problem, jobs, share)]
