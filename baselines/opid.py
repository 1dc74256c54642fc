"""OPID (Hou and Zhou, arXiv 1605.09082). A reconstruction: see docs/methods.md."""

import numpy as np
import pandas as pd
from _linear import Linear, one_against_rest

from reform import Array, biased_least_squares, times

PREPARATION = "squashed_unit"
PUBLISHED = {"penalty": 300, "rounds": 1}


def precompute(
    former_data: tuple[pd.DataFrame, Array],
    shared: list[str],
    agreement: float = 1.0,
    ridge: float = 1.0,
) -> Array:
    """Compress: fit all former columns and the shared ones together. Returns the shared weights."""
    X, y = former_data
    rows, at = X.to_numpy(), X.columns.get_indexer(shared)
    Y = one_against_rest(y)[1]
    gram, products = (rows.T @ rows).astype(np.float64), times(rows.T, Y - Y.mean(axis=0))
    system = np.block(
        [
            [(1 + agreement) * gram, -agreement * gram[:, at]],
            [-agreement * gram[at], (1 + agreement) * gram[np.ix_(at, at)]],
        ]
    )
    system[np.diag_indices_from(system)] += ridge
    return np.linalg.solve(system, np.vstack([products, products[at]]))[len(gram) :]


def fit(
    X: pd.DataFrame,
    y: Array,
    shared: list[str],
    precomputed: Array,
    penalty: float = 3.0,
    rounds: int = 5,
) -> Linear:
    """Expand: mix a model on the compressed scores with one on those and the own columns."""
    classes, Y = one_against_rest(y)
    at = X.columns.get_indexer(shared)
    own = np.delete(np.arange(X.shape[1]), at)
    Z = X.to_numpy()[:, at] @ precomputed
    views = [Z, np.hstack([Z, X.to_numpy()[:, own]])]
    mix = np.full(2, 0.5)
    for _ in range(rounds):
        # The mixing weights divide each model's penalty, so their best values follow the norms.
        scaled = np.hstack([view * np.sqrt(share) for view, share in zip(views, mix, strict=True)])
        V, intercept = biased_least_squares(scaled, Y, None, penalty)
        small, large = V[: Z.shape[1]] * np.sqrt(mix[0]), V[Z.shape[1] :] * np.sqrt(mix[1])
        norms = np.array([np.linalg.norm(small), np.linalg.norm(large)]) + 1e-12
        mix = norms / norms.sum()
    weights = np.empty((X.shape[1], len(classes)))
    weights[at], weights[own] = precomputed @ (small + large[: len(small)]), large[len(small) :]
    return Linear(classes, weights, intercept)
