"""NumPy's legacy shuffle as a function for Numba to compile; `shuffling.py` calls it."""

from typing import Any

from numba.extending import register_jitable

from mlpjet.cpu.shuffling import TWISTER_WORDS as _WORDS

_LAG = 397


def shuffle(order: Any, words: Any, position: int, last: int) -> None:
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


@register_jitable(forceinline=True)
def _twisted(word: int, following: int, lagged: int) -> int:
    joined = (word & 0x80000000) | (following & 0x7FFFFFFF)
    return lagged ^ (joined >> 1) ^ (-(joined & 1) & 0x9908B0DF)
