"""`shared_boost`'s score, with an intercept, a slope and a ridge on the new columns."""

from dataclasses import replace

import numpy as np
import pandas as pd
from _features import linear_features
from _tables import Model
from _updating import Start

from reform import Array

PREPARATION = None
TARGETS = ["classes", "number"]
# How far all the new columns together may move a score. Each is one ridge penalty.
_EFFECTS = (0.1, 0.3, 0.6, 1.2, 2.5, 6.0)


def precompute(
    former_data: tuple[pd.DataFrame, Array],
    shared: list[str],
    current: pd.DataFrame,
    ridge: float = 0.1,
) -> Start:
    """The new columns are regressed on the score, and only their residuals are features."""
    start, new = Start.from_shared_boost(former_data, shared, current), current.drop(columns=shared)
    columns, known = linear_features(new), start.model.scores(current)
    centre = known.mean(axis=0)
    known = known - centre
    gram = known.T @ known
    gram += (ridge * gram.diagonal().mean() + 1e-9) * np.eye(len(gram))
    slopes = np.linalg.solve(gram, known.T @ columns(new))

    def features(table: pd.DataFrame, scores: Array) -> Array:
        return columns(table) - (scores - centre) @ slopes

    return replace(start, features=features)


def fit(
    X: pd.DataFrame,
    y: Array,
    precomputed: Start,
    level: float = 0.5,
    slope: float = 0.3,
    odds_moved: float = 0.05,
    effect: float = 0.3,
    effect_spread: float = 0.85,
) -> Model:
    """The prior on the new columns' joint effect is log-normal, about the median `effect`."""
    priors = [
        replace(
            prior,
            # Strong columns move the best level too.
            level=prior.level * np.hypot(1, size),
            feature=size,
            log_weight=prior.log_weight - (np.log(size / effect) / effect_spread) ** 2 / 2,
        )
        for prior in precomputed.recalibrations(level, slope, odds_moved)
        for size in _EFFECTS
    ]
    return precomputed.updated(X, y, priors)
