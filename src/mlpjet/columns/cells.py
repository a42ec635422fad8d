"""One column of a user's table, before it has a type."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from mlpjet.columns.messages import quoted
from mlpjet.columns.spelling import text_of

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")
BULK_ROWS = 200  # with fewer, each call into Polars costs more than parsing the cells in Python


def bad_cell(name: str, row: int, cell: object, error: Exception) -> Exception:
    """The error to raise for a cell that a parser refused. Parsers say only what is wrong with it."""
    kind = TypeError if isinstance(error, TypeError) else ValueError
    return kind(f"Column {quoted(name)}, row {row + 1:,}: {quoted(cell)} {error}.")


@dataclass
class Cells:
    """The cells of a column, in the form that is cheapest to get from their table.

    Parsers work on one cell. `each` calls them once per distinct value, and `codes` spreads the results.
    """

    name: str
    source: np.ndarray | pl.Series | Sequence[Any]  # typed array, Polars text, or Python objects
    known_codes: np.ndarray | None = None  # if given, `source` holds the distinct values only
    categorical: bool = False  # the table itself calls this column a category

    @property
    def array(self) -> np.ndarray | None:
        """The cells as numbers, booleans or datetime64, if the table holds them so."""
        return self.source if isinstance(self.source, np.ndarray) else None

    @property
    def strings(self) -> pl.Series | None:
        """The cells as Polars text, if the table holds them so."""
        return None if isinstance(self.source, np.ndarray | Sequence) else self.source

    @cached_property
    def plain_numbers(self) -> np.ndarray | None:
        """The values of Polars text in which every cell is empty or a number as programs write it."""
        if self.strings is None:
            return None
        numbers = self.strings.cast(float, strict=False)
        return numbers.to_numpy() if numbers.null_count() == self.strings.null_count() else None

    @cached_property
    def _factorised(self) -> tuple[Sequence[Any], np.ndarray]:
        source = self.source
        if isinstance(source, np.ndarray):
            values, codes = np.unique(source, return_inverse=True)
            return list(values), codes
        if not isinstance(source, Sequence):
            import polars as pl

            filled = source.fill_null("")
            distinct = filled.unique(maintain_order=True)
            return distinct.to_list(), filled.cast(pl.Enum(distinct)).to_physical().to_numpy()
        if self.known_codes is not None:
            return source, self.known_codes
        places: dict[Any, int] = {}
        try:
            found = [places.setdefault(cell, len(places)) for cell in source]
        except TypeError:  # an unhashable cell, which `each` will name
            return source, np.arange(len(source))
        return list(places), np.array(found, np.intp)

    @property
    def codes(self) -> np.ndarray:
        """For each row, the place of its cell among the distinct values."""
        return self._factorised[1]

    @cached_property
    def counts(self) -> np.ndarray:
        """For each distinct value, the number of rows that hold it."""
        return np.bincount(self.codes.astype(np.intp, copy=False), minlength=len(self._factorised[0]))

    @cached_property
    def texts(self) -> list[str]:
        return self.each(text_of)

    def __len__(self) -> int:
        return len(self.source if self.known_codes is None else self.known_codes)

    def head(self, n_rows: int) -> Cells:
        if self.known_codes is None:
            return Cells(self.name, self.source[:n_rows])
        return Cells(self.name, [self.source[code] for code in self.known_codes[:n_rows].tolist()])

    def some_distinct(self, most: int) -> Sequence[Any]:
        """The first few of the distinct values."""
        if self.strings is not None:
            return self.strings.drop_nulls().head(10 * most).unique(maintain_order=True).head(most).to_list()
        return self._factorised[0][:most]

    def each(self, parse: Callable[[Any], T], rows: np.ndarray | None = None) -> list[T]:
        """Parse each distinct value. `rows` gives the table's row for each of these cells."""
        results: list[T] = []
        values = self._factorised[0]
        try:
            results.extend(map(parse, values))
        except (TypeError, ValueError) as error:
            row = int(np.argmax(self.codes == len(results)))
            row = row if rows is None else int(rows[row])
            raise bad_cell(self.name, row, values[len(results)], error) from None
        return results

    def matching(self, pattern: str) -> int:
        """How many rows hold text in which the pattern is found. It must suit both `re` and Polars."""
        if self.array is not None:
            return 0
        if self.strings is not None:
            return int(self.strings.str.contains(pattern).sum())
        search = re.compile(pattern).search
        found = [isinstance(cell, str) and search(cell) is not None for cell in self._factorised[0]]
        return int(self.counts[np.array(found, bool)].sum())


def from_objects(name: str, objects: Sequence[Any]) -> Cells:
    types = set(map(type, objects))
    if types <= {float, type(None)}:
        return Cells(name, np.array(objects, np.float64))
    return Cells(name, objects)


def from_array(name: str, array: np.ndarray) -> Cells:
    if isinstance(array, np.ma.MaskedArray):
        return from_objects(name, array.tolist())
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: split column {quoted(name)} into two real columns.")
    if array.dtype.kind == "m":
        return Cells(name, array / np.timedelta64(1, "s"))
    return Cells(name, array) if array.dtype.kind in "biufM" else from_objects(name, array.tolist())


def from_pandas(name: str, series: Any) -> Cells:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return from_array(name, series.to_numpy())
    if dtype.kind in "iuf":
        return Cells(name, series.to_numpy(np.float64, na_value=np.nan) if series.hasnans else _plain(series))
    if getattr(dtype, "tz", None) is not None:
        return Cells(name, series.dt.tz_convert(None).to_numpy())
    codes, values = series.factorize(use_na_sentinel=False)
    return Cells(name, values.tolist(), codes, categorical=dtype.name == "category")


def _plain(series: Any) -> np.ndarray:
    return np.asarray(series, getattr(series.dtype, "numpy_dtype", None))


def from_polars(name: str, series: pl.Series) -> Cells:
    import polars as pl

    dtype = series.dtype
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        strings = series.to_list() if len(series) < BULK_ROWS else series.cast(pl.String)
        return Cells(name, strings, categorical=dtype != pl.String)
    if dtype.is_decimal() or dtype == pl.Int128:
        return Cells(name, series.cast(pl.Float64).to_numpy())
    if dtype.is_nested():
        return Cells(name, series.to_list())
    return from_array(name, series.to_numpy())


def library_of(kind: type) -> str:
    """The top-level package that a class comes from, found without importing it."""
    packages = [base.__module__.partition(".")[0] for base in kind.__mro__]
    return "pandas" if "pandas" in packages else packages[0]


def as_cells(name: str, column: Any) -> Cells:
    """Wrap a series of any library, a 1-D array or a list."""
    if isinstance(column, Cells):
        return column
    if isinstance(column, list | tuple | range):
        return from_objects(name, column)
    library = library_of(type(column))
    if library == "pandas" and column.ndim == 1:
        return from_pandas(name, column)
    if library in ("polars", "pyarrow") and not hasattr(column, "columns"):
        import polars as pl

        return from_polars(name, pl.Series(column))
    array = np.asanyarray(column)
    if array.ndim != 1:
        raise ValueError(f"Column {quoted(name)} must hold one value per row; its shape is {array.shape}.")
    return from_array(name, array)
