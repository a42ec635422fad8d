"""A trained model as an ONNX file or as a written formula."""

from mlpjet.graph.models import graph_inputs as onnx_inputs

__all__ = ["onnx_inputs"]
