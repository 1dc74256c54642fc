"""HFA (Li, Duan, Xu and Tsang, TPAMI 2014), in one solve.

The best `H` for any dual solution has rank one, so the optimum is one SVM for each class on the
kernel `(1 + λ)·K`, where K is block-diagonal in the two tasks' RBF kernels.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from _rows import per_class
from scipy.linalg import block_diag
from sklearn import config_context
from sklearn.svm import SVC

from reform import Array, squared_distances

PREPARATION = "squashed_unit"


@dataclass(frozen=True)
class KernelModel:
    classes: Array
    rows: Array
    gamma: float
    weights: Array
    intercept: Array

    def predict(self, X: pd.DataFrame) -> Array:
        rows = X.to_numpy()
        kernel = np.exp(-self.gamma * squared_distances(rows, self.rows.astype(rows.dtype)))
        return self.classes[(kernel @ self.weights + self.intercept).argmax(axis=1)]


def rbf(rows: Array) -> tuple[Array, float]:
    distances = squared_distances(rows, rows)
    gamma = 1 / max(float(distances.mean()), 1e-12)
    return np.exp(-gamma * distances), gamma


def precompute(
    former_data: tuple[pd.DataFrame, Array], seed: int, former_rows: int = 20
) -> tuple[Array, Array]:
    rows, labels = per_class(former_data, former_rows, seed)
    return rbf(rows)[0], labels


def fit(
    X: pd.DataFrame, y: Array, precomputed: tuple[Array, Array], C: float = 1.0, trace: float = 100
) -> KernelModel:
    former_kernel, former_y = precomputed
    rows = X.to_numpy(np.float64)
    kernel, gamma = rbf(rows)
    joint = (1 + trace) * block_diag(former_kernel, kernel)
    classes, labels = np.unique(y), np.concatenate([former_y, y])
    weights, intercept = np.zeros((len(joint), len(classes))), np.empty(len(classes))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for c, label in enumerate(classes):
            svm = SVC(C=C, kernel="precomputed").fit(joint, labels == label)
            weights[svm.support_, c], intercept[c] = svm.dual_coef_[0], svm.intercept_[0]
    return KernelModel(classes, rows, gamma, (1 + trace) * weights[len(former_y) :], intercept)
