"""The first layer of a network for tables."""

from dataclasses import dataclass, field

import numpy as np

from mlpjet.layers.base import Layer, Shape, array_field, require_whole, require_within
from mlpjet.plan import ops
from mlpjet.plan.builder import Plan
from mlpjet.plan.memory import Parameter, Table, Tensor


@dataclass(eq=False)
class Embedding(Layer):
    """Adds learned features of numbers, and replaces category codes with learned vectors.

    A row is `numbers` values to embed, then any values to pass on as they are, then one code for each entry
    of `levels`. The output is the row without its codes, then `curves` piecewise-linear functions of each
    number, then `width` values for each code. A curve starts at 0 at `-span`, rises by a row of `rises`
    over each of `bins` even pieces, and is flat past `span`. A code outside 0 to its `levels` - 1 gives
    zeros, and while training so does a share `dropout` of the others.
    """

    numbers: int = 0
    levels: tuple[int, ...] = ()
    bins: int = 48
    curves: int = 3
    span: float = 2.5
    width: int = 8
    dropout: float = 0.0
    rises: np.ndarray = array_field()
    vectors: np.ndarray = array_field()
    spread: dict[str, float] = field(
        default_factory=lambda: {"rises": 0.1, "vectors": 0.3}, repr=False, kw_only=True
    )

    def check(self) -> None:
        require_whole("numbers", self.numbers, least=0)
        for name in "bins", "curves", "width":
            require_whole(name, getattr(self, name))
        for count in self.levels:
            require_whole("levels", count)
        require_within("span", self.span, 1e-6)
        require_within("dropout", self.dropout, 0, below=1)

    def output_shape(self, shape: Shape) -> Shape:
        needed = self.numbers + len(self.levels)
        if len(shape) != 1 or shape[0] < needed:
            raise ValueError(f"it needs rows of shape ({needed},) or longer, but gets shape {shape}.")
        return (int(shape[0] + self.numbers * self.curves + len(self.levels) * (self.width - 1)),)

    def parameters(self, shape: Shape) -> list[Parameter]:
        rises = Parameter(self, "rises", (int(self.bins), int(self.numbers * self.curves)), penalised=True)
        vectors = Parameter(self, "vectors", (int(sum(self.levels)), int(self.width)), penalised=True)
        return [each for each in (rises, vectors) if min(each.shape) > 0]

    def initial(self, parameter: Parameter, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(0, self.spread[parameter.name], parameter.shape)

    def emit(self, plan: Plan, x: Tensor) -> Tensor:
        if x.gradient:
            raise ValueError("Embedding must come before every other layer that learns.")
        y, kept = plan.tensor(self.output_shape(x.shape)), x.size - len(self.levels)
        plan.forward.append(ops.Copy(x.values, kept, y.values))
        for parameter in self.parameters(x.shape):
            gradient = Table(parameter.columns, parameter.rows)
            emit = self._emit_curves if parameter.name == "rises" else self._emit_vectors
            emit(plan, x, y, parameter, gradient)
            if y.gradient:
                plan.update(parameter, gradient)
        return y

    def _emit_curves(self, plan: Plan, x: Tensor, y: Tensor, rises: Parameter, gradient: Table) -> None:
        start, knots = x.size - len(self.levels), Table(rises.columns, rises.rows + 1)
        curves = ops.Curves(int(self.numbers), int(self.curves), rises.rows, float(self.span), start)
        plan.prepare.append(ops.RunningSum(rises, knots))
        plan.forward.append(ops.Interpolate(x.values, curves, knots, y.values))
        if y.gradient:
            plan.gradients.append(ops.InterpolateGradient(x.values, curves, y.gradient, gradient))

    def _emit_vectors(self, plan: Plan, x: Tensor, y: Tensor, vectors: Parameter, gradient: Table) -> None:
        first_row, dropout = 0, float(self.dropout * plan.training)
        for back, count in zip(range(len(self.levels), 0, -1), map(int, self.levels), strict=True):
            start = y.size - back * vectors.columns
            codes = ops.Codes(x.size - back, first_row, count, start, dropout, next(plan.salts))
            plan.forward.append(ops.Lookup(x.values, codes, vectors, y.values))
            if y.gradient:
                plan.gradients.append(ops.LookupGradient(x.values, codes, y.gradient, gradient))
            first_row += count
