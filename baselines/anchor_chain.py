"""Anchor along a chain: each table's adapted model is the next one's former model.

It is handed the earlier tables only to build the chain. Each link sees just the file before it.
"""

import pandas as pd

from reform import Anchor, AnchorRegressor, Array, CurrentTask, FormerModel

PREPARATION = None
TARGETS = ["classes", "number"]


def precompute(current: pd.DataFrame, history: list[tuple[pd.DataFrame, Array]]) -> CurrentTask:
    (X, y), *later = history
    former = FormerModel.from_data(X, y, kind="number" if y.dtype.kind == "f" else "classes")
    for X, y in later:
        adapted = (AnchorRegressor if former.number else Anchor)(former).fit(X, y)
        former = FormerModel.from_estimator(adapted, X, y=y)
    return CurrentTask(current, former)


def fit(X: pd.DataFrame, y: Array, precomputed: CurrentTask) -> Anchor | AnchorRegressor:
    return (AnchorRegressor if y.dtype.kind == "f" else Anchor)().fit_task(precomputed, X.index, y)
