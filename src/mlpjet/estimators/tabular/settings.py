"""How a member is built and trained: a ladder of three settings, and variations on them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mlpjet.encoding import Encoding

VECTOR_WIDTH = 6
_SMALL_ROWS = 4_000
_ROWS_FOR_FULL_EPOCHS = 16_000  # larger tables get fewer passes
_WORK_PER_MEMBER = 40_000_000  # setting one up takes as long as this many products


@dataclass(frozen=True)
class Setting:
    steps: int
    batch_size: int
    width: int
    depth: int
    input_dropout: float
    dropout: float
    bins: int
    curve_pace: float  # a pace is a factor on the learning rate
    scale_pace: float
    curves: int = 2
    rate: float = 0.05
    decay: float = 1.0  # a factor on the usual weight decay
    vector_pace: float = 0.4

    @property
    def weight_decay(self) -> float:
        """Over its training, a weight without a gradient shrinks by e to the 1.2; by more, in a long one."""
        shrinkage = 1.2 * max(1, self.steps / 400) ** 0.25 * self.decay
        return min(2 * shrinkage / self.steps, 0.1) / self.rate

    def work(self, encoding: Encoding) -> float:
        """About how many products one member's training takes, going forward."""
        inputs = encoding.width + self.curves * encoding.numbers + VECTOR_WIDTH * len(encoding.levels)
        per_row = (inputs + (self.depth - 1) * self.width) * self.width + 20 * (
            inputs + self.depth * self.width
        )
        return self.steps * self.batch_size * per_row + _WORK_PER_MEMBER


def ladder(n_rows: int) -> list[Setting]:
    """From short and smooth, which suits noisy tables, to long and sharp, which suits exact ones."""
    small = n_rows <= _SMALL_ROWS
    batch_size = 32 if n_rows < 400 else 64 if small else 128 if n_rows < 60_000 else 256
    steps_per_epoch = n_rows / batch_size * min(1, _ROWS_FOR_FULL_EPOCHS / n_rows) ** 0.4

    def steps(epochs: int, least: int) -> int:
        return max(round(epochs * steps_per_epoch), least)

    smooth = Setting(steps(7, 80), batch_size, 64, 2, 0.12, 0.1, bins=64, curve_pace=0.15, scale_pace=4)
    middle = Setting(steps(16, 300), batch_size, 96, 2, 0.06, 0.08, bins=256, curve_pace=0.4, scale_pace=6)
    if small:
        long = replace(middle, width=64, steps=steps(80, 1000), input_dropout=0.1, dropout=0.05, decay=2)
        return [smooth, replace(middle, width=64), long]
    sharp = Setting(steps(30, 0), batch_size, 128, 3, 0.0, 0.02, bins=256, curve_pace=0.7, scale_pace=7)
    return [smooth, middle, replace(sharp, curves=3, decay=0.8)]


def vary(setting: Setting, rng: np.random.Generator) -> Setting:
    """A random neighbour of `setting`, more often longer than shorter."""

    def near(value: float, reach: float) -> float:
        return float(value * reach ** rng.uniform(-1, 1))

    return replace(
        setting,
        steps=math.ceil(near(1.3 * setting.steps, 1.7)),
        width=int(np.clip(setting.width + 32 * rng.integers(-1, 3), 64, 192)),
        depth=int(np.clip(setting.depth + rng.integers(-1, 2), 1, 3)),
        input_dropout=min(near(setting.input_dropout, 2.5), 0.4),
        dropout=min(near(setting.dropout, 2.5), 0.4),
        curve_pace=near(setting.curve_pace, 2.5),
        scale_pace=near(setting.scale_pace, 1.7),
        rate=near(setting.rate, 1.4),
        decay=near(setting.decay, 1.5),
        vector_pace=near(setting.vector_pace / 2, 5),
    )
