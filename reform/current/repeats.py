"""Labelled rows that repeat each other, as after a join, or with a row for each visit."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from reform.linalg.matrix import Array, blocks
from reform.tables.table import Table

# A column with this many values is fine enough that two rows seldom agree on it by chance.
_FINE_VALUES = 15
# Near repeats are sought among so many rows, on so many columns, by values that so few rows hold.
_MOST_ROWS, _MOST_COLUMNS, _MOST_HOLDERS = 5000, 64, 30


def repeated_rows(table: Table, groups: Array | None = None) -> Array:
    """A number for each row, which those of one group share.

    Rows are of one group if `groups` says so, if they are equal where chance would hardly make
    them so, or if they agree exactly on most of the fine numeric columns, and on three at least.
    """
    if (count := len(table)) < 2:
        return np.arange(count)
    numbers = table.numbers
    if sparse.issparse(numbers):
        numbers = numbers @ np.random.default_rng(0).random((numbers.shape[1], 1))
    cells = np.column_stack([numbers, *(text.codes for text in table.text.values())]) + 0.0
    # A row's hash is the sum of its cells' hashes, each times an odd number for its column.
    factors = pd.util.hash_array(np.arange(cells.shape[1])) | np.uint64(1)
    hashes = (
        pd.util.hash_array(cells[part].ravel()) for part in blocks(count, len(factors), 2**16)
    )
    contents = np.concatenate([each.reshape(-1, len(factors)) @ factors for each in hashes])
    contents = contents.view(np.int64)
    if not sparse.issparse(table.numbers) and len(np.unique(contents)) < count:
        contents = np.where(
            _expected_twins(cells[:, :_MOST_COLUMNS]) < 1, contents, np.arange(count)
        )
    links = [_same(pd.factorize(key)[0]) for key in (contents, groups) if key is not None]
    if count <= _MOST_ROWS and not sparse.issparse(table.numbers):
        links.append(_mostly_equal(table.clip_infinities().numbers[:, :_MOST_COLUMNS]))
    rows, others = np.hstack(links)
    if np.array_equal(rows, others):
        return np.arange(count)
    graph = sparse.coo_array((np.ones(len(rows)), (rows, others)), (count, count))
    return connected_components(graph, directed=False)[1]


def grouped_folds(groups: Array, order: Array, count: int) -> Array:
    """Each row's fold. The groups are dealt in turn, as their first rows come in `order`."""
    dealt = np.empty(len(groups), np.intp)
    dealt[order] = pd.factorize(groups[order])[0] % count
    return dealt


def independence(groups: Array | None, errors: Array) -> Array:
    """What each label is worth, beside one of a row of its own: one over Kish's design effect.

    `errors` is (rows, outputs). Equal rows of a survey are different people, whose errors hardly
    correlate, so each still counts in full.
    """
    if groups is None or not len(groups):
        return np.ones(len(errors))
    sizes, squares = np.bincount(groups), (errors**2).sum(axis=1)
    sums = np.column_stack([np.bincount(groups, column) for column in errors.T])
    products = (sums**2).sum(axis=1) - np.bincount(groups, squares)
    most = (sizes - 1) * np.bincount(groups, squares)
    correlation = np.clip((products / sizes).sum() / ((most / sizes).sum() + 1e-12), 0, 1)
    return 1 / (1 + (sizes[groups] - 1) * correlation)


def _expected_twins(cells: Array) -> Array:
    """How many rows would equal each one by chance, were the columns independent."""
    codes = [pd.factorize(column, use_na_sentinel=False)[0] for column in cells.T]
    return len(cells) * np.prod([np.bincount(each)[each] / len(cells) for each in codes], axis=0)


def _same(codes: Array) -> Array:
    """Links from each row to the first that has its code. A code of -1 is no group."""
    rows = np.flatnonzero(codes >= 0)
    first = np.unique(codes[rows], return_index=True)[1]
    return np.array([rows, rows[first][codes[rows]]])


def _mostly_equal(numbers: Array) -> Array:
    """Links between rows that agree on most of the fine columns. Gaps agree with nothing."""
    order = np.argsort(numbers.T, axis=1)
    values = np.take_along_axis(numbers.T, order, axis=1)
    starts = np.diff(values, axis=1, prepend=np.nan) != 0
    fine = (starts & ~np.isnan(values)).sum(axis=1) >= _FINE_VALUES
    codes = np.cumsum(starts[fine])
    holders = np.bincount(codes)[codes]
    if not (kept := (holders > 1) & (holders <= _MOST_HOLDERS)).any():
        return np.empty((2, 0), np.intp)
    held = sparse.csr_array((np.ones(kept.sum()), (order[fine].ravel()[kept], codes[kept])))
    agreed = (held @ held.T).tocoo()
    return np.array(agreed.coords)[:, agreed.data >= max(3, 0.7 * fine.sum())]
