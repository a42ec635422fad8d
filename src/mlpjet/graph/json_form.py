"""The graph as data for `json.dumps`.

Every record becomes an object with the fields that `mlpjet.graph.nodes` gives it. An array of numbers becomes
`{"dtype": "float32" | "float64" | "int32", "shape": [...], "data": base64 of its little-endian bytes}`.
Class labels become text, and a loss that is not finite becomes null.
"""

import base64
import math
from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np

from mlpjet.graph.nodes import Graph


def plain(value: Any) -> Any:
    """Dataclasses, containers and arrays of numbers in the JSON form."""
    if isinstance(value, np.ndarray):
        data = base64.b64encode(value.astype(value.dtype.newbyteorder("<"), copy=False).tobytes())
        return {"dtype": value.dtype.name, "shape": list(value.shape), "data": data.decode()}
    if is_dataclass(value):
        return plain(vars(value))
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    if isinstance(value, tuple | list):
        return [plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(graph: Graph) -> dict[str, Any]:
    data = plain(replace(graph, targets=tuple(replace(each, classes=None) for each in graph.targets)))
    for entry, target in zip(data["targets"], graph.targets, strict=True):
        entry["classes"] = None if target.classes is None else [str(label) for label in target.classes]
    return data
