"""The graph of each kind of model: its networks, and what comes before and after them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mlpjet.formulas.activations import SOFTMAX
from mlpjet.graph.decisions import class_target, linked
from mlpjet.graph.lowering import lower_network
from mlpjet.graph.nodes import Graph, Input, Shape, Target
from mlpjet.graph.tracing import Tracer, Value
from mlpjet.network.data import is_sparse
from mlpjet.network.network import Network

ARRAY_INPUT = "X"


def graph_of(model: Any) -> Graph:
    """The portable graph of a `Network` or a fitted estimator, with a copy of the weights it has now."""
    if isinstance(model, Network):
        return _array_graph(model, model, "array", model.blueprint.input_shape)
    if hasattr(model, "current_network"):
        network = model.current_network()
        features = [str(name) for name in getattr(model, "feature_names_in_", ())]
        return _array_graph(model, network, "array", network.blueprint.input_shape, features)
    # Imported here so that the graph of a `Network` does not wait for scikit-learn.
    from sklearn.utils.validation import check_is_fitted

    from mlpjet.graph.tables import table_graph

    check_is_fitted(model)
    if hasattr(model, "form_"):
        return _array_graph(model, model.network_, "image", _image_shape(model))
    return table_graph(model)


def graph_inputs(model: Any, X: Any) -> dict[str, np.ndarray]:
    """Whatever `model.predict` takes, as the arrays that its graph and its ONNX file take."""
    if hasattr(model, "schema_"):
        from mlpjet.graph.columns import column_arrays

        return column_arrays(model.schema_, X)
    if hasattr(model, "form_"):
        X, shape = model.prepare(X), _image_shape(model)
    else:
        shape = (model if isinstance(model, Network) else model.current_network()).blueprint.input_shape
    array = np.asarray(X.toarray() if is_sparse(X) else X, np.float32)
    return {ARRAY_INPUT: array.reshape(len(array), *shape)}


def _image_shape(model: Any) -> Shape:
    """Grey images have no axis of channels, as people hold them."""
    return model.form_.shape[:2] if model.form_.channels == 1 else model.form_.shape


def _array_graph(
    model: Any,
    network: Network,
    kind: str,
    shape: Shape,
    features: Sequence[str] = (),
) -> Graph:
    tracer = Tracer()
    x = tracer.add("input", [], shape, "float32")
    member = lower_network(network, x.reshape(*network.blueprint.input_shape), features)
    last = [layer for layer in member.layers if layer.depth == 0][-1]
    output, raw = Value(tracer, member.output), Value(tracer, last.output if last.sum is None else last.sum)
    # A drop-in estimator's outputs go by its last activation, whatever its network was last trained for.
    link = last.activation if hasattr(model, "current_network") else network.loss.link
    if link == SOFTMAX or (link in ("sigmoid", "step") and raw.size == 1):
        classes = getattr(model, "classes_", np.arange(raw.size if link == SOFTMAX else 2))
        task, target = "classification", class_target("y", range(1), raw.flat(), classes, link)
    elif link in ("sigmoid", "step"):
        raw = raw.reshape(*output.shape)
        task, target = "multilabel", Target("y", (0,), (raw > 0).place, linked(raw, link).place)
    elif kind == "image":
        # `ImageRegressor` applies its last layer, the targets' scale, in float64.
        scaling: Any = network.layers[-1]
        member = replace(member, layers=member.layers[:-1], output=last.input)
        scores = Value(tracer, last.input).flat().cast("float64")
        values = scores * scaling.scale + (scaling.offset + model.target_rounding_)
        task, target = "regression", Target("y", (0,), values.reshape(*model.target_shape_).place)
    else:
        values = linked(raw, link) if link == "exp" else output
        values = values.reshape() if output.shape == (1,) else values.reshape(*output.shape)
        task, target = "regression", Target("y", (0,), values.place)
    inputs = (Input(ARRAY_INPUT, kind, x.place),)
    return Graph(
        type(model).__name__, task, tuple(tracer.nodes), tracer.activations, inputs, (member,), (target,)
    )
