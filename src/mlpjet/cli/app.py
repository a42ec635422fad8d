"""The list of commands."""

from typing import Annotated

import typer

import mlpjet
from mlpjet.cli import compare, demo, evaluate, explore, export, predict, show, train
from mlpjet.cli.terminal import say

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _say_version(asked: bool) -> None:
    if asked:
        say(f"mlpjet {mlpjet.__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_say_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Train a multilayer perceptron on a table or on images, use it, and see inside it."""


for _command in (
    demo.demo,
    train.train,
    evaluate.evaluate,
    predict.predict,
    show.show,
    explore.explore,
    export.export,
    compare.compare,
):
    app.command()(_command)
