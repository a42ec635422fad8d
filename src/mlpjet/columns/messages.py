"""Naming users' columns and cells in messages."""

import difflib
from collections.abc import Sequence

from mlpjet.columns.spelling import text_of


class ColumnWarning(UserWarning):
    """A column could be read in more than one way, or some of its cells could not be read."""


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
