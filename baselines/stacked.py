"""A forest on the labelled rows, with `shared_boost`'s scores as more columns."""

import numpy as np
import pandas as pd
from _boosting import on_former_rows
from _forest import forest, shares_of
from _tables import Model, one_hot, require_labels

from reform import Array

PREPARATION = None
TARGETS = ["classes", "number"]


def precompute(
    former_data: tuple[pd.DataFrame, Array], shared: list[str]
) -> tuple[Model, pd.Series | None]:
    return on_former_rows(former_data, shared), shares_of(former_data[1])


def fit(
    X: pd.DataFrame,
    y: Array,
    precomputed: tuple[Model, pd.Series | None],
    seed: int,
    copies: float = 0.2,
    trees: int = 200,
    extra: bool = True,
    leaf: int = 2,
    features: float | str = "sqrt",
    smoothing: float = 8.0,
    sharpness: float = 0.15,
) -> Model:
    """The scores are repeated until they number about `copies` for each column."""
    require_labels(y)
    (prior, shares), columns = precomputed, one_hot(X)

    def rows(table: pd.DataFrame) -> Array:
        own = columns(table)
        scores = prior.scores(table) if shares is None else prior.predict_proba(table)
        return np.hstack([own, *[scores] * max(1, round(copies * own.shape[1] / scores.shape[1]))])

    return forest(rows, X, y, shares, seed, trees, extra, leaf, features, smoothing, sharpness)
