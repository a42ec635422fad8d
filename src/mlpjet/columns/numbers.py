"""Numbers as people and spreadsheets write them.

Most spellings can mean only one number. The decimal mark of a column decides the rest: 1.234 and 1,234.
"""

import math
import re
from collections.abc import Callable

import numpy as np

from mlpjet.columns.cells import Cells

_CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[£¥\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|zł|Kč)"
)
_SIGN = r"[-+\u2212\u2012-\u2014]"
_DRESSED = re.compile(
    rf"'?(?:{_CURRENCY}\s*)?(?P<open>\()?(?P<sign>{_SIGN})?\s*(?:{_CURRENCY}\s*(?P<inner>{_SIGN})?)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'\u2019\s]*[0-9])?[.,]?)"
    rf"(?:[eE](?P<power>{_SIGN}?[0-9]{{1,3}}))?\s*(?:(?P<percent>%)|{_CURRENCY})?"
    rf"(?(open)\)(?:\s*(?:(?P<outer>%)|{_CURRENCY}))?|(?P<after>-)?)"
)
_DIGITS = re.compile(
    r"(?P<whole>[0-9]*|[1-9][0-9]{0,2}(?P<group>[^0-9])(?:[0-9]{2,3}(?P=group))*[0-9]{3})"
    r"(?:(?!(?P=group))[.,](?P<fraction>[0-9]*))?"
)
_CLOCK = re.compile(r"([0-9]{1,3}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?(?: ?([AaPp])[Mm])?")
_LONGEST = 400  # characters; bounds the time that the patterns above can take

AMBIGUOUS = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"
_is_ambiguous = re.compile(AMBIGUOUS).match


def _proof(mark: str, other: str) -> str:
    not_three_decimals = rf"[{mark}]([0-9]{{1,2}}|[0-9]{{4,}})[^0-9.,]*$"
    not_a_first_group = rf"^[^0-9.,]*(0|[0-9]{{4,}}|[0-9]+[^0-9.,][0-9]{{3}})?[{mark}][0-9]"
    return rf"{not_three_decimals}|{not_a_first_group}|[0-9][{other}][0-9]{{3}}[.,][0-9]"


_PROOFS = {".": _proof(".", ","), ",": _proof(",", ".")}


def parse_number(text: str, decimal: str) -> float | None:
    """The number that trimmed text spells, or None. 12% is 0.12, and a time such as 1:30 is in seconds."""
    if "_" not in text and (decimal == "." or "." not in text):
        try:
            return float(text)
        except ValueError:
            pass
    if len(text) > _LONGEST:
        return None
    dressed = _DRESSED.fullmatch(text)
    if dressed is None:
        clock = _CLOCK.fullmatch(text)
        if clock is None:
            return None
        hours = int(clock[1]) % 12 + 12 * (clock[4] in "Pp") if clock[4] else int(clock[1])
        return hours * 3600 + int(clock[2]) * 60 + float(clock[3] or 0)
    digits = dressed["digits"]
    if _is_ambiguous(digits):
        plain = digits.replace("," if decimal == "." else ".", "").replace(",", ".")
    elif parts := _DIGITS.fullmatch(digits):
        whole = parts["whole"].replace(parts["group"] or " ", "")
        plain = f"{whole}.{parts['fraction'] or ''}"
    else:
        return None
    power = int(re.sub(r"^[^0-9+]", "-", dressed["power"])) if dressed["power"] else 0
    number = float(f"{plain}e{power - 2 if dressed['percent'] or dressed['outer'] else power}")
    negative = dressed["open"] or dressed["after"] or (dressed["sign"] or dressed["inner"] or "+") != "+"
    return -number if negative else number


def proven_mark(cells: Cells) -> str | None:
    """The decimal mark that most of the telling cells have, or None if no cell tells."""
    if cells.plain_numbers is not None:  # no commas, so the first cell that tells is enough
        first = Cells(cells.name, [cell for cell in cells.source[:4] if cell])
        return "." if first.matching(_PROOFS["."]) or cells.matching(_PROOFS["."]) else None
    points, commas = cells.matching(_PROOFS["."]), cells.matching(_PROOFS[","])
    return "," if commas > points else "." if points else None


def split_plain(cells: Cells, decimal: str) -> tuple[np.ndarray, np.ndarray, Cells]:
    """Convert in bulk what needs no parser. Returns values, the rows still to parse, and their cells."""
    strings = cells.strings
    if strings is None:
        return np.full(len(cells), math.nan), np.arange(len(cells)), cells
    plain = strings
    if decimal == ",":  # a cell that had a point is spoilt, and so left to the parser
        plain = strings.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    numbers = plain.cast(float, strict=False)
    if numbers.null_count() == strings.null_count():
        return numbers.to_numpy(writable=True), np.arange(0), Cells(cells.name, [])
    left = numbers.is_null() & strings.is_not_null()
    rest = (
        cells
        if numbers.null_count() == len(cells) and left.all()
        else Cells(cells.name, strings.filter(left))
    )
    return numbers.to_numpy(writable=True), np.flatnonzero(left.to_numpy()), rest


def read_numbers(cells: Cells, decimal: str, read_cell: Callable[[object], float]) -> np.ndarray:
    values, rows, rest = split_plain(cells, decimal)
    values[rows] = np.array(rest.each(read_cell, rows), np.float64)[rest.codes]
    return values
