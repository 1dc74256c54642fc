"""Logistic regression on the former rows' shared columns."""

import numpy as np
import pandas as pd
from _features import linear_features
from _tables import Model
from _updating import Prior, Start

from reform import Array

PREPARATION = None
# How far all the columns together may move a score. Each is one ridge penalty.
_EFFECTS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
_LEVEL = 3.0


def precompute(former_data: tuple[pd.DataFrame, Array], shared: list[str]) -> Model:
    X, y = former_data
    classes, columns = np.unique(y), linear_features(X[shared])
    blank = Model(classes, lambda table: np.zeros((len(table), len(classes))))
    start = Start(blank, X, y, features=lambda table, scores: columns(table))
    return start.updated(X, y, [Prior(_LEVEL, 0, size) for size in _EFFECTS])


def fit(X: pd.DataFrame, y: Array, precomputed: Model) -> Model:
    return precomputed
