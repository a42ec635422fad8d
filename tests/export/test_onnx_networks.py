import sys

import numpy as np
import onnx
import pytest
from export.runtime import assert_same_answers, session_of
from graph.specimens import DESIGNS, specimen
from hypothesis import given, settings
from hypothesis import strategies as st

from mlpjet import Network
from mlpjet import layers as L


@pytest.mark.parametrize("name", DESIGNS)
def test_runtime_predicts_as_the_network_does(name):
    network, X = specimen(name)
    assert_same_answers(network, X, {"X": X}, scale=max(1, network.predict(X).std()))


def test_probabilities():
    for name, last in ("classes", slice(None)), ("labels", slice(None)), ("binary", slice(1, 2)):
        network, X = specimen(name)
        probabilities = session_of(network).run(["probabilities"], {"X": X})[0]
        np.testing.assert_allclose(probabilities[:, last], network.forward(X), atol=1e-6)


def test_a_float64_network_takes_float32():
    network, X = specimen("residual", precision="float64")
    assert_same_answers(network, X, {"X": X})


@pytest.mark.parametrize("rows", [0, 1])
def test_few_rows(rows):
    network, X = specimen("classes")
    labels, probabilities = session_of(network).run(None, {"X": X[:rows]})
    assert (labels.shape, probabilities.shape) == ((rows,), (rows, 3))


@settings(derandomize=True, max_examples=15, deadline=None)
@given(
    size=st.tuples(st.integers(1, 4), st.integers(1, 4)),
    stride=st.tuples(st.integers(1, 3), st.integers(1, 3)),
    padding=st.tuples(st.integers(0, 4), st.integers(0, 4)),
    pool=st.sampled_from([L.MaxPool2D, L.AveragePool2D]),
)
def test_any_window(size, stride, padding, pool):
    layers = [L.Conv2D(2, size, stride=stride, padding=padding), pool(stride[::-1], size), L.Dense(2)]
    X = np.random.default_rng(0).normal(size=(5, 13, 11, 2)).astype(np.float32)
    assert_same_answers(Network(layers, input_shape=X.shape[1:], random_state=0), X)


def test_dense_layers_are_gemm_and_a_native_activation():
    operators = [node.op_type for node in specimen("relu")[0].to_onnx().graph.node]
    assert operators == ["Gemm", "Relu", "Gemm", "Identity"]


def test_the_file_is_the_model_returned(tmp_path):
    exported = specimen("classes")[0].to_onnx(tmp_path / "model.onnx")
    assert onnx.load(tmp_path / "model.onnx") == exported
    assert [path.name for path in tmp_path.iterdir()] == ["model.onnx"]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match="pip install onnx"):
        specimen("classes")[0].to_onnx()


def test_a_bfloat16_network_is_exported_in_float32():
    X = np.random.default_rng(0).normal(size=(20, 64)).astype(np.float32)
    full, narrow = (
        Network([L.Dense(64, "relu"), L.Dense(2)], input_shape=64, precision=precision, random_state=0)
        for precision in ("float32", "bfloat16")
    )
    assert_same_answers(full, X, session=session_of(narrow))
