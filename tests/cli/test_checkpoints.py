"""`--checkpoint` takes a run that was stopped to the model of a run that was not."""

import time

import numpy as np
import pytest
from support.large import shrink, sorted_table
from support.processes import start_python

import mlpjet
from mlpjet.estimators import checkpoint
from mlpjet.estimators.tabular import members
from mlpjet.network.training import Trainer

TEST = sorted_table(200, seed=1)


class Crash(BaseException):
    pass


@pytest.fixture
def epochs(monkeypatch):
    """Lists the epochs that are trained, saves after each, and crashes before the one in `crash_at`."""
    monkeypatch.setattr(checkpoint, "_LEAST_SECONDS_APART", 0)
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)
    monkeypatch.setattr(members, "_ROWS_PER_STRETCH", 4_000)

    class Epochs(list):
        crash_at = None

    def epoch(self, *arguments, real=Trainer.epoch):
        if len(trained) == trained.crash_at:
            trained.crash_at = None
            raise Crash
        trained.append(1)
        return real(self, *arguments)

    trained = Epochs()
    monkeypatch.setattr(Trainer, "epoch", epoch)
    return trained


def check_resumes(cli, epochs, tmp_path, command, answers):
    command = (*command, "--threads", 1, "-o", tmp_path / "model")
    cli(*command)
    expected, needed = answers(mlpjet.load(tmp_path / "model")), len(epochs)
    epochs.clear()
    for stop in needed // 3, needed - 2:
        epochs.crash_at = stop
        with pytest.raises(Crash):
            cli(*command, "--checkpoint", tmp_path / "kept")
    cli(*command, "--checkpoint", tmp_path / "kept", "--threads", 2)
    assert len(epochs) == needed  # none was trained twice
    np.testing.assert_array_equal(answers(mlpjet.load(tmp_path / "model")), expected)


@pytest.mark.parametrize("large", [False, True])
def test_a_table_resumes_within_a_member(cli, epochs, tmp_path, monkeypatch, large):
    if large:
        shrink(monkeypatch)
    sorted_table(4_000 if large else 300).drop("level").write_csv(tmp_path / "t.csv")
    command = "train", tmp_path / "t.csv", "--target", "y", "--quality", "fast"
    check_resumes(cli, epochs, tmp_path, command, lambda model: model.predict(TEST))


def test_images_resume_within_the_network(cli, epochs, tmp_path, idx_folder, digits, quickly):
    command = "train", idx_folder, *quickly
    check_resumes(cli, epochs, tmp_path, command, lambda model: model.predict_proba(digits[2]))


def test_a_killed_process(cli, tmp_path):
    sorted_table(3_000).drop("level").write_csv(tmp_path / "t.csv")
    command = "train", tmp_path / "t.csv", "--target", "y", "--threads", 1, "-o"
    resumable = *command, tmp_path / "resumed", "--checkpoint", tmp_path / "kept"
    with start_python("-m", "mlpjet", *resumable) as process:
        while process.poll() is None and not any((tmp_path / "kept").glob("*.safetensors")):
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "resumed").exists()
    cli(*resumable)
    cli(*command, tmp_path / "whole")
    resumed, whole = (mlpjet.load(tmp_path / name).predict(TEST) for name in ("resumed", "whole"))
    np.testing.assert_array_equal(resumed, whole)


@pytest.mark.parametrize("large", [False, True])
def test_other_data_or_settings_are_refused(cli, refusal, tmp_path, monkeypatch, large):
    if large:
        shrink(monkeypatch)
    rows = sorted_table(3_000 if large else 100).drop("level")
    rows.write_csv(tmp_path / "t.csv")
    command = "train", tmp_path / "t.csv", "--target", "y", "-o", tmp_path / "model", "--quality", "fast"
    command = *command, "--checkpoint", tmp_path / "kept"
    cli(*command)
    assert "made with random_state=0, but this run has random_state=1" in refusal(*command, "--seed", 1)
    assert "made with quality='fast'" in refusal(*command, "--quality", "best")
    for row in range(50, 54):  # in the sample or not
        changed = rows.clone()
        changed[row, "a"] += 0.5
        changed.write_csv(tmp_path / "t.csv")
        assert "made from other data" in refusal(*command)


def test_other_images_are_refused_and_a_drawn_seed_is_kept(digits, tmp_path, epochs):
    images, labels = digits[:2]
    model = mlpjet.ImageClassifier(quality="fast", epochs=4, augment=False)
    expected = model.fit(images, labels, checkpoint=tmp_path / "kept").predict_proba(images)
    for file in (tmp_path / "kept").glob("*.safetensors"):
        file.unlink()
    np.testing.assert_array_equal(
        model.fit(images, labels, checkpoint=tmp_path / "kept").predict_proba(images), expected
    )
    with pytest.raises(ValueError, match="made from other data"):
        model.fit(images[::-1], labels, checkpoint=tmp_path / "kept")


def test_a_place_that_holds_something_else_is_left_alone(refusal, table, tmp_path):
    command = "train", table, "--target", "price", "-o", tmp_path / "model", "--checkpoint"
    for place in table, table.parent:
        assert "is not a checkpoint" in refusal(*command, place)
    assert "need a name each" in refusal(*command, tmp_path / "model")
    assert not any(tmp_path.iterdir())
