"""Collecting ONNX nodes and constants under names that clash with none of the user's."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from mlpjet.graph.nodes import Shape

ML_DOMAIN = "ai.onnx.ml"
Operand = str | np.ndarray | np.generic | list[int]  # a name, or a constant; lists are int64


def element_type(dtype: Any) -> int:
    return TensorProto.STRING if dtype == "text" else helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


class Writer:
    def __init__(self, reserved: Iterable[str]) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: dict[str, np.ndarray] = {}
        self._small_constants: dict[object, str] = {}
        self._taken, self._numbers = set(reserved), itertools.count()

    def name(self, wanted: str) -> str:
        while wanted in self._taken:
            wanted += "_"
        self._taken.add(wanted)
        return wanted

    def _numbered(self, stem: str) -> str:
        return self.name(f"{stem}_{next(self._numbers)}")

    def constant(self, values: Any) -> str:
        array = np.asarray(values, np.int64 if isinstance(values, list) else None)
        name = self._numbered("constant")
        if array.size <= 8:
            name = self._small_constants.setdefault((array.dtype, array.shape, array.tobytes()), name)
        self._constants[name] = array
        return name

    def write(self, op: str, operands: Sequence[Operand], outputs: Sequence[str], **attributes: Any) -> None:
        inputs = [each if type(each) is str else self.constant(each) for each in operands]
        self._nodes.append(helper.make_node(op, inputs, outputs, **attributes))

    def __call__(self, op: str, *operands: Operand, **attributes: Any) -> str:
        """Add a node with one output, and return its name."""
        output = self._numbered(op)
        self.write(op, operands, [output], **attributes)
        return output

    def pair(self, op: str, *operands: Operand, **attributes: Any) -> tuple[str, str]:
        outputs = self._numbered(op), self._numbered(op)
        self.write(op, operands, outputs, **attributes)
        return outputs

    def cast(self, x: str, dtype: Any) -> str:
        return self("Cast", x, to=element_type(dtype))

    def reshape(self, x: str, shape: Shape) -> str:
        """Give each row this shape."""
        return self("Reshape", x, [0, *shape])

    def needed_for(self, outputs: Iterable[str]) -> tuple[list[NodeProto], dict[str, np.ndarray]]:
        """The nodes and constants on which `outputs` depend."""
        needed, nodes = set(outputs), []
        for node in reversed(self._nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                nodes.append(node)
        return nodes[::-1], {name: array for name, array in self._constants.items() if name in needed}


def tensor(name: str, array: np.ndarray) -> TensorProto:
    return numpy_helper.from_array(array.astype(object) if array.dtype.kind == "U" else array, name)
