"""Dates as people write them, as days since 1970. A time with a zone is moved to UTC."""

import datetime as dt
import re

import numpy as np

from mlpjet.columns.cells import Cells

ORDERS = ("dmy", "mdy", "ymd")
FIRST_YEAR = 1969  # as in POSIX: 69 is 1969, and 68 is 2068

_MONTHS = (
    "january jan januar janvier janv enero ene",
    "february feb februar février févr febrero",
    "march mar märz mär mrz mars marzo",
    "april apr avril avr abril abr",
    "may mai mayo",
    "june jun juni juin junio",
    "july jul juli juillet juil julio",
    "august aug août agosto ago",
    "september sep sept septembre septiembre",
    "october oct oktober okt octobre octubre",
    "november nov novembre noviembre",
    "december dec dezember dez décembre déc diciembre dic",
)
_MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_PART = r"([0-9]{1,4}|[^\W\d_]{3,10})(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
    rf"{_PART}[-/., ]{{1,3}}{_PART}(?:[-/., ]{{1,3}}{_PART})?"
    r"(?:(?:t|,? +(?:at )?)([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}(?:[.,][0-9]+)?))?\s*([ap]m)?"
    r" *(?:z|utc|gmt)?(?:([-+])([0-9]{2}):?([0-9]{2})?)?)?"
)
_ISO_TIMESTAMP = r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]{1,6})?$"
_SERIAL = re.compile(r"[0-9]{5}([.,][0-9]+)?")
_SERIAL_OF_EPOCH, _LAST_SERIAL = 25_569, 73_050  # 1970 to 2099; a smaller number could be days since 1970
_EPOCH = dt.datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=dt.UTC)
_DAY = dt.timedelta(days=1)


def days_of(moment: dt.datetime) -> float:
    return (moment - (_EPOCH if moment.tzinfo is None else _UTC_EPOCH)) / _DAY


def days_of_array(moments: np.ndarray) -> np.ndarray:
    return (moments.astype("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def plain_timestamps(cells: Cells) -> np.ndarray | None:
    """The days of a column of ISO timestamps, converted in bulk; None if any cell needs the parser."""
    strings = cells.strings
    if strings is None or not cells.head(1000).matching(_ISO_TIMESTAMP):
        return None
    if cells.matching(_ISO_TIMESTAMP) + strings.null_count() < len(cells):
        return None
    moments = strings.str.replace(" ", "T", literal=True).str.to_datetime(
        "%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False, cache=False
    )
    return days_of_array(moments.to_numpy()) if moments.null_count() == strings.null_count() else None


def parse_date(text: str, order: str, first_year: int = FIRST_YEAR) -> float | None:
    """The days that trimmed text spells, or None. `order` matters only where the text leaves it open."""
    try:
        return days_of(dt.datetime.fromisoformat(text))
    except ValueError:
        found = _DATE.fullmatch(text.lower())
    if found is None or _SERIAL.fullmatch(text):
        return _serial_days(text)
    first, second, third, hour, minute, seconds, half, sign, zone_hour, zone_minute = found.groups()
    try:
        moment = _calendar_day(first, second, third, order, first_year)
        if hour:
            hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
            moment = moment.replace(hour=hours, minute=int(minute))
            zone = int(sign + "1") * (int(zone_hour) * 60 + int(zone_minute or 0)) if sign else 0
            moment += dt.timedelta(minutes=-zone, seconds=float((seconds or "0").replace(",", ".")))
    except (ValueError, OverflowError):
        return None
    return days_of(moment)


def _serial_days(text: str) -> float | None:
    """A spreadsheet shows a date that has lost its format as a count of days."""
    serial = float(text.replace(",", ".")) if _SERIAL.fullmatch(text) else 0
    return serial - _SERIAL_OF_EPOCH if _SERIAL_OF_EPOCH <= serial <= _LAST_SERIAL else None


def first_year_of(days: list[float | None]) -> int:
    """Where to cut the century so that dates stay together: of birthdays, 56 comes before 72."""
    known = np.array([day for day in days if day is not None], np.int64)
    years = np.unique(known.astype("M8[D]").astype("M8[Y]").astype(int) + 1970)
    if not len(years) or years[-1] < 2040:
        return FIRST_YEAR
    ends = np.unique(years % 100)
    gaps = np.diff(ends, append=ends[0] + 100)
    return 1900 + int(ends[gaps.argmax()] + (gaps.max() + 1) // 2) % 100


def _calendar_day(first: str, second: str, third: str | None, order: str, first_year: int) -> dt.datetime:
    year_first = len(first) == 4 and first.isdigit()
    if third is None:  # a month: 2024-01, 01/2024, Jan 2024
        year, month, day = (first, second, "1") if year_first else (second, first, "1")
        if not "1800" <= year <= "2200" or len(year) != 4:
            raise ValueError(year)
    elif year_first or (order == "ymd" and len(third) < 4 and first.isdigit()):
        year, month, day = first, second, third
    elif not first.isdigit() or (order == "mdy" and second.isdigit()):
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    if len(year) not in (2, 4) or len(day) > 2 or (month.isdigit() and len(month) > 2):
        raise ValueError(year)
    full_year = int(year) if len(year) == 4 else first_year + (int(year) - first_year) % 100
    return dt.datetime(full_year, _MONTH_NUMBERS.get(month) or int(month), int(day))
