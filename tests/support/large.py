"""Small tables that are treated as large ones."""

import numpy as np
import polars as pl

from mlpjet.estimators.tabular.streaming import parts, pieces, rest, sampling
from mlpjet.files.tables import delimited
from mlpjet.files.tables import parts as file_parts

NOISE = 0.3


def shrink(monkeypatch):
    """Everything counts as large, with a sample of 1,500 rows, and parts and pieces of a few thousand."""
    monkeypatch.setenv("MLPJET_LARGE_BYTES", "0")
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 30_000)
    monkeypatch.setattr(file_parts, "CELLS_PER_PART", 6_000)
    monkeypatch.setattr(parts, "CELLS_PER_PART", 6_000)
    monkeypatch.setattr(sampling, "_MOST_ROWS", 1_500)
    monkeypatch.setattr(rest, "_MOST_CELLS_ENCODED", 8_000)
    monkeypatch.setattr(pieces, "_MOST_ROWS", 3_000)


def sorted_table(n_rows, seed=0):
    """Sorted by `y`, which no model can predict with an RMSE below NOISE. `level` is `y` in three classes."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, n_rows)).round(4)
    shop = rng.integers(30, size=n_rows)
    y = (np.sin(2 * a) + b * c + np.cos(shop) + NOISE * rng.normal(size=n_rows)).round(4)
    level = np.array(["low", "middle", "high"])[np.digitize(y, [-0.6, 0.6])]
    columns = {"a": a, "b": b, "c": c, "shop": [f"shop {each}" for each in shop], "y": y, "level": level}
    return pl.DataFrame(columns).sort("y")


def rmse(model, table):
    return float(np.sqrt(np.mean((model.predict(table) - table["y"].to_numpy()) ** 2)))
