"""A network's layers at one moment, checked against an input shape, from which plans are made."""

import math
from collections.abc import Sequence

import numpy as np

from mlpjet.cpu.host import require_memory
from mlpjet.cpu.layout import aligned_zeros
from mlpjet.formulas.activations import redefinitions
from mlpjet.layers import Augment, Dense, Dropout, Flatten, Layer, Rescale
from mlpjet.layers.base import Shape, emit_all, require_within, walk, with_shapes
from mlpjet.plan import ops
from mlpjet.plan.builder import Plan
from mlpjet.plan.memory import Array, Batch, Parameter, SparseInput, Tensor, Totals


class Blueprint:
    """Gives every parameter that lacks one a starting value, and every parameter the form kernels expect."""

    def __init__(self, layers: Sequence[Layer], input_shape: Shape, dtype: str, seed: int) -> None:
        self.layers, self.input_shape, self.dtype = list(layers), input_shape, dtype
        self.shapes = list(with_shapes(layers, input_shape))
        self.output_shape = self.shapes[-1][2]
        held = [(layer, each) for layer, shape, _ in self.shapes for each in layer.parameters(shape)]
        self.parameters = [parameter for _, parameter in held]
        self.size = sum(math.prod(parameter.shape) for parameter in self.parameters)
        require_memory(2 * self.size * np.dtype(dtype).itemsize, f"A network of {self.size:,} weights")
        for number, (layer, parameter) in enumerate(held):
            value = parameter.array
            if value is None:
                value = layer.initial(parameter, np.random.default_rng([seed, 0, number]))
            self._install(parameter, value)
        self._every_layer, self._redefinitions = list(walk(layers)), len(redefinitions)
        self._nests = [(layer, list(layer.inner())) for layer in self._every_layer if layer.inner()]
        self._revisions = [layer.revision for layer in self._every_layer]

    def _install(self, parameter: Parameter, value: np.ndarray) -> None:
        if np.shape(value) not in (parameter.shape, ()):
            raise ValueError(
                f"{parameter.layer!r} needs {parameter.name} of shape {parameter.shape} for its input,"
                f" but has {parameter.name} of shape {np.shape(value)}."
            )
        usable = (
            isinstance(value, np.ndarray) and value.dtype == self.dtype and value.flags.carray and value.ndim
        )
        if not usable or value is not parameter.array:
            array = aligned_zeros(parameter.shape, self.dtype)
            array[...] = value
            setattr(parameter.layer, parameter.name, array)

    def describes(self, layers: Sequence[Layer]) -> bool:
        """Whether no layer, setting or array has been replaced since. Edits inside an array do not matter."""
        return (
            self.layers == layers
            and self._redefinitions == len(redefinitions)
            and self._revisions == [layer.revision for layer in self._every_layer]
            and (not self._nests or all(inner == layer.inner() for layer, inner in self._nests))
        )

    def paces(self) -> list[float]:
        """The factor of each parameter's learning rate."""
        for layer in self._every_layer:
            for name, pace in layer.pace.items():
                require_within(f"The pace of {name}", pace, 0)
                if not any(each.layer is layer and each.name == name for each in self.parameters):
                    raise ValueError(
                        f"The pace of {layer!r} names {name!r}, which is none of its parameters."
                    )
        return [each.pace for each in self.parameters]

    def emit_forward(
        self,
        plan: Plan,
        source: Array | SparseInput,
        *,
        skip_zeros: bool = False,
        check: Totals | None = None,
    ) -> Tensor:
        """Add the ops that read a batch from `source` and pass it through the layers."""
        x = Tensor(self.input_shape, Batch(math.prod(self.input_shape)))
        if isinstance(source, Array):
            plan.blank_input = skip_zeros and self._keeps_blanks()
            plan.forward.append(ops.Gather(source, plan.order, x.values, check))
        elif skip_zeros and isinstance(self.layers[0], Dense):
            plan.sparse = source
        else:
            plan.forward.append(ops.GatherSparse(source, plan.order, x.values))
        return emit_all(self.layers, plan, x)

    def _keeps_blanks(self) -> bool:
        """Whether zeros in the input are still zeros when they reach the first dense layer."""
        for layer in self.layers:
            if not isinstance(layer, Augment | Dropout | Flatten | Rescale) or np.any(
                getattr(layer, "offset", 0)
            ):
                return isinstance(layer, Dense) and layer.units >= 32
        return False

    def matrix(self, parameter: Parameter) -> np.ndarray:
        """The parameter's own array, seen as a matrix."""
        return parameter.array.reshape(parameter.rows, parameter.columns)
