"""What a fitted estimator remembers of its rows, and which rows of a table it has labels for."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from reform.current.problem import Problem
from reform.linalg.matrix import Array
from reform.tables.spelling import spelling
from reform.tables.table import Table


@dataclass(frozen=True, eq=False)
class Training:
    """The whole `table` of a fit, and its `labelled` rows. It is never saved or pickled.

    The `problem` may hold only a sample of a large table.
    """

    problem: Problem
    table: Table
    labelled: Array

    def unlabelled_in(self, table: Table, wanted: int) -> Array:
        """The positions of the rows that had no label, in the fitted table or in any other.

        Rows are known by their values. Where those leave it open whether a row is a labelled one
        or its unlabelled twin, it is left out, unless it is needed to reach the number `wanted`.
        """
        every, labelled = np.arange(len(table)), self.labelled
        if not len(labelled):
            return every
        if labelled.max() < len(table) and np.array_equal(
            *_hashes(table.take(labelled), self.table.take(labelled))
        ):
            return np.delete(every, labelled)
        now, before = map(pd.Series, _hashes(table, self.table))
        known = now.map(before[labelled].value_counts()).fillna(0).to_numpy()
        if (known == 0).sum() >= wanted:
            return every[known == 0]
        # Of equal rows, as many are unlabelled as were, and so are any that the fit did not have.
        copies = now.map(before.value_counts()).fillna(0).to_numpy()
        place = now.groupby(now).cumcount().to_numpy()
        return every[(place < copies - known) | (place >= copies)]


def _hashes(first: Table, second: Table) -> tuple[Array, Array]:
    """Of each table's rows, over the columns that both have."""
    numeric = sorted(set(first.numeric).intersection(second.numeric))
    text = sorted(first.text.keys() & second.text.keys())
    is_sparse = sparse.issparse(first.numbers) or sparse.issparse(second.numbers)

    def hashes(table: Table) -> Array:
        numbers = table.select(numeric).astype(np.float32)
        if is_sparse:
            mixing = np.random.default_rng(0).random((len(numeric), 1))
            numbers = sparse.csr_array(numbers).sorted_indices() @ mixing
        # Zero has two bit patterns, and NaN many.
        cells = pd.DataFrame(np.where(np.isnan(numbers), np.inf, numbers + 0))
        for name in text:
            values = table.text[name]
            spelt = np.array([*map(spelling, values.categories), ""], dtype=object)
            cells[name] = pd.util.hash_array(spelt)[values.codes]
        return pd.util.hash_pandas_object(cells, index=False).to_numpy()

    return hashes(first), hashes(second)
