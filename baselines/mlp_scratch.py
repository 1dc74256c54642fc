"""A network of the former one's shape, trained on the labelled rows alone."""

import warnings
from typing import Any

import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from reform import Array

PREPARATION = "zscore"


def fit(
    X: pd.DataFrame, y: Array, former_network: Any, seed: int, alpha: float = 5.0, epochs: int = 100
) -> Any:
    network = MLPClassifier(
        former_network.hidden_layer_sizes, alpha=alpha, max_iter=epochs, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return network.fit(X, y)
