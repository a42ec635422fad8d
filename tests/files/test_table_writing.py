import csv
import sys

import numpy as np
import pandas as pd
import pytest

from mlpjet.files.tables import write_table

COLUMNS = {"label": np.array(["yes", 'a, "b"'], object), "value": np.array([-1.5, 0.1])}


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.csv", pd.read_csv),
        ("out", pd.read_csv),
        ("out.csv.gz", pd.read_csv),
        ("out.TSV", pd.read_table),
        ("out.parquet", pd.read_parquet),
        ("out.jsonl", lambda path: pd.read_json(path, lines=True)),
    ],
)
def test_the_extension_chooses_the_format(tmp_path, name, read):
    write_table(COLUMNS, tmp_path / name)
    assert read(tmp_path / name).to_dict("list") == {key: list(cells) for key, cells in COLUMNS.items()}


def test_formulas_stay_text_and_negative_numbers_stay_numbers(capsys):
    formulas = ["=1+1", "+A1", "-1+A1", "@SUM(A1)", " =1", "\t1+1"]
    harmless = ["-3", "-1,5", "+4", "-", "<=50K"]
    write_table({"=name": formulas + harmless})
    written = [cell for (cell,) in csv.reader(capsys.readouterr().out.splitlines())]
    assert written == ["'" + cell for cell in ["=name", *formulas]] + harmless


def test_labels_cannot_steer_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    write_table({"label": ["\x1b[2Jx"]}, "-")
    assert capsys.readouterr().out == "label\n\ufffd[2Jx\n"


def test_missing_values_are_empty(capsys):
    write_table({"a": np.array([np.nan, 1]), "b": [None, "x"], "c": [1, "x"]})
    assert capsys.readouterr().out == "a,b,c\n,,1\n1.0,x,x\n"


@pytest.mark.parametrize(("name", "columns"), [("out.xlsx", COLUMNS), ("out.csv", {"a": [1], "b": [1, 2]})])
def test_a_refusal_leaves_the_old_file(tmp_path, name, columns):
    (tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=r"use \.csv|equally long"):
        write_table(columns, tmp_path / name)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
