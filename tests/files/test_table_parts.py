"""A large table read in parts is the table that `read_table` gives."""

import gzip
import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from support.large import shrink

from mlpjet.files.tables import delimited, large_table, read_table, write_parts

ROWS = [f"{row},town {row % 7},{row % 13}.5" for row in range(9_000)]
QUOTED = [f'{row},"town,\n\n""{row % 7}"" north",1.5' for row in range(9_000)]
PLAIN = "\n".join(["id,town,amount", *ROWS]) + "\n"
TOTAL = sum(row % 13 + 0.5 for row in range(9_000))
FILES = {
    "plain": PLAIN.encode(),
    "no last line end": PLAIN.rstrip().encode(),
    "windows": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": PLAIN.replace("\n", "\r").encode(),
    "utf-16": PLAIN.replace(",", "\t").replace("town 3", "Łódź").encode("utf-16"),
    "accent at the end": (PLAIN + "9000,Zürich,1.5\n").encode("cp1252"),
    "gzip": gzip.compress(PLAIN.encode()),
    "title and declared separator": ("sep=;\nSales;;\n\n" + PLAIN.replace(",", ";")).encode(),
    "joined files": (PLAIN + "\n" + PLAIN + "\n\n" + PLAIN).encode(),
    "cells of several lines": "\n".join(["id,town,amount", *QUOTED]).encode(),
    "totals and notes": (PLAIN + f",Total,{TOTAL}\n\nSource: the towns themselves\n").encode(),
    "a firm called Total": (PLAIN + ",Total,3.5\n").encode(),
    "separator at line ends": PLAIN.replace("\n", ",\n").encode(),
}


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    shrink(monkeypatch)


def check_same(path, **options):
    parts, whole = large_table(path, **options), read_table(path, **options)
    frames = list(parts)
    assert_frame_equal(pl.concat(frames), whole.frame)
    assert sorted(parts.notes) == sorted(whole.notes)
    return frames


@pytest.mark.parametrize("name", FILES)
def test_text_in_parts_is_the_whole(tmp_path, name):
    (path := tmp_path / "t.csv").write_bytes(FILES[name])
    assert len(check_same(path)) > 2


def test_a_named_encoding(tmp_path):
    (path := tmp_path / "t.csv").write_bytes(PLAIN.replace("town", "город").encode("cp1251"))
    assert check_same(path, encoding="cp1251")[-1]["город"][0].startswith("город")
    with pytest.raises(ValueError, match="no text encoding called 'klingon'"):
        list(large_table(path, encoding="klingon"))


@settings(max_examples=25)
@given(st.lists(st.text('ab ,"\né', max_size=9), min_size=1, max_size=30), st.integers(2_000, 3_000))
def test_blocks_may_end_anywhere(tmp_path_factory, texts, block_bytes):
    path = tmp_path_factory.mktemp("any") / "t.csv"
    pl.DataFrame({"n": range(1_500), "text": [texts[n % len(texts)] for n in range(1_500)]}).write_csv(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_BYTES", 2 * block_bytes)
        check_same(path)


def test_parquet_files_and_folders(tmp_path):
    frame = pl.DataFrame({"n": range(9_000), "code": ["01", "x", "7"] * 3_000, "year": [2023, 2024] * 4_500})
    frame.write_parquet(tmp_path / "one.parquet", row_group_size=2_500)
    assert len(check_same(tmp_path / "one.parquet")) > 2
    for (code, year), part in frame.group_by("code", "year"):
        (folder := tmp_path / "all" / f"code={code}" / f"year={year}").mkdir(parents=True)
        part.drop("code", "year").write_parquet(folder / "0.parquet")
    assert len(check_same(tmp_path / "all")) == 6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN.replace("8000,town", "8000,,town").encode(), "line 8002 has 4 field"),
        (gzip.compress(PLAIN.encode())[:-2_000], "damaged or cut short"),
        (b"id,town\n", "no rows"),
        (b"\n\n", "empty"),
        ((PLAIN + "1,\0,2\n").encode(), "NUL"),
    ],
    ids=range(5),
)
def test_faults_are_named(tmp_path, content, message):
    (path := tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(ValueError, match=f"Cannot read .*t.csv: .*{message}"):
        list(large_table(path))


def test_size_and_format_decide(tmp_path, monkeypatch):
    (path := tmp_path / "t.csv").write_text(PLAIN)
    (tmp_path / "t.txt").write_text('{"a": 1}\n')
    assert large_table(tmp_path / "t.txt") is large_table("-") is large_table(tmp_path / "absent") is None
    monkeypatch.setenv("MLPJET_LARGE_BYTES", str(path.stat().st_size))
    assert large_table(path) is None


@pytest.mark.parametrize("name", ["t.csv", "t.tsv.gz", "t.jsonl", "t.json", "t.parquet"])
def test_parts_are_written_as_one_table(tmp_path, name):
    frame = pl.DataFrame({"label": ["a", "b,c", "d"], "other": ["x", None, "z"]})
    write_parts(frame.iter_slices(1), path := tmp_path / name)
    found = pl.DataFrame(json.loads(path.read_text())) if name == "t.json" else read_table(path).frame
    assert_frame_equal(found, frame)
    with pytest.raises(ValueError, match="One table cannot have the columns"):
        write_parts([frame, frame.drop("other")], path)
