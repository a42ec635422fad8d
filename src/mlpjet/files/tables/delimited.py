"""CSV and TSV, parsed a block at a time.

Polars parses a block in which every line is regular. It pads short rows and cannot name a line, so any
other block goes to the csv module.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import polars as pl

from mlpjet.columns.limits import MAX_CELL_CHARACTERS, check_width
from mlpjet.columns.messages import quoted
from mlpjet.columns.numbers import parse_number
from mlpjet.columns.spelling import is_gap
from mlpjet.files.tables.header import HEAD_ROWS, Layout, find_layout, is_blank
from mlpjet.files.tables.tidying import note_skipped, tidy, tidy_parts

BLOCK_BYTES = 2**23
_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"
_SEPARATOR_LINE = re.compile(rb'"?sep=([\t -~])"?[,;\t ]*\n', re.I)
_QUOTED = re.compile(r'(?<![^\t;,| \n])"[^"]*(?:""[^"]*)*"')


def read_delimited(data: bytes, notes: list[str]) -> pl.DataFrame:
    parser, layout = _below_header(data, notes)
    frame = pl.concat([_frame([], len(layout.names)), *parser.batches(layout)], rechunk=False)
    note_skipped(parser.skipped, notes)
    return tidy(frame, layout, notes)


def read_delimited_parts(blocks: Iterator[bytes], notes: list[str]) -> Iterator[pl.DataFrame]:
    """The same rows from text that comes in blocks of whole lines, each of `BLOCK_BYTES` or a little more."""
    parser, layout = _below_header(b"".join(islice(blocks, 2)), notes)

    def batches() -> Iterator[pl.DataFrame]:
        for block in blocks:
            waiting = parser.stream.read() + block
            parser.stream = io.BytesIO(waiting)
            while len(waiting) - parser.stream.tell() > 2 * BLOCK_BYTES:  # a quoted cell may run on
                yield next(parser.batches(layout))
        yield pl.concat([_frame([], len(layout.names)), *parser.batches(layout)], rechunk=False)
        note_skipped(parser.skipped, notes)

    return tidy_parts(batches(), layout, notes)


def _below_header(data: bytes, notes: list[str]) -> tuple["_Parser", Layout]:
    declared = _SEPARATOR_LINE.match(data)
    stream = io.BytesIO(data)
    start = stream.seek(declared.end() if declared else 0)
    separator = declared[1].decode() if declared else _separator(stream)
    stream.seek(start)
    parser = _Parser(stream, separator, lines_read=1 if declared else 0)
    rows, ends = [], [(start, parser.lines_read)]
    for row in islice(parser.records(), HEAD_ROWS):
        check_width(len(row))
        rows.append(row)
        ends.append((stream.tell(), parser.lines_read))
    layout = find_layout(rows, notes)
    offset, parser.lines_read = ends[layout.first_row]
    stream.seek(offset)
    return parser, layout


def _separator(stream: io.BytesIO) -> str:
    lines = _table_lines(b"".join(islice(stream, HEAD_ROWS)).decode())
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    return sniffer.sniff("\n".join(lines), _SEPARATORS).delimiter if lines else _NO_SEPARATOR


def _table_lines(head: str) -> list[str]:
    """The separators of the lines that are the table, not its title or notes. Empty for one column."""
    lines = [line for line in _QUOTED.sub("x", head).split("\n") if line.strip(' "')]
    shapes = Counter((mark, line.count(mark)) for mark in _SEPARATORS for line in lines if mark in line)
    if not shapes:
        return []
    (mark, count), _ = shapes.most_common(1)[0]
    first = next(place for place, line in enumerate(lines) if line.count(mark) == count)
    if first and 2 * sum(mark in line for line in lines[first:]) <= max(len(lines) - first, 2):
        return []
    lone_numbers = (
        is_gap(line) or parse_number(line, ",") is not None for line in map(str.strip, lines[first:])
    )
    if mark == "," and mark not in lines[0] and all(lone_numbers):  # one column of 12,5 or 1,234
        return []
    table = [line for line in lines if line.count(mark) == count]
    return [re.sub(f"[^{_SEPARATORS}]+", "x", line) for line in table[:10]]


def _frame(rows: list[list[str]], width: int) -> pl.DataFrame:
    columns = zip(*rows, strict=True) if rows else [()] * width
    return pl.DataFrame(
        [pl.Series(str(at), [cell or None for cell in cells], pl.String) for at, cells in enumerate(columns)]
    )


class _Parser:
    def __init__(self, stream: io.BytesIO, separator: str, lines_read: int) -> None:
        self.stream, self.separator, self.lines_read = stream, separator, lines_read
        self.line = 0  # where the latest record starts
        self.skipped: Counter[str] = Counter()
        self._stray: ValueError | None = None  # a lone cell: a footnote, unless rows follow it

    def records(self) -> Iterator[list[str]]:
        before = self.lines_read
        lines = map(bytes.decode, iter(self.stream.readline, b""))
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                self.line, self.lines_read = self.lines_read + 1, before + reader.line_num
                yield row
        except csv.Error as error:
            problem = 'has a misplaced or unclosed quote ("). Inside a quoted cell, write each quote twice'
            if "field limit" in str(error):
                problem = f"has an unclosed quote, or a cell of more than {MAX_CELL_CHARACTERS:,} characters"
            raise ValueError(f"line {self.lines_read + 1} {problem}.") from None

    def batches(self, layout: Layout) -> Iterator[pl.DataFrame]:
        """The rows below the header, in order."""
        while block := self.stream.read(BLOCK_BYTES) + self.stream.readline():
            frame = None if self._stray else self._regular(block, len(layout.names))
            if frame is None:
                end = self.stream.tell()
                self.stream.seek(end - len(block))
                frame = self._careful(end, layout)
            else:
                self.lines_read += block.count(b"\n")
            yield frame

    def _regular(self, block: bytes, width: int) -> pl.DataFrame | None:
        has_quotes = b'"' in block
        block = block if block.endswith(b"\n") else block + b"\n"  # or Polars forgives a last extra field
        if has_quotes and (block.count(b'"') % 2 or f'{self.separator} "'.encode() in block):
            return None
        schema = {str(place): pl.String for place in range(width)}
        try:
            frame = pl.read_csv(
                block, has_header=False, separator=self.separator, schema=schema, null_values=""
            )
        except pl.exceptions.PolarsError:
            return None
        if frame.to_series(width - 1).has_nulls():  # empty cells, or rows that Polars padded
            n_separators = block.count(self.separator.encode())
            if has_quotes:
                inside = pl.all().str.count_matches(self.separator, literal=True).sum()
                n_separators -= sum(frame.select(inside).row(0))
            if n_separators != frame.height * (width - 1):
                return None
        return frame

    def _careful(self, end: int, layout: Layout) -> pl.DataFrame:
        width, rows = len(layout.names), []
        for row in self.records():
            if len(row) == width and not self._stray:
                rows.append(row)
            elif is_blank(row):
                rows.append([""] * width)
            elif len(row) < width and re.match(r"#(\s|#|$)", row[0]):
                self.skipped["comment line(s)"] += 1
            else:
                self._skip_footnote(row, width, after_blank=bool(rows) and is_blank(rows[-1]))
            if self.stream.tell() >= end:
                break
        return _frame(rows, width)

    def _skip_footnote(self, row: list[str], width: int, after_blank: bool) -> None:
        ragged = self._stray or ValueError(
            f"line {self.line} has {len(row)} field(s) where the header has {width}: "
            f"{quoted(self.separator.join(row))}. Add or remove a separator, "
            "or put quotes around a cell that holds one."
        )
        is_prose = re.search(r"[^\W\d]\W* .*\w", row[0]) is not None
        if len(row) >= width or not (self._stray or (is_prose and (after_blank or len(row) == 1))):
            raise ragged
        self._stray = ragged
        self.skipped["line(s) of notes below the table"] += 1
