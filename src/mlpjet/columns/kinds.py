"""The types that a column can have. Each reads one cell, and reads a column by way of that."""

import datetime as dt
import math
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from mlpjet.columns.cells import Cells
from mlpjet.columns.dates import FIRST_YEAR, days_of, days_of_array, parse_date, plain_timestamps
from mlpjet.columns.messages import ColumnWarning, quoted
from mlpjet.columns.numbers import AMBIGUOUS, parse_number, proven_mark, read_numbers
from mlpjet.columns.spelling import TRUTHS, folded, is_gap, level_of, text_of
from mlpjet.columns.units import bare_numbers, without_unit
from mlpjet.columns.words import Words, usual_spellings

MISSING, UNSEEN, FIRST_LEVEL = 0, 1, 2  # category codes: levels[i] has code FIRST_LEVEL + i


@dataclass(frozen=True)
class Column:
    """A column's type, with all that is needed to read it again."""

    name: str
    note: str = field(default="", kw_only=True, compare=False)  # a doubt about the type, for the user
    kind: ClassVar[str]
    dtype: ClassVar[type] = np.float64

    @property
    def detail(self) -> str:
        """A few words for a report."""
        return ""

    def read_cell(self, cell: Any) -> Any:
        raise NotImplementedError

    def gather(self, values: list[Any]) -> Any:
        """Turn results of `read_cell` into what `read` returns."""
        return np.array(values, self.dtype)

    def read(self, cells: Cells) -> Any:
        return self.gather(cells.each(self.read_cell))[cells.codes]


@dataclass(frozen=True)
class NumberColumn(Column):
    """Read as float64: NaN if missing; infinities are kept."""

    decimal: str = "."
    gaps: tuple[str, ...] = ()  # stray words seen in training, read as missing
    unit: str = ""  # typed beside training's numbers; a cell may have this one or none
    kind = "number"

    @property
    def detail(self) -> str:
        return ", ".join(
            filter(None, (self.unit and f"in {self.unit}", "decimal comma" * (self.decimal == ",")))
        )

    def read_cell(self, cell: Any) -> float:
        if type(cell) in (float, int) or isinstance(cell, float | np.float32 | np.bool_ | bool):
            return float(cell)
        text = text_of(without_unit(cell, self.unit))
        number = parse_number(text, self.decimal if isinstance(cell, str) else ".")
        if number is not None:
            return number
        if is_gap(text) or any(without_unit(gap, self.unit) == text for gap in self.gaps):
            return math.nan
        if text.lower() in ("true", "false"):
            return TRUTHS[text.lower()]
        unit = f" in {quoted(self.unit)}, as in training" if self.unit else ""
        raise ValueError(f"is not a number{unit}. Correct the cell or leave it empty")

    def read(self, cells: Cells) -> np.ndarray:
        if cells.array is not None and cells.array.dtype.kind != "M":
            return cells.array.astype(np.float64)
        if self.decimal != "," and cells.plain_numbers is not None:
            return cells.plain_numbers.copy()
        cells = bare_numbers(cells, self.unit) if self.unit else cells
        # Beside 12.5, the cell 1.234 is not a thousand, whichever mark training had.
        mark = (proven_mark(cells) if cells.matching(AMBIGUOUS) else None) or self.decimal
        return read_numbers(cells, mark, replace(self, decimal=mark).read_cell)


@dataclass(frozen=True)
class BooleanColumn(Column):
    """Read as float64: 0, 1, or NaN if missing. A third value is missing too, as an unseen category is."""

    kind = "boolean"

    def read_cell(self, cell: Any) -> float:
        text = text_of(cell)
        truth = TRUTHS.get(text.lower())
        if truth is None:
            truth = parse_number(text, ".")
        if truth in (0, 1):
            return truth
        if not is_gap(text):
            message = (
                f"Column {quoted(self.name)}: {quoted(text)} is neither true nor false; read as missing."
            )
            warnings.warn(message, ColumnWarning, stacklevel=2)
        return math.nan

    def read(self, cells: Cells) -> np.ndarray:
        if cells.array is not None and cells.array.dtype.kind == "b":
            return cells.array.astype(np.float64)
        return super().read(cells)


@dataclass(frozen=True)
class DateColumn(Column):
    """Read as float64 days since 1970-01-01, with the time of day as the fraction; NaN if missing."""

    order: str = ""  # "dmy", "mdy" or "ymd"; empty if training's dates could be read in only one way
    gaps: tuple[str, ...] = ()
    first_year: int = FIRST_YEAR  # of the hundred that a year of two digits can be
    kind = "date"

    @property
    def detail(self) -> str:
        return {"dmy": "day first", "mdy": "month first", "ymd": "year first"}.get(self.order, "")

    def read_cell(self, cell: Any) -> float:
        if type(cell) is dt.datetime:
            return days_of(cell)
        text = text_of(cell)
        orders = (self.order,) if self.order else ("dmy", "mdy")
        readings = {parse_date(text, order, self.first_year) for order in orders}
        days = [reading for reading in readings if reading is not None]
        if len(days) == 1:
            return days[0]
        if is_gap(text) or text in self.gaps:
            return math.nan
        problem = "could have the day or the month first" if days else "is not a date"
        order = f" with the {self.detail}, as in training" if self.order else ""
        raise ValueError(f"{problem}{order}. Write it as year-month-day, such as 2024-01-31")

    def read(self, cells: Cells) -> np.ndarray:
        if cells.array is not None and cells.array.dtype.kind == "M":
            return days_of_array(cells.array)
        if (days := plain_timestamps(cells)) is not None:
            return days
        try:
            return super().read(cells)
        except ValueError:
            # Training showed no order, but one cell such as 31/01/2024 settles it for all the others.
            fits = [] if self.order else [o for o in ("dmy", "mdy") if replace(self, order=o).reads(cells)]
            if len(fits) != 1:
                raise
        return replace(self, order=fits[0]).read(cells)

    def reads(self, cells: Cells) -> bool:
        try:
            cells.each(self.read_cell)
        except ValueError:
            return False
        return True


@dataclass(frozen=True)
class CategoryColumn(Column):
    """Read as int32 codes: MISSING, UNSEEN, or FIRST_LEVEL plus the place in `levels`."""

    levels: tuple[str, ...] = ()  # sorted
    kind = "category"
    dtype = np.int32

    @property
    def detail(self) -> str:
        return f"{len(self.levels):,} level{'s' * (len(self.levels) != 1)}"

    @cached_property
    def _codes(self) -> dict[str | None, int]:
        return {None: MISSING} | {level: code for code, level in enumerate(self.levels, FIRST_LEVEL)}

    @cached_property
    def _codes_by_meaning(self) -> dict[object, int]:
        codes: dict[object, int] = {}
        for code, level in enumerate(self.levels, FIRST_LEVEL):
            meaning = _meaning(level)
            codes[meaning] = UNSEEN if meaning in codes else code
        return codes

    def read_cell(self, cell: Any) -> int:
        if type(cell) is str and (code := self._codes.get(cell)):
            return code
        level = level_of(cell)
        code = self._codes.get(level)
        return self._codes_by_meaning.get(_meaning(level or ""), UNSEEN) if code is None else code


def _meaning(level: str) -> object:
    """What stays of a level when it is retyped: 007 as 7, yes as True, 1,5 as a float32, Rome as ROME."""
    if level.lower() in ("true", "false", "yes", "no"):
        return TRUTHS[level.lower()]
    number = parse_number(level, ".") if level[-1].isdigit() else None
    if number is None or abs(number) >= 2**53:
        return folded(level)
    return number if number.is_integer() else f"{number:.7g}"


@dataclass(frozen=True)
class TextColumn(Column):
    """Read as `Words`: for each row, the places in `words` of those it holds."""

    words: tuple[str, ...] = ()  # commonest first
    unusual_spellings: dict[str, int] = field(default_factory=dict)
    kind = "text"

    @property
    def detail(self) -> str:
        return f"{len(self.words):,} common words"

    @cached_property
    def spellings(self) -> dict[str, int]:
        """The word id of every known piece of text between white space."""
        return usual_spellings(self.words) | self.unusual_spellings

    def read_cell(self, cell: Any) -> list[int]:
        spellings = self.spellings
        return sorted({spellings[piece] for piece in (level_of(cell) or "").split() if piece in spellings})

    def gather(self, values: list[Any]) -> Words:
        return Words.of(values)


@dataclass(frozen=True)
class IgnoredColumn(Column):
    """Never read, and not needed at prediction."""

    reason: str = "on request"  # or "identifier", "constant", "empty"
    kind = "ignored"

    @property
    def detail(self) -> str:
        return self.reason
