"""Files saved in each format version, by `tools/save_format_samples.py`, keep opening whole."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mlpjet
from mlpjet.storage import FORMAT_VERSION

FORMATS = Path(__file__).with_name("formats")
SAMPLES = sorted(FORMATS.glob("*/*.mlpjet"))


def test_every_version_has_samples():
    assert {int(path.parent.name) for path in SAMPLES} == set(range(1, FORMAT_VERSION + 1))


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_model_predicts_as_it_did_and_saves_again(path, tmp_path):
    expected = json.loads(path.with_name("expected.json").read_text())[path.stem]
    X = expected["X"] if isinstance(expected["X"], dict) else np.array(expected["X"])
    model = mlpjet.load(path)
    model.save(tmp_path / "again", optimizer=True)
    for each in model, mlpjet.load(tmp_path / "again"):
        assert_allclose(getattr(each, expected["method"])(X), expected["output"], rtol=1e-4, atol=1e-5)
    assert model.formula()
    if hasattr(model, "get_params"):
        assert model.get_params().keys() == type(model)().get_params().keys()


def test_a_saved_optimizer_goes_on():
    model = mlpjet.load(FORMATS / "1" / "mlp-classifier.mlpjet")
    steps = model.network_.optimizer_state.steps
    model.partial_fit(np.eye(3), ["up", "down", "up"])
    assert model.network_.optimizer_state.steps == steps + 1 > 1
