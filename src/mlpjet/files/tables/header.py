"""Finding the header among the first rows of a CSV file or a sheet."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from mlpjet.columns.dates import parse_date
from mlpjet.columns.messages import listed
from mlpjet.columns.numbers import parse_number
from mlpjet.columns.spelling import is_gap, text_of

HEAD_ROWS = 200
_MOST_TITLE_ROWS = 50
_ROWS_COMPARED = 20
_DIGIT = re.compile("[0-9]")
_RULE = re.compile(r"[-=_+|:\s]*")

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]  # one for each field of a row; may be empty or repeated
    first_row: int  # of data


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def is_value(text: str) -> bool:
    """Whether a cell is a number or a date, which a name, a unit or a note is not."""
    return _DIGIT.search(text) is not None and (
        parse_number(text, ".") is not None
        or parse_date(text, "dmy") is not None
        or parse_date(text, "mdy") is not None
    )


def find_layout(head: Sequence[Row], notes: list[str]) -> Layout:
    rows = [[cell.strip() for cell in row] for row in head]
    filled = [row for row in rows if any(row)]
    if not filled:
        raise ValueError("the file is empty: its first rows have no cells.")
    lengths = Counter(len(row) for row in filled if len(row) > 1) or Counter([1])
    length = lengths.most_common(1)[0][0]
    top = _header_row(rows, max(_n_filled(row) for row in filled if len(row) == length))
    header, below = rows[top], _below(rows, top)
    if titles := [next(filter(None, row)) for row in rows[:top] if any(row)]:
        notes.append(f"Skipped {len(titles)} title row(s) above the header: {listed(titles, 3)}.")
    if _is_data(header, below):
        notes.append("The first row holds values, not names, so the columns are called x0, x1 and so on.")
        return Layout(tuple(f"x{place}" for place in range(len(header))), top)
    if any(map(is_value, header)) and not _heads_values(header, below):
        notes.append(f"Took the first row as the header, although it holds numbers: {listed(header, 5)}.")
    names = [text_of(name) for name in header]
    # A separator at the end of the header alone, or of every other line, makes no column.
    if below and len({len(row) for row in below}) == 1:
        shared = min(len(names), len(below[0]))
        if not any(any(row[shared:]) for row in (names, *below)):
            names = (names + [""] * len(below[0]))[: len(below[0])]
    first = top + 1
    for place in range(top + 1, min(top + 4, len(rows))):
        if _is_rule(rows[place]) or _is_units(rows[place], _below(rows, place)):
            notes.append(f"Skipped 1 row of units or lines below the header: {listed(rows[place], 5)}.")
            first = place + 1
        elif any(rows[place]):
            break
    return Layout(tuple(names), first)


def _n_filled(row: Row) -> int:
    return sum(map(bool, row))


def _below(rows: Sequence[Row], place: int) -> list[Row]:
    return [row for row in rows[place + 1 :] if any(row)][:_ROWS_COMPARED]


def _value_columns(rows: Sequence[Row], width: int) -> Iterator[int]:
    """The columns that hold mostly numbers or dates."""
    for place in range(min(width, 200)):
        cells = [row[place] for row in rows if place < len(row) and not is_gap(row[place])]
        half = (len(cells) + 1) // 2
        if cells and sum(islice(filter(None, map(is_value, cells)), half)) == half:
            yield place


def _heads_values(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row has a word above a column of numbers or dates."""
    return any(
        not is_gap(row[place]) and not is_value(row[place]) for place in _value_columns(below, len(row))
    )


def _header_row(rows: Sequence[Row], n_columns: int) -> int:
    """The first row that spans the table, unless one soon after it is plainly the header."""
    usable = [place for place, row in enumerate(rows) if any(row)]
    spanning = (
        place
        for place in usable
        if 2 * (_n_filled(rows[place]) + (not rows[place][0] and all(rows[place][1:]))) > n_columns
    )
    top = next(spanning, usable[0])
    if _is_data(rows[top], _below(rows, top)):  # a header that names few of the columns
        earlier = [place for place in usable if place < top and _n_filled(rows[place]) > 1]
        if earlier:
            return earlier[-1]
    for place in usable[:_MOST_TITLE_ROWS]:
        row, below = rows[place], _below(rows, place)
        if place <= top:
            continue
        if row == rows[top]:
            break
        set_apart = not any(rows[place - 1]) and not _heads_values(rows[top], _below(rows, top)[:1])
        fuller = _n_filled(row) > _n_filled(rows[top])
        all_names = _n_filled(row) >= max(n_columns - 1, _n_filled(rows[top])) and not any(map(is_value, row))
        fits_better = bool(below) and len(rows[top]) != len(row) == len(below[0])
        heads = _heads_values(row, below) and (set_apart or fuller or fits_better)
        if all_names and (heads or (fuller and set_apart)) and not _is_bracketed(row):
            top = place
        elif _n_filled(row) >= n_columns and not row[0].endswith(":"):
            break
    return top


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether the supposed header is like the rows below it. Years and 0, 1, 2 can be names."""
    if _heads_values(row, below):
        return False
    values = [row[place] for place in _value_columns(below or [row], len(row)) if is_value(row[place])]
    if not values:
        return _recurs(row, below)
    numbers = [parse_number(value, ".") for value in values]
    if not all(value.isdigit() for value in values):
        return len(values) < 8 or not all(
            a is not None and b is not None and a < b for a, b in pairwise(numbers)
        )
    whole = list(map(int, values))
    years = all(1900 <= number <= 2100 for number in whole) and whole == sorted(set(whole))
    return not years and whole != list(range(len(whole)))


def _recurs(row: Row, below: Sequence[Row]) -> bool:
    """Whether nearly every cell is one of its column's several levels. Repeats of a header do not count."""
    others = [other for other in below if other != row and len(other) == len(row)]
    columns = (set(column) for column in zip(*others, strict=True))
    n_recurring = sum(
        cell in levels and not is_gap(cell) and not any(map(is_gap, levels))
        for cell, levels in zip(row, columns, strict=False)
    )
    return n_recurring >= max(3, 0.7 * len(row))


def _is_rule(row: Row) -> bool:
    return any(len(cell) > 2 for cell in row) and all(_RULE.fullmatch(cell) for cell in row)


def _is_bracketed(row: Row) -> bool:
    return all(is_gap(cell) or cell[0] + cell[-1] in ("()", "[]") for cell in row)


def _is_units(row: Row, below: Sequence[Row]) -> bool:
    """Words above the numbers, and nothing that the other columns hold further down."""
    if any(map(is_value, row)):
        return False
    value_places = list(_value_columns(below, len(row)))
    n_words = sum(not is_gap(row[place]) for place in value_places)
    if not n_words:
        return False
    others = [place for place in range(len(row)) if place not in value_places and not is_gap(row[place])]
    if any(row[place] == other[place] for place in others for other in below if place < len(other)):
        return False
    return not others or n_words > 1 or _is_bracketed(row)
