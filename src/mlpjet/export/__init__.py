"""A trained model as an ONNX file or as a written formula."""
