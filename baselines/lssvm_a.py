"""Adaptive LSSVM: Eq. 9 with the prior `[Ŵ3; 0]`, the former weights on the shared columns."""

import pandas as pd
from _linear import Linear, former_prior, least_squares

from reform import Array, FormerModel

FORMER = "weights"
PUBLISHED = {"penalty": 30}


def fit(
    X: pd.DataFrame, y: Array, former: FormerModel, shared: list[str], penalty: float = 1.0
) -> Linear:
    # Asking for `shared` marks this as not applicable where no column is shared.
    return least_squares(X, y, former_prior(X, y, former, None), penalty)
