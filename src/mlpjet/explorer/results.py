"""The model's answers beside the true ones, counted in the cells of a confusion matrix or residual plot."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpjet.explorer import samples
from mlpjet.explorer.given import UNKNOWN_LABEL, Given
from mlpjet.graph.nodes import Graph

_MOST_OUTPUTS = 30
_MOST_CLASSES = 30  # in one matrix
_WORST = 24
_PREDICTION_BINS, _RESIDUAL_BINS = 16, 13


@dataclass(frozen=True)
class Result:
    """How one output fared. The arrays have an item for each row."""

    name: str
    target: int
    item: int  # which of the target's outputs, if it has several
    shape: tuple[int, int]
    cells: np.ndarray  # -1 where there is no true answer
    errors: np.ndarray  # larger for a worse mistake; 0 for none
    truths: np.ndarray
    predictions: np.ndarray
    details: dict[str, Any]

    def worst(self, most: int) -> np.ndarray:
        return np.argsort(-self.errors, kind="stable")[: min(most, np.count_nonzero(self.errors))]

    def for_page(self, chosen: np.ndarray) -> dict[str, Any]:
        counts = np.bincount(self.cells[self.cells >= 0], minlength=self.shape[0] * self.shape[1])
        errors = self.errors[chosen]
        return self.details | {
            "name": self.name,
            "target": self.target,
            "item": self.item,
            "counts": counts.reshape(self.shape).tolist(),
            "cells": self.cells[chosen].astype(np.int32),
            "truths": self.truths[chosen].astype(np.float64),
            "predictions": self.predictions[chosen].astype(np.float64),
            "byError": np.argsort(-errors, kind="stable").astype(np.uint16),
            "worst": min(_WORST, int(np.count_nonzero(errors))),
        }


def judge(graph: Graph, given: Given) -> list[Result]:
    results: list[Result | None] = []
    for place, (target, truth) in enumerate(zip(graph.targets, given.truths, strict=False)):
        wanted = [
            target.prediction,
            target.prediction if target.probabilities is None else target.probabilities,
        ]
        predictions, chances = samples.values_of(graph, given.inputs, wanted)
        if target.classes is not None:
            labels = [str(label) for label in target.classes]
            results.append(_confusion(target.name, place, 0, labels, truth, predictions[:, 0], chances))
            continue
        for item in range(min(truth.shape[1], _MOST_OUTPUTS)):
            own, predicted = truth[:, item], predictions[:, item]
            if graph.task == "multilabel":
                both = np.column_stack([1 - chances[:, item], chances[:, item]])
                codes = (own > 0.5).astype(np.intp)
                results.append(
                    _confusion(f"label {item}", place, item, ["no", "yes"], codes, predicted, both)
                )
            else:
                name = target.name if truth.shape[1] == 1 else f"output {item}"
                results.append(_residuals(name, place, item, own, predicted.astype(np.float64)))
    return [result for result in results if result and result.cells.max() >= 0]


def _confusion(
    name: str,
    target: int,
    item: int,
    labels: list[str],
    truths: np.ndarray,
    chosen: np.ndarray,
    chances: np.ndarray,
) -> Result:
    chosen, rows, scored = chosen.astype(np.intp), np.arange(len(truths)), truths != -1
    truths = np.where(truths == UNKNOWN_LABEL, len(labels), truths)
    wrong = scored & (truths != chosen)
    # A mistake is as bad as the true class was unlikely.
    right = np.pad(np.nan_to_num(chances), ((0, 0), (0, 1)))[rows, truths].astype(np.float64)
    errors = np.where(wrong, 1 - np.log(np.maximum(right, 1e-300)), 0)
    labels = [*labels, "(new label)"] if truths.max() == len(labels) else labels
    mistakes = np.bincount(np.concatenate([truths[wrong], chosen[wrong]]), minlength=len(labels))
    shown = np.sort(np.argsort(-mistakes, kind="stable")[:_MOST_CLASSES])
    heads = [labels[each] for each in shown] + ["(others)"] * (len(labels) > _MOST_CLASSES)
    lines = np.full(len(labels), len(shown))
    lines[shown] = np.arange(len(shown))
    cells = np.where(scored, lines[truths] * len(heads) + lines[chosen], -1)
    details = {"labels": labels, "heads": heads, "wrong": int(wrong.sum())}
    return Result(name, target, item, (len(heads), len(heads)), cells, errors, truths, chosen, details)


def _residuals(name: str, target: int, item: int, truths: np.ndarray, predicted: np.ndarray) -> Result | None:
    residuals = truths - predicted
    scored = np.isfinite(residuals)
    if not scored.any():
        return None
    errors = np.where(scored, np.abs(residuals), 0)
    # The outer cells take whatever lies beyond them, so that a few wild rows do not squeeze the rest.
    low, high = np.quantile(predicted[scored], (0.005, 0.995)).tolist()
    width = _round_up((high - low) / (_PREDICTION_BINS - 1))
    height = _round_up(2 * float(np.quantile(errors[scored], 0.99)) / _RESIDUAL_BINS)
    across = width * (round(low / width) - 0.5 + np.arange(_PREDICTION_BINS + 1))
    down = height * (_RESIDUAL_BINS / 2 - np.arange(_RESIDUAL_BINS + 1))
    cells = np.digitize(residuals, down[1:-1]) * _PREDICTION_BINS + np.digitize(predicted, across[1:-1])
    details = {
        "across": across,
        "down": down,
        "rmse": float(np.hypot.reduce(errors) / np.sqrt(scored.sum())),
        "mae": float(errors[scored].mean()),
    }
    shape = _RESIDUAL_BINS, _PREDICTION_BINS
    return Result(name, target, item, shape, np.where(scored, cells, -1), errors, truths, predicted, details)


def _round_up(step: float) -> float:
    """The next round number, so that the cells' middles can be read."""
    if step <= 0:
        return 1.0
    power = 10.0 ** np.floor(np.log10(step))
    return float(
        power * next(factor for factor in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 15) if factor * power >= step)
    )


def choose_examples(n_rows: int, results: list[Result], most: int) -> np.ndarray:
    """The worst mistakes, a row from each cell, and then rows at random; in the order of the data."""
    shuffled, share = np.random.default_rng(0).permutation(n_rows), most // 4 // max(1, len(results))
    wanted = []
    for result in results:
        firsts = np.unique(result.cells[shuffled], return_index=True)[1]
        wanted += [result.worst(min(share, 4 * _WORST)), shuffled[firsts[:share]]]
    ordered = np.concatenate([*wanted, shuffled])
    return np.sort(ordered[np.sort(np.unique(ordered, return_index=True)[1])[:most]])
