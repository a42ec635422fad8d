"""`TabularClassifier` and `TabularRegressor`."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from mlpjet.columns import Schema, Table, as_table
from mlpjet.columns.messages import renumbering
from mlpjet.cpu.host import thread_limit
from mlpjet.estimators.checkpoint import Checkpoint, Folder
from mlpjet.estimators.tabular import arguments
from mlpjet.estimators.tabular.crew import Crew
from mlpjet.estimators.tabular.ensemble import Ensemble, log_chances
from mlpjet.estimators.tabular.fitting import Rows, fit_ensemble
from mlpjet.estimators.tabular.recipes import QUALITIES
from mlpjet.estimators.tabular.streaming.prediction import by_parts, is_in_parts
from mlpjet.estimators.tabular.streaming.sample import Sample
from mlpjet.estimators.tabular.summaries import summarize
from mlpjet.layers.base import require_whole, require_within
from mlpjet.model import Model
from mlpjet.network.progress import ProgressBar

_ROWS_FOR_SUMMARIES = 20_000


class _Tabular(Model, BaseEstimator):
    _task: ClassVar[str]

    def __init__(
        self,
        quality: str = "default",
        *,
        time_limit: float | None = None,
        column_types: Mapping[Any, str] | None = None,
        n_threads: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.quality = quality
        self.time_limit = time_limit
        self.column_types = column_types
        self.n_threads = n_threads
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.multi_output = True
        if tags.classifier_tags:
            tags.classifier_tags.multi_label = True
        return tags

    def _check_settings(self) -> None:
        if self.quality not in QUALITIES:
            raise ValueError(f"quality must be one of {', '.join(QUALITIES)}, not {self.quality!r}.")
        if self.time_limit is not None:
            require_within("time_limit", self.time_limit, 0)
        if self.n_threads is not None:
            require_whole("n_threads", self.n_threads, -1)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        *,
        checkpoint: Folder = None,
    ) -> Self:
        """Learn `y` from the table `X`. Rows without a target are left out.

        From `y` to `times`, each is a value for every row or the name of a column of `X`; `y` may also be
        several of either. With `groups`, rows of one group are held out together; with `times`, the latest
        rows are. A column named as the target, the weight or the group is not used as an input.

        A Dask frame or a large memory-mapped array is never loaded whole. `checkpoint` names a folder that
        keeps the work done, so that the same call goes on from there after a crash.
        """
        began = time.time()
        self._check_settings()
        if groups is not None and times is not None:
            raise ValueError("Validation goes either by groups or by times, but both were given.")
        kept = Checkpoint.open(checkpoint, self)
        if not (is_in_parts(X) or isinstance(X, Sample)):
            return self._fit(as_table(X), y, (sample_weight, groups, times), began, kept, None)
        from mlpjet.estimators.tabular.streaming.sampling import sample_of  # Polars is slow to import

        sample, y = sample_of(X, y, sample_weight, groups, times)
        with renumbering(sample.rows):
            return self._fit(sample.table, y, (sample.weight, sample.group, sample.time), began, kept, sample)

    def _fit(
        self, table: Table, y: Any, roles: Any, began: float, checkpoint: Checkpoint, sample: Sample | None
    ) -> Self:
        sample_weight, groups, times = roles
        columns, named = arguments.target_columns(table, y, type(self).__name__)
        named = [*named, *(name for name in (sample_weight, groups) if isinstance(name, str))]
        inputs = table.without(named) if named else table
        schema = Schema.infer(inputs, self.column_types)
        targets = [arguments.read_one_target(column, self._task, schema.decimal) for column in columns]
        arguments.require_length("y", len(targets[0].values), table)
        weights = arguments.read_weights(sample_weight, table)
        data = Rows(
            schema,
            inputs,
            None if groups is None else arguments.read_groups(arguments.per_row("groups", groups, table)),
            None if times is None else arguments.read_times(arguments.per_row("times", times, table)),
            sample,
        )
        some = slice(None, None, 1 + table.n_rows // _ROWS_FOR_SUMMARIES)
        summaries = list(map(summarize, schema.used, data.columns(some)))
        seed, ensembles = int(check_random_state(self.random_state).randint(2**31 - 1)), []
        seed = checkpoint.settled("seed", seed)
        deadline = began + (math.inf if self.time_limit is None else self.time_limit)
        for done, target in enumerate(targets):
            with ExitStack() as stack:
                bar = stack.enter_context(closing(ProgressBar())) if self.verbose else None
                share = (deadline - time.time()) / (len(targets) - done)
                crew = Crew(thread_limit(self.n_threads), time.time() + share, bar, checkpoint)
                own = arguments.with_class_weights(weights, getattr(self, "class_weight", None), target)
                ensembles.append(fit_ensemble(data, target, own, self.quality, crew, seed))
        for member in (member for ensemble in ensembles for member in ensemble.members):
            member.n_threads = self.n_threads
        schema = sample.mended(schema) if sample else schema
        self.schema_, self.summaries_, self.ensembles_ = schema, summaries, ensembles
        return self

    def _fitted(self) -> list[Ensemble]:
        try:
            return self.ensembles_
        except AttributeError:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.") from None

    def _each(self, get: Callable[[Ensemble], Any]) -> Any:
        """One target's answer as it is; several targets' in a list."""
        answers = [get(ensemble) for ensemble in self._fitted()]
        return answers[0] if len(answers) == 1 else answers

    @property
    def n_features_in_(self) -> int:
        self._fitted()
        return len(self.schema_.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if self._fitted() and not self.schema_.named:
            raise AttributeError("The model was fitted on columns without names.")
        return np.array(self.schema_.names, object)

    @property
    def column_types_(self) -> dict[str, str]:
        """The type that each column was given."""
        self._fitted()
        return {column.name: column.kind for column in self.schema_.columns}

    @property
    def validation_(self) -> Any:
        """Scores on held-out rows, beside those of a constant guess."""
        return self._each(lambda ensemble: ensemble.validation)

    @property
    def importances_(self) -> Any:
        """By column, largest first: how much the held-out RMSE or log-loss rises when it is shuffled."""
        return self._each(lambda ensemble: ensemble.importances)

    @property
    def feature_importances_(self) -> np.ndarray:
        """The importances in the order of the columns, averaged over the targets."""
        by_target = [[each.importances[name] for name in self.schema_.names] for each in self._fitted()]
        return np.mean(by_target, axis=0)

    def _answers(self, X: Any, answer: Callable[[Ensemble, np.ndarray], np.ndarray]) -> list[np.ndarray]:
        ensembles, table = self._fitted(), as_table(X)
        if table.n_rows == 1:
            row = self.schema_.read_row(table)
            return [answer(each, each.encoding.encode_row(row)) for each in ensembles]
        read = self.schema_.read_each
        return [answer(each, each.encoding.encode(read(table), table.n_rows)) for each in ensembles]

    @by_parts(lambda ensemble: [ensemble.target])
    def predict(self, X: Any) -> np.ndarray:
        """A prediction for each row of a table, or for one row given as a dict; a column for each target."""
        answers = self._answers(X, Ensemble.predict)
        if len(answers) == 1:
            return answers[0]
        alike = len({answer.dtype.kind for answer in answers}) == 1
        return np.stack(answers, axis=1, dtype=None if alike else object)


class TabularClassifier(ClassifierMixin, _Tabular):
    """Predicts labels from a raw table, with a calibrated ensemble of small networks.

    `quality` is "fast", "default" or "best". `time_limit` is in seconds. `column_types` overrides inferred
    types, as in `{"zip": "category"}`. `class_weight` is "balanced" or a dict by class. Without a time
    limit, the model depends on `random_state` and never on `n_threads`.
    """

    _task = "classification"

    def __init__(
        self,
        quality: str = "default",
        *,
        time_limit: float | None = None,
        column_types: Mapping[Any, str] | None = None,
        class_weight: Any = None,
        n_threads: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            quality,
            time_limit=time_limit,
            column_types=column_types,
            n_threads=n_threads,
            random_state=random_state,
            verbose=verbose,
        )
        self.class_weight = class_weight

    @property
    def classes_(self) -> Any:
        return self._each(lambda ensemble: ensemble.classes)

    @by_parts(lambda ensemble: list(ensemble.classes))
    def predict_log_proba(self, X: Any) -> Any:
        """The logarithms of `predict_proba`, which stay finite."""
        logs = self._answers(X, lambda ensemble, inputs: log_chances(ensemble.raw(inputs)))
        return logs[0] if len(logs) == 1 else logs

    @by_parts(lambda ensemble: list(ensemble.classes))
    def predict_proba(self, X: Any) -> Any:
        """Each row's probabilities, in the order of `classes_`; for several targets, a list of these."""
        logs = self.predict_log_proba(X)
        return list(map(np.exp, logs)) if isinstance(logs, list) else np.exp(logs)


class TabularRegressor(RegressorMixin, _Tabular):
    """Predicts numbers from a raw table, with an ensemble of small networks.

    `quality` is "fast", "default" or "best". `time_limit` is in seconds. `column_types` overrides inferred
    types, as in `{"zip": "category"}`. Without a time limit, the model depends on `random_state` and never
    on `n_threads`.
    """

    _task = "regression"

    @by_parts(lambda ensemble: ["lower", "upper"])
    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Low and high ends that hold about `coverage` of true values: (rows, 2), or (rows, targets, 2)."""

        def ends(ensemble: Ensemble, inputs: np.ndarray) -> np.ndarray:
            assert ensemble.intervals
            return ensemble.intervals.around(ensemble.predict(inputs), coverage)

        answers = self._answers(X, ends)
        return answers[0] if len(answers) == 1 else np.stack(answers, axis=1)
