"""Microseconds per prediction in float32, beside scikit-learn and ONNX Runtime on the same weights.

python benchmarks/prediction.py
"""

import time
import warnings
from functools import partial

import onnxruntime
from measuring import fastest, print_table
from onnx import TensorProto, helper, numpy_helper
from sklearn.neural_network import MLPClassifier
from training import SHAPES

import mlpjet


def onnx_session(model: MLPClassifier) -> onnxruntime.InferenceSession:
    """The barest graph for the model, built here so that our own export is not what is being raced."""
    nodes, weights, value = [], [], "X"
    for i, (matrix, bias) in enumerate(zip(model.coefs_, model.intercepts_, strict=True)):
        last = "Softmax" if len(bias) > 1 else "Sigmoid"
        weights += [numpy_helper.from_array(matrix, f"W{i}"), numpy_helper.from_array(bias, f"b{i}")]
        nodes.append(helper.make_node("Gemm", [value, f"W{i}", f"b{i}"], [f"z{i}"]))
        nodes.append(
            helper.make_node(last if i == model.n_layers_ - 2 else "Relu", [f"z{i}"], [value := f"y{i}"])
        )
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None])] for name in ("X", value)]
    graph = helper.make_graph(nodes, "mlp", *ends, weights)
    proto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    return onnxruntime.InferenceSession(proto.SerializeToString())


def rows_of(name: str) -> list[list[object]]:
    X, y = SHAPES[name].table()
    with warnings.catch_warnings(action="ignore"):
        theirs = MLPClassifier(SHAPES[name].sizes[1:-1], max_iter=1).fit(X[:2000], y[:2000])
    ours, session, rows = mlpjet.from_sklearn(theirs), onnx_session(theirs), []
    contenders = (
        ours.predict_proba,
        ours.network_.forward,
        theirs.predict_proba,
        lambda X: session.run(None, {"X": X}),
    )
    for count in 1, 100, 20_000:
        times = []
        for predict in contenders:
            time.sleep(0.3)  # lets the last contender's threads stop spinning
            times.append(fastest(partial(predict, X[:count]), 15, calls=max(1, 500 // count)) * 1e6)
        rows.append(
            [name, f"{count:,}", *times, times[2] / times[0], times[3] / times[0], times[3] / times[1]]
        )
    return rows


if __name__ == "__main__":
    columns = ["Shape", "Rows", "predict_proba", "Network.forward", "scikit-learn", "ONNX Runtime"]
    leads = ["Lead over scikit-learn", "Lead over ONNX Runtime", "Lead of forward over ONNX Runtime"]
    print_table(columns + leads, rows_of("default") + rows_of("mnist"))
