"""The commands on IDX files, picture folders and arrays."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import mlpjet


def test_train_obeys_its_options_and_scores_the_test_part(
    cli, idx_folder, digits, digit_model, quickly, tmp_path
):
    done = cli("train", idx_folder, "-o", tmp_path / "m", "--threads", "1", *quickly)
    model = mlpjet.load(tmp_path / "m")
    assert [len(bias) for bias in model.network_.biases] == [32, 16, 3]
    assert len(model.network_.history) == 12
    assert model.score(*digits[2:]) > 0.9
    assert "60 test images" in done.out
    assert f"{model.score(*digits[2:]):.2%}" in done.out
    np.testing.assert_array_equal(model.network_.weights[0], mlpjet.load(digit_model).network_.weights[0])


def test_evaluate_and_predict_take_the_test_part(cli, digit_model, idx_folder, pictures, digits):
    model = mlpjet.load(digit_model)
    for data in idx_folder, pictures:
        assert cli("evaluate", digit_model, data, "--json").json["accuracy"] == model.score(*digits[2:])
    expected = ["prediction", *map(str, model.predict(digits[2]))]
    assert cli("predict", digit_model, idx_folder).out.splitlines() == expected


def test_training_pictures_are_never_scored_as_a_test_part(cli, pictures, digits, quickly, tmp_path):
    np.savez(tmp_path / "d.npz", x_train=digits[0], y_train=digits[1])
    for data in pictures, tmp_path / "d.npz":
        shown = cli("train", data, "-o", tmp_path / "m", *quickly).out
        assert "no test part" in shown
        assert "accuracy" not in shown


def test_labels_compare_as_text(cli, pictures, quickly, tmp_path):
    shutil.copytree(pictures, tmp_path / "data" / "train")
    (tmp_path / "data" / "train" / "2").rename(tmp_path / "data" / "train" / "two")
    shutil.copytree(pictures, tmp_path / "data" / "test", ignore=shutil.ignore_patterns("2"))
    assert "test images" in cli("train", tmp_path / "data", "-o", tmp_path / "m", *quickly).out
    assert cli("evaluate", tmp_path / "m", tmp_path / "data", "--json").json["accuracy"] > 0.9


def test_pictures_are_named_in_the_order_given_and_can_be_seen(cli, digit_model, pictures, digits, tmp_path):
    paths = sorted(map(str, pictures.glob("*/*.png")), reverse=True)[::12]
    (tmp_path / "broken.png").write_bytes(b"no picture")
    done = cli("predict", digit_model, *paths, tmp_path / "broken.png", "--seen", tmp_path / "seen.png")
    assert [row["file"] for row in done.rows] == paths
    expected = mlpjet.load(digit_model).predict(digits[2][[int(Path(path).stem) for path in paths]])
    assert [int(row["prediction"]) for row in done.rows] == expected.tolist()
    assert "broken.png" in done.err
    with Image.open(tmp_path / "seen.png") as sheet:
        assert sheet.width // sheet.height == len(paths)


def test_numbers_for_labels_make_a_regression(cli, digits, quickly, tmp_path):
    ink = np.stack([digits[0].mean(axis=(1, 2)), digits[0][:, :14].mean(axis=(1, 2))], axis=1)
    np.savez(tmp_path / "d.npz", X=digits[0], y=ink)
    assert "Task: regression" in cli("train", tmp_path / "d.npz", "-o", tmp_path / "m", *quickly).out
    scores = cli("evaluate", tmp_path / "m", tmp_path / "d.npz", "--json").json
    assert scores["r2"] == pytest.approx(mlpjet.load(tmp_path / "m").score(digits[0], ink))


def test_show(cli, digit_model):
    shown = cli("show", digit_model).out
    assert f"{784 * 32 + 32 + 32 * 16 + 16 + 16 * 3 + 3:,}" in shown
    assert "Training history (12 epochs)" in shown


def test_explore_says_how_many_examples_went_in(cli, digit_model, pictures, tmp_path, monkeypatch):
    opened, page = [], tmp_path / "page.html"
    monkeypatch.setattr("webbrowser.open", opened.append)
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.delenv("DISPLAY", raising=False)
    assert " 0 example rows" in cli("explore", digit_model, "-o", page).out
    monkeypatch.setenv("DISPLAY", ":99")
    assert " 60 example rows" in cli("explore", digit_model, pictures, "-o", page, "--no-open").out
    assert opened == []
    cli("explore", digit_model, "-o", page)
    assert opened == [page.resolve().as_uri()]


def test_demo_reports_held_out_accuracy_and_writes_the_page(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = cli("demo", "--no-open").out
    assert float(shown.split("held-out digits: ")[1].split("%")[0]) > 94
    assert 100_000 < (tmp_path / "mlpjet-demo.html").stat().st_size < 5_000_000
