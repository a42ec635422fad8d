"""Words among the numbers or dates of a large table, too rare to have shown in the rows that typed it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from mlpjet.columns.cells import Cells
from mlpjet.columns.inference import MOST_STRAYS, stray_note
from mlpjet.columns.kinds import Column, DateColumn, NumberColumn
from mlpjet.columns.schema import warn_of


class Strays(dict[str, Counter[str]]):
    """By column: the number of rows that hold each such word."""

    @classmethod
    def joined(cls, several: Iterable["Strays"]) -> "Strays":
        total = cls()
        for strays in several:
            for name, words in strays.items():
                total.setdefault(name, Counter()).update(words)
        return total

    def read(self, column: Column, cells: Cells) -> Any:
        """As `column.read`, but a few stray words are counted and read as missing."""
        try:
            return column.read(cells)
        except ValueError:
            if not isinstance(column, NumberColumn | DateColumn):
                raise
            words: Counter[str] = Counter()
            for text, count in zip(cells.texts, cells.counts.tolist(), strict=True):
                if not _reads(column, text):
                    words[text] += count
            if len(words) > MOST_STRAYS:
                raise
        self[column.name] = words
        return replace(column, gaps=(*column.gaps, *words)).read(cells)

    def mended(self, column: Column) -> Column:
        """The column as it would be had it been typed from all rows. This warns of its strays."""
        words = self.get(column.name)
        if not words or not isinstance(column, NumberColumn | DateColumn):
            return column
        gaps = tuple(sorted({*column.gaps, *words}))
        mended = replace(column, gaps=gaps, note=stray_note(words, f"{column.kind}s"))
        warn_of(mended)
        return mended


def _reads(column: Column, text: str) -> bool:
    try:
        column.read_cell(text)
    except ValueError:
        return False
    return True
