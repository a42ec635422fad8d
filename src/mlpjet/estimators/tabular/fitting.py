"""Fitting the ensemble of one target: encode, train, blend, then judge on the rows that were held out."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from mlpjet.columns import Schema, Table, Target
from mlpjet.columns.messages import quoted
from mlpjet.encoding import Encoding
from mlpjet.encoding.choice import choose_encoding
from mlpjet.estimators.tabular.blending import Blend, cross_blend
from mlpjet.estimators.tabular.crew import Crew
from mlpjet.estimators.tabular.ensemble import Ensemble, Validation, log_chances
from mlpjet.estimators.tabular.folds import NOTHING, deal_rows
from mlpjet.estimators.tabular.importance import Trial, permutation_importance
from mlpjet.estimators.tabular.intervals import Intervals
from mlpjet.estimators.tabular.leaks import LeakWarning, error_left, is_leak, telling_rows
from mlpjet.estimators.tabular.members import Member
from mlpjet.estimators.tabular.problem import Goal, Problem
from mlpjet.estimators.tabular.recipes import favoured, held_out_outputs, train_teams
from mlpjet.estimators.tabular.streaming.rest import Rest
from mlpjet.estimators.tabular.streaming.sample import Sample

_MOST_CELLS_KEPT = 5_000_000  # a larger table is read again each time, so it is never held as float64
_TRIAL_ROWS = 1_000
_MOST_COLUMNS_SHUFFLED = 200


@dataclass
class Rows:
    """The user's table, and what was given for each of its rows."""

    schema: Schema
    table: Table
    groups: np.ndarray | None
    times: np.ndarray | None
    sample: Sample | None = None  # if the table is only a sample of a larger one

    @cached_property
    def _kept(self) -> list[Any] | None:
        small = self.table.n_rows * len(self.schema.used) <= _MOST_CELLS_KEPT
        return self.schema.read(self.table) if small else None

    def columns(self, rows: np.ndarray | slice) -> Iterator[Any]:
        return (column[rows] for column in self._kept or self.schema.read_each(self.table))


def fit_ensemble(
    data: Rows, target: Target, weights: np.ndarray | None, quality: str, crew: Crew, seed: int
) -> Ensemble:
    usable = target.present if weights is None else target.present & (weights > 0)
    if not usable.any():
        raise ValueError(f"Every row that has a value for {quoted(target.name)} has a weight of zero.")
    rows = slice(None) if usable.all() else np.flatnonzero(usable)
    y, weights = target.values[rows], None if weights is None else weights[rows] / weights[rows].mean()
    goal, centre, unit = _standardised(y, target, weights)
    groups, times = (None if given is None else given[rows] for given in (data.groups, data.times))
    folds = deal_rows(y, len(data.schema.used), groups, times, seed)
    rest = data.sample and Rest(data.sample, data.schema, target, usable, centre, unit)
    folds = rest.folds(folds) if rest else folds
    shown = (
        goal.values if len(folds.held) > 1 else np.where(folds.blocks == folds.held[0], np.nan, goal.values)
    )
    encoding, groupings = choose_encoding(data.schema.used, data.columns(rows), len(y), goal.n_means, shown)
    guess = np.tile(goal.constant(), (len(y), 1))
    guessed = _scores(guess, goal, unit)
    unlearned = Ensemble(
        target=target.name,
        classes=target.classes,
        column=target.column,
        encoding=Encoding(()),
        members=[],
        weights=np.zeros(0),
        scale=unit,
        offset=centre + unit * guess[0],
        limits=None if goal.n_classes else (float(y.min()), float(y.max())),
        intervals=None if goal.n_classes else Intervals.fit(centre + unit * guess[:, 0], y, weights),
        validation=Validation(guessed, guessed, len(y), "there was nothing to learn"),
        importances=dict.fromkeys(data.schema.names, 0.0),
        leaks=(),
        n_rows=len(y),
        n_missing=target.n_missing,
    )
    if not encoding.features or y.min() == y.max():
        return rest.counted(unlearned) if rest else unlearned

    problem = Problem(goal, folds, encoding, groupings, encoding.encode(data.columns(rows), len(y)), seed)
    settled = partial(rest.joined, problem) if rest else problem.settled
    shared = settled(folds.held[0]) if len(folds.held) == 1 else problem
    crew = replace(crew, checkpoint=crew.checkpoint.within(target.name))
    crew.checkpoint.require_data(*problem.contents, rest and rest.digests)
    teams = train_teams(
        shared, quality, crew.within(0.45).reporting(0, 0.5) if folds.refit else crew.within(0.9)
    )
    checked, raws = held_out_outputs(teams, problem)
    blend = Blend.fit(raws, goal[checked])
    blended = cross_blend(raws, goal[checked], folds.blocks[checked])
    chosen = [
        (weight / len(team), member)
        for weight, team in zip(favoured(blend.weights, teams, shared), teams, strict=True)
        for member in team
        if weight
    ]
    if folds.refit:
        guess[:] = goal[~np.isin(folds.blocks, folds.blocks[checked])].constant()
    scores, baseline = _scores(blended, goal[checked], unit), _scores(guess[checked], goal[checked], unit)
    importances, leaks = _explain(data, np.flatnonzero(usable), problem, chosen, blend.sharpness)
    members = [member for _, member in chosen]
    if folds.refit:
        jobs = [replace(member.job, held=NOTHING) for member in members]
        members = crew.reporting(0.5, 1).train(settled(NOTHING), jobs)
    for name in leaks:
        message = (
            f"Column {quoted(name)} alone gives the target {quoted(target.name)} away. If it is derived from "
            "the target, or is not known at the time of prediction, leave it out: the scores are too good."
        )
        warnings.warn(message, LeakWarning, stacklevel=4)
    importances = unlearned.importances | {name: rise * unit for name, rise in importances.items()}
    ensemble = replace(
        unlearned,
        encoding=problem.encoding_without(NOTHING),
        members=[member.network for member in members],
        weights=np.array([weight for weight, _ in chosen]),
        scale=unit * blend.sharpness,
        offset=np.full(goal.n_outputs, centre),
        intervals=None
        if goal.n_classes
        else Intervals.fit(centre + unit * blended[:, 0], y[checked], goal[checked].weights),
        validation=Validation(
            scores, baseline, len(checked), folds.method + ", weighted" * (weights is not None)
        ),
        importances=dict(sorted(importances.items(), key=lambda item: -item[1])),
        leaks=leaks,
    )
    return rest.completed(ensemble) if rest else ensemble


def _standardised(y: np.ndarray, target: Target, weights: np.ndarray | None) -> tuple[Goal, float, float]:
    """The goal, with the centre and the unit that turn its values back into the target's."""
    if target.classes is not None:
        return Goal(y, len(target.classes), weights), 0.0, 1.0
    centre = float(np.median(y))
    size = float(abs(y - centre).max()) or 1.0  # divided out first, so that no square overflows
    unit = size * Goal((y - centre) / size, 0, weights).spread()
    return Goal((y - centre) / unit, 0, weights), centre, unit


def _scores(raw: np.ndarray, goal: Goal, unit: float) -> dict[str, float]:
    if goal.n_classes:
        return {
            "accuracy": goal.mean(log_chances(raw).argmax(axis=1) == goal.values),
            "log_loss": goal.loss(raw),
        }
    squared = goal.loss(raw)
    scores = {"rmse": unit * squared**0.5, "mae": unit * goal.mean(abs(raw[:, 0] - goal.values))}
    if goal.values.min() < goal.values.max():
        scores["r2"] = round(1 - squared / goal.spread() ** 2, 12) + 0.0  # the mean's is 0, not -2e-16
    return scores


def _explain(
    data: Rows, usable: np.ndarray, problem: Problem, chosen: list[tuple[float, Member]], sharpness: float
) -> tuple[dict[str, float], tuple[str, ...]]:
    """The importance of the columns, and the names of those that give the target away."""
    blocks, held = problem.folds.blocks, sorted({member.job.held for _, member in chosen})
    picked = np.random.default_rng([problem.seed, 5]).permutation(len(blocks))
    # Rows of few blocks come first, since each block costs an encoding of its own.
    turns = np.where(np.isin(blocks, held), blocks, 255)[picked]
    telling = telling_rows(picked, problem.goal, None if data.groups is None else data.groups[usable])
    picked = picked[np.argsort(turns, kind="stable")[:_TRIAL_ROWS]]
    both = list(data.columns(usable[np.append(picked, telling)]))
    sample, goal, told = (
        [values[: len(picked)] for values in both],
        problem.goal[picked],
        problem.goal[telling],
    )
    errors = [error_left(values[len(picked) :], told) for values in both]
    columns = np.argsort(errors, kind="stable")[:_MOST_COLUMNS_SHUFFLED].tolist()
    trials = []
    for block in held:
        rows = np.flatnonzero(blocks[picked] == block)
        members = [(weight, member.network) for weight, member in chosen if member.job.held == block]
        factor = sharpness / sum(weight for weight, _ in members)
        if len(rows):
            trials.append(Trial(rows, problem.encoding_without(block), [(w * factor, m) for w, m in members]))
    rises = permutation_importance(trials, sample, goal, columns, problem.seed)
    names = [column.name for column in data.schema.used]
    leaks = tuple(name for name, error in zip(names, errors, strict=True) if is_leak(error, told))
    return dict(zip([names[column] for column in columns], rises.tolist(), strict=True)), leaks
