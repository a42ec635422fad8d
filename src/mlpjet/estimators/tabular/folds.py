"""Which rows each member learns from, and which rows check it."""

from dataclasses import dataclass

import numpy as np

N_BLOCKS = 8
NOTHING = -1  # the block held out by a member that learns from every row
_MOST_CELLS_FOR_FOLDS = 10_000_000  # past this, all members share one split and so one matrix
_MOST_ROWS_FOR_FOLDS = 200_000
_FEWEST_ROWS_FOR_MORE_BLOCKS = 10_000


@dataclass(frozen=True)
class Folds:
    blocks: np.ndarray  # each row's block
    held: tuple[int, ...]  # the blocks that members hold out, in turn
    method: str
    refit: bool = False  # whether the members that are kept learn from every row


def deal_rows(
    strata: np.ndarray, n_columns: int, groups: np.ndarray | None, times: np.ndarray | None, seed: int
) -> Folds:
    """Deal the rows into blocks: by time, by whole groups, or at random with `strata` spread evenly."""
    n_rows, rng = len(strata), np.random.default_rng([seed, 2])
    if times is not None:
        return _by_time(times)
    large = n_rows > _MOST_ROWS_FOR_FOLDS or (n_rows * n_columns > _MOST_CELLS_FOR_FOLDS and n_rows > 20_000)
    n_blocks = N_BLOCKS if n_rows < _FEWEST_ROWS_FOR_MORE_BLOCKS else 2 * N_BLOCKS
    if groups is None:
        order = rng.permutation(n_rows)
        blocks = np.empty(n_rows, np.uint8)
        blocks[order[np.argsort(strata[order], kind="stable")]] = np.arange(n_rows) % n_blocks
    else:
        blocks = _by_group(groups, n_blocks, rng)
    held = tuple(range(1 if large else int(blocks.max()) + 1))
    method = "held out" if large else "out of fold"
    return Folds(blocks, held, method if groups is None else f"{method}, whole groups together")


def _by_group(groups: np.ndarray, n_blocks: int, rng: np.random.Generator) -> np.ndarray:
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise ValueError("Validation by groups needs at least two groups, but all rows are in the same one.")
    order = rng.permutation(len(sizes))
    turns = np.arange(len(sizes)) % (2 * n_blocks)
    blocks = np.empty(len(sizes), np.uint8)
    blocks[order[np.argsort(sizes[order], kind="stable")]] = np.minimum(turns, 2 * n_blocks - 1 - turns)
    return blocks[groups]


def _by_time(times: np.ndarray) -> Folds:
    """Rows of the same moment stay together, and the latest block is held out."""
    ordered = np.sort(times)
    if ordered[0] == ordered[-1]:
        raise ValueError("Validation by time needs at least two different times, but all rows have the same.")
    starts = np.unique(ordered[np.arange(1, N_BLOCKS) * len(times) // N_BLOCKS])
    starts = starts[starts > ordered[0]] if starts[-1] > ordered[0] else ordered[-1:]
    blocks = starts.searchsorted(times, "right").astype(np.uint8)
    return Folds(blocks, (len(starts),), "the latest, held out", refit=True)
