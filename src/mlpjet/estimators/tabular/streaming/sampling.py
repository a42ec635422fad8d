"""The first pass: a random sample of the rows, of bounded size, in which every class has a row."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from mlpjet.columns import find_column
from mlpjet.columns.limits import MAX_CLASSES
from mlpjet.estimators.dask_tasks import is_dask
from mlpjet.estimators.tabular.streaming.parts import ClusterParts, Parts, array_parts, dask_parts
from mlpjet.estimators.tabular.streaming.sample import Sample

_MOST_ROWS = 400_000
_MOST_CELLS = 4_000_000
_MOST_BYTES = 80_000_000
_BYTES_PER_TEXT = 16  # beside its letters
_FEWEST_ROWS = 1_000
_MOST_SHARE_OF_CLUSTER = 0.25
_ROW, _LOT = "\0row", "\0lot"  # no user's column has such a name


def draw_sample(parts: Parts, targets: Sequence[str]) -> Sample:
    """Every row draws a lot, and those below a bar are kept. The bar falls whenever there are too many."""
    bar, n_rows, kept = 1.0, 0, pl.DataFrame()
    if isinstance(parts, ClusterParts):  # workers pick by themselves, so the bar is set beforehand
        bar = max(
            min(_MOST_ROWS / max(parts.n_rows, 1), _MOST_SHARE_OF_CLUSTER),
            _FEWEST_ROWS / max(parts.n_rows, 1),
        )
        picks = parts.map(partial(_pick, targets, bar, parts.n_rows))
    else:
        picks = parts.map(lambda start, frame: _pick(targets, bar, parts.n_rows or 0, start, frame))
    for height, own_bar, picked in picks:
        kept = pl.concat([kept, picked], how="vertical_relaxed", rechunk=False) if n_rows else picked
        n_rows, bar = n_rows + height, min(bar, own_bar)
        if kept.height and (most := _most_rows(kept)) < kept.height / 1.25:
            bar = min(bar, float(np.partition(kept[_LOT].to_numpy(), most)[most]))
            kept = _below(kept, bar, targets)
    if not n_rows:
        raise ValueError("The table has 0 sample(s) while a minimum of 1 is required.")
    kept = _below(kept, bar, targets)
    return Sample(parts, kept.drop(_ROW, _LOT), kept[_ROW].to_numpy(), kept[_LOT].to_numpy() < bar, n_rows)


def _most_rows(frame: pl.DataFrame) -> int:
    n_texts = sum(kind == pl.String for kind in frame.dtypes)
    by_bytes = int(_MOST_BYTES / (frame.estimated_size() / frame.height + _BYTES_PER_TEXT * n_texts))
    return max(min(_MOST_ROWS, _MOST_CELLS // frame.width, by_bytes), _FEWEST_ROWS)


def _pick(
    targets: Sequence[str], bar: float, n_rows: int, start: int, frame: pl.DataFrame
) -> tuple[int, float, pl.DataFrame]:
    """The part's number of rows, the bar that it used, and its rows below that."""
    bar = min(bar, _most_rows(frame) / max(n_rows, 1))
    lots = np.random.default_rng([7, start]).random(frame.height)
    numbered = frame.with_columns(
        pl.Series(_ROW, np.arange(start, start + frame.height)), pl.Series(_LOT, lots)
    )
    return frame.height, bar, _below(numbered, bar, targets)


def _below(frame: pl.DataFrame, bar: float, targets: Sequence[str]) -> pl.DataFrame:
    """The rows below the bar, and for each value of a target with few values, the row nearest to it."""
    wanted = frame[_LOT] < bar
    for name in targets:
        values = frame[find_column(name, frame.columns[:-2])]
        if values.head(4 * MAX_CLASSES).n_unique() <= 2 * MAX_CLASSES >= values.n_unique():
            lots = pl.DataFrame({"lot": frame[_LOT], "value": values})
            wanted |= lots.select(pl.col("lot") == pl.col("lot").min().over("value")).to_series()
    return pl.DataFrame([_apart(column.filter(wanted)) for column in frame])


def _apart(column: pl.Series) -> pl.Series:
    """A copy that shares nothing: filtered text can keep all of the text that it came from in memory."""
    if column.dtype != pl.String:
        return column.rechunk()
    return pl.read_ipc(column.rechunk().to_frame().write_ipc(None).getvalue()).to_series()


def sample_of(X: Any, y: Any, weight: Any, group: Any, time: Any) -> tuple[Sample, list[str]]:
    """The sample for these arguments of `fit`, and the names of its targets."""
    if time is not None and not isinstance(time, str):
        raise ValueError("For a table that is not in memory, times must be the name of one of its columns.")
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    names = X.frame.columns if isinstance(X, Sample) else list(map(str, getattr(X, "columns", ())))
    beside: dict[str, Any] = {}

    def column(label: str, given: Any) -> Any:
        """The name of a column that holds what was given."""
        if given is None or isinstance(given, str):
            return given
        while label in names or label in beside:
            label += "_"
        beside[label] = given
        return label

    targets = [column(label, given) for label, given in _targets(y)]
    roles = {"weight": column("sample_weight", weight), "group": column("groups", group), "time": time}
    if not isinstance(X, Sample):
        named = hasattr(X, "columns") or bool(X.dtype.names)
        X = replace(draw_sample((dask_parts if is_dask(X) else array_parts)(X, beside), targets), named=named)
    return replace(X, **roles), targets


def _targets(y: Any) -> list[tuple[str, Any]]:
    """A label for each target, with its values or the name of its column."""
    if isinstance(y, str):
        return [(y, y)]
    if isinstance(y, list | tuple):
        if all(isinstance(name, str) for name in y) and len(set(y)) == len(y):
            return [(name, name) for name in y]
        y = np.asarray(y, object if any(isinstance(label, str) for label in y[:1]) else None)
    if len(y.shape) == 2:
        if hasattr(y, "columns"):
            return [(str(name), y[name]) for name in y.columns]
        return [(f"y{place}", y[:, place]) for place in range(y.shape[1])]
    name = None if is_dask(y) and not hasattr(y, "index") else getattr(y, "name", None)
    return [(name if isinstance(name, str) and name else "y", y)]
