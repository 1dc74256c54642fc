"""What the former model keeps for trees: profiles of small groups of similar rows.

Synthetic rows, sampled from the profiles, replace the former rows on any set of shared columns.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from reform.former.groups import averages, halve
from reform.learners.growing import Examples, Shape, column_importance
from reform.linalg.geometry import principal_axes
from reform.linalg.matrix import Array
from reform.storage.schema import Record
from reform.tables.bins import MISSING, Bins
from reform.tables.columns import Columns
from reform.tables.guard import SUPPORT
from reform.tables.table import Table
from reform.tables.target import Target

# These bound the file: the groups, and the groups times the columns.
_MOST_GROUPS, _MOST_CELLS = 3000, 200_000
_AXES = 24
# A normal variable's standard deviation, over its mean distance from its centre.
_NORMAL_SPREAD = 1.25


@dataclass(frozen=True, eq=False)
class Profiles:
    """Groups of `SUPPORT` rows or more. Everything is a statistic of their bins' codes.

    `targets` is (groups, outputs): mean class shares, or a mean. `centres`, `spreads` and `gaps`
    (the share missing) are (groups, encoded columns), and `correlation` is pooled within the
    groups. `importance` is each encoded column's share in predicting the target. `bin_shares` has
    each numeric column's share of rows up to each edge.
    """

    bins: Bins
    sizes: Array
    targets: Array
    centres: Array
    spreads: Array
    gaps: Array
    correlation: Array
    importance: Array
    bin_shares: Array

    @classmethod
    def fit(cls, table: Table, columns: Columns, targets: Array, strata: Array) -> Profiles:
        """No group mixes `strata`."""
        bins = Bins.fit(table, columns)
        codes = bins.codes(table)
        missing = codes == MISSING
        seen = np.maximum((~missing).sum(axis=0), 1)
        filled = np.where(missing, np.maximum(codes, 0).sum(axis=0) / seen, codes).astype(
            np.float32
        )
        importance = _importance(codes, targets)
        groups = _groups(filled, missing, len(columns.numeric), importance, targets, strata)
        sizes = np.array([len(rows) for rows in groups])
        group = np.empty(len(codes), dtype=np.intp)
        group[np.concatenate(groups)] = np.repeat(np.arange(len(groups)), sizes)
        # A mean over fewer rows than `SUPPORT` is filled up with the column's own mean.
        gaps = averages(missing.astype(np.float32), groups)
        enough = ((1 - gaps) * sizes[:, None] > SUPPORT - 0.5)[group]
        weights = (~missing | ~enough).astype(np.float32)
        counted = averages(weights, groups)
        centres = averages(filled * weights, groups) / counted
        apart = (filled - centres[group].astype(np.float32)) * weights
        spreads = averages(np.abs(apart), groups) / counted * _NORMAL_SPREAD
        apart /= spreads[group] + 0.3
        apart /= np.sqrt(np.einsum("ij,ij->j", apart, apart)) + 1e-9
        reached = [
            np.cumsum(np.bincount(column[column >= 0], minlength=bins.edges.shape[1] + 1))[:-1]
            / count
            for column, count in zip(codes.T[: len(bins.edges)], seen, strict=False)
        ]
        return cls(
            bins,
            sizes,
            averages(targets, groups).astype(np.float32),
            centres.astype(np.float16),
            spreads.astype(np.float16),
            gaps.astype(np.float16),
            (apart.T @ apart).astype(np.float16),
            importance.astype(np.float32),
            np.reshape(reached, bins.edges.shape).astype(np.float32),
        )

    def only(self, names: Collection[str]) -> Profiles:
        bins, kept = self.bins.only(names)
        return Profiles(
            bins,
            self.sizes,
            self.targets,
            self.centres[:, kept],
            self.spreads[:, kept],
            self.gaps[:, kept],
            self.correlation[np.ix_(kept, kept)],
            self.importance[kept],
            self.bin_shares[kept[: len(bins.edges)]],
        )

    def in_units(self, name: str, times: float, plus: float) -> Profiles:
        """As if the numeric column `name` had held its values `times` this, `plus` that."""
        chosen = np.array([each == name for each in self.bins.columns.numeric], dtype=bool)[:, None]
        edges = np.where(chosen, self.bins.edges * times + plus, self.bins.edges)
        return replace(self, bins=replace(self.bins, edges=edges))

    def intercept(self, target: Target) -> Array:
        """The scores that no column informs."""
        return target.unlink(self.sizes @ self.targets / self.sizes.sum())

    def lost(self, names: Collection[str]) -> float:
        """The share of the importance that is gone where only these columns are left."""
        return float(np.delete(self.importance, self.bins.only(names)[1]).sum())

    def synthetic_rows(self, count: int) -> tuple[Examples, Array]:
        """About `count` rows, and each one's group. Their weights add up to the real rows."""
        random = np.random.default_rng(0)
        copies = np.maximum(np.round(self.sizes * count / self.sizes.sum()), 2).astype(int)
        group = np.repeat(np.arange(len(copies)), copies)
        shape = len(group), self.centres.shape[1]
        correlation = self.correlation.astype(np.float64)
        np.fill_diagonal(correlation, 1)
        variances, axes = np.linalg.eigh(correlation)
        root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
        centres, spreads, gaps = (
            x.astype(np.float32)[group] for x in (self.centres, self.spreads, self.gaps)
        )
        # Rounding at random keeps a group's mean, even on a column with two values.
        values = centres + spreads * (random.normal(size=shape) @ root) + random.random(shape)
        codes = np.clip(np.floor(values), 0, self.bins.highest).astype(np.int16)
        codes[random.random(shape) < gaps] = MISSING
        start = len(self.bins.edges)
        for categories in self.bins.columns.categories.values():
            span = slice(start, start := start + len(categories))
            reached = np.cumsum(centres[:, span], axis=1)
            drawn = (random.random((len(group), 1)) * reached[:, -1:] > reached).sum(axis=1)
            absent = codes[:, span.start, None] == MISSING
            codes[:, span] = np.where(absent, MISSING, drawn[:, None] == np.arange(len(categories)))
        return Examples(codes, self.targets[group], (self.sizes / copies)[group]), group

    def to_record(self) -> Record:
        return {
            "bins": self.bins.to_record(),
            "sizes": self.sizes,
            "goals": self.targets,
            "centres": self.centres,
            "spreads": self.spreads,
            "gaps": self.gaps,
            "correlation": self.correlation,
            "importance": self.importance,
            "bin_shares": self.bin_shares,
        }

    @classmethod
    def from_record(cls, record: Record) -> Profiles:
        parts = (
            "sizes",
            "goals",
            "centres",
            "spreads",
            "gaps",
            "correlation",
            "importance",
            "bin_shares",
        )
        return cls(Bins.from_record(record["bins"]), *(record[part] for part in parts))


def _groups(
    filled: Array, missing: Array, numeric: int, importance: Array, targets: Array, strata: Array
) -> list[Array]:
    """Rows are alike mainly if they agree on the columns that tell the target."""
    points = filled - filled.mean(axis=0)
    points[:, :numeric] /= points[:, :numeric].std(axis=0) + 1e-9
    points[:, numeric:] *= 1.5
    emphasis = ((importance / (importance.mean() + 1e-12) + 0.1) ** 0.25).astype(np.float32)
    gappy = np.flatnonzero(missing[:, :numeric].any(axis=0))
    points = np.hstack(
        [points * emphasis, (missing - missing.mean(axis=0))[:, gappy] * 2 * emphasis[gappy]],
        dtype=np.float32,
    )
    if points.shape[1] > _AXES:
        points = points @ principal_axes(points[:: max(1, len(points) // 2000)], _AXES)[1].astype(
            np.float32
        )
    # Targets that vary within a stratum, as a model's probabilities do, keep rows apart too.
    points = np.hstack(
        [
            points,
            (targets - targets.mean(axis=0))
            / (targets.std(axis=0).max() + 1e-9)
            * points.std(axis=0).max()
            * 2,
        ],
        dtype=np.float32,
    )
    points = np.ascontiguousarray(points)
    most = min(_MOST_GROUPS, _MOST_CELLS // filled.shape[1])
    least = max(SUPPORT, int(np.ceil(len(points) / most / 1.4)))
    waiting = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    groups: list[Array] = []
    while waiting:
        halves = halve(waiting.pop(), points, least)
        (waiting if len(halves) > 1 else groups).extend(halves)
    return groups


def _importance(codes: Array, targets: Array) -> Array:
    rows = np.random.default_rng(0).permutation(len(codes))[:3000]
    return column_importance(
        Examples(codes[rows], targets[rows], np.ones(len(rows))), Shape(12, 10, 0.5), 12
    )
