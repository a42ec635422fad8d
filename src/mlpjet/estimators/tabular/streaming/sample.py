"""The rows that stand for a table that is not in memory."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from mlpjet.columns import Schema, Table, as_table
from mlpjet.columns.strays import Strays

if TYPE_CHECKING:
    import polars as pl

    from mlpjet.estimators.tabular.streaming.parts import Parts


@dataclass
class Sample:
    """Given to `fit`, it trains the model on all of `parts`."""

    parts: "Parts"
    frame: "pl.DataFrame"
    rows: np.ndarray  # the number of each of its rows in the whole table, rising
    by_chance: np.ndarray  # False for a row that is there only to show its class
    n_rows: int  # of the whole table
    named: bool = True
    weight: str | None = None  # the columns that have these roles
    group: str | None = None
    time: str | None = None
    strays: Strays = field(default_factory=Strays)  # found in the other rows

    @property
    def table(self) -> Table:
        return replace(as_table(self.frame), named=self.named)

    def mended(self, schema: Schema) -> Schema:
        """The sample's schema, fit to read the other rows as well."""
        return replace(schema, columns=tuple(map(self.strays.mended, schema.columns)))
