"""Predictions of a model and of its alternatives, for labelled rows that they did not see."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from reform.adapted.model import AdaptedModel
from reform.current.estimator import ReuseEstimator
from reform.current.labels import Labels
from reform.current.repeats import grouped_folds, repeated_rows
from reform.current.task import CurrentTask
from reform.current.training import Training
from reform.linalg.matrix import Array, row_squares
from reform.progress import progress
from reform.tables.table import Table, find
from reform.tables.target import as_numbers

_MOST_HELD_OUT, _FEWEST_NUMBERS, _COMMON_ROWS = 3000, 5, 200
# The unlabelled rows are sampled: so many for each held-out label, within these limits.
_SAMPLED_PER_LABEL, _SAMPLED = 3, (1000, 3000)
# The folds share training labels, so a cross-validated score varies more than a mean of
# independent errors. The bootstrap's variance is multiplied by the first number, plus the second
# over the number of labels.
_VARIANCE_INFLATION = 1.6, 8


class TooFewLabelsError(ValueError):
    pass


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each model's `predictions` for the rows of the `labels`, then for sampled unlabelled rows.

    They are (rows, classes) of probabilities, or (rows,) of numbers. The whole table has so many
    `labelled` and `unlabelled` rows. `distances` are the rows' from the table's mean.
    `folds` says which fold's model predicted each row. For each model that is refitted,
    `fold_predictions` has all the folds' predictions of some common rows, along its first axis.
    `by_class` is the probability that the labels were picked by their class, and `trust` is the
    fit's in its former models. For a number, `former_error` is the RMSE that they had.
    """

    labels: Labels
    predictions: dict[str, Array]
    distances: Array
    folds: Array
    fold_predictions: dict[str, Array]
    labelled: int
    unlabelled: int
    by_class: float
    trust: float
    former_error: float | None

    @property
    def groups(self) -> Array:
        """Each label's group, numbered from 0."""
        return np.unique(np.asarray(self.labels.groups), return_inverse=True)[1]

    @property
    def shares(self) -> Array:
        """The share of the whole table that each row stands for."""
        sizes = len(self.labels), len(self.distances) - len(self.labels)
        counts = np.array([self.labelled, self.unlabelled])
        return np.repeat(counts / np.maximum(sizes, 1), sizes) / counts.sum()

    def bootstrap_weights(self, draws: int, random: np.random.Generator) -> Array:
        """(labels, draws), with a mean of 1: the Bayesian bootstrap (Rubin, 1981) of the groups."""
        count = self.labels.group_count
        inflation = _VARIANCE_INFLATION[0] + _VARIANCE_INFLATION[1] / count
        weights = random.standard_gamma(1 / inflation, (count, draws))[self.groups]
        weights *= self.labels.weights[:, None]
        return weights / weights.mean(axis=0)


def hold_out(estimator: ReuseEstimator, training: Training) -> HeldOut:
    """Cross-validate a fitted `estimator`. Groups and repeated rows are held out together."""
    problem, task = training.problem, training.problem.task
    labels = estimator.labels_of(problem)
    labels = replace(labels, groups=repeated_rows(task.table.take(labels.rows), labels.groups))
    if not labels.classes:
        # The fit draws in far values, but its errors are on the labels as they are.
        labels = replace(labels, values=as_numbers(problem.y))
    folds = _folds(labels)
    tested = np.flatnonzero(folds >= 0)
    unlabelled = np.delete(np.arange(len(task.table)), labels.rows)
    size = np.clip(_SAMPLED_PER_LABEL * len(tested), *_SAMPLED)
    rows = np.append(labels.rows[tested], np.random.default_rng(0).permutation(unlabelled)[:size])
    table = task.given_table.take(rows)
    # Each sampled row is predicted by one fold's model, as the labelled rows are.
    fold_of = np.append(folds[tested], np.arange(len(rows) - len(tested)) % (folds.max() + 1))

    def refitted(task: CurrentTask, seen: Array) -> ReuseEstimator:
        part = replace(problem, task=task, rows=labels.rows[seen], y=problem.y[seen])
        part = replace(part, weights=labels.weights[seen], offered=labels.rows)
        part = replace(part, groups=None if problem.groups is None else problem.groups[seen])
        return copy(estimator).solve(part)

    predictions, fold_predictions, former_error = {}, {}, None

    def cross_validate(name: str, task: CurrentTask) -> None:
        indices = [np.flatnonzero(fold_of == fold) for fold in range(folds.max() + 1)]
        common = np.arange(len(rows))[-_COMMON_ROWS:]
        own_parts, common_parts = [], []
        for fold, own in enumerate(progress(indices, "Holding out labels", "fold")):
            model = refitted(task, folds != fold).model_
            predicted = _predictions(model, table.take(np.append(own, common)), labels)
            own_parts.append(predicted[: len(own)])
            common_parts.append(predicted[len(own) :])
        predictions[name] = np.concatenate(own_parts)[np.argsort(np.concatenate(indices))]
        fold_predictions[name] = np.array(common_parts)

    cross_validate("adapted", task)
    if task.formers:
        former = refitted(task, np.zeros(len(labels), bool))
        predictions["former"] = _predictions(former.model_, table, labels)
        # A model that came without rows has no record of its errors.
        if not any(each.predictor for each in task.formers):
            former_error = getattr(former, "noise_", None)
        cross_validate("labels_alone", task.without_former())
    distances = np.sqrt(row_squares(task.preparation("squashed").transform(task.table.take(rows))))
    # The paper's methods infer neither.
    by_class, trust = (getattr(estimator, name, 0.0) for name in ("by_class_", "trust_"))
    counts = len(training.labelled), len(training.table) - len(training.labelled)
    return HeldOut(
        labels[tested],
        predictions,
        distances,
        fold_of,
        fold_predictions,
        *counts,
        by_class,
        trust,
        former_error,
    )


def _folds(labels: Labels) -> Array:
    """Each label's fold, or -1 where enough others are held out."""
    assert labels.groups is not None
    most = labels.group_count
    if labels.classes and len(labels):
        most = int(np.bincount(np.unique([labels.values, labels.groups], axis=1)[0]).max())
    if most < (2 if labels.classes else _FEWEST_NUMBERS):
        needed = "two of one class" if labels.classes else f"{_FEWEST_NUMBERS} of them"
        raise TooFewLabelsError(
            f"The {len(labels):,} labels are too few to hold any out. That takes at least "
            f"{needed}, in different groups. `choose` says which rows to label."
        )
    # With many labels, a fold that has two thirds of them learns nearly as much.
    count = min(most, 5 if len(labels) < 100 else max(3, -(-len(labels) // _MOST_HELD_OUT)))
    order = np.random.default_rng(0).permutation(len(labels))
    if labels.classes:
        order = order[np.argsort(labels.values[order], kind="stable")]
    folds = grouped_folds(labels.groups, order, count)
    needed_folds = max(round(count * _MOST_HELD_OUT / len(labels)), 1)
    return np.where(folds < needed_folds, folds, -1)


def _predictions(model: AdaptedModel, table: Table, labels: Labels) -> Array:
    """The classes that the model never saw share the probability of half a label."""
    if not labels.classes:
        return model.predict(table)
    unseen = len(labels.classes) - len(model.classes)
    probabilities = np.full((len(table), len(labels.classes)), 0.5 / len(labels) / max(unseen, 1))
    probabilities[:, find(model.classes, labels.classes)] = model.predict_proba(table)
    return probabilities / probabilities.sum(axis=1, keepdims=True)
