"""Neurons that fire together, found by Markov clustering of each layer's correlation graph."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mlpjet.clustering import markov_clusters

_NEIGHBOURS = 5
_LEAST_CORRELATION = 0.3
_INFLATION = 1.7
_LEAST_GROUP = 3
_MOST_JOINED = 160  # neurons; a wider layer is quicker alone, where its products can be dense


def firing_groups(activities: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
    """For each matrix, the groups of its columns that rise together, largest first. Some join none."""
    graphs = {place: _edges(each) for place, each in enumerate(activities) if each.shape[1] > _NEIGHBOURS}
    narrow = [place for place, edges in graphs.items() if edges.shape[0] <= _MOST_JOINED]
    # Layers share no edge, so a deep network's many narrow ones can be clustered as one graph.
    batches = [[place] for place in graphs.keys() - narrow] + [narrow] * bool(narrow)
    groups: list[list[np.ndarray]] = [[] for _ in activities]
    for batch in batches:
        clusters = markov_clusters(sparse.block_diag([graphs[place] for place in batch]), _INFLATION)
        ends = np.cumsum([graphs[place].shape[0] for place in batch])
        for place, own in zip(batch, np.split(clusters, ends[:-1]), strict=True):
            numbers, sizes = np.unique(own, return_counts=True)
            groups[place] = [np.flatnonzero(own == number) for number in numbers[sizes >= _LEAST_GROUP]]
    return groups


def _edges(activity: np.ndarray) -> sparse.coo_array:
    centred = activity - activity.mean(axis=0, dtype=np.float64)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-30)
    correlations = centred.T @ centred
    np.fill_diagonal(correlations, 0)
    # With all of its edges, the graph of a layer whose neurons are much alike would be one cluster.
    weakest = np.partition(correlations, -_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS, None]
    return sparse.coo_array(
        np.where(correlations >= np.maximum(weakest, _LEAST_CORRELATION), correlations, 0)
    )
