"""Anchor, on the rows that it is least sure of before it has any label.

Those have the smallest margin between their two likeliest classes, or the widest interval.
"""

import anchor
import numpy as np
import pandas as pd
from anchor import fit, precompute

from reform import AnchorRegressor, Array, CurrentTask

__all__ = ["choose", "fit", "precompute"]
PREPARATION = None
TARGETS = ["classes", "number"]


def choose(current: pd.DataFrame, count: int, precomputed: CurrentTask, seed: int) -> Array:
    model = anchor.without_labels(precomputed)
    if isinstance(model, AnchorRegressor):
        # Rounding keeps intervals of one width tied.
        widths = np.ptp(model.predict_interval(current), axis=1)
        certainty = -np.round(widths / widths.max(), 9)
    else:
        certainty = np.ptp(np.sort(model.predict_proba(current))[:, -2:], axis=1)
    ties = np.random.default_rng(seed).random(len(current))
    return np.lexsort([ties, certainty])[:count]
