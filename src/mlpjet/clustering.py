"""Markov clustering (MCL; van Dongen, 2000): groups in a graph are where random walks stay."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

_PRUNED = 1e-4  # of a row's largest chance
_SETTLED = 1e-5
_DENSE_SHARE = 0.08  # above it, a dense product is the faster
_MOST_DENSE_NODES = 10_000


def markov_clusters(adjacency: Any, inflation: float = 2.0, *, max_iter: int = 200) -> np.ndarray:
    """Return a cluster number for each node: 0 for the largest cluster, 1 for the next, and so on.

    `adjacency` is a square matrix, dense or sparse, of edge weights that are not negative. Direction and
    the diagonal are ignored. A higher `inflation` gives more and smaller clusters; 1.4 to 6 is usual.
    """
    if not 1 < inflation < np.inf:
        raise ValueError(f"inflation must be a finite number above 1, not {inflation!r}.")
    weights = _edge_weights(adjacency)
    if not weights.shape[0]:
        return np.empty(0, np.int64)
    flow = _first_step(weights)
    for _ in range(max_iter):
        flow = _inflate(_expand(flow), inflation)
        # In the limit, all chances left in a row are equal.
        squares = np.add.reduceat(np.square(flow.data, dtype=np.float64), flow.indptr[:-1])
        if (_row_maxima(flow) - squares).max() < _SETTLED:
            break
    else:
        warnings.warn(f"Markov clustering had not settled after max_iter={max_iter} rounds.", stacklevel=2)
    return _label(flow)


def _edge_weights(adjacency: Any) -> sparse.csr_array:
    matrix = adjacency if sparse.issparse(adjacency) else np.asarray(adjacency, np.float64)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"adjacency must be a square matrix, but its shape is {matrix.shape}.")
    weights = sparse.csr_array(matrix, dtype=np.float64)
    if len(wrong := weights.data[~(np.isfinite(weights.data) & (weights.data >= 0))]):
        raise ValueError(
            f"Edge weights must be finite and not negative, but one is {wrong[0]}. "
            "For correlations, pass absolute values or set the negative ones to 0."
        )
    return weights


def _first_step(weights: sparse.csr_array) -> sparse.csr_array:
    """Each row's chances of the next node. A loop as heavy as its best edge keeps walks from swinging."""
    edges = weights - sparse.diags_array(weights.diagonal())
    edges = edges.maximum(edges.T)
    loops = edges.max(axis=1).toarray().ravel()
    looped = sparse.csr_array(edges + sparse.diags_array(np.where(loops > 0, loops, 1.0)))
    return _inflate(looped, 1.0).astype(np.float32)


def _expand(flow: sparse.csr_array) -> sparse.csr_array:
    """Take two steps."""
    n_nodes = flow.shape[0]
    if n_nodes > _MOST_DENSE_NODES or flow.nnz < _DENSE_SHARE * n_nodes**2:
        return flow @ flow
    dense = flow.toarray()
    product = dense @ dense
    filled = product > 0
    # Quicker than SciPy's own conversion, which goes through coordinates.
    columns = np.broadcast_to(np.arange(n_nodes, dtype=np.int32), product.shape)[filled]
    starts = np.append(0, filled.sum(axis=1).cumsum()).astype(np.int32)
    return sparse.csr_array((product[filled], columns, starts), shape=product.shape)


def _inflate(flow: sparse.csr_array, power: float) -> sparse.csr_array:
    """Favour the likelier steps, forget the least likely, and make rows sum to 1 again. In place."""
    flow.data /= np.repeat(_row_maxima(flow), np.diff(flow.indptr))
    flow.data **= power
    flow.data[flow.data < _PRUNED] = 0
    flow.eliminate_zeros()
    flow.data /= np.repeat(np.add.reduceat(flow.data, flow.indptr[:-1]), np.diff(flow.indptr))
    return flow


def _row_maxima(flow: sparse.csr_array) -> np.ndarray:
    return np.maximum.reduceat(flow.data, flow.indptr[:-1])


def _label(flow: sparse.csr_array) -> np.ndarray:
    """Attractors that reach each other form a cluster; each node joins that of its likeliest attractor."""
    attracts = sparse.diags_array((flow.diagonal() > 0).astype(np.float32))
    _, systems = connected_components(attracts @ flow, directed=False)
    clusters = systems[np.ravel(flow.argmax(axis=1))]
    _, first, inverse, sizes = np.unique(clusters, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(np.lexsort((first, -sizes)))[inverse]
