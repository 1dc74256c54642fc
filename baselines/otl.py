"""Heterogeneous OTL (Zhao, Hoi, Wang and Li, 2014), made linear and one against the rest."""

import numpy as np
import pandas as pd
from _linear import Linear, former_prior, one_against_rest

from reform import Array, FormerModel

FORMER = "weights"


def fit(
    X: pd.DataFrame,
    y: Array,
    former: FormerModel,
    shared: list[str],
    seed: int,
    C: float = 1.0,
    shared_gamma: float = 1.0,
    own_gamma: float = 1.0,
) -> Linear:
    classes, Y = one_against_rest(y)
    # The two models cover different columns, so they are two blocks of one weight matrix.
    weights = former_prior(X, y, former, None)
    gammas = np.where(X.columns.isin(shared), shared_gamma, own_gamma)
    rows = X.to_numpy(np.float64)
    for i in np.random.default_rng(seed).permutation(len(rows)):
        loss = np.maximum(1 - Y[i] * (rows[i] @ weights) / 2, 0)
        tau = np.minimum(C, 4 * loss / max(rows[i] @ (rows[i] / gammas), 1e-12))
        weights += np.outer(rows[i] / (2 * gammas), tau * Y[i])
    return Linear(classes, weights)
