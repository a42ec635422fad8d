"""The types of a table's columns: inferred once, saved with the model, and used to read new tables."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from mlpjet.columns.cells import Cells, bad_cell
from mlpjet.columns.inference import forced_column, infer_column, with_mark
from mlpjet.columns.kinds import Column, IgnoredColumn, NumberColumn
from mlpjet.columns.messages import ColumnWarning, find_column, listed, nearest_name, quoted
from mlpjet.columns.numbers import AMBIGUOUS
from mlpjet.columns.table import Table, as_table


@dataclass(frozen=True)
class Schema:
    """Every method that takes a table takes anything that `as_table` does."""

    columns: tuple[Column, ...]  # all of them, in training's order
    named: bool = True  # False if training's columns had no names

    @classmethod
    def infer(cls, table: Any, overrides: Mapping[Any, str] | None = None) -> "Schema":
        """Type each column from all its rows. `overrides` maps a column's name or place to a type."""
        table = as_table(table)
        shape = (table.n_rows, len(table.names))
        if 0 in shape:
            lacking = "sample(s)" if table.names else "feature(s)"
            raise ValueError(f"The table has 0 {lacking} (shape={shape}) while a minimum of 1 is required.")
        forced = {_name_of(key, table): type_name for key, type_name in (overrides or {}).items()}
        found = [
            forced_column(table.cells(place), forced[name])
            if name in forced
            else infer_column(table.cells(place))
            for place, name in enumerate(table.names)
        ]
        marks = {c.decimal for c in found if isinstance(c, NumberColumn) and c.name not in forced} - {""}
        columns = tuple(
            settle_mark(column, table.cells(place), marks) if _lacks_mark(column) else column
            for place, column in enumerate(found)
        )
        for column in columns:
            warn_of(column)
        return cls(columns, table.named)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def used(self) -> tuple[Column, ...]:
        """The columns that are read, in the order of every reading method's results."""
        return tuple(column for column in self.columns if not isinstance(column, IgnoredColumn))

    @property
    def decimal(self) -> str:
        """The decimal mark that all columns of numbers share; empty if there is no such mark."""
        marks = {column.decimal for column in self.columns if isinstance(column, NumberColumn)}
        return marks.pop() if len(marks) == 1 else ""

    def report(self) -> list[tuple[str, str, str]]:
        """The name, type and a few words of detail for each column."""
        return [(column.name, column.kind, column.detail) for column in self.columns]

    def read(self, table: Any) -> list[Any]:
        """An array (or `Words`) for each used column."""
        return list(self.read_each(table))

    def read_each(self, table: Any) -> Iterator[Any]:
        """As `read`, but a column at a time, so that a large table is never held as float64."""
        table = as_table(table)
        if table.n_rows == 1:
            return (
                column.gather([value]) for column, value in zip(self.used, self.read_row(table), strict=True)
            )
        places = self._places(table)
        return (column.read(table.cells(place)) for column, place in zip(self.used, places, strict=True))

    def read_row(self, table: Any) -> list[Any]:
        """The first row alone: a float, a code or a list of word ids for each used column."""
        table = as_table(table)
        places, row = self._places(table), table.first_row()
        values = []
        try:
            for column, place in zip(self.used, places, strict=True):
                values.append(column.read_cell(row[place]))
        except (TypeError, ValueError) as error:
            raise bad_cell(column.name, 0, row[place], error) from None
        return values

    @cached_property
    def _own_places(self) -> list[int]:
        return [place for place, column in enumerate(self.columns) if not isinstance(column, IgnoredColumn)]

    def _places(self, table: Table) -> list[int]:
        """Where each used column is: by name, or by position if either side has no names."""
        if table.names == self.names:
            return self._own_places
        places = {name: place for place, name in enumerate(table.names)}
        if any(column.name not in places for column in self.used):  # PRICE will do for Price
            known = set(self.names)
            spare = {name.casefold(): place for name, place in places.items() if name not in known}
            for name in self.names:
                if name not in places and name.casefold() in spare:
                    places[name] = spare.pop(name.casefold())
        absent = [column.name for column in self.used if column.name not in places]
        if table.named and not absent:
            return [places[column.name] for column in self.used]
        if table.named and self.named:
            nearest = nearest_name(absent[0], sorted(set(table.names) - set(self.names)))
            hint = "" if nearest is None else f" Is {quoted(nearest)} meant to be {quoted(absent[0])}?"
            raise ValueError(f"The table lacks column(s) that the model uses: {listed(absent, 20)}.{hint}")
        if len(table.names) != len(self.columns):
            raise ValueError(
                f"X has {len(table.names)} features, but mlpjet is expecting {len(self.columns)} features "
                "as input. Columns without names are matched by position."
            )
        return self._own_places


def _name_of(key: object, table: Table) -> str:
    if isinstance(key, int) and str(key) not in table.names and 0 <= key < len(table.names):
        return table.names[key]
    return find_column(key, table.names)


def _lacks_mark(column: Column) -> bool:
    return isinstance(column, NumberColumn) and not column.decimal


def settle_mark(column: Column, cells: Cells, marks: set[str]) -> Column:
    """Give numbers that show no decimal mark the one that the table's other columns agree on."""
    if not _lacks_mark(column):
        return column
    mark = "," if marks == {","} else "."
    # 1.234 is the normal way to write a decimal, so it is in doubt only where commas are the mark.
    doubtful = "[.,]" if mark == "," else ","
    if marks != {"."} and cells.matching(doubtful) and cells.matching(AMBIGUOUS):
        doubt = (
            f"Its numbers could have a decimal point or a decimal comma; 1{mark}234 is read as a little "
            "over one. Set its type to number:point or number:comma to choose."
        )
        column = replace(column, note=f"{column.note} {doubt}".strip())
    return with_mark(column, mark)


def warn_of(column: Column) -> None:
    if column.note:
        warnings.warn(f"Column {quoted(column.name)}: {column.note}", ColumnWarning, stacklevel=3)
