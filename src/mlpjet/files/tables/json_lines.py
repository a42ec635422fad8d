"""JSON Lines, or one JSON array of objects."""

import json
import re
from typing import Any

import polars as pl

from mlpjet.columns.limits import check_width
from mlpjet.columns.spelling import text_of


def read_json_lines(data: bytes) -> pl.DataFrame:
    """Polars reads flat, valid lines. The json module reads the rest, and can name a bad line."""
    if re.match(rb"\s*\[\s*\{", data):
        return _frame(_load(data, 1))
    if _is_narrow(data):
        try:
            frame = pl.read_ndjson(data, infer_schema_length=None)
            if not any(dtype.is_nested() for dtype in frame.dtypes):
                return frame
        except pl.exceptions.PolarsError:
            pass
    records = []
    for number, line in enumerate(data.split(b"\n"), 1):
        if line.strip():
            records.append(_load(line, number))
            if not isinstance(records[-1], dict):
                raise ValueError(f'line {number} must be a JSON object, such as {{"size": 3}}.')
    return _frame(records)


def _is_narrow(data: bytes) -> bool:
    """Whether the keys repeat from line to line; if not, the table is too wide to build before checking."""
    keys = re.findall(rb'"([^"\n]{0,200})"\s*:', data[: 2**16])
    return 2 * len(set(keys)) <= len(keys)


def _load(text: bytes, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {first_line + error.lineno - 1} is not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise ValueError(f"line {first_line} is nested too deeply.") from None


def _frame(records: list[Any]) -> pl.DataFrame:
    if not all(isinstance(record, dict) for record in records):
        raise ValueError("each item of a JSON array must be an object.")
    flat = [_flattened(record) for record in records]
    names = list({name: None for record in flat for name in record})
    check_width(len(names))
    return pl.DataFrame({name: _column([record.get(name) for record in flat]) for name in names})


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """{"a": {"b": 1}} gives the column a.b, and a list gives its items as text."""
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update(_flattened(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = " ".join(map(str, value)) if isinstance(value, list) else value
    return flat


def _column(values: list[Any]) -> pl.Series:
    types = set(map(type, values)) - {type(None)}
    if types in ({bool}, {float}, {int, float}, {int}):
        return pl.Series(values, dtype=pl.Float64 if float in types else None, strict=False)
    return pl.Series([text_of(value) or None for value in values], dtype=pl.String)
