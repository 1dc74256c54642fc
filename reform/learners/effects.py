"""Random effects: a score for each of a column's many categories, shrunk by its number of rows."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from reform.learners.ensemble import Merit
from reform.linalg.matrix import Array
from reform.storage.schema import Record
from reform.tables.guard import SUPPORT
from reform.tables.table import Table
from reform.tables.target import Target

_ROUNDS = 12
# The largest Newton step on the scale of log odds, past which one can overshoot.
_LONGEST_STEP = 1.0


@dataclass(frozen=True, eq=False)
class Effects:
    """`values` is (categories, outputs): what each category of `column` adds to a row's scores."""

    column: str
    categories: list[str]
    values: Array
    merit: Merit

    def __call__(self, table: Table) -> Array:
        """Shape (rows, outputs). A missing or unknown category adds nothing."""
        text = table.text[self.column]
        places = np.array([self._places.get(name, -1) for name in text.categories.tolist()] + [-1])
        found = places[text.codes]
        return self.values[found] * (found >= 0)[:, None]

    def to_record(self) -> Record:
        return asdict(self)

    @classmethod
    def from_record(cls, record: Record) -> Effects:
        return cls(
            record["column"], record["categories"], record["values"], Merit(**record["merit"])
        )

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.categories)}


def fit_effects(
    target: Target, table: Table, names: Sequence[str], targets: Array, weights: Array, start: Array
) -> tuple[list[Effects], Array]:
    """Effects of the text columns `names`, on top of the scores `start`.

    Each column's effects have a Gaussian prior, whose variance is fitted by empirical Bayes
    (MacKay, 1992). Only a category of `SUPPORT` rows gets one. Also returns what the effects add
    to each row when that row is left out, by one Newton step.
    """
    columns = {name: found for name in names if (found := _indicators(table.text[name]))[0]}
    if not columns:
        return [], np.zeros(targets.shape)
    values = {name: np.zeros((len(kept), len(target))) for name, (kept, _) in columns.items()}
    variances, scores, left_out = dict.fromkeys(columns, 1.0), np.array(start, np.float64), {}
    for name, (_, members) in [*columns.items()] * _ROUNDS:
        expected = target.link(scores)
        slopes = (targets - expected) * weights[:, None]
        curvature = target.curvature(expected) * weights[:, None]
        # The noise is measured, since a number, or a model's probabilities, may have little.
        penalty = ((slopes**2).sum() + 1e-9) / (curvature.sum() * variances[name])
        precision = members.T @ curvature + penalty
        step = (members.T @ slopes - penalty * values[name]) / precision
        step = np.clip(step, -_LONGEST_STEP, _LONGEST_STEP) if target.names else step
        values[name] += step
        scores += members @ step
        variances[name] = (values[name] ** 2).sum() / (1 - penalty / precision).sum() + 1e-9
        own = np.divide(slopes, members @ precision - curvature, out=0 * slopes, where=_in(members))
        left_out[name] = members @ values[name] - own

    def loss(added: Array) -> float:
        return float(weights @ target.losses(start + added, targets))

    effects, at_start = [], loss(np.zeros(1))
    for name, (categories, _) in columns.items():
        saved = max(at_start - loss(left_out[name]), 0.0)
        merit = Merit(saved, saved / (at_start + 1e-9))
        effects.append(Effects(name, categories, values[name].astype(np.float32), merit))
    return effects, sum(left_out.values(), np.zeros(targets.shape))


def _indicators(text: pd.Categorical) -> tuple[list[str], sparse.csr_array]:
    """The categories with enough rows, and a sparse matrix of each row's one."""
    rows = np.flatnonzero(text.codes >= 0)
    shape = len(text), len(text.categories)
    members = sparse.csr_array((np.ones(len(rows)), (rows, text.codes[rows])), shape)
    kept = np.flatnonzero(members.sum(axis=0) >= SUPPORT)
    return text.categories[kept].tolist(), members[:, kept]


def _in(members: sparse.csr_array) -> Array:
    return members.sum(axis=1)[:, None] > 0
