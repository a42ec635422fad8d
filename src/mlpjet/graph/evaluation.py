"""What each kind of node computes, in plain NumPy: the reference for every other reader of the graph."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from mlpjet.graph.nodes import POINTWISE, Graph, Node


def _windows(x: np.ndarray, size: Sequence[int], stride: Sequence[int]) -> np.ndarray:
    """Axes: row, y, x, channel, and y and x inside the window."""
    return sliding_window_view(x, tuple(size), axis=(1, 2))[:, :: stride[0], :: stride[1]]


def _convolve(x: np.ndarray, weights: np.ndarray, bias: np.ndarray, stride: Any, padding: Any) -> np.ndarray:
    padded = np.pad(x, [(0, 0), *((each, each) for each in padding), (0, 0)])
    return np.tensordot(_windows(padded, weights.shape[:2], stride), weights, ((4, 5, 3), (0, 1, 2))) + bias


def _pool(x: np.ndarray, size: Any, stride: Any, largest: bool) -> np.ndarray:
    windows = _windows(x, size, stride)
    return windows.max(axis=(4, 5)) if largest else windows.mean(axis=(4, 5))


def _normalize(x: np.ndarray, epsilon: float) -> np.ndarray:
    return (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + epsilon)


def _search(x: np.ndarray, knots: np.ndarray, starts: np.ndarray) -> np.ndarray:
    counts = [np.searchsorted(own, x[:, i], "right") for i, own in enumerate(np.split(knots, starts[1:-1]))]
    return np.where(np.isnan(x), 0, np.column_stack(counts))


def _match(x: np.ndarray, spellings: Sequence[str], codes: np.ndarray, default: int) -> np.ndarray:
    known = dict(zip(spellings, codes.tolist(), strict=True))
    return np.array([known.get(text.strip(" "), default) for text in x])


def _words(x: np.ndarray, spellings: Sequence[str], codes: np.ndarray) -> np.ndarray:
    known, found = dict(zip(spellings, codes.tolist(), strict=True)), np.zeros((len(x), codes.max() + 1))
    for row, text in zip(found, x, strict=True):
        row[[known[piece] for piece in text.split() if piece in known]] = 1
    return found


_KINDS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name, None) or getattr(special, name) for name in POINTWISE},
    "constant": lambda values: values,
    "cast": lambda x: x,
    "reshape": lambda x: x,
    "take": lambda x, places: x[:, places],
    "concatenate": lambda *parts: np.concatenate(parts, axis=1),
    "dense": lambda x, weights, bias: x @ weights + bias,
    "convolve": _convolve,
    "pool": _pool,
    "normalize": _normalize,
    "softmax": lambda x: special.softmax(x, axis=-1),
    "argmax": lambda x: x.argmax(axis=-1),
    "lookup": lambda x, table: table[x.astype(np.intp)],
    "search": _search,
    "match": _match,
    "words": _words,
}


def _compute(node: Node, operands: list[np.ndarray], graph: Graph) -> np.ndarray:
    if node.kind != "activate":
        return np.asarray(_KINDS[node.kind](*operands, **node.settings), node.dtype)
    for step in graph.activations[node.settings["name"]][1:]:
        operands.append(_compute(step, [operands[place] for place in step.inputs], graph))
    return operands[-1]


def evaluate(graph: Graph, inputs: Mapping[str, Any], wanted: Sequence[int]) -> list[np.ndarray]:
    """The values of the nodes `wanted`, with a first axis of rows. `inputs` has an array for each input."""
    given = {each.node: inputs[each.name] for each in graph.inputs}
    rows = len(next(iter(inputs.values())))
    order = sorted(graph.needed_for(wanted))
    last_reader = {source: place for place in order for source in graph.nodes[place].inputs}
    last_reader |= dict.fromkeys(wanted, len(graph.nodes))
    values: dict[int, np.ndarray] = {}
    for place in order:
        node = graph.nodes[place]
        if node.kind == "input":
            value = np.asarray(given[place], object if node.dtype == "text" else node.dtype)
        else:
            with np.errstate(all="ignore"):  # both sides of a `where` are computed
                value = _compute(node, [values[source] for source in node.inputs], graph)
        values[place] = value if node.kind == "constant" else value.reshape(rows, *node.shape)
        for source in set(node.inputs):
            if last_reader[source] == place:
                del values[source]
    return [values[place] for place in wanted]
