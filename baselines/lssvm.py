"""Least-squares SVM: Eq. 9 with no prior."""

import pandas as pd
from _linear import Linear, least_squares

from reform import Array


def fit(X: pd.DataFrame, y: Array, penalty: float = 1.0) -> Linear:
    return least_squares(X, y, None, penalty)
