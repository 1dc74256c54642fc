"""Anchor, on the rows that its own `choose` picks before it has any label."""

import anchor
import pandas as pd
from anchor import fit, precompute

from reform import Array, CurrentTask

__all__ = ["choose", "fit", "precompute"]
PREPARATION = None
TARGETS = ["classes", "number"]


def choose(current: pd.DataFrame, count: int, precomputed: CurrentTask) -> Array:
    return anchor.without_labels(precomputed).choose(current, count)
