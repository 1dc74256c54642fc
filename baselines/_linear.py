"""A fitted linear classifier, and Eq. 9 with a prior from the former model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from _tables import require_labels
from scipy.special import softmax

from reform import Array, FormerModel, Overlap, biased_least_squares, signs, times


@dataclass(frozen=True)
class Linear:
    classes: Array
    weights: Array
    intercept: Array | float = 0.0

    def scores(self, X: pd.DataFrame) -> Array:
        return times(X.to_numpy(), self.weights) + self.intercept

    def predict(self, X: pd.DataFrame) -> Array:
        return self.classes[self.scores(X).argmax(axis=1)]


class Logistic(Linear):
    """A linear classifier whose scores are log odds."""

    @property
    def classes_(self) -> Array:
        return self.classes

    def predict_proba(self, X: pd.DataFrame) -> Array:
        return softmax(self.scores(X), axis=1)


def from_scikit_learn(classes: Array, model: Any) -> Linear:
    """With two classes, scikit-learn keeps only the second one's scores."""
    first = (int(len(classes) == 2), 0)
    return Linear(classes, np.pad(model.coef_.T, ((0, 0), first)), np.pad(model.intercept_, first))


def one_against_rest(y: Array, classes: Array | None = None) -> tuple[Array, Array]:
    """The classes, and a column of 1 and -1 for each."""
    require_labels(y)
    classes = np.unique(y) if classes is None else classes
    return classes, signs(np.searchsorted(classes, y), len(classes))


def former_prior(X: pd.DataFrame, y: Array, former: FormerModel, plan: Array | None) -> Array:
    """`W0` for y's classes."""
    prior = Overlap.between(former, X.columns.tolist()).prior(former, X.shape[1], plan)
    return select_classes(prior, former, np.unique(y))


def select_classes(weights: Array, former: FormerModel, classes: Array) -> Array:
    """The columns of `weights` for `classes`, with zeros for one that the former task lacked."""
    return weights @ (np.array(former.classes)[:, None] == classes)


def least_squares(X: pd.DataFrame, y: Array, prior: Array | None, penalty: float) -> Linear:
    classes, Y = one_against_rest(y)
    return Linear(classes, *biased_least_squares(X.to_numpy(), Y, prior, penalty))
