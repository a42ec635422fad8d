"""A model's answers against the true values, beside the best constant guess. Rows may come in parts."""

import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from mlpjet.cli.examples import Examples
from mlpjet.cli.models import Answer, answers_of, is_for_tables
from mlpjet.cli.terminal import counted, note
from mlpjet.columns import class_codes, read_target
from mlpjet.columns.cells import as_cells
from mlpjet.columns.messages import quoted, renumbering
from mlpjet.columns.spelling import is_gap

_MISSING, _UNKNOWN = -1, -2  # the codes of `class_codes`
_LEAST_PROBABILITY = 1e-15
_BYTES_IN_MEMORY = 2**25


def scores_of(model: Any, parts: Iterable[Examples]) -> dict[str, dict[str, Any]]:
    """For each target: the scores, `rows`, and under `baseline` the scores of a constant guess."""
    tallies: list[_ClassTally | _AmountTally] = []
    for examples in parts:
        with renumbering(examples.rows):
            answers = answers_of(model, examples.inputs, probabilities=True)
            if len(answers) != len(examples.truths):
                raise ValueError(
                    f"The model predicts {counted(len(answers), 'target')},"
                    f" but the data has {len(examples.truths)}."
                )
            for place, (answer, truth) in enumerate(zip(answers, examples.truths, strict=True)):
                if place == len(tallies):
                    tallies.append(_tally(model, place, answer, getattr(truth, "name", answer.target)))
                tallies[place].add(answer, truth)
    for tally in tallies:
        if not tally.n_rows:
            raise ValueError(f"The target {quoted(tally.name)} is missing in every row.")
        note_missing(tally.n_missing, tally.name)
    return {tally.name: tally.scores() for tally in tallies}


def _tally(model: Any, place: int, answer: Answer, name: str) -> "_ClassTally | _AmountTally":
    if answer.classes is not None:
        return _ClassTally(name, answer.classes, answer.probabilities is not None)
    return _AmountTally(name, model.ensembles_[place].column.decimal if is_for_tables(model) else "")


def note_missing(count: int, target: str) -> None:
    if count:
        note(f"Left out {counted(count, 'row')} with no value for {quoted(target)}.")


class _ClassTally:
    def __init__(self, name: str, classes: np.ndarray, has_chances: bool) -> None:
        self.name, self.classes, self.n_rows, self.n_missing = name, classes, 0, 0
        self.counts, self.right = np.zeros((2, len(classes)), np.int64)  # by true class
        self.has_chances, self.log_chance = has_chances, 0.0

    def add(self, answer: Answer, truth: Any) -> None:
        codes = class_codes(truth, self.classes, self.name)
        self.n_missing += int((codes == _MISSING).sum())
        self.n_rows += int((codes != _MISSING).sum())
        known = np.flatnonzero((codes != _MISSING) & (codes != _UNKNOWN))
        codes, n_classes = codes[known], len(self.classes)
        self.counts += np.bincount(codes, minlength=n_classes)
        self.right += np.bincount(
            codes[answer.predictions[known] == self.classes[codes]], minlength=n_classes
        )
        if answer.probabilities is not None:
            chances = answer.probabilities[known, codes].astype(np.float64)
            self.log_chance += np.log(np.maximum(chances, _LEAST_PROBABILITY)).sum()

    def scores(self) -> dict[str, Any]:
        counts, right, n_rows = self.counts[self.counts > 0], self.right[self.counts > 0], self.n_rows
        if not (n_known := int(counts.sum())):
            raise ValueError(
                "None of the data's labels is among the model's classes. Is this the right data?"
            )
        if n_known < n_rows:
            note(f"{counted(n_rows - n_known, 'row')} of a class that the model never saw count as mistakes.")
        scores = {"accuracy": right.sum() / n_rows, "balanced_accuracy": (right / counts).mean()}
        baseline = {"accuracy": counts.max() / n_rows, "balanced_accuracy": 1 / len(counts)}
        if self.has_chances:
            scores["log_loss"] = abs(self.log_chance / n_known)
            baseline["log_loss"] = abs(counts @ np.log(counts / n_known) / n_known)
        counts_of_rows = {"mistakes": n_rows - int(right.sum()), "rows": n_rows}
        return _plain(scores) | counts_of_rows | {"baseline": _plain(baseline)}


class _AmountTally:
    """The baseline's errors depend on the mean of all rows, so the true values wait in a file."""

    def __init__(self, name: str, decimal: str) -> None:
        self.name, self.decimal, self.n_rows, self.n_missing = name, decimal, 0, 0
        self.total, self.errors = 0.0, np.zeros(2)
        self.file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 (`scores` closes it)

    def add(self, answer: Answer, truth: Any) -> None:
        try:
            values = read_target(truth, "regression", name=self.name, decimal=self.decimal).values
        except ValueError:
            if not all(map(is_gap, as_cells(self.name, truth).texts)):
                raise
            values = np.full(len(truth), np.nan)  # other parts may have values
        present = ~np.isnan(values)
        values = values[present]
        self.n_rows, self.n_missing = self.n_rows + len(values), self.n_missing + len(present) - len(values)
        self.total += values.sum()
        self.errors += _sums(answer.predictions[present] - values)
        self.file.write(values.tobytes())

    def _values(self) -> Iterator[np.ndarray]:
        with self.file:
            self.file.seek(0)
            while block := self.file.read(_BYTES_IN_MEMORY):
                yield np.frombuffer(block)

    def scores(self) -> dict[str, Any]:
        guessed = np.sum([_sums(values - self.total / self.n_rows) for values in self._values()], axis=0)

        def of(sums: np.ndarray) -> dict[str, float | None]:
            squared, absolute = sums / self.n_rows
            with np.errstate(all="ignore"):  # true values that are all equal have no R²
                return _plain({"rmse": squared**0.5, "mae": absolute, "r2": 1 - sums[0] / guessed[0]})

        return of(self.errors) | {"rows": self.n_rows, "baseline": of(guessed)}


def _sums(errors: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.array([(errors**2).sum(), abs(errors).sum()])


def _plain(scores: dict[str, Any]) -> dict[str, Any]:
    return {name: float(score) if np.isfinite(score) else None for name, score in scores.items()}
