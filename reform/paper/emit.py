"""Meta vectors for columns (EMIT), and the cost of moving weight between them."""

import numpy as np
from scipy import sparse

from reform.linalg.matrix import Array, blocks, inverse

# Correlations come from single-precision data, so smaller differences than these are rounding.
_MIN_CORRELATION = 1e-4
_TIE = 1e-5


def default_atoms(shared: int) -> int:
    return int(np.clip(np.ceil(shared / 2), 1, 10))


def emit(gram: Array, products: Array, atoms: int | None = None) -> Array:
    """Describe each column as a sparse combination of the shared columns (EMIT, Eq. 5 and 6).

    The codes are found by orthogonal matching pursuit, for all columns at once. They are the
    paper's meta vectors, which make a lost column and a new one comparable.

    Parameters
    ----------
    gram : ndarray of shape (n_shared, n_shared)
        Inner products of the shared columns, each of which has unit length or is zero.
    products : ndarray of shape (n_columns, n_shared)
        Inner products of the columns to describe with the shared ones.
    atoms : int, optional
        The most shared columns in one code. By default, half of them and at most 10.

    Returns
    -------
    ndarray of shape (n_columns, n_shared)
        Each column's coefficients on the shared columns.

    Examples
    --------
    >>> import numpy as np
    >>> from reform import emit
    >>> emit(np.eye(3), np.array([[0.1, 0.8, -0.5]]), atoms=2)
    array([[ 0. ,  0.8, -0.5]])
    """
    gram, products = np.asarray(gram, np.float64), np.asarray(products, np.float64)
    codes = np.zeros(products.shape)
    if steps := min(atoms or default_atoms(len(gram)), len(gram)):
        for part in blocks(len(products), len(gram), 2**16):
            codes[part] = _pursue(gram, np.ascontiguousarray(products[part]), steps).toarray()
    return codes


def _pursue(gram: Array, products: Array, steps: int) -> sparse.csr_array:
    count = len(products)
    each = np.arange(count)
    chosen = np.zeros((count, steps), dtype=np.int32)
    # The inverse Cholesky factor of each column's chosen atoms grows by one row a step.
    factor = np.zeros((count, steps, steps))
    weights = np.zeros((count, steps))
    residual = products
    for step in range(steps):
        strength = np.abs(residual)
        best = strength.max(axis=1)
        # The two indicators of a yes/no column tie. Both tasks must pick the same one.
        atom = (strength >= (best * (1 - _TIE))[:, None]).argmax(axis=1)
        known = factor[:, :step, :step]
        overlap = np.einsum("ijk,ik->ij", known, gram[atom[:, None], chosen[:, :step]])
        unexplained = gram[atom, atom] - np.einsum("ij,ij->i", overlap, overlap)
        useful = (best > _MIN_CORRELATION) & (unexplained > _TIE)
        scale = inverse(np.sqrt(np.where(useful, unexplained, 0)))
        factor[:, step, :step] = -np.einsum("ij,ijk->ik", overlap, known) * scale[:, None]
        factor[:, step, step] = scale
        chosen[:, step] = atom
        weights += factor[:, step] * (residual[each, atom] * scale)[:, None]
        used = step + 1
        parts = (weights[:, :used].ravel(), chosen[:, :used].ravel(), np.arange(count + 1) * used)
        codes = sparse.csr_array(parts, shape=products.shape)
        if used < steps:
            residual = products - codes @ gram
    return codes


def squared_distances(current: Array, former: Array) -> Array:
    """Compute the cost matrix `Q` of Eq. 3 from the two tasks' meta vectors.

    Parameters
    ----------
    current : ndarray of shape (n_new, n_dimensions)
        A vector for each new column, such as its code from :func:`emit`.
    former : ndarray of shape (n_lost, n_dimensions)
        A vector for each lost column.

    Returns
    -------
    ndarray of shape (n_new, n_lost)
        The squared Euclidean distance between each pair.

    Examples
    --------
    >>> import numpy as np
    >>> from reform import squared_distances
    >>> squared_distances(np.array([[0.0, 0.0]]), np.array([[3.0, 4.0], [1.0, 0.0]]))
    array([[25.,  1.]])
    """
    cost = current @ (-2 * former.T)
    cost += (current**2).sum(axis=1)[:, None]
    cost += (former**2).sum(axis=1)
    return np.maximum(cost, 0, out=cost)
