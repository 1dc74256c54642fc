"""Anchor, from a former model that was exported without knowing which columns would survive."""

import pandas as pd

from reform import Anchor, AnchorRegressor, Array, CurrentTask, FormerModel

PREPARATION = None
TARGETS = ["classes", "number"]


def precompute(current: pd.DataFrame, former_data: tuple[pd.DataFrame, Array]) -> CurrentTask:
    kind = "number" if former_data[1].dtype.kind == "f" else "classes"
    return CurrentTask(current, FormerModel.from_data(*former_data, kind=kind))


def fit(X: pd.DataFrame, y: Array, precomputed: CurrentTask) -> Anchor | AnchorRegressor:
    return (AnchorRegressor if y.dtype.kind == "f" else Anchor)().fit_task(precomputed, X.index, y)
