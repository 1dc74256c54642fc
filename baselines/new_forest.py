"""A forest on the labelled rows alone."""

import pandas as pd
from _forest import best_leaf, forest, shares_of
from _tables import Model, one_hot, require_labels

from reform import Array

PREPARATION = None
TARGETS = ["classes", "number"]


def fit(
    X: pd.DataFrame,
    y: Array,
    seed: int,
    trees: int = 200,
    extra: bool = False,
    leaf: int | None = None,
    features: float | str = "sqrt",
    smoothing: float = 3.0,
    sharpness: float = 0.15,
    enough: int = 100,
) -> Model:
    """Unless `leaf` is set, a leaf may have one row, or from `enough` labels on, what does best."""
    require_labels(y)
    rows = one_hot(X)
    leaf = leaf or (best_leaf(rows(X), y, seed, features) if len(y) >= enough else 1)
    return forest(
        rows, X, y, shares_of(y), seed, trees, extra, leaf, features, smoothing, sharpness
    )
