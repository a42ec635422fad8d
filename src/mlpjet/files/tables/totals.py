"""Finding the rows, anywhere in a table, that only add up the rows above them."""

import numpy as np
import polars as pl

from mlpjet.columns.cells import Cells
from mlpjet.columns.numbers import parse_number, proven_mark, read_numbers
from mlpjet.files.tables.header import is_value

TOTAL = r"((grand|sub|zwischen)[ -]?)?(totals?|totale|totaal|sum|summe|gesamt|gesamtsumme|gesamtergebnis)"
ROUNDING = 5e-3  # how far a total may be from the sum of the rounded numbers that are shown
_LABEL = rf"(?i)^\W*{TOTAL}\b.{{0,40}}$|^.{{0,40}} {TOTAL}\W*$"
_LEAST_SHARE_ADDING_UP = 0.8
_ROWS_COMPARED = 8
_MOST_COLUMNS = 30


def numbers_in(column: pl.Series) -> np.ndarray:
    """NaN for each cell that is not a number."""
    cells = Cells(column.name, column)
    mark = proven_mark(cells) or "."

    def number(cell: object) -> float:
        value = parse_number(str(cell).strip(), mark)
        return np.nan if value is None else value

    values = read_numbers(cells, mark, number)
    return np.where(np.isfinite(values), values, np.nan)


def total_rows(frame: pl.DataFrame) -> list[int]:
    """A label such as North Total proves nothing: the numbers must add up, under most such labels."""
    labels = [frame.to_series(place) for place in {*range(min(frame.width, 3)), frame.width - 1}]
    labelled = sorted({row for cells in labels for row in _labelled_rows(cells)})
    suspects = labelled or ([frame.height - 1] if _ends_in_sums(frame) else [])
    if not suspects or 2 * len(suspects) > frame.height + 1:
        return []
    columns = frame.columns[:_MOST_COLUMNS]
    columns = [name for name in columns if any(map(is_value, frame[name].drop_nulls().head(_ROWS_COMPARED)))]
    if not columns:
        return []
    values = np.stack([numbers_in(frame[name]) for name in columns], axis=1)
    rows, stated = np.array(suspects), values[suspects]
    values[rows] = 0
    running = np.nancumsum(values, axis=0)[rows]
    since_last = np.diff(running, axis=0, prepend=0)
    agree = np.isclose(stated, since_last, ROUNDING, 0) | np.isclose(stated, running, ROUNDING, 0)
    n_agreeing, n_stated = (agree & (stated != 0)).sum(axis=1), (abs(stated) > 0).sum(axis=1)
    if not labelled:
        return suspects if n_agreeing[0] == n_stated[0] >= 2 else []
    adds_up = (n_agreeing > 0) & (2 * n_agreeing >= n_stated)
    n_added = np.diff(rows, prepend=-1) - 1
    if adds_up.mean() < _LEAST_SHARE_ADDING_UP or not (adds_up & (n_added > 1)).any():
        return []
    return rows[adds_up].tolist()


def _labelled_rows(cells: pl.Series) -> list[int]:
    if not cells.str.contains_any(["tota", "sum", "gesamt"], ascii_case_insensitive=True).any():
        return []
    return cells.str.contains(_LABEL).arg_true().to_list()


def _ends_in_sums(frame: pl.DataFrame) -> bool:
    """Whether the last row has numbers that are larger than all those just above them put together."""
    if frame.height <= _ROWS_COMPARED:
        return False
    n_large = 0
    for cells in frame[-_ROWS_COMPARED:, :_MOST_COLUMNS].iter_columns():
        *above, last = (parse_number((cell or "").strip(), ".") or 0 for cell in cells.to_list())
        n_large += last > sum(above) > 0
    return n_large >= 2
