"""Grow forests and boosted trees, with random thresholds.

One tree serves all classes, so thirty cost little more than two, and a leaf's least size is exact.
"""

from dataclasses import dataclass

import numpy as np

from reform.learners.trees import Trees
from reform.linalg.matrix import Array
from reform.progress import progress
from reform.tables.target import Target


@dataclass(frozen=True)
class Shape:
    """`features` is the share of the columns tried at each split, up to `most_features`.

    `cuts` thresholds are tried in each. A share of the `rows` picks the splits, and all of them
    give the leaves' values, under a ridge `penalty`.
    """

    depth: int
    leaf_rows: int
    features: float
    most_features: int = 16
    cuts: int = 1
    rows: float = 1.0
    penalty: float = 0.0


@dataclass(frozen=True)
class Examples:
    """Rows to learn from. `targets` is (rows, outputs): class shares, or a number."""

    codes: Array
    targets: Array
    weights: Array

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array) -> Examples:
        return Examples(self.codes[rows], self.targets[rows], self.weights[rows])


def forest(examples: Examples, shape: Shape, count: int, seed: int) -> Trees:
    """Its sum is the mean target of a row's neighbours."""
    return Trees.joined(_mean_trees(examples, shape, count, seed)[0], 1 / count)


def column_importance(examples: Examples, shape: Shape, count: int) -> Array:
    """Each column's share in what a forest's splits gain."""
    gains = _mean_trees(examples, shape, count, 0)[1]
    return gains / max(gains.sum(), 1e-30)


def _mean_trees(
    examples: Examples, shape: Shape, count: int, seed: int
) -> tuple[list[Trees], Array]:
    """The trees, and what each column's splits gained."""
    grower, (targets, weights) = _Grower(examples, shape, seed), _by_columns(examples)
    targets *= weights
    unused = np.zeros_like(targets)
    return [grower.grow(targets, weights, unused) for _ in range(count)], grower.gains


def boost(
    target: Target,
    examples: Examples,
    start: Array,
    shape: Shape,
    rate: float,
    rounds: float,
    seed: int,
    effort: float = 1.0,
) -> Trees:
    """Newton boosting from the scores `start`. Its sum is what to add to them.

    An `effort` below 1 grows that share of the `rounds`, at a higher rate.
    """
    rate, rounds = rate * min(effort**-0.5, 2), max(round(rounds * effort), 1)
    grower, (targets, weights) = _Grower(examples, shape, seed), _by_columns(examples)
    scores, trees = np.array(start, np.float32, order="F"), []
    for _ in progress(range(rounds), "Growing trees", "tree"):
        expected = target.link(scores)
        slopes = rate * (targets - expected) * weights
        trees.append(grower.grow(slopes, target.curvature(expected) * weights, scores))
    return Trees.joined(trees)


def _by_columns(examples: Examples) -> tuple[Array, Array]:
    """The targets and a weight for each, with each output's values together in memory."""
    weights = np.broadcast_to(examples.weights[:, None], examples.targets.shape)
    return np.array(examples.targets, np.float32, order="F"), np.array(
        weights, np.float32, order="F"
    )


class _Grower:
    def __init__(self, examples: Examples, shape: Shape, seed: int) -> None:
        self._codes = np.ascontiguousarray(examples.codes, dtype=np.int16)
        self._columns = np.ascontiguousarray(self._codes.T)
        self.gains = np.zeros(len(self._columns))
        self._shape = shape
        self._random = np.random.default_rng(seed)
        self._tried = max(min(round(shape.features * len(self._columns)), shape.most_features), 2)

    def grow(self, above: Array, below: Array, fitted: Array) -> Trees:
        """A tree whose leaves' values are their sums of `above` over their sums of `below`.

        Each row's value is added to `fitted`, whose columns must each lie together in memory.
        """
        from reform.learners.kernels import fit_leaves, split_nodes

        above, below = (np.ascontiguousarray(x.T, np.float32) for x in (above, below))
        rows, shape = np.arange(len(self._codes), dtype=np.uint32), self._shape
        if shape.rows < 1:
            rows = rows.compress(self._random.random(len(rows), np.float32) < shape.rows)
        nodes = np.empty((2 * min(2**shape.depth, len(rows) // shape.leaf_rows + 1), 4), np.int32)
        penalty = shape.penalty + 1e-6
        count = split_nodes(
            self._columns,
            rows,
            self._sketch(above),
            below.sum(axis=0) / len(below),
            shape.depth,
            shape.leaf_rows,
            self._tried,
            shape.cuts,
            penalty,
            int(self._random.integers(2**31)),
            nodes,
            self.gains,
        )
        features, thresholds = np.ascontiguousarray(nodes[:count, :2].T, np.int16)
        tree = features, thresholds, (children := nodes[:count, 2:].copy())
        values = np.empty((len(above), count), np.float32)
        fit_leaves(self._codes, *tree, above, below, penalty, values, fitted.T)
        return Trees(np.zeros(1, np.int32), *tree, values.T[children[:, 0] == children[:, 1]])

    def _sketch(self, slopes: Array, most: int = 6) -> Array:
        """A few random mixes of many classes split nearly as well as all. Of two, one tells all."""
        if len(slopes) > most:
            return self._random.standard_normal((most, len(slopes)), np.float32) @ slopes
        return slopes[int(len(slopes) == 2) :]
