"""A model as a JSON tree and a set of named tensors, and back.

Anything that JSON lacks is an object with one key, which names its kind.
"""

import dataclasses
import datetime
import math
from collections.abc import Collection
from typing import Any

import numpy as np

from mlpjet.cpu.layout import aligned_copy
from mlpjet.layers import Layer
from mlpjet.model import Model
from mlpjet.storage.classes import stored_class, stored_name


class Encoder:
    """Objects of the classes named in `leave_out` are stored as None."""

    def __init__(self, leave_out: Collection[str]) -> None:
        self.tensors: dict[str, np.ndarray] = {}
        self._leave_out = leave_out
        self._seen: dict[int, tuple[Any, str]] = {}  # keeps each one alive, so that its id stays its own

    def encode(self, value: Any, path: str) -> Any:
        if isinstance(value, np.generic):
            return {"scalar": self._listed(np.asarray(value), path)}
        if value is None or isinstance(value, bool | int | str):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else {"float": str(value)}
        if isinstance(value, datetime.date):
            return {"datetime" if isinstance(value, datetime.datetime) else "date": value.isoformat()}
        if isinstance(value, list | tuple | range):
            items = [self.encode(item, f"{path}.{i}") for i, item in enumerate(value)]
            return items if isinstance(value, list) else {"tuple": items}
        if isinstance(value, dict):
            return {"dict": self.encode([list(pair) for pair in value.items()], path)}
        if id(value) in self._seen:
            return {"same": self._seen[id(value)][1]}
        if type(value).__name__ in self._leave_out:
            return None
        self._seen[id(value)] = value, path
        return self._encode_shared(value, path)

    def _encode_shared(self, value: Any, path: str) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            self.tensors[path] = np.asarray(value, order="C")
            return {"tensor": path}
        if isinstance(value, np.ndarray):
            return {"array": self._listed(value, path)}
        if isinstance(value, np.random.RandomState):
            return {"random_state": self.encode(value.get_state(), path)}
        if (name := stored_name(type(value))) is None:
            raise TypeError(f"A model file cannot hold the {type(value).__name__} at {path}.")
        if isinstance(value, Model):
            state = value._stored_state()
        else:
            state = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"object": [name, {key: self.encode(item, f"{path}.{key}") for key, item in state.items()}]}

    def _listed(self, array: np.ndarray, path: str) -> list[Any]:
        plain = array.astype({"M": "int64", "m": "int64", "S": "str"}.get(array.dtype.kind, array.dtype))
        dtype = {"U": "str", "S": "bytes", "T": "T"}.get(array.dtype.kind, array.dtype.str)
        return [dtype, list(array.shape), self.encode(plain.ravel().tolist(), path)]


class Decoder:
    def __init__(self, tensors: dict[str, np.ndarray]) -> None:
        self._tensors = tensors
        self._seen: dict[str, Any] = {}

    def decode(self, node: Any, path: str = "model") -> Any:
        if isinstance(node, list):
            return [self.decode(item, f"{path}.{i}") for i, item in enumerate(node)]
        if not isinstance(node, dict):
            return node
        kind, content = next(iter(node.items()), (None, None))
        self._seen[path] = value = self._decode_kind(kind, content, path)
        return value

    def _decode_kind(self, kind: str | None, content: Any, path: str) -> Any:
        match kind:
            case "float":
                return float(content)
            case "date" | "datetime":
                return getattr(datetime, kind).fromisoformat(content)
            case "tuple":
                return tuple(self.decode(content, path))
            case "dict":
                return dict(self.decode(content, path))
            case "same":
                return self._seen[content]
            case "tensor":
                return aligned_copy(self._tensors[content])
            case "array" | "scalar":
                array = np.array(self.decode(content[2], path), dtype=content[0]).reshape(content[1])
                return array if kind == "array" else array[()]
            case "random_state":
                generator = np.random.RandomState()
                generator.set_state(self.decode(content, path))
                return generator
            case "object":
                state = {key: self.decode(item, f"{path}.{key}") for key, item in content[1].items()}
                return _rebuild(stored_class(content[0]), state)
        raise LookupError(f"it holds the unknown kind of value {kind!r}")


def _rebuild(kind: Any, state: dict[str, Any]) -> Any:
    """Makes the object without its constructor, but lets a layer check its settings."""
    value = object.__new__(kind)
    if isinstance(value, Model):
        value._restore(state)
        return value
    for field in dataclasses.fields(kind):
        object.__setattr__(value, field.name, state[field.name])
    if isinstance(value, Layer):
        value.__setstate__({})
        value.check()
    return value
