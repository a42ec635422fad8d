"""What every mlpjet model can do. Each method imports its machinery when called, to keep start-up short."""

import os
from importlib import import_module
from typing import Any


class Model:
    """Saving, exporting and explaining, shared by `Network` and the estimators."""

    def _stored_state(self) -> dict[str, Any]:
        """What goes into a model file."""
        return dict(vars(self))

    def _restore(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def save(self, path: str | os.PathLike[str], *, optimizer: bool = False) -> None:
        """Write one safetensors file, atomically. With `optimizer`, training can resume exactly."""
        import_module("mlpjet.storage").save(self, path, optimizer=optimizer)

    def to_onnx(self, path: str | os.PathLike[str] | None = None) -> Any:
        """The model as an `onnx.ModelProto`, written to `path` if one is given."""
        return import_module("mlpjet.export.onnx_file").to_onnx(self, path)

    def formula(self, *, latex: bool = False) -> str:
        """The whole model as one chained function with its shapes; with the numbers, if it is tiny."""
        return import_module("mlpjet.export.formula").formula(self, latex=latex)

    def explore(self, X: Any = None, y: Any = None) -> Any:
        """A page that shows what each neuron does: inline in a notebook, or `.save(path)` it."""
        return import_module("mlpjet.explorer.page").explore(self, X, y)
