"""`mlpjet show`."""

from typing import Annotated

from typer import Option

from mlpjet.cli.options import ModelPath
from mlpjet.cli.running import load_model
from mlpjet.cli.terminal import say


def show(
    model_path: ModelPath,
    formula: Annotated[bool, Option("--formula", help="Write the model as one chained function.")] = False,
    latex: Annotated[bool, Option("--latex", help="Write that formula in LaTeX.")] = False,
) -> None:
    """List a model's shapes, parameters and training history, or write it as a formula."""
    model = load_model(model_path)
    if formula or latex:
        say(model.formula(latex=latex))
        return
    from mlpjet.cli import reports
    from mlpjet.cli.models import is_for_tables

    say(type(model).__name__)
    if not is_for_tables(model):
        reports.say_network(model)
        return
    say()
    reports.say_columns(model)
    for ensemble in model.ensembles_:
        say()
        reports.say_validation(ensemble)
        if ensemble.classes is not None:
            reports.say_classes(ensemble.classes)
        for name in ensemble.leaks:
            say(f"Column {name!r} alone gives the target away.")
        reports.say_ensemble(ensemble)
