"""A made-up table with every kind of column."""

import numpy as np
import pandas as pd


def customers(rows=300):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "account": [f"ACC-{number:05}" for number in range(rows)],
            "income": rng.normal(50, 15, rows).round(3),
            "visits": rng.integers(0, 9, rows),
            "plan": rng.choice(["basic", "plus", "pro"], rows),
            "town": [f"town {number}" for number in rng.integers(0, 40, rows)],
            "insured": rng.random(rows) < 0.4,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
            "remark": [
                " ".join(rng.choice(["slow", "fine", "great", "late", "kind", "staff", "parcel", "very"], 6))
                for _ in range(rows)
            ],
        }
    )
    score = (table.income - 50) / 5 + 2 * (table.plan == "pro") - table.remark.str.contains("great")
    table["left"] = np.where(score + rng.normal(0, 1, rows) > 0, "yes", "no")
    table.loc[3::17, "income"] = np.nan
    table.loc[4::23, "plan"] = None
    return table


def parcels(rows=80):
    """Cells as people type them, the same as plain values, and the price."""
    rng = np.random.default_rng(0)
    weight, minute, zone, day = (rng.integers(1, most, rows) for most in (50, 1440, 4, 900))
    typed = {
        "weight": [f"{each} kg" for each in weight],
        "start": [f"{each // 60:02}:{each % 60:02}" for each in minute],
        "zone": [f"{each:05}" for each in zone],
        "order date": day + 44_000,
    }
    plain = {
        "weight": weight.astype(float),
        "start": 60.0 * minute,
        "zone": zone.astype(str).astype(object),
        "order date": day + 44_000 - 25_569.0,
    }
    return pd.DataFrame(typed), plain, weight / 10 + minute / 300 + zone + day / 200
