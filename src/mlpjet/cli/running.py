"""Running a command: start-up, warnings, errors and the exit status."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import mlpjet
from mlpjet.cli.terminal import note

_INTERRUPTED = 130
_BAD_INPUT = (ValueError, TypeError, OSError, MemoryError, ImportError)


def main() -> None:
    """The entry point of a process that runs one command and ends."""
    # Imports make many objects and no garbage. Searching them, on the way and at exit, is time lost.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status."""
    status = 0
    try:
        with _plain_warnings():
            import_module("mlpjet.cli.app").app(list(arguments), prog_name="mlpjet")
    except SystemExit as ending:  # Typer ends every run so, after Ctrl-C and a closed pipe too
        status = int(ending.code or 0)
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except Exception as error:
        if os.environ.get("MLPJET_TRACEBACK"):
            raise
        note(f"Error: {_explained(error)}")
        status = 1
    if status == _INTERRUPTED:
        note("\nInterrupted.")
    return status


def import_scikit_learn() -> None:
    with _without_pandas():
        import_module("sklearn.base")


def load_model(path: str) -> Any:
    with _without_pandas():
        return mlpjet.load(path)


@contextmanager
def _without_pandas() -> Iterator[None]:
    """scikit-learn imports pandas wherever it is installed, which takes long, and no command uses it."""
    hide = "pandas" not in sys.modules
    if hide:
        sys.modules["pandas"] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        if hide:
            del sys.modules["pandas"]


def _explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError) and not str(error):
        return "There is not enough memory."
    if isinstance(error, _BAD_INPUT):
        return str(error)
    return f"{type(error).__name__}: {error}. This is a fault in mlpjet; MLPJET_TRACEBACK=1 shows where."


@contextmanager
def _plain_warnings() -> Iterator[None]:
    said = set()

    def show(message: Warning | str, *_place: object, **_more: object) -> None:
        if str(message) not in said:
            said.add(str(message))
            note(f"Warning: {message}")

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield
