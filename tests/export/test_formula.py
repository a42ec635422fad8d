import re

import numpy as np
import pandas as pd
import pytest
from graph.specimens import ACTIVATIONS, DESIGNS, specimen
from scipy.special import erf

from mlpjet import MLPClassifier, Network, register_activation
from mlpjet import layers as L


def run_formula(text, x):
    """Run the printed equations as Python. The result is y, or y1, y2 and so on if they are listed."""
    text = re.sub(r"(?<=[a-zA-Z])\[([\d,]+)\]", lambda found: "_" + found[1].replace(",", "_"), text)
    whole, *equations = filter(None, (line.partition("#")[0].strip() for line in text.splitlines()))
    names = vars(np) | {"erf": erf, "x": x} | {f"x{i}": value for i, value in enumerate(x, 1)}
    functions = [each for each in equations if each.partition(" = ")[0].endswith(")")]
    for equation in functions:
        exec("def " + equation.replace(" = ", ": return "), names)
    for equation in (each for each in equations if each not in functions):
        left, _, right = equation.partition(" = ")
        exec(f"{left} = array({right})", names)
    if "y1" in names:
        return np.array([names[name] for name in names if re.fullmatch(r"y\d+", name)])
    exec(whole, names)
    return names["y"]


@pytest.mark.parametrize("name", ["classes", "binary", "labels", "perceptron", "counts", *ACTIVATIONS])
def test_a_tiny_formula_computes_what_the_network_does(name):
    network, X = specimen(name, rows=5)
    found = [run_formula(network.formula(), x) for x in X]
    np.testing.assert_allclose(found, network.forward(X), rtol=1e-4, atol=1e-4)


def test_a_tiny_formula_with_skips_and_normalisation():
    block = L.Residual(L.Dense(2, "tanh"), L.Residual(L.Dense(2, "silu")), L.BatchNorm())
    network = Network([L.Rescale(-2.0, -1e-7), block, block, block, L.Dense(2, "softmax")], input_shape=2)
    rng = np.random.default_rng(0)
    for parameter in network.parameters()[2:]:
        parameter.array[...] = rng.uniform(0.2, 0.7, parameter.shape)
    X = rng.normal(size=(4, 2))
    np.testing.assert_allclose([run_formula(network.formula(), x) for x in X], network.forward(X), atol=1e-4)


def test_the_link_of_the_loss_replaces_the_last_activation():
    network = Network([L.Dense(2, "relu")], "cross_entropy", input_shape=3)
    assert network.formula().startswith("y = softmax(x @ W1 + b1)\n")


def test_a_larger_network_has_shapes_and_no_numbers():
    text = Network([L.Dense(100, "relu"), L.Dropout(0.1), L.Dense(10, "softmax")], input_shape=784).formula()
    assert text.startswith("y = softmax(relu(x @ W1 + b1) @ W2 + b2)\n")
    assert "(784,) -> (100,), W1: (784, 100), b1: (100,)" in text
    assert "W1 =" not in text


def test_repeats_are_written_once():
    block = L.Residual(L.Dense(16, "relu"), L.Dense(16))
    text = Network([L.Dense(16), *[block] * 50, L.Dense(1)], input_shape=4).formula()
    assert "50 times, for i = 2, 3, ..., 51:" in text
    assert len(text.splitlines()) < 15
    plain = Network([L.Dense(9), L.Activation("tanh")] * 40, input_shape=9).formula()
    assert "40 times, for i = 1, 3, ..., 79:" in plain


def test_layers_that_differ_are_not_taken_for_repeats():
    blocks = [L.Residual(L.Dense(width, "relu"), L.Dense(16)) for width in (8, 8, 9, 8)]
    assert "times" not in Network(blocks, input_shape=16).formula()


def test_an_ensemble_shows_its_blend_and_one_member(table_regressor):
    text = table_regressor.formula()
    assert "net1(x)" in text.splitlines()[0]
    assert text.count("net[n](x) =") < len(table_regressor.ensembles_[0].members)
    assert max(map(len, text.splitlines())) < 400


@pytest.mark.parametrize("name", DESIGNS)
def test_latex_is_balanced(name):
    latex = specimen(name)[0].formula(latex=True)
    assert latex.startswith("\\begin{aligned}\ny &= ")
    assert latex.count("{") == latex.count("}")
    assert not re.search(r"[@#*]|\\\\\s*\[(?!1\.5ex)", latex)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_names_stay_text():
    register_activation("}\x1b[0m", lambda z: 2 * z, lambda z, y: 2.0)
    table = pd.DataFrame(np.eye(2), columns=["\x1b[31ma\nb", r"\input{x}_$%"])
    model = MLPClassifier(2, "}\x1b[0m", max_iter=1).fit(table, ["\x9b2J", "a&b#~^"])
    text, latex = model.formula(), model.formula(latex=True)
    assert all(line.isprintable() for line in (text + latex).split("\n"))
    assert r"'\x1b[31ma\nb'" in text
    assert r"\textbackslash{}input\{x\}\_\$\%" in latex
    assert r"a\&b\#\textasciitilde{}\textasciicircum{}" in latex
