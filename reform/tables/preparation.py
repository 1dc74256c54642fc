"""From raw columns to numbers: impute, one-hot encode, z-score, then the style's last step."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reform.errors import unknown
from reform.linalg.matrix import Array, Centred, Matrix, blocks, dense, inverse, unit_rows
from reform.storage.schema import Record
from reform.tables.columns import Columns, choose_columns, reading_for
from reform.tables.encoding import WithIndicators, encode
from reform.tables.guard import support_in
from reform.tables.inputs import as_table
from reform.tables.reading import Reading
from reform.tables.table import Table, find

# style: (squash and z-score again, scale rows to unit length)
STYLES = {
    "standard": (False, True),
    "zscore": (False, False),
    "squashed": (True, False),
    "squashed_unit": (True, True),
}
# Fewer rows than this cannot give a column's mean and spread.
FEW_ROWS = 30
# A stand-in for "no value", such as 1e99, must not overflow single precision.
_FARTHEST = 1e9
# The z-score of an infinite value. In a fit, it counts as its column's finite extreme.
_INFINITY_Z_SCORE = 4


@dataclass(frozen=True)
class Preparation:
    """A fitted encoding of a table's columns as standardised numbers. `fit` makes one.

    Text columns are one-hot encoded. A missing value or an unseen category becomes its column's
    mean.

    Attributes
    ----------
    style : str
        One of the styles that `fit` lists.
    columns : Columns
        The columns in use, their categories, and why any others were left out.
    means : ndarray of shape (z-scorings, encoded columns)
        What each z-scoring subtracts. The squashed styles have two, and the others one.
    scales : ndarray of shape (z-scorings, encoded columns)
        What each z-scoring divides by. A constant column has 0.

    Examples
    --------
    >>> import pandas as pd
    >>> from reform import Preparation
    >>> X = pd.DataFrame({"age": [20, 40, 20, 40], "town": ["a", "a", "b", "b"]})
    >>> Preparation.fit(X).columns.encoded
    ['age', 'town=a', 'town=b']
    """

    style: str
    columns: Columns
    means: Array
    scales: Array

    @classmethod
    def fit(
        cls,
        X: Any,
        style: str = "standard",
        *,
        former: Preparation | None = None,
        columns: Columns | None = None,
    ) -> Preparation:
        """Learn a table's columns and their statistics.

        Parameters
        ----------
        X : table
            A data frame, an array, a sparse matrix or a list of dicts.
        style : {"standard", "zscore", "squashed", "squashed_unit"}, default="standard"
            `zscore` z-scores each column. `standard`, as in the paper, then scales each row to
            unit length. `squashed` instead applies `asinh(2z)` and z-scores again, which tames
            outliers. `squashed_unit` squashes and then scales the rows.
        former : Preparation, optional
            That of the former table. Its columns keep their types, and if X has under 30 rows,
            their statistics too.
        columns : Columns, optional
            The columns to use. By default, all but identifiers, dates and free text.

        Returns
        -------
        Preparation
            The fitted preparation.

        Examples
        --------
        >>> import pandas as pd
        >>> from reform import Preparation
        >>> X = pd.DataFrame({"age": [20, 40, 20, 40], "town": ["a", "a", "b", "b"]})
        >>> Preparation.fit(X, "zscore").means
        array([[30. ,  0.5,  0.5]])
        """
        table = as_table(X, None, reading_for([former.columns] if former else []))
        columns = columns or current_columns(table, former.columns if former else None)
        values = encode(table, columns)
        shape = (1 + _style(style)[0], values.shape[1])
        fitted = cls(style, columns, np.empty(shape), np.empty(shape))
        fitted.means[0], fitted.scales[0] = _statistics(values)
        fitted._borrow(0, former, len(table))
        if STYLES[style][0]:
            squashed = cls(style, columns, fitted.means[:1], fitted.scales[:1])._scale(values)
            fitted.means[1], fitted.scales[1] = _statistics(squashed)
            fitted._borrow(1, former, len(table))
        return fitted

    def transform(self, X: Any) -> Matrix:
        """Encode and standardise rows.

        Parameters
        ----------
        X : table
            A data frame, an array, a sparse matrix or a list of dicts.

        Returns
        -------
        matrix of shape (rows, encoded columns)
            An array. Sparse input gives a sparse matrix that is centred implicitly.

        Examples
        --------
        >>> import pandas as pd
        >>> from reform import Preparation
        >>> X = pd.DataFrame({"age": [20, 40, 20, 40], "town": ["a", "a", "b", "b"]})
        >>> Preparation.fit(X, "zscore").transform(X[:1]).tolist()
        [[-1.0, 1.0, -1.0]]
        """
        scaled = self._scale(encode(as_table(X, None, self.reading), self.columns))
        return unit_rows(scaled) if STYLES[self.style][1] else scaled

    @cached_property
    def reading(self) -> Reading:
        """How to read rows for it. Other columns are passed over.

        :meta private:
        """
        reading = reading_for([self.columns])
        return replace(reading, names=self.columns.names, only=True, allow_infinity=True)

    @cached_property
    def moments(self) -> dict[str, tuple[float, float]]:
        """The mean and the standard deviation of each encoded column.

        :meta private:
        """
        pairs = zip(self.means[0].tolist(), self.scales[0].tolist(), strict=True)
        return dict(zip(self.columns.encoded, pairs, strict=True))

    @cached_property
    def varied_sources(self) -> Array:
        """The original column behind each encoded one, or None where that is constant.

        :meta private:
        """
        sources = np.array(self.columns.sources, dtype=object)
        sources[self.scales[0] == 0] = None
        return sources

    def restyled(self, style: str) -> Preparation:
        """The same statistics under another style. A squashed preparation holds them all.

        :meta private:
        """
        steps = 1 + _style(style)[0]
        return Preparation(style, self.columns, self.means[:steps], self.scales[:steps])

    def frame(self, X: Any) -> pd.DataFrame:
        """Encode and standardise rows, as a data frame.

        Parameters
        ----------
        X : table
            A data frame, an array, a sparse matrix or a list of dicts.

        Returns
        -------
        pandas.DataFrame
            The values of `transform`, dense, under the encoded columns' names.

        Examples
        --------
        >>> import pandas as pd
        >>> from reform import Preparation
        >>> X = pd.DataFrame({"age": [20, 40, 20, 40], "town": ["a", "a", "b", "b"]})
        >>> Preparation.fit(X, "zscore").frame(X[:1])
           age  town=a  town=b
        0 -1.0     1.0    -1.0
        """
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(dense(self.transform(X)), index, self.columns.encoded, copy=False)

    def to_record(self) -> Record:
        """As a model file holds it.

        :meta private:
        """
        return {
            "style": self.style,
            "columns": self.columns.to_record(),
            "formats": self.columns.formats,
            "many": self.columns.many,
            "means": self.means,
            "scales": self.scales,
        }

    @classmethod
    def from_record(cls, record: Record) -> Preparation:
        """The inverse of `to_record`.

        :meta private:
        """
        columns = Columns(**record["columns"], formats=record["formats"], many=record["many"])
        return cls(record["style"], columns, record["means"], record["scales"])

    def _borrow(self, step: int, former: Preparation | None, rows: int) -> None:
        if former and rows < FEW_ROWS:
            there = find(self.columns.encoded, former.columns.encoded)
            self.means[step, there >= 0] = former.means[step, there[there >= 0]]
            self.scales[step, there >= 0] = former.scales[step, there[there >= 0]]

    def _scale(self, values: Any) -> Matrix:
        factors = inverse(self.scales)

        def scale(x: Array, j: Any, dtype: type) -> Array:
            # Only the first step needs double precision: raw values can be large and close.
            z = x - self.means[0, j]
            with np.errstate(over="ignore", invalid="ignore"):
                z *= factors[0, j]
                z = z.astype(dtype, copy=False)
            if not -_FARTHEST <= z.min(initial=0) <= z.max(initial=0) <= _FARTHEST:
                z = np.clip(np.nan_to_num(z), -_FARTHEST, _FARTHEST)
                z = np.where(np.isinf(x), np.sign(z) * _INFINITY_Z_SCORE, z)
            if STYLES[self.style][0]:
                z = _arcsinh(2 * z)
            if len(factors) > 1:
                z -= self.means[1, j].astype(dtype)
                z *= factors[1, j].astype(dtype)
            return z

        return _map_columns(values, scale)


def _arcsinh(x: Array) -> Array:
    """NumPy's own is several times slower than its logarithm on most processors."""
    size = np.sqrt(x * x + 1)
    size += np.abs(x)
    return np.copysign(np.log(size, out=size), x, out=size)


def _style(name: str) -> tuple[bool, bool]:
    if name not in STYLES:
        raise unknown("preparation", name, STYLES)
    return STYLES[name]


def current_columns(table: Table, former: Columns | None) -> Columns:
    columns = choose_columns(table, support_in(len(table)), former)
    if former:
        check_kinds(table, former)
        lent = {
            name: sorted({*values, *columns.categories.get(name, [])})
            for name, values in former.categories.items()
            if name in table.text and len(table) < FEW_ROWS
        }
        columns = replace(columns, categories=columns.categories | lent)
    if not columns.names:
        raise ValueError(f"No column is fit to learn from: {columns.ignored}.")
    return columns


def kind_clashes(table: Table, former: Columns) -> dict[str, str]:
    """The columns that are a number in one table and text in the other, each with which."""
    ignored = {name for name, why in table.others.items() if why == "ignored"}
    numeric, other = set(table.numeric), {*table.text, *table.others} - ignored
    clashes = [(name, "a number", "text") for name in former.numeric if name in other]
    clashes += [(name, "text", "a number") for name in former.categories if name in numeric]
    filled = table.filled_rows() if clashes else {}
    return {
        name: f"is {before} in the former table but {now} in the current one"
        for name, before, now in clashes
        if filled.get(name, True)
    }


def check_kinds(table: Table, former: Columns) -> None:
    for name, how in kind_clashes(table, former).items():
        raise ValueError(f"Column {name!r} {how}. Recode it, or rename it if its meaning changed.")


def _map_columns(values: Any, function: Callable[[Array, Any, type], Array]) -> Matrix:
    if sparse.issparse(values):
        # Any map of single values keeps a matrix sparse, once its value at zero is split off.
        at_zero = function(np.zeros(values.shape[1]), slice(None), np.float64)
        data = function(values.data, values.indices, np.float64) - at_zero[values.indices]
        stored = sparse.csr_array((data, values.indices, values.indptr), values.shape)
        return Centred(stored, np.ones((values.shape[0], 1)), at_zero[:, None])
    mapped = np.empty(values.shape, np.float32, order="F")
    if isinstance(values, WithIndicators):
        # A text column has few different rows, so each is mapped once.
        for text in values.texts:
            patterns = function(text.patterns, text.span, np.float32)
            mapped.T[text.span] = patterns.T.take(text.codes, axis=1)
        values = values.numbers
    for part in blocks(values.shape[1], len(values), 2**16):
        mapped[:, part] = function(values[:, part], part, np.float32)
    return mapped


def _statistics(values: Any) -> tuple[Array, Array]:
    """Each column's mean, and its spread once missing values take that mean."""
    rows, width = values.shape
    if isinstance(values, Centred):
        means, scales = _statistics(values.values)
        return means + values.right[:, 0], scales
    if sparse.issparse(values):
        seen = ~np.isnan(values.data)
        data, column = values.data[seen], values.indices[seen]
        zeros = rows - np.bincount(values.indices, minlength=width)
        counts = zeros + np.bincount(column, minlength=width)
        means = np.bincount(column, data, width) / np.maximum(counts, 1)
        squares = np.bincount(column, (data - means[column]) ** 2, width) + zeros * means**2
    else:
        means, squares = np.empty(width), np.empty(width)
        for part in blocks(width, rows, 2**16):
            block = values[:, part].astype(np.float64, order="F")
            mean = block.mean(axis=0)
            if np.isnan(mean).any():
                missing = np.isnan(block)
                mean = np.nansum(block, axis=0) / np.maximum(rows - missing.sum(axis=0), 1)
                block = np.where(missing, mean, block)
            block -= mean
            means[part], squares[part] = mean, np.einsum("ij,ij->j", block, block)
    scales = np.sqrt(squares / rows)
    return means, np.where(scales > 1e-13 * np.abs(means), scales, 0)
