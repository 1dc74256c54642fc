"""Update a model's scores from labels: an intercept, a slope and a ridge, each shrunk toward 0.

No one penalty suits both a task that moved and one that did not. So several are fitted, and
averaged by how well each explains the labels: its marginal likelihood.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from _boosting import on_former_rows, widened
from _features import linear_features
from _tables import Model, encoded
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from reform import Array

# The change in the level and in the slope where a task has not moved.
_SLIGHT_CHANGE = 0.05


@dataclass(frozen=True)
class Prior:
    """Standard deviations of the change in the level, in the slope, and in each feature's weight.

    The level and the weights are in log odds or, for a number, in units of the noise.
    `log_weight` is the prior's own log probability, up to a constant.
    """

    level: float
    slope: float
    feature: float = 0.0
    log_weight: float = 0.0


def _shift(former: pd.DataFrame, current: pd.DataFrame) -> float:
    """The mean squared z-score of the change in the columns' means, or 1 if chance explains it."""
    features = linear_features(former)
    before, now = features(former), features(current)
    by_chance = before.var(axis=0).sum() * (1 / len(before) + 1 / len(now))
    return max(((now.mean(axis=0) - before.mean(axis=0)) ** 2).sum() / (by_chance or 1), 1)


@dataclass(frozen=True)
class Start:
    """A `model` to update. `features` are made from a table and the model's scores on it.

    The more the shared columns `shift`, the likelier it is that the target moved too.
    """

    model: Model
    current: pd.DataFrame
    former_y: Array
    shift: float = 1.0
    features: Callable[[pd.DataFrame, Array], Array] = lambda table, scores: scores[:, :0]

    @classmethod
    def from_shared_boost(
        cls, former_data: tuple[pd.DataFrame, Array], shared: list[str], current: pd.DataFrame
    ) -> Start:
        X, y = former_data
        return cls(on_former_rows(former_data, shared), current, y, _shift(X[shared], current))

    def recalibrations(self, level: float, slope: float, odds_moved: float) -> list[Prior]:
        """One prior for a task that is unchanged, and one for a task that moved about so far."""
        moved = Prior(level, slope, log_weight=np.log(min(odds_moved * self.shift, 1)))
        return [Prior(_SLIGHT_CHANGE, _SLIGHT_CHANGE), moved]

    def updated(self, X: pd.DataFrame, y: Array, priors: list[Prior]) -> Model:
        if not len(y):
            return self.model
        start = widened(self.model, y)
        classes = start.classes_
        # The slope turns the scores about their mean, so that it does not move their level.
        centre = start.scores(self.current).mean(axis=0)
        unit = (self.former_y.std() or 1) if classes is None else 1

        def inputs(table: pd.DataFrame) -> tuple[Array, Array, Array]:
            known = self.model.scores(table)
            offset = known if start is self.model else start.scores(table)
            return offset, (offset - centre) / unit, self.features(table, known)

        offset, turn, features = inputs(X)
        # The best weights lie in the span of the labelled rows, which keeps a wide table cheap.
        basis = np.linalg.qr(features.T)[0]
        rows = np.column_stack([np.ones(len(y)), features @ basis])
        slope, weights = _averaged(offset, turn, rows, y, classes, priors)

        def scores(table: pd.DataFrame) -> Array:
            offset, turn, features = inputs(table)
            return offset + slope * turn + weights[0] + features @ (basis @ weights[1:])

        return Model(classes, scores)


def _averaged(
    offset: Array, turn: Array, rows: Array, y: Array, classes: Array | None, priors: list[Prior]
) -> tuple[float, Array]:
    """The posterior means of the slope, and of the weights of `rows`, whose first is the level."""
    solve = _least_squares if classes is None else _softmax_regression
    fits = []
    for prior in priors:
        scales = np.append(prior.level, np.full(rows.shape[1] - 1, prior.feature))
        slope, weights, evidence = solve(
            offset, prior.slope * turn, rows * scales, encoded(y, classes)
        )
        fits.append((prior.slope * slope, scales[:, None] * weights, evidence + prior.log_weight))
    slopes, weights, evidences = map(np.array, zip(*fits, strict=True))
    shares = softmax(evidences)
    return shares @ slopes, np.tensordot(shares, weights, 1)


def _least_squares(offset: Array, turn: Array, rows: Array, y: Array) -> tuple[float, Array, float]:
    """The slope, the weights and the log evidence, under unit priors and unknown noise."""
    design, residuals = np.hstack([turn, rows]), y - offset[:, 0]
    precision = design.T @ design + np.eye(design.shape[1])
    weights = np.linalg.solve(precision, design.T @ residuals)
    loss = max(residuals @ (residuals - design @ weights), np.finfo(float).tiny)
    evidence = -(len(y) * np.log(loss) + np.linalg.slogdet(precision)[1]) / 2
    return weights[0], weights[1:, None], evidence


def _softmax_regression(
    offset: Array, turn: Array, rows: Array, codes: Array
) -> tuple[float, Array, float]:
    """The same for classes, by Laplace's approximation."""
    targets = np.eye(offset.shape[1])[codes]
    turn = turn - turn.mean(axis=1, keepdims=True)

    def log_probabilities(flat: Array) -> Array:
        return log_softmax(offset + flat[0] * turn + rows @ flat[1:].reshape(rows.shape[1], -1), 1)

    def objective(flat: Array) -> tuple[float, Array]:
        logs = log_probabilities(flat)
        errors = np.exp(logs) - targets
        gradient = np.append(np.vdot(errors, turn), rows.T @ errors)
        return flat @ flat / 2 - np.vdot(logs, targets), gradient + flat

    zeros = np.zeros(1 + rows.shape[1] * offset.shape[1])
    found = minimize(objective, zeros, jac=True, method="L-BFGS-B", tol=1e-5)
    probabilities = np.exp(log_probabilities(found.x))
    # The curvature is taken class by class. One of its K directions, a shift of all scores, is
    # flat, so the others share the whole of it. With two classes, that is exact.
    free = 1 - 1 / max(offset.shape[1], 2)
    curvatures = (probabilities * (1 - probabilities) / free).T
    spread = free * sum(
        np.linalg.slogdet(rows.T * each @ rows + np.eye(rows.shape[1]))[1] for each in curvatures
    )
    spread += np.log1p(
        np.vdot(probabilities, turn**2) - ((probabilities * turn).sum(axis=1) ** 2).sum()
    )
    return found.x[0], found.x[1:].reshape(rows.shape[1], -1), -found.fun - spread / 2
