"""The mean of `extended`, `residual_boost` and `pooled_boost`: log probabilities, or numbers."""

import extended
import pandas as pd
import pooled_boost
import residual_boost
from _boosting import Options
from _tables import Model, mean_of
from _updating import Start

from reform import Array

PREPARATION = None
TARGETS = ["classes", "number"]


def precompute(
    former_data: tuple[pd.DataFrame, Array], shared: list[str], current: pd.DataFrame
) -> tuple[Start, tuple[Options, int]]:
    start = extended.precompute(former_data, shared, current)
    return start, pooled_boost.precompute(former_data, shared)


def fit(
    X: pd.DataFrame,
    y: Array,
    former_data: tuple[pd.DataFrame, Array],
    precomputed: tuple[Start, tuple[Options, int]],
    seed: int,
) -> Model:
    start, settings = precomputed
    models = [
        extended.fit(X, y, start),
        residual_boost.fit(X, y, start.model, seed),
        pooled_boost.fit(X, y, former_data, settings, seed),
    ]
    return mean_of(models)
