"""A large file, memory-mapped array or Dask frame as a series of Polars frames."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np
import polars as pl

from mlpjet.columns import as_table
from mlpjet.estimators.dask_tasks import current_client, is_dask, submitted
from mlpjet.files.tables.parts import CELLS_PER_PART

T = TypeVar("T")


@dataclass
class LocalParts:
    """Parts that are read in this process, one at a time."""

    frames: Callable[[], Iterable[pl.DataFrame]]
    n_rows: int | None = None  # if known beforehand

    def map(self, function: Callable[[int, pl.DataFrame], T], most_rows: int = 2**31) -> Iterator[T]:
        """Call `function` with the number of each part's first row, and the part."""
        start = 0
        for frame in self.frames():
            for first in range(0, frame.height, most_rows):
                yield function(start + first, frame.slice(first, most_rows))
            start += frame.height


class ClusterParts:
    """Parts that lie on the workers of a cluster. They are computed once, so that rows keep their order."""

    def __init__(self, client: Any, delayed_frames: list[Any]) -> None:
        futures = client.compute(delayed_frames)
        heights = client.gather(client.map(len, futures))
        starts = accumulate(heights, initial=0)
        self.client, self.n_rows = client, sum(heights)
        self._parts = [(start, part) for start, part, n in zip(starts, futures, heights, strict=False) if n]

    def submit(self, function: Callable[[int, pl.DataFrame], Any]) -> list[Any]:
        shared = submitted(self.client, lambda: function)
        return [submitted(self.client, _call, shared, *part) for part in self._parts]

    def map(self, function: Callable[[int, pl.DataFrame], T]) -> Iterator[T]:
        return (future.result() for future in self.submit(function))


Parts = LocalParts | ClusterParts


def _call(function: Callable[..., T], *arguments: Any) -> T:
    return function(*arguments)


def row_slices(array: np.ndarray) -> list[slice]:
    step = max(1, CELLS_PER_PART // array[:1].size)
    return [slice(start, start + step) for start in range(0, len(array), step)]


def array_parts(X: np.ndarray, beside: Mapping[str, Any]) -> LocalParts:
    """`beside` holds further columns, each with a value for every row."""
    names = as_table(X).names
    for name, values in beside.items():
        if len(values) != len(X):
            raise ValueError(
                "Found inconsistent numbers of samples: "
                f"X has {len(X):,} rows, but {name} has {len(values):,}."
            )

    def frame(rows: slice) -> pl.DataFrame:
        table = as_table(np.array(X[rows], order="K" if X.dtype.names else "F"))
        columns = {name: table.column(place) for place, name in enumerate(names)}
        columns |= {name: getattr(values, "iloc", values)[rows] for name, values in beside.items()}
        return pl.DataFrame({name: _series(values) for name, values in columns.items()})

    return LocalParts(lambda: map(frame, row_slices(X)), len(X))


def _series(values: Any) -> pl.Series:
    is_mixed = getattr(values, "dtype", None) == np.dtype(object)
    if is_mixed:  # text, where NaN stands for a gap
        return pl.Series([None if cell != cell else cell for cell in values.tolist()], strict=False)
    return pl.Series(values, strict=not isinstance(values, list | tuple))


def as_dask_frame(X: Any) -> Any:
    """A Dask array becomes a frame whose columns are called as those of any array."""
    if X.ndim != 2:
        raise ValueError(f"Expected a 2D table of rows and columns, got a Dask {type(X).__name__}.")
    if hasattr(X, "columns"):
        return X
    return X.rechunk({1: -1}).to_dask_dataframe(list(as_table(np.empty((1, X.shape[1]))).names))


def dask_parts(X: Any, beside: Mapping[str, Any]) -> Parts:
    """`beside` holds further columns: Dask series or arrays that are partitioned as `X` is."""
    import dask

    collections = [as_dask_frame(X), *beside.values()]
    for name, values in beside.items():
        if not is_dask(values) or values.npartitions != collections[0].npartitions:
            raise ValueError(
                f"With a Dask frame, {name.rstrip('_')} must be the name of a column,"
                f" or a Dask series with the same {collections[0].npartitions} partition(s)."
            )
    by_part = zip(*(each.to_delayed() for each in collections), strict=True)
    frames = [dask.delayed(_joined)(list(beside), *part) for part in by_part]
    if client := current_client():
        return ClusterParts(client, frames)
    return LocalParts(lambda: (frame.compute() for frame in frames))


def _joined(names: list[str], partition: Any, *columns: Any) -> pl.DataFrame:
    table = as_table(partition)
    frame = {name: _series(table.column(place)) for place, name in enumerate(table.names)}
    for name, values in zip(names, columns, strict=True):
        if len(values) != table.n_rows:
            raise ValueError(f"A partition of X has {table.n_rows:,} rows, but of {name} {len(values):,}.")
        frame[name] = _series(values)
    return pl.DataFrame(frame)
