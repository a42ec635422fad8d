"""Running Python in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]


def start_python(*arguments, paths=(), cwd=None, **variables):
    """`paths` come first on the import path. A variable given as None is removed from the environment."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (*paths, TESTS)))} | variables
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env={name: str(value) for name, value in environment.items() if value is not None},
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process, timeout=600):
    """The standard output and error of a process that must succeed."""
    with process:
        try:
            output, errors = process.communicate(timeout=timeout)
        finally:
            process.kill()
    assert process.returncode == 0, f"exit status {process.returncode}\n{errors}"
    return output, errors


def run_python(*arguments, **options):
    return finish(start_python(*arguments, **options))
