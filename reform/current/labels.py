"""The labels of a current task, under the target that they and the former models make."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reform.current.repeats import grouped_folds
from reform.former.model import FormerModel
from reform.linalg.matrix import Array
from reform.tables.guard import SUPPORT, TAIL_SIZE, guarded_target, support_in
from reform.tables.table import find
from reform.tables.target import Classes, Number, Target, as_numbers, encode_labels


@dataclass(frozen=True, eq=False)
class Labels:
    """The labelled `rows` of a task. `values` are numbers, or positions among the classes.

    The rows that were `offered` include any whose label is withheld, as in a fold. Rows
    with one number in `groups` are held out together.
    """

    rows: Array
    values: Array
    target: Target
    weights: Array
    offered: Array | None = None
    groups: Array | None = None

    @classmethod
    def of_classes(
        cls,
        rows: Array,
        y: Array,
        formers: Sequence[FormerModel],
        sort_keys: Mapping[Any, Any] | None = None,
    ) -> Labels:
        """`sort_keys` is as for `encode_labels`."""
        known = [name for former in formers for name in former.classes]
        classes, codes = encode_labels(y, known, sort_keys=sort_keys)
        return cls(rows, codes, Classes(classes), np.ones(len(rows)))

    @classmethod
    def of_numbers(cls, rows: Array, y: Array, formers: Sequence[FormerModel]) -> Labels:
        before, values = [former.number for former in formers if former.number], as_numbers(y)
        was_non_negative = all(each.non_negative for each in before)
        _refuse_placeholder(values, bool(before) and was_non_negative)
        target = before[0] if before else _summarize_numbers(values)
        target = replace(target, non_negative=was_non_negative and not (values < 0).any())
        return cls(rows, values, target, np.ones(len(rows)))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, kept: Array | slice) -> Labels:
        groups = None if self.groups is None else self.groups[kept]
        rows, values, weights = self.rows[kept], self.values[kept], self.weights[kept]
        return replace(self, rows=rows, values=values, weights=weights, groups=groups)

    @property
    def targets(self) -> Array:
        return self.target.encode(self.values)

    @property
    def classes(self) -> list[Any]:
        return self.target.names

    @property
    def counts(self) -> Array:
        """Of each class."""
        return np.bincount(self.values, minlength=len(self.target))

    @property
    def smoothed_shares(self) -> Array:
        """Of each class. Half a row of each keeps every share above 0."""
        counts = self.counts + 0.5
        return counts / counts.sum()

    @property
    def group_count(self) -> int:
        return len(self) if self.groups is None else len(np.unique(self.groups))

    def folds(self, count: int) -> Array:
        """Each row's fold, with every class, or every size of number, in its share."""
        groups = np.arange(len(self)) if self.groups is None else self.groups
        return grouped_folds(groups, np.argsort(self.values, kind="stable"), count)

    def with_fitted_intercept(self, scores: Array) -> Array:
        """The rows' scores plus a constant, under which they expect the labels' own mean."""
        if not len(self):
            return scores
        # One more row, of what the scores expect, keeps every class's share above 0.
        total = self.weights @ self.targets + self.target.link(scores).mean(axis=0) * bool(
            self.classes
        )
        mean = total / (self.weights.sum() + bool(self.classes))
        return scores + self.target.intercept_for(scores, mean)

    def places(self, former: FormerModel) -> Array:
        """Each of a former model's outputs' position among these."""
        return np.zeros(1, dtype=np.intp) if former.number else find(former.classes, self.classes)

    def widen(self, values: Array, former: FormerModel) -> Array:
        """From one column for each former class to one for each class, with 0 for new ones."""
        wide = np.zeros((*values.shape[:-1], len(self.target)))
        wide[..., self.places(former)] = values
        return wide


def _summarize_numbers(values: Array) -> Number:
    """The guarded mean and standard deviation, which a model file stores."""
    protected = guarded_target(values, support_in(len(values)))
    if np.ptp(protected) or not np.ptp(values):
        return Number.of(protected)
    # Only the rare values give the target a scale, so it is stored to within a factor of two.
    return Number(float(protected[0]), float(2 ** np.ceil(np.log2(values.std()))))


def _refuse_placeholder(values: Array, was_non_negative: bool) -> None:
    """Raise ValueError if several labels hold a code for "no label", such as -1 or 9999."""
    negative = values[values < 0]
    if was_non_negative and len(negative) >= SUPPORT and not np.ptp(negative):
        raise ValueError(
            f"{len(negative):,} labels are {negative[0]:g}, and the target is otherwise never "
            "negative. If that value stands for no label, leave those labels empty."
        )
    sizes, counts = np.unique(np.abs(values), return_counts=True)
    is_isolated = len(sizes) > 2 and counts[-1] >= TAIL_SIZE and sizes[-1] > 10 * sizes[-2]
    if is_isolated and re.fullmatch(r"9{4,}\.0", str(sizes[-1])):
        raise ValueError(
            f"{counts[-1]:,} labels are {values[np.abs(values).argmax()]:.0f}, over 10 times any "
            "other label. If that value stands for no label, leave those labels empty."
        )
