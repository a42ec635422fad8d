"""Predicting a part at a time, for a memory-mapped array or a Dask frame."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeVar, cast

import numpy as np

from mlpjet.estimators.dask_tasks import is_dask
from mlpjet.mapped import is_large_mapped

Method = TypeVar("Method", bound=Callable[..., Any])


def is_in_parts(X: Any) -> bool:
    return is_dask(X) or (is_large_mapped(X) and X.ndim == (1 if X.dtype.names else 2))


def by_parts(labels: Callable[[Any], list[Any]]) -> Callable[[Method], Method]:
    """Extend a method that predicts. `labels(ensemble)` names the columns of one target's answer."""

    def extend(method: Method) -> Method:
        @wraps(method)
        def extended(model: Any, X: Any, *arguments: Any, **options: Any) -> Any:
            if not is_in_parts(X):
                return method(model, X, *arguments, **options)
            answer = partial(_answer, model, method.__name__, arguments, options)
            return _by_partition(answer, X, _names(model, labels)) if is_dask(X) else _by_slices(answer, X)

        return cast(Method, extended)

    return extend


def _answer(model: Any, method: str, arguments: tuple[Any, ...], options: dict[str, Any], part: Any) -> Any:
    return getattr(model, method)(part, *arguments, **options)


def _by_slices(answer: Callable[[Any], Any], X: np.ndarray) -> Any:
    from mlpjet.columns.messages import renumbering
    from mlpjet.estimators.tabular.streaming.parts import row_slices

    answers = []
    for rows in row_slices(X):
        with renumbering(range(len(X))[rows]):
            answers.append(answer(np.array(X[rows], order="F")))
    if isinstance(answers[0], list):
        return [np.concatenate(own) for own in zip(*answers, strict=True)]
    return np.concatenate(answers)


def _names(model: Any, labels: Callable[[Any], list[Any]]) -> list[Any]:
    first, *others = ensembles = model._fitted()
    if not others:
        return labels(first)
    return [
        one.target if label == one.target else f"{one.target}_{label}"
        for one in ensembles
        for label in labels(one)
    ]


def _by_partition(answer: Callable[[Any], Any], X: Any, names: list[Any]) -> Any:
    """A lazy Dask series or frame, partitioned and indexed as `X` is."""
    from mlpjet.estimators.tabular.streaming.parts import as_dask_frame

    frame, labelled = as_dask_frame(X), partial(_labelled, answer, names)
    return frame.map_partitions(labelled, meta=labelled(frame._meta))


def _labelled(answer: Callable[[Any], Any], names: list[Any], partition: Any) -> Any:
    import pandas as pd

    values = answer(partition)
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return pd.Series(values, partition.index, name=names[0])
    values = np.hstack(values) if isinstance(values, list) else values.reshape(len(values), len(names))
    return pd.DataFrame(values, partition.index, names)
