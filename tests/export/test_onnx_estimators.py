import json

import numpy as np
import pytest
from export.runtime import assert_same_answers, session_of
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError

import mlpjet
from mlpjet import ImageClassifier, ImageRegressor, MLPClassifier, MLPRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
X = np.random.default_rng(0).normal(size=(120, 4)).astype(np.float32)
LABELS = {
    "text": np.array(["setosa", "日本", ""])[X[:, :3].argmax(axis=1)],
    "objects": np.where(X[:, 0] > 0, "yes", "no").astype(object),
    "booleans": X[:, 0] > 0,
    "bytes": X[:, :3].argmax(axis=1).astype(np.uint8) * 100,
    "large": X[:, :3].argmax(axis=1) + 2**60,
    "floats": np.sign(X[:, 0]).astype(float),
    "one class": np.full(len(X), 7),
    "multilabel": (X[:, :3] > 0).astype(int),
    "two labels": (X[:, :2] > 0).astype(int),
}


@pytest.mark.parametrize("name", LABELS)
def test_mlp_classifier(name):
    model = MLPClassifier(8, max_iter=20, learning_rate_init=0.05, random_state=0).fit(X, LABELS[name])
    assert_same_answers(model, X, {"X": X})


@pytest.mark.parametrize(
    ("loss", "y"), [("squared_error", X[:, 0]), ("huber", X[:, :2]), ("poisson", X[:, 0] ** 2)]
)
def test_mlp_regressor(loss, y):
    model = MLPRegressor(loss, 8, "logistic", max_iter=20, random_state=0).fit(X, y)
    assert_same_answers(model, X, {"X": X}, y.std())


def test_replaced_weights_are_the_ones_exported():
    model = MLPRegressor(hidden_layer_sizes=3, max_iter=2, random_state=0).fit(X, X[:, 0])
    model.coefs_ = [each * 3 for each in model.coefs_]
    assert_same_answers(model, X)


def test_the_file_lists_the_classes():
    model = MLPClassifier(3, max_iter=2, random_state=0).fit(X, LABELS["text"])
    assert json.loads(session_of(model).get_modelmeta().custom_metadata_map["classes"]) == [
        "",
        "setosa",
        "日本",
    ]


@pytest.mark.parametrize("architecture", ["mlp", "cnn"])
def test_grey_images_go_in_as_predict_takes_them(architecture):
    digits = load_digits()
    images = digits.images[:300].astype(np.float32)
    model = ImageClassifier(architecture, quality="fast", epochs=3, augment=False, random_state=0)
    assert_same_answers(model.fit(images, digits.target[:300]), images, {"X": images})


@pytest.mark.parametrize("shape", [(), (1,), (2,)])
def test_colour_images_and_the_shapes_of_targets(shape):
    rng = np.random.default_rng(0)
    images, y = rng.integers(0, 256, (40, 6, 5, 3), np.uint8), rng.normal(1e8, 9, (40, *shape))
    model = ImageRegressor(quality="fast", epochs=2, augment=False, random_state=0).fit(images, y)
    assert_same_answers(model, images, {"X": images.astype(np.float32)}, y.std())
    assert model.formula().startswith("y = (")


@pytest.mark.parametrize("name", ["MLPClassifier", "ImageRegressor", "TabularClassifier"])
def test_a_model_must_be_fitted(name):
    with pytest.raises(NotFittedError):
        getattr(mlpjet, name)().to_onnx()
