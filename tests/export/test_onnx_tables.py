import numpy as np
import pandas as pd
import pytest
from explorer.tables import parcels
from export.runtime import assert_same_answers, session_of
from export.tables import WORDS, awkward_table, raw_feed
from hypothesis import given, settings
from hypothesis import strategies as st

import mlpjet
from mlpjet import TabularClassifier, TabularRegressor
from mlpjet.encoding import Feature
from mlpjet.export import onnx_inputs
from mlpjet.graph.evaluation import evaluate
from mlpjet.graph.models import graph_of

pytestmark = pytest.mark.filterwarnings(
    "ignore::mlpjet.columns.ColumnWarning", "ignore::mlpjet.estimators.tabular.LeakWarning"
)


@pytest.fixture(scope="module")
def session(table_regressor):
    return session_of(table_regressor)


def new_rows():
    table, _ = awkward_table(60, 1)
    table = table.astype({"zone": object, "flag": object})
    for column, cells in {
        "prediction": [np.nan, np.inf, -np.inf, 1e300, 0],
        "constant_0": [99, -1],
        "when": [pd.NaT, pd.Timestamp("1931-05-06 07:08"), pd.Timestamp("2024-03-04")],
        "member": ["Yes", "NO", "maybe", " yes ", "1"],
        "flag": [None, "TRUE", 1.0],
        "colour": ["new", " red ", "NA", "Gru\u0308n", "RED", "Light Blue"],
        "shop": ["shop 99", None],
        "zone": [3.0, 77, None],
        "review": [None, "", "null", "null x", "Good, BAD!", "good\nbad\tslow\xa0late", "cafe\u0301", " "],
    }.items():
        table.loc[: len(cells) - 1, column] = cells
    return table


def test_the_table_has_every_kind_of_column_and_feature(table_regressor):
    assert set(table_regressor.column_types_.values()) == {"number", "date", "boolean", "category", "text"}
    features = table_regressor.ensembles_[0].encoding.features
    assert set(map(type, features)) == set(Feature.__subclasses__())


def test_raw_columns(table_regressor, session):
    table = new_rows()
    assert_same_answers(table_regressor, table, raw_feed(session, table), session=session)


def test_each_row_alone(table_regressor, session):
    table = new_rows()
    for row in range(8):
        alone = table[row : row + 1]
        assert_same_answers(table_regressor, alone, raw_feed(session, alone), session=session)


def test_no_rows(session):
    assert session.run(None, raw_feed(session, new_rows()[:0]))[0].shape == (0,)


def test_onnx_inputs_reads_what_predict_reads(table_regressor, session):
    table = new_rows()
    table["when"] = table["when"].dt.strftime("%d %B %Y, %H:%M")
    table.loc[:1, ["zone", "colour"]] = ["04", "red\t"]
    table["constant_0"] = [f"${value}" for value in table["constant_0"]]
    assert_same_answers(table_regressor, table, session=session)


def test_the_graph_encodes_as_the_model_does(table_regressor, session):
    graph, table, encoding = graph_of(table_regressor), new_rows(), table_regressor.ensembles_[0].encoding
    expected = encoding.encode(table_regressor.schema_.read(table), len(table))
    for feed in raw_feed(session, table), onnx_inputs(table_regressor, table):
        np.testing.assert_allclose(evaluate(graph, feed, [graph.members[0].input])[0], expected, atol=1e-6)
    names, embedding = graph.members[0].features, graph.members[0].layers[0]
    assert len(set(names)) == encoding.width
    assert len(set(embedding.names)) == embedding.shape[0]
    np.testing.assert_array_equal(expected[10:, names.index("colour = red")], table["colour"][10:] == "red")


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from([*WORDS, *" \t\n\r\u2003.,X"])).map("".join), min_size=1, max_size=4)
)
def test_any_text(table_regressor, session, texts):
    table = awkward_table(len(texts), 2)[0].assign(review=texts)
    assert_same_answers(table_regressor, table, raw_feed(session, table), session=session)


def test_a_loaded_model_exports_the_same_file(table_regressor, tmp_path):
    table_regressor.save(tmp_path / "model.mlpjet")
    assert mlpjet.load(tmp_path / "model.mlpjet").to_onnx() == table_regressor.to_onnx()


def test_classifiers_of_one_target_and_of_several():
    table, score = awkward_table(200, 0)
    table, others = table[["prediction", "colour", "shop"]], new_rows()
    grades = np.array(["low", "mid", "top"])[np.digitize(score, [1, 2.5])]
    for y in score > 2, pd.DataFrame({"grade": grades, "pass": np.where(score > 2, "yes", "no")}):
        assert_same_answers(TabularClassifier("fast", random_state=0).fit(table, y), others)


def test_labels_of_different_types_become_text():
    X = np.random.default_rng(0).normal(size=(60, 2))
    y = pd.DataFrame({"a": np.where(X[:, 0] > 0, "up", "down"), "b": (X[:, 1] > 0) * 5})
    model = TabularClassifier("fast", random_state=0).fit(X, y)
    labels = session_of(model).run(None, onnx_inputs(model, X))[0]
    assert labels.tolist() == model.predict(X).astype(str).tolist()


def test_several_numbers_from_unnamed_columns():
    X = np.random.default_rng(0).normal(size=(60, 2))
    assert_same_answers(TabularRegressor("fast", random_state=0).fit(X, X[:, ::-1]), X)


@pytest.mark.parametrize("column", [[1.0] * 30, ["same"] * 30])
def test_a_model_that_had_nothing_to_learn(column):
    table = pd.DataFrame({"a": column})
    for model in TabularRegressor("fast"), TabularClassifier("fast"):
        assert_same_answers(model.fit(table, np.arange(30) % 4 // 3 + np.arange(30) % 2), table)
        assert model.formula().startswith("y = ")


def test_units_times_padded_codes_and_date_serials_in_their_documented_form():
    typed, plain, price = parcels()
    model = TabularRegressor("fast", random_state=0).fit(typed, price)
    assert_same_answers(model, typed, plain, price.std())
    assert "kg" in model.to_onnx().graph.input[0].doc_string
