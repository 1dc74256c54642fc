"""The labels' class shares or mean, smoothed toward the former task's. It reads no column."""

import numpy as np
import pandas as pd
from _tables import Model, classes_of, encoded

from reform import Array

PREPARATION = None
TARGETS = ["classes", "number"]


def precompute(former_data: tuple[pd.DataFrame, Array]) -> Array:
    return former_data[1]


def fit(X: pd.DataFrame, y: Array, precomputed: Array, former_rows: float = 10.0) -> Model:
    """The former task counts as `former_rows` labels for each class, or as that many numbers."""
    classes, both = classes_of(precomputed, y), np.append(precomputed, y)
    worth = former_rows * (1 if classes is None else len(classes))
    weights = np.repeat([worth / len(precomputed), 1], [len(precomputed), len(y)])
    if classes is None:
        level = np.average(both, weights=weights)
    else:
        level = np.log(np.bincount(encoded(both, classes), weights))
    return Model(classes, lambda rows: np.tile(level, (len(rows), 1)))
