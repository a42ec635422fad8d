"""Error and fit time on a folder of raw tables, beside default CatBoost; also intervals, latency and scaling.

    python benchmarks/tables.py FOLDER [--models mlpjet best catboost] [--only NAME ...] [--skip NAME ...]
    python benchmarks/tables.py FOLDER --latency
    python benchmarks/tables.py --scaling

The folder holds CSV files and a suite.json: a list of objects with the keys name, file, target, task
("regression", or anything else for classification) and categorical (columns of numbers that are codes).
The error is test RMSE or log-loss. The last model named is the one that the others are compared with.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from measuring import apart, fastest, print_table
from table_models import MODELS, Suite, Table, as_given_to, make_model
from table_scaling import print_scaling


@dataclass
class Result:
    error: float
    seconds: float
    coverage: float  # of 90% intervals; NaN where there are none


def measure(model_name: str, tables: list[Table]) -> list[Result]:
    """Means over each table's splits. The first fit pays for loading the library's code."""
    warnings.simplefilter("ignore")
    return [Result(*np.mean(list(_fits(model_name, table)), axis=0).tolist()) for table in tables]


def _fits(model_name: str, table: Table) -> Iterator[tuple[float, float, float]]:
    for train, test in table.splits():
        y, truth = train.pop(table.target).to_numpy(), test.pop(table.target).to_numpy()
        train, test = as_given_to(model_name, train, test)
        model, began = make_model(model_name, table.is_regression, train), time.perf_counter()
        model.fit(train, y)
        seconds, coverage = time.perf_counter() - began, np.nan
        if table.is_regression:
            error = np.sqrt(np.mean((model.predict(test) - truth) ** 2))
        else:  # rows of a class that training lacked match no column, and so are left out
            chances = np.maximum(model.predict_proba(test), 1e-7, dtype=np.float64)
            chances /= chances.sum(axis=1, keepdims=True)
            error = -np.log(chances[truth[:, None] == np.asarray(model.classes_)]).mean()
        if hasattr(model, "predict_interval"):
            low, high = model.predict_interval(test, 0.9).T
            coverage = np.mean((low <= truth) & (truth <= high))
        yield error, seconds, coverage


def print_comparison(
    name: str, ours: list[Result], rival: str, theirs: list[Result], tables: list[Table]
) -> None:
    errors = np.array([a.error / b.error for a, b in zip(ours, theirs, strict=True)])
    times = np.array([a.seconds / b.seconds for a, b in zip(ours, theirs, strict=True)])
    header = [
        "Table",
        f"Error, {name}",
        rival,
        "Ratio",
        f"Seconds, {name}",
        rival,
        "Ratio",
        "90% intervals cover",
    ]
    rows = (
        [
            table.name,
            f"{a.error:.6g}",
            f"{b.error:.6g}",
            f"{error:.3f}",
            a.seconds,
            b.seconds,
            slowness,
            _share(a),
        ]
        for table, a, b, error, slowness in zip(tables, ours, theirs, errors, times, strict=True)
    )
    print_table(header, rows)
    print(
        f"\n{name} over {rival}: error {np.exp(np.log(errors).mean()):.3f} (geometric mean), "
        f"{np.median(errors):.3f} (median), {errors.max():.3f} (worst); {(errors < 1).sum()} of "
        f"{len(errors)} tables won; fit time {np.exp(np.log(times).mean()):.2f} (geometric mean)."
    )


def _share(result: Result) -> str:
    return "" if np.isnan(result.coverage) else f"{result.coverage:.1%}"


def print_results(names: list[str], tables: list[Table]) -> None:
    *others, rival = names
    theirs = apart(measure, rival, tables)
    for name in others:
        print_comparison(name, apart(measure, name, tables), rival, theirs, tables)
    if not others:
        rows = ([t.name, f"{r.error:.6g}", r.seconds, _share(r)] for t, r in zip(tables, theirs, strict=True))
        print_table(["Table", f"Error, {rival}", "Seconds", "90% intervals cover"], rows)


def latencies(model_name: str, table: Table) -> list[float]:
    """Microseconds to predict one row from a dict (a list, for peers, which take no dict) and a frame."""
    warnings.simplefilter("ignore")
    train, test = next(table.splits())
    y = train.pop(table.target).to_numpy()
    train, test = as_given_to(model_name, train, test.drop(columns=table.target))
    model = make_model(model_name, table.is_regression, train).fit(train, y)
    record = test.to_dict("records")[0]
    rows = record if hasattr(model, "ensembles_") else list(record.values()), test[:1]
    return [1e6 * fastest(partial(model.predict, row), calls=200) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["mlpjet", "catboost"])
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--skip", nargs="+", metavar="NAME", default=[])
    parser.add_argument("--latency", action="store_true", help="time one-row predictions instead")
    parser.add_argument(
        "--scaling", action="store_true", help="fit 100,000 and 1,000,000 made-up rows instead"
    )
    arguments = parser.parse_args()
    if arguments.scaling:
        print_scaling()
        return
    if arguments.folder is None:
        parser.error("give a folder of tables, or --scaling")
    tables = Suite(arguments.folder).choose(arguments.only, arguments.skip)
    if arguments.latency:
        names = arguments.models
        header = [f"{name}, {form} (µs)" for name in names for form in ("plain values", "frame")]
        rows = ([t.name, *(time for name in names for time in apart(latencies, name, t))] for t in tables)
        print_table(["Table", *header], rows)
    else:
        print_results(arguments.models, tables)


if __name__ == "__main__":
    main()
