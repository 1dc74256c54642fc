"""The inputs of REFORM-A and REFORM-B as arrays, and their weights as a classifier."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from _linear import Linear, Logistic, least_squares, select_classes

from reform import Array, FormerModel, Overlap, sharpness, signs


@dataclass(frozen=True)
class ReformInputs:
    """`former` has a column of weights for each of `classes`, which are those of both tasks."""

    X: pd.DataFrame
    y: Array
    classes: Array
    former: FormerModel
    overlap: Overlap

    @classmethod
    def from_trial(cls, X: pd.DataFrame, y: Array, former: FormerModel) -> ReformInputs:
        classes = np.union1d(former.classes, y)
        weights = select_classes(former.weights, former, classes)
        former = replace(former, classes=classes.tolist(), weights=weights)
        return cls(X, y, classes, former, Overlap.between(former, X.columns.tolist()))

    def get_arrays(self, plan: Array | None) -> tuple[Array, Array, Array, Array]:
        """The solvers' `X`, `Y`, `prior` and `own`."""
        Y = signs(np.searchsorted(self.classes, self.y), len(self.classes))
        prior = self.overlap.prior(self.former, self.X.shape[1], plan)
        return self.X.to_numpy(), Y, prior, self.overlap.own

    def create_model(self, W: Array, b: Array, with_lssvm: bool) -> Linear:
        """`with_lssvm` adds LSSVM's scores, as the ensemble of the paper's Section 6.3 does."""
        if not with_lssvm:
            scale = sharpness(len(self.classes))
            return Logistic(self.classes, scale * W, scale * b)
        lssvm = least_squares(self.X, self.y, None, 1.0)
        has_label = np.isin(self.classes, lssvm.classes)
        W[:, has_label] += lssvm.weights
        b[has_label] += lssvm.intercept
        b[~has_label] -= 1
        return Linear(self.classes, W, b)
