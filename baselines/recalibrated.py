"""`shared_boost` with its intercept and slope fitted again to the labels, with shrinkage."""

import pandas as pd
from _tables import Model
from _updating import Start

from reform import Array

PREPARATION = None
TARGETS = ["classes", "number"]


def precompute(
    former_data: tuple[pd.DataFrame, Array], shared: list[str], current: pd.DataFrame
) -> Start:
    return Start.from_shared_boost(former_data, shared, current)


def fit(
    X: pd.DataFrame,
    y: Array,
    precomputed: Start,
    level: float = 0.5,
    slope: float = 0.3,
    odds_moved: float = 0.05,
) -> Model:
    return precomputed.updated(X, y, precomputed.recalibrations(level, slope, odds_moved))
