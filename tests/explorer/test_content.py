"""What goes into a page, and what stays out. These tests need no browser."""

import base64

import numpy as np
import pandas as pd
import polars as pl
import pytest
from explorer.reader import content_of
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError

from mlpjet import ImageClassifier, MLPClassifier, Network
from mlpjet.explorer import content
from mlpjet.layers import Dense

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def array(packed):
    return np.frombuffer(base64.b64decode(packed["data"]), packed["dtype"]).reshape(packed["shape"])


def linear(inputs, outputs=1, activation="identity"):
    return Network([Dense(outputs, activation)], input_shape=inputs, random_state=0)


def test_without_data_there_are_no_rows(digits, ensemble):
    for model in digits[0], ensemble[0]:
        page = model.explore()
        inside = content_of(page)
        assert page.n_examples == 0
        assert inside["examples"]["inputs"] == inside["examples"]["rows"] == inside["results"] == []
        assert "holds the model and no example rows" in page.html


def test_only_the_columns_and_words_that_the_model_uses_go_in(ensemble):
    model, table = ensemble
    page = model.explore(table.assign(email="someone@example.org", remark="great, ask for Rumpelstiltskin"))
    assert page.n_examples == len(table)
    assert len(content_of(page)["examples"]["inputs"]) == len(model.schema_.used)
    assert not any(text in page.html for text in ("ACC-00007", "example.org", "Rumpelstiltskin"))
    assert content_of(page)["results"] == []


def test_large_data_is_all_scored_but_few_rows_go_in_and_the_worst_are_among_them():
    network, X = linear(3), np.random.default_rng(0).normal(size=(9000, 3))
    y = network.predict(X) + np.random.default_rng(1).standard_t(3, 9000)
    page = network.explore(X, y)
    inside = content_of(page)
    rows, (result,) = np.array(inside["examples"]["rows"]) - 1, inside["results"]
    assert page.n_examples == len(set(rows)) == content.MAX_EXAMPLES
    np.testing.assert_array_equal(array(inside["examples"]["inputs"][0]), X[rows].astype(np.float32))
    assert np.sum(result["counts"]) == 9000
    assert set(np.argsort(-np.abs(y - network.predict(X)))[:24]) <= set(rows)
    assert set(np.flatnonzero(result["counts"])) == set(array(result["cells"]))


@settings(max_examples=15)
@given(st.integers(1, 60), st.integers(2, 45), st.integers(0, 99))
def test_the_matrix_counts_every_row_once(rows, classes, seed):
    rng, network = np.random.default_rng(seed), linear(2, classes, "softmax")
    X, y = rng.normal(size=(rows, 2)), rng.integers(0, classes, rows)
    (result,) = content_of(network.explore(X, y))["results"]
    assert np.sum(result["counts"]) == rows
    assert result["wrong"] == (network.predict(X) != y).sum()
    assert len(result["heads"]) <= 31


def test_missing_labels_are_not_scored_and_new_ones_are_mistakes(ensemble):
    model, table = ensemble
    (result,) = content_of(model.explore(table[:4], [None, "maybe", *model.predict(table[2:4])]))["results"]
    assert (np.sum(result["counts"]), result["wrong"], result["heads"][-1]) == (3, 1, "(new label)")


def test_neurons_that_fire_together_are_grouped():
    rng, kinds = np.random.default_rng(0), np.arange(48) % 4
    weights = np.eye(4)[:, kinds] + rng.normal(0, 0.02, (4, 48))
    network = Network([Dense(48, "relu", weights=weights), Dense(1)], input_shape=4)
    _, hidden, _ = content_of(network.explore(rng.normal(size=(300, 4))))["stages"][0]
    assert all(len(set(kinds[group])) == 1 for group in hidden["groups"])
    assert 4 <= len(hidden["groups"]) <= 8
    assert sum(map(len, hidden["groups"])) >= 44


def test_importance_finds_the_items_that_a_network_reads():
    network = linear(500)
    network.weights[0][:] = 0
    network.weights[0][[400, 7], 0] = 3, 1
    movements = array(content_of(network.explore())["importance"][0]["values"])
    assert np.argsort(-np.nan_to_num(movements))[:2].tolist() == [400, 7]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_drop_in_model_takes_columns_and_the_target_by_name(frame):
    columns = {"a": [0.5, 1.5, 2.5, 3.5], "b": [4.5, 2.5, 3.5, 1.5]}
    labels = ["x", "y", "x", "y"]
    model = MLPClassifier((3,), max_iter=3, random_state=0).fit(frame(columns), labels)
    shuffled = frame({"kind": labels, "b": columns["b"], "spare": ["s"] * 4, "a": columns["a"]})
    assert model.explore(shuffled, "kind") == model.explore(frame(columns), labels)
    with pytest.raises(ValueError, match=r"lacks column.*'b'|lacks column.*\"b\""):
        model.explore(frame({"a": columns["a"]}))


def test_a_square_number_of_columns_is_not_a_picture():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 64)) + rng.normal(size=(200, 1)) + np.arange(64)
    assert content_of(linear(64).explore(X))["picture"] is None


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (None, [1], "y was given without X"),
        (np.empty((0, 3)), None, "X has no rows"),
        (np.ones((2, 4)), None, r"rows of shape \(3,\).*\(2, 4\)"),
        ([[1, 2, np.nan]], None, "contains NaN"),
        (np.ones((2, 3)), [0, 1, 1], "X has 2 rows, but y has 3"),
        (np.ones((2, 3)), ["cat", "dog"], "No label in y is one of the model's classes"),
        (np.ones((2, 3)), "price", "X has no named columns"),
    ],
)
def test_bad_data_is_refused(X, y, message):
    with pytest.raises(ValueError, match=message):
        linear(3, 2, "softmax").explore(X, y)


def test_unfitted_and_huge_models_are_refused(monkeypatch):
    with pytest.raises(NotFittedError):
        ImageClassifier().explore()
    monkeypatch.setattr(content, "MAX_PARAMETERS", 10)
    with pytest.raises(ValueError, match="at most 10 parameters, but this model has 11"):
        linear(10).explore()


def test_save_writes_the_page_as_utf8(tmp_path):
    page = linear(3).explore()
    page.save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text("utf-8") == page.html
    assert len(repr(page)) < 50
