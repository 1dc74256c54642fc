"""One shape for every input: data frames, arrays and sparse matrices."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reform.linalg.matrix import Array, take_rows

MAX_COLUMNS = 200_000
MAX_DENSE_CELLS = 100_000_000


@dataclass(frozen=True)
class Table:
    """Named columns, sorted by kind.

    `numbers` has one column for each name in `numeric`, with NaN for a missing value. `others`
    says why each remaining column is of no use. `named` is false where the names are only
    positions. `formats` are those of numbers that came as text, and the user chose the roles of
    the columns in `cast`.
    """

    names: list[str]
    numeric: list[str]
    numbers: Any
    text: dict[str, pd.Categorical]
    others: dict[str, str]
    named: bool = True
    formats: dict[str, str] = field(default_factory=dict)
    cast: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return self.numbers.shape[0]

    def take(self, rows: Array | slice) -> Table:
        text = {name: values[rows] for name, values in self.text.items()}
        return replace(self, numbers=take_rows(self.numbers, rows), text=text)

    def select(self, names: list[str]) -> Any:
        """These numeric columns, without a copy where they are all there is."""
        return self.numbers if names == self.numeric else self.numbers[:, find(names, self.numeric)]

    def clip_infinities(self) -> Table:
        """With each infinity replaced by its column's finite extreme, or by NaN if it has none."""
        is_sparse = sparse.issparse(self.numbers)
        if not np.isinf(self.numbers.data if is_sparse else self.numbers).any():
            return self
        numbers = sparse.csc_array(self.numbers, copy=True) if is_sparse else self.numbers.copy()
        for column in np.split(numbers.data, numbers.indptr[1:-1]) if is_sparse else numbers.T:
            finite = column[np.isfinite(column)]
            finite = np.append(finite, 0) if len(column) < len(self) else finite
            column[:] = column.clip(finite.min(), finite.max()) if len(finite) else np.nan
        return replace(self, numbers=sparse.csr_array(numbers) if is_sparse else numbers)

    def filled_rows(self) -> dict[str, int]:
        """How many rows have a value, in each column that is of use."""
        if sparse.issparse(self.numbers):
            stored = sparse.coo_array(self.numbers)
            gaps = np.bincount(stored.col[np.isnan(stored.data)], minlength=len(self.numeric))
        else:
            gaps = np.isnan(self.numbers).sum(axis=0)
        filled = dict(zip(self.numeric, (len(self) - gaps).tolist(), strict=True))
        return filled | {name: int((v.codes >= 0).sum()) for name, v in self.text.items()}


def find(names: Sequence[Any], among: Sequence[Any]) -> Array:
    """Each name's position, or -1."""
    positions = {name: position for position, name in enumerate(among)}
    return np.array([positions.get(name, -1) for name in names], dtype=np.intp)


def check_size(rows: int, columns: int) -> None:
    """Refuse a dense table past the limits."""
    if columns > MAX_COLUMNS:
        raise ValueError(
            f"{columns:,} columns are over the limit of {MAX_COLUMNS:,}. Drop the rarest first."
        )
    if rows * columns > MAX_DENSE_CELLS:
        raise ValueError(
            f"{rows:,} rows by {columns:,} columns are over the limit of {MAX_DENSE_CELLS:,} "
            "cells. Pass a sample of the rows, or a sparse matrix."
        )
