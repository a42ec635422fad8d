"""The order of the rows in each epoch, drawn as scikit-learn draws it."""

import ctypes
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numba.extending import register_jitable

from mlpjet.cpu.compiler import compile_cached

_COMPILED_FROM = 20_000  # rows; below this, NumPy's own shuffle takes no time worth saving
_WORDS, _LAG = 624, 397  # the Mersenne Twister's sizes


def orders(rows: np.ndarray, batch_size: int, rng: np.random.RandomState) -> Iterator[np.ndarray]:
    """Each order is a shuffle of the one before, in the same array.

    Within a single batch, the order would change nothing but the rounding, so it is drawn and not used.
    """
    order = rows.astype(np.int64)
    while True:
        shuffle(order, rng)
        yield order if batch_size < len(rows) else rows


def shuffle(order: np.ndarray, rng: np.random.RandomState) -> None:
    """`rng.shuffle(order)` for contiguous int64: the same result from the same draws, but faster."""
    state: Any = rng.get_state(legacy=False) if _COMPILED_FROM <= len(order) < 2**32 else None
    if state is None or state["bit_generator"] != "MT19937":
        rng.shuffle(order)
        return
    twister, words = state["state"], np.empty(2 * _WORDS + 1, np.int64)
    words[:_WORDS] = twister["key"]
    call = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)(_compiled_shuffle().address)
    call(order.ctypes.data, words.ctypes.data, twister["pos"], len(order) - 1)
    twister["key"], twister["pos"] = words[:_WORDS].tolist(), int(words[_WORDS])
    rng.set_state(state)


def _shuffle(order: Any, words: Any, position: int, last: int) -> None:
    """Fisher and Yates's shuffle, on the Mersenne Twister's draws made a block at a time, in vectors.

    `words` holds the twister's key, then a place for the position reached, then room for a block of draws.
    """
    mask = 0xFFFFFFFF
    while last > 0:
        if position == _WORDS:
            # Three loops, because with fixed distances between the words the first two are vectorised.
            for at in range(_WORDS - _LAG):
                words[at] = _twisted(words[at], words[at + 1], words[at + _LAG])
            for at in range(_WORDS - _LAG, _WORDS - 1):
                words[at] = _twisted(words[at], words[at + 1], words[at + _LAG - _WORDS])
            words[_WORDS - 1] = _twisted(words[_WORDS - 1], words[0], words[_LAG - 1])
            position = 0
        for at in range(_WORDS):
            word = words[at] ^ (words[at] >> 11)
            word ^= (word << 7) & 0x9D2C5680
            word ^= (word << 15) & 0xEFC60000
            words[_WORDS + 1 + at] = word ^ (word >> 18)
        while position < _WORDS and last > 0:
            while mask >> 1 >= last:
                mask >>= 1
            # A draw beyond `last` is rejected by swapping `last` with itself: a branch would be mispredicted.
            drawn = words[_WORDS + 1 + position] & mask
            other = min(drawn, last)
            order[last], order[other] = order[other], order[last]
            last -= drawn <= last
            position += 1
    words[_WORDS] = position


@register_jitable
def _twisted(word: int, following: int, lagged: int) -> int:
    joined = (word & 0x80000000) | (following & 0x7FFFFFFF)
    return lagged ^ (joined >> 1) ^ (-(joined & 1) & 0x9908B0DF)


@cache
def _compiled_shuffle() -> Any:
    return compile_cached(_shuffle, "shuffle", None)
