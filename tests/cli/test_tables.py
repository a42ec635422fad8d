"""train, evaluate, predict and show on tables."""

import io
import re

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import mlpjet

FAST = "--quality", "fast"


def test_train_reports_task_types_and_scores_and_writes_exactly_the_path(cli, table, tmp_path):
    done = cli("train", table, "--target", "price", "--type", "floor=category", *FAST, "-o", tmp_path / "m")
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
    assert "Task: regression" in done.out
    for line in r"floor +category", r"city +category", r"area +number", r"id +ignored +identifier":
        assert re.search(line, done.out)
    validation = mlpjet.load(tmp_path / "m").validation_
    assert re.search(rf"RMSE +{validation.scores['rmse']:,.0f} +{validation.baseline['rmse']:,.0f}", done.out)
    assert "loss" in done.err
    assert "Training [" not in done.out


def test_class_scores_are_scikit_learns(cli, classifier, table, flats):
    model, scores = mlpjet.load(classifier), cli("evaluate", classifier, table, "--json").json
    truth, predictions = flats["large"].to_list(), model.predict(flats)
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(truth, predictions))
    assert scores["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(truth, predictions))
    assert scores["log_loss"] == pytest.approx(metrics.log_loss(truth, model.predict_proba(flats)))
    assert scores["baseline"]["accuracy"] == max(truth.count("yes"), truth.count("no")) / 240
    assert f"{scores['accuracy']:.2%}" in cli("evaluate", classifier, table).out


def test_regression_scores_are_scikit_learns(cli, regressor, table, flats):
    scores = cli("evaluate", regressor, table, "--json").json
    pair = flats["price"], mlpjet.load(regressor).predict(flats)
    assert scores["rmse"] == pytest.approx(metrics.root_mean_squared_error(*pair))
    assert scores["mae"] == pytest.approx(metrics.mean_absolute_error(*pair))
    assert scores["r2"] == pytest.approx(metrics.r2_score(*pair))


def test_evaluate_counts_missing_and_unknown_labels_aloud(cli, classifier, tmp_path):
    (tmp_path / "t.csv").write_text("area,city,floor,large\n119,Rome,1,yes\n21,Rome,1,\n50,Oslo,2,huge\n")
    done = cli("evaluate", classifier, tmp_path / "t.csv", "--json")
    assert (done.json["accuracy"], done.json["rows"], done.json["mistakes"]) == (0.5, 2, 1)
    assert "Left out 1 row with no value for 'large'" in done.err
    assert "never saw" in done.err


def test_one_row_has_no_r2_and_still_gives_json(cli, regressor, tmp_path):
    (tmp_path / "t.csv").write_text("area,city,floor,sold for\n50,Rome,1,100000\n")
    scores = cli("evaluate", regressor, tmp_path / "t.csv", "--json", "--target", "sold for").json
    assert scores["r2"] is None
    assert scores["rmse"] == pytest.approx(scores["mae"])


def test_predict_keeps_the_order_and_adds_what_is_asked_for(cli, classifier, table, flats):
    model = mlpjet.load(classifier)
    assert cli("predict", classifier, table).out.splitlines() == ["prediction", *model.predict(flats)]
    rows = cli("predict", classifier, table, "--probabilities", "--keep", "id,city").rows
    assert list(rows[0]) == ["id", "city", "prediction", "probability_no", "probability_yes"]
    assert [int(row["id"]) for row in rows] == list(range(240))
    assert [row["prediction"] for row in rows] == model.predict(flats).tolist()
    np.testing.assert_allclose(
        [float(row["probability_yes"]) for row in rows], model.predict_proba(flats)[:, 1]
    )


def test_intervals_go_to_a_file_and_nothing_to_standard_output(cli, regressor, table, flats, tmp_path):
    assert cli("predict", regressor, table, "--interval", "0.8", "-o", tmp_path / "p.parquet").out == ""
    written = pl.read_parquet(tmp_path / "p.parquet")
    assert written.columns == ["prediction", "lower", "upper"]
    np.testing.assert_allclose(written["lower", "upper"], mlpjet.load(regressor).predict_interval(flats, 0.8))


def test_standard_input_and_further_files_follow_each_other(cli, classifier, table, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"floor;city;area\n1;Rome;119,5\n")))
    rows = cli("predict", classifier, "-", table).rows
    assert rows == [{"prediction": "yes"}, *cli("predict", classifier, table).rows]


def test_a_kept_column_called_prediction_is_not_lost(cli, classifier, tmp_path):
    (tmp_path / "t.csv").write_text("area,city,floor,prediction\n119,Rome,1,old\n")
    rows = cli("predict", classifier, tmp_path / "t.csv", "--keep", "prediction").rows
    assert rows == [{"prediction_input": "old", "prediction": "yes"}]


def test_several_targets(cli, table, flats, tmp_path):
    model = tmp_path / "m"
    cli("train", table, "--target", "price", "--target", "area", *FAST, "-o", model)
    rows = cli("predict", model, table, "--interval", "0.9").rows
    assert list(rows[0]) == [f"{a}_{b}" for b in ("price", "area") for a in ("prediction", "lower", "upper")]
    scores = cli("evaluate", model, table, "--json").json
    predicted = [float(row["prediction_area"]) for row in rows]
    assert scores["targets"]["area"]["r2"] == pytest.approx(metrics.r2_score(flats["area"], predicted))
    assert scores["r2"] == pytest.approx(np.mean([each["r2"] for each in scores["targets"].values()]))
    assert "240 example rows" in cli("explore", model, table, "-o", tmp_path / "p.html", "--no-open").out


def test_weights_groups_and_balance_reach_the_fit(cli, table, flats, tmp_path):
    options = "--weight", "floor", "--group", "city", "--balanced", "--seed", "3"
    done = cli("train", table, "--target", "large", *options, *FAST, "-o", tmp_path / "m")
    model = mlpjet.load(tmp_path / "m")
    assert set(model.column_types_) == {"id", "area", "price"}
    assert (model.class_weight, model.random_state) == ("balanced", 3)
    assert "whole groups" in done.out
    assert f"Left out {(flats['floor'] == 0).sum()} rows with a weight of zero" in done.err


def test_time_order_and_a_given_task(cli, table, tmp_path):
    options = "--target", "floor", "--task", "regression", "--time-order", "id"
    assert "the latest" in cli("train", table, *options, *FAST, "-o", tmp_path / "m").out
    assert isinstance(mlpjet.load(tmp_path / "m"), mlpjet.TabularRegressor)


def test_leaks_and_dropped_rows_are_plain_lines_on_standard_error(cli, flats, tmp_path):
    leaky = flats.with_columns(copy="large", large=pl.when(pl.col("id") >= 3).then("large"))
    (tmp_path / "t.csv").write_text("Flats of 2024\n\n" + leaky.write_csv())
    done = cli("train", tmp_path / "t.csv", "--target", "large", *FAST, "-o", tmp_path / "m")
    assert "\nWarning: Column 'copy' alone gives the target 'large' away." in done.err
    assert "Left out 3 rows with no value for 'large'." in done.err
    assert "Flats of 2024" in done.err
    assert ".py" not in done.err


def test_markup_escapes_and_formulas_stay_text(cli, flats, tmp_path):
    names = {"area": "[/bold] :smile:", "city": "\x1b[2Jcity", "large": "[red]large"}
    odd = flats.with_columns(pl.col("large").replace({"yes": "=1+1", "no": "[/]\x1b]0;no"})).rename(names)
    data, model = tmp_path / "t.csv", tmp_path / "m"
    odd.write_csv(data)
    for done in cli("train", data, "--target", "[red]large", *FAST, "-o", model), cli("show", model):
        assert "\x1b" not in done.out + done.err
        assert all(text in done.out for text in ("[/bold] :smile:", "\\x1b[2Jcity", "[red]large"))
    assert "'=1+1" in cli("predict", model, data).out.splitlines()


def test_show_lists_layers_history_and_formula(cli, regressor):
    model, shown = mlpjet.load(regressor), cli("show", regressor).out
    assert model.ensembles_[0].members[0].summary() in shown
    assert "Training history" in shown
    assert cli("show", regressor, "--formula").out.strip() == model.formula().strip()
    assert cli("show", regressor, "--latex").out.strip() == model.formula(latex=True).strip()
