"""The second pass: the rows that are not in the sample, encoded as the sample was."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from mlpjet.columns import FIRST_LEVEL, Column, NumberColumn, Schema, Table, Target, as_table, class_codes
from mlpjet.columns.inference import forced_column, value_type, with_mark
from mlpjet.columns.messages import quoted, renumbering
from mlpjet.columns.strays import Strays
from mlpjet.encoding import Encoding
from mlpjet.estimators.checkpoint import digest
from mlpjet.estimators.dask_tasks import joblib_client, submitted
from mlpjet.estimators.tabular.ensemble import Ensemble
from mlpjet.estimators.tabular.folds import NOTHING, Folds
from mlpjet.estimators.tabular.problem import Goal, Problem
from mlpjet.estimators.tabular.streaming.pieces import ClusterPieces, DiskPieces, Pieces
from mlpjet.estimators.tabular.streaming.sample import Sample
from mlpjet.network.data import as_weights

_Finder = Callable[[Table], np.ndarray]  # marks some rows of a part
_MOST_CELLS_ENCODED = 4_000_000  # at once: a category can become many inputs
_MOST_HELD_OF_TABLE = 1 / 16
_MOST_HELD_OF_SAMPLE = 1 / 4


def as_block(matrix: np.ndarray, goal: Goal) -> np.ndarray:
    """The rows of a piece: the inputs, then the goal, then the weight."""
    block = np.empty((len(matrix), matrix.shape[1] + 2), np.float32)
    block[:, :-2], block[:, -2] = matrix, goal.values
    block[:, -1] = 1 if goal.weights is None else goal.weights
    return block


@dataclass(frozen=True)
class _Tally:
    """What one part held."""

    n_encoded: int
    n_usable: int
    n_missing: int
    limits: tuple[float, ...]  # the least and the greatest target, if there is any
    strays: Strays
    digest: str


@dataclass(frozen=True)
class _Coder:
    """Turns a part into rows of a piece. It may be sent to a worker."""

    schema: Schema
    encoding: Encoding
    target: Target  # without its rows
    centre: float
    unit: float
    weight: Column | None
    factors: np.ndarray  # by class: from a weight as given to a weight of the goal
    sampled: np.ndarray
    is_held: _Finder | None

    def __call__(self, start: int, frame: Any) -> tuple[np.ndarray, _Tally]:
        table, strays = as_table(frame), Strays()
        with renumbering(range(start, start + frame.height)):
            values, present = self._targets(table, strays)
            weights = _weights(self.weight, table)
            weights *= self.factors[0 if self.target.classes is None else np.where(present, values, 0)]
            columns = (strays.read(column, table[column.name]) for column in self.schema.used)
            matrix = self.encoding.encode(columns, frame.height)
            held = self.is_held(table) if self.is_held else False
        others = np.ones(frame.height, bool)
        others[self.sampled[slice(*self.sampled.searchsorted([start, start + frame.height]))] - start] = False
        usable = others & present & (weights > 0)
        goal = Goal((values - self.centre) / self.unit, 0, weights)
        block = as_block(matrix, goal)[
            np.random.default_rng([9, start]).permutation(np.flatnonzero(usable > held))
        ]
        limits = (float(values[usable].min()), float(values[usable].max())) if usable.any() else ()
        counts = len(block), int(usable.sum()), int((others & ~present).sum())
        return block, _Tally(*counts, limits, strays, digest(block))

    def _targets(self, table: Table, strays: Strays) -> tuple[np.ndarray, np.ndarray]:
        target, cells = self.target, table[self.target.name]
        if target.classes is not None:
            codes = class_codes(cells, target.classes)
            return codes, codes >= 0
        assert target.column
        values = strays.read(target.column, cells)
        if np.isinf(values).any():
            row = int(np.isinf(values).argmax()) + 1
            raise ValueError(f"The target {quoted(cells.name)} contains infinity in row {row:,}.")
        return values, ~np.isnan(values)


def _weights(column: Column | None, table: Table) -> np.ndarray:
    if column is None:
        return np.ones(table.n_rows)
    weights = column.read(table[column.name])
    as_weights(np.append(weights, 1), table.n_rows + 1, "float64")  # checks them; one part's may all be zero
    return weights


def _is_in(groups: Column, table: Table) -> np.ndarray:
    return groups.read(table[groups.name]) >= FIRST_LEVEL


def _is_from(times: Column, earliest: float, table: Table) -> np.ndarray:
    return times.read(table[times.name]) >= earliest


@dataclass
class Rest:
    """For one target, the rows beyond the sample. `usable` marks the sample's rows that the problem has."""

    sample: Sample
    schema: Schema
    target: Target
    usable: np.ndarray
    centre: float
    unit: float
    tallies: list[_Tally] = field(default_factory=list)

    def folds(self, dealt: Folds) -> Folds:
        """One split for all members, since they share the pieces."""
        sample, blocks = self.sample, dealt.blocks
        if sample.time:
            return dealt
        if not sample.group:  # holding out a row of the sample costs little, unlike holding out its group
            share = min(_MOST_HELD_OF_TABLE * sample.n_rows / len(sample.rows), _MOST_HELD_OF_SAMPLE)
            blocks = np.where(blocks < share * (int(blocks.max()) + 1), 0, blocks)
            blocks[~sample.by_chance[self.usable]] = dealt.blocks.max()
        return Folds(blocks, (0,), dealt.method.replace("out of fold", "held out"))

    def joined(self, problem: Problem, held: int) -> Problem:
        """The problem for members that hold out `held`, with pieces that have all the other rows."""
        from mlpjet.estimators.tabular.streaming.parts import ClusterParts  # Polars is slow to import

        settled, learned = problem.settled(held), problem.folds.blocks != held
        width, rows = problem.encoding.width + 2, np.flatnonzero(learned)
        step = max(1, _MOST_CELLS_ENCODED // width)
        own = (
            as_block(settled.matrix[some], problem.goal[some])
            for some in np.split(rows, range(step, len(rows), step))
        )
        is_held = None if held == NOTHING else self._held_with(~learned)
        coder = self._coder(problem.goal, problem.encoding_without(held), is_held)
        parts = self.sample.parts
        pieces: Pieces
        if isinstance(parts, ClusterParts):
            client, results = parts.client, parts.submit(coder)
            blocks, tallies = (client.map(itemgetter(place), results, pure=False) for place in (0, 1))
            self.tallies = client.gather(tallies)
            n_rows = len(rows) + sum(tally.n_encoded for tally in self.tallies)
            pieces = ClusterPieces(
                client, [*(submitted(client, np.asarray, block) for block in own), *blocks], n_rows, width
            )
        else:
            pieces, self.tallies = DiskPieces(self.sample.n_rows, width, joblib_client()), []
            for block in own:
                pieces.add(block)
            for block, tally in parts.map(coder, step):
                pieces.add(block)
                self.tallies.append(tally)
        return replace(settled, pieces=pieces)

    @property
    def digests(self) -> list[str]:
        return [tally.digest for tally in self.tallies]

    def _coder(self, goal: Goal, encoding: Encoding, is_held: _Finder | None) -> _Coder:
        sample, target = self.sample, self.target
        weight = (
            with_mark(forced_column(sample.table[sample.weight], "number"), ".") if sample.weight else None
        )
        factors = np.ones(goal.n_classes or 1)
        if (
            goal.weights is not None
        ):  # class weights and the overall scale, as they were applied to the sample
            classes = goal.values if goal.n_classes else np.zeros(len(goal.values), int)
            given = np.bincount(classes, _weights(weight, sample.table)[self.usable], len(factors))
            factors = np.bincount(classes, goal.weights, len(factors)) / np.where(given > 0, given, 1)
        bare = replace(target, values=target.values[:0], present=target.present[:0])
        return _Coder(
            self.schema, encoding, bare, self.centre, self.unit, weight, factors, sample.rows, is_held
        )

    def _held_with(self, held: np.ndarray) -> _Finder | None:
        """Finds the rows that would give the held-out ones away: those of their groups, or of their time."""
        sample, rows = self.sample, np.flatnonzero(self.usable)[held]
        if sample.group:
            return partial(_is_in, forced_column(as_table(sample.frame[rows])[sample.group], "category"))
        if sample.time:
            times = with_mark(value_type(sample.table[sample.time]), ".")
            return partial(_is_from, times, times.read(sample.table[sample.time])[rows].min())
        return None

    def counted(self, unlearned: Ensemble) -> Ensemble:
        """`completed`, for an ensemble that had nothing to learn, so that no pieces were made."""
        goal = Goal(np.zeros(0), 0 if self.target.classes is None else len(self.target.classes), None)
        coder = self._coder(goal, Encoding(()), None)
        self.tallies = list(self.sample.parts.map(lambda start, frame: coder(start, frame)[1]))
        return self.completed(unlearned)

    def completed(self, ensemble: Ensemble) -> Ensemble:
        """The ensemble, with what is known only from all rows."""
        strays = Strays.joined(tally.strays for tally in self.tallies)
        self.sample.strays.update(strays)
        ends = [*(ensemble.limits or ()), *(end for tally in self.tallies for end in tally.limits)]
        column = ensemble.column and strays.mended(ensemble.column)
        assert column is None or isinstance(column, NumberColumn)
        return replace(
            ensemble,
            column=column,
            limits=ensemble.limits and (min(ends), max(ends)),
            n_rows=ensemble.n_rows + sum(tally.n_usable for tally in self.tallies),
            n_missing=ensemble.n_missing + sum(tally.n_missing for tally in self.tallies),
        )
