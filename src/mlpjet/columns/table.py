"""Frames, arrays, dicts and lists seen through one interface, without copying them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from mlpjet.columns.cells import Cells, as_cells, library_of
from mlpjet.columns.limits import check_width
from mlpjet.columns.messages import find_column, listed, quoted
from mlpjet.columns.spelling import text_of

_SCALARS = (str, float, int, bytes, type(None), np.generic)


@dataclass(slots=True)
class Table:
    """A view of a user's table. Columns that came without names are called x0, x1 and so on."""

    names: tuple[str, ...]
    n_rows: int
    column: Callable[[int], Any]  # as its library holds it
    first_row: Callable[[], Sequence[Any]]
    named: bool = True

    def cells(self, place: int) -> Cells:
        return as_cells(self.names[place], self.column(place))

    def __getitem__(self, name: str) -> Cells:
        return self.cells(self.names.index(find_column(name, self.names)))

    def without(self, names: Iterable[str]) -> "Table":
        """The same table less some columns, such as the target."""
        dropped = {find_column(name, self.names) for name in names}
        kept = [place for place, name in enumerate(self.names) if name not in dropped]

        def first_row() -> list[Any]:
            row = self.first_row()
            return [row[place] for place in kept]

        left = tuple(self.names[place] for place in kept)
        return Table(left, self.n_rows, lambda place: self.column(kept[place]), first_row, self.named)


def as_table(data: Any) -> Table:
    """Wrap a frame, a 2-D array, a list of rows or of dicts, a dict of columns, or one row as a dict."""
    return _wrapper(type(data))(data)  # type: ignore[arg-type]


@lru_cache(maxsize=64)
def _wrapper(kind: type) -> Callable[[Any], Table]:
    library = library_of(kind)
    if issubclass(kind, Table):
        return lambda table: table
    if issubclass(kind, Mapping) and not hasattr(kind, "tocsr"):  # one sparse format is a dict
        return _from_dict
    if issubclass(kind, list | tuple):
        return _from_rows
    if issubclass(kind, np.ndarray):
        return _from_array
    return {"pandas": _from_pandas, "polars": _from_polars}.get(library, _from_other)


@lru_cache(maxsize=16)
def _names(labels: tuple[Any, ...]) -> tuple[str, ...]:
    check_width(len(labels))
    names = tuple(text_of(str(label)) for label in labels)
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise ValueError(f"Each column needs its own name, but {listed(repeated)} is repeated. Rename one.")
    return names


@lru_cache(maxsize=16)
def _numbered(n_columns: int) -> tuple[str, ...]:
    check_width(n_columns)
    return tuple(f"x{place}" for place in range(n_columns))


def _is_scalar(value: object) -> bool:
    return isinstance(value, _SCALARS) or not hasattr(value, "__len__")


def _from_dict(data: Mapping[Any, Any]) -> Table:
    names, values = _names(tuple(data)), list(data.values())
    if all(map(_is_scalar, values)):
        return Table(names, 1, lambda place: [values[place]], lambda: values)
    lengths = {name: len(value) for name, value in zip(names, values, strict=True) if not _is_scalar(value)}
    longest, shortest = max(lengths, key=lengths.__getitem__), min(lengths, key=lengths.__getitem__)
    n_rows = lengths[longest]
    if lengths[shortest] != n_rows:
        raise ValueError(
            f"Columns must be equally long, but {quoted(longest)} has {n_rows:,} values "
            f"and {quoted(shortest)} has {lengths[shortest]:,}."
        )
    columns = [[value] * n_rows if _is_scalar(value) else value for value in values]
    return Table(names, n_rows, columns.__getitem__, lambda: [next(iter(column)) for column in columns])


def _from_rows(rows: Sequence[Any]) -> Table:
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = tuple({key: None for row in rows for key in row})
        return Table(
            _names(keys),
            len(rows),
            lambda place: [row.get(keys[place]) for row in rows],
            lambda: [rows[0].get(key) for key in keys],
        )
    if not rows or any(map(_is_scalar, rows)):
        raise _not_two_dimensional((len(rows),))
    rows = [row if isinstance(row, list | tuple) else list(row) for row in rows]
    width = len(rows[0])
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            raise ValueError(
                f"Rows must be equally long, but row 1 has {width} values and row {number:,} has {len(row)}."
            )
    return Table(
        _numbered(width), len(rows), lambda place: [row[place] for row in rows], lambda: rows[0], False
    )


def _not_two_dimensional(shape: tuple[int, ...]) -> ValueError:
    return ValueError(
        f"Expected a 2D table of rows and columns, got shape {shape}. Reshape your data: "
        "[row] for a single row, or array.reshape(-1, 1) for a single column."
    )


def _from_array(array: np.ndarray) -> Table:
    if array.dtype.names and array.ndim == 1:
        return _from_dict({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise _not_two_dimensional(array.shape)
    plain = np.asarray(array) if isinstance(array, np.matrix) else array

    def first_row() -> list[Any]:
        return list(plain[0]) if plain.dtype.kind in "mM" else plain[0].tolist()

    return Table(_numbered(plain.shape[1]), len(plain), lambda place: plain[:, place], first_row, False)


def _from_pandas(frame: Any) -> Table:
    if frame.ndim == 1:  # frame.iloc[i] is a row; any other series is a column
        if not all(isinstance(label, str) for label in frame.index):
            raise _not_two_dimensional(frame.shape)
        return _from_dict(frame.to_dict())
    return Table(
        _names(tuple(frame.columns.tolist())),
        len(frame),
        lambda place: frame.iloc[:, place],
        lambda: _first_pandas_row(frame),
    )


def _first_pandas_row(frame: Any) -> list[Any]:
    """Straight from pandas' blocks: its public ways cost several times a whole prediction."""
    row: list[Any] = [None] * len(frame.columns)
    try:
        for block in frame._mgr.blocks:
            values = block.values
            if values.ndim == 2:
                cells = values[:, 0].tolist()
            elif hasattr(values, "_pa_array"):
                cells = [values._pa_array[0].as_py()]
            else:
                cells = [values[0]]
            for place, cell in zip(block.mgr_locs.as_array.tolist(), cells, strict=True):
                row[place] = cell
    except AttributeError:  # a pandas that keeps its data in another way
        return frame.iloc[:1].to_numpy(object)[0].tolist()
    return row


def _from_polars(data: Any) -> Table:
    if not hasattr(data, "collect_schema"):
        raise _not_two_dimensional(data.shape)
    frame = data.collect() if hasattr(type(data), "collect") else data
    return Table(_names(tuple(frame.columns)), frame.height, frame.to_series, lambda: frame.row(0))


def _from_other(data: Any) -> Table:
    if hasattr(data, "tocsr"):
        raise TypeError(
            "Sparse input is not supported for tables. Pass X.toarray(), or use the MLP estimators."
        )
    import narwhals as nw

    frame = nw.from_native(data, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        names = _names(tuple(frame.columns))
        return Table(names, len(frame), lambda place: frame[:, place].to_polars(), lambda: frame.row(0))
    if hasattr(data, "__array__"):
        return _from_array(np.asarray(data))
    raise TypeError(
        "A table must be a pandas, Polars or Arrow frame, a 2D array, a list of rows or a dict; "
        f"got {type(data).__name__}."
    )
