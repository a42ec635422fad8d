import runpy
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from mlpjet.clustering import markov_clusters

CLUB = nx.karate_club_graph()
FRIENDS = nx.to_numpy_array(CLUB, weight=None)


def test_the_karate_club_splits_as_it_did():
    with_officer = np.array([CLUB.nodes[member]["club"] == "Officer" for member in CLUB])
    clusters = markov_clusters(FRIENDS)
    assert set(clusters) == {0, 1}
    assert np.flatnonzero((clusters == 0) != with_officer).tolist() == [2, 8]


def test_the_example_runs(capsys):
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "karate_club.py"))
    assert "32 of 34" in capsys.readouterr().out


def test_inflation_sets_the_grain():
    coarse, usual, fine = (markov_clusters(FRIENDS, inflation).max() for inflation in (1.2, 2, 4))
    assert coarse < usual < fine


def test_sparse_input_gives_the_same_and_is_not_modified():
    matrix = sparse.csr_matrix(FRIENDS * 1e-60)
    np.testing.assert_array_equal(markov_clusters(matrix), markov_clusters(FRIENDS))
    np.testing.assert_array_equal(matrix.toarray(), FRIENDS * 1e-60)


def test_planted_groups_are_found():
    graph = nx.planted_partition_graph(20, 25, 0.6, 0.004, seed=0)
    assert adjusted_rand_score(np.arange(500) // 25, markov_clusters(nx.to_scipy_sparse_array(graph))) == 1


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(1, 9), max_size=7), st.floats(1.3, 5))
def test_separate_cliques_are_the_clusters_largest_first(sizes, inflation):
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    clusters = markov_clusters(groups[:, None] == groups, inflation)
    np.testing.assert_array_equal(clusters[:, None] == clusters, groups[:, None] == groups)
    assert np.bincount(clusters).tolist() == sorted(sizes, reverse=True)


@pytest.mark.parametrize(
    ("adjacency", "inflation", "message"),
    [
        (FRIENDS[1:], 2, "square"),
        (-FRIENDS, 2, "negative"),
        (FRIENDS * np.nan, 2, "nan"),
        (FRIENDS, 1, "above 1"),
    ],
)
def test_bad_input(adjacency, inflation, message):
    with pytest.raises(ValueError, match=message):
        markov_clusters(adjacency, inflation)
