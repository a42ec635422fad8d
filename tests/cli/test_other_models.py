"""Models saved from Python: the drop-ins and plain networks."""

import numpy as np
import polars as pl
import pytest

import mlpjet
from mlpjet.layers import Dense

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X = np.random.default_rng(0).normal(size=(60, 2))
CODES = (X > 0).sum(axis=1)
FRAME = pl.DataFrame(X, schema=["a", "b"])


def drop_in(kind, inputs, y):
    return kind(hidden_layer_sizes=(8,), max_iter=20, random_state=0).fit(inputs, y), y


def network(last, y):
    return mlpjet.Network([Dense(8, "relu"), last], random_state=0).fit(X, y, 5), y


MODELS = {
    "labels": lambda: drop_in(mlpjet.MLPClassifier, X, np.array(["low", "mid", "high"])[CODES]),
    "multilabel": lambda: drop_in(mlpjet.MLPClassifier, X, (X > 0).astype(int)),
    "amounts": lambda: drop_in(mlpjet.MLPRegressor, X, X.sum(axis=1)),
    "softmax": lambda: network(Dense(3, "softmax"), CODES),
    "sigmoid": lambda: network(Dense(1, "sigmoid"), CODES % 2),
    "two amounts": lambda: network(Dense(2, "identity"), X * 2),
    "unnamed table": lambda: (mlpjet.TabularClassifier("fast", random_state=0).fit(X, CODES), CODES),
}


@pytest.mark.parametrize("name", MODELS)
def test_every_command_takes_the_model(cli, name, tmp_path):
    (model, y), path, data = MODELS[name](), tmp_path / "m", tmp_path / "t.csv"
    model.save(path)
    truths = pl.DataFrame(y.reshape(60, -1), orient="row")
    FRAME.hstack(truths).write_csv(data)
    names, expected = ",".join(truths.columns), model.predict(X).reshape(60, -1)

    written = pl.read_csv(cli("predict", path, data, "--keep", names).out.encode()).drop(truths.columns)
    scores = cli("evaluate", path, data, "--target", names, "--json").json
    if y.dtype.kind == "f":
        np.testing.assert_allclose(written.to_numpy(), expected, rtol=1e-5)
        assert scores["mae"] == pytest.approx(abs(expected - y.reshape(60, -1)).mean(), rel=1e-5)
    else:
        assert written.to_numpy().tolist() == expected.tolist()
        assert scores["accuracy"] == pytest.approx((expected == y.reshape(60, -1)).mean())
    assert "Training history" in cli("show", path).out
    page = cli("explore", path, data, "--target", names, "-o", tmp_path / "p.html", "--no-open")
    assert "60 example rows" in page.out


def test_a_drop_in_with_feature_names_matches_columns_by_name(cli, tmp_path):
    model, _ = drop_in(mlpjet.MLPClassifier, FRAME, CODES)
    model.save(tmp_path / "m")
    FRAME.select("b", pl.lit("x").alias("extra"), "a").write_csv(tmp_path / "t.csv")
    done = cli("predict", tmp_path / "m", tmp_path / "t.csv", "--proba")
    chances = [float(row["probability_2"]) for row in done.rows]
    np.testing.assert_allclose(chances, model.predict_proba(FRAME)[:, 2], rtol=1e-5)
    assert done.err == ""


def test_a_network_refuses_gaps_and_other_widths(refusal, tmp_path):
    MODELS["softmax"]()[0].save(tmp_path / "m")
    (tmp_path / "gap.csv").write_text("a,b\n1,2\n3,\n")
    (tmp_path / "wide.csv").write_text("a,b,c\n1,2,3\n")
    assert "Column 'b', row 2" in refusal("predict", tmp_path / "m", tmp_path / "gap.csv")
    assert "takes 2 columns" in refusal("predict", tmp_path / "m", tmp_path / "wide.csv")


def test_export_writes_a_model_that_onnx_runtime_runs(cli, tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    model, _ = MODELS["softmax"]()
    model.save(tmp_path / "m")
    shown = cli("export", tmp_path / "m", "-o", tmp_path / "m.onnx").out
    session = runtime.InferenceSession(tmp_path / "m.onnx")
    assert all(each.name in shown for each in session.get_outputs())
    labels = session.run(None, {session.get_inputs()[0].name: X.astype(np.float32)})[0]
    assert labels.tolist() == model.predict(X).tolist()
