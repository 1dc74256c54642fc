"""What the former task knew of `p(columns | class)`, in a form that fits any overlap."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from reform.linalg.geometry import principal_axes
from reform.linalg.matrix import (
    Array,
    Centred,
    Matrix,
    blocks,
    cross,
    dense,
    select,
    softmax,
    take_rows,
    times,
    unit_rows,
)
from reform.storage.schema import Record
from reform.tables.preparation import Preparation

GROUP_ROWS = 10
_HALVINGS = 5
_MOST_GROUPS = 1000
# Of all groups and columns. This bounds the file.
_MOST_MEANS = 500_000
_SHAPE_ROWS = 10_000


@dataclass(frozen=True)
class Mixture:
    """Gaussians with one covariance, a few for each class, as linear scores on some columns."""

    columns: Array
    weights: Array
    offsets: Array
    classes: Array

    def scores(self, Z: Matrix) -> Array:
        """Shape (rows, groups)."""
        return (Z[:, self.columns] @ self.weights + self.offsets).astype(np.float32, copy=False)

    def log_likelihood(self, Z: Matrix, classes: int) -> Array:
        """Shape (rows, classes), up to a constant in each row."""
        members = np.eye(classes, dtype=np.float32)[self.classes]
        result = np.empty((len(Z), classes))
        for part in blocks(len(Z), len(self.offsets), 2**18):
            result[part] = np.log(softmax(self.scores(Z[part])) @ members + 1e-9)
        return result

    def to_record(self) -> Record:
        return {
            "columns": self.columns,
            "weights": self.weights,
            "offsets": self.offsets,
            "classes": self.classes,
        }

    @classmethod
    def from_record(cls, record: Record) -> Mixture:
        return cls(record["columns"], record["weights"], record["offsets"], record["classes"])


@dataclass(frozen=True)
class ClassModel:
    """Moments of m squashed columns. Each class is cut into groups of similar rows.

    `means` is (groups, m), `covariance` (m, m) is pooled within the groups, and `classes` and
    `sizes` describe each group. A column's shape is its mean and spread after squashing, which
    no change of units moves, and `shape_noise` (2, m) is one row's variance in those.
    `separation` (m) is the F ratio between classes of a column and its square: about 1 where the
    labels say nothing of it.
    """

    means: Array
    covariance: Array
    classes: Array
    sizes: Array
    shape_noise: Array
    separation: Array

    @classmethod
    def fit(cls, Z: Matrix, kept: Array, codes: Array, preparation: Preparation) -> ClassModel:
        """Group the rows by all columns of Z, and keep the moments of the columns `kept`."""
        groups = _groups(Z, codes, min(_MOST_GROUPS, _MOST_MEANS / max(len(kept), 1)))
        sizes = np.array([len(rows) for rows in groups])
        Z = select(Z, kept)
        means = averages(Z, groups)
        weighted = means * np.sqrt(sizes)[:, None]
        covariance = (cross(Z, Z) - weighted.T @ weighted) / len(Z)
        shapes = _column_summaries(Z, kept, codes, preparation)
        classes = np.array([codes[rows[0]] for rows in groups])
        return cls(means.astype(np.float32), covariance.astype(np.float32), classes, sizes, *shapes)

    def ungrouped(self) -> ClassModel:
        """Each class as one Gaussian."""
        classes = np.arange(self.classes.max() + 1)
        members = (self.classes == classes[:, None]) * self.sizes
        sizes = members.sum(axis=1)
        means = members @ self.means / sizes[:, None]
        apart = self.means - means[self.classes]
        covariance = self.covariance + (apart.T * self.sizes) @ apart / sizes.sum()
        return replace(self, means=means, covariance=covariance, classes=classes, sizes=sizes)

    def correlation(self, columns: Array) -> Array:
        means = self.means[:, columns]
        between = (means.T * (self.sizes / self.sizes.sum())) @ means
        return self.covariance[np.ix_(columns, columns)] + between

    def whiten(self, columns: Array, means: Array) -> Array:
        """The shrunk covariance's inverse times `means.T`."""
        covariance = self.covariance[np.ix_(columns, columns)].astype(np.float64)
        # The fewer rows there were for each column, the less the covariance is believed.
        shrinkage = 0.1 + 0.9 * len(columns) / (len(columns) + self.sizes.sum())
        sphere = (covariance.trace() / len(columns) + 1e-3) * np.eye(len(columns))
        return np.linalg.solve((1 - shrinkage) * covariance + shrinkage * sphere, means.T)

    def to_record(self) -> Record:
        return {
            "means": self.means,
            "covariance": self.covariance,
            "classes": self.classes,
            "sizes": self.sizes,
            "shape_noise": self.shape_noise,
            "separation": self.separation,
        }

    @classmethod
    def from_record(cls, record: Record) -> ClassModel:
        return cls(
            record["means"],
            record["covariance"],
            record["classes"],
            record["sizes"],
            record["shape_noise"],
            record["separation"],
        )


def averages(Z: Matrix, groups: list[Array]) -> Array:
    """The mean row of each group, (groups, columns)."""
    sizes = np.array([len(rows) for rows in groups])
    parts = (np.repeat(1 / sizes, sizes), np.concatenate(groups), np.append(0, np.cumsum(sizes)))
    weights = sparse.csr_array(parts, shape=(len(groups), len(Z)), dtype=Z.dtype)
    if isinstance(Z, Centred):
        return dense(Centred(weights @ Z.values, weights @ Z.left, Z.right))
    return (weights @ Z).astype(np.float64)


def _groups(Z: Matrix, codes: Array, most: float) -> list[Array]:
    sample = Z[:: max(1, len(Z) // 2000)]
    points = np.ascontiguousarray(unit_rows(times(Z, principal_axes(sample, 30)[1])), np.float32)
    groups = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    for _ in range(min(_HALVINGS, int(np.log2(most / len(groups))))):
        groups = [half for rows in groups for half in halve(rows, points, GROUP_ROWS)]
    return groups


def halve(rows: Array, points: Array, least: int) -> list[Array]:
    """Cut across the rows' main direction, leaving `least` rows or more on each side."""
    from reform.learners.kernels import along_main_direction

    if len(rows) < 2 * least:
        return [rows]
    along = np.empty(len(rows))
    cut = min(max(along_main_direction(points, rows, along), least), len(rows) - least)
    ordered = rows[along.argsort(kind="stable")]
    return [ordered[:cut], ordered[cut:]]


def _column_summaries(
    Z: Matrix, kept: Array, codes: Array, preparation: Preparation
) -> tuple[Array, Array]:
    """Shape noise and separation, from a sample of each class."""
    classes = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    samples = [rows[:: max(1, len(rows) * len(classes) // _SHAPE_ROWS)] for rows in classes]
    sizes = [len(rows) for rows in samples]
    members = np.repeat(np.eye(len(classes)) / sizes, sizes, axis=1).astype(np.float32)
    weights = (np.bincount(codes) / len(codes)).astype(np.float32) @ members
    Z = take_rows(Z, np.concatenate(samples))
    noise = np.empty((2, len(kept)), np.float32)
    separation = np.zeros(len(kept), np.float32)
    for part in blocks(len(kept), len(Z), 2**16):
        mean, scale = (
            x[1, kept[part]].astype("f") for x in (preparation.means, preparation.scales)
        )
        squashed = dense(Z[:, part]).astype(np.float32)
        for power in (squashed, squashed**2):
            value = power - weights @ power
            between = sizes @ (members @ value) ** 2 / max(len(classes) - 1, 1)
            separation[part] += between / (weights @ value**2 + 1e-6) / 2
        # Influence functions, which allow for the z-scoring that comes before squashing.
        grown = np.exp(squashed * scale + mean)
        z, slope = (grown - 1 / grown) / 4, 4 / (grown + 1 / grown)
        features = [(squashed * scale, slope), (squashed**2 * scale / 2, squashed * slope)]
        for k, (value, change) in enumerate(features):
            influence = value - (weights @ change) * z - (weights @ (change * z)) * z * z / 2
            influence -= weights @ influence
            noise[k, part] = weights @ influence**2
    return noise, separation
