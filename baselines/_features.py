"""Raw columns as inputs to a linear model."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from _tables import Coder, one_hot
from sklearn.preprocessing import StandardScaler

from reform import Array

_MOST_SPREADS = 4


def linear_features(X: pd.DataFrame) -> Callable[[pd.DataFrame], Array]:
    """Features that are centred on X, and whose squares add up to about 1 in a row.

    A number gives the z-scores of its value and of its rank, so a skewed one can have a curved
    effect. A gap becomes the mean. Indicators of categories are not z-scored, which would give a
    rare category as much say as a common one.
    """
    X = X.loc[:, X.nunique(dropna=False) > 1]
    if X.columns.empty:
        return lambda table: np.zeros((len(table), 0))
    columns, count = one_hot(X), X.shape[1] - len(Coder.of(list(X), X).text_columns)
    ordered = [np.sort(values[~np.isnan(values)]) for values in columns(X).T[:count]]

    def with_ranks(table: pd.DataFrame) -> Array:
        rows = columns(table)
        return np.column_stack([*map(_ranks, ordered, rows.T, strict=False), rows])

    scaler = StandardScaler().fit(with_ranks(X))
    is_number = np.arange(len(scaler.mean_)) < 2 * count
    spreads = np.where(is_number, scaler.scale_, 0.5)

    def features(table: pd.DataFrame) -> Array:
        z = ((with_ranks(table) - scaler.mean_) / spreads).clip(-_MOST_SPREADS, _MOST_SPREADS)
        return np.nan_to_num(z) / np.sqrt(2 * X.shape[1])

    return features


def _ranks(ordered: Array, values: Array) -> Array:
    """Twice each value's rank among the ordered ones, with ties in the middle."""
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return np.where(np.isnan(values), np.nan, ranks)
