"""Columns as small whole numbers, for trees. No edge of a bin is a row's value."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from reform.linalg.matrix import Array
from reform.storage.schema import Record
from reform.tables.columns import Columns
from reform.tables.encoding import encode
from reform.tables.guard import SUPPORT, pooled
from reform.tables.table import Table, find

MISSING = -1
_MOST_BINS, _MOST_ROWS = 128, 10_000


@dataclass(frozen=True, eq=False)
class Bins:
    """A code for each encoded column: a number's bin, or an indicator's 0 or 1.

    `edges` is (numeric columns, most edges), padded with infinity. A missing value's code is its
    column's `gap_codes`: `MISSING` where gaps were common, and otherwise the usual code.
    """

    columns: Columns
    edges: Array
    gap_codes: Array

    @classmethod
    def fit(cls, table: Table, columns: Columns) -> Bins:
        values = raw_values(table, columns)
        gaps, count = np.isnan(values).sum(axis=0), len(columns.numeric)
        # In order, which makes pooling quick. Gaps come last.
        ordered = np.sort(values[:: max(1, len(values) // _MOST_ROWS)], axis=0)
        found = [edges_of_pooled(pooled(column), _MOST_BINS) for column in ordered[:, :count].T]
        edges = np.full((count, max(map(len, found), default=0)), np.inf)
        for row, cuts in zip(edges, found, strict=True):
            row[: len(cuts)] = cuts
        middle = ordered[len(ordered) // 2 :][:1]
        usual = cls(columns, edges, np.full(len(gaps), MISSING))._codes(middle)[0]
        return cls(columns, edges, np.where(gaps < SUPPORT, usual, MISSING))

    @property
    def highest(self) -> Array:
        """Each encoded column's largest code."""
        indicators = len(self.gap_codes) - len(self.edges)
        return np.append(np.isfinite(self.edges).sum(axis=1), np.ones(indicators, dtype=int))

    @property
    def varied(self) -> set[str]:
        """The columns that have more than one code."""
        cut = np.array(self.columns.numeric)[np.isfinite(self.edges).any(axis=1)].tolist()
        return {*cut, *(name for name, kept in self.columns.categories.items() if len(kept) > 1)}

    def codes(self, table: Table) -> Array:
        """Shape (rows, encoded columns)."""
        return self._codes(raw_values(table, self.columns))

    def only(self, names: Collection[str]) -> tuple[Bins, Array]:
        """The bins of some columns, and the positions of those among the encoded ones."""
        columns = self.columns.only(names)
        kept = find(columns.encoded, self.columns.encoded)
        return Bins(columns, self.edges[kept[: len(columns.numeric)]], self.gap_codes[kept]), kept

    def to_record(self) -> Record:
        arrays = {"edges": self.edges, "gap_codes": self.gap_codes}
        return {"columns": self.columns.to_record()} | arrays

    @classmethod
    def from_record(cls, record: Record) -> Bins:
        return cls(Columns(**record["columns"]), record["edges"], record["gap_codes"])

    def _codes(self, values: Array) -> Array:
        from reform.tables.kernels import look_up

        codes = np.empty(values.shape, np.int16)
        by_column = np.ascontiguousarray(values.T, np.float64)
        look_up(by_column, self._searched_edges, self.gap_codes.astype(np.int16), codes)
        return codes

    @cached_property
    def _searched_edges(self) -> Array:
        """To a power of two, with one infinity at least."""
        more = 2 ** self.edges.shape[1].bit_length() - self.edges.shape[1]
        return np.hstack([self.edges, np.full((len(self.edges), more), np.inf)])


def raw_values(table: Table, columns: Columns) -> Array:
    values = encode(table, columns)
    return np.asfortranarray(values.toarray() if sparse.issparse(values) else values[:, :])


def edges_of_pooled(column: Array, bins: int) -> Array:
    """Halfway between values that the guard has pooled, at about even quantiles."""
    levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    halfway = levels[:-1] + np.diff(levels) * 0.4913  # Off centre, where whole numbers are not.
    if len(levels) <= bins:
        return halfway
    # A very frequent value counts as one bin, which leaves the others their share of the edges.
    reached = np.cumsum(np.minimum(counts, counts.sum() / bins))[:-1]
    return halfway[np.unique(np.searchsorted(reached, np.linspace(0, reached[-1], bins)[1:]))]
