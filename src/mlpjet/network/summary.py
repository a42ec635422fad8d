"""A network's layers, shapes and parameters as a table."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mlpjet.layers.base import Layer, Shape, with_shapes


class Row(NamedTuple):
    layer: str  # indented by its depth
    output_shape: Shape
    parameters: int


class Summary(str):
    """Text that shows as a table at a prompt too."""

    def __repr__(self) -> str:
        return str(self)


def summary_rows(layers: Sequence[Layer], input_shape: Shape, depth: int = 0) -> Iterator[Row]:
    for layer, shape, output in with_shapes(layers, input_shape):
        own = [each for each in layer.parameters(shape) if each.layer is layer and each.learned]
        name = type(layer).__name__ if layer.inner() or "array(" in repr(layer) else repr(layer)
        yield Row("  " * depth + name, output, sum(math.prod(each.shape) for each in own))
        yield from summary_rows(layer.inner(), shape, depth + 1)


def summarize(layers: Sequence[Layer], input_shape: Shape) -> Summary:
    rows = [Row("Input", input_shape, 0), *summary_rows(layers, input_shape)]
    cells = [("Layer", "Output shape", "Parameters")]
    cells += [(row.layer, str(row.output_shape), f"{row.parameters:,}") for row in rows]
    cells.append(("Total", "", f"{sum(row.parameters for row in rows):,}"))
    first, second, third = (max(map(len, column)) for column in zip(*cells, strict=True))
    return Summary("\n".join(f"{a:<{first}}  {b:<{second}}  {c:>{third}}" for a, b, c in cells))
