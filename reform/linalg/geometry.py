"""Principal components and neighbour graphs."""

import numpy as np
from scipy import linalg, sparse

from reform.linalg.matrix import Array, Centred, Matrix, blocks, cross

_WIDEST_EXACT = 200


def principal_axes(X: Matrix, count: int) -> tuple[Array, Array]:
    """Find the leading principal components of a centred matrix.

    Wide matrices are first reduced by a seeded randomised range finder.

    Parameters
    ----------
    X : ndarray of shape (n_rows, n_columns)
        Rows whose columns have a mean of 0.
    count : int
        The number of components.

    Returns
    -------
    variances : ndarray of shape (count,)
        The variance along each axis, largest first.
    axes : ndarray of shape (n_columns, count)
        The axes, each of unit length.

    Examples
    --------
    >>> import numpy as np
    >>> from reform import principal_axes
    >>> variances, axes = principal_axes(np.array([[2.0, 0], [-2, 0], [0, 1], [0, -1]]), 1)
    >>> variances, np.abs(axes.T)
    (array([2.]), array([[1., 0.]]))
    """
    rows, width = X.shape
    if width <= max(3 * count, _WIDEST_EXACT):
        basis, narrow = np.eye(width, dtype=X.dtype), X
    else:
        basis = _leading_span(X, min(count + 10, rows))
        narrow = X @ basis
    variances, turn = np.linalg.eigh(cross(narrow, narrow).astype(np.float64) / rows)
    return np.maximum(variances[::-1][:count], 0), basis @ turn[:, ::-1][:, :count]


def _leading_span(X: Matrix, size: int) -> Array:
    """An orthonormal basis that holds the leading axes, by the first stage of randomised SVD."""
    from sklearn.utils.extmath import randomized_range_finder

    # Transposed, the sketch mixes rows, so that the columns' order changes nothing.
    stored = X.values.T if isinstance(X, Centred) else X.T
    basis = randomized_range_finder(stored, size=size, n_iter=2, random_state=0)
    return linalg.orth(np.column_stack([basis, X.right])) if isinstance(X, Centred) else basis


def nearest_rows(asked: Array, points: Array, count: int) -> sparse.csr_array:
    """Find each row's nearest neighbours by cosine similarity.

    Parameters
    ----------
    asked : ndarray of shape (n_asked, n_columns)
        The rows to find neighbours for, each of unit length.
    points : ndarray of shape (n_points, n_columns)
        The candidates, each of unit length.
    count : int
        The number of neighbours of each row.

    Returns
    -------
    scipy.sparse.csr_array of shape (n_asked, n_points)
        1 at each row's neighbours, and 0 elsewhere.

    Examples
    --------
    >>> import numpy as np
    >>> from reform import nearest_rows
    >>> nearest_rows(np.array([[0.6, 0.8]]), np.eye(2), 1).toarray().tolist()
    [[0.0, 1.0]]
    """
    found = np.empty((len(asked), count), dtype=np.int32)
    columns = np.ascontiguousarray(points.T)
    for part in blocks(len(asked), len(points), 2**17):
        closeness = asked[part] @ columns
        each = np.arange(len(closeness))
        # A few passes of argmax over a block that fits the cache beat one partition.
        for rank in range(count):
            found[part, rank] = best = closeness.argmax(axis=1)
            closeness[each, best] = -np.inf
    parts = (np.ones(found.size, np.float32), found.ravel(), np.arange(len(asked) + 1) * count)
    return sparse.csr_array(parts, shape=(len(asked), len(points)))


def neighbour_graph(points: Array, neighbours: int) -> sparse.csr_array:
    """A random walk's steps between rows and their nearest others."""
    links = sparse.coo_array(nearest_rows(points, points, min(neighbours + 1, len(points))))
    links.data[links.row == links.col] = 0
    links = sparse.csr_array(links + links.T)
    return sparse.diags_array(1 / np.maximum(links.sum(axis=1), 1)) @ links


def spread(graph: sparse.csr_array, seeds: Array, reach: float, steps: int) -> Array:
    """Diffuse `seeds` over the graph, keeping `1 - reach` of them at each step."""
    values, kept = seeds, (1 - reach) * seeds
    for _ in range(steps):
        values = graph @ values
        values *= reach
        values += kept
    return values
