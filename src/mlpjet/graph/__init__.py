"""The portable graph of a trained model, which ONNX export, the formula and the explorer page all read."""
