"""Give a fitted model its own columns of X: under its names, in its order and of its types."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reform.errors import listing
from reform.former.adapters.base import ModelInputs
from reform.linalg.matrix import Array
from reform.tables.inputs import as_table, names_in
from reform.tables.reading import Reading, check_distinct, respelt
from reform.tables.spelling import counterparts
from reform.tables.table import find


@dataclass(frozen=True)
class Selection:
    """The model's columns of X, as the user gave them in `X` and as it takes them in `rows`.

    `names` are X's own, or else the model's. `categorical` are those that it takes as categories.
    """

    X: Any
    rows: Any
    names: list[str] | None
    categorical: list[str]
    unused_columns: set[str]


def select_columns(
    inputs: ModelInputs, X: Any, feature_names: Sequence[Any] | None, from_array: bool
) -> Selection:
    """X is a data frame, an array or a sparse matrix. It may have been made `from_array`."""
    given, indices = _locate_columns(inputs, names_in(X, feature_names), X.shape[1])
    own, selected = np.flatnonzero(indices >= 0).tolist(), indices[indices >= 0]
    if not np.array_equal(selected, np.arange(X.shape[1])):
        X = X.iloc[:, selected] if isinstance(X, pd.DataFrame) else X[:, selected]
    names = [given[j] if given else f"x{j}" for j in selected]
    unused_columns = set(given) - set(names)
    if sparse.issparse(X):
        return Selection(X, X, names if given else None, [], unused_columns)
    rows = _cast_columns(
        inputs, pd.DataFrame(X, copy=False).set_axis(names, axis=1), own, from_array
    )
    if inputs.names and not inputs.default_names:
        rows = rows.set_axis([inputs.names[j] for j in own], axis=1)
    elif not from_array:
        # CatBoost finds its categorical columns by name, even by one that it made up.
        rows = rows.set_axis((inputs.categories and inputs.names) or X.columns, axis=1)
    elif not any(inputs.categories.values()):
        rows = np.asarray(X)
    categorical = [name for name, j in zip(names, own, strict=True) if j in inputs.categories]
    return Selection(X, rows, names if given else None, categorical, unused_columns)


def _locate_columns(inputs: ModelInputs, given: list[str], width: int) -> tuple[list[str], Array]:
    """X's names, if it or the model has any, and the index in X of each of the model's columns."""
    check_distinct(given)
    stated = inputs.names or []
    indices = find(respelt(stated, given), given)
    absent = [name for name, index in zip(stated, indices, strict=True) if index < 0]
    # A data frame that was made from an array has positions for names.
    nameless = not given or (given == list(map(str, range(width))) and absent == stated)
    if stated and not nameless and not (inputs.default_names and absent):
        if absent and not inputs.checks_names:
            raise ValueError(f"X lacks columns that the model uses: {listing(absent)}.")
        return given, indices
    if (expected := len(stated) or inputs.width) not in (None, width):
        raise ValueError(
            f"The model reads {expected} columns, and X has {width}. Without names on both "
            "sides, X must have just the model's columns, in their order."
        )
    return stated if stated and not inputs.default_names else given, np.arange(width)


def _cast_columns(
    inputs: ModelInputs, X: pd.DataFrame, own: list[int], from_array: bool
) -> pd.DataFrame:
    """`own` has each column's position in the model."""
    X, numeric = X.copy(deep=False), set(inputs.numeric)
    for index, (j, dtype) in enumerate(zip(own, X.dtypes, strict=True)):
        if known := inputs.categories.get(j):
            X.isetitem(
                index,
                _match_categories(X.iloc[:, index], known, from_array and inputs.accepts_codes),
            )
        elif j in numeric and not (
            isinstance(dtype, np.dtype | pd.SparseDtype) and dtype.kind in "biuf"
        ):
            X.isetitem(index, _cast_numbers(X.iloc[:, [index]]))
    return X


def _cast_numbers(column: pd.DataFrame) -> Any:
    (name,) = column.columns
    table = as_table(column, None, Reading(numeric={name}, allow_infinity=True))
    if not table.numeric:
        raise ValueError(f"The model takes column {name!r} as numbers, and X has something else.")
    return table.numbers[:, 0]


def _match_categories(column: pd.Series, known: list[Any], may_be_codes: bool) -> pd.Series:
    """Each value as the model spells it, whatever its type, spacing or letter case."""
    values, exact = column.dropna().unique().tolist(), set(known)
    if not (others := [value for value in values if value not in exact]):
        return column
    if may_be_codes and set(values) <= set(range(len(known))):
        matches = dict(enumerate(known))
    else:
        matches = counterparts(others, known)
    if not matches and len(others) == len(values):
        raise ValueError(
            f"Column {column.name!r} has {listing(values, 4)}, and none of the categories that "
            f"the model knows: {listing(known, 4)}."
        )
    return column.astype(object).map(lambda value: matches.get(value, value)) if matches else column
