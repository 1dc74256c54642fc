"""Anchor with nothing to reuse."""

import pandas as pd

from reform import Anchor, Array, CurrentTask

PREPARATION = None


def fit(X: pd.DataFrame, y: Array, current: pd.DataFrame) -> Anchor:
    return Anchor().fit_task(CurrentTask(current), X.index, y)
