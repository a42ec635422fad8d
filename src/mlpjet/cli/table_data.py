"""Reading the table that DATA names, and finding the columns that options name."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from mlpjet.cli.options import refuse
from mlpjet.cli.terminal import note
from mlpjet.columns import NumberColumn, Schema, Table, as_table, find_column
from mlpjet.columns.cells import Cells
from mlpjet.columns.inference import value_type, with_mark
from mlpjet.columns.messages import listed, quoted
from mlpjet.files.tables import TableParts, large_table, read_table


def table_from(source: str, encoding: str | None, sheet: str | None) -> Table:
    _check_options(source, encoding, sheet)
    file = read_table(source, encoding=encoding, sheet=sheet)
    for line in file.notes:
        note(line)
    return as_table(file.frame)


def parts_from(source: str, encoding: str | None, sheet: str | None) -> TableParts | None:
    """The table's parts, if it is too large to be read at once."""
    _check_options(source, encoding, sheet)
    return large_table(source, encoding=encoding)


def _check_options(source: str, encoding: str | None, sheet: str | None) -> None:
    suffix = Path(source.lower().removesuffix(".gz")).suffix
    if suffix in (".csv", ".tsv", ".txt", ".jsonl", ".json", ".parquet"):
        refuse({"--sheet": sheet}, f"to {source}, which is not a workbook")
    if suffix in (".xlsx", ".parquet"):
        refuse({"--encoding": encoding}, f"to {source}, which is not a text file")


def named_columns(given: Sequence[str] | None, table: Table) -> list[str]:
    """The columns of a repeatable option. `a,b` is two columns, unless one is called so."""
    pieces = [name for text in given or () for name in ([text] if text in table.names else text.split(","))]
    return list(dict.fromkeys(find_column(name, table.names) for name in pieces))


def _target_columns(given: Sequence[str] | None, table: Table) -> list[str]:
    if not given:
        raise ValueError(
            f"Name the column to predict with --target. The columns are {listed(table.names, 20)}."
        )
    return named_columns(given, table)


def _column_types(
    types: Sequence[str] | None, ignore: Sequence[str] | None, table: Table, taken: Collection[str]
) -> dict[str, str]:
    """What --type and --ignore ask for. `taken` are the columns that serve as something other than inputs."""
    asked = [(name, "ignore") for name in named_columns(ignore, table)]
    for text in types or ():
        columns, _, kind = text.rpartition("=")
        if not columns:
            raise ValueError(f"--type takes COLUMN=TYPE, such as zip=category, not {quoted(text)}.")
        asked += [(name, kind.strip().lower()) for name in named_columns([columns], table)]
    chosen: dict[str, str] = {}
    for name, kind in asked:
        if name in taken:
            raise ValueError(
                f"--type and --ignore are for input columns, and {quoted(name)} is not an input."
            )
        if chosen.setdefault(name, kind) != kind:
            raise ValueError(f"Column {quoted(name)} was given two types, {chosen[name]} and {kind}.")
    return chosen


@dataclass(frozen=True)
class Roles:
    """What the options make of each column."""

    targets: list[str]
    weight: str | None
    group: str | None
    time_order: str | None
    types: dict[str, str]

    @classmethod
    def named(
        cls,
        table: Table,
        target: Sequence[str] | None,
        weight: str | None,
        group: str | None,
        time_order: str | None,
        types: Sequence[str] | None,
        ignore: Sequence[str] | None,
    ) -> Self:
        targets = _target_columns(target, table)
        weight, group, time_order = (
            None if name is None else find_column(name, table.names) for name in (weight, group, time_order)
        )
        taken = [*targets, *filter(None, (weight, group))]
        for name in taken:
            if [*taken, time_order].count(name) > 1:
                raise ValueError(
                    f"Column {quoted(name)} can be only one of the target, weight, group and time order."
                )
        if len(taken) == len(table.names):
            raise ValueError(f"The table has no column to learn from besides {listed(taken)}.")
        return cls(targets, weight, group, time_order, _column_types(types, ignore, table, taken))


def plain_values(cells: Cells) -> np.ndarray:
    """A column as numbers if it holds numbers, and else as text."""
    column = with_mark(value_type(cells), ".")
    return column.read(cells) if isinstance(column, NumberColumn) else np.array(cells.texts)[cells.codes]


def numbers_in(table: Table, names: Sequence[str]) -> np.ndarray:
    """These columns as a float64 matrix, with NaN for empty cells."""
    cells = {name: table[name] for name in names}
    return np.stack(Schema.infer(cells, dict.fromkeys(names, "number")).read(cells), axis=1)
