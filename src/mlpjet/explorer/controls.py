"""A control for each column of a table, or for each item of an array."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpjet.explorer.samples import Inputs
from mlpjet.graph.nodes import Graph

_UNSEEN_REACH = 3.0  # without data, an array's items are taken to be standardised


@dataclass(frozen=True)
class Control:
    name: str
    kind: str  # as that of a graph's input; an item of an array is a "number"
    input: int  # a place in `Graph.inputs`
    item: int
    typical: float | str | None
    low: float = 0.0
    high: float = 1.0
    whole: bool = False
    common: tuple[str, ...] = ()  # levels or words
    optional: bool = False  # whether the model takes a missing value

    def random_values(self, rows: int, rng: np.random.Generator) -> np.ndarray:
        if self.kind in ("number", "date"):
            middle = self.low if self.typical is None else float(self.typical)
            values = np.interp(rng.random(rows), (0, 0.5, 1), (self.low, middle, self.high))
            return values.round() if self.whole else values
        return rng.choice(np.array(self.common or ("",), object), rows)


def describe_controls(model: Any, graph: Graph, inputs: Inputs) -> list[Control]:
    if hasattr(model, "summaries_"):
        return [_column_control(place, summary) for place, summary in enumerate(model.summaries_)]
    size = graph.nodes[graph.inputs[0].node].size
    names = graph.members[0].features or [f"x{item}" for item in range(size)]
    if not inputs:
        reach = _UNSEEN_REACH
        return [Control(name, "number", 0, item, 0.0, -reach, reach) for item, name in enumerate(names)]
    values = inputs[graph.inputs[0].name].reshape(-1, size)
    spans = np.quantile(values, (0.5, 0, 1), axis=0, method="nearest").T.tolist()
    wholes = ((values == values.round()).all(axis=0) & (np.ptp(values, axis=0) > 4)).tolist()
    return [
        Control(name, "number", 0, item, typical, *_widened(low, high), whole)
        for item, (name, (typical, low, high), whole) in enumerate(zip(names, spans, wholes, strict=True))
    ]


def _widened(low: float, high: float) -> tuple[float, float]:
    reach = max(1.0, abs(low) / 10)
    return (low, high) if low < high else (low - reach, high + reach)


def _column_control(place: int, summary: Any) -> Control:
    name, kind, typical = summary.name, summary.kind, summary.typical
    if kind == "boolean":
        levels = "False", "True"
        return Control(name, kind, place, 0, "" if typical is None else levels[int(typical)], common=levels)
    if kind in ("category", "text"):
        return Control(name, kind, place, 0, typical or "", common=summary.common)
    low, high = _widened(summary.low or 0.0, summary.high or 0.0)
    return Control(name, kind, place, 0, typical, low, high, summary.whole, optional=True)
