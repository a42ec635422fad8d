"""`to_onnx`, which needs the `onnx` extra."""

import os
from importlib.util import find_spec
from typing import Any

from mlpjet.files.atomic import replacing
from mlpjet.graph.models import graph_of


def to_onnx(model: Any, path: str | os.PathLike[str] | None = None) -> Any:
    """The model as an `onnx.ModelProto`, written to `path` if one is given."""
    if find_spec("onnx") is None:
        raise ModuleNotFoundError(
            "Export to ONNX needs the onnx extra. Install it with: pip install onnx", name="onnx"
        )
    from mlpjet.export.onnx_model import onnx_model

    exported = onnx_model(graph_of(model))
    if path is not None:
        with replacing(path) as stream:
            stream.write(exported.SerializeToString())
    return exported
