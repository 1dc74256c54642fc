"""Logistic regression that starts from the fit that needed no current label."""

import warnings

import numpy as np
from _linear import Logistic, from_scikit_learn
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from reform import Array


def logistic(
    X: Array, y: Array, C: float, weights: Array | None = None, start: Logistic | None = None
) -> Logistic:
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) == 1 or not X.shape[1]:
        return Logistic(classes, np.zeros((X.shape[1], len(classes))), np.log(np.bincount(codes)))
    binary = len(classes) == 2
    model = LogisticRegression(alpha=1 / C, tol=1e-3, warm_start=True)
    if start and np.array_equal(start.classes, classes):
        model.coef_ = start.weights.T[int(binary) :].astype(X.dtype)
        model.intercept_ = np.asarray(start.intercept, X.dtype)[int(binary) :]
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        model.fit(X, codes, sample_weight=weights)
    fitted = from_scikit_learn(classes, model)
    return Logistic(classes, fitted.weights, fitted.intercept)


def with_labelled(
    rows: Array, labels: Array, X: Array, y: Array, label_weight: float
) -> tuple[Array, Array, Array]:
    """Add the current labelled rows, each counting `label_weight` times."""
    weights = np.repeat([1.0, label_weight], [len(rows), len(X)])
    return np.vstack([rows, X]), np.concatenate([labels, y]), weights
