"""The tables of a suite, their splits, and the models that tables.py compares."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.model_selection import KFold

QUALITIES = {"mlpjet": "default", "fast": "fast", "best": "best"}
MODELS = (*QUALITIES, "catboost", "lightgbm", "realmlp")  # the last two need lightgbm and pytabkit


@dataclass
class Table:
    name: str
    path: Path
    target: str
    is_regression: bool
    categorical: list[str]

    def splits(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """Training and test rows, four to one. One split of a small table says little, so it gets several."""
        types = dict.fromkeys(self.categorical, "category")
        frame = pd.read_csv(self.path, keep_default_na=False, na_values=["", " "]).astype(types)
        n_splits = 1 if len(frame) >= 10_000 else 3 if len(frame) >= 2_500 else 5
        for parts in islice(KFold(5, shuffle=True, random_state=0).split(frame), n_splits):
            train, test = (frame.iloc[rows].copy() for rows in parts)
            yield train, test


@dataclass
class Suite:
    folder: Path

    def choose(self, only: list[str] | None, skip: list[str]) -> list[Table]:
        listed = {each["name"]: each for each in json.loads((self.folder / "suite.json").read_bytes())}
        if unknown := {*(only or ()), *skip} - listed.keys():
            raise SystemExit(f"The suite has no table {min(unknown)}; it has {', '.join(listed)}.")
        return [
            Table(
                name,
                self.folder / t["file"],
                t["target"],
                t["task"] == "regression",
                t.get("categorical", []),
            )
            for name, t in listed.items()
            if name in (only or listed) and name not in skip
        ]


def as_given_to(
    model_name: str, train: pd.DataFrame, test: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """mlpjet gets the table as it is. Peers get text as category codes, untimed, and RealMLP no gaps."""
    if model_name in QUALITIES:
        return train, test
    both, columns = pd.concat([train, test], ignore_index=True), []
    for name, column in both.items():
        if not pd.api.types.is_numeric_dtype(column):
            codes = (
                pd.factorize(column.astype(object))[0] + 1
            )  # in order of appearance, so training's come first
            n_levels = codes[: len(train)].max()
            columns.append(pd.Categorical(codes * (codes <= n_levels), range(n_levels + 1)))
        elif model_name == "realmlp":
            columns.append(column.astype(float).fillna(train[name].median()).fillna(0))
            columns += [column.isna().astype(float)] * bool(train[name].isna().any())
        else:
            columns.append(column)
    coded = pd.DataFrame({f"c{place}": column for place, column in enumerate(columns)})
    return coded[: len(train)], coded[len(train) :]


def make_model(name: str, is_regression: bool, train: pd.DataFrame) -> Any:
    def kind(module: str, prefix: str) -> Any:
        return getattr(import_module(module), prefix + ("Regressor" if is_regression else "Classifier"))

    if name in QUALITIES:
        return kind("mlpjet", "Tabular")(QUALITIES[name], random_state=0)
    if name == "catboost":
        coded = list(train.select_dtypes("category"))
        return kind("catboost", "CatBoost")(cat_features=coded, verbose=False, allow_writing_files=False)
    if name == "lightgbm":
        return kind("lightgbm", "LGBM")(verbose=-1, random_state=0)
    for_log_loss = {} if is_regression else {"val_metric_name": "cross_entropy", "use_ls": False}
    return kind("pytabkit", "RealMLP_TD_")(random_state=0, **for_log_loss)
