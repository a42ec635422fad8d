"""From a user's table to typed NumPy columns."""

from mlpjet.columns.kinds import (
    FIRST_LEVEL,
    MISSING,
    UNSEEN,
    BooleanColumn,
    CategoryColumn,
    Column,
    DateColumn,
    IgnoredColumn,
    NumberColumn,
    TextColumn,
)
from mlpjet.columns.messages import ColumnWarning, find_column, nearest_name
from mlpjet.columns.schema import Schema
from mlpjet.columns.table import Table, as_table
from mlpjet.columns.target import Target, class_codes, read_target
from mlpjet.columns.words import Words

__all__ = [
    "FIRST_LEVEL",
    "MISSING",
    "UNSEEN",
    "BooleanColumn",
    "CategoryColumn",
    "Column",
    "ColumnWarning",
    "DateColumn",
    "IgnoredColumn",
    "NumberColumn",
    "Schema",
    "Table",
    "Target",
    "TextColumn",
    "Words",
    "as_table",
    "class_codes",
    "find_column",
    "nearest_name",
    "read_target",
]
