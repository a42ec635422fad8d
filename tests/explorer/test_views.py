"""Controls, neurons, results and the page as a whole."""

import copy
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from explorer.reader import content_of
from sklearn.metrics import confusion_matrix

from mlpjet import MLPRegressor, Network, TabularClassifier
from mlpjet.layers import Dense

MARKUP = "</script><img src=x onerror=console.log(1)><!--"


@pytest.fixture
def small():
    """A network whose neuron 3 is dead, with rows and labels."""
    network = Network([Dense(12, "relu"), Dense(3, "softmax")], input_shape=10, random_state=0)
    network.biases[0][:] = np.where(np.arange(12) == 3, -100, 0.25)
    rng = np.random.default_rng(0)
    return network, rng.normal(size=(200, 10)), rng.integers(0, 3, 200)


def test_each_control_changes_the_prediction_as_in_python(read, ensemble):
    model, table = ensemble
    page, row = read(model.explore(table)), table.iloc[0].to_dict()
    page.field("income").press("Home")
    assert page.verdict == "no"
    page.field("income").press("End")
    assert page.verdict == "yes"
    changes = [
        ("income, exact value", "fill", "", None),
        ("income, exact value", "fill", "47.5", 47.5),
        ("visits", "fill", "7", 7),
        ("plan", "select_option", "pro", "pro"),
        ("town", "select_option", "", None),
        ("insured", "select_option", str(not row["insured"]), not row["insured"]),
        ("joined, exact value", "fill", "2021-06-15", "2021-06-15"),
        ("remark", "fill", "Great  staff, really", "Great  staff, really"),
    ]
    for label, action, typed, value in changes:
        getattr(page.field(label), action)(typed)
        row[label.split(",")[0]] = value
        np.testing.assert_allclose(page.outputs, model.predict_proba(row)[0], atol=1e-4, err_msg=label)


def test_importance_leads_to_the_effect_of_a_column(read, ensemble):
    model, table = ensemble
    page = read(model.explore(table))
    assert page.tab.locator("#importance .name").all_inner_texts()[:2] == list(model.importances_)[:2]
    page.settle()
    path = page.tab.locator("#effect .line")
    assert path.bounding_box()["width"] > 200
    heights = [float(point.split()[1].removesuffix("h0")) for point in path.get_attribute("d")[1:].split("L")]
    summary = next(each for each in model.summaries_ if each.name == "income")
    varied = table.iloc[[0] * len(heights)].assign(
        income=np.linspace(summary.low, summary.high, len(heights))
    )
    assert np.corrcoef(heights, model.predict_proba(varied)[:, 1])[0, 1] < -0.9999

    page.tab.locator("#importance button", has_text="plan").click()
    page.settle()
    levels = page.tab.locator("#effect .name").all_inner_texts()
    expected = model.predict_proba(table.iloc[[0] * 3].assign(plan=levels))[:, 1]
    assert page.tab.locator("#effect .figure").all_inner_texts() == [f"{each:.1%}" for each in expected]


def test_a_column_that_does_harm_has_no_bar(read, ensemble):
    model = copy.deepcopy(ensemble[0])
    importances = model.ensembles_[0].importances
    importances.update({name: -1.0 - place for place, name in enumerate(importances)})
    bars = read(model.explore()).tab.locator("#importance .track i")
    assert set(bars.evaluate_all("(all) => all.map((bar) => bar.offsetWidth)")) == {0}


def test_a_neuron_shows_its_arithmetic_and_its_examples(read, small):
    network, X, y = small
    page, hidden = read(network.explore(X, y)), network.activations(X)[0]
    unit = hidden[0].argmax()
    page.neuron("Dense 1", unit).click()
    products, terms = X[0] * network.weights[0][:, unit], page.numbers(".arithmetic .term")
    np.testing.assert_allclose(terms[:6], products[np.argsort(-np.abs(products))[:6]], atol=1e-5)
    assert terms[-1] == 0.25
    np.testing.assert_allclose(
        [terms.sum(), *page.numbers(".arithmetic .output")], hidden[0, unit], atol=1e-5
    )
    assert page.count("#neuron .chart .point") == 1
    assert (
        page.numbers("#neuron .record", "data-example").tolist() == np.argsort(-hidden[:, unit])[:8].tolist()
    )
    assert page.numbers(".layer [data-dead]", "data-unit").tolist() == [3]


def test_muting_equals_cutting_the_neurons_connections(read, small):
    network, X, y = small
    page, unit = read(network.explore(X, y)), network.activations(X)[0][0].argmax()
    before = page.outputs
    page.neuron("Dense 1", unit).click()
    page.press("Mute")
    network.weights[1][unit] = 0
    np.testing.assert_allclose(page.outputs, network.forward(X[:1])[0], atol=1e-5)
    assert np.abs(page.outputs - before).max() > 0.01
    assert f"With none: {before.argmax()} ({before.max():.1%})" in page.text("#unmuted")
    page.press("Unmute all")
    np.testing.assert_array_equal(page.outputs, before)


def test_a_group_is_muted_together(read, digits):
    model, X, _ = digits
    page = read(model.explore(X))
    group = page.tab.locator(".group").first.locator(".neuron")
    group.first.click()
    page.press("Mute its group")
    assert page.count(".layer [data-muted]") == group.count() > 2


def test_neurons_by_keyboard(read, small):
    page = read(small[0].explore(small[1]))
    page.tab.locator("button", has_text="Random").focus()
    for key in "Tab", "Tab", "End", "ArrowLeft", "Enter", "m":
        page.tab.keyboard.press(key)
    assert page.text(".subject") == "Dense 1: neuron 10"
    assert page.numbers(".layer [data-muted]", "data-unit").tolist() == [10]
    for key in "Tab", "Enter":
        page.tab.keyboard.press(key)
    assert page.text(".subject").startswith("Dense 2")


def test_two_inputs_have_a_decision_surface_and_each_neuron_its_own(read):
    hidden = Dense(2, "relu", weights=np.eye(2))
    network = Network([hidden, Dense(1, "sigmoid", weights=np.array([[4.0], [-4.0]]))], input_shape=2)
    page = read(network.explore())
    page.settle()
    red, _, blue, _ = np.moveaxis(page.pixels("#surface canvas"), 2, 0)
    assert red[-1, -1] > blue[-1, -1]  # the second class, where x0 is large and x1 small
    assert red[0, 0] < blue[0, 0]
    across, up = (
        page.pixels(f'[aria-label="Dense 1"] [data-unit="{unit}"] canvas')[..., 3] for unit in (0, 1)
    )
    assert across[:, -1].all()
    assert not across[:, :20].any()
    np.testing.assert_array_equal(up, np.rot90(across))
    page.tab.locator("#surface-plot").click(position={"x": 300, "y": 300})
    assert page.verdict == "1"


def test_confusion_cells_lead_to_examples_and_then_to_their_activations(read, small):
    network, X, y = small
    page, chances = read(network.explore(X, y)), network.forward(X)
    guesses = chances.argmax(axis=1)
    counts = [int(text) for text in page.tab.locator(".matrix button").all_inner_texts()]
    assert counts == [count for count in confusion_matrix(y, guesses).flat if count]
    page.tab.get_by_label("True 2, predicted 0").click()
    shown = page.numbers("#cell .record", "data-example")
    assert set(shown) <= set(np.flatnonzero((y == 2) & (guesses == 0)))
    page.tab.locator("#cell .record").last.click()
    np.testing.assert_allclose(page.outputs, chances[shown[-1]], atol=1e-5)
    worst = [row for row in np.argsort(chances[np.arange(200), y]) if guesses[row] != y[row]][:24]
    assert page.numbers("#mistakes .record", "data-example").tolist() == worst


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_residual_cells_and_learning_curves(read, small):
    _, X, _ = small
    y = X[:, 0] + X[:, 1] ** 2
    model = MLPRegressor(hidden_layer_sizes=(8,), max_iter=15, random_state=0).fit(X, y, X_val=-X, y_val=y)
    page, residuals = read(model.explore(X, y)), y - model.predict(X)
    assert f"RMSE {np.sqrt(np.mean(residuals**2)):.4g}" in page.text("#score")
    assert page.numbers("#mistakes .record", "data-example")[0] == np.abs(residuals).argmax()
    page.tab.locator(".matrix button").last.click()
    assert (residuals[page.numbers("#cell .record", "data-example")] < 0).all()
    assert page.count("#cell .record")
    lines = page.tab.locator("#learning .line").all()
    assert [line.get_attribute("d").count("L") + 1 for line in lines] == [15, 15]


def test_labels_levels_and_column_names_stay_text(read):
    rng, column, target = np.random.default_rng(0), f"a{MARKUP}", f"t{MARKUP}"
    table = pd.DataFrame({column: rng.choice([MARKUP, "__proto__"], 60), "data": rng.normal(size=60)})
    table[target] = np.where((table[column] == MARKUP) ^ (rng.random(60) < 0.1), f"y{MARKUP}", "{{ 7 * 7 }}")
    page = read(TabularClassifier("fast", random_state=0).fit(table, target).explore(table, target))
    page.field(column).select_option(MARKUP)
    page.press("Open the busiest neuron")
    page.tab.locator(".matrix button").first.click()
    page.settle()
    assert page.verdict == f"y{MARKUP}"
    assert page.tab.locator(".control .name").first.text_content() == column
    assert "{{ 7 * 7 }}" in page.text("#outputs")
    assert (page.count("img"), page.count("script")) == (0, 2)


def test_the_policy_refuses_any_other_script(read, small):
    page = read(small[0].explore())
    add = "() => document.body.append(Object.assign(document.createElement('script'), { text: 'ran = 1' }))"
    with page.tab.expect_console_message():
        page.tab.evaluate(add)
    assert page.tab.evaluate("window.ran") is None
    assert "Content Security Policy" in page.messages.pop()


def test_the_page_works_inside_a_notebook(read, small):
    network, X, _ = small
    cell = '<meta charset="utf-8"><link rel="icon" href="data:,">' + network.explore(X)._repr_html_()
    notebook = read(SimpleNamespace(save=lambda path: path.write_text(cell, "utf-8")))
    frame = notebook.tab.frame_locator("iframe")
    assert frame.locator("#verdict").inner_text() == str(network.predict(X)[0])


def test_no_card_covers_another_when_the_page_is_scrolled(read, digits):
    model, X, y = digits
    page = read(model.explore(X, y))
    page.tab.locator("#mistakes").evaluate("(card) => card.scrollIntoView()")
    boxes = [card.bounding_box() for card in page.tab.locator(".card:visible").all()]
    assert len(boxes) == 8
    for first, second in combinations(boxes, 2):
        gaps = [
            max(first[at] - second[at] - second[size], second[at] - first[at] - first[size])
            for at, size in (("x", "width"), ("y", "height"))
        ]
        assert max(gaps) > 0


def test_light_and_dark(read, small):
    page = read(small[0].explore(), color_scheme="dark")
    background = "() => Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    assert page.tab.evaluate(background) < 40
    page.press("Light page")
    assert page.tab.evaluate(background) > 220


@pytest.mark.parametrize("kind", ["digits", "ensemble"])
def test_nothing_is_wider_than_a_phone(read, request, kind):
    model, X, *y = request.getfixturevalue(kind)
    explored = model.explore(X, *(y or ["left"]))
    page = read(explored, width=340)
    page.press("Open the busiest neuron")
    page.settle()
    assert page.tab.evaluate("document.documentElement.scrollWidth") == 340
    assert f"{content_of(explored)['examples']['count']} example rows" in page.text("footer")
