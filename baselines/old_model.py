"""A booster on the former table, given missing values for the lost columns."""

import pandas as pd
from _boosting import on_former_rows
from _tables import Model

from reform import Array

PREPARATION = None
TARGETS = ["classes", "number"]


def precompute(former_data: tuple[pd.DataFrame, Array], shared: list[str]) -> Model:
    return on_former_rows(former_data, list(former_data[0]))


def fit(X: pd.DataFrame, y: Array, precomputed: Model) -> Model:
    return precomputed
