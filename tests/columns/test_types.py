"""Which type each column gets, and the values read with it."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from mlpjet.columns import FIRST_LEVEL, MISSING, UNSEEN, ColumnWarning, Schema

pytestmark = [pytest.mark.usefixtures("bulk_polars"), pytest.mark.filterwarnings("error")]
NAN = np.nan


@pytest.fixture(
    params=[list, pl.Series, lambda cells: pd.Series(cells, dtype=object)], ids=["list", "polars", "pandas"]
)
def fit(request):
    def fit(cells, name="a", as_type=None):
        table = {name: request.param(cells)}
        schema = Schema.infer(table, {name: as_type} if as_type else None)
        return schema.columns[0], next(schema.read_each(table), None)

    return fit


def days(*dates):
    return np.array(dates, "M8[D]").astype(float)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("12,5", 12.5),
        ("1.234,5", 1234.5),
        ("1 234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1,234.5", 1234.5),
        ("1,234,567", 1234567),
        ("1.234.567", 1234567),
        ("12,34,567.5", 1234567.5),
        ("0,125", 0.125),
        ("(3.2)", -3.2),
        ("($1,200.50)", -1200.5),
        ("\u22123.2", -3.2),
        ("3.2-", -3.2),
        ("-$5", -5),
        ("$-5", -5),
        ("12,50 €", 12.5),
        ("12.5%", 0.125),
        ("1,5E-3", 0.0015),
        (" 7 ", 7),
        ("\uff11\uff12", 12),
        ("1:30", 5400),
    ],
)
def test_numbers_stored_as_text(fit, text, number):
    column, values = fit([text, "1", "2"])
    assert column.kind == "number"
    assert_array_equal(values, [number, 1, 2])


@pytest.mark.parametrize("mark", ["NA", "NULL", "?", "-", "#DIV/0!", "#N/A", "", " ", "n.a.", "\u2014", None])
def test_missing_marks_leave_a_column_numeric(fit, mark):
    assert_array_equal(fit(["1.5", mark, "2"])[1], [1.5, NAN, 2])


def test_the_type_comes_from_all_rows(fit):
    assert fit([str(n % 7) for n in range(30_000)] + ["1.5"])[1][-1] == 1.5


def test_other_cells_settle_the_decimal_mark(fit):
    assert_array_equal(fit(["1.234", "12,5"])[1], [1234, 12.5])
    assert_array_equal(fit(["1,234", "12.5"])[1], [1234, 12.5])
    assert_array_equal(fit(["1,234", "12,5"])[1], [1.234, 12.5])


def test_other_columns_settle_the_decimal_mark():
    table = {"a": ["1,234", "2,345"], "b": ["1,5", "2"]}
    with pytest.warns(ColumnWarning, match="number:point or number:comma"):
        assert_array_equal(Schema.infer(table).read(table)[0], [1.234, 2.345])


def test_an_unsettled_comma_warns_and_can_be_chosen(fit):
    with pytest.warns(ColumnWarning, match="decimal point or a decimal comma"):
        assert_array_equal(fit(["1,234", "2,345"])[1], [1234, 2345])
    assert_array_equal(fit(["1,234", "2,345"], as_type="number:comma")[1], [1.234, 2.345])


def test_a_stray_word_does_not_make_numbers_a_category(fit):
    with pytest.warns(ColumnWarning, match="1 cell.*'ask'"):
        assert_array_equal(fit([*map(str, range(30)), "ask"])[1], [*range(30), NAN])


def test_numbers_become_a_category_only_aloud(fit):
    with pytest.warns(ColumnWarning, match="Most of its values are numbers"):
        assert fit(["0", "1", "2", "3+"] * 10)[0].levels == ("0", "1", "2", "3+")


def test_codes_with_leading_zeros_are_categories(fit):
    assert fit(["01234", "90210", "01234"])[0].levels == ("01234", "90210")


@pytest.mark.parametrize(
    "cells", [["yes", "No", None], ["TRUE", "FALSE", ""], ["t", "f", "?"], [True, False, None]]
)
def test_booleans(fit, cells):
    column, values = fit(cells)
    assert column.kind == "boolean"
    assert_array_equal(values, [1, 0, NAN])


def test_categories_are_trimmed_and_words_ignore_case(fit):
    column, codes = fit(
        ["Rome", " Rome ", "ROME", "New\u00a0York", "New York", "Rome", "", "NA", "Rome", "Rome"]
    )
    assert column.levels == ("New York", "Rome")
    assert_array_equal(codes - FIRST_LEVEL, [1, 1, 1, 0, 0, 1, -2, -2, 1, 1])
    assert column.read_cell("Oslo") == UNSEEN != MISSING
    assert fit(["a", "A", "+", "-"] * 3)[0].levels == ("+", "-", "A", "a")


@pytest.mark.parametrize(
    "series", [pd.Categorical([3, 1, None, 3]), pl.Series(["3", "1", None, "3"], dtype=pl.Categorical)]
)
def test_a_category_dtype_stays_a_category(series):
    table = pl.DataFrame({"a": series}) if isinstance(series, pl.Series) else pd.DataFrame({"a": series})
    schema = Schema.infer(table)
    assert schema.columns[0].levels == ("1", "3")
    assert_array_equal(schema.read(table)[0], [3, 2, MISSING, 3])
    assert_array_equal(schema.read({"a": [1, 1.0, "1", "1.0", np.float32(3), 2]})[0], [2, 2, 2, 2, 3, UNSEEN])


@pytest.mark.parametrize(
    "cells",
    [
        ["31.01.2024", "01.02.2024"],
        ["1/31/2024", "2/1/2024"],
        ["31/01/24", "01/02/24"],
        ["31 Jan 2024", "1 Feb 2024"],
        ["31-Jan-24", "01-Feb-24"],
        ["January 31st, 2024", "Thu, Feb 1, 2024"],
        ["2024/1/31", "2024/2/1"],
        ["2024-01-31T01:00:00+01:00", "2024-02-01 00:00"],
        ["1/31/2024 12:00 AM", "2/1/2024 0:00"],
        [dt.date(2024, 1, 31), dt.date(2024, 2, 1)],
    ],
)
def test_dates(fit, cells):
    column, values = fit([*cells, None])
    assert column.kind == "date"
    assert_array_equal(values, [*days("2024-01-31", "2024-02-01"), NAN])


def test_ambiguous_dates_warn_and_can_be_chosen(fit):
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.warns(ColumnWarning, match="day or the month first"):
        assert_array_equal(fit(cells)[1], days("2024-02-01", "2024-04-03"))
    assert_array_equal(fit(cells, as_type="date:mdy")[1], days("2024-01-02", "2024-03-04"))


def test_ambiguous_month_starts_are_read_as_months(fit):
    with pytest.warns(ColumnWarning, match="read with the month first"):
        fit([f"{month}/1/{year}" for year in (2022, 2023) for month in range(1, 13)])


def test_identifiers_constants_and_empty_columns_are_ignored(fit):
    assert fit([f"C-{n:04x}" for n in range(50)])[0].reason == "identifier"
    assert fit(list(range(50)), "PassengerId")[0].reason == "identifier"
    assert fit(["5", "5.0"])[0].reason == fit(["x", " x"])[0].reason == "constant"
    assert fit(["", "NA"])[0].reason == fit([NAN, NAN])[0].reason == "empty"


@pytest.mark.parametrize("name", ["year", "price", "paid", "humid"])
def test_distinct_numbers_are_not_identifiers(fit, name):
    assert fit(list(range(1950, 2020)), name)[0].kind == "number"


def test_one_value_among_missing_ones_is_kept(fit):
    assert fit(["x", None])[0].kind == "category"
    assert fit([1.0] * 100 + [NAN])[0].kind == "number"


def test_free_text_gets_its_common_words(fit):
    column, words = fit([f"A {'(great)' if n % 3 else 'poor'} stay, room{n}" for n in range(30)] + [None])
    assert column.words == ("a", "stay", "great", "poor")
    assert words[np.array([1, 30, 0])].ids.tolist() == [0, 1, 2, 0, 1, 3]
    assert words[np.array([1, 30, 0])].starts.tolist() == [0, 3, 3, 6]
    assert column.read_cell("POOR! Poor. dreadful") == [3]


def test_rarer_dtypes():
    table = pd.DataFrame(
        {
            "nullable": pd.array([1, None], "Int64"),
            "flag": pd.array([True, None], "boolean"),
            "zoned": pd.to_datetime(["1970-01-02 01:00+01:00", None]),
            "span": pd.to_timedelta([60, None], "s"),
            "money": [Decimal("1.234"), pd.NA],
        }
    )
    schema = Schema.infer(table)
    for same in (table, pl.from_pandas(table)):
        assert_array_equal(schema.read(same), [[1, NAN], [1, NAN], [1, NAN], [60, NAN], [1.234, NAN]])
        assert_array_equal(schema.read_row(same), [1, 1, 1, 60, 1.234])
        assert np.isnan(schema.read_row(same[1:])).all()


def test_overrides_are_checked_and_reported():
    table = {"zip": [10115, 80331], "size": [1.5, 2.0]}
    assert Schema.infer(table, {"zip": "category", 1: "ignore"}).report() == [
        ("zip", "category", "2 levels"),
        ("size", "ignored", "on request"),
    ]
    with pytest.raises(ValueError, match="Did you mean 'size'"):
        Schema.infer(table, {"sise": "number"})
    with pytest.raises(ValueError, match="must be one of number"):
        Schema.infer(table, {"size": "float"})


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("age", ["07", "34", "61"], "number"),
        ("day of year", ["007", "034", "361"], "number"),
        ("DepTime", ["0930", "1415", "0005"], "number"),
        ("branch_code", ["07", "34", "61"], "category"),
        ("where", ["0800", "2000", "3000"], "category"),
        ("where", ["01234", "45188", "45189", "50667", *[""] * 9], "category"),
    ],
)
def test_padded_numbers_are_numbers_but_codes_are_not(fit, name, cells, kind):
    column, values = fit(cells * 2, name)
    assert column.kind == kind
    if kind == "number":
        assert_array_equal(values, list(map(int, cells * 2)))


@pytest.mark.parametrize("unit", [" kg", "kg", " m²", " m2", " km/h", " °C", " lbs.", " months"])
def test_a_unit_beside_each_number(fit, unit):
    column, values = fit([f"1.234{unit}", f"12,5{unit}", "-", f"-3{unit}", "7"])
    assert column.detail == f"in {unit.strip()}, decimal comma"
    assert_array_equal(values, [1234, 12.5, NAN, -3, 7])
    assert [column.read_cell(cell) for cell in (f"2,5{unit}", "2,5", 2.5)] == [2.5] * 3
    with pytest.raises(ValueError, match="as in training"):
        column.read_cell("5 oz")


@pytest.mark.parametrize("cells", [["1st", "2nd", "3rd"], ["4A", "4B", "5C"], ["1.2M", "3M", "850000"]])
def test_other_endings_are_no_unit(fit, cells):
    assert fit(cells * 3)[0].kind == "category"


def test_mixed_units_warn(fit):
    with pytest.warns(ColumnWarning, match="different units, 'g', 'kg'"):
        assert fit([f"{n} {unit}" for n in range(30) for unit in ("g", "kg")] * 3)[0].kind != "number"


def test_times_of_day_with_am_and_pm(fit):
    assert_array_equal(fit(["12:30 AM", "1:00 pm", "12:00PM", "13:00"])[1] / 3600, [0.5, 13, 12, 13])


@pytest.mark.parametrize("cells", [["45322", "45323"], [45322, 45323], [20240131, 20240201]])
def test_dates_as_numbers_need_a_name_that_says_so(fit, cells):
    assert_array_equal(fit(cells, "SaleDate")[1], days("2024-01-31", "2024-02-01"))
    assert fit(cells, "sold on")[0].kind == "date"
    assert fit(cells, "salary")[0].kind == fit(cells, "sales to date")[0].kind == "number"


def test_serial_numbers_among_dates_and_at_prediction(fit):
    column, values = fit(["2024-01-30", "45322", "2024-02-01"])
    assert_array_equal(values, days("2024-01-30", "2024-01-31", "2024-02-01"))
    assert column.read_cell(45322.5) == values[1] + 0.5
    with pytest.raises(ValueError, match="is not a date"):
        column.read_cell(19753)


def test_years_of_two_digits_stay_together(fit):
    column, values = fit(["31/01/45", "31/01/68", "31/01/69", "31/01/95", "31/01/04"])
    assert_array_equal(values, days(*(f"{year}-01-31" for year in (1945, 1968, 1969, 1995, 2004))))
    assert column.read_cell("31/01/50") == days("1950-01-31")
    assert_array_equal(fit(["31/01/24", "31/01/54"])[1], days("2024-01-31", "2054-01-31"))


def test_a_long_column_is_an_identifier_only_if_all_of_it_says_so(fit):
    codes = [f"C-{n:05x}" for n in range(1500)]
    assert fit(codes)[0].reason == "identifier"
    assert fit(codes + codes[::-1])[0].kind == "category"
