"""What an estimator learns from. `fit`, `fit_task` and `reform adapt` all come through here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from reform.current.codes import could_be_codes, in_codes, refuse_one_based_labels
from reform.current.task import CurrentTask, former_classes
from reform.linalg.matrix import Array
from reform.tables.labels import split_labels
from reform.tables.table import Table
from reform.tables.thinning import thinned


@dataclass(frozen=True, eq=False)
class Problem:
    """A task, and the labels `y` and the `weights` of its `rows`.

    `labelled` are the places in the user's y that held a label, even if a large table has no room
    for them all. The rows that were `offered` include any whose label is withheld, as in a fold.
    Rows with one value in `groups` are held out together.
    """

    task: CurrentTask
    rows: Array
    y: Array
    labelled: Array
    weights: Array | None = None
    offered: Array | None = None
    groups: Array | None = None

    @classmethod
    def of_table(
        cls,
        table: Table,
        count: int,
        y: Any,
        sample_weight: Any,
        known: Sequence[Any],
        make_task: Callable[[Table], CurrentTask],
        is_clone: bool,
        groups: Any = None,
    ) -> Problem:
        """y is for the table's first `count` rows. `known` are the former classes.

        `is_clone` says that one of scikit-learn's tools fits the estimator.
        """
        if np.ma.isMaskedArray(y):
            y = pd.Series(y.data).mask(np.ma.getmaskarray(y))

        def under(classes: Sequence[Any]) -> Problem:
            labelled, labels = split_labels(y, count, classes)
            kept_table, rows, kept = thinned(table, labelled, labels, len(classes))
            weights = None if sample_weight is None else _weights(sample_weight, count)[labelled]
            weights = None if weights is None else weights[kept]
            own = _groups(groups, count, labelled[kept])
            return cls(make_task(kept_table), rows, labels[kept], labelled, weights, groups=own)

        if is_clone and could_be_codes(y, known):
            problem = under(list(range(len(known))))
            if task := in_codes(problem.task, problem.rows, problem.y):
                return replace(problem, task=task)._settled(keep_order=False)
        problem = under(known)
        refuse_one_based_labels(problem.task.formers, y, problem.y)
        return problem._settled(keep_order=not is_clone)

    @classmethod
    def of_task(cls, task: CurrentTask, rows: Any, y: Any, groups: Any = None) -> Problem:
        """y and `groups` are for the task's `rows`."""
        rows, count = np.asarray(rows), len(task.table)
        whole = rows.ndim == 1 and (rows.dtype.kind in "iu" or not len(rows))
        if not (whole and ((rows >= 0) & (rows < count)).all()):
            raise ValueError(f"`rows` must be positions in the task, from 0 to {count - 1:,}.")
        labelled, labels = split_labels(y, len(rows), former_classes(task.formers))
        refuse_one_based_labels(task.formers, y, labels)
        rows = rows.astype(np.intp)
        own = _groups(groups, len(rows), labelled)
        return cls(task, rows[labelled], labels, labelled, offered=rows, groups=own)._settled()

    def _settled(self, keep_order: bool = True) -> Problem:
        """Without the labels of weight 0, and with the former classes spelt as the others are."""
        rows, y, weights, groups = self.rows, self.y, self.weights, self.groups
        if weights is not None and len(weights):
            if not weights.any():
                raise ValueError("Sample weights must contain at least one non-zero number.")
            groups = None if groups is None else groups[weights > 0]
            rows, y, weights = (values[weights > 0] for values in (rows, y, weights))
            weights = weights / weights.mean()
        task = self.task.in_spelling_of(y, keep_order)
        return replace(self, task=task, rows=rows, y=y, weights=weights, groups=groups)


def _groups(groups: Any, rows: int, labelled: Array) -> Array | None:
    if groups is None:
        return None
    if (values := np.asarray(groups, dtype=object)).shape != (rows,):
        raise ValueError(f"Expected a group for each of {rows} rows, got shape {values.shape}.")
    return values[labelled]


def _weights(sample_weight: Any, rows: int) -> Array:
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (rows,):
        raise ValueError(
            f"Expected a sample_weight for each of {rows} rows, got shape {weights.shape}."
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("Each sample_weight must be a finite number, 0 or more.")
    return weights
