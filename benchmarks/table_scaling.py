"""How a fit's time and peak memory grow from 100,000 rows to 1,000,000, on made-up tables of 50 columns."""

import resource
import sys
import time

import numpy as np
import pandas as pd
from measuring import apart, print_table

N_COLUMNS = 50


def made_up(n_rows: int, n_categories: int) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(0)
    x = rng.standard_normal((N_COLUMNS - n_categories, n_rows), np.float32)
    y = np.sin(2 * x[0]) + x[1] * x[2] + abs(x[3]) + 0.5 * rng.normal(size=n_rows)
    frame = pd.DataFrame(x.T, copy=False).add_prefix("x")
    for place in range(n_categories):
        n_levels = (4, 30, 1000)[place % 3]
        codes = rng.integers(n_levels, size=n_rows)
        frame[f"c{place}"] = pd.Categorical.from_codes(codes, [f"level {code}" for code in range(n_levels)])
        y += 0.2 * np.random.default_rng(place).normal(size=n_levels)[codes]
    return frame, y


def fit(n_rows: int, n_categories: int) -> tuple[float, float, float]:
    """Seconds, the whole process's peak memory in MB, and the held-out R²."""
    from mlpjet import TabularRegressor

    frame, y = made_up(n_rows, n_categories)
    began = time.perf_counter()
    model = TabularRegressor(random_state=0).fit(frame, y)
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), model.validation_.scores["r2"]


def print_scaling() -> None:
    rows = (
        [
            f"{n_rows:,} rows, {n_categories} categories",
            n_rows * N_COLUMNS * 4 / 1e6,
            *apart(fit, n_rows, n_categories),
        ]
        for n_categories in (0, 12)
        for n_rows in (100_000, 1_000_000)
    )
    print_table(["Table", "As float32 (MB)", "Seconds", "Peak memory (MB)", "Held-out R²"], rows)
