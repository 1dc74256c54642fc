"""Shapley values of a model's scores, against columns drawn independently from their distributions.

If columns interact only in pairs, a column's Shapley value is its main effect plus half of its
interactions. The main effects are partial dependences, which are worked out once. A row's
interactions show when one of its values is replaced by typical ones. What those two leave of the
score is spread over the columns that interact. All of this only scores rows, so it holds for any
source. A linear source needs none of it: its terms are its contributions.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from reform.adapted.sources import Blend, LinearSource, Source, columns_read
from reform.linalg.matrix import Array, blocks, dense, unit_rows
from reform.progress import progress
from reform.tables.categories import UNTICKED
from reform.tables.distributions import Distribution, Frequencies, Histogram
from reform.tables.preparation import Preparation
from reform.tables.table import Table, find

_ROWS_FOR_BASE = 1024
# Each row is scored again with so many typical values, in the columns that interact most.
_PROBES = 2
# The fewest and the most. Between these, their product with the number of columns is `_EFFORT`.
_PROBED_COLUMNS, _ROWS_FOR_EFFECTS, _EFFORT = (3, 8), (4, 64), 1000
# Main effects are also measured so many standard deviations beyond the typical values.
_BEYOND = np.array([0.5, 1.5, 4, 15, 100, 1e4])
_NORMAL_POINTS = 24


@dataclass(frozen=True, eq=False)
class Marginal:
    """A column's `points` in order, with a missing value last, and their `shares` of the rows.

    The points of a column with `categories` are positions among those.
    """

    points: Array
    shares: Array
    categories: list[str] | None = None

    def draw(self, count: int) -> Array:
        """Positions of `count` points at even quantiles."""
        return np.searchsorted(np.cumsum(self.shares), (np.arange(count) + 0.5) / count)

    def probes(self) -> tuple[Array, Array]:
        """A few values, and weights with which their mean stands for the mean over all."""
        common = np.argsort(-self.shares, kind="stable")[: _PROBES + 1]
        if self.categories is None and self.shares[common].sum() < 0.9:
            common, weights = np.unique(self.draw(_PROBES), return_counts=True)
        else:
            common = common[self.shares[common] > 0]
            weights = self.shares[common]
        return self.points[common], weights / weights.sum()

    def look_up(self, effects: Array, values: Array, outputs: Array) -> Array:
        """From `effects`, (points, outputs), each value's effect on its own output."""
        places = np.interp(values, self.points[:-1], np.arange(len(self.points) - 1))
        places = np.nan_to_num(places, nan=len(self.points) - 1)
        below = places.astype(int)
        low, high = effects[below, outputs], effects[np.ceil(places).astype(int), outputs]
        return low + (places - below) * (high - low)


class Explainer:
    """`score(source, table)` gives (rows, outputs), and takes a table that lacks unread columns.

    `names` are the columns that the `source` reads.
    """

    def __init__(
        self,
        source: Source,
        outputs: int,
        preparation: Preparation,
        distributions: Mapping[str, Distribution],
        score: Callable[[Source, Table], Array],
    ) -> None:
        self._preparation, self._score, self._outputs = preparation, score, outputs
        whole = Blend([source], np.ones(1), np.zeros(outputs)).flat()
        linear = np.array([isinstance(each, LinearSource) for each in whole.sources], dtype=bool)
        self._linear = [
            replace(each, weights=weight * each.weights)
            for weight, each in zip(whole.weights, whole.sources, strict=True)
            if isinstance(each, LinearSource)
        ]
        self._rest = replace(whole, weights=whole.weights * ~linear).flat()
        read, curved = (columns_read(each, preparation) for each in (whole, self._rest))
        # In the order of their names, so that the order of a table's columns changes nothing.
        self.names = sorted(read)
        self._marginals = {
            name: _marginal(name, preparation, distributions.get(name)) for name in sorted(curved)
        }

    def explain(self, table: Table, mixing: Array, outputs: Array) -> tuple[Array, Array]:
        """The base value of each row, and its columns' contributions, (rows, names).

        A row's score is column `outputs[row]` of `scores @ mixing`.
        """
        parts = np.zeros((len(table), len(self.names)))
        places = find(list(self._marginals), self.names)
        width = self._preparation.means.shape[1]
        for rows in blocks(len(table), width, 2**21) if self._linear else []:
            parts[rows] = self._linear_terms(table.take(rows), mixing, outputs[rows])
        width = max(len(places), 8 * self._outputs, 256)
        for rows in progress(blocks(len(table), width, 2**21), "Explaining", "block"):
            if self._marginals:
                parts[rows, places] += self._shapley(table.take(rows), mixing, outputs[rows])
        return (self._base @ mixing)[outputs], parts

    def _linear_terms(self, table: Table, mixing: Array, outputs: Array) -> Array:
        """Prepared columns have a mean of 0, so these add nothing to the base value."""
        Z, sources = dense(self._preparation.transform(table)), self._preparation.columns.sources
        terms = sum(
            (unit_rows(Z.copy()) if each.unit else Z) * (each.weights @ mixing).T[outputs]
            for each in self._linear
        )
        owners = find(sources, self.names)
        encoded = np.flatnonzero(owners >= 0)
        shape = len(sources), len(self.names)
        return terms @ sparse.csr_array((np.ones(len(encoded)), (encoded, owners[encoded])), shape)

    def _shapley(self, table: Table, mixing: Array, outputs: Array) -> Array:
        values, marginals = self._values_of(table), list(self._marginals.values())
        effects, strengths = self._main_effects
        own_mixing = mixing.T[outputs]

        def scores(values: Array) -> Array:
            return np.einsum("ij,ij->i", self._scores(values), own_mixing)

        def main_effect(j: int, values: Array) -> Array:
            return marginals[j].look_up(effects[j] @ mixing, values, outputs)

        whole = scores(values)
        main = np.column_stack([main_effect(j, column) for j, column in enumerate(values.T)])
        interactions, doubts = np.zeros(main.shape), np.tile(strengths**2, (len(main), 1))
        for j in np.argsort(-strengths, kind="stable")[: self._afforded(_PROBED_COLUMNS)]:
            probed = values.copy(order="F")
            for value, weight in zip(*marginals[j].probes(), strict=True):
                probed[:, j] = value
                change = whole - scores(probed)
                interactions[:, j] += weight * (change - main[:, j] + main_effect(j, probed[:, j]))
            doubts[:, j] = (interactions[:, j] ** 2 + doubts[:, j]) / 2
        parts = main + interactions / 2
        # Where nothing interacts, only the error of interpolation is left.
        doubts += 1e-4 * (main**2 + [each.var() for each in effects]) + 1e-30
        left = whole - own_mixing @ self._base - parts.sum(axis=1)
        return parts + doubts * (left / doubts.sum(axis=1))[:, None]

    def _afforded(self, limits: tuple[int, int]) -> int:
        return int(np.clip(_EFFORT // len(self._marginals), *limits))

    def _draw(self, count: int) -> Array:
        """A Latin hypercube, (rows, columns)."""
        random, marginals = np.random.default_rng(0), self._marginals.values()
        columns = [each.points[random.permutation(each.draw(count))] for each in marginals]
        return np.reshape(columns, (len(columns), count)).T

    @cached_property
    def _base(self) -> Array:
        return self._scores(self._draw(_ROWS_FOR_BASE if self._marginals else 1)).mean(axis=0)

    @cached_property
    def _main_effects(self) -> tuple[list[Array], Array]:
        """For each column, its effects, (points, outputs), and the size of its interactions."""
        drawn, marginals = self._draw(self._afforded(_ROWS_FOR_EFFECTS)), self._marginals.values()
        sizes = [len(each.points) for each in marginals]
        points = np.concatenate([each.points for each in marginals])
        columns = np.repeat(np.arange(len(sizes)), sizes)
        # The scores of the drawn rows, with each point in turn in its column.
        grids = np.empty((len(points), len(drawn), self._outputs))
        for part in progress(blocks(len(points), drawn.size), "Explaining", "block"):
            values = np.tile(drawn, (len(points[part]), 1, 1))
            values[np.arange(len(values)), :, columns[part]] = points[part, None]
            grids[part] = self._scores(np.concatenate(values)).reshape(grids[part].shape)
        effects, strengths = [], []
        for marginal, grid in zip(marginals, np.split(grids, np.cumsum(sizes)[:-1]), strict=True):
            grid -= np.tensordot(marginal.shares, grid, 1)
            if self._outputs > 1:
                grid -= grid.mean(axis=2, keepdims=True)
            effects.append(grid.mean(axis=1))
            strengths.append(np.sqrt(marginal.shares @ grid.var(axis=1).mean(axis=1)))
        return effects, np.array(strengths)

    def _values_of(self, table: Table) -> Array:
        """Shape (rows, columns with a marginal). An unknown category is missing."""
        values = np.empty((len(table), len(self._marginals)), order="F")
        numeric = [name for name, each in self._marginals.items() if each.categories is None]
        numbers = table.select(numeric)
        places = find(numeric, list(self._marginals))
        values[:, places] = numbers.toarray() if sparse.issparse(numbers) else numbers
        for j, (name, each) in enumerate(self._marginals.items()):
            if each.categories is not None:
                found = find(table.text[name].categories.tolist(), each.categories)
                values[:, j] = each.points[np.append(found, -1)[table.text[name].codes]]
        return values

    def _scores(self, values: Array) -> Array:
        names, text = list(self._marginals), {}
        for name, dtype in self._dtypes.items():
            codes = np.nan_to_num(values[:, names.index(name)], nan=-1).astype(int)
            text[name] = pd.Categorical.from_codes(codes, dtype=dtype, validate=False)
        numeric = [name for name in names if name not in text]
        numbers = np.asfortranarray(values).T[find(numeric, names)].T
        return self._score(self._rest, Table(names, numeric, numbers, text, {}))

    @cached_property
    def _dtypes(self) -> dict[str, pd.CategoricalDtype]:
        return {
            name: pd.CategoricalDtype(pd.Index(each.categories, dtype="str"))
            for name, each in self._marginals.items()
            if each.categories is not None
        }


def _marginal(name: str, preparation: Preparation, distribution: Distribution | None) -> Marginal:
    """Without a `distribution`, numbers are taken to be normal, and no value to be missing."""
    gaps = distribution.gaps if distribution else 0
    if (categories := preparation.columns.known_categories.get(name)) is not None:
        points = np.arange(len(categories))
        if isinstance(distribution, Frequencies):
            counts = distribution.counts.astype(float)
            if UNTICKED in categories:
                counts[categories.index(UNTICKED)] = gaps
            gaps = max(distribution.rows - counts.sum(), 0)
        else:
            encoded = (f"{name}={category}" for category in categories)
            counts = np.array([preparation.moments.get(each, (0,))[0] for each in encoded])
    else:
        mean, spread = preparation.moments[name]
        if isinstance(distribution, Histogram) and len(distribution.values):
            points, counts = distribution.values, distribution.counts
        else:
            points = mean + spread * ndtri((np.arange(_NORMAL_POINTS) + 0.5) / _NORMAL_POINTS)
            counts = np.ones(_NORMAL_POINTS)
        beyond = _BEYOND * (spread or abs(mean) or 1)
        points = np.concatenate([points[0] - beyond[::-1], points, points[-1] + beyond])
        counts = np.pad(counts, len(beyond))
    shares = np.append(counts, gaps if counts.any() else 1)
    return Marginal(np.append(points, np.nan), shares / shares.sum(), categories)
