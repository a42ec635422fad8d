"""Training on a table, and the report of it."""

import tempfile
import time
import warnings
from typing import Any

import mlpjet
from mlpjet.cli import reports
from mlpjet.cli.options import refuse
from mlpjet.cli.running import import_scikit_learn
from mlpjet.cli.scores import note_missing
from mlpjet.cli.table_data import Roles
from mlpjet.cli.terminal import counted, note, say
from mlpjet.columns import ColumnWarning, Table, read_target
from mlpjet.columns.messages import listed, quoted, renumbering
from mlpjet.files.tables import TableParts

_MOST_COLUMNS = 60


def train_on_table(
    data: Table | TableParts,
    roles: Roles,
    output: str,
    task: str | None,
    balanced: bool,
    settings: dict[str, Any],
    checkpoint: str | None,
) -> None:
    import_scikit_learn()
    X = data if isinstance(data, Table) else _sample(data, roles.targets)
    with renumbering(() if isinstance(X, Table) else X.rows):
        task, reason = _task_of(X if isinstance(X, Table) else X.table, roles.targets, task)
    if task == "regression":
        refuse({"--balanced": balanced}, "to regression, which has no classes")
    note(f"Learning {listed(roles.targets)} from {counted(X.n_rows, 'row')} ({task}).")
    estimator = mlpjet.TabularClassifier if task == "classification" else mlpjet.TabularRegressor
    model: Any = estimator(column_types=roles.types or None, verbose=True, **settings)
    if balanced:
        model.set_params(class_weight="balanced")
    began = time.perf_counter()
    model.fit(X, roles.targets, roles.weight, roles.group, roles.time_order, checkpoint=checkpoint)
    seconds = time.perf_counter() - began
    model.save(output)  # before anything else can fail

    for ensemble in model.ensembles_:
        note_missing(ensemble.n_missing, ensemble.target)
        if weightless := X.n_rows - ensemble.n_missing - ensemble.n_rows:
            note(f"Left out {counted(weightless, 'row')} with a weight of zero.")
    say(f"Task: {task}, because {reason}.")
    n_rows = max(ensemble.n_rows for ensemble in model.ensembles_)
    say(f"Trained on {counted(n_rows, 'row')} in {seconds:.1f} s.\n")
    reports.say_columns(model, _MOST_COLUMNS)
    for ensemble in model.ensembles_:
        say()
        reports.say_validation(ensemble)
    say(f"\nSaved the model to {output}")


def _sample(parts: TableParts, targets: list[str]) -> Any:
    from mlpjet.estimators.tabular.streaming.parts import LocalParts
    from mlpjet.estimators.tabular.streaming.sampling import draw_sample

    note(f"The table is large, so it is read twice, in parts, and kept encoded in {tempfile.gettempdir()}.")
    sample = draw_sample(LocalParts(lambda: parts), targets)
    for line in parts.notes:
        note(line)
    return sample


def _task_of(table: Table, names: list[str], asked: str | None) -> tuple[str, str]:
    with warnings.catch_warnings(action="ignore", category=ColumnWarning):  # the fit gives those that hold
        first, *others = (read_target(table[name], asked) for name in names)
    for other in others:
        if other.task != first.task:
            raise ValueError(
                f"One model has one task, but {quoted(first.name)} asks for {first.task} and"
                f" {quoted(other.name)} for {other.task}. Choose with --task, or train a model for each."
            )
    return first.task, first.reason
