"""How much each column matters."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlpjet.explorer import samples
from mlpjet.explorer.controls import Control
from mlpjet.graph.nodes import Graph

_ROWS = 200
_MOST_COLUMNS = 200
_MOST_PRODUCTS = 5_000_000_000


def describe_importance(
    model: Any, graph: Graph, controls: Sequence[Control], studied: samples.Inputs
) -> list[dict[str, Any]]:
    """For each target, what is measured and a value for each control: NaN where it was not measured."""
    if not controls:
        return []
    if not hasattr(model, "ensembles_"):
        return [{"measure": "movement", "values": _movements(graph, studied)}]
    return [
        {
            "measure": "RMSE" if each.classes is None else "log-loss",
            "values": np.array([each.importances.get(control.name, np.nan) for control in controls]),
        }
        for each in model.ensembles_
    ]


def _movements(graph: Graph, studied: samples.Inputs) -> np.ndarray:
    """The mean distance by which the outputs move when one item of the input is shuffled among the rows."""
    ((name, array),), target, rng = studied.items(), graph.targets[0], np.random.default_rng(0)
    output = target.prediction if target.probabilities is None else target.probabilities
    rows = rng.permutation(array.reshape(len(array), -1))[:_ROWS]

    def outputs(values: np.ndarray) -> np.ndarray:
        return samples.values_of(graph, {name: values}, [output])[0]

    affordable = _MOST_PRODUCTS // (len(rows) * samples.work(graph))
    before, movements = outputs(rows), np.full(rows.shape[1], np.nan)
    for item in _promising(graph, rows)[: np.clip(affordable, 12, _MOST_COLUMNS)]:
        shuffled = rows.copy()
        shuffled[:, item] = np.roll(rows[:, item], 1)
        movements[item] = np.abs(outputs(shuffled) - before).max(axis=1).mean()
    return movements


def _promising(graph: Graph, rows: np.ndarray) -> np.ndarray:
    """Items in the order of their pull on the first layer, since a wide input cannot all be tried."""
    pull = rows.std(axis=0)
    weights = next((node.settings["weights"] for node in graph.nodes if node.kind == "dense"), ())
    if len(weights) == len(pull):
        pull = pull * np.linalg.norm(weights, axis=1)
    return np.argsort(-pull, kind="stable")
