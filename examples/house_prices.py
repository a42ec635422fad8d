"""House prices from a raw CSV file, with no cleaning.

    python examples/house_prices.py [FILE] [--target Price]

Without a file, it makes up a messy one, with a title row, dates, currency signs, gaps and free text.
"""

import argparse
import csv
import datetime as dt
import tempfile
from pathlib import Path

import numpy as np

from mlpjet import TabularRegressor
from mlpjet.files.tables import read_table


def write_made_up_sales(path: Path, n_sales: int = 2000) -> None:
    rng = np.random.default_rng(0)
    dearness, kinds = rng.lognormal(0, 0.3, 40), {"house": 1.2, "flat": 0.85, "terrace": 1.0}
    words = ["bright", "quiet", "spacious", "near", "park", "shops", "school", "station", "corner", "classic"]
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["Made-up house sales"])
        rows.writerow(["Id", "Sold", "District", "Kind", "Area", "Built", "Garage", "Advert", "Price"])
        for number in range(n_sales):
            day, district, built = rng.integers((0, 0, 1900), (1400, 40, 2020)).tolist()
            kind, area = rng.choice(list(kinds)), rng.lognormal(4.6, 0.35)
            garage, renovated = rng.random(2) < 0.3
            price = 9000 * area**0.8 * dearness[district] * kinds[kind] * 1.0002**day
            price *= 1.05**garage * 1.15**renovated * rng.lognormal(0, 0.08)
            rows.writerow(
                [
                    10_000 + number,
                    f"{dt.date(2020, 1, 1) + dt.timedelta(days=day):%d/%m/%Y}",
                    f"District {district}",
                    f" {kind} " if number % 9 == 0 else kind,
                    "n/a" if number % 30 == 0 else f"{area:.1f}",
                    "" if number % 4 == 0 else built,
                    "yes" if garage else "no",
                    " ".join([*rng.choice(words, 5, replace=False), *["renovated!"] * int(renovated)]),
                    "" if number % 200 == 199 else f"${round(price, -3):,.0f}",
                ]
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--target", default="Price")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = arguments.file or Path(folder, "sales.csv")
        if arguments.file is None:
            print("No file was given, so these sales are synthetic.")
            write_made_up_sales(path)
        table = read_table(path)
    print(*table.notes, sep="\n")

    sales, unseen = table.frame[:-5], table.frame[-5:]
    model = TabularRegressor(random_state=0).fit(sales, arguments.target)
    print(f"Left out {model.ensembles_[0].n_missing} row(s) without a price.\n{model.validation_}")

    print("\nEach column's type, and the rise in RMSE when it is shuffled:")
    for name, rise in model.importances_.items():
        print(f"  {name!r:<16} {model.column_types_[name]:<9} {rise:>10,.0f}")

    print("\nThe last five sales, which the model has not seen, with 90% intervals:")
    ends, prices = model.predict_interval(unseen), unseen[model.ensembles_[0].target]
    for predicted, (low, high), price in zip(model.predict(unseen), ends, prices, strict=True):
        print(f"  {predicted:>10,.0f} ({low:,.0f} to {high:,.0f}); the file says {price!r}")


if __name__ == "__main__":
    main()
