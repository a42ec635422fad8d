"""`compare`: mlpjet and the classical methods on the same folds of one table."""

import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold
from sklearn.utils import check_random_state

from mlpjet.columns import Schema, Target, TextColumn, as_table, read_target
from mlpjet.columns.messages import quoted
from mlpjet.comparison import DEFAULT_TIME_LIMIT
from mlpjet.comparison.methods import Method, classifiers, regressors
from mlpjet.comparison.results import OURS, Entry, Ranking
from mlpjet.comparison.trials import Fold, Trial
from mlpjet.cpu.host import thread_limit
from mlpjet.estimators.tabular import arguments
from mlpjet.estimators.tabular.recipes import QUALITIES
from mlpjet.layers.base import require_whole, require_within

_ROWS_OF_LARGE_TABLE = 20_000
_MOST_TEST_ROWS = 10_000  # of one fold
_MOST_TRAINING_ROWS, _MOST_TRAINING_CELLS = 200_000, 20_000_000
_WARM_UP_ROWS = 500


def compare(
    X: Any,
    y: Any,
    *,
    task: str | None = None,
    column_types: Mapping[Any, str] | None = None,
    groups: Any = None,
    folds: int | None = None,
    time_limit: float = DEFAULT_TIME_LIMIT,
    quality: str = "default",
    n_threads: int | None = None,
    random_state: Any = 0,
    verbose: bool = False,
) -> Ranking:
    """Rank mlpjet against the classical methods by cross-validated accuracy or R².

    `X` is any table; `y` and `groups` are values or the name of one of its columns. `time_limit` is in
    seconds, for one method on one fold: a method that would take longer trains on fewer rows, and says so.
    """
    require_within("time_limit", time_limit, 1e-9)
    if quality not in QUALITIES:
        raise ValueError(f"quality must be one of {', '.join(QUALITIES)}, not {quality!r}.")
    if n_threads is not None:
        require_whole("n_threads", n_threads, -1)
    table = as_table(X)
    inputs = table.without(name for name in (y, groups) if isinstance(name, str))
    schema = Schema.infer(inputs, column_types)
    if not schema.used:
        raise ValueError(
            "The table has nothing to learn from: each column is constant, an identifier or ignored."
        )
    target = read_target(table[y] if isinstance(y, str) else y, task, decimal=schema.decimal)
    arguments.require_length("y", len(target.values), table)
    if target.n_missing:
        warnings.warn(
            f"Left out {target.n_missing:,} row(s) with no value for {quoted(target.name)}.", stacklevel=2
        )
    codes = None if groups is None else arguments.read_groups(arguments.per_row("groups", groups, table))
    seed = int(check_random_state(random_state).randint(2**31 - 1))
    most_rows = min(_MOST_TRAINING_ROWS, _MOST_TRAINING_CELLS // len(schema.used))
    splits = list(_splits(target, codes, folds, most_rows, seed))

    values, texts = schema.read(inputs), {}
    for cells in (inputs[column.name] for column in schema.used if isinstance(column, TextColumn)):
        texts[cells.name] = np.array(cells.texts, object)[cells.codes]
    methods = (regressors if target.classes is None else classifiers)(min(len(each) for each, _ in splits))
    records = [_Record(None), *map(_Record, methods)]
    for number, (training, test) in enumerate(splits, 1):
        rows = np.concatenate([training, test])
        own = [cells[rows] for cells in values], {name: cells[rows] for name, cells in texts.items()}
        fold = Fold(
            schema.used, *own, target.values[rows], len(training), time_limit, thread_limit(n_threads), seed
        )
        for record in records:
            _report(f"Fold {number} of {len(splits)}", record, verbose)
            record.run(fold, quality)
    _report("", None, verbose)

    entries = [record.entry(target, len(splits[0][0]), time_limit) for record in records]
    ranking = Ranking(
        sorted(entries, key=lambda entry: np.inf if entry["score"] is None else -entry["score"])
    )
    ranking.heading = _heading(target, splits, codes is not None)
    return ranking


@dataclass
class _Record:
    """How one method has fared so far. Ours has no `method`."""

    method: Method | None
    trials: list[Trial] = field(default_factory=list)
    failure: str = ""

    @property
    def name(self) -> str:
        return self.method.name if self.method else OURS

    def run(self, fold: Fold, quality: str) -> None:
        if self.failure:
            return
        try:
            self.trials.append(self._trial(fold, quality))
        except Exception as error:  # one method's trouble with a table must not cost the others' results
            self.failure = f"failed: {(str(error) or type(error).__name__).splitlines()[0]}"

    def _trial(self, fold: Fold, quality: str) -> Trial:
        last = self.trials[-1] if self.trials else None
        if self.method:
            return fold.try_classical(self.method, last)
        if last is None:  # loading or compiling kernels is no part of a fit's time
            with warnings.catch_warnings(action="ignore"), suppress(ValueError):
                fold.head(_WARM_UP_ROWS).try_ours("fast")
        return fold.try_ours(quality)

    def entry(self, target: Target, n_train: int, time_limit: float) -> Entry:
        trials = [] if self.failure else self.trials
        scores, rows = [trial.score for trial in trials], trials[0].rows if trials else 0
        limited = any(trial.limited for trial in trials)
        rows = min((trial.rows for trial in trials if trial.limited), default=rows)
        effect = f"trained on {rows:,} of {n_train:,} rows" if self.method else "training was shortened"
        if trials and trials[0].trees:
            effect += f", with only {trials[0].trees} trees or rounds"
        return Entry(
            model=self.name,
            score=float(np.mean(scores)) if trials else None,
            spread=float(np.std(scores, ddof=1)) if trials else None,
            seconds=float(np.mean([trial.seconds for trial in trials])) if trials else None,
            metric="r2" if target.classes is None else "accuracy",
            scores=scores,
            rows=rows,
            limited=limited,
            note=f"time limit of {time_limit:g} s: {effect}" if limited else self.failure,
        )


def _splits(
    target: Target, groups: np.ndarray | None, n_folds: int | None, most_rows: int, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each fold's training and test rows. Any first part of the training rows is a fair sample of them."""
    rows, rng = np.flatnonzero(target.present), np.random.default_rng(seed)
    y, groups = target.values[rows], None if groups is None else groups[rows]
    if n_folds is None:
        n_folds = 3 if len(rows) > _ROWS_OF_LARGE_TABLE else 5
    require_whole("folds", n_folds, 2)
    if len(rows) < 2 * n_folds:
        raise ValueError(f"{n_folds} folds need at least {2 * n_folds} rows with a target, not {len(rows)}.")
    if groups is not None and (n_groups := len(np.unique(groups))) < n_folds:
        raise ValueError(f"{n_folds} folds need at least {n_folds} groups, not {n_groups}. Use fewer folds.")
    stratified = target.classes is not None and np.bincount(y).max() >= n_folds
    kind = GroupKFold if groups is not None else StratifiedKFold if stratified else KFold
    with warnings.catch_warnings(action="ignore"):  # a rare class cannot be in every fold
        splits = list(kind(n_folds, shuffle=True, random_state=seed).split(rows, y, groups))
    for training, test in splits:
        if target.classes is None and len(test) < 2:
            raise ValueError("R2 needs two rows in every fold, but one has a single row. Use fewer folds.")
        training = rng.permutation(training)
        if target.classes is not None:
            firsts = np.unique(y[training], return_index=True)[1]
            training = np.concatenate([training[firsts], np.delete(training, firsts)])
        yield rows[training[:most_rows]], rows[rng.permutation(test)[:_MOST_TEST_ROWS]]


def _heading(target: Target, splits: list[tuple[np.ndarray, np.ndarray]], by_groups: bool) -> str:
    n_rows, (training, test) = int(target.present.sum()), splits[0]
    grouped = ", whole groups together" if by_groups else ""
    lines = [
        f"Task: {target.task}, because {target.reason}.",
        f"{n_rows:,} rows, in the same {len(splits)} folds for every method{grouped}.",
    ]
    if len(training) + len(test) < n_rows:
        lines.append(f"To save time, a fold trains on {len(training):,} rows and tests on {len(test):,}.")
    return "\n".join(lines)


def _report(stage: str, record: _Record | None, verbose: bool) -> None:
    """A terminal gets one line that is redrawn and then wiped; a log gets a line for each fold."""
    if verbose and sys.stderr.isatty():
        line = f"{stage}: {record.name}" if record else ""
        print(f"\r{line:<64}\r", end="", file=sys.stderr, flush=True)
    elif verbose and record and record.method is None:
        print(stage, file=sys.stderr, flush=True)
