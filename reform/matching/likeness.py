"""How far each former column is from each current one, in values and in correlations."""

from dataclasses import dataclass

import numpy as np

from reform.former.model import FormerModel
from reform.linalg.matrix import Array, Matrix, correlations
from reform.tables.bins import raw_values
from reform.tables.preparation import Preparation
from reform.tables.table import Table, find

_MOST_REFERENCES = 100


@dataclass(frozen=True)
class Sides:
    """A former model and a current table, with the `encoded` columns of each that are compared."""

    former: FormerModel
    table: Table
    preparation: Preparation
    Z: Matrix
    before: Array
    now: Array

    @property
    def noise(self) -> float:
        """The variance of a difference between the two tables' means of a standardised column."""
        return self.noise_of(len(self.table))

    def noise_of(self, rows: float) -> float:
        """The same for a column that has a value in so many current rows."""
        return 1 / max(rows, 1) + 1 / self.former.counts.sum()


def former_presence(former: FormerModel) -> dict[str, float]:
    """The share of the former rows that had a value. Old files show it only in their bins."""
    if former.presence is not None:
        return dict(zip(former.preparation.columns.names, former.presence.tolist(), strict=True))
    profiles = former.profiles
    gaps = profiles.sizes @ profiles.gaps.astype(float) / profiles.sizes.sum()
    return dict(zip(profiles.bins.columns.sources, (1 - gaps).tolist(), strict=True))


def value_misfits(sides: Sides) -> Array:
    """(before, now): squared differences of mean, gaps and distribution, in sampling errors.

    Each is about 1 for the same column in two samples, and the largest is returned.
    """
    old, new = sides.former.preparation, sides.preparation
    means = old.means[0, sides.before, None] - new.means[0, sides.now]
    spreads = np.maximum(old.scales[0, sides.before, None], new.scales[0, sides.now]) + 1e-30
    misfits = (means / spreads) ** 2 / sides.noise
    profiles, names = sides.former.profiles, [new.columns.encoded[j] for j in sides.now]
    binned = find([old.columns.encoded[j] for j in sides.before], profiles.bins.columns.numeric)
    rows, binned = np.flatnonzero(binned >= 0), binned[binned >= 0]
    edges, shares = profiles.bins.edges[binned], profiles.bin_shares[binned]
    presence = former_presence(sides.former)
    gaps = 1 - np.array([presence[profiles.bins.columns.numeric[j]] for j in binned])
    # A column's values are placed once among all columns' edges, which far outnumber them.
    levels, ranks = np.unique(edges.ravel(), return_inverse=True)
    numeric = new.columns.only(names).only(new.columns.numeric)
    for place, column in zip(
        find(numeric.numeric, names), raw_values(sides.table, numeric).T, strict=True
    ):
        seen = np.sort(column[~np.isnan(column)])
        present = len(seen) / len(column)
        reached = np.cumsum(np.bincount(np.searchsorted(levels, seen), minlength=len(levels)))
        apart = np.abs(reached[ranks].reshape(edges.shape) / max(len(seen), 1) - shares)
        # Kolmogorov and Smirnov's distance is near 0.87 sampling errors, and seldom twice that.
        distance = (
            np.max(apart, axis=1, initial=0, where=np.isfinite(edges)) ** 2 * present / sides.noise
        )
        missing = (1 - present - gaps) ** 2 / (max(present * (1 - present), 0.01) * sides.noise)
        misfits[rows, place] = np.maximum.reduce(
            [misfits[rows, place] * present, 3 * distance, missing]
        )
    return misfits


def relation_misfits(sides: Sides, references: list[tuple[int, int]]) -> tuple[Array, Array]:
    """How each pair's correlations with the `references`, which are known pairs, differ.

    Returns sums of squares in sampling errors, and how many terms each has. Both are (before, now).
    """
    former = sides.former
    moments = find([pair[0] for pair in references], former.shareable.tolist())
    pairs = np.array(references, dtype=np.intp).reshape(-1, 2)[moments >= 0][:_MOST_REFERENCES]
    moments, rows = (
        moments[moments >= 0][:_MOST_REFERENCES],
        find(sides.before.tolist(), former.shareable.tolist()),
    )
    every = former.class_model.correlation(np.append(rows, moments))
    lengths = np.sqrt(every.diagonal()) + 1e-9
    old = (every / np.outer(lengths, lengths))[: len(rows), len(rows) :]
    new = correlations(sides.Z, sides.now, pairs[:, 1])
    # A column's correlation with itself is no evidence.
    has_old = ((rows >= 0)[:, None] & (sides.before[:, None] != pairs[:, 0])).astype(float)
    has_new = (sides.now[:, None] != pairs[:, 1]).astype(float)
    # Fisher's transform gives every correlation about the same sampling error.
    old, new = np.arctanh(0.97 * old) * has_old, np.arctanh(0.97 * new) * has_new
    sums = old**2 @ has_new.T + has_old @ (new**2).T - 2 * old @ new.T
    return np.maximum(sums, 0) / sides.noise, has_old @ has_new.T
