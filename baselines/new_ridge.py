"""Ridge regression on the labelled rows alone."""

import pandas as pd
from _ridge import ridge
from _tables import Model, require_labels

from reform import Array, Preparation

PREPARATION = None
TARGETS = ["number"]


def precompute(current: pd.DataFrame) -> Preparation:
    """On the former scale, which the harness would use, a shifted column would be clipped."""
    return Preparation.fit(current, "zscore")


def fit(
    X: pd.DataFrame,
    y: Array,
    precomputed: Preparation,
    least_penalty: float = 10.0,
    clip: float = 3.0,
) -> Model:
    require_labels(y)
    model = ridge(precomputed.frame(X), y, least_penalty, clip)
    return Model(None, lambda rows: model.scores(precomputed.frame(rows)))
