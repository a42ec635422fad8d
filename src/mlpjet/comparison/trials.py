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

    def try_classical(self, method: Method, rows: int | None) -> Trial:
        """Train on `rows` rows; or, without a number, on as many as the time limit allows."""
        with warnings.catch_warnings(action="ignore"):  # they speak of settings that the user cannot reach
            if rows is not None:
                return self._fit(method, min(rows, self.n_train))
            width = self._scaled[0].shape[1]
            rows = min(max(_FIRST_TRY_CELLS // width, _FEWEST_ROWS), _MOST_FIRST_ROWS)
            trial = self._fit(method, self.n_train if 2 * rows >= self.n_train else rows)
            while trial.limited:
                affordable = trial.rows * min((self.time_limit / trial.cost) ** (1 / method.growth), 10)
                if affordable < min(1.5 * trial.rows, 0.9 * self.n_train):
                    break
                trial = self._fit(
                    method, self.n_train if affordable >= 0.9 * self.n_train else int(affordable)
                )
            return trial

    def _fit(self, method: Method, rows: int) -> Trial:
        matrix, preparing = self._codes if method.reads_codes else self._scaled
        n_threads = min(self.n_threads, 1 + rows * matrix.shape[1] // _CELLS_PER_THREAD)
        settings = {"random_state": self.seed, "n_jobs": n_threads}
        if method.reads_codes:
            settings["min_categories"] = matrix[: self.n_train].max(axis=0) + 1
        estimator = clone(method.estimator)
        estimator.set_params(**{name: settings[name] for name in settings.keys() & estimator.get_params()})
        y = self._goal[:rows]
        # BLAS and OpenMP threads spin while they wait, which beside a busy process can stall a small fit.
        with _thread_pools().limit(limits=min(n_threads, 1 + matrix[:rows].size // _CELLS_PER_SPINNER)):
            began = time.perf_counter()
            estimator.fit(matrix[:rows], y)
            seconds = time.perf_counter() - began
            predictions = estimator.predict(matrix[self.n_train :])
            cost = time.perf_counter() - began
        if not self.has_classes:
            predictions = np.clip(predictions, y.min(), y.max())  # as ours are
        return Trial(self._score(predictions), preparing + seconds, rows, rows < self.n_train, cost)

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
