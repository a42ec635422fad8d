"""The commands on tables that are read in parts."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.large import NOISE, rmse, shrink, sorted_table

import mlpjet

FAST = "--quality", "fast"


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    shrink(monkeypatch)


@pytest.fixture(scope="module")
def rows():
    return sorted_table(12_000)


@pytest.fixture
def train(cli, tmp_path):
    def trained(frame, *options):
        frame.write_csv(tmp_path / "t.csv")
        outcome = cli("train", tmp_path / "t.csv", "-o", tmp_path / "model", *FAST, *options)
        return mlpjet.load(tmp_path / "model"), outcome

    return trained


def test_a_sorted_file_trains_as_well_as_in_memory(train, rows, monkeypatch):
    test, data = sorted_table(4_000, seed=1), rows.drop("level")
    model, outcome = train(data, "--target", "y")
    assert "read twice" in outcome.err
    assert "Trained on 12,000 rows" in outcome.out
    assert model.validation_.scores["rmse"] == pytest.approx(rmse(model, test), rel=0.15)
    np.testing.assert_array_equal(
        train(data, "--target", "y", "--threads", 1)[0].predict(test), model.predict(test)
    )
    monkeypatch.delenv("MLPJET_LARGE_BYTES")
    in_memory, outcome = train(data, "--target", "y")
    assert "read twice" not in outcome.err
    assert 0.95 * NOISE < rmse(model, test) < 1.04 * rmse(in_memory, test)


def test_a_parquet_folder_with_a_file_for_each_class(cli, rows, tmp_path):
    rows.drop("y").write_parquet(tmp_path / "folder", partition_by="level")
    cli("train", tmp_path / "folder", "--target", "level", "-o", tmp_path / "model", *FAST)
    sorted_table(4_000, seed=1).write_parquet(tmp_path / "test.parquet")
    assert cli("evaluate", tmp_path / "model", tmp_path / "test.parquet", "--json").json["accuracy"] > 0.8


def test_what_only_a_few_rows_hold_is_found(train, cli, rows, tmp_path):
    data = rows.drop("y").cast(pl.String)
    for row in range(7_000, 7_003):
        data[row, "level"], data[row + 100, "a"], data[row + 200, "level"] = f"rare {row}", f"n.k.{row}", None
    model, outcome = train(data, "--target", "level")
    assert model.classes_.tolist() == ["high", "low", "middle", "rare 7000", "rare 7001", "rare 7002"]
    assert model.column_types_["a"] == "number"
    assert "not numbers were read as missing" in outcome.err
    assert "Left out 3 rows with no value" in outcome.err
    assert "Trained on 11,997 rows" in outcome.out
    assert len(cli("predict", tmp_path / "model", tmp_path / "t.csv").rows) == 12_000


def test_held_out_groups_are_kept_from_the_members(train):
    rng = np.random.default_rng(0)
    group = rng.integers(48, size=9_000)
    data = pl.DataFrame({"mark": rng.normal(size=48)[group], "group": group, "y": rng.normal(size=48)[group]})
    data = data.with_columns(pl.col("y") + rng.normal(0, 0.1, 9_000))
    assert train(data, "--target", "y", "--ignore", "group")[0].validation_.scores["rmse"] < 0.2
    assert train(data, "--target", "y", "--group", "group")[0].validation_.scores["rmse"] > 0.4


def test_the_latest_rows_are_held_out_and_then_learned(train):
    day = np.arange(9_000)
    data = pl.DataFrame(
        {"day": day, "y": 3.0 * (day > 8_100) + np.random.default_rng(0).normal(0, 0.3, 9_000)}
    )
    model, _ = train(data, "--target", "y", "--time-order", "day")
    assert model.validation_.scores["rmse"] > 2
    assert rmse(model, data.tail(700)) < 0.6


def test_nothing_to_learn_still_counts_every_row(train):
    model, outcome = train(pl.DataFrame({"x": [1] * 40_000, "y": np.arange(40_000) % 2}), "--target", "y")
    assert not model.ensembles_[0].members
    assert "Trained on 40,000 rows" in outcome.out


@pytest.mark.parametrize(("target", "option"), [("y", ["--interval", "0.8"]), ("level", ["--proba"])])
def test_predict_and_evaluate_agree_with_a_small_file(
    train, cli, rows, tmp_path, monkeypatch, target, option
):
    train(rows.select("a", "b", "c", "shop", target).sample(600, seed=0), "--target", target)
    gaps = pl.when(pl.int_range(pl.len()) >= 3_000).then(pl.col(target))  # whole parts without a target
    rows.with_columns(gaps).write_csv(path := tmp_path / "new.csv")

    def results():
        cli("predict", tmp_path / "model", path, "--keep", "shop", *option, "-o", tmp_path / "p.parquet")
        printed = cli("predict", tmp_path / "model", path, path).rows
        return (
            pl.read_parquet(tmp_path / "p.parquet"),
            len(printed),
            cli("evaluate", tmp_path / "model", path, "--json"),
        )

    frame, n_printed, scores = results()
    monkeypatch.delenv("MLPJET_LARGE_BYTES")
    whole, _, expected = results()
    assert_frame_equal(frame, whole, abs_tol=1e-4)
    assert n_printed == 24_000
    assert scores.err == expected.err != ""
    scores, expected = scores.json, expected.json
    assert scores.pop("baseline") == pytest.approx(expected.pop("baseline"))
    assert scores == pytest.approx(expected)


def test_a_bad_cell_is_named_by_its_row_in_the_file(train, refusal, rows, tmp_path):
    train(rows.drop("level").sample(300, seed=0), "--target", "y")
    data = rows.cast(pl.String)
    data[10_000, "b"] = "oops"
    data.write_csv(path := tmp_path / "new.csv")
    (output := tmp_path / "p.csv").write_text("earlier")
    assert "Column 'b', row 10,001: 'oops'" in refusal("predict", tmp_path / "model", path, "-o", output)
    assert output.read_text() == "earlier"
    assert "Column 'b', row 10,001: 'oops'" in refusal("evaluate", tmp_path / "model", path)
