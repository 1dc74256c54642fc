"""A booster on the labelled rows that starts from `shared_boost`'s scores."""

import pandas as pd
from _boosting import label_options, on_former_rows, on_labels, widened
from _tables import Model, mean_of

from reform import Array

PREPARATION = None
TARGETS = ["classes", "number"]


def precompute(former_data: tuple[pd.DataFrame, Array], shared: list[str]) -> Model:
    return on_former_rows(former_data, shared)


def fit(
    X: pd.DataFrame,
    y: Array,
    precomputed: Model,
    seed: int,
    rate: float = 0.05,
    leaves: int = 15,
    leaf_scale: float = 0.7,
    features: float = 0.6,
    extra: bool | None = None,
    l2: float = 1.0,
    rounds: int = 10,
    enough: int = 50,
) -> Model:
    """With `extra`, splits are random. None averages a booster with them and one without."""
    if not len(y):
        return precomputed
    start, models = widened(precomputed, y), []
    for at_random in [True, False] if extra is None else [extra]:
        options = label_options(len(y), seed, rate, leaves, leaf_scale, features, at_random, l2)
        models.append(on_labels(X, y, start, options, rounds, enough))
    return mean_of(models)
