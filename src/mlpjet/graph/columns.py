"""The inputs of a table model's graph. Text is read by looking it up among the spellings listed here."""

import math
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from mlpjet.columns import (
    FIRST_LEVEL,
    UNSEEN,
    BooleanColumn,
    CategoryColumn,
    Column,
    NumberColumn,
    Schema,
    TextColumn,
    as_table,
)
from mlpjet.columns.spelling import MISSING_MARKS, TRUTHS
from mlpjet.graph.nodes import Input
from mlpjet.graph.tracing import Tracer, Value

_TRUTHS = (*TRUTHS, "0", "1")


def _variants(texts: Iterable[str]) -> Iterator[str]:
    """Ways in which other programs write the same cell. The column itself says which it accepts."""
    for text in texts:
        yield from (text, text.lower(), text.upper(), text.capitalize(), text.title())
        yield unicodedata.normalize("NFD", text)
        try:
            number = float(text)
        except ValueError:
            continue
        yield repr(number)
        if number.is_integer():
            yield from (str(int(number)), f"{text}.0")


def _table(codes: dict[str, int]) -> dict[str, Any]:
    return {"spellings": tuple(codes), "codes": np.array(list(codes.values()), np.int32)}


def _matched(text: Value, codes: dict[str, int], default: int) -> Value:
    known = {spelling: code for spelling, code in codes.items() if code != default}
    return text.then("match", (), **_table(known), default=default)


def add_input(tracer: Tracer, column: Column) -> tuple[Input, Value]:
    """The column's input, and what `Schema.read` makes of it. Free text stays text."""
    is_text = isinstance(column, BooleanColumn | CategoryColumn | TextColumn)
    given = value = tracer.add("input", [], (), "text" if is_text else "float64")
    levels: tuple[str, ...] = ()
    if isinstance(column, CategoryColumn):
        levels = column.levels
        spellings = dict.fromkeys((*sorted(MISSING_MARKS), *_variants((*levels, *_TRUTHS))))
        value = _matched(given, {each: column.read_cell(each) for each in spellings}, UNSEEN)
    elif isinstance(column, BooleanColumn):
        levels = "False", "True"
        truths = {each: int(TRUTHS.get(each.lower(), each[0])) for each in _variants(_TRUTHS)}
        value = _matched(given, truths, 2).lookup(np.array([0, 1, math.nan]))
    unit = column.unit if isinstance(column, NumberColumn) else ""
    return Input(column.name, column.kind, given.place, levels, unit), value


def word_flags(text: Value, column: TextColumn, count: int) -> Value:
    codes = {
        form: word
        for spelling, word in column.spellings.items()
        if word < count
        for form in (spelling, unicodedata.normalize("NFD", spelling))
    }
    present = _matched(text, dict.fromkeys(sorted(MISSING_MARKS), 0), 1)
    return text.then("words", (count,), **_table(codes)) * present.reshape(1)


def input_columns(schema: Schema) -> tuple[Column, ...]:
    """A model that uses no column still needs one, to count the rows."""
    return schema.used or (TextColumn(schema.names[0]),)


def column_arrays(schema: Schema, table: Any) -> dict[str, np.ndarray]:
    """Each used column of a table, read as `predict` reads it and written in the graph's form."""
    if not schema.used:
        return {schema.names[0]: np.full(as_table(table).n_rows, "", object)}
    return {
        column.name: _written(column, values)
        for column, values in zip(schema.used, schema.read_each(table), strict=True)
    }


def _written(column: Column, values: Any) -> np.ndarray:
    if isinstance(column, BooleanColumn):
        return np.array(["False", "True", ""], object)[np.nan_to_num(values, nan=2).astype(np.intp)]
    if isinstance(column, CategoryColumn):
        texts = np.array([""] * FIRST_LEVEL + list(column.levels), object)
        texts[UNSEEN] = "(other)"
        while column.read_cell(texts[UNSEEN]) != UNSEEN:
            texts[UNSEEN] += "*"
        return texts[values]
    if isinstance(column, TextColumn):
        words = np.array(column.words, object)[values.ids]
        joined = (" ".join(words[start:end]) for start, end in pairwise(values.starts))
        # A word such as "null" would be a missing cell if it stood alone.
        return np.array([f"{text}." if text and text in MISSING_MARKS else text for text in joined], object)
    return values
