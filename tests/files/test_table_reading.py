"""Table files as people and spreadsheets save them."""

import csv
import datetime as dt
import gzip
import io
import sys

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mlpjet.columns import Schema, read_target
from mlpjet.files.tables import delimited, read_table, reading

HEADER = "city,price,rooms,sold\n"
BODY = "Zürich,1200.5,3,yes\nRome,80,1,no\nSão Paulo,12.25,2,yes\n"
CLEAN = HEADER + BODY
ROWS = [tuple(line.split(",")) for line in BODY.splitlines()]


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return read


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def assert_clean(table):
    assert table.frame.columns == ["city", "price", "rooms", "sold"]
    assert table.frame.rows() == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_encodings(read, encoding):
    assert_clean(read(CLEAN.encode(encoding)))


@pytest.mark.parametrize("cell", ["é", "Zürich", "£5", "€", "Ñandú", "°C", "m²", "½", "Ærø", "“a”", "ß"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("last", ["1", "12"])
def test_one_accent_is_enough(read, cell, encoding, last):
    assert read(f"a,b\n{cell},{last}\n".encode(encoding)).frame.rows() == [(cell, last)]


@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        ("cp1251", ["Москва", "Казань", "Новгород"]),
        ("cp1253", ["Αθήνα", "Πάτρα"]),
        ("cp932", ["東京", "大阪", "さいたま"]),
        ("gbk", ["北京", "上海", "广州"]),
        ("cp949", ["서울", "부산"]),
        ("cp1252", ["£5", "€", "Tromsø", "Málaga"]),
    ],
)
def test_code_pages_of_other_alphabets_are_found(read, encoding, cities):
    table = read(("city,n\n" + "".join(f"{city},12.5\n" for city in cities * 10)).encode(encoding))
    assert table.frame["city"].to_list() == cities * 10
    assert "Read the text as" in table.notes[0]


def test_other_latin_code_pages_are_named(read):
    assert read("city,n\nŁódź,1\n".encode("cp1250"), encoding="cp1250").frame.rows() == [("Łódź", "1")]


def test_options_that_do_not_apply_are_refused(read):
    with pytest.raises(ValueError, match="not a workbook"):
        read(CLEAN, sheet="Data")
    with pytest.raises(ValueError, match="not a text file"):
        read(workbook([["a", "b"], [1, 2]]), encoding="cp1251")


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",\n")),
        CLEAN.rstrip(),
        "sep=;\n" + CLEAN.replace(",", ";"),
        HEADER + BODY.replace("\n", ",\n"),
        HEADER.replace("\n", ",\n") + BODY,
        CLEAN.replace("Rome,80", '"Rome", "80"'),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_dialects(read, content):
    table = read(content)
    assert_clean(table)
    assert table.notes == ()


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("Houses, by city\n\n" + CLEAN, "1 title row"),
        ("Houses,,,\nExported:,2024-01-31,,\n,,,\n" + CLEAN, "2 title row"),
        ("# a\n# b\n# c\n# d\n# e\n" + CLEAN, "5 title row"),
        ("Houses, by city, town, or street\n" + CLEAN.replace(",", ";"), "1 title row"),
        (HEADER + ",EUR,count,\n" + BODY, "1 row of units"),
        (HEADER + "----,-----,-----,----\n" + BODY, "1 row of units or lines"),
        (CLEAN + "Total,1292.75,6,\n", "1 row(s) of totals"),
        (CLEAN + "\nTotal,1292.75,,\nSource: the land registry,,,\n", "2 row(s) of totals or notes"),
        (CLEAN + "\nSource: the land registry\n", "1 line(s) of notes"),
        (CLEAN.replace("\nRome", "\n\n   \n,,,\nRome") + "\n", "4 blank row"),
        (CLEAN.replace("\nRome", "\n" + HEADER + "Rome"), "1 row(s) that repeat the header"),
        (CLEAN.replace("\nRome", "\n# checked\nRome"), "1 comment"),
    ],
)
def test_rows_that_are_not_data_are_skipped_aloud(read, content, note):
    table = read(content)
    assert_clean(table)
    assert note in " ".join(table.notes)


@pytest.mark.parametrize(
    "row",
    [
        "#N/A,5,1,no",
        "Total,70,2,no",
        "Total,,,",
        "Mean Streets,5,1,",
        "New York,,,",
        ",,,no",
        "Oslo,NA,NA,no",
        "Rome,ask,,no",
    ],
)
@pytest.mark.parametrize("place", [0, 1, 3])
def test_odd_data_rows_are_kept(read, row, place):
    lines = BODY.splitlines()
    lines.insert(place, row)
    table = read(HEADER + "\n".join(lines))
    assert table.frame.row(place) == tuple(cell or None for cell in row.split(","))
    assert (table.frame.height, table.notes) == (4, ())


@pytest.mark.parametrize("row", ["Oslo,1,2", "Oslo,1,2,no,5", "Oslo,1,2,no,", "Oslo", 'Oslo,"1,2",3'])
@pytest.mark.parametrize("place", [0, 1, 300, 600])
@pytest.mark.parametrize("block_bytes", [1000, 2**23])
def test_a_ragged_row_names_its_line(read, monkeypatch, row, place, block_bytes):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block_bytes)
    lines = BODY.splitlines() * 200
    lines.insert(place, row)
    with pytest.raises(ValueError, match=f"line {place + 2} has . field"):
        read(HEADER + "\n".join(lines))


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("price\n12\n13\n", ["price"], [("12",), ("13",)]),
        ("price\n12,5\n13\n14,5\n", ["price"], [("12,5",), ("13",), ("14,5",)]),
        ("price\n12,5\n", ["price"], [("12,5",)]),
        ("note\ngood\nbad, slow\nfine\n", ["note"], [("good",), ("bad, slow",), ("fine",)]),
        ("a;b\n1,5;2,5", ["a", "b"], [("1,5", "2,5")]),
        ("a,b\nx;y,z", ["a", "b"], [("x;y", "z")]),
        ("a,b\nx,y\n", ["a", "b"], [("x", "y")]),
        ('a,b\n5" nail,1\n3" nail,2\n', ["a", "b"], [('5" nail', "1"), ('3" nail', "2")]),
        (",a\n0,x\n", ["Unnamed: 0", "a"], [("0", "x")]),
        ("a,a,*\n1,2,3\n", ["a", "a.1", "*"], [("1", "2", "3")]),
        ("land,2020,2021\nx,1,2\n", ["land", "2020", "2021"], [("x", "1", "2")]),
        ("5.1,3.5,x\n4.9,3,y\n", ["x0", "x1", "x2"], [("5.1", "3.5", "x"), ("4.9", "3", "y")]),
        ("Author,Sales desk\n\nx,y\n1,2\n3,4\n", ["x", "y"], [("1", "2"), ("3", "4")]),
    ],
)
def test_small_tables(read, content, names, rows):
    frame = read(content).frame
    assert (frame.columns, frame.rows()) == (names, rows)


def test_cells_are_typed_from_all_rows_and_labels_stay_as_typed(read):
    frame = read("n;sold\n" + "1;yes\n2; no \n" * 15_000 + "1,5;yes\n").frame
    assert Schema.infer(frame).read(frame)[0][-1] == 1.5
    assert read_target(frame["sold"]).classes.tolist() == ["no", "yes"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\ufeff \n\n", "is empty"),
        (HEADER, "no rows"),
        ("a,b,c\n1,2\n", "line 2 has 2 field"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "line 2 has 4 field"),
        (CLEAN + "New York\n" + BODY, "line 5 has 1 field"),
        (CLEAN + '"Oslo,1,2,no\n' + BODY, "line 5 has a misplaced or unclosed quote"),
        (CLEAN + "x" * 100_001 + ",1,2,no\n", "100,000 characters"),
        (CLEAN + "x" * 200_000 + ",1,2,no\n", "100,000 characters"),
        ("a," * 20_001 + "\n", "at most 20,000 columns"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01", "is not xlsx"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"PAR1\0 and no more", "Cannot read"),
        ('{"a": 1}\n{"a": \n', "line 2 is not valid JSON"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_the_size_limit_applies_after_unpacking(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 1000)
    with pytest.raises(ValueError, match="at most 1,000 bytes"):
        read(gzip.compress((CLEAN + BODY * 100).encode()))


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode("utf-16")))))
    assert_clean(read_table("-"))


def test_parquet_files_and_folders(tmp_path):
    frame = pl.DataFrame({"n": [1.5, 2.5], "city": ["Oslo", "Rome"]})
    frame.write_parquet(tmp_path / "one.parquet")
    frame.write_parquet(tmp_path / "parts", partition_by="city")
    (tmp_path / "parts" / "_SUCCESS").touch()
    assert read_table(tmp_path / "one.parquet").frame.equals(frame)
    assert read_table(tmp_path / "parts").frame.equals(frame)


@pytest.mark.parametrize("odd_line", ['{"n": 1.5}', '{"n": "1,5"}', '{"n": 1.5, "m": NaN, "at": {"x": [1]}}'])
def test_json_lines_are_typed_from_all_rows(read, odd_line):
    frame = read('{"n": 1, "c": "x"}\n' * 500 + "\n" + odd_line, "table.jsonl").frame
    numbers, codes, *_ = Schema.infer(frame).read(frame)
    assert (numbers[-2:].tolist(), codes[-2:].tolist()) == ([1, 1.5], [2, 0])


def test_a_workbook_with_a_title_totals_and_other_sheets(read):
    rows = [
        ["Houses"],
        [],
        [None, "zip", "price", "tiny", "sold", "flag"],
        [None, "01234", 1 / 3, 1.5e-12, dt.date(1970, 1, 2), True],
        [None, "90210", 2, 3e-12, dt.datetime(1970, 1, 3, 12), False],
        [None, "Total", 7 / 3],
    ]
    content = workbook([["Read me"]], rows)
    table = read(content, "table.xlsx")
    schema = Schema.infer(table.frame)
    assert [kind for _, kind, _ in schema.report()] == ["category", "number", "number", "date", "boolean"]
    np.testing.assert_array_equal(
        schema.read(table.frame), [[2, 3], [1 / 3, 2], [1.5e-12, 3e-12], [1, 2.5], [1, 0]]
    )
    assert len(table.notes) == 3
    with pytest.raises(ValueError, match="no sheet named 'Data'"):
        read(content, "table.xlsx", sheet="Data")


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(
        st.tuples(st.integers(0, 99).map(str), *[st.text('ab ,;\t"\n#é', max_size=5)] * 2),
        min_size=1,
        max_size=12,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([1, 30, 2**23]),
)
def test_what_the_csv_module_writes_comes_back(read, monkeypatch, rows, separator, quoting, block_bytes):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block_bytes)
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows(
        [("n", "s", "t"), *rows]
    )
    got = read(text.getvalue()).frame.fill_null("").rows()
    assert [[cell.strip() for cell in row] for row in got] == [[cell.strip() for cell in row] for row in rows]


def test_a_company_called_total_that_matches_the_mean_is_kept(read):
    assert read("company,n\nBP,5\nShell,7\nTotal,6\n").frame.height == 3
    assert read("company,n\nBP,5\nShell,7\nAverage,6\n").frame.height == 2


@pytest.mark.parametrize(
    ("content", "n_rows"),
    [
        (
            "r,v,w\nN,1,2\nN,2,3\nN Total,3,5\nS,4,1\nS Total,4,1\nE,1,1\nE,2,2\n"
            "E Total,3,3\nGrand Total,10,9\n",
            5,
        ),
        ("r;v\nN;1,5\nN;2\nSubtotal;3,5\nS;4\nS;1\nSubtotal;5\nTotal;8,5\n", 4),
        ("v,w,r\n1,2,a\n3,4,b\n4,6,Total\n", 2),
        ("r,v,w\n" + "a,1,2\nb,3,4\n" * 5 + ",20,30\n", 10),
        ("v,w\n" + "1,2\n3,4\n" * 5 + "20,30\n", 10),
    ],
)
def test_rows_that_add_up_others_are_skipped_aloud(read, content, n_rows):
    table = read(content)
    assert table.frame.height == n_rows
    assert "add up the rows above" in table.notes[-1]


@pytest.mark.parametrize(
    "content",
    [
        "damage,v\nDent,1\nDent,2\nTotal loss,3\nDent,4\nDent,1\nTotal loss,9\nDent,2\n",
        "v,w\n" + "1,2\n3,4\n" * 5 + "20,90\n",
        "red,small,yes\nblue,big,no\nred,big,yes\nblue,small,no\n",
    ],
)
def test_rows_that_only_look_like_totals_or_names_are_data(read, content):
    assert read(content).frame.height == content.count("\n") - (not content.startswith("red"))
