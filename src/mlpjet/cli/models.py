"""One way to ask any saved model for its answers: a table or image estimator, a drop-in or a `Network`."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import mlpjet


@dataclass(frozen=True)
class Answer:
    """A model's answers for one target."""

    target: str
    predictions: np.ndarray
    classes: np.ndarray | None = None  # None for regression
    probabilities: np.ndarray | None = None  # (rows, classes), if asked for and if the model has any


def is_for_tables(model: Any) -> bool:
    return hasattr(model, "ensembles_")


def is_for_images(model: Any) -> bool:
    return hasattr(model, "form_")


def is_network(model: Any) -> bool:
    return isinstance(model, mlpjet.Network)


def network_of(model: Any) -> Any:
    """The one network of any model that is not an ensemble."""
    if is_network(model):
        return model
    return model.network_ if is_for_images(model) else model.current_network()


def n_inputs(model: Any) -> int:
    shape = network_of(model).input_shape
    if shape is None:
        raise ValueError("This network was saved before it had any weights. Fit it, and save it again.")
    return math.prod(shape)


def answers_of(model: Any, inputs: Any, probabilities: bool = False) -> list[Answer]:
    if is_network(model):
        return _network_answers(model, inputs)
    if is_for_tables(model):
        return _table_answers(model, inputs, probabilities)
    if not hasattr(model, "classes_"):
        return _amounts(model.predict(inputs))
    classes, chances = np.asarray(model.classes_), model.predict_proba(inputs)
    if getattr(model, "out_activation_", None) == "logistic" and model.n_outputs_ > 1:
        return _yes_or_no(chances > 0.5, chances)
    return [_likeliest("y", classes, chances)]


def _table_answers(model: Any, table: Any, probabilities: bool) -> list[Answer]:
    ensembles = model.ensembles_
    if probabilities and ensembles[0].classes is not None:
        chances = model.predict_proba(table)
        by_target = chances if isinstance(chances, list) else [chances]
        return [
            _likeliest(one.target, one.classes, own) for one, own in zip(ensembles, by_target, strict=True)
        ]
    columns = model.predict(table).reshape(-1, len(ensembles)).T
    return [Answer(one.target, own, one.classes) for one, own in zip(ensembles, columns, strict=True)]


def _network_answers(network: Any, inputs: np.ndarray) -> list[Answer]:
    from scipy.special import expit, softmax

    link = network.loss.link
    if link not in ("softmax", "sigmoid", "step"):
        return _amounts(network.predict(inputs))
    raw = network.forward(inputs, raw=True).reshape(len(inputs), -1)
    if link == "softmax":
        return [_likeliest("y", np.arange(raw.shape[1]), softmax(raw, axis=1))]
    return _yes_or_no(raw > 0, expit(raw) if link == "sigmoid" else None)


def _likeliest(target: str, classes: np.ndarray, chances: np.ndarray) -> Answer:
    return Answer(target, classes[chances.argmax(axis=1)], classes, chances)


def _names(count: int) -> list[str]:
    return ["y"] if count == 1 else [f"y{place}" for place in range(count)]


def _amounts(values: np.ndarray) -> list[Answer]:
    columns = values.reshape(len(values), -1).T
    return list(map(Answer, _names(len(columns)), columns))


def _yes_or_no(decisions: np.ndarray, chances: np.ndarray | None) -> list[Answer]:
    both = None if chances is None else np.stack([1 - chances, chances], axis=2)
    return [
        Answer(name, decisions[:, at].astype(np.int64), np.arange(2), None if both is None else both[:, at])
        for at, name in enumerate(_names(decisions.shape[1]))
    ]
