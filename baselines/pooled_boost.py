"""One booster on the former and the labelled rows, with gaps for the new columns."""

import numpy as np
import pandas as pd
from _boosting import Options, Task, former_settings, former_task
from _tables import Coder, Model, classes_of

from reform import Array

PREPARATION = None
TARGETS = ["classes", "number"]


def precompute(former_data: tuple[pd.DataFrame, Array], shared: list[str]) -> tuple[Options, int]:
    return former_settings(former_task(former_data, shared)[1])


def fit(
    X: pd.DataFrame,
    y: Array,
    former_data: tuple[pd.DataFrame, Array],
    precomputed: tuple[Options, int],
    seed: int,
    label_weight: float = 1.0,
    leaf: int = 10,
    more_rounds: float = 0.0,
    flag: bool = True,
) -> Model:
    """With `flag`, a column marks the current rows. n labels earn `more_rounds` × √n rounds."""
    (old, old_y), (options, rounds) = former_data, precomputed
    # The lost columns are left out: trees that used them would find gaps in every current row.
    coder = Coder.of([name for name in X if len(y) or name in old], old, X)

    def rows(table: pd.DataFrame, current: bool = True) -> Array:
        return np.column_stack([coder(table), np.full(len(table), flag and current)])

    weights = np.repeat([1, label_weight], [len(old), len(y)])
    pooled = np.vstack([rows(old, current=False), rows(X)])
    task = Task(pooled, np.append(old_y, y), classes_of(old_y, y), coder.text_columns, weights)
    options = options | {"seed": seed} | ({"min_data_in_leaf": leaf} if len(y) else {})
    trees = task.boost(options, rounds + round(more_rounds * len(y) ** 0.5))
    return Model(task.classes, lambda table: trees(rows(table)))
