"""The plan under construction, to which each layer adds its ops."""

import itertools
import math
from dataclasses import dataclass, field, replace
from typing import Any

from mlpjet.formulas.activations import IDENTITY, SOFTMAX, ActivationFormula, find_activation
from mlpjet.formulas.rules import Rule
from mlpjet.plan import ops
from mlpjet.plan.memory import Array, Batch, Indices, Parameter, SparseInput, Sums, Table, Tensor, Totals


class WholeBatch:
    """Marks a point that every sample must reach before any goes on."""


@dataclass
class Plan:
    """One step. Its stages run in the order listed; `forward` and `backward` treat each sample apart."""

    batch_size: int
    rule: Rule | None = None  # None for prediction
    order: Array | None = None
    raw_layer: Any = None  # the layer whose activation is left out, because the loss includes it
    few_rows: bool = False
    bfloat16: bool = False
    sparse: SparseInput | None = None  # input that the first layer has yet to read
    blank_input: bool = False  # many inputs are zero in whole panels; until the first product is emitted

    prepare: list[ops.Op] = field(default_factory=list)
    forward: list[ops.Op | WholeBatch] = field(default_factory=list)
    backward: list[ops.Op | WholeBatch] = field(default_factory=list)
    gradients: list[ops.Op] = field(default_factory=list)
    updates: list[ops.Op] = field(default_factory=list)

    outputs: dict[Any, Tensor] = field(default_factory=dict)  # by layer, nested ones included
    penalties: list[Totals] = field(default_factory=list)
    products: int = 0  # multiplications for one sample on the way forward
    salts: "itertools.count[int]" = field(default_factory=lambda: itertools.count(1))

    @property
    def training(self) -> bool:
        return self.rule is not None

    @property
    def dense_weights(self) -> set[Parameter]:
        """The parameters that only whole-panel products read."""
        readers = (op for op in (*self.prepare, *self.forward) if isinstance(op, ops.Dense | ops.PairWeights))
        return {op.weights for op in readers if isinstance(op.weights, Parameter)}

    def tensor(self, shape: tuple[int, ...], *, learns: bool = True) -> Tensor:
        """A new tensor; `learns` says that a learned parameter comes before it."""
        size = math.prod(shape)
        return Tensor(shape, Batch(size), Batch(size) if learns and self.training else None)

    def on_the_way_back(self, *steps: ops.Op | WholeBatch) -> None:
        """Run these, in this order, before the backward ops of all earlier layers."""
        self.backward[:0] = steps

    def learning(self, parameter: Parameter) -> ops.Learning:
        assert self.rule is not None
        penalty = None
        if parameter.penalised and parameter.pace:
            penalty = Totals(
                -(-parameter.rows // 16) * -(-parameter.columns // 4)
            )  # no unit of work is smaller
            self.penalties.append(penalty)
        return ops.Learning(parameter, self.rule, parameter.pace, penalty)

    def update(self, parameter: Parameter, gradient: Table | Sums) -> None:
        self.updates.append(ops.Update(gradient, self.learning(parameter)))

    def take_sparse_input(self) -> SparseInput | None:
        sparse, self.sparse = self.sparse, None
        return sparse

    def find_filled(self, x: Batch) -> ops.Filled | None:
        """List the features that the first product must not skip, if the input has blanks to skip."""
        blank, self.blank_input = self.blank_input, False
        if not blank:
            return None
        filled = ops.Filled(Indices(x.columns), Indices(x.columns + 1))
        self.forward.append(ops.FindFilled(x, filled))
        return filled

    def _formula(self, layer: Any) -> ActivationFormula:
        if layer is self.raw_layer or layer.activation == SOFTMAX:
            return IDENTITY
        return find_activation(layer.activation)

    def fused_activation(self, layer: Any, z: Tensor) -> tuple[ActivationFormula, Batch, Batch | None]:
        """The last fields of an op that activates as it goes: the formula, the output and the slope."""
        formula = self._formula(layer)
        return formula, z.values, None if formula is IDENTITY else z.gradient

    def activate(self, layer: Any, x: Tensor, *, fused: bool = False) -> Tensor:
        """Apply the layer's activation to `x`, or what is left of it after `fused_activation`."""
        formula, y = self._formula(layer), Batch(x.size)
        if layer.activation == SOFTMAX and layer is not self.raw_layer:
            if self.training:
                raise ValueError("softmax trains only as the last activation, with loss='cross_entropy'.")
            self.forward.append(ops.Softmax(x.values, y))
            return replace(x, values=y)
        if formula is IDENTITY:
            return x
        if fused:
            return replace(x, sloped=True)
        self.forward.append(ops.Activate(x.values, formula, y, x.gradient, x.sloped))
        return replace(x, values=y, sloped=True)
