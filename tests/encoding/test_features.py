"""Encodings give the same finite inputs for one row as for many, whatever the values."""

import datetime as dt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlpjet.columns import Schema
from mlpjet.encoding import Curve, Lookup, PairLookup, WordFlags
from mlpjet.encoding.choice import choose_encoding
from mlpjet.encoding.target_means import Signal


def fitted(table, y=None, types=None):
    schema = Schema.infer(table, types)
    columns = schema.read(table)
    encoding, groupings = choose_encoding(schema.used, columns, len(columns[0]), int(y is not None), y)
    features = list(encoding.features)
    for place, grouping in groupings.items():
        features[place] = grouping.fit(Signal(y[None], np.ones(len(y)), chances=False))
    return schema, type(encoding)(tuple(features), encoding.numbers, encoding.levels)


def mixed_table(n_rows, seed):
    rng = np.random.default_rng(seed)
    words = ["sunny", "quiet", "flat", "near", "park", "old", "new", "roof", "garden", "loud"]
    return {
        "size": np.where(rng.random(n_rows) < 0.1, np.nan, rng.lognormal(size=n_rows)),
        "floor": rng.integers(12 + seed, size=n_rows),
        "lift": rng.random(n_rows) < 0.5,
        "kind": rng.choice(["flat", "house", "barn"], n_rows),
        "town": [f"t{each}" for each in rng.integers(15 + seed, size=n_rows)],
        "agent": [f"a{each}" for each in rng.integers(150 + seed, size=n_rows)],
        "sold": [dt.datetime(2020, 1, 1) + dt.timedelta(days=each) for each in rng.uniform(0, 900, n_rows)],
        "note": [" ".join(rng.choice(words, 5)) for _ in range(n_rows)],
    }


def test_one_row_is_encoded_as_it_is_among_many():
    schema, encoding = fitted(mixed_table(600, 0), np.random.default_rng(0).normal(size=600))
    assert {type(feature) for feature in encoding.features} == {Curve, Lookup, PairLookup, WordFlags}
    new = mixed_table(60, 5)  # with levels, pairs and numbers that training never had
    matrix = encoding.encode(schema.read_each(new), 60)
    for place in range(60):
        row = schema.read_row({name: column[place] for name, column in new.items()})
        np.testing.assert_allclose(encoding.encode_row(row)[0], matrix[place], atol=1e-6)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.lists(st.floats(), min_size=2, max_size=120), st.lists(st.floats(), min_size=2, max_size=10))
def test_any_numbers_give_small_inputs_in_their_order(seen, new):
    _, encoding = fitted({"x": np.array(seen)}, types={"x": "number"})
    new = np.sort(new)
    matrix = encoding.encode([new], len(new))
    assert (abs(matrix) < 5).all()
    assert (np.diff(matrix[~np.isnan(new)], axis=0) >= 0).all()
    for value, expected in zip(new.tolist(), matrix, strict=True):
        np.testing.assert_allclose(encoding.encode_row([value])[0], expected, atol=1e-6)


def test_units_do_not_matter():
    x = np.random.default_rng(0).lognormal(size=500)
    plain, scaled = (fitted({"x": each})[1].encode([each], 500) for each in (x, x * 1e9 - 5e11))
    np.testing.assert_allclose(plain, scaled, atol=1e-5)


def test_a_date_gives_its_weekday():
    days = [dt.date(2024, 1, 1) + dt.timedelta(days=each) for each in range(60)]
    schema, encoding = fitted({"day": days})
    (weekly,) = (feature for feature in encoding.features if feature.period == 7)
    values = weekly.encode(schema.read({"day": days}))[:, 0]
    assert len(set(values)) == len(set(zip(values, (day.weekday() for day in days), strict=True))) == 7


def test_a_huge_table_gets_one_input_for_a_small_category():
    schema = Schema.infer({"kind": list("abcde") * 40})
    codes = schema.read({"kind": list("abcde") * 40})
    widths = [choose_encoding(schema.used, codes, n_rows, 1)[0].width for n_rows in (200, 20_000_000)]
    assert widths == [5, 1]
