"""MMDT (Hoffman and others, arXiv 1301.3224): SVMs and a map into the former space, in turn."""

import numpy as np
import pandas as pd
from _linear import Linear, one_against_rest
from _rows import per_class

from reform import Array

PREPARATION = "squashed"
# LIBLINEAR stops at 0.1.
_MARGIN_ERROR = 0.05


def hinge_dual(rows: Array, classes: Array | None, Y: Array, C: Array | float) -> Array:
    """Signed dual weights A of the hinge losses on the scores `rows @ A @ classes`.

    Both are kernels. No library solves the map's step, whose kernel is their Kronecker product,
    so both steps use accelerated projected gradient, on all classes at once.
    """
    # Former and mapped rows differ in length, so each row gets a step of its own.
    lengths = np.sqrt(rows.diagonal()) + 1e-12
    largest = _top_eigenvalue(rows / np.outer(lengths, lengths))
    largest *= 1 if classes is None else _top_eigenvalue(classes)
    step = 1 / (1.05 * largest * lengths[:, None] ** 2 + 1e-12)
    scaled, target, limit = (x.astype(np.float32) for x in (step * rows, step * Y, C * Y))
    low, high = np.minimum(limit, 0), np.maximum(limit, 0)
    A = ahead = np.zeros_like(target)
    for k in range(500):
        scores = scaled @ ahead if classes is None else scaled @ ahead @ classes.astype(np.float32)
        moved = np.minimum(np.maximum(ahead + target - scores, low), high)
        if k % 8 == 7 and (np.abs(moved - ahead) < _MARGIN_ERROR * step).all():
            break
        A, ahead = moved, moved + k / (k + 3) * (moved - A)
    return A.astype(np.float64)


def _top_eigenvalue(kernel: Array) -> float:
    vector = np.random.default_rng(0).random(len(kernel))
    for _ in range(12):
        vector = kernel @ (vector / (np.linalg.norm(vector) + 1e-30))
    return float(np.linalg.norm(vector))


def precompute(
    former_data: tuple[pd.DataFrame, Array], seed: int, former_rows: int = 20
) -> tuple[Array, Array]:
    return per_class(former_data, former_rows, seed)


def fit(
    X: pd.DataFrame,
    y: Array,
    precomputed: tuple[Array, Array],
    former_C: float = 0.002,
    C: float = 1.0,
    rounds: int = 2,
) -> Linear:
    former_X, former_y = precomputed
    classes = np.unique(y)
    Y = one_against_rest(y)[1]
    stacked = np.vstack([np.where(former_y[:, None] == classes, 1.0, -1.0), Y])
    costs = np.repeat([former_C, C], [len(former_y), len(y)])[:, None]
    # A column of ones carries each intercept.
    source, target = (np.pad(x, ((0, 0), (0, 1)), constant_values=1) for x in (former_X, X))
    kernel = target @ target.T

    def svms(rows: Array) -> Array:
        return rows.T @ hinge_dual(rows @ rows.T, None, stacked[: len(rows)], costs[: len(rows)])

    planes = svms(source)
    for _ in range(rounds):
        # The map is `target.T @ A @ planes.T`. It is kept in factors, and never formed.
        A, mapped_by = hinge_dual(kernel, planes.T @ planes, Y, C), planes
        planes = svms(np.vstack([source, kernel @ A @ mapped_by.T]))
    weights = target.T @ A @ (mapped_by.T @ planes)
    return Linear(classes, weights[:-1], weights[-1])
