"""The layers that the page draws, and what each of their neurons does on many rows."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpjet.explorer import samples
from mlpjet.explorer.groups import firing_groups
from mlpjet.graph.nodes import Graph, LayerView, Member

_MOST_DRAWN = 2048  # neurons of one layer
_MOST_UNGROUPED = 32
_TOP_EXAMPLES = 8
_STILL = 1e-4


@dataclass(frozen=True)
class Stage:
    """A layer that changes its input. In a layer of maps, a neuron is a whole map."""

    title: str
    layer: LayerView
    is_last: bool = False

    @property
    def units(self) -> int:
        shape = self.layer.shape
        return shape[2] if len(shape) == 3 else math.prod(shape)

    @property
    def can_die(self) -> bool:
        return not self.is_last and self.layer.activation is not None

    @property
    def is_grouped(self) -> bool:
        """Outputs, named inputs and maps are easier to find in their own order."""
        has_order = self.is_last or self.layer.names or len(self.layer.shape) == 3
        return self.units > _MOST_UNGROUPED and not has_order


def stages_of(member: Member, graph: Graph, *, has_picture: bool) -> list[Stage]:
    """In the order of computing, so that a residual block's sum comes after the layers inside it."""
    layers = sorted((each for each in member.layers if each.output != each.input), key=lambda x: x.output)
    if has_picture and len(layers) > 1 and layers[0].name == "Rescale":
        del layers[0]  # it would only show the picture again
    totals, seen, stages = Counter(layer.name for layer in layers), Counter[str](), []
    for layer in layers:
        seen[layer.name] += 1
        title = f"{layer.name} {seen[layer.name]}" if totals[layer.name] > 1 else layer.name
        stages.append(Stage(title, layer, layer is layers[-1]))
    if has_picture:
        return stages
    place, shape = member.input, (graph.nodes[member.input].size,)
    names = member.features or tuple(f"x{item}" for item in range(shape[0]))
    inputs = LayerView("Inputs", 0, shape, place, place, None, None, 0, names)
    return [Stage("Inputs" if graph.inputs[0].kind == "array" else "Encoded inputs", inputs), *stages]


@dataclass(frozen=True)
class _Activity:
    means: np.ndarray  # for each row and neuron, over the neuron's map
    low: np.ndarray
    high: np.ndarray


def _measure(graph: Graph, stages: Sequence[Stage], inputs: samples.Inputs) -> list[_Activity]:
    parts: list[list[tuple[np.ndarray, ...]]] = [[] for _ in stages]
    for chunk in samples.in_chunks(graph, inputs, [stage.layer.output for stage in stages]):
        for own, stage, values in zip(parts, stages, chunk, strict=True):
            maps = np.nan_to_num(values).reshape(len(values), -1, stage.units)
            own.append((np.einsum("rpu->ru", maps) / maps.shape[1], maps.min(axis=0), maps.max(axis=0)))
    joined = ([np.concatenate(each) for each in zip(*own, strict=True)] for own in parts)
    return [_Activity(means, low.min(axis=0), high.max(axis=0)) for means, low, high in joined]


def describe_stages(
    graph: Graph, stages: Sequence[Sequence[Stage]], studied: samples.Inputs, n_examples: int
) -> list[list[dict[str, Any]]]:
    """For each member, its stages. The first `n_examples` rows of `studied` are the page's examples."""
    flat = [stage for own in stages for stage in own]
    described, activities = [], []
    for stage, activity in zip(flat, _measure(graph, flat, studied) if flat else (), strict=True):
        spans = activity.high.astype(np.float64) - activity.low
        dead = (spans <= _STILL * min(1.0, spans.max())) & stage.can_die
        drawn = np.sort(np.argsort(-spans, kind="stable")[:_MOST_DRAWN])
        living = drawn[~dead[drawn] & stage.is_grouped]
        activities.append(activity.means[:, living])
        fields = {
            "title": stage.title,
            "units": stage.units,
            "low": activity.low.astype(np.float32),
            "high": activity.high.astype(np.float32),
            "dead": np.flatnonzero(dead).tolist(),
            "top": _top_rows(activity.means[:n_examples].T).astype(np.uint16),
        }
        described.append((vars(stage.layer) | fields, drawn, living))
    for (fields, drawn, living), groups in zip(described, firing_groups(activities), strict=True):
        grouped = [living[group].tolist() for group in groups]
        fields.update(groups=grouped, ungrouped=sorted(set(drawn.tolist()).difference(*grouped)))
    in_order = (fields for fields, _, _ in described)
    return [[next(in_order) for _ in own] for own in stages]


def _top_rows(by_neuron: np.ndarray) -> np.ndarray:
    if by_neuron.shape[1] <= _TOP_EXAMPLES:
        return np.argsort(-by_neuron, axis=1)
    negated = np.ascontiguousarray(-by_neuron)
    best = np.argpartition(negated, _TOP_EXAMPLES, axis=1)[:, :_TOP_EXAMPLES]
    return np.take_along_axis(best, np.take_along_axis(negated, best, axis=1).argsort(axis=1), axis=1)
