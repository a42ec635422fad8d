"""Mistakes get a message that names the cause, and cost no file."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlpjet.cli.terminal import harmless


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "with --target"),
        ("--target prize", "Did you mean 'price'?"),
        ("--target id", "identifier"),
        ("--target price --target large", "--task"),
        ("--target large --task regression", "not a number"),
        ("--target price --hidden 8", "--hidden does not apply"),
        ("--target price --epochs 2 --architecture cnn", "--architecture and --epochs do not apply"),
        ("--target price --balanced", "--balanced does not apply"),
        ("--target price --sheet one", "sheet"),
        ("--target price --type floor", "COLUMN=TYPE"),
        ("--target price --type floor=colour", "must be one of"),
        ("--target price --type floor=text --ignore floor", "two types"),
        ("--target price --ignore price", "not an input"),
        ("--target price --weight price", "only one of"),
        ("--target price --group city --time-order id", "--time-order does not apply"),
        ("--target price --time-limit nan", "above 0"),
        ("--target price --quality great", "great"),
        ("--target price --seed -1", "seed"),
    ],
)
def test_bad_options_for_a_table(refusal, table, tmp_path, options, message):
    assert message in refusal("train", table, "-o", tmp_path / "m", *options.split())
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,y\n", "no rows"),
        ("a,y\n1,x\n2,z\n3,x,9\n4,z\n", "line 4"),
        ("a,y\n1,x\n2,x\n3,x\n", "only one class"),
        ("y\n1\n2\n1\n", "no column to learn from"),
    ],
)
def test_bad_tables(refusal, tmp_path, content, message):
    (tmp_path / "t.csv").write_text(content)
    assert message in refusal("train", tmp_path / "t.csv", "--target", "y", "-o", tmp_path / "m")
    assert message in refusal("compare", tmp_path / "t.csv", "--target", "y")


def test_bad_images(refusal, idx_folder, pictures, tmp_path):
    out = "-o", tmp_path / "m"
    assert "--target does not apply" in refusal("train", idx_folder, "--target", "y", *out)
    assert "256,128" in refusal("train", idx_folder, "--hidden", "8,0", *out)
    assert "memory" in refusal("train", idx_folder, "--hidden", "9000000,9000000", *out)
    assert "no labels" in refusal("train", pictures / "0", *out)
    assert "does not exist" in refusal("train", tmp_path / "absent", *out)
    assert "no readable pictures" in refusal("train", tmp_path, *out)
    cut = shutil.copytree(idx_folder, tmp_path / "cut") / "train-images-idx3-ubyte.gz"
    cut.write_bytes(cut.read_bytes()[:3000])
    assert "truncated" in refusal("train", tmp_path / "cut", *out)


def test_a_broken_test_part_does_not_cost_the_model(cli, idx_folder, quickly, tmp_path):
    (shutil.copytree(idx_folder, tmp_path / "cut") / "t10k-images-idx3-ubyte.gz").write_bytes(b"\0")
    assert "could not be scored" in cli("train", tmp_path / "cut", "-o", tmp_path / "m", *quickly).err
    assert (tmp_path / "m").exists()


def test_model_and_data_that_do_not_go_together(refusal, classifier, regressor, digit_model, table, pictures):
    assert "trained on a table" in refusal("predict", classifier, pictures)
    assert "trained on images" in refusal("evaluate", digit_model, table)
    assert "no labels" in refusal("evaluate", digit_model, pictures / "0")
    assert "does not exist" in refusal("predict", digit_model, *pictures.glob("0/*"), pictures / "absent.png")
    assert "--keep does not apply" in refusal("predict", digit_model, pictures, "--keep", "id")
    assert "--interval does not apply" in refusal("predict", classifier, table, "--interval", "0.9")
    assert "--probabilities does not apply" in refusal("predict", regressor, table, "--probabilities")
    assert "such as 0.9" in refusal("predict", regressor, table, "--interval", "90")
    assert "not an mlpjet model" in refusal("predict", table, classifier)
    assert "holds images" in refusal("compare", pictures, "--target", "y")


def test_the_output_is_checked_before_training(refusal, table, tmp_path):
    for output, message in (tmp_path, "is a folder"), (tmp_path / "absent" / "m", "does not exist"):
        error = refusal("train", table, "--target", "price", "-o", output)
        assert message in error
        assert "Learning" not in error


def test_no_input_is_overwritten(refusal, table, classifier, digit_model, idx_folder, pictures, tmp_path):
    (tmp_path / "link.csv").symlink_to(table)
    picture, labels = next(pictures.glob("0/*")), idx_folder / "train-labels-idx1-ubyte.gz"
    for *command, victim in [
        ("train", table, "--target", "price", "-o", tmp_path / "link.csv"),
        ("train", idx_folder, "-o", labels),
        ("predict", classifier, table, "-o", table),
        ("predict", classifier, table, "-o", classifier),
        ("predict", digit_model, pictures, "--seen", picture),
        ("export", classifier, "-o", classifier),
        ("explore", classifier, table, "-o", table),
    ]:
        before = victim.read_bytes()
        assert "is an input" in refusal(*command, victim)
        assert victim.read_bytes() == before


def test_a_file_on_standard_input_is_an_input_too(refusal, table, classifier, monkeypatch):
    with table.open() as stream:
        monkeypatch.setattr("sys.stdin", stream)
        assert "is an input" in refusal("predict", classifier, "-", "-o", table)


@given(st.text(st.characters()))
def test_printed_text_holds_no_control_character(text):
    shown = harmless(text)
    assert all(char == "\n" or 32 <= ord(char) < 127 or ord(char) >= 160 for char in shown)
    assert shown.encode().decode() == shown
    assert shown == text or not text.isprintable()
