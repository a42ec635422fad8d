"""What the commands print about a model and its scores."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mlpjet.cli.models import is_for_images, network_of
from mlpjet.cli.terminal import counted, figure, say, say_table
from mlpjet.columns.messages import listed, quoted

_MOST_EPOCHS = 20
_SHARES = ("accuracy", "balanced_accuracy")
_TITLES = {"rmse": "RMSE", "mae": "MAE", "r2": "R2"}


def say_scores(heading: str, scores: Mapping[str, Any], baseline: Mapping[str, Any]) -> None:
    def shown(name: str, value: float | None) -> str:
        return f"{value:.2%}" if name in _SHARES else figure(value)

    guess = "the commonest class" if "accuracy" in baseline else "the mean"
    rows = [
        (_TITLES.get(name, name.replace("_", " ")), shown(name, scores[name]), shown(name, baseline[name]))
        for name in baseline
    ]
    say(heading)
    say_table(("Score", "Model", f"Baseline: always {guess}"), rows, right=(1, 2))


def say_test_scores(by_target: Mapping[str, Mapping[str, Any]], noun: str) -> None:
    for place, (target, scores) in enumerate(by_target.items()):
        subject = f"{quoted(target)} on" if len(by_target) > 1 else "Scored on"
        mistakes = f", with {counted(scores['mistakes'], 'mistake')}" if "mistakes" in scores else ""
        heading = f"{subject} {counted(scores['rows'], noun)}{mistakes}:"
        say_scores(f"\n{heading}" if place else heading, scores, scores["baseline"])


def say_columns(model: Any, most: int | None = None) -> None:
    """A table model's columns: their types and importances, the most important first."""
    ensembles, columns = model.ensembles_, model.schema_.report()
    columns.sort(key=lambda column: (column[1] == "ignored", -ensembles[0].importances[column[0]]))
    rows = [
        (
            name,
            kind,
            detail,
            *("" if kind == "ignored" else figure(round(one.importances[name], 10)) for one in ensembles),
        )
        for name, kind, detail in columns[:most]
    ]
    titles = [f"Importance for {one.target}" for one in ensembles] if ensembles[1:] else ["Importance"]
    say_table(("Column", "Type", "Detail", *titles), rows, right=range(3, 3 + len(titles)))
    if len(rows) < len(columns):
        say(f"... and {counted(len(columns) - len(rows), 'more column')}; `mlpjet show` lists them all.")
    error = "RMSE" if ensembles[0].classes is None else "log loss"
    say(f"Importance is the rise in held-out {error} when the column is shuffled.")


def say_validation(ensemble: Any) -> None:
    validation = ensemble.validation
    heading = (
        f"{quoted(ensemble.target)}, scored on {counted(validation.n_rows, 'row')} ({validation.method}):"
    )
    if validation.scores:
        say_scores(heading, validation.scores, validation.baseline)
    else:
        say(str(validation))


def say_classes(classes: np.ndarray) -> None:
    say(f"Classes ({len(classes):,}): {listed(np.asarray(classes).tolist(), 12)}")


def say_ensemble(ensemble: Any) -> None:
    """Each design's layers once, then how every member trained."""
    designs: dict[str, list[int]] = {}
    for number, member in enumerate(ensemble.members, 1):
        designs.setdefault(member.summary(), []).append(number)
    for summary, numbers in designs.items():
        say(f"\nMember{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}:\n{summary}")
    rows = [
        (number, f"{weight:.1%}", member.counters.epochs, *_loss_ends(member.history))
        for number, (weight, member) in enumerate(zip(ensemble.weights, ensemble.members, strict=True), 1)
    ]
    if rows:
        say("\nTraining history:")
        say_table(("Member", "Share", "Epochs", "First loss", "Last loss"), rows, right=range(5))


def _loss_ends(history: Sequence[Any]) -> tuple[str, str]:
    return (figure(history[0].loss), figure(history[-1].loss)) if history else ("-", "-")


def say_network(model: Any) -> None:
    """The layers and the training history of a model that is one network."""
    network = network_of(model)
    if is_for_images(model):
        form = model.form_
        say(f"Images: {form.width} wide, {form.height} high, {counted(form.channels, 'channel')}")
    if hasattr(model, "classes_"):
        say_classes(model.classes_)
    say(f"\n{network.summary()}\n")
    curves = {
        "Loss": getattr(model, "loss_curve_", None) or [epoch.loss for epoch in network.history],
        "Validation loss": getattr(model, "validation_loss_curve_", None)
        or [epoch.validation_loss for epoch in network.history],
    }
    n_epochs = len(curves["Loss"])
    curves = {name: curve for name, curve in curves.items() if len(curve) == n_epochs and any(curve)}
    if not curves:
        say("Training history: none was recorded.")
        return
    say(f"Training history ({counted(n_epochs, 'epoch')}):")
    shown = np.unique(np.linspace(0, n_epochs - 1, _MOST_EPOCHS).round().astype(int))
    rows = [(at + 1, *(figure(curve[at]) for curve in curves.values())) for at in shown]
    say_table(("Epoch", *curves), rows, right=range(3))
