"""Results on standard output, and everything else on standard error. Users' text stays text on both."""

import json
import re
import sys
from collections.abc import Collection, Iterable, Sequence
from typing import Any

_STEERING = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDEST_CELL = 70


def harmless(text: str) -> str:
    """The text with every character that could steer a terminal spelt out, as in `\\x1b`."""
    return _STEERING.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(value: object) -> str:
    return harmless(str(value)).replace("\n", "\\n")


def say(text: str = "") -> None:
    print(harmless(text), flush=True)


def note(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)


def say_json(content: Any) -> None:
    say(json.dumps(content, indent=2, allow_nan=False))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]], right: Collection[int] = ()) -> None:
    """Aligned columns; those whose places are in `right` are set flush right."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for place, title in enumerate(header):
        side: Any = "right" if place in right else "left"
        table.add_column(Text(one_line(title)), justify=side, overflow="fold", max_width=_WIDEST_CELL)
    for row in rows:
        table.add_row(*(Text(one_line(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 1000)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), flush=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def figure(value: float | None) -> str:
    """About four significant digits, without an exponent for amounts such as prices."""
    if value is None:
        return "-"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
