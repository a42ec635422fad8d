"""The page computes what Python does."""

import numpy as np
import pytest
from explorer.tables import customers, parcels
from graph.specimens import ACTIVATIONS, DESIGNS, specimen
from scipy import sparse

from mlpjet import (
    ImageClassifier,
    ImageRegressor,
    MLPClassifier,
    Network,
    TabularClassifier,
    TabularRegressor,
)
from mlpjet import layers as L

SOME = range(6)


def assert_same(found, expected, scale=1.0):
    np.testing.assert_allclose(found, np.reshape(expected, found.shape), rtol=0, atol=1e-4 * scale)


def test_image_mlp(read, digits):
    model, X, y = digits
    assert_same(read(model.explore(X, y)).outputs_of(SOME), model.predict_proba(X[:6]))


def test_image_cnn(read, digits):
    _, X, y = digits
    model = ImageClassifier("cnn", quality="fast", epochs=3, augment=False, random_state=0).fit(X, y)
    page = read(model.explore(X[:20], y[:20]))
    assert_same(page.outputs_of(SOME), model.predict_proba(X[:6]))

    first = next(layer for layer in model.network_.layers if isinstance(layer, L.Conv2D))
    (maps,) = model.network_.activations(model.prepare(X[5:6]), [first])
    drawn = page.pixels('.layer[aria-label="Conv2D 1"] [data-unit="2"] canvas')[..., 3]
    assert np.corrcoef(drawn.ravel(), np.abs(maps[0, ..., 2]).ravel())[0, 1] > 0.95
    assert page.count("#weights canvas") == first.filters

    page.neuron("Conv2D 1", 2).click()
    page.press("Mute")
    strongest = maps[0, ..., 2].flat[np.abs(maps[0, ..., 2]).argmax()]
    assert_same(page.numbers(".arithmetic .term").sum(), strongest)
    assert_same(page.numbers(".arithmetic .sum"), strongest)
    first.weights[..., 2] = first.bias[2] = 0
    assert_same(page.outputs, model.predict_proba(X[5:6]))


def test_colour_image_regressor(read):
    X = np.random.default_rng(0).integers(0, 256, (40, 9, 12, 3), np.uint8)
    y = X.mean(axis=(1, 2))[:, :2] / 100
    model = ImageRegressor(hidden_layer_sizes=(8,), epochs=2, augment=False, random_state=0).fit(X, y)
    page = read(model.explore(X, y))
    assert_same(page.outputs_of(SOME), model.predict(X[:6]))
    np.testing.assert_array_equal(page.pixels("#seen")[..., :3], X[5])


def test_table_ensemble_whichever_member_is_shown(read, ensemble):
    model, table = ensemble
    assert {"number", "category", "boolean", "date", "text"} <= set(model.column_types_.values())
    page = read(model.explore(table, "left"))
    assert_same(page.outputs_of(SOME), model.predict_proba(table[:6]))
    lit = page.neuron("Dense 1", 0).get_attribute("style")
    page.field("Member").select_option(index=1)
    assert page.neuron("Dense 1", 0).get_attribute("style") != lit
    assert_same(page.outputs, model.predict_proba(table[5:6]))


def test_table_regressor_with_two_targets(read):
    table = customers(80)[["plan", "insured", "joined", "visits", "income"]]
    model = TabularRegressor("fast", random_state=0).fit(table, ["visits", "income"])
    page, expected = read(model.explore(table, ["income", "visits"])), model.predict(table[:6])
    assert_same(page.outputs_of(SOME), expected[:, 0], table.visits.std())
    assert page.text("#truth") == f"True: {table.visits[5]}"
    page.field("Target").select_option("income")
    assert_same(page.outputs_of(SOME), expected[:, 1], table.income.std())


def test_table_model_with_nothing_to_learn(read):
    table, y = {"same": [1] * 12}, ["a", "b", "b"] * 4
    model = TabularClassifier("fast").fit(table, y)
    for page in model.explore(), model.explore(table, y):
        assert_same(read(page).outputs, model.predict_proba(table)[0])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_multilabel_drop_in_on_sparse_rows(read):
    X = sparse.random_array((60, 300), density=0.05, rng=0, format="csr")
    y = (X[:, :30].toarray().reshape(60, 3, 10).sum(axis=2) > 0).astype(int)
    model = MLPClassifier((8,), max_iter=20, random_state=0).fit(X, y)
    page = read(model.explore(X, y))
    assert_same(page.outputs_of(SOME), model.predict_proba(X[:6]))
    page.field("Output").select_option("label 2")
    assert f"{(model.predict(X)[:, 2] != y[:, 2]).sum()} mistake" in page.text("#score")
    page.field("Find a column").fill("x299")
    assert page.count(".control") == 1


@pytest.mark.parametrize("name", [name for name in DESIGNS if name not in ACTIVATIONS])
def test_every_layer_and_activation(read, name):
    network, X = specimen(name, rows=3)
    page, expected = read(network.explore(X)), network.forward(X).reshape(3, -1)
    found = page.outputs_of(range(3))
    found = found[:, 1:] if expected.shape[1] == 1 < found.shape[1] else found
    assert_same(found, expected[:, :12], max(1, np.abs(expected).max()))
    open_each = "(all) => all.map((layer) => layer.querySelector('.neuron').click() ?? neuron.innerText)"
    assert not any("not a number" in text for text in page.tab.locator(".layer").evaluate_all(open_each))


def test_a_hundred_residual_layers(read):
    blocks = [L.Residual(L.Dense(8, "relu"), L.Dense(8))] * 100
    network = Network([L.Dense(8), *blocks, L.Dense(3, "softmax")], input_shape=4, random_state=0)
    X = np.random.default_rng(0).normal(size=(6, 4))
    page = read(network.explore(X))
    assert_same(page.outputs_of(SOME), network.forward(X))
    page.field("First layer shown").press("End")
    page.neuron("Residual 100", 3).click()
    terms = page.numbers(".arithmetic .term")
    assert len(terms) == 2
    assert_same(terms.sum(), network.activations(X[5:])[-2][0, 3])


def test_units_times_padded_codes_and_date_serials(read):
    table, _, price = parcels()
    model = TabularRegressor("fast", random_state=0).fit(table, price)
    page = read(model.explore(table, price))
    assert_same(page.outputs_of(SOME), model.predict(table[:6]), price.std())
    assert "weight (kg)" in page.text("#input")
    assert " kg" in page.text("#mistakes")


def test_the_effect_lists_the_inputs_own_level_however_rare(read, ensemble):
    model, table = ensemble
    page, rarest = read(model.explore(table[:1])), table.town.value_counts().index[-1]
    page.field("Column").select_option("town")
    page.field("town").select_option(rarest)
    page.settle()
    chance = model.predict_proba(table[:1].assign(town=rarest))[0, 1]
    assert page.text("#effect-plot [data-chosen]").split("\n") == [rarest, f"{chance:.1%}"]
