"""Unlabelled rows that come apart from X, and so can miss a step that X went through."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from reform.errors import listing
from reform.linalg.matrix import Array
from reform.tables.columns import choose_columns
from reform.tables.table import Table

_MOST_ROWS, _MOST_COLUMNS = 500, 200
# Two samples of one column do not differ in spread by this factor, from so many rows on.
_FACTOR, _ENOUGH_ROWS = 5, 10
_FEWEST_ROWS = 4


class Unlabeled(NamedTuple):
    """Wraps `X_unlabeled`, so that cross-validation gives every fold all of it.

    scikit-learn slices any fit argument that is as long as X. It leaves this tuple of one item
    whole, and `Pipeline(transform_input=["X_unlabeled"])` transforms that item.

    Attributes
    ----------
    rows : data frame, array or sparse matrix
        The unlabelled rows.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from reform import Anchor, FormerModel, Unlabeled
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> former = FormerModel.from_data(X.iloc[::2, :3], y[::2])
    >>> new = X.iloc[:, 1:]
    >>> model = Anchor(former).fit(new[1::10], y[1::10], X_unlabeled=Unlabeled(new[3::10]))
    """

    rows: Any


def is_wrapped(given: Any) -> bool:
    """Whether it is an `Unlabeled`, or the plain tuple that a pipeline makes of one."""
    return isinstance(given, Unlabeled) or was_transformed(given)


def was_transformed(given: Any) -> bool:
    return type(given) is tuple and len(given) == 1 and len(getattr(given[0], "shape", ())) == 2


def check_one_scale(table: Table, count: int) -> None:
    """Refuse a table whose first `count` rows, those of X, are plainly on a scale of their own."""
    parts = range(count), range(count, len(table))
    if min(map(len, parts)) < _FEWEST_ROWS:
        return
    first, rest = (table.take(np.array(rows[:: len(rows) // _MOST_ROWS + 1])) for rows in parts)
    if sparse.issparse(table.numbers):
        odd = table.numeric if _sizes_differ(first.numbers.data, rest.numbers.data) else []
    else:
        odd = _rescaled(first, rest, table.numeric[:_MOST_COLUMNS], count)
        if odd:  # Identifiers and dates may differ as they like.
            odd = _rescaled(first, rest, choose_columns(table).numeric[:_MOST_COLUMNS], count)
    if odd:
        raise ValueError(
            f"X_unlabeled is on another scale than X in {listing(odd, 3)}. A Pipeline transforms "
            "it only with transform_input=['X_unlabeled'], under "
            "sklearn.set_config(enable_metadata_routing=True). If the rows are right as they "
            "are, add them to X, with None as their labels."
        )


def _rescaled(first: Table, rest: Table, names: list[str], count: int) -> list[str]:
    """Labelled rows may be picked by one column, so one alone has to be far off to count."""
    ours, theirs = first.select(names).astype(float), rest.select(names).astype(float)
    (rows, a), (other_rows, b) = _quartiles(ours), _quartiles(theirs)
    fewest = np.minimum(rows, other_rows)
    spreads, ranges = np.array([a[3] - a[1], b[3] - b[1]]), np.array([a[4] - a[0], b[4] - b[0]])
    # A column that counts the rows differs between the first rows and the later ones.
    counting = (np.diff(ours, axis=0) > 0).all(axis=0) & (count >= _ENOUGH_ROWS)
    telling = (fewest >= _FEWEST_ROWS) & (spreads.min(axis=0) > 0) & ~counting
    factor = _FACTOR ** np.maximum(_ENOUGH_ROWS / np.maximum(fewest, 1), 1)
    stretched = spreads.max(axis=0) > factor * spreads.min(axis=0)
    apart = np.maximum(a[0] - b[4], b[0] - a[4]) > ranges.min(axis=0)
    # Where a scaler was fitted on X, its mean or its bounds show that, and a shift is telling too.
    scaled = np.isclose(np.nansum(ours, axis=0), 0, atol=1e-4 * count) | (
        np.isclose(a[0], 0) & np.isclose(a[4], 1)
    )
    chance = 1 + 6 / np.sqrt(np.maximum(fewest, 1))
    shifted = scaled & (np.abs(a[2] - b[2]) > chance * spreads[0])
    differs = telling & (stretched | apart | shifted)
    most = differs.sum() > max(telling.sum() / 2, 1)
    far = spreads.max(axis=0) > 2 * factor * spreads.min(axis=0)
    odd = differs if most else telling & far & (apart | shifted)
    # No scaler leaves X's values with many digits, and gives the other rows round ones.
    untouched = scaled & (fewest >= _FEWEST_ROWS) & (_round_share(theirs) == 1)
    untouched &= (_round_share(ours) < 0.5) & (ranges[1] > 0)
    return [names[j] for j in np.flatnonzero(odd | untouched)]


def _round_share(values: Array) -> Array:
    """The share of each column's values that have three decimals at most."""
    return np.isclose(values, values.round(3), rtol=1e-6, atol=0, equal_nan=True).mean(axis=0)


def _quartiles(values: Array) -> tuple[Array, Array]:
    """Each column's count of values, and its minimum, three quartiles and maximum."""
    counts = (~np.isnan(values)).sum(axis=0)
    places = np.round(np.linspace(0, 1, 5)[:, None] * np.maximum(counts - 1, 0)).astype(np.intp)
    return counts, np.take_along_axis(np.sort(values, axis=0), places, axis=0)


def _sizes_differ(first: Array, rest: Array) -> bool:
    """A sparse column has too few values to judge, so all stored values are taken together."""
    sizes = [np.abs(values[np.abs(values) > 0]) for values in (first, rest)]
    if min(map(len, sizes)) < _ENOUGH_ROWS:
        return False
    low, high = sorted(map(np.median, sizes))
    return bool(high > _FACTOR * low)
