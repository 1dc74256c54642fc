"""One-hot encoding, a few columns at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from reform.errors import listing
from reform.linalg.matrix import Array
from reform.tables.columns import Columns
from reform.tables.table import Table, find


@dataclass(frozen=True)
class Text:
    """A text column: each row's category or -1, and the `span` of its indicators."""

    codes: Array
    span: slice

    @property
    def patterns(self) -> Array:
        """The indicators of each category, and last those of a missing one."""
        count = self.span.stop - self.span.start
        return np.vstack([np.eye(count), np.full(count, np.nan)])


@dataclass(frozen=True)
class WithIndicators:
    """Makes indicators only when sliced by columns: all at once, they would dwarf the table."""

    numbers: Array
    texts: list[Text]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.texts[-1].span.stop

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, key: tuple[slice, slice]) -> Array:
        start, stop, _ = key[1].indices(self.shape[1])
        parts = [self.numbers.T[start:stop]]
        for text in self.texts:
            if start < text.span.stop and text.span.start < stop:
                wanted = slice(max(start - text.span.start, 0), stop - text.span.start)
                parts.append(text.patterns.T[wanted].take(text.codes, axis=1))
        return np.vstack(parts).T[key[0]]


def encode(table: Table, columns: Columns) -> Any:
    """Numbers, then indicators, with NaN for what is missing or unseen."""
    present = set(table.names)
    if absent := [name for name in columns.names if name not in present]:
        raise ValueError(f"These rows lack columns that the model uses: {listing(absent)}.")
    numeric = set(table.numeric)
    wrong = [name for name in columns.numeric if name not in numeric]
    if wrong := wrong + [name for name in columns.categories if name not in table.text]:
        raise ValueError(f"Column {listing(wrong)} has another type in the model. Convert it.")
    numbers = table.select(columns.numeric)
    if not columns.categories:
        return numbers
    texts, end = [], len(columns.numeric)
    for name, kept in columns.categories.items():
        values = table.text[name]
        codes = np.append(find(values.categories.tolist(), kept), -1).astype(np.int16)[values.codes]
        texts.append(Text(codes, slice(end, end := end + len(kept))))
    return WithIndicators(numbers.toarray() if sparse.issparse(numbers) else numbers, texts)
