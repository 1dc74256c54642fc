"""The former class model on the shared columns, with no current label."""

import pandas as pd

from reform import AdaptedModel, Array, CurrentTask, FormerModel, shared_class_model

PREPARATION = None


def precompute(current: pd.DataFrame, former: FormerModel, shared: list[str]) -> AdaptedModel:
    return shared_class_model(CurrentTask(current[shared], former))


def fit(X: pd.DataFrame, y: Array, precomputed: AdaptedModel) -> AdaptedModel:
    return precomputed
