"""Encoded rows, dealt at random into pieces that each fit in memory, on disk or on a cluster.

A piece is a float32 matrix. Every piece holds rows from all over the table, however that was sorted.
"""

import math
import tempfile
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from mlpjet.estimators.dask_tasks import submitted

T = TypeVar("T")
_MOST_ROWS = 250_000
_MOST_CELLS = 6_000_000
_FEWEST_ON_CLUSTER = 4
_FEWEST_ROWS = 250


def _count(n_rows: int, width: int) -> int:
    return math.ceil(n_rows / max(1, min(_MOST_ROWS, _MOST_CELLS // width)))


class DiskPieces:
    """Stretches of one nameless temporary file, which goes with the process even if that is killed."""

    def __init__(self, most_rows: int, width: int, client: Any) -> None:
        self.count, self.n_rows, self.client = _count(most_rows, width), 0, client
        self._room, self._width = math.ceil(most_rows / self.count), width
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, rows: np.ndarray) -> None:
        """Deal rows like cards, going on from the piece that was next."""
        if self.n_rows + len(rows) > self.count * self._room:
            raise ValueError("The table grew while it was being read. Train on a copy that stays as it is.")
        for turn in range(min(self.count, len(rows))):
            depth, piece = divmod(self.n_rows + turn, self.count)
            try:
                self._seek(piece, depth)
                self._file.write(np.ascontiguousarray(rows[turn :: self.count]).data)
                self._file.flush()
            except OSError as error:
                size = self.count * self._room * self._width * 4 / 1e9
                raise OSError(
                    f"Cannot keep the encoded table ({size:,.1f} GB) in {tempfile.gettempdir()}:"
                    f" {error.strerror}. Set TMPDIR to a folder with that much room."
                ) from None
        self.n_rows += len(rows)

    def _seek(self, piece: int, depth: int) -> None:
        self._file.seek((piece * self._room + depth) * self._width * 4)

    def visit(self, piece: int, function: Callable[..., T], *arguments: Any) -> T:
        rows = np.empty((len(range(piece, self.n_rows, self.count)), self._width), np.float32)
        with self._lock:
            self._seek(piece, 0)
            self._file.readinto(rows.data)
        if self.client:
            return submitted(self.client, function, rows, *arguments).result()
        return function(rows, *arguments)


class ClusterPieces:
    """Shuffled by Dask and left on the workers. A visit runs where its piece lies."""

    def __init__(self, client: Any, blocks: list[Any], n_rows: int, width: int) -> None:
        """`blocks` are futures of matrices."""
        import dask.dataframe as dd

        fewest = min(_FEWEST_ON_CLUSTER, n_rows // _FEWEST_ROWS)  # so that chance leaves none empty
        self.count, self.n_rows, self.client = max(_count(n_rows, width), fewest), n_rows, client
        frames = [submitted(client, _with_lots, block, place) for place, block in enumerate(blocks)]
        meta = _with_lots(np.empty((0, width), np.float32), 0)
        shuffled = dd.from_delayed(frames, meta, verify_meta=False).shuffle("lot", npartitions=self.count)
        dealt = client.compute(shuffled.to_delayed())
        self._pieces = [submitted(client, _in_order, frame) for frame in dealt]

    def visit(self, piece: int, function: Callable[..., T], *arguments: Any) -> T:
        return submitted(self.client, function, self._pieces[piece], *arguments).result()


Pieces = DiskPieces | ClusterPieces


def _with_lots(block: np.ndarray, place: int) -> Any:
    import pandas as pd

    frame = pd.DataFrame(block, columns=list(map(str, range(block.shape[1]))))
    return frame.assign(lot=np.random.default_rng([8, place]).integers(2**63, size=len(block)))


def _in_order(frame: Any) -> np.ndarray:
    """A shuffle leaves rows as they happened to arrive. Their lots give the same order every time."""
    return frame.drop(columns="lot").to_numpy()[np.argsort(frame["lot"].to_numpy())]
