"""Shrunk Gaussian discriminants from soft labels, and class shares imposed on scores."""

from dataclasses import dataclass

import numpy as np

from reform.anchor.settings import AnchorSettings
from reform.linalg.geometry import principal_axes
from reform.linalg.matrix import (
    Array,
    Matrix,
    centre,
    mean_before_scaling,
    row_squares,
    softmax,
    times,
)


@dataclass(frozen=True)
class Groups:
    """Each group's class, and each row's chance of each group given that class: (rows, groups)."""

    classes: Array
    probabilities: Array


@dataclass(frozen=True)
class Discriminant:
    """Centred rows with their leading axes, so that refitting on new labels costs one pass.

    The classes share a covariance: full along the axes, and a sphere outside them. `points` are
    the rows along the axes, and `total` is their whole variance.
    """

    rows: Matrix
    mean: Array
    variances: Array
    axes: Array
    points: Array
    total: float
    settings: AnchorSettings

    @classmethod
    def on(cls, X: Matrix, settings: AnchorSettings) -> Discriminant:
        rows, mean = centre(X)
        variances, axes = principal_axes(rows, settings.axes)
        points = times(rows, axes).astype(np.float32)
        return cls(rows, mean, variances, axes, points, float(row_squares(rows).mean()), settings)

    def fit(self, posterior: Array) -> tuple[Array, Array]:
        """Weights and offsets that give each class's log-likelihood from a centred row."""
        means, along, outer = self._class_means(posterior)
        weights = self.axes @ self._whiten(along, posterior.sum(axis=0)) + outer
        return weights, -0.5 * (means * weights).sum(axis=0)

    def evidence(self, posterior: Array, groups: Groups, weight: float) -> Array:
        """Each row's log-likelihood of each class, times `weight`, with a mean for each group."""
        means, along, outer = self._class_means(posterior)
        members = posterior.astype(np.float32)[:, groups.classes] * groups.probabilities
        sizes = members.sum(axis=0)
        penalty = self.settings.group_penalty
        centres = self.points.T @ members + penalty * along[:, groups.classes]
        centres /= sizes + penalty
        inner = weight * self._whiten(centres, sizes)
        scores = self.points @ inner.astype(np.float32)
        scores -= 0.5 * (centres * inner).sum(axis=0).astype(np.float32)
        likely = softmax(scores) * groups.probabilities
        by_class = likely @ np.eye(posterior.shape[1], dtype=np.float32)[groups.classes]
        outside = times(self.rows, outer) - 0.5 * (means * outer).sum(axis=0)
        return np.log(by_class + 1e-30) + weight * outside

    @property
    def _shrinkage(self) -> float:
        rank, least = len(self.variances), self.settings.shrinkage
        return least + (1 - least) * rank / (rank + 2 * len(self.rows))

    def _shrunk(self, variances: Array) -> Array:
        sphere = max(self.total, 1e-12) / self.rows.shape[1]
        return (1 - self._shrinkage) * np.maximum(variances, 0) + self._shrinkage * sphere

    def _class_means(self, posterior: Array) -> tuple[Array, Array, Array]:
        """The means, their part along the axes, and the weights that the rest of them earns."""
        means = times(self.rows.T, posterior) / (posterior.sum(axis=0) + 1)
        along = self.axes.T @ means
        unexplained = self.total - self.variances.sum()
        outside = self._shrunk(unexplained / max(self.rows.shape[1] - len(self.variances), 1))
        return means, along, self.settings.outside_weight * (means - self.axes @ along) / outside

    def _whiten(self, centres: Array, sizes: Array) -> Array:
        within = np.diag(self.variances) - (centres * (sizes / len(self.rows))) @ centres.T
        sphere = self._shrunk(np.zeros(len(within)))
        return np.linalg.solve((1 - self._shrinkage) * within + np.diag(sphere), centres)


def balance(scores: Array, shares: Array, free: Array, strength: float, steps: int) -> Array:
    """Offsets that move the mean posterior toward `shares`. Classes marked `free` get none."""
    posterior, weights = softmax(scores), np.ones(len(shares))
    for _ in range(steps):
        mass = mean_before_scaling(posterior, weights) + 1e-9
        spare = (mass * weights)[~free].sum() / shares[~free].sum()
        weights = np.where(free, 1, (spare * shares / mass) ** strength)
    return np.log(weights)
