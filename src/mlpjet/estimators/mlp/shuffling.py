"""The order of the rows in each epoch, drawn as scikit-learn draws it."""

from collections.abc import Iterator

import numpy as np

from mlpjet.cpu.shuffling import shuffle


def orders(rows: np.ndarray, batch_size: int, rng: np.random.RandomState) -> Iterator[np.ndarray]:
    """Each order is a shuffle of the one before, in the same array.

    Within a single batch, the order would change nothing but the rounding, so it is drawn and not used.
    """
    order = rows.astype(np.int64)
    while True:
        shuffle(order, rng)
        yield order if batch_size < len(rows) else rows
