"""What is typical of each column, for pages and reports that have no data at hand."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpjet.columns import FIRST_LEVEL, CategoryColumn, Column, TextColumn

_MOST_LEVELS = 30


@dataclass(frozen=True)
class ColumnSummary:
    """Numbers, booleans and dates are given as `Schema.read` gives them; None means that none was seen."""

    name: str
    kind: str
    typical: float | str | None  # the median, the commonest level, or "" for text
    low: float | None = None  # the 1st percentile
    high: float | None = None  # the 99th
    whole: bool = False  # whether all values were whole numbers
    common: tuple[str, ...] = ()  # the commonest levels or words, commonest first
    missing: float = 0.0  # the share of rows


def summarize(column: Column, values: Any) -> ColumnSummary:
    name, kind = column.name, column.kind
    if isinstance(column, TextColumn):
        return ColumnSummary(name, kind, "", common=column.words[:_MOST_LEVELS])
    if isinstance(column, CategoryColumn):
        counts = np.bincount(values, minlength=FIRST_LEVEL)[FIRST_LEVEL:]
        common = tuple(column.levels[at] for at in np.argsort(-counts, kind="stable")[:_MOST_LEVELS])
        missing = float(1 - counts.sum() / len(values))
        return ColumnSummary(name, kind, common[0] if common else None, common=common, missing=missing)
    known = np.sort(values[np.isfinite(values)])
    if not len(known):
        return ColumnSummary(name, kind, None, missing=1.0)
    low, typical, high = known[[len(known) // 100, len(known) // 2, -1 - len(known) // 100]].tolist()
    if low == high:
        low, high = known[[0, -1]].tolist()
    whole = bool((known == np.floor(known)).all())
    return ColumnSummary(name, kind, typical, low, high, whole, missing=1 - len(known) / len(values))
