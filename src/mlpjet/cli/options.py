"""Arguments and options that several commands share."""

import math
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated

from typer import Argument, BadParameter, Option

TABLES, IMAGES = "For tables", "For images"


class Task(StrEnum):
    classification = "classification"
    regression = "regression"


class Quality(StrEnum):
    fast = "fast"
    default = "default"
    best = "best"


def positive_seconds(seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise BadParameter(f"it must be a number of seconds above 0, not {seconds:g}.")
    return seconds


def column_option(name: str, help: str) -> object:
    return Option(name, metavar="COLUMN", help=help, rich_help_panel=TABLES, show_default=False)


def output_option(metavar: str, help: str) -> object:
    return Option("--output", "-o", metavar=metavar, help=help)


def data_argument(help: str) -> object:
    return Argument(metavar="DATA", help=help, show_default=False)


ModelPath = Annotated[str, Argument(metavar="MODEL", help="A saved model.", show_default=False)]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
NoOpen = Annotated[bool, Option("--no-open", help="Do not open the page in a browser.")]
GivenTask = Annotated[Task | None, Option("--task", help="By default, inferred from the target.")]
GivenQuality = Annotated[Quality, Option("--quality", help="Trades time for accuracy.")]
Seed = Annotated[
    int, Option("--seed", min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same result.")
]
Threads = Annotated[
    int | None, Option("--threads", min=1, max=1024, metavar="N", help="By default, all usable cores.")
]
Columns = list[str] | None
Ignore = Annotated[Columns, column_option("--ignore", "A column to leave out. Repeatable.")]
Answers = Annotated[
    Columns, column_option("--target", "The column of true values, if not named as in training.")
]
Group = Annotated[str | None, column_option("--group", "Hold rows of one group out together.")]
Types = Annotated[
    list[str] | None,
    Option(
        "--type",
        metavar="COLUMN=TYPE",
        help="Set a type: number, category, boolean, date, text or ignore. Repeatable.",
        rich_help_panel=TABLES,
    ),
]
Encoding = Annotated[
    str | None,
    Option("--encoding", metavar="NAME", help="A text encoding, such as cp1251.", rich_help_panel=TABLES),
]
Sheet = Annotated[
    str | None, Option("--sheet", metavar="NAME", help="The sheet of an xlsx file.", rich_help_panel=TABLES)
]


def refuse(options: Mapping[str, object], reason: str) -> None:
    """Stop if any of these options was given. `reason` completes "--option does not apply ..."."""
    given = [name for name, value in options.items() if value is not None and value is not False]
    if given:
        raise ValueError(f"{' and '.join(given)} {'does' if len(given) == 1 else 'do'} not apply {reason}.")
