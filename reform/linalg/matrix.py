"""Centred sparse matrices that behave like dense ones, so each algorithm is written once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
from scipy import sparse

type Array = npt.NDArray[Any]


@dataclass(frozen=True)
class Centred:
    """The matrix `values + left @ right.T`: sparse, plus a few dense outer products."""

    values: sparse.sparray
    left: Array
    right: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    @property
    def T(self) -> Centred:
        return Centred(self.values.T, self.right, self.left)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Centred:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        return Centred(self.values[rows, :][:, columns], self.left[rows], self.right[columns])

    def __sub__(self, row: Array) -> Centred:
        left = np.column_stack([self.left, np.ones(len(self))])
        return Centred(self.values, left, np.column_stack([self.right, -row]))

    def __matmul__(self, other: Matrix) -> Array:
        if not isinstance(other, Centred):
            return self.values @ other + self.left @ (self.right.T @ other)
        product = (self.values @ other.values).toarray()
        left = np.column_stack([self.values @ other.left, self.left])
        product += left @ np.column_stack([other.right, other.T @ self.right]).T
        return product


type Matrix = Array | Centred


def dense(X: Matrix) -> Array:
    return X.values.toarray() + X.left @ X.right.T if isinstance(X, Centred) else X


def copied(X: Matrix) -> Matrix:
    """A copy to change in place. Nothing changes a sparse matrix, so it needs none."""
    return X if isinstance(X, Centred) else X.copy(order="K")


def times(X: Matrix, W: Array) -> Array:
    """Multiply `X @ W` in X's own precision, where NumPy would copy all of X to double.

    Parameters
    ----------
    X : ndarray or sparse array of shape (n_rows, n_columns)
        The large factor, often in single precision.
    W : ndarray of shape (n_columns, n_outputs) or (n_columns,)
        The small factor.

    Returns
    -------
    ndarray of shape (n_rows, n_outputs) or (n_rows,)
        The product, as double-precision numbers.

    Examples
    --------
    >>> import numpy as np
    >>> from reform import times
    >>> times(np.ones((2, 3), np.float32), np.arange(3.0))
    array([3., 3.])
    """
    return (X @ W.astype(X.dtype, copy=False)).astype(np.float64, copy=False)


def cross(A: Matrix, B: Matrix) -> Array:
    """`A.T @ B` for two matrices that are both dense or both sparse."""
    left: Any = A.T
    return left @ B


def column_means(X: Matrix) -> Array:
    return times(X.T, np.full(len(X), 1 / len(X)))


def centre(X: Matrix) -> tuple[Matrix, Array]:
    """The paper's `HX`, and the means that it removed."""
    means = column_means(X)
    return X - means.astype(X.dtype), means


def select(X: Matrix, columns: Array) -> Matrix:
    """`X[:, columns]`, without a copy where that is all of X."""
    return X if np.array_equal(columns, np.arange(X.shape[1])) else X[:, columns]


def take_rows(X: Any, rows: Array | slice) -> Any:
    """`X[rows]`. Where each column lay together in memory it still does, unlike in NumPy."""
    if isinstance(X, np.ndarray) and X.flags.f_contiguous and not isinstance(rows, slice):
        return X.T.take(np.arange(len(X))[rows], axis=1).T
    return X[rows]


def correlations(X: Matrix, rows: Array, columns: Array) -> Array:
    """Correlations between two sets of X's columns. A constant column has none."""
    HX = centre(X)[0]
    lengths = np.sqrt(row_squares(HX.T))
    scales = inverse(np.where(lengths > 1e-6 * lengths.max(initial=0), lengths, 0))
    return cross(select(HX, rows), select(HX, columns)) * np.outer(scales[rows], scales[columns])


def row_squares(X: Matrix) -> Array:
    """Each row's squared length."""
    if not isinstance(X, Centred):
        return np.einsum("ij,ij->i", X, X)
    mixed = 2 * (X.values @ X.right) + X.left @ (X.right.T @ X.right)
    return np.maximum(X.values.power(2).sum(axis=1) + (mixed * X.left).sum(axis=1), 0)


def inverse(x: Array) -> Array:
    """`1 / x`, with 0 where x is 0."""
    return np.divide(1, x, out=np.zeros_like(x), where=x != 0)


def unit_rows(X: Matrix) -> Matrix:
    """Scale each row to unit Euclidean length. A row of zeros stays as it is.

    Parameters
    ----------
    X : ndarray of shape (n_rows, n_columns)
        Floating-point rows. A dense matrix is changed in place.

    Returns
    -------
    ndarray of shape (n_rows, n_columns)
        The scaled rows.

    Examples
    --------
    >>> import numpy as np
    >>> from reform import unit_rows
    >>> unit_rows(np.array([[3.0, 4.0]]))
    array([[0.6, 0.8]])
    """
    scale = inverse(np.sqrt(row_squares(X)))
    if isinstance(X, Centred):
        return Centred(sparse.diags_array(scale) @ X.values, X.left * scale[:, None], X.right)
    X *= scale[:, None]
    return X


def blocks(count: int, width: int, cells: int = 2**22) -> list[slice]:
    """Slices of `range(count)` that each cover about `cells` values, to bound temporaries."""
    step = max(8, cells // max(width, 1))
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def softmax(scores: Array) -> Array:
    """Rows of scores as probabilities."""
    # NumPy is slow along short rows, unless each column lies together in memory.
    powers = np.array(scores, order="F" if scores.shape[1] < 64 else "C")
    powers -= powers.max(axis=1, keepdims=True)
    # The floor keeps out subnormal numbers, which slow every later step many times over.
    np.exp(np.maximum(powers, -50, out=powers), out=powers)
    powers /= powers.sum(axis=1, keepdims=True)
    return powers


def mean_before_scaling(probabilities: Array, factors: Array) -> Array:
    """The rows' mean once each is scaled by `factors` and sums to 1 again, over those factors."""
    return probabilities.T @ (1 / (probabilities @ factors)) / len(probabilities)
