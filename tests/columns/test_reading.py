"""Reading tables of every form with a schema from training."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from mlpjet.columns import UNSEEN, ColumnWarning, Schema

pytestmark = pytest.mark.usefixtures("bulk_polars")

COLUMNS = {
    "size": [1.5, None, 3.0],
    "city": ["Rome", "Oslo", None],
    "sold": ["2024-01-31", "1970-01-02", None],
}
ROWS = [list(row) for row in zip(*COLUMNS.values(), strict=True)]
VALUES = [[1.5, np.nan, 3], [3, 2, 0], [19753, 1, np.nan]]
FORMS = {
    "dict": dict,
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "arrow": pa.table,
    "dicts": lambda columns: pl.DataFrame(columns).to_dicts(),
    "rows": lambda columns: pl.DataFrame(columns).rows(),
    "objects": lambda columns: np.array(pl.DataFrame(columns).rows(), object),
    "strings": lambda columns: np.array(pl.DataFrame(columns).rows()).astype(str),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_values(form):
    assert_array_equal(Schema.infer(form(COLUMNS)).read(form(COLUMNS)), VALUES)
    schema = Schema.infer(COLUMNS)
    for row in range(3):
        read = schema.read(form({name: cells[row : row + 1] for name, cells in COLUMNS.items()}))
        assert [column.dtype for column in read] == [np.float64, np.int32, np.float64]
        assert_array_equal(read, np.array(VALUES)[:, row : row + 1])


def test_one_row_as_a_dict_or_a_series():
    row = {"extra": None, "sold": pd.Timestamp("2024-01-31"), "CITY": "Rome", "size": np.float32(1.5)}
    schema = Schema.infer(COLUMNS)
    assert schema.read_row(row) == schema.read_row(pd.Series(row)) == [1.5, 3, 19753]


def test_absent_columns_are_named_unless_ignored():
    schema = Schema.infer({**COLUMNS, "same": [1, 1, 1]})
    assert_array_equal(schema.read(COLUMNS), VALUES)
    with pytest.raises(ValueError, match=r"lacks .*'size', 'sold'\. Is 'sise' meant to be 'size'"):
        schema.read({"sise": 1, "city": "Rome"})
    with pytest.raises(ValueError, match=r"X has 3 features, but .* expecting 4"):
        schema.read(ROWS)


def test_training_decides_the_decimal_mark_and_date_order():
    german = Schema.infer({"n": ["12,5", "3"], "d": ["31/01/2024", "01/02/2024"]})
    american = Schema.infer({"n": ["12.5", "3"], "d": ["01/31/2024", "02/01/2024"]})
    row = {"n": "1,234", "d": "02/01/1970"}
    assert german.read_row(row) == [1.234, 1]
    assert american.read_row(row) == [1234, 31]
    assert german.read_row({"n": 1.234, "d": "1970-01-02"}) == [1.234, 1]
    assert american.read_row({"n": "12,5", "d": np.datetime64("1970-01-02")}) == [12.5, 1]


def test_a_table_that_shows_the_other_decimal_mark_is_read_with_it():
    schema = Schema.infer({"n": ["12,5", "3"]})
    assert_array_equal(schema.read(pl.DataFrame({"n": ["1.234", "12.5"]}))[0], [1.234, 12.5])


def test_a_date_order_that_training_never_showed_is_not_guessed():
    schema = Schema.infer({"d": ["2024-01-01", "2024-02-01"]})
    assert_array_equal(schema.read({"d": ["02/01/1970", "31/01/1970"]})[0], [1, 30])
    with pytest.raises(ValueError, match="day or the month first"):
        schema.read({"d": "02/01/1970"})


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame])
def test_unreadable_cells_are_named(form):
    schema = Schema.infer({"n": [1, 2], "d": ["31/01/2024", "01/02/2024"]})
    with pytest.raises(ValueError, match="Column 'n', row 3: 'big' is not a number"):
        schema.read(form({"n": ["1", None, "big"], "d": [None] * 3}))
    with pytest.raises(ValueError, match="Column 'd', row 1: '1/31/2024' is not a date with the day first"):
        schema.read(form({"n": [1], "d": ["1/31/2024"]}))


def test_retyped_levels_keep_their_codes():
    schema = Schema.infer({"zip": ["007", "120", "007"]})
    assert_array_equal(schema.read(pd.DataFrame({"zip": [7.0, 120.0, 8.0]}))[0], [2, 3, UNSEEN])


def test_a_third_value_in_a_boolean_column_is_missing_aloud():
    with pytest.warns(ColumnWarning, match="'maybe'"):
        assert np.isnan(Schema.infer({"a": ["yes", "no"]}).read_row({"a": "maybe"})[0])


def test_the_input_is_left_alone():
    array = np.array([[1.0, np.inf], [2.0, 1e300]])
    first, second = Schema.infer(array).read(array)
    assert not np.shares_memory(first, array)
    assert second.tolist() == [np.inf, 1e300]


@pytest.mark.parametrize(
    ("table", "error", "message"),
    [
        (np.ones(3), ValueError, "Reshape your data"),
        ([1, 2], ValueError, "Reshape your data"),
        (np.ones((0, 3)), ValueError, "0 sample"),
        (np.ones((3, 0)), ValueError, "0 feature"),
        (np.ones((2, 2), complex), ValueError, "Complex data"),
        ([[1, 2], [3]], ValueError, "row 2 has 1"),
        ({"a": [1, 2], "b": [1]}, ValueError, "equally long"),
        (pd.DataFrame([[1, 2]], columns=["a", "a "]), ValueError, "'a' is repeated"),
        (np.ones((1, 20_001)), ValueError, "at most 20,000 columns"),
        ({"a": ["x", "y" * 100_001]}, ValueError, "row 2.*100,001 characters"),
        ({"a": ["x", {"b": 1}]}, TypeError, "row 2.*is a dict"),
        (sparse.eye(2).tocsr(), TypeError, "Sparse"),
        ("houses.csv", TypeError, "got str"),
    ],
)
def test_bad_tables(table, error, message):
    with pytest.raises(error, match=message):
        Schema.infer(table)


def test_pandas_needs_no_pyarrow():
    code = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "import pandas as pd; from mlpjet.columns import Schema\n"
        "t = pd.DataFrame({'a': ['x', 'y'], 'b': ['1,5', '2']}); s = Schema.infer(t)\n"
        "print([c.tolist() for c in s.read(t)], s.read_row(t))"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == "[[2, 3], [1.5, 2.0]] [2, 1.5]"
