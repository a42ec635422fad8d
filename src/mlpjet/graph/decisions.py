"""From a model's raw outputs to its probabilities and predictions."""

import numpy as np

from mlpjet.formulas.activations import SOFTMAX, find_activation
from mlpjet.graph.nodes import Target
from mlpjet.graph.tracing import Value, concatenate


def linked(raw: Value, link: str) -> Value:
    return raw.then(SOFTMAX, raw.shape) if link == SOFTMAX else raw.activate(find_activation(link))


def class_target(name: str, members: range, raw: Value, classes: np.ndarray, link: str) -> Target:
    """`raw` has a score for each class or, unless the link is softmax, one for the second of two."""
    if link == SOFTMAX:
        chosen, chances = raw.then("argmax", ()), linked(raw, link)
    elif len(classes) == 1:
        chosen, chances = (raw * 0).reshape(), raw * 0 + 1
    else:
        second = linked(raw, link)
        chosen, chances = (raw > 0).reshape(), concatenate([1 - second, second])
    return Target(name, tuple(members), chosen.place, chances.place, np.array(classes))
