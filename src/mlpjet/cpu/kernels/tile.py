"""The register tile, which does every matrix product: dense or convolution, forward, backward or gradient."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mlpjet.cpu.tracing.control import Variable, cases, loop
from mlpjet.cpu.tracing.pairs import add_paired_products
from mlpjet.cpu.tracing.pointers import Pointer
from mlpjet.cpu.tracing.values import INT64, as_value, current

TILE_ROWS = 6  # with two vectors each: 12 sums, 2 operands and a factor in 16 registers
Terms = Callable[[], Iterator[tuple[Callable[[int], Any], Any]]]


def multiply_add(total: Any, factor: Any, vector: Any, paired: bool) -> Any:
    return add_paired_products(total, factor, vector) if paired else total + factor * vector


def product(
    rows: Any, terms: Terms, start: Callable[[int], Any], *, paired: bool = False, short_finish: bool = False
) -> Iterator[tuple[Any, Any]]:
    """Yield (r, start(r) + the sum of factor(r) * vector) for each r below `rows`.

    `terms()` opens the loops that are summed over and yields `(factor, vector)` inside them. With
    `short_finish`, the caller's code is compiled for each row of each height of tile and works on registers.
    Otherwise it is compiled once, and the sums reach it through the first cache.
    """
    results, lanes = Pointer.on_stack(TILE_ROWS * current.machine.width), 0
    for count in cases(rows, range(1, TILE_ROWS + 1)):
        sums = [Variable(start(r)) for r in range(count)]
        for factor, vector in terms():
            for r, total in enumerate(sums):
                total.value = multiply_add(total.value, factor(r), vector, paired)
        lanes = sums[0].value.lanes
        for r, total in enumerate(sums):
            if short_finish:
                yield r, total.value
            else:
                (results + r * lanes).store(total.value)
    if not short_finish:
        for r in loop(rows):
            yield r, (results + r * lanes).load(lanes)


def row_strips(count: Any) -> Iterator[tuple[Any, Any]]:
    """Yield (first row, rows) of strips that cover `count` rows; thin strips are slow, so 7 is 4 + 3."""
    rows = Variable(TILE_ROWS)
    for first in loop(0, count, rows):
        left = count - first
        rows.value = np.where((left > TILE_ROWS) & (left < 10), 4, np.minimum(left, TILE_ROWS))
        yield first, rows.value


def lanes_covering(columns: Any) -> Iterator[int]:
    """Compile the body for each width of vector, and run the narrowest that covers `columns` or a panel."""
    machine = current.machine
    widths = [machine.lanes << i for i in range(machine.vectors.bit_length())]
    chosen: Any = as_value(widths[-1], INT64)
    for width in reversed(widths[:-1]):
        chosen = np.where(columns <= width, width, chosen)
    return cases(chosen, widths)
