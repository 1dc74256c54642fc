"""The privacy guard: clip and pool the values that a stored mean, spread or edge would reveal."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from reform.linalg.matrix import Array, blocks
from reform.tables.table import Table

# The fewest rows behind a stored group, leaf, bin or category.
SUPPORT = 5
# This many outliers of a target are a heavy tail, if none is over `_DOMINANCE` times the smallest.
TAIL_SIZE, _DOMINANCE = 3, 3


def support_in(rows: int) -> int:
    """Five rows are too much to ask of a very small current table. A sixth of its rows will do."""
    return int(np.clip(rows // 6, 1, SUPPORT))


def guarded(table: Table, support: int = SUPPORT) -> Table:
    """A copy without the outliers and rare values that a mean, a spread or an edge would reveal.

    A value far beyond the others is clipped, and so is a placeholder such as 9999. A column with
    ties or gaps is then pooled, since any group of its rows may hold just one value. In other
    columns every row adds an unknown to every sum, so their values stay exact.
    """
    if support < 2:
        return table
    if sparse.issparse(table.numbers):
        return replace(table, numbers=_guarded_sparse(table.numbers, support))
    numbers = np.array(table.numbers, order="F")
    for part in blocks(numbers.shape[1], len(numbers), 2**18):
        _guard_each(numbers.T[part], support, placeholders=True)
    return replace(table, numbers=numbers)


def guarded_target(values: Array, support: int = SUPPORT) -> Array:
    """The same for a numeric target, for computing the statistics of it that a file stores.

    A far value that several rows hold is no placeholder. If the guard cuts `TAIL_SIZE` different
    values from one tail, those rows share their total, so that the mean is preserved.
    """
    result = np.array(values, np.float64)
    if not 1 < support <= len(values):
        return result
    _guard_each(result[None], support, placeholders=False)
    median = np.median(result)
    for sign in (1, -1):
        original, protected = sign * (values - median), sign * (result - median)
        extreme = protected == protected.max()
        cut = extreme & (original > protected)
        if len(np.unique(original[cut])) >= TAIL_SIZE:
            capped = np.minimum(original, compute_tail_limit(original))
            result[cut] += sign * max((capped - protected)[extreme].sum(), 0) / cut.sum()
    return result


def compute_tail_limit(distances: Array) -> float:
    """The distance from the centre up to which `TAIL_SIZE` of `distances` support each other."""
    return _DOMINANCE * np.sort(distances)[-TAIL_SIZE] if len(distances) >= TAIL_SIZE else 0.0


def round_statistic(value: float) -> float:
    """Round a stored statistic of the labels, so that no label can be solved for from it.

    `value` is in standard deviations, or is the logarithm of a scale.
    """
    return round(value * 32) / 32


def pooled(values: Array) -> Array:
    """Guarded `values`, each shared by `SUPPORT` rows or more, for the edges of bins."""
    _guard_each(values := np.array([values], np.float64), SUPPORT, False, always_pool=True)
    return values[0]


def _guard_each(
    columns: Array, support: int, placeholders: bool, always_pool: bool = False
) -> None:
    from reform.tables.kernels import guard

    ordered = np.sort(columns).astype(np.float64, copy=False)
    seen = np.count_nonzero(~np.isnan(ordered), axis=1).tolist()
    for column, values, count in zip(columns, ordered, seen, strict=True):
        if count < support:
            column[:] = np.nan
            continue
        median = column.dtype.type(values[count // 2])
        if guard(values[:count], support, placeholders, always_pool or count < len(column)):
            # Sorting is slow, so the rows that hold the median, often most, are left out of it.
            # Gaps count as infinity, since NumPy's fast sort takes no NaN.
            rows = np.flatnonzero(column != median)
            others = np.fmin(column[rows], np.inf)
            below, rows = np.count_nonzero(others < median), rows[others.argsort()]
            column[:] = values[count // 2]
            column[rows[:below]] = values[:below]
            column[rows[below:]] = values[len(values) - len(rows) + below :]


def _guarded_sparse(numbers: sparse.sparray, support: int) -> sparse.csr_array:
    numbers = sparse.csc_array(numbers, copy=True)
    rows, stored = numbers.shape[0], np.diff(numbers.indptr)
    # Most columns of a text's words are so rare that nothing but their zeros has support.
    rare = (stored < support) & (rows >= 2 * support)
    numbers.data[np.repeat(rare, stored)] = 0
    for start, end in zip(numbers.indptr[:-1][~rare], numbers.indptr[1:][~rare], strict=True):
        # The guard sees enough zeros to make 0 the usual value. Only stored values can change.
        zeros = np.zeros(min(rows - (end - start), 10 * (end - start) + 2 * support))
        _guard_each(column := np.append(numbers.data[start:end], zeros)[None], support, True)
        numbers.data[start:end] = column[0, : end - start]
    return sparse.csr_array(numbers)
