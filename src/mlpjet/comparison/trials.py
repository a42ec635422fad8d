"""One fold, and how a method is fitted and scored on it within a time limit."""

import time
import warnings
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import r2_score
from threadpoolctl import ThreadpoolController

from mlpjet.columns import CategoryColumn, Column, DateColumn, TextColumn
from mlpjet.comparison.methods import Method
from mlpjet.comparison.preparation import code_matrix, scaled_matrix
from mlpjet.estimators.tabular import TabularClassifier, TabularRegressor

_FIRST_TRY_CELLS = 200_000
_FEWEST_ROWS, _MOST_FIRST_ROWS = 100, 1000
_FIRST_TREES = 4
_TOLERATED_OVERRUN = 1.25
_CELLS_PER_THREAD = 20_000  # with less work than this, threads only get in each other's way
_CELLS_PER_SPINNER = 5_000_000
_MICROSECONDS_PER_DAY = 86_400e6
_SHARE_OF_LIMIT = 0.85  # a fit that took this much of its limit was held to it


@dataclass(frozen=True)
class Trial:
    score: float
    seconds: float  # to prepare the columns and fit
    rows: int  # trained on
    limited: bool
    cost: float = 0.0  # seconds to fit and predict, which is what the limit is for
    trees: int | None = None  # if an ensemble had to do with fewer than usual


@dataclass
class Fold:
    """`values`, `texts` and `y` hold `n_train` training rows in random order, then the test rows."""

    columns: tuple[Column, ...]
    values: list[Any]
    texts: dict[str, np.ndarray]  # the cells of free-text columns as they were written
    y: np.ndarray  # class codes, or numbers
    n_train: int
    time_limit: float
    n_threads: int
    seed: int

    @property
    def has_classes(self) -> bool:
        return self.y.dtype.kind == "i"

    def head(self, n_rows: int) -> "Fold":
        """A small fold made of the first training rows."""
        rows = slice(min(n_rows, self.n_train))
        values, texts = [each[rows] for each in self.values], {k: v[rows] for k, v in self.texts.items()}
        return replace(self, values=values, texts=texts, y=self.y[rows], n_train=rows.stop * 3 // 4)

    @cached_property
    def _goal(self) -> np.ndarray:
        """`y`, with numbers standardised by the training rows."""
        if self.has_classes:
            return self.y
        y = self.y / (abs(self.y).max() or 1.0)  # so that no square overflows
        return (y - y[: self.n_train].mean()) / (y[: self.n_train].std() or 1.0)

    @cached_property
    def _scaled(self) -> tuple[np.ndarray, float]:
        began = time.perf_counter()
        return scaled_matrix(
            self.columns, self.values, self._goal[: self.n_train]
        ), time.perf_counter() - began

    @cached_property
    def _codes(self) -> tuple[np.ndarray, float]:
        began = time.perf_counter()
        return code_matrix(self.columns, self.values, self.n_train), time.perf_counter() - began

    def _score(self, predictions: np.ndarray) -> float:
        truth = self._goal[self.n_train :]
        return float((predictions == truth).mean() if self.has_classes else r2_score(truth, predictions))

    def try_classical(self, method: Method, last: Trial | None) -> Trial:
        """Train on as many rows as the time limit allows. `last` is how the fold before went."""
        with warnings.catch_warnings(action="ignore"):  # they speak of settings that the user cannot reach
            fewest = min(max(_FIRST_TRY_CELLS // self._scaled[0].shape[1], _FEWEST_ROWS), _MOST_FIRST_ROWS)
            fewest = self.n_train if 2 * fewest >= self.n_train else fewest
            if last is not None:
                rows = last.rows if last.limited else self.n_train
                if last.cost > _TOLERATED_OVERRUN * self.time_limit:
                    rows = max(self._affordable(method, last), fewest)
                return self._fit(method, min(rows, self.n_train), last.trees)
            trial = self._first_fit(method, fewest)
            while trial.limited and trial.trees is None:
                rows = self._affordable(method, trial)
                if rows < min(2 * trial.rows, 0.9 * self.n_train):
                    break
                trial = self._fit(method, self.n_train if rows >= 0.9 * self.n_train else rows)
            return trial

    def _affordable(self, method: Method, trial: Trial) -> int:
        return int(trial.rows * min((self.time_limit / trial.cost) ** (1 / method.growth), 10))

    def _first_fit(self, method: Method, rows: int) -> Trial:
        """With many classes or columns even a few rows take long, so an ensemble starts with a few trees."""
        if method.trees_setting is None:
            return self._fit(method, rows)
        usual = getattr(method.estimator, method.trees_setting)
        trial = self._fit(method, rows, _FIRST_TREES)
        while trial.trees is not None:
            trees = int(trial.trees * self.time_limit / trial.cost)
            if trees < min(2 * trial.trees, usual):
                break
            trial = self._fit(method, rows, trees if trees < usual else None)
        return trial

    def _fit(self, method: Method, rows: int, trees: int | None = None) -> Trial:
        matrix, preparing = self._codes if method.reads_codes else self._scaled
        n_threads = min(self.n_threads, 1 + rows * matrix.shape[1] // _CELLS_PER_THREAD)
        settings = {"random_state": self.seed, "n_jobs": n_threads}
        if method.reads_codes:
            settings["min_categories"] = matrix[: self.n_train].max(axis=0) + 1
        if trees is not None and method.trees_setting:
            settings[method.trees_setting] = trees
        estimator = clone(method.estimator)
        estimator.set_params(**{name: settings[name] for name in settings.keys() & estimator.get_params()})
        y = self._goal[:rows]
        # BLAS and OpenMP threads spin while they wait, which beside a busy process can stall a small fit.
        spinners = min(n_threads, 1 + matrix[:rows].size // _CELLS_PER_SPINNER)
        with _thread_pools().limit(limits={"blas": 1, "openmp": spinners}):
            began = time.perf_counter()
            estimator.fit(matrix[:rows], y)
            seconds = time.perf_counter() - began
            predictions = estimator.predict(matrix[self.n_train :])
            cost = time.perf_counter() - began
        if not self.has_classes:
            predictions = np.clip(predictions, y.min(), y.max())  # as ours are
        limited = rows < self.n_train or trees is not None
        return Trial(self._score(predictions), preparing + seconds, rows, limited, cost, trees)

    def try_ours(self, quality: str) -> Trial:
        table, types = {}, {}
        for column, cells in zip(self.columns, self.values, strict=True):
            types[column.name] = "number"
            if isinstance(column, CategoryColumn | DateColumn | TextColumn):
                types[column.name] = column.kind
            if isinstance(column, DateColumn):
                cells = (cells * _MICROSECONDS_PER_DAY).round().astype("datetime64[us]")
            table[column.name] = self.texts.get(column.name, cells)
        model = (TabularClassifier if self.has_classes else TabularRegressor)(
            quality,
            time_limit=self.time_limit,
            column_types=types,
            n_threads=self.n_threads,
            random_state=self.seed,
        )
        began = time.perf_counter()
        model.fit({name: cells[: self.n_train] for name, cells in table.items()}, self._goal[: self.n_train])
        seconds = time.perf_counter() - began
        predictions = model.predict({name: cells[self.n_train :] for name, cells in table.items()})
        limited = seconds >= _SHARE_OF_LIMIT * self.time_limit
        return Trial(self._score(predictions), seconds, self.n_train, limited)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
