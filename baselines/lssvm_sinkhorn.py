"""Eq. 9 with the prior from Sinkhorn's smooth plan: a control for REFORM-B's early stop."""

import pandas as pd
from _linear import Linear, former_prior, least_squares

from reform import Array, FormerModel, semantic_map

FORMER = "weights"


def precompute(cost: Array, smoothing: float = 0.1) -> Array:
    return semantic_map(cost, smoothing)


def fit(
    X: pd.DataFrame, y: Array, former: FormerModel, precomputed: Array, penalty: float = 3.0
) -> Linear:
    return least_squares(X, y, former_prior(X, y, former, precomputed), penalty)
