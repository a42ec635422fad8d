"""The caller's data, as the graph's inputs and the true answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpjet.columns import as_table, class_codes
from mlpjet.columns.messages import listed
from mlpjet.explorer import samples
from mlpjet.graph.models import graph_inputs
from mlpjet.graph.nodes import Graph, Target
from mlpjet.images.arrays import gather_images
from mlpjet.network.data import as_columns, as_numbers, is_sparse, require_finite

MAX_SCORED_ROWS = 20_000
_FEWEST_SCORED_ROWS = 100
_MOST_VALUES = 20_000_000
_MOST_PRODUCTS = 15_000_000_000
UNKNOWN_LABEL = -2  # as `class_codes` gives it; a missing one is -1


@dataclass(frozen=True)
class Given:
    """All of the data or, if there is much, a random part."""

    n_rows: int  # of the whole
    rows: np.ndarray  # the place of each in the whole
    inputs: samples.Inputs
    truths: list[np.ndarray]  # for each target: class codes, or a matrix of numbers. Empty without `y`.


def read_given(model: Any, graph: Graph, X: Any, y: Any) -> Given:
    if X is None:
        return Given(0, np.empty(0, np.intp), {}, [])
    if hasattr(model, "schema_"):
        table = as_table(X)
        rows = _scored_rows(table.n_rows, graph)
        n_rows, inputs = table.n_rows, samples.take(graph_inputs(model, table), rows)
        truths = [] if y is None else _table_truths(model, table, y)
    else:
        X, y = _without_names(model, X, y)
        X = gather_images(X, model.form_.shape) if hasattr(model, "form_") else _checked_array(X, graph)
        n_rows = len(X) if isinstance(X, list) else X.shape[0]
        rows = _scored_rows(n_rows, graph)
        inputs = graph_inputs(model, [X[row] for row in rows] if isinstance(X, list) else X[rows])
        require_finite("X", inputs[graph.inputs[0].name], "float32")
        truths = [] if y is None else [_array_truth(graph, y, n_rows)]
    for truth, target in zip(truths, graph.targets, strict=False):
        _check_truth(truth, target, n_rows)
    return Given(n_rows, rows, inputs, [truth[rows] for truth in truths])


def _scored_rows(n_rows: int, graph: Graph) -> np.ndarray:
    if not n_rows:
        raise ValueError("X has no rows. Pass at least one, or leave X out for a page without examples.")
    values = sum(graph.nodes[each.node].size for each in graph.inputs)
    most = min(MAX_SCORED_ROWS, _MOST_VALUES // values, _MOST_PRODUCTS // samples.work(graph))
    count = min(n_rows, max(_FEWEST_SCORED_ROWS, most))
    return np.sort(np.random.default_rng(0).choice(n_rows, count, replace=False))


def _without_names(model: Any, X: Any, y: Any) -> tuple[Any, Any]:
    """Take `y` out of a frame, and put the frame's columns in the order of training."""
    if not hasattr(X, "columns"):
        if isinstance(y, str):
            raise ValueError(f"y names the column {y!r}, but X has no named columns. Pass y's values.")
        return X, y
    table = as_table(X)
    if isinstance(y, str):
        table, y = table.without([y]), table[y]
        y = np.asarray(y.source) if y.known_codes is None else np.asarray(y.source)[y.codes]
    names = list(getattr(model, "feature_names_in_", table.names))
    if absent := [name for name in names if name.strip() not in table.names]:
        raise ValueError(f"X lacks column(s) that the model uses: {listed(absent, 20)}.")
    places = {name: place for place, name in enumerate(table.names)}
    return np.column_stack([np.asarray(table.column(places[name.strip()])) for name in names]), y


def _checked_array(X: Any, graph: Graph) -> Any:
    X, node = X.tocsr() if is_sparse(X) else as_numbers("X", X, "float32"), graph.nodes[graph.inputs[0].node]
    if X.ndim < 2 or np.prod(X.shape[1:]) != node.size:
        raise ValueError(
            f"X must have rows of shape {node.shape}, as in training, but its shape is {X.shape}."
        )
    return X


def _table_truths(model: Any, table: Any, y: Any) -> list[np.ndarray]:
    from mlpjet.columns.cells import as_cells
    from mlpjet.estimators.tabular.arguments import target_columns

    columns, _ = target_columns(table, y, type(model).__name__)
    if len(columns) != len(model.ensembles_):
        targets = listed([each.target for each in model.ensembles_])
        raise ValueError(f"y needs a column for each of the targets {targets}, but it has {len(columns)}.")
    by_name = {getattr(column, "name", None): column for column in columns}
    if by_name.keys() == {each.target for each in model.ensembles_}:
        columns = [by_name[each.target] for each in model.ensembles_]
    return [
        each.column.read(as_cells(each.target, column))[:, None]
        if each.classes is None
        else class_codes(column, each.classes, each.target)
        for each, column in zip(model.ensembles_, columns, strict=True)
    ]


def _array_truth(graph: Graph, y: Any, n_rows: int) -> np.ndarray:
    target, y = graph.targets[0], np.atleast_1d(y.toarray() if is_sparse(y) else y)
    if target.classes is None:
        truth, outputs = as_columns("y", y, n_rows, "float64"), graph.nodes[target.prediction].size
        if truth.shape[1] != outputs:
            raise ValueError(f"y has {truth.shape[1]} column(s), but the model has {outputs} output(s).")
        return truth
    if y.shape[1:] == (len(target.classes),) != (1,):  # one-hot rows
        return y.argmax(axis=1)
    return class_codes(y[:, 0] if y.shape[1:] == (1,) else y, target.classes)


def _check_truth(truth: np.ndarray, target: Target, n_rows: int) -> None:
    if len(truth) != n_rows:
        raise ValueError(f"X has {n_rows:,} rows, but y has {len(truth):,}.")
    if target.classes is not None and truth.max() < 0 and truth.min() == UNKNOWN_LABEL:
        raise ValueError(f"No label in y is one of the model's classes: {listed(target.classes.tolist())}.")
