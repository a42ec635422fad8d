"""Reading what `fit` is given beside the table."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.exceptions import DataConversionWarning

from mlpjet.columns import (
    MISSING,
    DateColumn,
    NumberColumn,
    Table,
    Target,
    as_table,
    class_codes,
    read_target,
)
from mlpjet.columns.cells import Cells, as_cells
from mlpjet.columns.inference import forced_column, value_type, with_mark
from mlpjet.columns.messages import listed, quoted
from mlpjet.network.data import as_weights

_MOST_GRADES = 20  # classes may be numbers such as 3.5, if they are few


def target_columns(table: Table, y: Any, owner: str) -> tuple[list[Any], list[str]]:
    """Each target's cells, and the names of those that are columns of the table."""
    if y is None:
        raise ValueError(f"{owner} requires y to be passed, but the target y is None.")
    names = [y] if isinstance(y, str) else y if _names_columns(y, table) else []
    if names:
        return [table[name] for name in names], names
    if not hasattr(y, "__len__") or isinstance(y, list | tuple):
        y = y if isinstance(y, list | tuple) and np.ndim(y) == 1 else np.asarray(y)
    if not isinstance(y, Mapping | Table) and len(getattr(y, "shape", ())) < 2:
        return [y], []
    targets = as_table(y)
    if len(targets.names) == 1 and not targets.named:
        message = "A column-vector y was passed when a 1d array was expected. It is read as one target."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
    names = list(targets.names) if targets.named else [f"y{place}" for place in range(len(targets.names))]
    if not names:
        raise ValueError("y has no columns; it needs one for each target.")
    return [as_cells(name, targets.column(place)) for place, name in enumerate(names)], []


def _names_columns(y: Any, table: Table) -> bool:
    """A list of strings is the labels if it has one for each row, unless each is a different column."""
    if not isinstance(y, list | tuple) or not y or not all(isinstance(name, str) for name in y):
        return False
    return len(set(y)) == len(y) and any(name in table.names for name in y) and len(y) < len(table.names)


def read_one_target(y: Any, task: str, decimal: str) -> Target:
    cells = as_cells(name if isinstance(name := getattr(y, "name", None), str) and name else "y", y)
    if task == "classification" and cells.array is not None and cells.array.dtype.kind == "f":
        numbers = np.unique(cells.array[~np.isnan(cells.array)])
        if np.isinf(numbers).any():
            raise ValueError(f"The target {quoted(cells.name)} contains infinity, which is no class.")
        if (numbers != np.floor(numbers)).any() and len(numbers) > min(_MOST_GRADES, len(cells) / 2):
            raise ValueError(
                f"The target {quoted(cells.name)} is continuous: it holds {len(numbers):,} numbers, "
                "not all whole. Use TabularRegressor, or give the classes as text."
            )
    return read_target(cells, task, decimal=decimal)


def per_row(name: str, given: Any, table: Table) -> Cells:
    """A value for each row: those given, or the column that they name."""
    cells = table[given] if isinstance(given, str) else as_cells(name, given)
    require_length(name, len(cells), table)
    return cells


def require_length(name: str, length: int, table: Table) -> None:
    if length != table.n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {table.n_rows:,} rows, but {name} has {length:,}."
        )


def read_groups(cells: Cells) -> np.ndarray:
    """A code for each row. A row without a group is a group of its own."""
    codes = forced_column(cells, "category").read(cells)
    return np.where(codes == MISSING, -np.arange(len(codes)), codes)


def read_times(cells: Cells) -> np.ndarray:
    column = with_mark(value_type(cells), ".")
    if not isinstance(column, NumberColumn | DateColumn):
        raise ValueError(f"times must be dates or numbers, but {quoted(cells.name)} holds neither.")
    times = column.read(cells)
    if np.isnan(times).any():
        raise ValueError(f"Every row needs a time, but row {np.isnan(times).argmax() + 1:,} has none.")
    return times


def read_weights(sample_weight: Any, table: Table) -> np.ndarray | None:
    if isinstance(sample_weight, str):
        cells = table[sample_weight]
        sample_weight = with_mark(forced_column(cells, "number"), ".").read(cells)
    weights = as_weights(sample_weight, table.n_rows, "float64")
    return None if weights is None else weights[:, 0]


def with_class_weights(weights: np.ndarray | None, class_weight: Any, target: Target) -> np.ndarray | None:
    if class_weight is None or target.classes is None:
        return weights
    factors = np.ones(len(target.classes))
    if isinstance(class_weight, Mapping):
        codes = class_codes(list(class_weight), target.classes)
        if codes.min(initial=0) < 0:
            raise ValueError(
                f"class_weight names {quoted(list(class_weight)[codes.argmin()])}, but the classes of "
                f"{quoted(target.name)} are {listed(target.classes.tolist())}."
            )
        factors[codes] = list(class_weight.values())
        if not (np.isfinite(factors).all() and factors.min() >= 0):
            raise ValueError(f"class_weight must be finite and not negative; got {class_weight!r}.")
    elif class_weight == "balanced":
        present = target.present
        totals = np.bincount(
            target.values[present], None if weights is None else weights[present], len(factors)
        )
        np.divide(1, totals, out=factors, where=totals > 0)
    else:
        raise ValueError(f'class_weight must be None, "balanced" or a dict by class; got {class_weight!r}.')
    return factors[target.values] * (1 if weights is None else weights)
