"""What only a real process shows: its imports, Ctrl-C and a closed pipe."""

import signal
import subprocess
import sys

import pytest

import mlpjet


def start(*arguments, flags=()):
    command = [sys.executable, *flags, "-m", "mlpjet", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_help_imports_nothing_heavy():
    with start("--help", flags=("-X", "importtime")) as process:
        shown, imports = process.communicate()
    assert process.returncode == 0
    assert all(name in shown for name in ("demo", "train", "evaluate", "predict", "export", "compare"))
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}
    assert "typer" in packages
    assert not packages & {"numba", "sklearn", "numpy", "polars"}


def test_version(cli):
    assert cli("--version").out == f"mlpjet {mlpjet.__version__}\n"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_leaves_the_old_model(idx_folder, quickly, tmp_path):
    (tmp_path / "m").write_text("old")
    with start("train", idx_folder, "-o", tmp_path / "m", *quickly, "--epochs", "1000000") as process:
        next(line for line in process.stderr if line.startswith("Training"))
        process.send_signal(signal.SIGINT)
        shown, errors = process.communicate()
    assert (process.returncode, shown) == (130, "")
    assert errors.endswith("Interrupted.\n")
    assert "Traceback" not in errors
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_closed_pipe_is_silent_and_costs_no_model(table, tmp_path):
    with start("train", table, "--target", "large", "--quality", "fast", "-o", tmp_path / "m") as process:
        process.stdout.close()
        errors = process.stderr.read()
    assert process.returncode == 1
    assert "Error" not in errors
    assert mlpjet.load(tmp_path / "m").classes_.tolist() == ["no", "yes"]
