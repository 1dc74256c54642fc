"""A booster on the labelled rows alone."""

import numpy as np
import pandas as pd
from _boosting import label_options, on_labels
from _tables import Model, classes_of, require_labels

from reform import Array

PREPARATION = None
TARGETS = ["classes", "number"]


def fit(
    X: pd.DataFrame,
    y: Array,
    seed: int,
    rate: float = 0.05,
    leaves: int = 15,
    leaf_scale: float = 0.15,
    features: float = 0.3,
    extra: bool = True,
    l2: float = 1.0,
    rounds: int = 80,
    enough: int = 50,
) -> Model:
    require_labels(y)
    classes = classes_of(y)
    level = [y.mean()] if classes is None else np.log(np.unique(y, return_counts=True)[1] + 0.5)
    start = Model(classes, lambda rows: np.tile(level, (len(rows), 1)))
    options = label_options(len(y), seed, rate, leaves, leaf_scale, features, extra, l2)
    return on_labels(X, y, start, options, rounds, enough)
