"""What ops read and write. A back end decides where each buffer lies and how it is padded."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

# The settings of one batch. A run is handed an array of these, so no Python is needed between steps.
STEP = np.dtype(
    [
        ("start", "i8"),  # position of the batch's first row in the order of rows
        ("count", "i8"),  # rows in the batch
        ("seen", "i8"),  # rows trained on before this batch
        ("seed", "i8"),
        ("scale", "f8"),  # 1 / the batch's total weight
        ("noise", "f8"),  # strength of dropout and augmentation, 0 to 1
        ("rate", "f8"),
        ("l2", "f8"),  # the gradient gains l2 * weight
        ("decay", "f8"),  # the weight loses decay * weight
        ("beta_1", "f8"),
        ("beta_2", "f8"),
        ("rest_1", "f8"),  # 1 - beta_1, which float32 could not subtract accurately
        ("rest_2", "f8"),
        ("epsilon", "f8"),
    ]
)


@dataclass(frozen=True, eq=False)
class Buffer:
    """Working memory that the back end allocates, zeroed, once."""

    columns: int


class Batch(Buffer):
    """`columns` features for every sample of the batch, stored feature by feature."""


class Rows(Buffer):
    """The same values stored sample by sample."""


@dataclass(frozen=True, eq=False)
class Table(Buffer):
    """A matrix shared by the whole batch."""

    rows: int = 1


class Strips(Table):
    """A matrix laid out like a dense layer's weights."""


class Partials(Table):
    """A matrix for each panel (group of samples), to be summed in a fixed order whatever the thread count."""


class Squares(Buffer):
    """For each panel, `columns` squares as wide as the panel: room to transpose in."""


class Indices(Buffer):
    """`columns` integers for each panel."""


class Sums(Buffer):
    """`columns` float64 sums for each panel."""


class Totals(Buffer):
    """`columns` float64 running totals, each added to by one unit of work."""


@dataclass(frozen=True)
class Array:
    """A caller's array, bound by name before a run."""

    name: str
    dtype: str


@dataclass(frozen=True)
class SparseInput:
    """The three arrays of a CSR matrix."""

    values: Array
    columns: Array
    starts: Array


@dataclass(frozen=True)
class Parameter:
    """The array `name` of `layer`, seen as a matrix whose columns are its last axis."""

    layer: Any = field(repr=False)
    name: str
    shape: tuple[int, ...]
    learned: bool = True
    penalised: bool = False  # subject to L2 and weight decay

    @property
    def array(self) -> np.ndarray:
        return getattr(self.layer, self.name)

    @property
    def pace(self) -> float:
        return float(self.layer.pace.get(self.name, 1))

    @property
    def rows(self) -> int:
        return math.prod(self.shape[:-1])

    @property
    def columns(self) -> int:
        return self.shape[-1]


@dataclass(frozen=True)
class Tensor:
    """What one layer hands to the next. Images are (height, width, channels).

    An activation or a dropout leaves its slope in `gradient` on the way forward and sets `sloped`.
    Whichever op later writes the gradient multiplies by what it finds, so neither needs a backward op.
    """

    shape: tuple[int, ...]
    values: Batch
    gradient: Batch | None = None  # None when nothing before this point learns
    sloped: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)
