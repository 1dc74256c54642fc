"""Eq. 9, and the choice of its penalty."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from reform.linalg.matrix import Array, Matrix, blocks, centre, cross, dense, take_rows, times

type LeastSquaresSolver = Callable[[Array], tuple[Array, Array]]

# Past this many rows and columns, a factorisation costs more than iterating.
MAX_FACTORED = 3000
_MOST_LEFT_OUT = 2000
PENALTIES = np.logspace(-2, 3, 11)


def signs(codes: Array, classes: int) -> Array:
    """Encode classes as the paper's one-against-all label matrix `Y`.

    Parameters
    ----------
    codes : ndarray of shape (n_rows,)
        Each row's class, as a whole number from 0.
    classes : int
        The number of classes.

    Returns
    -------
    ndarray of shape (n_rows, classes)
        1 for a row's class, and -1 for the others.

    Examples
    --------
    >>> import numpy as np
    >>> from reform import signs
    >>> signs(np.array([2]), 3)
    array([[-1., -1.,  1.]])
    """
    return np.where(codes[:, None] == np.arange(classes), 1.0, -1.0)


def biased_least_squares(
    X: Matrix, Y: Array, prior: Array | None = None, penalty: float = 1.0
) -> tuple[Array, Array]:
    """Fit a ridge regression that shrinks toward given weights (Eq. 9).

    It minimises `‖XW + b − Y‖² + penalty·‖W − prior‖²`.

    Parameters
    ----------
    X : ndarray of shape (n_rows, n_columns)
        The labelled rows.
    Y : ndarray of shape (n_rows, n_classes)
        Their targets, such as the result of :func:`signs`.
    prior : ndarray of shape (n_columns, n_classes), optional
        The weights to shrink toward. By default, zero.
    penalty : float, default=1.0
        The strength of the shrinkage, above 0.

    Returns
    -------
    W : ndarray of shape (n_columns, n_classes)
        The weights.
    b : ndarray of shape (n_classes,)
        The intercepts, which are not penalised.

    Examples
    --------
    The rows alone give a slope of 1, and the prior says 3.

    >>> import numpy as np
    >>> from reform import biased_least_squares
    >>> X = np.array([[-1.0], [1.0]])
    >>> biased_least_squares(X, X, prior=np.array([[3.0]]), penalty=2)
    (array([[2.]]), array([0.]))
    """
    prior = np.zeros((X.shape[1], Y.shape[1])) if prior is None else prior
    return create_least_squares_solver(X, Y, penalty)(prior)


def create_least_squares_solver(X: Matrix, Y: Array, penalty: float) -> LeastSquaresSolver:
    """Eq. 9 as a function from the prior to `W` and `b`. Its system is factorised once."""
    if not penalty > 0:
        raise ValueError(f"The penalty must be above 0, got {penalty}.")
    (HX, means), mean_Y = centre(X), Y.mean(axis=0)
    is_dual = X.shape[0] < X.shape[1]
    solve_normal = _factorize_normal(HX.T if is_dual else HX, penalty)

    def solve(prior: Array) -> tuple[Array, Array]:
        residual = Y - mean_Y - times(HX, prior)
        if is_dual:
            W = prior + times(HX.T, solve_normal(residual))
        else:
            W = prior + solve_normal(times(HX.T, residual))
        return W, mean_Y - means @ W

    return solve


def cross_validated_ridge(
    X: Matrix, Y: Array, penalties: Array = PENALTIES
) -> tuple[Array, Array, float]:
    """Eq. 9 with no prior, at the penalty with the least leave-one-out error.

    One eigendecomposition serves every penalty. Of a long table, a sample of the rows shows how
    much larger that error is than the error of the fit. Returns W, b and the penalty.
    """
    rows, width = X.shape
    if min(rows, width) > MAX_FACTORED:
        # The best penalty is a ratio of noise to signal, which a sample of the rows shares.
        sample = np.random.default_rng(0).permutation(rows)[: MAX_FACTORED // 2]
        penalty = cross_validated_ridge(X[sample], Y[sample], penalties)[2]
        return *biased_least_squares(X, Y, None, penalty), penalty
    HX, means = centre(X)
    HY = Y - Y.mean(axis=0)
    side = HX.T if rows < width else HX
    spectrum, basis = linalg.eigh(cross(side, side), driver="evd", check_finite=False)
    spectrum = np.maximum(spectrum, 0).astype(np.float64)
    shrink = 1 / (spectrum[:, None] + penalties)
    projected = times(basis.T, HY if rows < width else times(HX.T, HY))
    solutions = shrink[:, :, None] * projected[:, None, :]
    gains = spectrum[:, None] if rows < width else np.ones((width, 1))
    checked_X: Any = basis if rows < width else HX
    checked_Y = HY
    if rows > max(width, _MOST_LEFT_OUT):
        sample = np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_LEFT_OUT])
        checked_X, checked_Y = take_rows(HX, sample), HY[sample]
    fit_errors, errors = np.zeros((2, len(penalties)))
    for part in blocks(len(checked_Y), max(len(spectrum), solutions[0].size)):
        rotated = checked_X[part] if rows < width else checked_X[part] @ basis
        leverage = times(rotated**2, gains * shrink) + 1 / rows
        fitted = times(rotated, gains * solutions.reshape(len(spectrum), -1))
        residuals = fitted.reshape(len(fitted), len(penalties), -1) - checked_Y[part, None, :]
        squares = np.einsum("ijk,ijk->ij", residuals, residuals)
        fit_errors += squares.sum(axis=0)
        errors += (squares / np.maximum(1 - leverage, 1e-6) ** 2).sum(axis=0)
    if len(checked_Y) < rows:
        explained = (projected**2).sum(axis=1) @ (shrink * (2 - spectrum[:, None] * shrink))
        errors *= np.maximum((HY**2).sum() - explained, 0) / (fit_errors + 1e-30)
    best = int(errors.argmin())
    W = times(basis, solutions[:, best])
    W = times(HX.T, W) if rows < width else W
    return W, Y.mean(axis=0) - means @ W, float(penalties[best])


def _factorize_normal(A: Matrix, penalty: float) -> Callable[[Array], Array]:
    """A function that solves `(AᵀA + penalty·I) S = B` for `S`."""
    size = A.shape[1]
    if size > MAX_FACTORED:
        At = A.T
        system = LinearOperator((size, size), lambda v: times(At, times(A, v)) + penalty * v)
        return lambda B: np.column_stack([cg(system, column, rtol=1e-5)[0] for column in B.T])
    if A.shape[0] * size < 2**18:
        A = dense(A).astype(np.float64, copy=False)
    gram = cross(A, A).astype(np.float64, copy=False)
    gram[np.diag_indices(size)] += penalty
    return partial(linalg.lu_solve, linalg.lu_factor(gram, check_finite=False), check_finite=False)
