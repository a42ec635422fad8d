"""The `mlpjet` command. Each command imports what it needs when it runs, so that `--help` stays quick."""

from mlpjet.cli.running import main, run

__all__ = ["main", "run"]
