"""A portable graph as an ONNX model."""

import json

import numpy as np
from onnx import ModelProto, ValueInfoProto, helper

import mlpjet
from mlpjet.export.onnx_nodes import write_nodes
from mlpjet.export.onnx_writer import ML_DOMAIN, Writer, element_type, tensor
from mlpjet.graph.nodes import Graph, Input, Shape

_OPSETS = {"": 20, ML_DOMAIN: 3}  # 20 is the first that can split text
_LARGEST_FILE = 2_000_000_000  # bytes; the format cannot hold 2 GiB
_INPUT_FORMS = {
    "array": "Numbers, as in training.",
    "image": "Pixels as (height, width) or (height, width, channels).",
    "number": "A number: 12% is 0.12, and a time of day or a duration is seconds; NaN if missing.",
    "date": "Days since 1970-01-01 UTC, with the time of day as the fraction; NaN if missing.",
    "boolean": "Text such as True, no or 1; empty if missing.",
    "category": "The level as text; empty if missing.",
    "text": "Free text; empty if missing.",
}


def _declared(name: str, dtype: object, shape: Shape, about: str) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, element_type(dtype), ["rows", *shape], about)


def _form_of(given: Input) -> str:
    return _INPUT_FORMS[given.kind] + (f" Its unit is {given.unit}." if given.unit else "")


def _labels(classes: np.ndarray) -> np.ndarray:
    """The classes in a type that every runtime has: bool, int64, a float, or else text."""
    labels = np.array(classes.tolist()) if classes.dtype == object else classes
    if labels.dtype.kind in "iu" and labels.max() < 2**63:
        return labels.astype(np.int64)
    return labels if labels.dtype.kind in "bf" else classes.astype(str)


def _prediction(op: Writer, graph: Graph, names: list[str]) -> tuple[str, np.dtype, Shape]:
    """Several targets become columns of one output, so labels of different types all become text."""
    values, node = (
        [names[each.prediction] for each in graph.targets],
        graph.nodes[graph.targets[0].prediction],
    )
    dtype = np.dtype(node.dtype)
    if graph.task != "regression":
        labels = [np.arange(2) if each.classes is None else _labels(each.classes) for each in graph.targets]
        alike = len({each.dtype.kind for each in labels}) == 1
        labels = [each if alike else each.astype(str) for each in labels]
        dtype = np.result_type(*labels)
        values = [
            op("Gather", each.astype(dtype), op.cast(places, "int64"))
            for each, places in zip(labels, values, strict=True)
        ]
    if len(values) == 1:
        return values[0], dtype, node.shape
    return op("Concat", *(op.reshape(each, (1,)) for each in values), axis=1), dtype, (len(values),)


def _outputs(op: Writer, graph: Graph, names: list[str]) -> list[ValueInfoProto]:
    def output(name: str, about: str, value: str, dtype: object, shape: Shape) -> ValueInfoProto:
        name = op.name(name)
        op.write("Identity", [value], [name])
        return _declared(name, dtype, shape, about)

    outputs = [output("prediction", "What predict returns.", *_prediction(op, graph, names))]
    for target in graph.targets:
        if (place := target.probabilities) is not None:
            name = "probabilities" if len(graph.targets) == 1 else f"probabilities_{target.name}"
            node = graph.nodes[place]
            outputs.append(output(name, "What predict_proba returns.", names[place], node.dtype, node.shape))
    return outputs


def onnx_model(graph: Graph) -> ModelProto:
    op = Writer(each.name for each in graph.inputs)
    inputs = [
        _declared(each.name, graph.nodes[each.node].dtype, graph.nodes[each.node].shape, _form_of(each))
        for each in graph.inputs
    ]
    names = write_nodes(op, graph.nodes, {each.node: each.name for each in graph.inputs}, graph)
    outputs = _outputs(op, graph, names)
    nodes, constants = op.needed_for(each.name for each in outputs)
    size = sum(array.nbytes for array in constants.values())
    if size > _LARGEST_FILE:
        raise ValueError(f"An ONNX file holds up to 2 GB, but this model needs {size / 1e9:.1f} GB.")
    opsets = [
        helper.make_opsetid(domain, _OPSETS[domain]) for domain in sorted({"", *(n.domain for n in nodes)})
    ]
    model = helper.make_model_gen_version(
        helper.make_graph(nodes, graph.model, inputs, outputs),
        opset_imports=opsets,
        producer_name="mlpjet",
        producer_version=mlpjet.__version__,
    )
    model.graph.initializer.extend(tensor(name, array) for name, array in constants.items())
    classes = [_labels(each.classes).tolist() for each in graph.targets if each.classes is not None]
    if classes:
        listed = json.dumps(classes[0] if len(classes) == 1 else classes, ensure_ascii=False)
        helper.set_model_props(model, {"classes": listed})
    return model
