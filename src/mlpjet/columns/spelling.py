"""What a single cell says, whatever Python type holds it."""

import datetime as dt
import re
import unicodedata
from collections import Counter
from decimal import Decimal

import numpy as np

from mlpjet.columns.limits import MAX_CELL_CHARACTERS

# These are missing in every column. They include all that pandas reads as missing, so that a file
# means the same whoever read it.
MISSING_MARKS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "<NA>", "NULL", "null", "None", "NaN", "nan", "-NaN", "-nan", "NaT", "\\N"}
    | {"#N/A", "#N/A N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
    | {"1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
)
# These could be a category's level, so they are missing only among numbers, dates and booleans.
_GAPS = re.compile(r"[-\u2010-\u2015\u2212.?*_#]+|n[./]?[ad]\.?|nan|null|none|nil|missing|unknown", re.I)

TRUTH_PAIRS = (
    ("false", "true"),
    ("no", "yes"),
    ("f", "t"),
    ("n", "y"),
    ("falsch", "wahr"),
    ("faux", "vrai"),
    ("falso", "verdadero"),
)
TRUTHS = {word: float(truth) for pair in TRUTH_PAIRS for truth, word in enumerate(pair)}

_LOOKALIKES = {
    **dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f")),  # invisible
    **dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f\u3000"), " "),
    **{0xFEE0 + code: chr(code) for code in range(0x21, 0x7F)},  # full-width forms
}
_WORDS = re.compile(r"[^\W\d_]{3}[^\d_]*|no\.?", re.I)
_ZERO_FRACTION = re.compile(r"-?(0|[1-9][0-9]*)\.0+")


def text_of(cell: object) -> str:
    """A cell as trimmed text, as a CSV file would hold it; empty for None, NaN and their like."""
    if isinstance(cell, str):
        if len(cell) > MAX_CELL_CHARACTERS:
            raise ValueError(f"has {len(cell):,} characters, and a cell may have {MAX_CELL_CHARACTERS:,}")
        return (
            cell.strip()
            if cell.isascii()
            else unicodedata.normalize("NFC", cell).translate(_LOOKALIKES).strip()
        )
    if isinstance(cell, float | np.floating | Decimal):
        if cell != cell:
            return ""
        return str(int(cell)) if float(cell).is_integer() and abs(float(cell)) < 1e22 else str(cell)
    if isinstance(cell, np.timedelta64 | np.datetime64):
        cell = cell.astype(f"{cell.dtype.kind}8[us]").item()
    if isinstance(cell, int | np.integer | np.bool_):
        return str(cell)
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(cell, dt.timedelta):
        return text_of(cell.total_seconds())
    if isinstance(cell, dt.date | dt.time):
        return cell.isoformat().removesuffix("T00:00:00")
    if isinstance(cell, bytes):
        return text_of(cell.decode(errors="backslashreplace"))
    if isinstance(cell, dict | list | tuple | set | complex) or bool(getattr(cell, "ndim", 0)):
        raise TypeError(f"is a {type(cell).__name__}, but each argument must be a string or a real number")
    return text_of(str(cell))


def is_gap(text: str) -> bool:
    """Whether text among numbers, dates or booleans stands for a missing value."""
    return text in MISSING_MARKS or _GAPS.fullmatch(text) is not None


def folded(level: str) -> str:
    """A level without the differences that typing brings: case, doubled spaces and a final full stop."""
    return " ".join(level.casefold().split()).removesuffix(".")


def main_spellings(rows: Counter[str]) -> dict[str, str]:
    """Each level's commonest spelling: Rome for ROME. Case may matter in codes, so only words merge."""
    commonest: dict[str, str] = {}
    return {
        level: commonest.setdefault(folded(level), level) if _WORDS.fullmatch(level) else level
        for level in sorted(rows, key=lambda level: (-rows[level], level))
    }


def level_of(cell: object) -> str | None:
    """A cell as a category's level: 1, 1.0, "1" and "1.0" are one level. None if it is missing."""
    text = text_of(cell)
    if text in MISSING_MARKS:
        return None
    if text[-1] == "0" and _ZERO_FRACTION.fullmatch(text):
        return text.partition(".")[0]
    return text.capitalize() if text in ("true", "TRUE", "false", "FALSE") else text
