"""A linear SVM on the labelled rows alone, one class against the rest."""

import numpy as np
import pandas as pd
from _linear import Linear, from_scikit_learn
from sklearn.svm import LinearSVC

from reform import Array

PREPARATION = "squashed_unit"
PUBLISHED = {"C": 0.001}


def fit(X: pd.DataFrame, y: Array, seed: int, C: float = 1.0) -> Linear:
    model = LinearSVC(C=C, tol=1e-2, random_state=seed).fit(X.to_numpy(), y)
    return from_scikit_learn(np.unique(y), model)
