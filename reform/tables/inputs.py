"""Whatever a caller passes as X, as a `Table`. Files come this way too, under the same rules."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reform.errors import listing
from reform.tables.cells import Cells, read_columns
from reform.tables.reading import Reading, check_distinct, respelt
from reform.tables.table import Table, check_size, find

_AS_IT_COMES = Reading()


def as_table(
    X: Any, feature_names: Sequence[Any] | None = None, reading: Reading = _AS_IT_COMES
) -> Table:
    """Check and sort the columns of X. Without names, an array's are `x0`, `x1` and so on.

    A dict is one row, or columns if it holds lists.
    """
    if isinstance(X, Table):
        return X
    X = two_dimensional(X, reading.names)
    given = names_in(X, feature_names)
    names = respelt(given or [f"x{j}" for j in range(X.shape[1])], reading.names)
    if reading.only and given and not reading.wanted.issuperset(names):
        kept = [j for j, name in enumerate(names) if name in reading.wanted]
        X, names = X.iloc[:, kept] if hasattr(X, "iloc") else X[:, kept], [names[j] for j in kept]
    is_sparse = _is_sparse(X)
    check_size(0 if is_sparse else len(X), len(names))
    check_distinct(names)
    roles = reading.roles_of(names)
    if is_sparse:
        if set(roles.values()) - {"number"}:
            raise ValueError("Every column of a sparse matrix is a number.")
        X = X.sparse.to_coo() if isinstance(X, pd.DataFrame) else X
        return Table(names, names, _floats(X, names, reading), {}, {}, bool(given))
    cells = Cells.of(X)
    numeric, numbers, text, others, formats = read_columns(cells, names, roles, reading)
    numbers = _floats(numbers, numeric, reading)
    return Table(names, numeric, numbers, text, others, bool(given), formats, frozenset(roles))


def read_for(
    model: str, shown: list[str], X: Any, feature_names: Sequence[Any] | None, reading: Reading
) -> Table:
    """Rows to predict. Columns that have only positions are those that the `model` was `shown`."""
    if isinstance(X, Table):
        return X
    X = two_dimensional(X, reading.names)
    if feature_names is None and not isinstance(X, pd.DataFrame):
        _check_width(X, shown, model)
        feature_names = shown
    return as_table(X, feature_names, reading)


def names_in(X: Any, feature_names: Sequence[Any] | None) -> list[str]:
    """As text. An array has none of its own."""
    if feature_names is None:
        return list(map(str, X.columns.tolist())) if isinstance(X, pd.DataFrame) else []
    if len(feature_names) != X.shape[1]:
        raise ValueError(f"Got {len(feature_names)} feature names for {X.shape[1]} columns.")
    return list(map(str, feature_names))


def stacked(
    X: Any, more: Any, feature_names: Sequence[Any] | None, model: str
) -> tuple[Any, list[str] | None, int]:
    """The rows of both, so that they are read as one table. Also their names, and X's length."""
    top, bottom = two_dimensional(X), two_dimensional(more)
    names = names_in(top, feature_names)
    if below := names_in(bottom, None):
        names, below = names or [f"x{j}" for j in range(top.shape[1])], respelt(below, names)
        if odd := set(names) ^ set(below):
            raise ValueError(
                f"X and X_unlabeled need the same columns: only one has {listing(odd)}."
            )
        check_distinct(below)
        bottom = bottom.iloc[:, find(names, below)]
    _check_width(bottom, range(top.shape[1]), model)
    parts = [part for part in (top, bottom) if part.shape[0]] or [top]
    if any(map(_is_sparse, parts)):
        parts = [part.sparse.to_coo() if hasattr(part, "sparse") else part for part in parts]
        whole = sparse.vstack(list(map(sparse.csr_array, parts)), format="csr")
    elif any(isinstance(part, pd.DataFrame) for part in parts):
        frames = [pd.DataFrame(part).set_axis(range(top.shape[1]), axis=1) for part in parts]
        whole = pd.concat(frames, ignore_index=True)
        # Unless both list the same categories, pandas forgets that they were declared.
        declared = [j for frame in frames for j in frame.select_dtypes("category")]
        whole = whole.astype(dict.fromkeys(declared, "category"))
    else:
        whole = np.concatenate(parts)
    return whole, names or None, top.shape[0]


def two_dimensional(X: Any, spellings: Sequence[str] = ()) -> Any:
    """As a data frame, an array or a sparse matrix. Dicts' keys take the given `spellings`."""
    if isinstance(X, Mapping) and not sparse.issparse(X):
        X = pd.DataFrame(X) if X and all(map(pd.api.types.is_list_like, X.values())) else [X]
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        X = _frame_of_rows(X, spellings)
    if not isinstance(X, pd.DataFrame) and not sparse.issparse(X):
        X = X.to_pandas() if hasattr(X, "to_pandas") else np.asarray(X)
    if X.ndim != 2:
        raise ValueError(
            f"Expected a table of rows and columns, got {X.ndim} dimension(s). Reshape your data."
        )
    if not X.shape[1]:
        raise ValueError(
            f"Found 0 feature(s) (shape={X.shape}) while a minimum of 1 is required by a model."
        )
    return sparse.csr_array(X) if sparse.issparse(X) else X


def _frame_of_rows(rows: Sequence[Mapping[Any, Any]], spellings: Sequence[str]) -> pd.DataFrame:
    """Each row's keys are matched by themselves, as they would be if it came alone."""
    known, names = dict.fromkeys(spellings), {}
    for keys in dict.fromkeys(map(tuple, rows)):
        names[keys] = respelt(list(map(str, keys)), known)
        check_distinct(names[keys])
        known |= dict.fromkeys(names[keys])
    named = [dict(zip(names[tuple(row)], row.values(), strict=True)) for row in rows]
    return pd.DataFrame(named, dtype=object)


def _check_width(X: Any, expected: Sequence[Any], model: str) -> None:
    if X.shape[1] != len(expected):
        raise ValueError(
            f"X has {X.shape[1]} features, but {model} is expecting {len(expected)} features as "
            "input."
        )


def _is_sparse(X: Any) -> bool:
    if not isinstance(X, pd.DataFrame):
        return sparse.issparse(X)
    return X.shape[1] > 0 and all(
        isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in X.dtypes
    )


def _floats(X: Any, names: list[str], reading: Reading) -> Any:
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported.")
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float64, copy=True)
        X.sum_duplicates()
        infinite = np.unique(X.indices[np.isinf(X.data)])
    else:
        X = X if X.dtype in (np.float32, np.float64) else X.astype(np.float64)
        infinite = np.flatnonzero(np.isinf(X).any(axis=0))
    if len(infinite) and not reading.allow_infinity:
        raise ValueError(f"Found infinity in column {listing(names[j] for j in infinite)}.")
    return X
