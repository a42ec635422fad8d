"""What a column's name says about it. Names only decide where the cells leave a doubt."""

import re

_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|guid|key)$|^id[\W_])|[a-z](Id|ID|Key)$"
    r"|(?i:^(|#|no\.?|nr\.?|index|idx|unnamed: \d+|__index_level_\d+__"
    r"|(row|record|serial)[\W_]?(id|no|num|number)?)$)"
)
_CODES = {
    "code",
    "id",
    "key",
    "account",
    "acct",
    "zip",
    "zipcode",
    "postcode",
    "postal",
    "plz",
    "fips",
    "sku",
}
_QUANTITIES = {"time", "hhmm", "hour", "hours", "age", "amount", "price", "count", "quantity", "qty"}
_DATES = {"date", "datetime", "datum", "fecha", "dob", "birthday", "birthdate"}


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def names_identifier(name: str) -> bool:
    return _IDENTIFIER.search(name) is not None


def names_code(name: str) -> bool:
    return bool(_words(name) & _CODES)


def names_quantity(name: str) -> bool:
    return bool(_words(name) & _QUANTITIES)


def names_date(name: str) -> bool:
    """Also `sold on` and `created_at`, but not `sales to date`."""
    if re.search(r"[ _](on|at)$", name, re.I):
        return True
    return bool(_words(name) & _DATES) and "to" not in _words(name)
