"""The layers that the page draws, and what each of their neurons does on many rows."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpjet.clustering import markov_clusters
from mlpjet.explorer import samples
from mlpjet.graph.nodes import Graph, LayerView, Member

_MOST_DRAWN = 2048  # neurons of one layer
_MOST_UNGROUPED = 32
_TOP_EXAMPLES = 8
_NEIGHBOURS = 5
_LEAST_CORRELATION = 0.3
_INFLATION = 1.7
_LEAST_GROUP = 3
_STILL = 1e-4


@dataclass(frozen=True)
class Stage:
    """A layer that changes its input. In a layer of maps, a neuron is a whole map."""

    title: str
    layer: LayerView

    @property
    def units(self) -> int:
        shape = self.layer.shape
        return shape[2] if len(shape) == 3 else math.prod(shape)


def stages_of(member: Member, graph: Graph, *, has_picture: bool) -> list[Stage]:
    """In the order of computing, so that a residual block's sum comes after the layers inside it."""
    layers = sorted((each for each in member.layers if each.output != each.input), key=lambda x: x.output)
    if has_picture and len(layers) > 1 and layers[0].name == "Rescale":
        del layers[0]  # it would only show the picture again
    totals, seen, stages = Counter(layer.name for layer in layers), Counter[str](), []
    for layer in layers:
        seen[layer.name] += 1
        stages.append(
            Stage(f"{layer.name} {seen[layer.name]}" if totals[layer.name] > 1 else layer.name, layer)
        )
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
    activities = iter(_measure(graph, flat, studied) if flat else ())
    return [
        [_describe(stage, next(activities), n_examples, stage is own[-1]) for stage in own] for own in stages
    ]


def _describe(stage: Stage, activity: _Activity, n_examples: int, is_last: bool) -> dict[str, Any]:
    spans = activity.high.astype(np.float64) - activity.low
    can_die = not is_last and stage.layer.activation is not None
    dead = (spans <= _STILL * min(1.0, spans.max())) & can_die
    drawn = np.sort(np.argsort(-spans, kind="stable")[:_MOST_DRAWN])
    groups: list[np.ndarray] = []
    if len(drawn) > _MOST_UNGROUPED and not (is_last or stage.layer.names or len(stage.layer.shape) == 3):
        living = drawn[~dead[drawn]]
        groups = [living[group] for group in firing_groups(activity.means[:, living])]
        drawn = np.setdiff1d(drawn, np.concatenate([drawn[:0], *groups]))
    return vars(stage.layer) | {
        "title": stage.title,
        "units": stage.units,
        "low": activity.low.astype(np.float32),
        "high": activity.high.astype(np.float32),
        "dead": np.flatnonzero(dead).tolist(),
        "groups": [group.tolist() for group in groups],
        "ungrouped": drawn.tolist(),
        "top": _top_rows(activity.means[:n_examples].T).astype(np.uint16),
    }


def _top_rows(by_neuron: np.ndarray) -> np.ndarray:
    if by_neuron.shape[1] <= _TOP_EXAMPLES:
        return np.argsort(-by_neuron, axis=1)
    negated = np.ascontiguousarray(-by_neuron)
    best = np.argpartition(negated, _TOP_EXAMPLES, axis=1)[:, :_TOP_EXAMPLES]
    return np.take_along_axis(best, np.take_along_axis(negated, best, axis=1).argsort(axis=1), axis=1)


def firing_groups(activity: np.ndarray) -> list[np.ndarray]:
    """Groups of columns that rise together, largest first. Columns that join none are left out."""
    if activity.shape[1] <= _NEIGHBOURS:
        return []
    centred = activity - activity.mean(axis=0, dtype=np.float64)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-30)
    correlations = centred.T @ centred
    np.fill_diagonal(correlations, 0)
    # With all of its edges, the graph of a layer whose neurons are much alike would be one cluster.
    weakest = np.partition(correlations, -_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS, None]
    edges = np.where(correlations >= np.maximum(weakest, _LEAST_CORRELATION), correlations, 0)
    clusters = markov_clusters(edges, _INFLATION)
    large = np.flatnonzero(np.bincount(clusters) >= _LEAST_GROUP)
    return [np.flatnonzero(clusters == cluster) for cluster in large]
