"""A table's encoding as nodes. Numbers stay in float64 until they have been through their curves."""

from collections.abc import Iterator, Sequence
from functools import singledispatch
from typing import Any

import numpy as np

from mlpjet.columns import FIRST_LEVEL, UNSEEN
from mlpjet.encoding import Curve, Encoding, Feature, Lookup, PairLookup, WordFlags
from mlpjet.graph.columns import word_flags
from mlpjet.graph.tracing import Value, concatenate

_PERIOD_NAMES = {1: "time of day", 7: "day of the week", 365: "time of year"}


def _search(x: Value, knots: Sequence[np.ndarray]) -> Value:
    starts = np.cumsum([0, *map(len, knots)], dtype=np.int32)
    return x.then("search", x.shape, knots=np.concatenate(knots, dtype=np.float64), starts=starts)


def _curves(curves: Sequence[Curve], values: Sequence[Value]) -> Value:
    """Many curves at once, so that the number of nodes does not grow with the table's width."""

    def phase(curve: Curve) -> Value:
        x: Any = values[curve.column]
        return x - curve.period * np.floor(x / curve.period) if curve.period else x

    x: Any = concatenate(list(map(phase, curves)))
    knots = [each.knots for each in curves]
    inside: Any = np.clip(x, np.array([own[0] for own in knots]), np.array([own[-1] for own in knots]))
    piece = _search(inside, [own[1:] for own in knots]) + np.cumsum([0, *map(len, knots[:-1])])
    slopes = [np.append(np.diff(each.values) / np.diff(each.knots), 0) for each in curves]
    start, low, slope = (
        piece.lookup(np.concatenate(parts)) for parts in (knots, [each.values for each in curves], slopes)
    )
    y: Any = np.where(
        np.isnan(x), np.array([each.missing for each in curves]), low + slope * (inside - start)
    )
    return y.cast("float32")


@singledispatch
def _encode(feature: Feature, values: Sequence[Any], columns: Sequence[Any]) -> Value:
    raise TypeError(f"The feature {type(feature).__name__} has no portable form.")


@_encode.register
def _lookup(feature: Lookup, values: Sequence[Any], columns: Sequence[Any]) -> Value:
    return values[feature.column].cast("float32").lookup(feature.table)


@_encode.register
def _pair_lookup(feature: PairLookup, values: Sequence[Any], columns: Sequence[Any]) -> Value:
    key = (values[feature.column] * feature.stride + values[feature.other]).reshape(1)
    reached: Any = _search(key, [feature.keys])
    row = reached * np.equal(reached.lookup(np.append(-1, feature.keys)), key)
    return row.cast("float32").lookup(np.roll(feature.table, 1, axis=0))  # the row for no key comes first


@_encode.register
def _word_flags(feature: WordFlags, values: Sequence[Any], columns: Sequence[Any]) -> Value:
    return word_flags(values[feature.column], columns[feature.column], feature.count).cast("float32")


def encode(encoding: Encoding, values: Sequence[Value], columns: Sequence[Any]) -> Value:
    """The networks' input, from the `values` of the used `columns`."""
    parts: list[Value] = []
    order: list[int] = []
    similar: dict[int, dict[int, Curve]] = {}  # a search takes as long as its longest curve needs
    for feature, span in zip(encoding.features, encoding.spans, strict=True):
        if isinstance(feature, Curve):
            similar.setdefault(len(feature.knots).bit_length() // 4, {})[span.start] = feature
        else:
            parts.append(_encode(feature, values, columns))
            order += range(span.start, span.stop)
    for curves in similar.values():
        parts.append(_curves(list(curves.values()), values))
        order += curves
    return concatenate(parts).take(np.argsort(order))


def feature_names(encoding: Encoding, columns: Sequence[Any]) -> Iterator[str]:
    """A name for each of the networks' inputs."""
    first_coded, shaped = len(encoding.features) - len(encoding.levels), set()
    for place, feature in enumerate(encoding.features):
        column = columns[feature.column]
        if isinstance(feature, WordFlags):
            yield from (f"{column.name} has {word}" for word in column.words[: feature.count])
        elif isinstance(feature, Lookup) and place < first_coded:
            yield from _lookup_names(feature.table, column)
        elif isinstance(feature, PairLookup):
            yield f"{column.name} and {columns[feature.other].name}: mean target"
        elif isinstance(feature, Curve) and feature.period:
            yield f"{column.name}: {_PERIOD_NAMES.get(round(feature.period), 'phase')}"
        elif isinstance(feature, Curve) and len(feature.knots) == 1:
            yield f"{column.name} is missing"
        else:
            yield f"{column.name}: mean target" if feature.column in shaped else column.name
            shaped.add(feature.column)


def _lookup_names(table: np.ndarray, column: Any) -> Iterator[str]:
    for number, values in enumerate(table.T, 1):
        if np.isin(values, (-1, 0, 1)).all() and (values == 1).sum() == 1:
            level = values.argmax() - FIRST_LEVEL
            yield f"{column.name} = {column.levels[level]}" if level >= 0 else f"{column.name} is missing"
        elif values[UNSEEN] == values.min() < -1e-6:  # a new level is rarest; its mean is 0 but for rounding
            yield f"{column.name}: how common"
        else:
            yield f"{column.name}: mean target" + (f" {number}" if table.shape[1] > 1 else "")
