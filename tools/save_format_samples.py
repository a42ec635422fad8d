"""Save a small model of every kind in the current file format, with what each predicts.

    python tools/save_format_samples.py

Run it once when the format version rises. The tests open the samples of every version; never rewrite them.
"""

import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np

import mlpjet
from mlpjet import layers as L
from mlpjet.files.datasets import load_digit_sample
from mlpjet.storage import FORMAT_VERSION

ROWS = 240


def table(generator: np.random.Generator) -> dict[str, list[Any]]:
    size = generator.lognormal(size=ROWS).round(2).tolist()
    words = ["quiet", "sunny", "old", "near", "the", "park", "river", "road"]
    return {
        "size": [None, *size[1:]],
        "kind": generator.choice(["flat", "house", "barn"], ROWS).tolist(),
        "street": [f"street {i}" for i in generator.integers(0, 11, ROWS)],
        "agent": [f"agent {i}" for i in generator.integers(0, 12, ROWS)],
        "garden": (generator.random(ROWS) < 0.5).tolist(),
        "sold": (np.datetime64("2020-01-01") + generator.integers(0, 1500, ROWS)).astype(str).tolist(),
        "remark": [" ".join(generator.choice(words, 7)) for _ in range(ROWS)],
        "country": ["same"] * ROWS,
    }


def every_layer() -> dict[str, list[L.Layer]]:
    block = L.Residual([L.Conv2D(2, 3, padding="same"), L.BatchNorm(), L.Activation("silu")])
    start = [L.Augment(shift=1), L.Rescale(1 / 255), L.Conv2D(2, 5, "relu", stride=2), block, L.MaxPool2D()]
    return {
        "images": [*start, L.AveragePool2D(), L.Flatten(), L.LayerNorm(), L.Dropout(0.1), L.Dense(1)],
        "global-max": [L.Conv2D(2), L.GlobalMaxPool2D(), L.Scale(), L.Dense(1)],
        "global-average": [L.Conv2D(2), L.GlobalAveragePool2D(), L.Dense(1)],
    }


def fitted_models() -> dict[str, tuple[Any, Any]]:
    """Each model, with a few rows to predict."""
    generator = np.random.default_rng(0)
    X, columns = generator.normal(size=(ROWS, 3)), table(generator)
    images, digits = (part[:ROWS] for part in load_digit_sample()[:2])
    price = np.array([(size or 1) * 100 for size in columns["size"]]) + 40 * X[:, 0] ** 2
    few_rows = {name: values[:3] for name, values in columns.items()}
    small = {"quality": "fast", "random_state": 0}
    models = {
        "mlp-classifier": (
            mlpjet.MLPClassifier((4,), max_iter=3).fit(X, np.where(X[:, 0] > 0, "up", "down")),
            X,
        ),
        "mlp-regressor": (
            mlpjet.MLPRegressor(hidden_layer_sizes=4, solver="lbfgs", max_iter=5).fit(X, X[:, :2]),
            X,
        ),
        "image-classifier": (
            mlpjet.ImageClassifier(hidden_layer_sizes=[2], epochs=2, **small).fit(images, digits),
            images,
        ),
        "image-regressor": (
            mlpjet.ImageRegressor(hidden_layer_sizes=[2], epochs=2, **small).fit(images, digits),
            images,
        ),
    }
    for name, layers in every_layer().items():
        models[f"network-{name}"] = mlpjet.Network(layers, "huber", "sgd").fit(images, digits, 1), images
    models = {name: (model, rows[:3].tolist()) for name, (model, rows) in models.items()}
    models["tabular-classifier"] = mlpjet.TabularClassifier(**small).fit(columns, price > 130), few_rows
    models["tabular-regressor"] = mlpjet.TabularRegressor(**small).fit(columns, price), few_rows
    return models


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = Path(__file__).parents[1] / "tests" / "storage" / "formats" / str(FORMAT_VERSION)
    folder.mkdir(parents=True)
    expected = {}
    for name, (model, rows) in fitted_models().items():
        model.save(folder / f"{name}.mlpjet", optimizer=True)
        method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
        X = rows if isinstance(rows, dict) else np.array(rows)
        expected[name] = {"X": rows, "method": method, "output": getattr(model, method)(X).tolist()}
    (folder / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")
