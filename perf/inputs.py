"""Generated tables of any size. No default was tuned on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from reform.linalg.matrix import Array


@dataclass(frozen=True)
class Size:
    """Each task has `rows` by `columns`, of which 2 in 11 are shared, as in the protocol."""

    name: str
    rows: int
    columns: int
    sparse: bool = False
    classes: int = 10
    labels: int = 0
    formers: int = 1
    number: bool = False
    categories: int = 0

    def __str__(self) -> str:
        return f"{self.name}: {self.rows:,} × {self.columns:,}{' sparse' * self.sparse}"


@dataclass(frozen=True)
class Tasks:
    """The former columns are `[lost | shared]`, and the current ones `[shared | own]`."""

    old: Any
    old_y: Array
    old_names: list[str]
    new: Any
    new_y: Array
    new_names: list[str]
    shared: int
    labelled: Array

    @property
    def few_labels(self) -> Array:
        labels = np.full(len(self.new_y), np.nan)
        labels[self.labelled] = self.new_y[self.labelled]
        return labels


def tasks(size: Size, seed: int = 0) -> Tasks:
    """Classes differ in 20 hidden factors, which every column mixes with its own noise."""
    random = np.random.default_rng(seed)
    shared = max(2 * size.columns // 11, 2)
    total = 2 * size.columns - shared
    centres = 0.7 * random.normal(size=(size.classes, 20))
    loadings = (random.normal(size=(20, total)) / np.sqrt(20)).astype(np.float32)
    names = [f"c{j}" for j in range(total)]

    def table(columns: slice) -> tuple[Any, Array, list[str]]:
        y = np.arange(size.rows) % size.classes
        parts = []
        for labels in np.array_split(y, 1 + size.rows * size.columns // 10**7):
            hidden = (centres[labels] + random.normal(size=(len(labels), 20))).astype(np.float32)
            X = hidden @ loadings[:, columns]
            X += random.standard_normal(X.shape, np.float32)
            # About 3% of the cells stay, so that five rows or more support every column.
            parts.append(sparse.csr_array(np.maximum(X - 3, 0)) if size.sparse else X)
        X = sparse.vstack(parts, format="csr") if size.sparse else np.vstack(parts)
        return X.astype(np.float64), y, names[columns]

    old, new = table(slice(size.columns)), table(slice(-size.columns, None))
    return Tasks(*old, *new, shared, np.arange(2 * size.classes))
