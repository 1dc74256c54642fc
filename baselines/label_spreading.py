"""scikit-learn's label spreading on the current rows' leading components. It reuses nothing."""

import warnings
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.semi_supervised import LabelSpreading

from reform import Array, nearest_rows, principal_axes, times, unit_rows

PREPARATION = "squashed"


@dataclass
class Neighbours:
    """A neighbour kernel that remembers its answers, since every number of shots asks again."""

    axes: Array
    count: int
    answers: dict[bytes, sparse.csr_matrix] = field(default_factory=dict)

    def points(self, X: pd.DataFrame) -> Array:
        return np.asarray(unit_rows(times(X.to_numpy(), self.axes)), np.float32)

    def __call__(self, fitted: Array, asked: Array) -> sparse.csr_matrix:
        if (key := asked.tobytes()) not in self.answers:
            found = nearest_rows(asked, fitted, min(self.count, len(fitted)))
            links = sparse.csr_matrix(found.T, dtype=np.float64)
            self.answers[key] = links + links.T if np.array_equal(fitted, asked) else links
        return self.answers[key].tocsr(copy=True)


@dataclass(frozen=True)
class Model:
    classes_: Array
    kernel: Neighbours
    spreading: LabelSpreading

    def predict(self, X: pd.DataFrame) -> Array:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    vars(predict)["picks_likeliest"] = True

    def predict_proba(self, X: pd.DataFrame) -> Array:
        # A row that no label reaches has 0/0 for its probabilities, and gets even ones.
        with np.errstate(invalid="ignore"):
            shares = self.spreading.predict_proba(self.kernel.points(X))
        return np.nan_to_num(shares, nan=1 / len(self.classes_))


def precompute(
    current: pd.DataFrame, components: int = 30, neighbours: int = 10
) -> tuple[Neighbours, Array]:
    kernel = Neighbours(principal_axes(current.to_numpy(), components)[1], neighbours)
    return kernel, kernel.points(current)


def fit(
    X: pd.DataFrame, y: Array, precomputed: tuple[Neighbours, Array], alpha: float = 0.9
) -> Model:
    kernel, points = precomputed
    targets = np.full(len(points), -1)
    classes, targets[X.index] = np.unique(y, return_inverse=True)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return Model(classes, kernel, LabelSpreading(kernel, alpha=alpha).fit(points, targets))
