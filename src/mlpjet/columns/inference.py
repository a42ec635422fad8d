"""Deciding a column's type from all of its rows."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mlpjet.columns.cells import Cells
from mlpjet.columns.dates import ORDERS, first_year_of, parse_date, plain_timestamps
from mlpjet.columns.kinds import (
    BooleanColumn,
    CategoryColumn,
    Column,
    DateColumn,
    IgnoredColumn,
    NumberColumn,
    TextColumn,
)
from mlpjet.columns.messages import listed, quoted
from mlpjet.columns.names import names_code, names_date, names_identifier, names_quantity
from mlpjet.columns.numbers import parse_number, proven_mark, split_plain
from mlpjet.columns.spelling import TRUTH_PAIRS, is_gap, level_of, main_spellings, text_of
from mlpjet.columns.units import bare_numbers, shared_unit, units_of
from mlpjet.columns.words import fit_vocabulary

TYPE_NAMES = (
    *("number", "number:point", "number:comma", "boolean", "category"),
    *("date", "date:dmy", "date:mdy", "date:ymd", "text", "ignore"),
)
_ENOUGH_ROWS = 20  # with fewer, all cells can differ by chance
MOST_STRAYS = 20  # distinct words that a column of numbers or dates may hold
_FIRST_ROWS = 1_000


def infer_column(cells: Cells) -> Column:
    """The column's type. A NumberColumn's `decimal` is empty if its cells do not show the mark."""
    if _is_plain_identifier(cells):
        return IgnoredColumn(cells.name, "identifier")
    column = value_type(cells)
    if isinstance(column, CategoryColumn):
        return _refine_category(column, cells)
    if isinstance(column, NumberColumn) and names_date(cells.name) and DateColumn(cells.name).reads(cells):
        column = DateColumn(cells.name)  # 20240131, or a spreadsheet's 45322
    if not names_identifier(cells.name) and _varies(with_mark(column, ".").read(cells.head(64))):
        return column  # the usual case, decided without another pass over the column
    values = with_mark(column, ".").read(cells)
    if not _varies(values):
        return IgnoredColumn(cells.name, "empty" if np.isnan(values).all() else "constant")
    if isinstance(column, NumberColumn) and numbers_identify(cells.name, values):
        return IgnoredColumn(cells.name, "identifier")
    return column


def _is_plain_identifier(cells: Cells) -> bool:
    """Decide in bulk for a long column of single words that all differ, sparing a pass in Python."""
    strings = cells.strings
    if strings is None or cells.categorical or len(cells) <= _FIRST_ROWS:
        return False
    if cells.plain_numbers is not None or not levels_identify(
        strings.head(_FIRST_ROWS).n_unique(), _FIRST_ROWS
    ):
        return False
    spread = Cells(cells.name, strings.gather_every(len(cells) // _FIRST_ROWS + 1).to_list())
    column = infer_column(spread)
    if not isinstance(column, IgnoredColumn) or column.reason != "identifier" or column.note:
        return False
    return levels_identify(strings.str.strip_chars().str.to_lowercase().n_unique(), len(cells))


def value_type(cells: Cells) -> Column:
    """Number, boolean, date or category: what the cells spell, whatever their use."""
    if cells.categorical:
        return _category(cells)
    if cells.array is not None:
        return {"b": BooleanColumn(cells.name), "M": DateColumn(cells.name)}.get(
            cells.array.dtype.kind, NumberColumn(cells.name, "")
        )
    if cells.plain_numbers is None and plain_timestamps(cells) is not None:
        return DateColumn(cells.name)
    if (number := _number(cells) or _number_with_unit(cells)) and not _are_codes(cells):
        return number
    return _boolean(cells) or _date(cells) or _category(cells)


def forced_column(cells: Cells, type_name: str) -> Column:
    """The column with a type that the user chose."""
    if type_name not in TYPE_NAMES:
        raise ValueError(
            f"The type of column {quoted(cells.name)} must be one of {', '.join(TYPE_NAMES)}; "
            f"got {quoted(type_name)}."
        )
    kind, _, form = type_name.partition(":")
    if kind == "number":
        found = (_number(cells) or _number_with_unit(cells)) if cells.array is None else None
        found = found or NumberColumn(cells.name, proven_mark(cells) or "")
        return replace(found, decimal={"point": ".", "comma": ","}.get(form, found.decimal))
    if kind == "date":
        return _date(cells, (form,) if form else ORDERS) or DateColumn(cells.name, form)
    if kind == "text":
        return TextColumn(cells.name, *fit_vocabulary(_category(cells).levels))
    if kind == "category":
        return _category(cells)
    return BooleanColumn(cells.name) if kind == "boolean" else IgnoredColumn(cells.name)


def with_mark(column: Column, mark: str) -> Column:
    """Give a decimal mark to a column of numbers that showed none."""
    return (
        replace(column, decimal=mark) if isinstance(column, NumberColumn) and not column.decimal else column
    )


def numbers_identify(name: str, values: np.ndarray) -> bool:
    """Distinct whole numbers can be years or prices, so the name must say that they are identifiers."""
    return (
        names_identifier(name)
        and bool((values == np.floor(values)).all())
        and len(np.unique(values)) == len(values) > 2
    )


def levels_identify(n_levels: int, n_rows: int) -> bool:
    return n_rows >= _ENOUGH_ROWS and n_levels >= 0.95 * n_rows


def _varies(values: np.ndarray) -> bool:
    """One value among missing ones varies: whether it is there may matter."""
    missing = np.isnan(values)
    return not missing.all() and bool(missing.any() or values.min() < values.max())


def _tally(
    cells: Cells, texts: list[str], parse: Callable[[str], float | None]
) -> tuple[list[float | None], Counter[str]] | None:
    """Each text's value, and the rows of each text that has none. None once these are too many."""
    values: list[float | None] = []
    strays: Counter[str] = Counter()
    for place, text in enumerate(texts):
        values.append(value := parse(text))
        if value is None and not is_gap(text):
            strays[text] += int(cells.counts[place])
            if len(strays) > MOST_STRAYS:
                return None
    return values, strays


def _strays_are_few(strays: Counter[str], values: np.ndarray) -> bool:
    """Whether words among values are gaps and slips ("n.k." among ages), not levels ("3+" beside 1, 2)."""
    values = values[~np.isnan(values)]
    if strays.total() <= 0.02 * len(values):
        return True
    n_distinct = len(np.unique(values))
    return n_distinct >= 10 * len(strays) or (n_distinct >= 5 and strays.total() <= 0.1 * len(values))


def stray_note(strays: Counter[str], kind: str) -> str:
    if not strays:
        return ""
    return f"{strays.total():,} cell(s) that are not {kind} were read as missing: {listed(sorted(strays))}."


def _number(cells: Cells) -> NumberColumn | None:
    if cells.plain_numbers is not None:
        return NumberColumn(cells.name, proven_mark(cells) or "")
    comma = cells.head(1000).matching(",") > 0
    values, rows, rest = split_plain(cells, "," if comma else ".")
    tally = _tally(rest, rest.each(text_of, rows), lambda text: parse_number(text, "."))
    if tally is None:
        return None
    parsed, strays = tally
    values[rows] = np.array(parsed, np.float64)[rest.codes]
    if strays and not _strays_are_few(strays, values):
        return None
    note = stray_note(strays, "numbers")
    return NumberColumn(cells.name, proven_mark(cells) or "", tuple(sorted(strays)), note=note)


def _number_with_unit(cells: Cells) -> NumberColumn | None:
    unit = shared_unit(cells)
    column = _number(bare_numbers(cells, unit)) if unit else None
    return column and replace(column, unit=unit)


def _are_codes(cells: Cells) -> bool:
    """01234 is a postcode, but 07 is an age, a month or an hour, unless the name says otherwise."""
    if cells.plain_numbers is not None and (np.modf(cells.plain_numbers[:4])[0] > 0).any():
        return False
    if not cells.matching(r"^\s*0[0-9]+\s*$") or cells.matching(r"[0-9][.,][0-9]|-[0-9]"):
        return False
    is_long = cells.matching(r"^\s*0[0-9]{3,}\s*$") > 0
    return names_code(cells.name) or (is_long and not names_quantity(cells.name))


def _boolean(cells: Cells) -> BooleanColumn | None:
    if len(cells.texts) > 100:
        return None
    words = {text.lower() for text in cells.texts if not is_gap(text)}
    if words <= {"true", "false"} or any(words == set(pair) for pair in TRUTH_PAIRS):
        return BooleanColumn(cells.name)
    return None


def _date(cells: Cells, orders: tuple[str, ...] = ORDERS) -> DateColumn | None:
    if cells.array is not None:
        return None
    if 2 * cells.matching(r"^\s*[0-9]+([.,][0-9]+)?\s*$") > cells.matching("[0-9]"):
        return None
    # Most dates that can be read in only one way start with the year, and need only one pass.
    open_to_doubt = cells.matching(r"(^|[^0-9:.+/-])[0-9]{1,2}[-/. ]+[0-9]{1,2}[-/. ]+[0-9]{2}")
    readings = {}
    for order in orders if open_to_doubt else orders[:1]:
        if tally := _tally(cells, cells.texts, lambda text, order=order: parse_date(text, order)):  # type: ignore[misc]
            readings[order] = tally
    if not readings:
        return None
    order = min(readings, key=lambda order: readings[order][1].total())
    days, strays = readings[order]
    if strays and not _strays_are_few(strays, np.array(days, np.float64)[cells.codes]):
        return None
    note = stray_note(strays, "dates")
    rival = readings.get("mdy")
    if order == "dmy" and rival and rival[1] == strays and cells.matching("[0-9][-/ ][0-9]+[-/ ]"):
        # Dates with points always have the day first. Else monthly or daily data is the denser reading.
        order = min(("dmy", "mdy"), key=lambda order: _irregularity(readings[order][0]))
        note += (
            " Its dates could have the day or the month first; "
            f"read with the {DateColumn('', order).detail}. Set its type to date:dmy or date:mdy to choose."
        )
    chosen = order if open_to_doubt or len(orders) == 1 else ""
    return DateColumn(cells.name, chosen, tuple(sorted(strays)), first_year_of(days), note=note.strip())


def _irregularity(days: list[float | None]) -> int:
    """The widest gap between neighbouring dates, over the narrowest: 1 for a regular series."""
    gaps = np.diff(np.unique([day // 1 for day in days if day is not None]))
    return round(gaps.max() / gaps.min()) if len(gaps) else 1


def _category(cells: Cells) -> CategoryColumn:
    return CategoryColumn(cells.name, tuple(sorted({level for level in cells.each(level_of) if level})))


def _refine_category(column: CategoryColumn, cells: Cells) -> Column:
    rows: Counter[str] = Counter()
    for level, count in zip(cells.each(level_of), cells.counts.tolist(), strict=True):
        if level:
            rows[level] += count
    name, n_present = column.name, rows.total()
    as_typed = cells.categorical or len(rows) > n_present / 2
    levels = column.levels if as_typed else tuple(sorted(set(main_spellings(rows).values())))
    if not levels or (len(levels) == 1 and n_present == len(cells)):
        return IgnoredColumn(name, "constant" if levels else "empty")
    if cells.categorical:
        return column
    sample = levels[:: 1 + len(levels) // 1000]
    n_numbers = sum(parse_number(level, ".") is not None for level in sample)
    n_dates = sum(not level.isdigit() and any(parse_date(level, o) for o in ORDERS) for level in sample)
    note = ""
    if max(n_numbers, n_dates) > len(sample) / 2 and not all(level.isdigit() for level in sample):
        kind = "numbers" if n_numbers > n_dates else "dates"
        note = f"Most of its values are {kind}, but too many are not for it to be read as {kind}."
    units = units_of(sample)
    if len(sample) >= 2 * _ENOUGH_ROWS and units.total() > len(sample) / 2 and 1 < len(units) <= 4:
        note = f"Its numbers have different units, {listed(sorted(units))}. Convert them to one unit."
    mean_words = sum(len(level.split()) for level in sample) / len(sample)
    if len(levels) >= _ENOUGH_ROWS and (
        (mean_words >= 1.8 and len(levels) > n_present / 2)
        or (mean_words >= 4 and len(levels) > n_present / 10)
    ):
        words, spellings = fit_vocabulary(levels)
        if len(words) > 1:
            return TextColumn(name, words, spellings, note=note)
    all_differ = len(levels) == len(cells) > 2
    if levels_identify(len(levels), len(cells)) or (all_differ and names_identifier(name)):
        return IgnoredColumn(name, "identifier", note=note)
    return CategoryColumn(name, levels, note=note)
