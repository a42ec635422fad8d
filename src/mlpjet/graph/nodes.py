"""The portable graph: a flat list of nodes, and what a reader needs to know about them.

A node is known by its place in the list, and reads only earlier nodes. Its `shape` is that of one sample.
Values lie in row-major order, and images are (height, width, channels). Whole numbers and truths (0 or 1)
are held as floats too.

Kind         Settings         Value
-----------  ---------------  ------------------------------------------------------------------------------
input                         The caller's numbers, or one text. See `Graph.inputs`.
constant     values           The same for every sample.
(pointwise)                   One of `POINTWISE`, named as in NumPy. A smaller operand is repeated: a constant
                              as a whole (item `i % size`), any other item by item (its last axis is 1).
cast                          Its input, rounded to the node's `dtype`.
activate     name             The nodes `Graph.activations[name]`, run on each value. The first of them is
                              the input and the last is the result.
reshape                       The same values in the same order.
take         places           The items at `places`.
concatenate                   Its inputs, end to end.
dense        weights, bias    `x @ weights + bias`.
convolve     weights, bias,   `dense` on each window of the image, which has `padding` (y, x) zeros on each
             stride, padding  side. `weights` is (size y, size x, input channels, filters).
pool         size, stride,    The largest or else the mean value of each channel in each window.
             largest
normalize    epsilon          `(x - mean) / sqrt(variance + epsilon)` along the last axis.
softmax                       Along the last axis.
argmax                        The first place of the largest item. The shape is ().
lookup       table            For each item, the row of `table` that it numbers, along a new last axis.
search       knots, starts    For item i, how many of the ascending `knots[starts[i]:starts[i + 1]]` are at
                              most that item; 0 for NaN.
match        spellings,       The code of the spelling that equals the text, spaces around it aside;
             codes, default   `default` if none does.
words        spellings,       Zeros, and a one at the code of each spelling that equals a piece of the text
             codes            between white space.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mlpjet.formulas.symbols import PRIMITIVES

POINTWISE = PRIMITIVES | {"floor", "equal", "isnan"}
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Node:
    kind: str
    inputs: tuple[int, ...]
    shape: Shape
    dtype: str  # "float32", "float64" or "text"
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class Input:
    """The one array that a model takes, or one column of its table.

    "array" and "image" are numbers as `predict` takes them. "number", and "date" as days since 1970, are
    NaN if missing. "category", "boolean" and "text" are text, empty if missing.
    """

    name: str
    kind: str
    node: int
    levels: tuple[str, ...] = ()  # what a category or a boolean may be
    unit: str = ""  # of a number, if training's cells had one


@dataclass(frozen=True)
class LayerView:
    """Where one layer is in the graph. To mute a neuron, zero its item of the node `output`.

    A layer that changes nothing in prediction, such as dropout, has `output == input`.
    """

    name: str  # its class, such as "Dense"
    depth: int  # how many layers it is inside; a layer is listed before those inside it
    shape: Shape  # of its output
    input: int
    output: int
    sum: int | None  # the node before the activation; if "dense" or "convolve", it has the weights and bias
    activation: str | None  # a key of `Graph.activations`, or "softmax"
    parameters: int  # learned ones, without those of the layers inside it
    names: tuple[str, ...] = ()  # of its outputs, while they still stand for named features


@dataclass(frozen=True)
class Member:
    """One network of the model."""

    input: int
    features: tuple[str, ...]  # the names of the items of `input`; empty if they have none
    layers: tuple[LayerView, ...]
    output: int
    losses: tuple[float, ...]  # by epoch
    validation_losses: tuple[float, ...]  # empty if there was no validation


@dataclass(frozen=True)
class Target:
    """What the model predicts. Only a table model can have several targets, each with members of its own.

    The node `prediction` has the shape that `predict` gives one row. It holds a place in `classes`, or 0 or
    1 for each label, or the values. `probabilities` is what `predict_proba` gives.
    """

    name: str
    members: tuple[int, ...]  # places in `Graph.members`; none if there was nothing to learn
    prediction: int
    probabilities: int | None = None
    classes: np.ndarray | None = None


@dataclass(frozen=True)
class Graph:
    model: str  # its class
    task: str  # "classification", "multilabel" or "regression"
    nodes: tuple[Node, ...]
    activations: dict[str, tuple[Node, ...]]
    inputs: tuple[Input, ...]
    members: tuple[Member, ...]
    targets: tuple[Target, ...]

    def needed_for(self, wanted: Iterable[int], given: int | None = None) -> set[int]:
        """The nodes `wanted` and all that they depend on, short of the node `given`."""
        waiting, needed = list(wanted), set()
        while waiting:
            if (place := waiting.pop()) not in needed and place != given:
                needed.add(place)
                waiting += self.nodes[place].inputs
        return needed
