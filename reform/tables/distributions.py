"""How each column's values are distributed, in numbers that a model file may hold."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reform.linalg.matrix import Array, take_rows
from reform.storage.schema import Record
from reform.tables.bins import edges_of_pooled
from reform.tables.categories import UNTICKED
from reform.tables.columns import Columns
from reform.tables.guard import SUPPORT, pooled
from reform.tables.table import Table, find

_MOST_BINS, _MOST_ROWS, _MOST_COLUMNS = 32, 2000, 2000


@dataclass(frozen=True, eq=False)
class Histogram:
    """Of so many `rows`, `gaps` had no number, and `counts` lay between the `edges`.

    `values` has a typical value for each bin. At most `outside` rows lay past each of `limits`.
    """

    rows: int
    gaps: int
    counts: Array
    edges: Array
    values: Array
    limits: Array
    outside: Array

    @classmethod
    def of(cls, column: Array) -> Histogram:
        """Edges and values come from the guard's pools, and no count is under `SUPPORT` rows."""
        ordered = np.sort(column[~np.isnan(column)])
        gaps = int(_hidden(len(column) - len(ordered)))
        if len(ordered) < SUPPORT:
            none, outside = np.empty(0), np.full(2, SUPPORT)
            return cls(len(column), len(column), np.empty(0, int), none, none, np.zeros(2), outside)
        pools = pooled(ordered)
        edges, ends = [], [0]
        found = edges_of_pooled(pools, _MOST_BINS)
        for edge, end in zip(found, np.searchsorted(ordered, found, "right").tolist(), strict=True):
            if ends[-1] + SUPPORT <= end <= len(ordered) - SUPPORT:
                edges.append(edge)
                ends.append(end)
        counts = np.diff([*ends, len(ordered)])
        values = pools[ends + counts // 2]
        # Half a step past the outermost values, which shows when 0 and 1 become 0 and 100.
        steps = np.diff(values)[[0, -1]] if edges else np.full(2, abs(values[0]) or 1)
        limits = values[[0, -1]] + steps * [-0.5, 0.5]
        below, within = np.searchsorted(ordered, limits, "right")
        outside = np.maximum([below, len(ordered) - within], SUPPORT)
        return cls(len(column), gaps, counts, np.array(edges), values, limits, outside)


@dataclass(frozen=True, eq=False)
class Frequencies:
    """Of so many `rows`, `gaps` had no category, and `counts` had each of the known ones.

    `rare` rows had a category that would be unknown without that row. Their share estimates how
    many later rows will have an unknown one (Good, 1953).
    """

    rows: int
    gaps: int
    counts: Array
    rare: int

    @classmethod
    def of(cls, column: pd.Categorical, known: list[str]) -> Frequencies:
        gaps, counts, unknown = count_categories(column, known)
        rare = unknown.sum() + counts[counts <= SUPPORT].sum()
        return cls(len(column), int(_hidden(gaps)), _hidden(counts), int(_hidden(rare)))


type Distribution = Histogram | Frequencies


class Distributions(Mapping[str, Distribution]):
    """Those of a table's columns. Of thousands of numeric columns, only the fullest are described.

    The histograms are made when first read, since that can take as long as a fit. Until then this
    holds a sample of the rows. No copy or pickle does, since that is a plain dict.
    """

    def __init__(self, table: Table, columns: Columns) -> None:
        self._found: dict[str, Distribution] = {
            name: Frequencies.of(table.text[name], known)
            for name, known in columns.known_categories.items()
        }
        rows = np.sort(np.random.default_rng(0).permutation(len(table))[:_MOST_ROWS])
        self._sample: tuple[list[str], Any] | None = (
            columns.numeric,
            take_rows(table.select(columns.numeric), rows),
        )

    def __getitem__(self, name: str) -> Distribution:
        return self._all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self._all(),)

    def _all(self) -> dict[str, Distribution]:
        if sample := self._sample:
            names, numbers = sample
            kept = np.sort(np.argsort(-(numbers != 0).sum(axis=0), kind="stable")[:_MOST_COLUMNS])
            numbers = numbers[:, kept].toarray() if sparse.issparse(numbers) else numbers[:, kept]
            self._found |= {names[j]: Histogram.of(numbers[:, i]) for i, j in enumerate(kept)}
            self._sample = None
        return self._found


def count_categories(column: pd.Categorical, known: list[str]) -> tuple[int, Array, pd.Series]:
    """The number of gaps, of rows in each `known` category, and of rows in each other one."""
    tally = np.bincount(column.codes + np.intp(1), minlength=len(column.categories) + 1)
    names = column.categories.tolist()
    # In a column of ticks, an empty cell was read as a category.
    unticked = np.array([name == UNTICKED for name in names], dtype=bool)
    gaps, tally = tally[0] + tally[1:][unticked].sum(), tally[1:] * ~unticked
    others = (find(names, known) < 0) & (tally > 0)
    unknown = pd.Series(tally[others], column.categories[others])
    return int(gaps), np.append(tally, 0)[find(known, names)], unknown


def to_record(distributions: Mapping[str, Distribution]) -> Record:
    """All columns share a few arrays, since a file of thousands of arrays is slow to open."""
    histograms = {n: each for n, each in distributions.items() if isinstance(each, Histogram)}
    frequencies = {n: each for n, each in distributions.items() if isinstance(each, Frequencies)}

    def joined(parts: Mapping[str, Distribution], field: str, dtype: type) -> Array:
        return np.hstack([np.empty(0, dtype), *(getattr(each, field) for each in parts.values())])

    every: dict[str, Distribution] = {**histograms, **frequencies}
    return {
        "columns": list(every),
        "sizes": np.array([len(each.counts) for each in every.values()], int),
        **{field: joined(every, field, int) for field in ("rows", "gaps", "counts")},
        **{field: joined(histograms, field, float) for field in ("edges", "values")},
        "limits": joined(histograms, "limits", float).reshape(-1, 2),
        "outside": joined(histograms, "outside", int).reshape(-1, 2),
        "rare": joined(frequencies, "rare", int),
    }


def from_record(record: Record) -> dict[str, Distribution]:
    sizes, numeric = record["sizes"], len(record["columns"]) - len(record["rare"])
    counts, values = (np.split(record[field], np.cumsum(sizes)) for field in ("counts", "values"))
    edges = np.split(record["edges"], np.cumsum(np.maximum(sizes - 1, 0)))
    limits, outside = record["limits"], record["outside"]
    rows, gaps, rare = (record[field].tolist() for field in ("rows", "gaps", "rare"))
    return {
        name: Histogram(rows[j], gaps[j], counts[j], edges[j], values[j], limits[j], outside[j])
        if j < numeric
        else Frequencies(rows[j], gaps[j], counts[j], rare[j - numeric])
        for j, name in enumerate(record["columns"])
    }


def _hidden(counts: Array | int) -> Array:
    """A count of under `SUPPORT` rows is raised to that."""
    return np.where(counts > 0, np.maximum(counts, SUPPORT), 0)
