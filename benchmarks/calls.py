"""Every public call on 100, 10,000 and 1,000,000 rows, beside what a scikit-learn user would run instead.

    python benchmarks/calls.py [--rows 100 10000 1000000]

The worst ratio comes first. The commands have no peer, so only their time is given.
"""

import argparse
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from measuring import fastest, print_table
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer

import mlpjet
from mlpjet.files.tables import read_table


def table(rows: int) -> pd.DataFrame:
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(rows, 10)).round(4)).add_prefix("x")
    for levels in 3, 8, 20:
        frame[f"of_{levels}"] = generator.choice([f"kind {i}" for i in range(levels)], rows)
    return frame.assign(y=np.where(frame.x0 * frame.x1 + (frame.of_3 == "kind 0") > 0.3, "yes", "no"))


def estimator_calls(frame: pd.DataFrame, folder: Path) -> Iterator[tuple[str, Any, Any]]:
    X, y = frame.iloc[:, :10].to_numpy(np.float32).copy(), (frame.y == "yes").to_numpy()
    ours, theirs = models = [
        kind(max_iter=2, random_state=0) for kind in (mlpjet.MLPClassifier, MLPClassifier)
    ]
    for name, arguments in ("fit", (X, y)), ("partial_fit", (X, y)), ("predict", (X,)):
        yield name, *(partial(getattr(model, name), *arguments) for model in models)
    yield "save", partial(ours.save, folder / "ours"), partial(joblib.dump, theirs, folder / "theirs")
    yield "load", partial(mlpjet.load, folder / "ours"), partial(joblib.load, folder / "theirs")


def table_calls(frame: pd.DataFrame, folder: Path) -> Iterator[tuple[str, Any, Any]]:
    for suffix, write, read in (
        ("csv", frame.to_csv, pd.read_csv),
        ("parquet", frame.to_parquet, pd.read_parquet),
    ):
        write(path := folder / f"table.{suffix}", index=False)
        yield f"read {suffix}", partial(read_table, path), partial(read, path)
    X, sample = frame.drop(columns="y"), frame.head(2000)
    model = mlpjet.TabularClassifier(quality="fast").fit(sample, "y")
    numbers = make_column_selector(dtype_include="number")
    quantiles = QuantileTransformer(n_quantiles=100, output_distribution="normal")
    theirs = make_column_transformer((quantiles, numbers), remainder=OneHotEncoder(sparse_output=False))
    encode = model.ensembles_[0].encoding.encode
    yield (
        "encode columns",
        lambda: encode(model.schema_.read(X), len(X)),
        partial(theirs.fit(sample[X.columns]).transform, X),
    )


def commands(folder: Path) -> Iterator[tuple[str, Any, Any]]:
    data, model = folder / "table.csv", folder / "model"
    for arguments in (
        ["train", data, "--target", "y", "--quality", "fast", "-o", model],
        ["evaluate", model, data],
        ["predict", model, data, "-o", folder / "predictions.csv"],
        ["show", model],
        ["export", model, "-o", folder / "model.onnx"],
        ["explore", model, data, "-o", folder / "page.html", "--no-open"],
    ):
        command = [sys.executable, "-m", "mlpjet", *arguments]
        yield (
            f"mlpjet {arguments[0]}",
            partial(subprocess.run, command, capture_output=True, check=True),
            None,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 10_000, 1_000_000])
    results = []
    for rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as name:
            frame, folder = table(rows), Path(name)
            for calls in estimator_calls(frame, folder), table_calls(frame, folder), commands(folder):
                for call, ours, theirs in calls:
                    repeats = 5 if theirs and rows < 100_000 else 1
                    seconds = fastest(ours, repeats)
                    results.append(
                        [
                            call,
                            f"{rows:,}",
                            seconds * 1e3,
                            fastest(theirs, repeats) / seconds if theirs else "",
                        ]
                    )
    results.sort(key=lambda result: result[3] or math.inf)
    print_table(["Call", "Rows", "mlpjet, ms", "Lead over the peer"], results)


if __name__ == "__main__":
    main()
