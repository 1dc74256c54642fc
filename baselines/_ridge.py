"""Ridge regression for the rivals, at the penalty with the least leave-one-out error."""

import numpy as np
import pandas as pd
from _tables import Model
from sklearn.linear_model import RidgeCV

from reform import Array


def ridge(X: pd.DataFrame, y: Array, least_penalty: float, clip: float) -> Model:
    """z-scores are clipped, so that one far value cannot carry a prediction away."""
    if len(y) < 3:
        return Model(None, lambda rows: np.full((len(rows), 1), y.mean()))
    model = RidgeCV(np.geomspace(least_penalty, 1e4, 25)).fit(X.clip(-clip, clip), y)
    return Model(None, lambda rows: model.predict(rows[X.columns].clip(-clip, clip))[:, None])
