"""Anchor from the booster of `old_model` alone: it sees no former row and no statistic of one."""

import pandas as pd
from _boosting import former_booster

from reform import Anchor, AnchorRegressor, Array, CurrentTask, FormerModel, NotApplicableError

PREPARATION = None
TARGETS = ["classes", "number"]


def precompute(former_data: tuple[pd.DataFrame, Array], current: pd.DataFrame) -> CurrentTask:
    trees, X = former_booster(former_data), former_data[0]
    if trees.booster is None:
        raise NotApplicableError("The former rows gave no booster.")
    # The booster reads a date as days, and Anchor reads none, so a date counts as lost.
    dates = X.select_dtypes("datetime")
    names = [f"{name} in days" if name in dates else name for name in X]
    classes = None if trees.classes is None else trees.classes.tolist()
    former = FormerModel.from_estimator(trees.booster, feature_names=names, classes=classes)
    return CurrentTask(current, former)


def fit(X: pd.DataFrame, y: Array, precomputed: CurrentTask) -> Anchor | AnchorRegressor:
    model = AnchorRegressor() if y.dtype.kind == "f" else Anchor()
    return model.fit_task(precomputed, X.index, y)
