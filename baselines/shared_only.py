"""Logistic regression on the shared columns, from the former and the current labelled rows."""

import numpy as np
import pandas as pd
from _linear import Logistic
from _logistic import logistic, with_labelled

from reform import Array

PREPARATION = "squashed_unit"


def precompute(
    former_data: tuple[pd.DataFrame, Array], shared: list[str], C: float = 100.0
) -> tuple[Array, Array, Logistic]:
    rows, labels = former_data[0][shared].to_numpy(), former_data[1]
    return rows, labels, logistic(rows, labels, C)


def fit(
    X: pd.DataFrame,
    y: Array,
    shared: list[str],
    precomputed: tuple[Array, Array, Logistic],
    C: float = 100.0,
    label_weight: float = 3.0,
) -> Logistic:
    former_X, former_y, start = precomputed
    at = X.columns.get_indexer(shared)
    rows, labels, weights = with_labelled(former_X, former_y, X.to_numpy()[:, at], y, label_weight)
    model = logistic(rows, labels, C, weights, start)
    wide = np.zeros((X.shape[1], len(model.classes)))
    wide[at] = model.weights
    return Logistic(model.classes, wide, model.intercept)
