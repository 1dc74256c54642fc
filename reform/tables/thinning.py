"""Sample a very large table down to the rows that a fit has memory for."""

import numpy as np
import pandas as pd
from scipy import sparse

from reform.linalg.matrix import Array
from reform.tables.columns import MAX_INDICATORS
from reform.tables.guard import SUPPORT
from reform.tables.table import Table, check_size
from reform.tables.target import MAX_CLASSES

# Rows times encoded columns, and rows times classes.
_MOST_CELLS, _MOST_SCORES = 40_000_000, 2_500_000
# Where there is room, rows beyond both of these teach next to nothing more.
_PLENTY_OF_ROWS, _PLENTY_OF_CELLS = 20_000, 2_000_000
_KEPT_OF_A_CLASS, _PLENTY_OF_A_CATEGORY = 20, 50


def thinned_former(table: Table, labels: Array, classes: int = 0) -> tuple[Table, Array]:
    """Plenty of the table's rows, which all have `labels`, and their positions."""
    kept = _by_class(labels, _room(table, labels, classes)[1])
    return (table if len(kept) == len(table) else table.take(kept)), kept


def thinned(table: Table, rows: Array, labels: Array, classes: int) -> tuple[Table, Array, Array]:
    """The labelled `rows` that there is room for, and plenty of the others.

    Returns the table, its labelled rows' positions, and which of `labels` those have.
    """
    room, plenty = _room(table, labels, classes)
    others = min(len(table) - len(rows), plenty, max(room - len(rows), room // 10))
    if len(rows) + others == len(table) <= room:
        return table, rows, np.arange(len(rows))
    taught = _by_class(labels, room - others)
    spare = np.random.default_rng(0).permutation(np.delete(np.arange(len(table)), rows))
    kept = np.union1d(rows[taught], spare[:others])
    return table.take(kept), np.searchsorted(kept, rows[taught]), taught


def _room(table: Table, labels: Array, classes: int) -> tuple[int, int]:
    """The most rows that fit in memory, and how many are plenty."""
    width = sum(min(len(text.categories), MAX_INDICATORS) for text in table.text.values())
    width = max(width + len(table.numeric), 1)
    check_size(0, width)
    found = len(pd.unique(labels))
    room = _MOST_SCORES // max(classes, found if found <= MAX_CLASSES else 1, 1)
    if sparse.issparse(table.numbers):
        return room, room
    room = min(room, _MOST_CELLS // width)
    categories = [(text.value_counts() >= SUPPORT).sum() for text in table.text.values()]
    for_categories = _PLENTY_OF_A_CATEGORY * max(categories, default=0)
    return room, min(room, max(_PLENTY_OF_ROWS, _PLENTY_OF_CELLS // width, for_categories))


def _by_class(labels: Array, count: int) -> Array:
    """Positions of `count` labels, with each class in its share, but none sampled away."""
    if len(labels) <= count:
        return np.arange(len(labels))
    order = np.random.default_rng(0).permutation(len(labels))
    codes, found = pd.factorize(labels[order])
    if len(found) > MAX_CLASSES:
        return np.sort(order[:count])
    place = pd.Series(codes).groupby(codes).cumcount().to_numpy()
    pace = np.where(
        place < _KEPT_OF_A_CLASS, place - _KEPT_OF_A_CLASS, place / np.bincount(codes)[codes]
    )
    return np.sort(order[np.argsort(pace, kind="stable")[:count]])
