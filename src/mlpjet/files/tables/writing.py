"""Writing a table of predictions."""

import gzip
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from mlpjet.columns.messages import listed
from mlpjet.columns.numbers import parse_number
from mlpjet.columns.spelling import text_of
from mlpjet.files.atomic import replacing

_FORMULA = r"^[\s]*[-+=@][\s\S]*[^-+\s]|^[\t\r]"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def write_table(
    columns: Mapping[str, Any] | pl.DataFrame, path: str | os.PathLike[str] | None = None
) -> None:
    """Write CSV; or TSV, JSON Lines or Parquet if the extension says so. None or "-" is standard output."""
    write_parts([columns if isinstance(columns, pl.DataFrame) else _frame(columns)], path)


def write_parts(frames: Iterable[pl.DataFrame], path: str | os.PathLike[str] | None = None) -> None:
    """As `write_table`, for frames with the same columns, which are taken one at a time."""
    frames = _alike(frames)
    if path is None or path == "-":
        for place, frame in enumerate(frames):
            _print(_inert(frame), header=not place)
        return
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix in (".xlsx", ".xls", ".ods"):
        raise ValueError(
            f"Cannot write {os.fspath(path)}: use .csv, which spreadsheets open, .tsv, .jsonl or .parquet."
        )
    with replacing(path) as stream:
        if name.endswith(".gz"):
            with gzip.GzipFile(filename="", fileobj=stream, mode="wb", compresslevel=3, mtime=0) as packed:
                _write(frames, suffix, packed)
        else:
            _write(frames, suffix, stream)


def _alike(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    names = None
    for frame in frames:
        if frame.columns != (names := names or frame.columns):
            raise ValueError(
                f"One table cannot have the columns {listed(names)} and {listed(frame.columns)}."
            )
        yield frame


def _frame(columns: Mapping[str, Any]) -> pl.DataFrame:
    lengths = {len(values) for values in columns.values()}
    if len(lengths) > 1:
        raise ValueError(f"Columns must be equally long; got lengths {sorted(lengths)}.")
    return pl.DataFrame({name: _series(values) for name, values in columns.items()})


def _series(values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    array = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if array.dtype != object:
        return pl.Series(array, nan_to_null=True)
    cells = array.tolist()
    if len(set(map(type, cells)) - {type(None)}) == 1:
        return pl.Series(cells, nan_to_null=True)
    return pl.Series([text_of(cell) or None for cell in cells], dtype=pl.String)


def _write(frames: Iterable[pl.DataFrame], suffix: str, stream: Any) -> None:
    if suffix in (".parquet", ".pq", ".parq"):
        _write_parquet(iter(frames), stream)
    elif suffix in (".jsonl", ".ndjson"):
        for frame in frames:
            frame.write_ndjson(stream)
    elif suffix == ".json":
        stream.write(b"[")
        for place, frame in enumerate(frame for frame in frames if frame.height):
            stream.write(b"," * bool(place) + frame.write_json()[1:-1].encode())
        stream.write(b"]")
    else:
        separator = "\t" if suffix in (".tsv", ".tab") else ","
        for place, frame in enumerate(frames):
            _inert(frame).write_csv(stream, separator=separator, include_header=not place)


def _write_parquet(frames: Iterator[pl.DataFrame], stream: Any) -> None:
    """Polars cannot append to a Parquet file, but joins files without loading them."""
    first, second = next(frames), next(frames, None)
    if second is None:
        first.write_parquet(stream)
        return
    with tempfile.TemporaryDirectory() as folder:
        scans = []
        for place, frame in enumerate(chain([first, second], frames)):
            frame.write_parquet(file := Path(folder, f"{place}.parquet"), compression="lz4")
            scans.append(pl.scan_parquet(file, glob=False))
        pl.concat(scans, how="vertical_relaxed", parallel=False).sink_parquet(stream)


def _print(frame: pl.DataFrame, header: bool) -> None:
    for start in range(0, max(frame.height, 1), 100_000):
        text = frame.slice(start, 100_000).write_csv(include_header=header and start == 0)
        if sys.stdout.isatty():  # a label must not steer the terminal
            text = pl.Series([text]).str.replace_all(_CONTROL, "\ufffd").item()
        if hasattr(sys.stdout, "buffer") and not sys.stdout.isatty():
            sys.stdout.flush()
            sys.stdout.buffer.write(text.encode())  # UTF-8, as in a file, whatever the locale
        else:
            sys.stdout.write(text)
    sys.stdout.flush()


def _inert(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with an apostrophe before any text that a spreadsheet would run as a formula."""
    columns = []
    for name, column in zip(
        _as_text(pl.Series(frame.columns, dtype=pl.String)), frame.iter_columns(), strict=True
    ):
        if column.dtype.is_nested() or column.dtype in (pl.Duration, pl.Binary):
            column = pl.Series(
                [None if cell is None else str(cell) for cell in column.to_list()], dtype=pl.String
            )
        is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum)
        columns.append((_as_text(column.cast(pl.String)) if is_text else column).alias(name))
    return pl.DataFrame(columns)


def _as_text(cells: pl.Series) -> pl.Series:
    suspects = cells.filter(cells.str.contains(_FORMULA) & cells.cast(pl.Float64, strict=False).is_null())
    formulas = [text for text in suspects.unique() if parse_number(text.strip(), ".") is None]
    return cells.replace(formulas, ["'" + text for text in formulas]) if formulas else cells
