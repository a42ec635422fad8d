"""Opening a table file and handing it to the reader of its format."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from charset_normalizer import CharsetMatch, from_bytes

from mlpjet.columns.limits import MAX_CELL_CHARACTERS, check_width
from mlpjet.columns.messages import quoted
from mlpjet.files.tables.delimited import read_delimited
from mlpjet.files.tables.json_lines import read_json_lines
from mlpjet.files.tables.workbook import read_workbook

MAX_FILE_BYTES = 4 * 2**30
# A few accents cannot tell one Latin code page from another, so any but the Western one must be named.
_NARROW_ENCODINGS = [
    "utf_8",
    "cp1252",
    "cp1251",
    "cp1253",
    "cp1255",
    "cp1256",
    "cp932",
    "gb18030",
    "cp949",
    "cp950",
]
_MOST_WESTERN_CHAOS = 0.6  # other alphabets look worse than this when they are read as Western
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_8"]  # for text with NUL bytes
GZIP_START = b"\x1f\x8b"
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"')


@dataclass(frozen=True)
class TableFile:
    frame: pl.DataFrame  # text cells, for CSV and TSV
    notes: tuple[str, ...]  # what was skipped or renamed, to tell the user


def read_table(
    path: str | os.PathLike[str], *, encoding: str | None = None, sheet: str | None = None
) -> TableFile:
    """Read CSV, TSV, JSON Lines, xlsx or Parquet, told apart by content. "-" is standard input."""
    label = "standard input" if path == "-" else os.fspath(path)
    notes: list[str] = []
    with explaining(label):
        frame = _read(path, encoding, sheet, notes)
        check(frame)
    return TableFile(frame, tuple(notes))


@contextmanager
def explaining(label: str) -> Iterator[None]:
    """Turn a fault in a file into one line that names it."""
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise ValueError(f"Cannot read {label}: the gzip file is damaged or cut short.") from None
    except (ValueError, pl.exceptions.PolarsError) as error:
        raise ValueError(f"Cannot read {label}: {str(error).splitlines()[0]}") from None


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") and b"\0" in data


def is_json(data: bytes, path: Path) -> bool:
    return bool(_JSON_START.match(data)) or path.suffix.lower() in (".jsonl", ".ndjson")


def _read(
    path: str | os.PathLike[str], encoding: str | None, sheet: str | None, notes: list[str]
) -> pl.DataFrame:
    is_folder = path != "-" and Path(path).is_dir()
    data = b"" if is_folder else _content(path)
    is_workbook = data.startswith(WORKBOOK_STARTS)
    if sheet is not None and not is_workbook:
        raise ValueError(f"it is not a workbook, so it has no sheet {quoted(sheet)}.")
    if encoding and (is_folder or is_workbook or is_parquet(data)):
        raise ValueError(f"it is not a text file, so the encoding {quoted(encoding)} does not apply.")
    if is_folder:
        return pl.read_parquet(parquet_files(Path(path)), hive_partitioning=True, glob=False)
    if is_parquet(data):
        return pl.read_parquet(data)
    if is_workbook:
        return read_workbook(data, sheet, notes)
    data = as_utf8(data, encoding, notes)
    if not data or data.isspace():
        raise ValueError("the file is empty.")
    if is_json(data, Path(path)):
        return read_json_lines(data)
    return read_delimited(data, notes)


def _content(path: str | os.PathLike[str]) -> bytes:
    if path == "-":
        data = _bounded(sys.stdin.buffer)  # type: ignore[arg-type]
    elif not Path(path).exists():
        raise FileNotFoundError(f"Cannot read {os.fspath(path)}: there is no such file.")
    else:
        _check_size(Path(path).stat().st_size)
        with Path(path).open("rb") as stream:
            data = stream.read() if Path(path).is_file() else _bounded(stream)
    return _bounded(gzip.GzipFile(fileobj=io.BytesIO(data))) if data.startswith(GZIP_START) else data


def _bounded(stream: io.BufferedIOBase) -> bytes:
    content = io.BytesIO()
    while block := stream.read(2**24):
        content.write(block)
        _check_size(content.tell())
    return content.getvalue()


def _check_size(n_bytes: int) -> None:
    if n_bytes > MAX_FILE_BYTES:
        raise ValueError(
            f"a file that is read whole may hold at most {MAX_FILE_BYTES:,} bytes."
            " To train or predict, give a CSV or Parquet file by its name."
        )


def as_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    """The text as UTF-8 with plain line ends and no byte-order mark."""
    if encoding or not data.isascii() or b"\0" in data:
        likely = _WIDE_ENCODINGS if b"\0" in data else _NARROW_ENCODINGS
        matches = from_bytes(
            data,
            cp_isolation=[encoding] if encoding else likely,
            threshold=100,
            preemptive_behaviour=False,
        )
        match = max(matches, key=lambda match: _preference(match, likely[0]), default=None)
        if match is not None and "\0" in str(match):
            line = str(match).count("\n", 0, str(match).index("\0")) + 1
            raise ValueError(f"it is not xlsx, Parquet or plain text: line {line} holds a NUL byte.")
        if match is None:
            expected = encoding or "UTF-8, UTF-16 or a Windows code page"
            raise ValueError(
                f"it is not xlsx, Parquet, or text in {expected}. Save it as UTF-8, or name its encoding."
            )
        if not encoding and not match.encoding.startswith("utf"):
            name = "cp1252" if "cp1252" in match.could_be_from_charset else match.encoding
            notes.append(
                f"Read the text as {name}. If letters look wrong, name its encoding or save it as UTF-8."
            )
        data = str(match).lstrip("\ufeff").encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removesuffix(b"\x1a")  # the end-of-file mark of DOS


def _preference(match: CharsetMatch, first: str) -> tuple[bool, bool, float]:
    """Text is hardly ever valid UTF-8 by chance, and £5 is Western although it is valid Japanese too."""
    is_western = "cp1252" in match.could_be_from_charset and match.chaos < _MOST_WESTERN_CHAOS
    return match.encoding == first, is_western, match.coherence


def parquet_files(folder: Path) -> list[Path]:
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.suffix in (".parquet", ".pq", ".parq")
        and file.is_file()
        and not any(part.startswith((".", "_")) for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise ValueError("it is a folder with no Parquet files in it.")
    return files


def check(frame: pl.DataFrame, rows_before: int = 0) -> None:
    check_width(frame.width)
    if frame.is_empty():
        raise ValueError("it has column names but no rows." if frame.width else "the file is empty.")
    longest = frame.select(pl.col(pl.String).str.len_bytes().max().fill_null(0))
    for n_bytes in longest.iter_columns():
        if n_bytes.item() > MAX_CELL_CHARACTERS:
            column = frame.get_column(n_bytes.name)
            too_long = (column.str.len_chars() > MAX_CELL_CHARACTERS).arg_true()
            if len(too_long):
                raise ValueError(
                    f"a cell may have at most {MAX_CELL_CHARACTERS:,} characters; "
                    f"column {quoted(column.name)} has a longer one in row {rows_before + too_long[0] + 1:,}."
                )
