"""bfloat16 products: emulated on any processor, and by the real instruction where there is one."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from mlpjet import MLPClassifier, Network
from mlpjet.cpu.host import bfloat16_support
from mlpjet.layers import Dense


def rounded(array):
    return ((array.astype("float32").view("uint32") + 0x8000) & 0xFFFF0000).view("float32").astype("float64")


def rounded_gradients(network, X, y):
    """Backpropagation through linear layers, with the operands of every product rounded."""
    values, found = [X], []
    for layer in network.layers:
        values.append(rounded(values[-1]) @ rounded(layer.weights) + layer.bias)
    gradient = (values.pop() - y) / len(X)
    for layer in reversed(network.layers):
        found[:0] = rounded(values.pop()).T @ rounded(gradient), rounded(gradient).sum(axis=0)
        gradient = rounded(gradient) @ rounded(layer.weights).T
    return found


def check_against_numpy(sizes, rows):
    generator = np.random.default_rng(rows)
    X, y = (generator.standard_normal((rows, size), "float32") for size in (sizes[0], sizes[-1]))
    X[:, 3:-3:2] = X[:, 8:20] = 0  # with enough rows, these are skipped
    network = Network([Dense(units) for _, units in pairwise(sizes)], precision="bfloat16", random_state=0)
    found, exact = network.gradients(X, y)[1], Network(network.layers).gradients(X, y)[1]
    for ours, expected, unrounded in zip(found, rounded_gradients(network, X, y), exact, strict=True):
        # A sum on the edge may round the other way, so compare with the effect of rounding everything.
        assert np.linalg.norm(ours - expected) < 0.3 * np.linalg.norm(unrounded - expected)


@pytest.mark.parametrize("bits", ["128", "256", "512"])
@settings(max_examples=8)
@given(st.lists(st.integers(32, 75), min_size=3, max_size=3), st.sampled_from([5, 37, 531]))
def test_emulated_products_match_rounded_numpy(bits, sizes, rows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLPJET_EMULATE_BFLOAT16", "1")
        patch.setenv("MLPJET_VECTOR_BITS", bits)
        check_against_numpy(sizes, rows)


@pytest.mark.skipif(bfloat16_support() is None, reason="this processor has no bfloat16 instruction")
@pytest.mark.parametrize("rows", [37, 640])
def test_the_real_instruction_matches_rounded_numpy(rows):
    check_against_numpy([77, 45, 33], rows)


def fitted(precision, **options):
    X = np.random.default_rng(0).standard_normal((1000, 64), "float32")
    model = MLPClassifier(
        (256, 64), precision=precision, tol=1, n_iter_no_change=3, random_state=0, **options
    )
    return model.fit(X, X[:, 0] * X[:, 1] > 0)


def test_training_follows_float32_and_ignores_the_thread_count(monkeypatch):
    monkeypatch.setenv("MLPJET_EMULATE_BFLOAT16", "1")
    one, three, exact = fitted("bfloat16", n_threads=1), fitted("bfloat16", n_threads=3), fitted("float32")
    assert one.network_.precision_used == "bfloat16"
    assert_array_equal(one.coefs_[0], three.coefs_[0])
    assert one.loss_curve_ != exact.loss_curve_
    assert_allclose(one.loss_curve_, exact.loss_curve_, rtol=0.01)


def test_float32_runs_where_the_processor_lacks_bfloat16(monkeypatch):
    monkeypatch.setattr("mlpjet.network.stepping.bfloat16_support", lambda: None)
    model = fitted("bfloat16")
    assert model.network_.precision_used == "float32"
    assert_array_equal(model.coefs_[0], fitted("float32").coefs_[0])
