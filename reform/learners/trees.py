"""Many trees as plain arrays: they can be saved without pickle, and are all walked at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reform.linalg.matrix import Array
from reform.storage.consistency import check_trees
from reform.storage.schema import Record

# A sweep's time grows with a tree's splits, and a walk's with its depth. They meet near here.
_MOST_SPLITS_TO_SWEEP = 600


@dataclass(frozen=True, eq=False)
class Trees:
    """Trees on whole-number codes. Nodes are numbered through all of them.

    A row moves to `children[node, 1]` if its code in `features[node]` is above `thresholds[node]`.
    A leaf is both its own children. `values` is (leaves, outputs), in the order of the nodes.
    """

    roots: Array
    features: Array
    thresholds: Array
    children: Array
    values: Array

    @classmethod
    def joined(cls, parts: Sequence[Trees], scale: float = 1.0) -> Trees:
        starts = np.cumsum([0, *(len(part.features) for part in parts)], dtype=np.int32)
        # Half precision is what a file holds, so saving changes no prediction.
        values = np.concatenate([part.values for part in parts]) * scale
        return cls(
            np.concatenate(
                [part.roots + start for part, start in zip(parts, starts, strict=False)]
            ),
            np.concatenate([part.features for part in parts]),
            np.concatenate([part.thresholds for part in parts]),
            np.concatenate(
                [part.children + start for part, start in zip(parts, starts, strict=False)]
            ),
            values.astype(np.float16).astype(np.float32),
        )

    def __call__(self, codes: Array) -> Array:
        """The sum of the trees' values, (rows, outputs)."""
        from reform.learners.kernels import SWEPT_ROWS, add_leaves, add_leaves_by_sweep

        parts, width = self._for_walking
        if codes.shape[1] < width:
            raise ValueError("The model's trees read a column that it does not have.")
        sums = np.zeros((len(codes), self.values.shape[1]))
        codes = np.ascontiguousarray(codes, np.int16)
        if len(codes) >= SWEPT_ROWS and self._for_sweeping:
            add_leaves_by_sweep(codes, *self._for_sweeping, sums)
        else:
            add_leaves(codes, *parts, sums)
        return sums

    def to_record(self) -> Record:
        return {
            "roots": self.roots,
            "features": self.features,
            "thresholds": self.thresholds,
            "children": self.children,
            "values": self.values.astype(np.float16),
        }

    @classmethod
    def from_record(cls, record: Record) -> Trees:
        parts = "roots", "features", "thresholds", "children"
        roots, features, thresholds, children = (record[part] for part in parts)
        return cls(roots, features, thresholds, children, record["values"].astype(np.float32))

    @cached_property
    def _for_walking(self) -> tuple[list[Array], int]:
        """The arrays that `add_leaves` takes, and how many columns they read."""
        # Trees also come from pickles, which no file's check has seen.
        width = int(self.features.max(initial=0)) + 1
        check_trees(vars(self), width, self.values.shape[-1])
        leaves = self.children[:, 0] == np.arange(len(self.children))
        values = np.zeros((len(leaves), self.values.shape[1]), np.float32)
        values[leaves] = self.values
        parts = self.features, self.thresholds, self.children, self.roots, values
        types = np.int16, np.int16, np.int32, np.int64, np.float32
        return list(map(np.ascontiguousarray, parts, types, strict=True)), width

    @cached_property
    def _for_sweeping(self) -> list[Array] | None:
        """The arrays that `add_leaves_by_sweep` takes, if the trees are small and in order."""
        features, thresholds, children, roots, values = self._for_walking[0]
        nodes = np.flatnonzero(children[:, 0] != np.arange(len(children)))
        if not 0 < len(nodes) <= _MOST_SPLITS_TO_SWEEP * len(roots) or (np.diff(roots) <= 0).any():
            return None
        family = np.column_stack([nodes, children[nodes]])
        trees = np.searchsorted(roots, family, "right") - 1
        family -= roots[trees]
        if (trees != trees[:, :1]).any() or trees.min() < 0 or family.max() >= 2**15:
            return None
        splits = np.column_stack([family[:, 0], features[nodes], thresholds[nodes], family[:, 1:]])
        starts = np.append(np.searchsorted(nodes, roots), len(nodes))
        return [np.ascontiguousarray(splits, np.int16), starts, roots, values]
