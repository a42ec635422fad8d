import base64
import json

import numpy as np
import pytest
from graph.specimens import DESIGNS, specimen

from mlpjet.graph.evaluation import evaluate
from mlpjet.graph.json_form import to_json
from mlpjet.graph.models import graph_of
from mlpjet.layers.base import walk


@pytest.mark.parametrize("name", DESIGNS)
def test_every_layer_and_the_prediction_equal_the_engine(name):
    network, X = specimen(name)
    graph = graph_of(network)
    views = graph.members[0].layers
    prediction, *outputs = evaluate(
        graph, {"X": X}, [graph.targets[0].prediction, *(view.output for view in views)]
    )
    for view, output, expected in zip(
        views, outputs, network.activations(X, walk(network.layers)), strict=True
    ):
        np.testing.assert_allclose(output.reshape(-1, *view.shape), expected, rtol=1e-4, atol=1e-5)
    assert prediction.shape == network.predict(X).shape
    np.testing.assert_allclose(prediction, network.predict(X), rtol=1e-4, atol=1e-5)


def test_layers_say_where_their_sums_and_weights_are():
    network, _ = specimen("residual")
    graph = graph_of(network)
    views = graph.members[0].layers
    assert [view.depth for view in views] == [0, 0, 1, 1, 1, 2, 1, 0, 0, 0]
    assert sum(view.parameters for view in views) == sum(
        p.array.size for p in network.parameters() if p.learned
    )
    for view, layer in zip(views, walk(network.layers), strict=True):
        if view.name == "Dense":
            assert view.activation == layer.activation
            np.testing.assert_array_equal(graph.nodes[view.sum].settings["weights"], layer.weights)
    assert (views[-2].activation, views[-2].sum) == ("ripple", views[-3].output)


def test_an_activation_computes_a_repeated_part_once():
    steps = graph_of(specimen("ripple")[0]).activations["ripple"]
    assert [step.kind for step in steps].count("sin") == 1


def test_the_graph_keeps_the_weights_of_its_moment():
    network, X = specimen("tanh")
    graph, before = graph_of(network), network.predict(X)
    network.weights[0][...] = 0
    np.testing.assert_allclose(evaluate(graph, {"X": X}, [graph.targets[0].prediction])[0], before, atol=1e-5)


def test_the_json_form_holds_the_exact_weights():
    network, _ = specimen("classes")
    data = json.loads(json.dumps(to_json(graph_of(network)), allow_nan=False))
    weights = data["nodes"][data["members"][0]["layers"][0]["sum"]]["settings"]["weights"]
    assert weights["dtype"] == "float32"
    decoded = np.frombuffer(base64.b64decode(weights["data"]), "<f4").reshape(weights["shape"])
    np.testing.assert_array_equal(decoded, network.weights[0])
    assert data["targets"][0]["classes"] == ["0", "1", "2"]
