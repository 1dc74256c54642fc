"""A user's trees as plain arrays, and their average over the features that were lost."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from reform.linalg.matrix import Array
from reform.storage.predictor import BOTH, LEAF, check_nodes
from reform.storage.schema import Record


@dataclass(frozen=True, eq=False)
class RawTrees:
    """Trees that split on raw values. Nodes are numbered through all of them, parents first.

    A row goes to a node's first child if its value is at most the threshold or, where the node
    lists `categories`, is one of those. A node whose feature is `BOTH` sends it to both children,
    weighted by their `shares` of the node's training rows. `values` is (nodes, values in a leaf),
    and a split has the mean of its leaves. A tree adds to the outputs from its own in `outputs` on.
    """

    roots: Array
    outputs: Array
    features: Array
    children: Array
    thresholds: Array
    missing_left: Array
    category_starts: Array
    categories: Array
    shares: Array
    values: Array

    def sums(self, X: Array, outputs: int) -> Array:
        """The sum of the trees' values for the rows X, as (rows, outputs)."""
        from reform.former.kernels import walk

        arrays, width, reach = self._for_walking
        if X.shape[1] < width or outputs < reach:
            raise ValueError("The model's trees read a column that it does not have.")
        sums = np.zeros((outputs, len(X)))
        walk(np.ascontiguousarray(X.T, np.float64), *arrays, len(self.levels), sums)
        return sums.T

    def mean(self, outputs: int) -> Array:
        """The trees' sum, averaged over their training rows."""
        places = self.outputs[:, None] + np.arange(self.values.shape[1])
        return np.bincount(places.ravel(), self.values[self.roots].ravel(), outputs)

    @cached_property
    def levels(self) -> list[Array]:
        """The splits at each depth."""
        levels, nodes = [], self.roots
        while len(nodes := nodes[self.features[nodes] != LEAF]):
            levels.append(nodes)
            nodes = self.children[nodes].ravel()
        return levels

    @cached_property
    def numeric_splits(self) -> Array:
        """The nodes that separate numbers, and do not just separate missing values from others."""
        is_numeric = (self.features >= 0) & (np.diff(self.category_starts) == 0)
        return np.flatnonzero(is_numeric & (np.abs(self.thresholds) < 1e30))

    def compute_node_shares(self) -> Array:
        """Each node's share of its tree's training rows."""
        shares = self.shares.copy()
        for nodes in self.levels:
            shares[self.children[nodes]] *= shares[nodes, None]
        return shares

    def find_used_codes(self, feature: int, code_count: int) -> Array:
        """For each code of a categorical feature, whether a split routes it unlike NaN."""
        sizes, is_split = np.diff(self.category_starts), self.features == feature
        is_listed, sends_nan_left = np.repeat(is_split, sizes), self.missing_left > 0
        codes, listed_with_nan = self.categories[is_listed], np.repeat(sends_nan_left, sizes)
        with_nan, without_nan = (
            np.bincount(codes[mask[is_listed]], minlength=code_count)[:code_count]
            for mask in (listed_with_nan, ~listed_with_nan)
        )
        # An ordered feature is split on thresholds.
        is_ordered = is_split & (sizes == 0)
        low = self.thresholds[is_ordered & ~sends_nan_left].max(initial=-np.inf)
        high = self.thresholds[is_ordered & sends_nan_left].min(initial=np.inf)
        nan_left_count = np.count_nonzero(is_split & ~is_ordered & sends_nan_left)
        all_codes = np.arange(code_count)
        is_beyond = (all_codes <= low) | (all_codes > high)
        return is_beyond | (without_nan > 0) | (with_nan < nan_left_count)

    def with_means(self) -> RawTrees:
        """With each split's value worked out from its leaves."""
        values = self.values.copy()
        for nodes in reversed(self.levels):
            pairs = self.children[nodes]
            values[nodes] = (values[pairs] * self.shares[pairs, None]).sum(axis=1)
        return replace(self, values=values)

    def only(self, kept: Array) -> RawTrees:
        """Averaged over all features but the `kept`, which are numbered anew in that order.

        A branch that reads none of them becomes a leaf.
        """
        places = np.full(max(self.features.max(), kept.max(initial=0), 0) + 1, BOTH)
        places[kept] = np.arange(len(kept))
        features = np.where(self.features < 0, self.features, places[self.features.clip(0)])
        for nodes in reversed(self.levels):
            above_leaves = (features[self.children[nodes]] == LEAF).all(axis=1)
            features[nodes[above_leaves & (features[nodes] == BOTH)]] = LEAF
        return replace(self, features=features).reachable()

    def reachable(self) -> RawTrees:
        """Only the nodes that a row can reach, numbered by depth. A leaf keeps only its value."""
        nodes = np.concatenate([self.roots, *(self.children[x].ravel() for x in self.levels)])
        features, numbers = self.features[nodes], np.zeros(len(self.features), np.int32)
        numbers[nodes], splits = np.arange(len(nodes)), features >= 0
        sizes = np.diff(self.category_starts)[nodes] * splits
        starts = np.append(0, np.cumsum(sizes))
        listed = np.repeat(self.category_starts[nodes] - starts[:-1], sizes) + np.arange(starts[-1])
        return RawTrees(
            numbers[self.roots],
            self.outputs,
            features.astype(np.int32),
            numbers[self.children[nodes]] * (features != LEAF)[:, None],
            np.where(splits, self.thresholds[nodes], 0),
            self.missing_left[nodes] * splits,
            starts,
            self.categories[listed],
            self.shares[nodes],
            self.values[nodes],
        )

    def likely_values(self, width: int, rows: int) -> Array:
        """Sampled rows. A feature takes values beside its thresholds, or its listed categories."""
        random, X = np.random.default_rng(0), np.zeros((rows, width))
        sizes, plain = np.diff(self.category_starts), self.numeric_splits
        cuts = self.thresholds[plain]
        step = np.maximum(np.abs(cuts), 1e-3) * 1e-5
        values = np.concatenate([cuts - step, cuts + step, self.categories])
        owners = np.append(np.tile(self.features[plain], 2), np.repeat(self.features, sizes))
        order, counts = np.argsort(owners, kind="stable"), np.bincount(owners, minlength=width)
        picks = np.cumsum(counts) - counts + (random.random((rows, width)) * counts).astype(int)
        X[:, counts > 0] = values[order[picks[:, counts > 0]]]
        return X

    def to_record(self) -> Record:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def _for_walking(self) -> tuple[list[Array], int, int]:
        """The arrays that `walk` takes, and how many features and outputs they reach."""
        record = self.to_record()
        # Trees also come from pickles, which no file's check has seen.
        width, outputs = check_nodes(record)
        types = "i8", "i8", "i4", "i4", "f8", "?", "i8", "f8", "f8", "f8"
        return list(map(np.ascontiguousarray, record.values(), types, strict=True)), width, outputs
