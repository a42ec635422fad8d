"""A model's answers against the true values, beside the best constant guess."""

from typing import Any

import numpy as np

from mlpjet.cli.examples import Examples
from mlpjet.cli.models import Answer, answers_of, is_for_tables
from mlpjet.cli.terminal import counted, note
from mlpjet.columns import class_codes, read_target
from mlpjet.columns.messages import quoted

_MISSING, _UNKNOWN = -1, -2  # the codes of `class_codes`
_LEAST_PROBABILITY = 1e-15


def scores_of(model: Any, examples: Examples) -> dict[str, dict[str, Any]]:
    """For each target: the scores, `rows`, and under `baseline` the scores of a constant guess."""
    answers = answers_of(model, examples.inputs, probabilities=True)
    if len(answers) != len(examples.truths):
        raise ValueError(
            f"The model predicts {counted(len(answers), 'target')}, but the data has {len(examples.truths)}."
        )
    scores = {}
    for place, (answer, truth) in enumerate(zip(answers, examples.truths, strict=True)):
        name = getattr(truth, "name", answer.target)
        if answer.classes is not None:
            codes = class_codes(truth, answer.classes, name)
            scores[name] = _class_scores(answer, codes, _present(codes != _MISSING, name))
        else:
            mark = model.ensembles_[place].column.decimal if is_for_tables(model) else ""
            values = read_target(truth, "regression", name=name, decimal=mark).values
            present = _present(~np.isnan(values), name)
            scores[name] = _amount_scores(answer.predictions[present], values[present])
    return scores


def _present(present: np.ndarray, name: str) -> np.ndarray:
    if not present.any():
        raise ValueError(f"The target {quoted(name)} is missing in every row.")
    note_missing(int((~present).sum()), name)
    return present


def note_missing(count: int, target: str) -> None:
    if count:
        note(f"Left out {counted(count, 'row')} with no value for {quoted(target)}.")


def _class_scores(answer: Answer, codes: np.ndarray, present: np.ndarray) -> dict[str, Any]:
    assert answer.classes is not None
    codes, predictions = codes[present], answer.predictions[present]
    known = codes != _UNKNOWN
    if not known.any():
        raise ValueError("None of the data's labels is among the model's classes. Is this the right data?")
    if not known.all():
        note(f"{counted(int((~known).sum()), 'row')} of a class that the model never saw count as mistakes.")
    codes = codes[known]
    right, counts = predictions[known] == answer.classes[codes], np.bincount(codes)
    recalls = np.bincount(codes, right)[counts > 0] / counts[counts > 0]
    scores = {"accuracy": right.sum() / len(known), "balanced_accuracy": recalls.mean()}
    baseline = {"accuracy": counts.max() / len(known), "balanced_accuracy": 1 / len(recalls)}
    if answer.probabilities is not None:
        chances = answer.probabilities[np.flatnonzero(present)[known], codes].astype(np.float64)
        scores["log_loss"] = abs(np.log(np.maximum(chances, _LEAST_PROBABILITY)).mean())
        baseline["log_loss"] = abs(np.log(counts[codes] / len(codes)).mean())
    counts_of_rows = {"mistakes": len(known) - int(right.sum()), "rows": len(known)}
    return _plain(scores) | counts_of_rows | {"baseline": _plain(baseline)}


def _amount_scores(predictions: np.ndarray, values: np.ndarray) -> dict[str, Any]:
    def of(errors: np.ndarray) -> dict[str, float | None]:
        with np.errstate(all="ignore"):  # true values that are all equal have no R²
            squared = (errors**2).mean()
            return _plain({"rmse": squared**0.5, "mae": abs(errors).mean(), "r2": 1 - squared / values.var()})

    return of(predictions - values) | {"rows": len(values), "baseline": of(values - values.mean())}


def _plain(scores: dict[str, Any]) -> dict[str, Any]:
    return {name: float(score) if np.isfinite(score) else None for name, score in scores.items()}
