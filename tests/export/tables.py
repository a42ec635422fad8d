"""A table with every type of column, awkward names, and the numbers that float32 cannot hold."""

import numpy as np
import pandas as pd

WORDS = ["good", "bad", "null", "café", "slow", "late", "cheap", "broken", "fine", "none", "very", "quite"]


def awkward_table(rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "prediction": 1e12 + rng.normal(size=rows),
            "size (m²) / 2": np.where(rng.random(rows) < 0.2, np.nan, rng.lognormal(0, 4, rows)),
            "constant_0": rng.integers(0, 15, rows),
            "when": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 6e7, rows), "s"),
            "member": rng.choice(["yes", "no", None], rows),
            "flag": rng.random(rows) < 0.5,
            "colour": rng.choice(["red", "Grün", "light blue", None], rows),
            "shop": rng.choice([f"shop {i}" for i in range(14)], rows),
            "zone": pd.Categorical(rng.integers(0, 12, rows)),
            "review": [" ".join(rng.choice(WORDS, rng.integers(5, 11))) for _ in range(rows)],
        }
    )
    score = table["prediction"] - 1e12 + table["review"].str.contains("good") + (table["member"] == "yes")
    score += np.sin(table["when"].dt.hour) + table["zone"].astype(int) % 2 + (table["colour"] == "Grün")
    return table, score.to_numpy()


def raw_feed(session, table):
    """The columns as docs/export.md says to give them, without the help of mlpjet."""
    feed = {}
    for each in session.get_inputs():
        column = table[each.name]
        if each.type == "tensor(string)":
            feed[each.name] = np.array(["" if pd.isna(cell) else str(cell) for cell in column], object)
        elif column.dtype.kind == "M":
            feed[each.name] = ((column - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()
        else:
            feed[each.name] = column.to_numpy(np.float64)
    return feed
