"""`mlpjet evaluate`."""

from statistics import fmean
from typing import Annotated, Any

from mlpjet.cli import options
from mlpjet.cli.running import load_model
from mlpjet.cli.terminal import say_json


def evaluate(
    model_path: options.ModelPath,
    data: Annotated[str, options.data_argument("A table or images, with the true values.")],
    as_json: options.AsJson = False,
    target: options.Answers = None,
    ignore: options.Ignore = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Score a model on data whose true values are known. Of images with parts, the test part is used."""
    model = load_model(model_path)
    from mlpjet.cli.examples import TableOptions, examples_in_parts
    from mlpjet.cli.reports import say_test_scores
    from mlpjet.cli.scores import scores_of

    parts = examples_in_parts(
        model, [data], TableOptions(target, ignore, None, encoding, sheet), labelled=True
    )
    by_target = scores_of(model, parts)
    if as_json:
        say_json(_merged(by_target))
    else:
        say_test_scores(by_target, "example")


def _merged(by_target: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """One target's scores as they are; for several, their means and then each one's."""
    first, *others = every = list(by_target.values())
    if not others:
        return first
    by_name = {name: [scores[name] for scores in every] for name in first["baseline"]}
    means = {name: None if None in values else fmean(values) for name, values in by_name.items()}
    return means | {"rows": max(scores["rows"] for scores in every), "targets": by_target}
