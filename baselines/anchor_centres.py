"""Anchor, on the rows nearest to the centres of a k-means clustering of the current table."""

import warnings

import pandas as pd
from anchor import fit, precompute
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from reform import Array, CurrentTask

__all__ = ["choose", "fit", "precompute"]
PREPARATION = None
TARGETS = ["classes", "number"]


def choose(current: pd.DataFrame, count: int, precomputed: CurrentTask, seed: int) -> Array:
    # A table may have fewer different rows than clusters. Each centre still gets a row of its own.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        distances = KMeans(count, random_state=seed).fit_transform(precomputed.prepared("squashed"))
    return linear_sum_assignment(distances.T)[1]
