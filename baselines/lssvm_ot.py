"""Eq. 9 with the prior `[Ŵ3; d2·T·Ŵ1]`, from the exact plan."""

import pandas as pd
from _linear import Linear, former_prior, least_squares

from reform import Array, FormerModel, semantic_map

FORMER = "weights"
PUBLISHED = {"penalty": 30}


def precompute(cost: Array) -> Array:
    return semantic_map(cost)


def fit(
    X: pd.DataFrame, y: Array, former: FormerModel, precomputed: Array, penalty: float = 1.0
) -> Linear:
    return least_squares(X, y, former_prior(X, y, former, precomputed), penalty)
