"""Match LightGBM's lists of categories to columns. It stores the lists in order, without names."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from reform.errors import listing
from reform.linalg.matrix import Array
from reform.tables.spelling import counterparts, spelling, tidy

_MAX_VALUES = 1000


@dataclass(frozen=True)
class CategoryLists:
    """Each of the `lists` belongs to one of the `columns`, and both are in training order.

    A column's training codes were below its entry of `code_counts`, which is 0 if it is unused.
    A column that `is_categorical` may have had no list, and a numeric one may have had an ordered
    list.
    """

    lists: list[list[Any]]
    columns: list[str]
    code_counts: list[int]
    is_categorical: list[bool]

    @classmethod
    def create(
        cls, lists: list[list[Any]], code_counts: Mapping[str, int], categorical: Collection[str]
    ) -> CategoryLists:
        """From the `code_counts` of every column whose training values can have been codes."""
        lengths = list(map(len, lists))
        columns = [name for name, count in code_counts.items() if count <= max(lengths, default=-1)]
        counts = [code_counts[name] for name in columns if name in categorical]
        if len(counts) == len(lists) and np.less_equal(counts, lengths).all():
            # The categorical columns can own every list, so a numeric one needs an exact fit.
            columns = [n for n in columns if n in categorical or code_counts[n] in (0, *lengths)]
        counts = [code_counts[name] for name in columns]
        return cls(lists, columns, counts, [name in categorical for name in columns])

    @property
    def is_ambiguous(self) -> bool:
        return len(self.columns) > len(self.lists)

    def normalize(self) -> CategoryLists:
        return replace(self, lists=[list(map(tidy, known)) for known in self.lists])

    def match_columns(self, values: Mapping[str, Collection[Any]]) -> dict[str, list[Any]]:
        """Each list under its column, given the distinct `values` of any of the columns.

        A list scores the share of a column's values that it has, less the share that are valid
        codes. What the model records only breaks ties.
        """
        if not self.lists:
            return {}
        spare_codes = np.subtract.outer(list(map(len, self.lists)), self.code_counts)
        priors = 2 * np.array(self.is_categorical) + (spare_codes == 0)
        scores = np.where(spare_codes < 0, -np.inf, priors)
        changes_codes = np.zeros(scores.shape, bool)
        for j, column in enumerate(self.columns):
            sample = list(islice(values.get(column, ()), _MAX_VALUES))
            code_count = len(counterparts(sample, range(self.code_counts[j])))
            for i, known in enumerate(self.lists if sample else []):
                matches = counterparts(sample, known)
                scores[i, j] += round(1e9 * (len(matches) - code_count) / len(sample))
                is_identity = all(spelling(value) == str(k) for k, value in enumerate(known))
                changes_codes[i, j] = bool(matches) and not is_identity
        first, last = _align(scores), len(self.columns) - 1 - _align(scores[::-1, ::-1])[::-1]
        if np.isinf(scores[np.arange(len(first)), first]).any():
            raise ValueError("The model's lists of categories do not fit its columns.")
        options = [
            {self.columns[j]: self.lists[i] for i, j in enumerate(owners) if changes_codes[i, j]}
            for owners in (first, last)
        ]
        if tied := [n for n in options[0] | options[1] if options[0].get(n) != options[1].get(n)]:
            raise ValueError(
                f"The model does not record which of {listing(tied)} had ordered categories, and "
                "their values fit either way. Use FormerModel.from_data(X_old, y), with y as the "
                "model predicts it."
            )
        return {self.columns[j]: known for j, known in zip(first, self.lists, strict=True)}


def _align(scores: Array) -> Array:
    """The increasing column indices, one for each row, with the highest total score."""
    totals = scores.copy()
    for i in range(1, len(totals)):
        totals[i] += np.append(-np.inf, np.maximum.accumulate(totals[i - 1])[:-1])
    indices = [totals.shape[1]]
    for row in totals[::-1]:
        indices.append(int(row[: indices[-1]].argmax()))
    return np.array(indices[:0:-1])
