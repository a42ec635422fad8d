"""Properties of column typing over generated columns."""

import datetime as dt
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from mlpjet.columns import Schema, Words

pytestmark = [
    pytest.mark.usefixtures("bulk_polars"),
    pytest.mark.filterwarnings("ignore::mlpjet.columns.ColumnWarning"),
]
quick = settings(derandomize=True, max_examples=120, deadline=None, database=None)

cents = st.integers(-(10**11), 10**11)
moments = st.datetimes(dt.datetime(1900, 1, 1), dt.datetime(2100, 1, 1)).map(
    lambda m: m.replace(microsecond=0)
)
marks = st.sampled_from(["", "NA", "NULL", "?", "#DIV/0!"])
numberlike = st.text("0123456789.,-+eE% ()$_", max_size=8) | st.sampled_from(
    ["inf", "-Infinity", "nan", "1.234", "1,234"]
)
kinds = st.sampled_from(
    [
        st.integers(-(10**12), 10**12).map(str),
        st.floats(-1e9, 1e9).map("{:.4f}".format),
        cents.map(lambda n: f"{n / 100:.2f}".replace(".", ",")),
        st.sampled_from(["True", "FALSE"]),
        st.sampled_from(["yes", "no"]),
        st.sampled_from(["Rome", " Rome", "Oslo", "None", "1", "1.0"]),
        moments.map(str),
    ]
)
columns = kinds.flatmap(lambda kind: st.lists(kind | marks, min_size=2, max_size=30))


def read(schema, table):
    return [(v.starts.tolist(), v.ids.tolist()) if isinstance(v, Words) else v for v in schema.read(table)]


@quick
@given(
    st.lists(cents, min_size=2, max_size=20, unique=True),
    st.sampled_from(["", " ", "\u00a0", "'", "other"]),
    st.sampled_from(".,"),
    st.sampled_from(["-{}", "\u2212{}", "({})"]),
    st.sampled_from(["{}", "${}", "{} €"]),
)
def test_formatted_numbers_come_back(amounts, group, decimal, negative, money):
    symbols = str.maketrans({".": decimal, ",": ".,".replace(decimal, "") if group == "other" else group})
    digits = [money.format(f"{abs(n) / 100:,.2f}".translate(symbols)) for n in amounts]
    table = pl.DataFrame(
        {"a": [negative.format(d) if n < 0 else d for n, d in zip(amounts, digits, strict=True)]}
    )
    assert_array_equal(Schema.infer(table).read(table)[0], np.array(amounts) / 100)


@quick
@given(
    st.lists(moments, min_size=1, max_size=20),
    st.sampled_from(["%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%d %b %Y", "%B %d, %Y", "%Y-%m-%d", "%Y/%m/%d"]),
    st.sampled_from([" %H:%M:%S", " %I:%M:%S %p"]),
)
def test_formatted_dates_come_back(values, day_format, time_format):
    values = [*values, dt.datetime(1850, 1, 31)]
    table = {"a": [value.strftime(day_format + time_format) for value in values]}
    schema = Schema.infer(table)
    assert_array_equal(schema.read(table)[0], schema.read(pl.DataFrame({"a": values}))[0])
    assert schema.read(table)[0][0] * 86400 == pytest.approx(
        values[0].replace(tzinfo=dt.UTC).timestamp(), abs=1e-3
    )


@quick
@given(columns)
def test_pandas_and_text_cells_agree(cells):
    text = pl.DataFrame({"a": cells, "b": "x"})
    frame = pd.read_csv(io.StringIO(text.write_csv()))
    schema = Schema.infer(text)
    assert Schema.infer(frame) == schema
    np.testing.assert_equal(read(schema, frame), read(schema, text))


@quick
@given(columns | st.lists(numberlike | st.text(max_size=6), min_size=2, max_size=20))
def test_any_text_is_read_alike_in_bulk_by_cell_and_reversed(cells):
    table = pl.DataFrame({"a": cells})
    schema = Schema.infer(table)
    assert Schema.infer({"a": cells}) == schema == Schema.infer(table.reverse())
    for column, values in zip(schema.used, schema.read(table), strict=True):
        assert_array_equal(values, [column.read_cell(cell) for cell in cells])


@quick
@given(st.lists(numberlike, min_size=2, max_size=3), st.sampled_from(["number:point", "number:comma"]))
def test_bulk_conversion_accepts_only_what_the_parser_does(cells, type_name):
    schema = Schema.infer({"a": [1, 2]}, {"a": type_name})

    def outcome(table):
        try:
            return schema.read(table)
        except ValueError as error:
            return str(error)

    np.testing.assert_equal(outcome(pl.DataFrame({"a": cells})), outcome({"a": cells}))
