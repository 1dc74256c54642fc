"""Ridge regression on the former rows' shared columns, taken at face value."""

import pandas as pd
from _ridge import ridge
from _tables import Model

from reform import Array, Preparation

PREPARATION = None
TARGETS = ["number"]


def precompute(
    former_data: tuple[pd.DataFrame, Array],
    shared: list[str],
    style: str = "zscore",
    least_penalty: float = 10.0,
    clip: float = 3.0,
) -> Model:
    X, y = former_data
    preparation = Preparation.fit(X[shared], style)
    model = ridge(preparation.frame(X), y, least_penalty, clip)
    return Model(None, lambda rows: model.scores(preparation.frame(rows)))


def fit(X: pd.DataFrame, y: Array, precomputed: Model) -> Model:
    return precomputed
