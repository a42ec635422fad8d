"""Target means agree with scikit-learn's, and a row's own block plays no part in them."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit
from sklearn.preprocessing import TargetEncoder

from mlpjet.columns import NumberColumn
from mlpjet.encoding import Lookup, PairLookup
from mlpjet.encoding.choice import choose_encoding
from mlpjet.encoding.target_means import SMOOTHING, Grouping, Signal


def grouping_of(groups):
    return Grouping(Lookup(0, np.zeros((10, 1), np.float32)), groups)


def test_means_match_scikit_learn():
    rng = np.random.default_rng(0)
    groups, numbers = rng.integers(10, size=200), rng.normal(size=200)
    for y, link in (numbers, np.asarray), (numbers > 0.5, logit):
        oracle = TargetEncoder(smooth=SMOOTHING).fit(groups[:, None], y)
        feature = grouping_of(groups).fit(Signal(y[None], np.ones(200), chances=y.dtype == bool))
        expected = link(oracle.encodings_[0]) - link(oracle.target_mean_)
        np.testing.assert_allclose(feature.table[:, 0], expected, atol=1e-6)


@given(st.integers(0, 1000), st.booleans())
def test_each_block_gets_the_means_of_the_others(seed, chances):
    rng = np.random.default_rng(seed)
    groups, blocks, weights = rng.integers(10, size=80), np.arange(80) % 4, rng.uniform(0.5, 2, 80)
    y = (rng.random((1, 80)) < 0.5) if chances else rng.normal(size=(1, 80))
    grouping, crossed = grouping_of(groups), np.empty((80, 1))
    grouping.cross_fit(Signal(y, weights, chances), blocks, crossed)
    for block in range(4):
        others = grouping.fit(Signal(y, weights * (blocks != block), chances))
        np.testing.assert_allclose(
            crossed[blocks == block], others.encode([groups[blocks == block]]), atol=1e-5
        )


def test_numbers_get_means_only_where_they_act_as_codes():
    rng = np.random.default_rng(0)
    x, noise = rng.integers(30, size=2000).astype(float), rng.normal(size=2000)
    n_groupings = [
        len(choose_encoding([NumberColumn("x")], [x], 2000, 1, y)[1])
        for y in (noise, noise + np.sqrt(x), noise + (x % 3 == 0))
    ]
    assert n_groupings == [0, 0, 1]


def test_what_one_row_alone_holds_is_not_stored():
    groups, signal = np.array([0, 1, 1, 2, 2, 2]), Signal(np.array([[9.0, 5, 5, 1, 1, 1]]), np.ones(6), False)
    means = grouping_of(groups).fit(signal).table[:3, 0]
    assert means[0] == 0 != means[1]
    pairs = PairLookup(0, 1, 10, np.array([23, 34, 45]), np.zeros((4, 1), np.float32))
    fitted = Grouping(pairs, groups).fit(signal)
    assert 23 not in fitted.keys
    np.testing.assert_array_equal(fitted.encode([np.array([2, 3, 4]), np.array([3, 4, 5])])[:, 0], means)
