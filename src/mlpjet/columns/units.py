"""A unit that is typed beside each number of a column, as in 5 kg."""

import re
from collections import Counter
from collections.abc import Iterable

from mlpjet.columns.cells import Cells
from mlpjet.columns.numbers import parse_number
from mlpjet.columns.spelling import text_of

_UNIT = re.compile(r"(?<=[0-9])\s?((?:[^\W\d_]|°){1,12}[23]?(?:/[^\W\d_]{1,6}[23]?)?\.?)$")
_MULTIPLIERS = ("k", "m", "b", "bn", "mn", "mio")  # 850000 beside 1.2M is not in millions
_ROWS_SAMPLED = 200


def units_of(texts: Iterable[str]) -> Counter[str]:
    """How many of the texts are a number followed by each unit."""
    found = (_UNIT.search(text) for text in texts if len(text) < 60)
    return Counter(
        unit[1] for unit in found if unit and parse_number(unit.string[: unit.start()], ".") is not None
    )


def shared_unit(cells: Cells) -> str:
    """The unit of most of the column's numbers, or nothing."""
    n_numbers = cells.matching("[0-9]")
    if not n_numbers:
        return ""
    units = units_of(text_of(cell) for cell in cells.some_distinct(_ROWS_SAMPLED))
    unit = max(units, key=units.__getitem__, default="")
    n_with_unit = cells.matching(rf"[0-9]\s?{re.escape(unit)}\s*$") if unit else 0
    needed = n_numbers if unit.lower() in _MULTIPLIERS else n_numbers // 2 + 1
    return unit if n_with_unit >= needed else ""


def without_unit(cell: object, unit: str) -> object:
    if not unit or not isinstance(cell, str):
        return cell
    text = text_of(cell)
    number = text[: -len(unit)].rstrip()
    return number if text.endswith(unit) and number[-1:].isdigit() else cell


def bare_numbers(cells: Cells, unit: str) -> Cells:
    return Cells(cells.name, cells.each(lambda cell: without_unit(cell, unit)), cells.codes)
