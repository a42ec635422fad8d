"""The column to predict: its task, its labels, and the rows that lack it."""

import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpjet.columns.cells import Cells, as_cells
from mlpjet.columns.inference import forced_column, levels_identify, numbers_identify, value_type
from mlpjet.columns.kinds import FIRST_LEVEL, CategoryColumn, DateColumn, NumberColumn
from mlpjet.columns.limits import MAX_CLASSES
from mlpjet.columns.messages import ColumnWarning, listed, quoted
from mlpjet.columns.schema import settle_mark, warn_of
from mlpjet.columns.spelling import is_gap, level_of, main_spellings, text_of

TASKS = ("classification", "regression")
_MOST_NUMBERED_CLASSES = 10


@dataclass(frozen=True)
class Target:
    name: str
    task: str  # one of TASKS
    reason: str  # completes "The task is classification because ..."
    values: np.ndarray  # for every row: float64, or an int32 place in `classes`; NaN or -1 if missing
    present: np.ndarray  # for every row, whether it has a target
    classes: np.ndarray | None = None  # sorted, as typed
    column: NumberColumn | None = None  # reads a regression target again

    @property
    def n_missing(self) -> int:
        return len(self.present) - int(self.present.sum())


def read_target(y: Any, task: str | None = None, *, name: str | None = None, decimal: str = "") -> Target:
    """Read a series, array, list or `Table` column as a target, and infer the task unless it is given.

    `decimal` is the mark of the table's other columns (`Schema.decimal`), for numbers that show none.
    """
    if task is not None and task not in TASKS:
        raise ValueError(f"The task must be classification or regression; got {quoted(task)}.")
    own_name = getattr(y, "name", None)
    cells = as_cells(name or (own_name if isinstance(own_name, str) and own_name else "y"), y)
    if task == "classification":
        return _classes(cells, "it was asked for")
    column = forced_column(cells, "number") if task else value_type(cells)
    if isinstance(column, DateColumn):
        raise ValueError(f"The target {quoted(cells.name)} holds dates. Predict a number of days instead.")
    if not isinstance(column, NumberColumn):
        return _classes(cells, f"{quoted(cells.name)} holds labels, not numbers")
    column = settle_mark(column, cells, {decimal} - {""})
    assert isinstance(column, NumberColumn)
    values = column.read(cells)
    present = ~np.isnan(values)
    _check_some(cells.name, present)
    reason = "it was asked for"
    if task is None:
        distinct = np.unique(values[present])
        whole = bool((distinct == np.floor(distinct)).all())
        few = 2 <= len(distinct) <= min(_MOST_NUMBERED_CLASSES, max(2, present.sum() // 2))
        if (whole and few) or set(distinct[:3]) <= {0, 1}:
            reason = f"{quoted(cells.name)} holds only {len(distinct)} different whole numbers"
            return _classes(cells, reason, among_numbers=True)
        if numbers_identify(cells.name, values[present]):
            raise _identifier(cells.name, len(distinct), len(distinct))
        reason = f"{quoted(cells.name)} holds numbers with {len(distinct):,} different values"
    if np.isinf(values).any():
        row = int(np.argmax(np.isinf(values))) + 1
        raise ValueError(
            f"The target {quoted(cells.name)} contains infinity in row {row:,}; it must be finite."
        )
    warn_of(column)
    return Target(cells.name, "regression", reason, values, present, column=column)


def class_codes(y: Any, classes: np.ndarray, name: str = "y") -> np.ndarray:
    """Each label's place in `classes`, whatever its dtype: -1 if it is missing, -2 if it is unknown."""
    cells = as_cells(name, y)
    known = CategoryColumn(name, tuple(_label(label) or text_of(label) for label in classes))
    numbered = _all_numbers(known.levels)

    def code(cell: object) -> int:
        label = _label(cell)
        if label is None or (numbered and is_gap(label)):
            return -1
        place = known.read_cell(label) - FIRST_LEVEL
        return place if place >= 0 else -2

    return np.array(cells.each(code), np.int32)[cells.codes]


def _label(cell: object) -> str | None:
    """As a category's level, except that None beside Mild and Severe is a class, not a row to drop."""
    return "None" if isinstance(cell, str) and cell.strip() == "None" else level_of(cell)


def _all_numbers(labels: Any) -> bool:
    return all(label.lstrip("-").isdigit() for label in labels)


def _classes(cells: Cells, reason: str, among_numbers: bool = False) -> Target:
    labels = cells.each(_label)
    if among_numbers or _all_numbers(label for label in labels if label and not is_gap(label)):
        labels = [None if label is None or is_gap(label) else label for label in labels]
    typed: dict[str, Any] = {}
    for label, cell in zip(labels, cells.each(lambda cell: cell), strict=True):
        if label is not None:
            typed.setdefault(label, cell.strip() if isinstance(cell, str) else cell)
    if not cells.categorical:
        labels = _respelt(labels, cells)
        typed = {label: typed[label] for label in labels if label is not None}
    present = np.array([label is not None for label in labels], bool)[cells.codes]
    _check_some(cells.name, present)
    _check_class_count(cells.name, list(typed.values()), int(present.sum()))
    if any(isinstance(cell, str) for cell in typed.values()):
        typed = {label: cell if isinstance(cell, str) else label for label, cell in typed.items()}
    places = {label: place for place, label in enumerate(sorted(typed, key=typed.__getitem__))}
    codes = np.array([-1 if label is None else places[label] for label in labels], np.int32)[cells.codes]
    return Target(
        cells.name, "classification", reason, codes, present, np.array([typed[label] for label in places])
    )


def _respelt(labels: list[str | None], cells: Cells) -> list[str | None]:
    """Yes beside yes is a slip in typing, not a class of its own."""
    rows: Counter[str] = Counter()
    for label, count in zip(labels, cells.counts.tolist(), strict=True):
        if label is not None and count:
            rows[label] += count
    main = main_spellings(rows)
    if len(set(main.values())) < 2:  # then the spelling is all that tells the classes apart
        return labels
    if others := sorted(label for label in main if main[label] != label):
        note = f"Read {listed(others)} as {listed([main[label] for label in others])}."
        warnings.warn(f"Column {quoted(cells.name)}: {note}", ColumnWarning, stacklevel=4)
    return [label and main.get(label, label) for label in labels]


def _check_some(name: str, present: np.ndarray) -> None:
    if not present.any():
        raise ValueError(f"The target {quoted(name)} is missing (NaN or empty) in every row.")


def _check_class_count(name: str, classes: list[Any], n_rows: int) -> None:
    if len(classes) == 1:
        raise ValueError(
            f"The target {quoted(name)} has only one class, {quoted(classes[0])}. "
            "Classification needs rows of at least two classes."
        )
    if levels_identify(len(classes), n_rows):
        raise _identifier(name, len(classes), n_rows)
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"A target may have at most {MAX_CLASSES:,} classes; {quoted(name)} has {len(classes):,}. "
            "Merge the rare ones, or use regression if it is a quantity."
        )


def _identifier(name: str, n_values: int, n_rows: int) -> ValueError:
    return ValueError(
        f"The target {quoted(name)} looks like an identifier: {n_values:,} values in {n_rows:,} rows. "
        "Choose another target, or ask for regression if it is a quantity."
    )
