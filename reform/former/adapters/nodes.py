"""Build `RawTrees` from a library's node arrays, or from a booster's text through Treelite."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from reform.former.adapters.base import MULTIPLE_TARGETS
from reform.former.predictor import Feature, Predictor
from reform.former.trees import RawTrees
from reform.linalg.matrix import Array
from reform.storage.predictor import LEAF, check_nodes

_CONVERSION_SCRIPT = """
import sys, treelite
loader, source, destination = sys.argv[1:]
getattr(treelite.frontend, loader)(source).serialize(destination)
"""
# Treelite's codes for the operator `<` and for a categorical split.
TREELITE_LESS_THAN, TREELITE_CATEGORICAL = 2, 2


@dataclass(frozen=True)
class Nodes:
    """The nodes of all trees. `sizes` and `outputs` have an entry for each tree.

    `children` are indices within the tree, and negative in a leaf. A categorical split sends
    `category_counts` of the `categories` left. `weights` are proportional to the training rows.
    """

    sizes: list[int]
    outputs: Array
    children: Array
    features: Array
    thresholds: Array
    missing_left: Array
    is_categorical: Array
    category_counts: Array
    categories: Array
    weights: Array
    values: Array

    def build_predictor(self, width: int, intercept: Array, row_count: float) -> Predictor:
        """With the identity link, and with each column named by its index."""
        roots, is_leaf = np.cumsum([0, *self.sizes[:-1]]), self.children[:, 0] < 0
        children = self.children + np.repeat(roots, self.sizes)[:, None]
        siblings, node_count = children[~is_leaf], len(is_leaf)
        # XGBoost keeps the nodes that it pruned, but no node may have two parents.
        parent_counts = np.bincount(np.append(roots, siblings).clip(0, node_count))
        if parent_counts.max() > 1 or len(parent_counts) > node_count:
            raise ValueError("Its trees are not valid, so it may be damaged.")
        shares, weights = np.ones(node_count), self.weights[siblings] + 1e-12
        shares[siblings] = weights / weights.sum(axis=1, keepdims=True)
        owners = np.repeat(np.arange(node_count), self.category_counts)
        trees = RawTrees(
            roots,
            self.outputs,
            np.where(is_leaf, LEAF, self.features),
            np.where(is_leaf[:, None], 0, children),
            np.nan_to_num(np.where(self.is_categorical, -np.inf, self.thresholds)),
            self.missing_left.astype(np.int8),
            np.append(0, np.cumsum(self.category_counts)),
            self.categories[np.lexsort((self.categories, owners))].astype(np.int64),
            shares,
            self.values,
        ).reachable()
        feature_count, output_count = check_nodes(trees.to_record())
        if feature_count > width or output_count > len(intercept):
            raise ValueError("The model's trees read a column that it does not have.")
        features, rows = [Feature(str(j)) for j in range(width)], max(int(row_count), 1)
        return Predictor(features, intercept, "identity", trees.with_means(), rows=rows)


def widen_thresholds(thresholds: Array, is_strict: Array | bool = False) -> Array:
    """The largest float64 that goes left, for splits that first round a value to float32."""
    limit = np.finfo(np.float32).max / 2
    clipped = np.clip(thresholds, -limit, limit)
    lower = clipped.astype(np.float32)
    is_too_high = (lower > clipped) | (is_strict & (lower == clipped))
    lower = np.where(is_too_high, np.nextafter(lower, np.float32(-np.inf)), lower)
    middle = (lower.astype(np.float64) + np.nextafter(lower, np.float32(np.inf))) / 2
    widened = np.where(middle.astype(np.float32) == lower, middle, np.nextafter(middle, -np.inf))
    return np.where(np.abs(thresholds) > limit, np.copysign(np.inf, thresholds), widened)


def parse_booster(text: str, loader: str, from_file: bool) -> Any:
    """Treelite's model of a booster. `loader` names a function of `treelite.frontend`.

    Those functions can crash on damaged input, so text `from_file` is parsed in a subprocess.
    """
    import treelite

    with TemporaryDirectory() as directory:
        source, destination = Path(directory, "model.json"), Path(directory, "converted")
        source.write_bytes(text.encode())
        if not from_file:
            return getattr(treelite.frontend, loader)(source)
        command = [sys.executable, "-P", "-c", _CONVERSION_SCRIPT, loader]
        command += [str(source), str(destination)]
        try:
            subprocess.run(command, capture_output=True, check=True, timeout=60 + len(text) / 1e6)
        except subprocess.SubprocessError as error:
            raise ValueError("Its trees cannot be read, so it may be damaged.") from error
        return treelite.Model.deserialize(destination)


def convert_treelite(model: Any, max_trees: int | None = None) -> Predictor:
    get_header = model.get_header_accessor().get_field
    if get_header("num_target")[0] > 1:
        raise ValueError(MULTIPLE_TARGETS)
    if not (trees := [model.get_tree_accessor(i) for i in range(model.num_tree)[:max_trees]]):
        raise ValueError("The model has no tree.")
    sizes = [len(tree.get_field("cleft")) for tree in trees]

    def concatenate(field: str) -> Array:
        return np.concatenate([tree.get_field(field) for tree in trees])

    children = np.column_stack([concatenate("cleft"), concatenate("cright")])
    is_swapped = concatenate("category_list_right_child").astype(bool)
    children[is_swapped] = children[is_swapped, ::-1]
    thresholds = concatenate("threshold")
    if thresholds.dtype == np.float32:
        thresholds = widen_thresholds(thresholds, concatenate("cmp") == TREELITE_LESS_THAN)
    outputs = get_header("class_id")[: len(trees)].clip(0).astype(np.int64)
    values = concatenate("leaf_value")[:, None].astype(np.float64)
    if len(vectors := concatenate("leaf_vector")):
        values = np.zeros((len(children), get_header("leaf_vector_shape")[1]))
        values[children[:, 0] < 0] = vectors.reshape(-1, values.shape[1])
    if get_header("average_tree_output")[0]:
        values /= np.count_nonzero(outputs == 0)
    # XGBoost has no row counts, only sums of Hessians. A tree of one leaf needs neither.
    field = "data_count" if len(concatenate("data_count")) else "sum_hess"
    weights = np.concatenate(
        [tree.get_field(field) if n > 1 else [1] for tree, n in zip(trees, sizes, strict=True)]
    )
    if len(weights) != len(children):
        raise ValueError("The model does not record how many rows reached each node.")
    nodes = Nodes(
        sizes,
        outputs,
        children,
        concatenate("split_index"),
        thresholds,
        concatenate("default_left").astype(bool) != is_swapped,
        concatenate("node_type") == TREELITE_CATEGORICAL,
        (concatenate("category_list_end") - concatenate("category_list_begin")).astype(np.int64),
        concatenate("category_list"),
        weights,
        values,
    )
    intercept = get_header("base_scores").astype(np.float64)[: get_header("num_class")[0]]
    return nodes.build_predictor(model.num_feature, intercept, weights[0])
