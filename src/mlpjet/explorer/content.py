"""Everything that the page knows, as data for JSON."""

import math
from typing import Any

import numpy as np

from mlpjet.explorer import samples
from mlpjet.explorer.controls import describe_controls
from mlpjet.explorer.given import read_given
from mlpjet.explorer.importance import describe_importance
from mlpjet.explorer.neurons import describe_stages, stages_of
from mlpjet.explorer.pictures import picture_form
from mlpjet.explorer.results import choose_examples, judge
from mlpjet.graph.json_form import plain, to_json
from mlpjet.graph.models import graph_of
from mlpjet.graph.nodes import Graph

MAX_PARAMETERS = 20_000_000
MAX_EXAMPLES = 2000
_FEWEST_EXAMPLES = 20
_EXAMPLE_BYTES = 4_000_000
_MOST_ACTIVITIES = 10_000_000  # examples times neurons
_ENOUGH_FOR_STATISTICS = 50
_MADE_UP_ROWS = 500


def describe(model: Any, X: Any, y: Any) -> dict[str, Any]:
    graph = graph_of(model)
    parameters = sum(layer.parameters for member in graph.members for layer in member.layers)
    if parameters > MAX_PARAMETERS:
        raise ValueError(
            f"A page can hold at most {MAX_PARAMETERS:,} parameters, but this model has {parameters:,}. "
            "Explore a smaller model."
        )
    given = read_given(model, graph, X, y)
    form = picture_form(model, graph, given.inputs)
    stages = [stages_of(member, graph, has_picture=form is not None) for member in graph.members]
    room = _MOST_ACTIVITIES // max(1, sum(stage.units for own in stages for stage in own))

    packed = {name: _packed(values) for name, values in given.inputs.items()}
    row_bytes = sum(values[:1].nbytes for values in packed.values()) or 1
    most = max(_FEWEST_EXAMPLES, min(MAX_EXAMPLES, room, _EXAMPLE_BYTES // row_bytes))
    results = judge(graph, given)
    chosen = choose_examples(len(given.rows), results, most)

    controls = [] if form else describe_controls(model, graph, given.inputs)
    studied = samples.take(given.inputs, chosen)
    if len(chosen) < _ENOUGH_FOR_STATISTICS:
        count = max(_FEWEST_EXAMPLES, min(_MADE_UP_ROWS, room))
        studied = samples.join(studied, samples.made_up(graph, form, controls, count))
    return {
        "graph": to_json(graph),
        "parameters": parameters,
        "picture": plain(form),
        "controls": plain(controls),
        "importance": plain(describe_importance(model, graph, controls, studied)),
        "stages": plain(describe_stages(graph, stages, studied, len(chosen))),
        "studied": samples.count(studied),
        "examples": {
            "count": len(chosen),
            "given": given.n_rows,
            "rows": (given.rows[chosen] + 1).tolist(),
            "inputs": [_written(values[chosen]) for values in packed.values()],
        },
        "results": plain([result.for_page(chosen) for result in results]),
        "validation": plain([each.validation for each in getattr(model, "ensembles_", ())]),
        "curves": _curves(model, graph),
    }


def _packed(values: np.ndarray) -> np.ndarray:
    """Pixels take a quarter of the room as bytes."""
    if values.dtype != np.float32 or values.min() < 0 or values.max() > 255:
        return values
    as_bytes = values.astype(np.uint8)
    return as_bytes if np.array_equal(as_bytes, values) else values


def _written(values: np.ndarray) -> Any:
    return values.tolist() if values.dtype == object else plain(values)


def _curves(model: Any, graph: Graph) -> list[dict[str, list[float | None]]]:
    """Each member's losses by epoch. A drop-in estimator keeps its own, which may have been imported."""
    curves = [(member.losses, member.validation_losses) for member in graph.members]
    if hasattr(model, "loss_curve_"):
        curves = [(model.loss_curve_, getattr(model, "validation_loss_curve_", None) or ())]
    return [
        {
            name: [float(loss) if math.isfinite(loss) else None for loss in losses]
            for name, losses in zip(("training", "validation"), pair, strict=True)
        }
        for pair in curves
    ]
