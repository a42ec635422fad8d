"""Shuffling, which for a small network would otherwise take a tenth of each epoch."""

from typing import Any

import numpy as np

from mlpjet.cpu.kernel_cache import compiled_function

TWISTER_WORDS = 624
_COMPILED_FROM = 20_000  # rows; below this, NumPy's own shuffle takes no time worth saving


def shuffle(order: np.ndarray, rng: np.random.RandomState) -> None:
    """`rng.shuffle(order)` for contiguous int64: the same result from the same draws, but faster."""
    state: Any = rng.get_state(legacy=False) if _COMPILED_FROM <= len(order) < 2**32 else None
    if state is None or state["bit_generator"] != "MT19937":
        rng.shuffle(order)
        return
    twister, words = state["state"], np.empty(2 * TWISTER_WORDS + 1, np.int64)
    words[:TWISTER_WORDS] = twister["key"]
    call = compiled_function("twister", "shuffle")
    call(order.ctypes.data, words.ctypes.data, twister["pos"], len(order) - 1)
    twister["key"], twister["pos"] = words[:TWISTER_WORDS].tolist(), int(words[TWISTER_WORDS])
    rng.set_state(state)
