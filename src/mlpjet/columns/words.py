"""The common words of a free-text column.

Reading text is only splitting at white space and looking each piece up in one table, so that exported
models can do the same. Case and punctuation are dealt with when that table is made.
"""

import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

MAX_WORDS = 1_000
_FEWEST_TEXTS = 3  # a word in fewer texts teaches nothing, and may be private
_MOST_TEXTS = 50_000  # an even sample of this many finds the common words
_PUNCTUATION = string.punctuation + "\u2018\u2019\u201c\u201d\u2026\u00ab\u00bb\u00bf\u00a1"


@dataclass(frozen=True)
class Words:
    """Row i holds the words `ids[starts[i]:starts[i + 1]]`: ascending, each once."""

    starts: np.ndarray  # int64, one more than there are rows
    ids: np.ndarray  # int32

    def __len__(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Words":
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int64)
        return cls(starts, np.fromiter(chain.from_iterable(rows), np.int32, starts[-1]))

    def __getitem__(self, rows: np.ndarray | slice) -> "Words":
        """The rows chosen by indices, a mask or a slice, as for an array."""
        firsts = self.starts[:-1][rows]
        lengths = self.starts[1:][rows] - firsts
        starts = np.concatenate([[0], np.cumsum(lengths)])
        return Words(starts, self.ids[np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1])])


def fit_vocabulary(texts: Sequence[str]) -> tuple[tuple[str, ...], dict[str, int]]:
    """The common words of distinct texts, commonest first, and the unusual spellings seen of them."""
    word_of: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for text in texts[:: 1 + len(texts) // _MOST_TEXTS]:
        pieces = set(text.split())
        word_of.update((piece, piece.lower().strip(_PUNCTUATION)) for piece in pieces.difference(word_of))
        counts.update(set(map(word_of.__getitem__, pieces)))
    common = [word for word, count in counts.items() if word and count >= _FEWEST_TEXTS]
    words = tuple(sorted(common, key=lambda word: (-counts[word], word))[:MAX_WORDS])
    usual = usual_spellings(words)
    ids = {word: number for number, word in enumerate(words)}
    unusual = {piece: ids[word] for piece, word in word_of.items() if word in ids and piece not in usual}
    return words, dict(sorted(unusual.items()))


def usual_spellings(words: Sequence[str]) -> dict[str, int]:
    return {
        cased + ending: number
        for number, word in enumerate(words)
        for cased in (word.upper(), word.capitalize(), word)
        for ending in ("", ".", ",", "!", "?")
    }
