"""Label the current rows with `former_only`, then fit logistic regression on all their columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from _linear import Logistic
from _logistic import logistic

from reform import Array, CurrentTask, FormerModel, Preparation, shared_class_model

PREPARATION = None


@dataclass(frozen=True)
class Model:
    preparation: Preparation
    linear: Logistic

    def predict(self, X: pd.DataFrame) -> Array:
        return self.linear.predict(self.preparation.frame(X))

    def predict_proba(self, X: pd.DataFrame) -> Array:
        return self.linear.predict_proba(self.preparation.frame(X))

    @property
    def classes_(self) -> Array:
        return self.linear.classes


def precompute(
    current: pd.DataFrame,
    former: FormerModel,
    shared: list[str],
    C: float = 1.0,
    style: str = "squashed_unit",
) -> tuple[Model, Array, Array]:
    task = CurrentTask(current, former)
    guesses = shared_class_model(task).predict(task.table)
    rows = np.ascontiguousarray(task.prepared(style))
    return Model(task.preparation(style), logistic(rows, guesses, C)), rows, guesses


def fit(
    X: pd.DataFrame,
    y: Array,
    precomputed: tuple[Model, Array, Array],
    C: float = 1.0,
    label_weight: float = 100.0,
) -> Model:
    start, rows, guesses = precomputed
    labels, weights = guesses.astype(np.result_type(guesses, y)), np.ones(len(rows))
    labels[X.index], weights[X.index] = y, label_weight
    return Model(start.preparation, logistic(rows, labels, C, weights, start.linear))
