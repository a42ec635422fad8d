"""Rows of a graph's inputs: choosing them, making them up, and running the graph on them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from mlpjet.graph.evaluation import evaluate
from mlpjet.graph.nodes import Graph

if TYPE_CHECKING:
    from mlpjet.explorer.controls import Control
    from mlpjet.explorer.pictures import PictureForm

Inputs = dict[str, np.ndarray]
_CHUNK_VALUES = 2_000_000
_PRODUCTS_PER_VALUE = 20  # a step of NumPy's takes about as long


def count(inputs: Inputs) -> int:
    return len(next(iter(inputs.values()), ()))


def take(inputs: Inputs, rows: np.ndarray | slice) -> Inputs:
    return {name: values[rows] for name, values in inputs.items()}


def join(first: Inputs, second: Inputs) -> Inputs:
    return (
        {name: np.concatenate([first[name], values]) for name, values in second.items()} if first else second
    )


def work(graph: Graph) -> int:
    """What one row costs, counted in products."""
    weighted = (node for node in graph.nodes if "weights" in node.settings)
    products = sum(node.settings["weights"].size * node.size // node.shape[-1] for node in weighted)
    return products + _PRODUCTS_PER_VALUE * sum(node.size for node in graph.nodes)


def in_chunks(graph: Graph, inputs: Inputs, wanted: Sequence[int]) -> Iterator[list[np.ndarray]]:
    """The values of the nodes `wanted`, for as many rows at a time as take little memory."""
    held = max(node.size for node in graph.nodes) + sum(graph.nodes[place].size for place in wanted) // 8
    step = max(1, _CHUNK_VALUES // max(held, 1000))
    for start in range(0, count(inputs), step):
        yield evaluate(graph, take(inputs, slice(start, start + step)), wanted)


def values_of(graph: Graph, inputs: Inputs, wanted: Sequence[int]) -> list[np.ndarray]:
    """For each of the nodes `wanted`, a matrix with a row for each sample."""
    chunks = zip(*in_chunks(graph, inputs, wanted), strict=True)
    return [np.concatenate(parts).reshape(count(inputs), -1) for parts in chunks]


def made_up(graph: Graph, form: "PictureForm | None", controls: Sequence["Control"], rows: int) -> Inputs:
    """Plausible inputs, from which to learn the neurons' ranges and groups where there is no data."""
    rng, first = np.random.default_rng(0), graph.inputs[0]
    if form:
        return {first.name: form.scribbles(rows, rng).reshape(rows, *graph.nodes[first.node].shape)}
    columns = [control.random_values(rows, rng) for control in controls]
    if first.kind == "array":
        array = np.stack(columns, axis=1, dtype=np.float32)
        return {first.name: array.reshape(rows, *graph.nodes[first.node].shape)}
    blank = {first.name: np.full(rows, "", object)}  # a model that uses no column still has an input
    return blank | {control.name: values for control, values in zip(controls, columns, strict=True)}
