"""Training on a file larger than memory, and on two Dask workers.

    python benchmarks/large_data.py file [--gigabytes 4]
    python benchmarks/large_data.py workers [--rows 8000]

`file` writes a CSV file that is sorted by its target, and runs `mlpjet train` and `mlpjet predict` on it.
Their memory is not capped but measured: it is the peak resident size that the system reports for the
process, which counts all anonymous memory and also the pages of mapped libraries and files. The in-memory
model learns from the same rows, and needs about as much memory as the file is large. The file and the
encoded rows go in the temporary folder.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import apart, fastest, print_table

import mlpjet

NUMBERS = 18
BYTES_PER_ROW = 389
QUALITY = "fast"


def table(n_rows: int, seed: int):
    """Curves, products and two categories, with noise of 0.5; sorted by the target."""
    import polars as pl

    rng, fixed = np.random.default_rng(seed), np.random.default_rng(0)
    x = rng.normal(size=(NUMBERS, n_rows))
    shop, kind = rng.integers(500, size=n_rows), rng.integers(5, size=n_rows)
    y = np.sin(2 * x[0]) + x[1] * x[2] + abs(x[3]) * np.tanh(x[4]) + fixed.normal(0, 0.3, 8) @ x[5:13]
    y += fixed.normal(size=500)[shop] + 0.3 * kind * x[13] + rng.normal(0, 0.5, n_rows)
    order = np.argsort(y)
    for column in x:
        column[:] = column[order]
    frame = pl.DataFrame({f"x{place}": column for place, column in enumerate(x)})
    return frame.with_columns(
        shop=pl.Series([f"shop {each}" for each in range(500)]).gather(shop[order]),
        kind=pl.Series(["new", "used", "rented", "lent", "other"]).gather(kind[order]),
        y=y[order],
    )


def error(model) -> float:
    test = table(200_000, seed=2)
    return float(np.sqrt(np.mean((model.predict(test) - test["y"].to_numpy()) ** 2)))


def in_memory(n_rows: int, path: Path) -> tuple[float, float]:
    """Write the file; return the error and the seconds of a fit on the frame itself."""
    frame = table(n_rows, seed=1)
    frame.write_csv(path)
    began = time.perf_counter()
    model = mlpjet.TabularRegressor(QUALITY, random_state=0).fit(frame, "y")
    seconds = time.perf_counter() - began
    return error(model), seconds


def command(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak resident megabytes of a command."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "mlpjet", *map(str, arguments)], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"mlpjet {arguments[0]} failed.")
    return time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def large_file(gigabytes: float) -> None:
    n_rows = round(gigabytes * 1e9 / BYTES_PER_ROW)
    with tempfile.TemporaryDirectory() as folder:
        data, model, output = (Path(folder, name) for name in ("table.csv", "model", "predictions.parquet"))
        best, seconds = apart(in_memory, n_rows, data)
        print(f"{n_rows:,} rows in {data.stat().st_size / 1e9:.2f} GB of CSV, quality {QUALITY}")
        training = command("train", data, "--target", "y", "--quality", QUALITY, "-o", model)
        predicting = command("predict", model, data, "-o", output)
        found = error(mlpjet.load(model))
    rows = [
        ("`fit` on a frame in memory", seconds, "", f"{best:.4f}", ""),
        ("`mlpjet train`", *training, f"{found:.4f}", f"{found / best - 1:+.2%}"),
        ("`mlpjet predict`", *predicting, "", ""),
    ]
    print_table(("Run", "Seconds", "Peak resident MB", "Test RMSE", "Against memory"), rows)


def workers(n_rows: int) -> None:
    import joblib
    from distributed import Client, LocalCluster, get_task_stream

    frame, model = table(n_rows, seed=1), mlpjet.TabularRegressor(n_threads=1, random_state=0)
    local = fastest(lambda: model.fit(frame, "y"), repeats=2)
    expected, rows = model.predict(frame), [("None: one local thread", local, "", "", "")]
    for count in 1, 2:
        with (
            LocalCluster(
                n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            ) as cluster,
            Client(cluster) as client,
            joblib.parallel_config("dask"),
        ):
            seconds = fastest(lambda: model.fit(frame, "y"), repeats=2)
            with get_task_stream(client) as stream:
                model.fit(frame, "y")
        members = sum("train" in str(task["key"]) for task in stream.data)
        same = "yes" if np.array_equal(model.predict(frame), expected) else "NO"
        rows.append((count, seconds, members, (rows[1][1] if count > 1 else seconds) / seconds, same))
    print_table(("Workers of one core", "Seconds", "Members", "Times one worker", "Same model"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["file", "workers"])
    parser.add_argument("--gigabytes", type=float, default=4.0)
    parser.add_argument("--rows", type=int, default=8_000, help="of the table that the workers learn")
    given = parser.parse_args()
    if given.what == "file":
        large_file(given.gigabytes)
    else:
        workers(given.rows)
