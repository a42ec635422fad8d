import numpy as np
import onnx
import onnxruntime

from mlpjet.export import onnx_inputs


def session_of(model):
    exported = model.to_onnx()
    onnx.checker.check_model(exported, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(exported.SerializeToString(), options, ["CPUExecutionProvider"])


def assert_same_answers(model, X, feed=None, scale=1.0, session=None):
    """ONNX Runtime gives the values and shapes of `predict` and, if the model has it, `predict_proba`."""
    session = session or session_of(model)
    prediction, *chances = session.run(None, onnx_inputs(model, X) if feed is None else feed)
    expected = model.predict(X)
    assert prediction.shape == expected.shape
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(prediction, expected, rtol=0, atol=1e-4 * scale, equal_nan=False)
    else:
        assert prediction.tolist() == expected.tolist()
        assert (prediction.dtype == bool) == (expected.dtype == bool)
    if hasattr(model, "predict_proba"):
        wanted = model.predict_proba(X)
        for found, each in zip(chances, wanted if isinstance(wanted, list) else [wanted], strict=True):
            assert found.shape == each.shape
            np.testing.assert_allclose(found, each, rtol=0, atol=1e-4, equal_nan=False)
