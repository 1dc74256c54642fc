"""Ridge regression on the bins' codes, under a target's own loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reform.learners.growing import Examples
from reform.linalg.matrix import Array, times
from reform.tables.bins import MISSING
from reform.tables.target import Target


@dataclass(frozen=True, eq=False)
class Linear:
    """A linear model of codes less their `centres`. `weights` is (columns, outputs)."""

    centres: Array
    weights: Array
    intercept: Array

    @classmethod
    def mean(cls, models: Sequence[Linear]) -> Linear:
        parts = [(each.centres, each.weights, each.intercept) for each in models]
        return cls(*(np.mean(part, axis=0) for part in zip(*parts, strict=True)))

    def __call__(self, codes: Array) -> Array:
        return times(centred_codes(codes, self.centres), self.weights) + self.intercept


def centred_codes(codes: Array, centres: Array) -> Array:
    """A missing value counts as its column's centre."""
    return (codes - centres.astype(np.float32)) * (codes != MISSING)


def fit_ridge(target: Target, examples: Examples, intercept: Array, penalty: float) -> Linear:
    """What to add to the scores `intercept`. The `penalty` applies to standardised columns."""
    from scipy.optimize import minimize

    seen, targets, weights = examples.codes != MISSING, examples.targets, examples.weights
    centres = (examples.codes * seen).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    X = centred_codes(examples.codes, centres)
    scales = np.append(1 / (X.std(axis=0) + 0.3), 1)[:, None] / np.sqrt(penalty)
    X = np.column_stack([X, np.ones(len(X), np.float32)])

    def objective(flat: Array) -> tuple[float, Array]:
        W = flat.reshape(len(scales), -1)
        expected = target.link(intercept + times(X, scales * W))
        slope = scales * times(X.T, (expected - targets) * weights[:, None]) + W
        return weights @ target.prediction_losses(
            expected, targets
        ) + flat @ flat / 2, slope.ravel()

    found = minimize(
        objective,
        np.zeros(len(scales) * len(intercept)),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": 40, "ftol": 1e-4, "maxcor": 5},
    )
    W = scales * found.x.reshape(len(scales), -1)
    return Linear(centres, W[:-1], W[-1])
