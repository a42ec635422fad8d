"""Naming users' columns and cells in messages."""

import difflib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from mlpjet.columns.spelling import text_of


class ColumnWarning(UserWarning):
    """A column could be read in more than one way, or some of its cells could not be read."""


class _RenumberedError(ValueError):
    """Names a row by its place in the whole table."""


@contextmanager
def renumbering(rows: Any) -> Iterator[None]:
    """While only these rows of a table are read, errors still name a row by its place in the whole."""
    try:
        yield
    except ValueError as error:
        found = re.search(r"(?:', | in |but )row (\d(?:,?\d)*)", str(error))
        row = int(found[1].replace(",", "")) - 1 if found else len(rows)
        if not found or row >= len(rows) or isinstance(error, _RenumberedError):
            raise
        before, after = found.string[: found.start(1)], found.string[found.end(1) :]
        raise _RenumberedError(f"{before}{rows[row] + 1:,}{after}") from None


def quoted(value: object) -> str:
    """A value cut to a readable length, with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(values: Sequence[object], most: int = 8) -> str:
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quoted, values[:most])) + rest


def nearest_name(name: str, names: Sequence[str]) -> str | None:
    """The one of `names` that `name` is most likely a misspelling of, if any is close."""
    folded = {known.casefold(): known for known in names}
    close = difflib.get_close_matches(name.casefold(), folded, n=1)
    return folded[close[0]] if close else None


def find_column(name: object, names: Sequence[str]) -> str:
    """Return `name` as `names` spells it, or raise a ValueError that suggests the nearest column."""
    wanted = text_of(str(name))
    if wanted in names:
        return wanted
    nearest = nearest_name(wanted, names)
    hint = f"The columns are {listed(names, 20)}." if nearest is None else f"Did you mean {quoted(nearest)}?"
    raise ValueError(f"There is no column named {quoted(wanted)}. {hint}")
