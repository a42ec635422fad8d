"""Removing the rows below a header that are not data, and naming the columns."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from mlpjet.columns.messages import listed, quoted
from mlpjet.columns.spelling import is_gap
from mlpjet.files.tables.header import Layout, is_value
from mlpjet.files.tables.totals import ROUNDING, TOTAL, numbers_in, total_rows

_MOST_FOOTER_ROWS = 20
_ROWS_COMPARED = 200
_SUMMARY = re.compile(rf"({TOTAL}|average|mean)\b.{{0,30}}", re.I)


def tidy(frame: pl.DataFrame, layout: Layout, notes: list[str]) -> pl.DataFrame:
    """`frame` has a text column for each of the layout's names, called "0", "1" and so on."""
    (tidied,) = tidy_parts(iter([frame]), layout, notes)
    return tidied


def tidy_parts(frames: Iterator[pl.DataFrame], layout: Layout, notes: list[str]) -> Iterator[pl.DataFrame]:
    """As `tidy`, for a table in parts. The first decides which of the columns without a name are empty."""
    skipped: Counter[str] = Counter()
    frame, names = _without_filler(next(frames), layout, skipped), None
    for following in frames:
        following = _without_filler(following, layout, skipped)
        if following.height:
            names = names or _column_names(frame, layout, notes)
            yield _named(_without_totals(frame, skipped), names, notes)
            frame = following
    frame = _without_totals(_without_footer(frame, notes, whole=names is None), skipped)
    note_skipped(skipped, notes)
    yield _named(frame, names or _column_names(frame, layout, notes), notes)


def note_skipped(skipped: Counter[str], notes: list[str]) -> None:
    notes += [f"Skipped {count:,} {what}." for what, count in skipped.items()]


def _without_filler(frame: pl.DataFrame, layout: Layout, skipped: Counter[str]) -> pl.DataFrame:
    frame = _without(frame, [""] * frame.width, "blank row(s)", skipped)
    return _without(frame, list(layout.names), "row(s) that repeat the header", skipped, frame.width > 1)


def _without_totals(frame: pl.DataFrame, skipped: Counter[str]) -> pl.DataFrame:
    return _dropped(frame, total_rows(frame), "row(s) that add up the rows above them", skipped)


def _dropped(
    frame: pl.DataFrame, rows: pl.Series | list[int], what: str, skipped: Counter[str]
) -> pl.DataFrame:
    if not len(rows):
        return frame
    skipped[what] += len(rows)
    return frame.filter(pl.repeat(True, frame.height, eager=True).scatter(rows, False))


def _is_empty(cells: pl.Series) -> bool:
    return not (cells.str.strip_chars() != "").any()


def _named(frame: pl.DataFrame, places: dict[str, int], notes: list[str]) -> pl.DataFrame:
    for place in set(range(frame.width)) - set(places.values()):
        if not _is_empty(frame.to_series(place)):
            notes.append(f"Skipped column {place + 1}, which has no name and is empty in the first rows.")
    return pl.DataFrame({name: frame.to_series(place) for name, place in places.items()})


def _column_names(frame: pl.DataFrame, layout: Layout, notes: list[str]) -> dict[str, int]:
    """The place of each column that is kept, by its name."""
    columns: dict[str, int] = {}
    for place, (name, cells) in enumerate(zip(layout.names, frame.iter_columns(), strict=True)):
        if not name and _is_empty(cells):
            continue
        unique = name or f"Unnamed: {place}"  # as pandas has it, so that a model suits both readers
        repeats = 0
        while unique in columns or (repeats and unique in layout.names):
            repeats += 1
            unique = f"{name}.{repeats}"
        if repeats:
            notes.append(
                f"The column name {quoted(name)} is repeated; the later one is called {quoted(unique)}."
            )
        columns[unique] = place
    return columns


def _without(
    frame: pl.DataFrame, texts: list[str], what: str, skipped: Counter[str], apply: bool = True
) -> pl.DataFrame:
    """Drop the rows whose cells are `texts`. Most rows are ruled out by their first cell."""
    rows = pl.int_range(frame.height if apply else 0, eager=True)
    for cells, text in zip(frame.iter_columns(), texts, strict=True):
        candidates = cells if len(rows) == len(cells) else cells.gather(rows)
        rows = rows.filter(candidates.str.strip_chars().str.strip_prefix("\ufeff").fill_null("") == text)
        if rows.is_empty():
            break
    return _dropped(frame, rows, what, skipped)


def _without_footer(frame: pl.DataFrame, notes: list[str], whole: bool) -> pl.DataFrame:
    """`whole` is False if the frame is only the end of the table."""
    start = max(1, frame.height - _MOST_FOOTER_ROWS)
    tail = [[(cell or "").strip() for cell in row] for row in frame.slice(start).rows()]
    n_suspects = 0
    while n_suspects < len(tail) and _may_be_footer(tail[-1 - n_suspects]):
        n_suspects += 1
    body = frame.head(frame.height - n_suspects)
    labels: list[str] = []
    for row in reversed(tail[len(tail) - n_suspects :]):
        if not _is_footer(row, body, whole):
            break
        labels.insert(0, next(filter(None, row)))
    if labels:
        notes.append(f"Skipped {len(labels)} row(s) of totals or notes below the table: {listed(labels, 3)}.")
    return frame.head(frame.height - len(labels))


def _may_be_footer(row: list[str]) -> bool:
    filled = [cell for cell in row if cell]
    if not filled:
        return False
    return _SUMMARY.fullmatch(filled[0]) is not None or (
        len(filled) == 1 and " " in filled[0] and not is_value(filled[0])
    )


def _is_footer(row: list[str], body: pl.DataFrame, whole: bool) -> bool:
    """A label alone proves nothing: Total is also a company. The row must be unlike those above it."""
    place, *others = (place for place, cell in enumerate(row) if cell)
    if (body.to_series(place).str.strip_chars() == row[place]).any():
        return False
    above = [[(cell or "").strip() for cell in cells] for cells in body.tail(_ROWS_COMPARED).iter_columns()]
    among_values = any(above[place]) and all(is_value(cell) for cell in above[place] if cell)
    if among_values or not any(above[place]):
        return True
    others = [other for other in others if not is_gap(row[other])]
    if not others:  # a note is longer than the labels above it, or has a colon that they lack
        longest = max(map(len, above[place]))
        marked = re.search("[:*©]", row[place]) and not any(re.search("[:*©]", cell) for cell in above[place])
        return len(row) > 1 and bool(marked or len(row[place]) > 2 * longest)
    if not all(is_value(row[other]) for other in others):
        return False
    may_be_mean = row[place].lower().startswith(("average", "mean"))
    matches = [_sums_up(row[other], body.to_series(other), may_be_mean, whole) for other in others]
    return 2 * sum(matches) >= len(matches) and body.height > 1


def _sums_up(text: str, column: pl.Series, may_be_mean: bool, whole: bool) -> bool:
    numbers = numbers_in(pl.concat([column, pl.Series([text])]))
    stated, values = numbers[-1], numbers[:-1][~np.isnan(numbers[:-1])]
    if not len(values) or not values.any():
        return False
    if not whole:  # the sum is not known, but no row's own value comes near it
        return may_be_mean or bool(abs(stated) > abs(values).max())
    is_mean = may_be_mean and values.min() < values.max() and np.isclose(stated, values.mean(), rtol=1e-3)
    return bool(is_mean or np.isclose(stated, values.sum(), rtol=ROUNDING))
