"""Reading a large table a part at a time, by the same rules as a small one."""

import gzip
import io
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from mlpjet.files.tables import delimited, reading
from mlpjet.mapped import is_large

CELLS_PER_PART = 2_000_000
_GZIP_RATIO = 4
_HEAD_BYTES = 4096


@dataclass
class TableParts:
    """Gives the same frames each time it is iterated. All have the same columns, and none is empty."""

    path: Path
    encoding: str | None
    parquet_files: list[Path]  # none for CSV and TSV
    notes: list[str] = field(default_factory=list)  # complete once the last part has been read

    def __iter__(self) -> Iterator[pl.DataFrame]:
        notes: list[str] = []
        n_rows, frame = 0, pl.DataFrame()
        with reading.explaining(os.fspath(self.path)):
            for frame in self._parquet_parts() if self.parquet_files else self._delimited_parts(notes):
                if frame.height:
                    reading.check(frame, n_rows)
                    n_rows += frame.height
                    yield frame
            if not n_rows:
                reading.check(frame)
        self.notes = list(dict.fromkeys(notes))

    def _delimited_parts(self, notes: list[str]) -> Iterator[pl.DataFrame]:
        with _opened(self.path) as stream:
            # Latin-1 hands every byte on as it is, so only the line ends are touched.
            wide = stream.peek(2)[:2] in (b"\xff\xfe", b"\xfe\xff")
            encoding = self.encoding or ("utf_16" if wide else None)
            with _as_text(stream, encoding or "latin_1") as text:
                blocks = iter(lambda: text.read(delimited.BLOCK_BYTES) + text.readline(), "")
                encoded = (block.encode("utf_8" if encoding else "latin_1") for block in blocks)
                yield from delimited.read_delimited_parts(
                    (_as_utf8(block, notes) for block in encoded), notes
                )

    def _parquet_parts(self) -> Iterator[pl.DataFrame]:
        """A file at a time: to find a slice of the whole, Polars would open every file before it."""
        schema = self._scan().collect_schema()
        stored = pl.scan_parquet(self.parquet_files[0], hive_partitioning=False, glob=False).collect_schema()
        from_folders = {name: kind for name, kind in schema.items() if name not in stored}
        step = max(1, CELLS_PER_PART // len(schema))
        for file in self.parquet_files:
            scan = pl.scan_parquet(
                file, hive_partitioning=bool(from_folders), hive_schema=from_folders or None, glob=False
            ).match_to_schema(schema)
            for start in range(0, scan.select(pl.len()).collect().item(), step):
                yield scan.slice(start, step).collect()

    def _scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.parquet_files, hive_partitioning=self.path.is_dir(), glob=False)

    @property
    def size(self) -> int:
        """About how many bytes the table takes without compression."""
        if not self.parquet_files:
            return self.path.stat().st_size * (_GZIP_RATIO if _is_gzip(self.path) else 1)
        cells = self._scan().select(pl.len()).collect().item() * len(self._scan().collect_schema())
        return max(8 * cells, sum(file.stat().st_size for file in self.parquet_files))


def large_table(path: str | os.PathLike[str], *, encoding: str | None = None) -> TableParts | None:
    """The parts of a large CSV, TSV or Parquet table; None for anything that `read_table` should read."""
    given = Path(path)
    if path == "-" or not (given.is_file() or given.is_dir()):
        return None
    with reading.explaining(os.fspath(path)):
        if given.is_dir():
            parts = TableParts(given, None, reading.parquet_files(given))
        else:
            with _opened(given) as stream:
                head = stream.read(_HEAD_BYTES)
            is_parquet = reading.is_parquet(head)
            if head.startswith(reading.WORKBOOK_STARTS) or (is_parquet and _is_gzip(given)):
                return None
            if reading.is_json(head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff"), given):
                return None
            parts = TableParts(given, encoding, [given] if is_parquet else [])
        return parts if is_large(parts.size) else None


def _is_gzip(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(2) == reading.GZIP_START


def _opened(path: Path) -> io.BufferedReader | gzip.GzipFile:
    return gzip.GzipFile(path) if _is_gzip(path) else path.open("rb")


def _as_text(stream: Any, encoding: str) -> io.TextIOWrapper:
    try:
        return io.TextIOWrapper(stream, encoding)
    except LookupError:
        raise ValueError(f"there is no text encoding called {encoding!r}.") from None


def _as_utf8(block: bytes, notes: list[str]) -> bytes:
    if b"\0" in block:
        raise ValueError("it holds NUL bytes. If it is text, save it as UTF-8, or name its encoding.")
    return reading.as_utf8(block, None, notes)
