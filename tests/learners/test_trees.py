"""Walking stored trees, against the scikit-learn trees that they are copied from."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import ExtraTreesRegressor

from reform.learners.trees import Trees


def copied(fitted):
    tree = fitted.tree_
    is_leaf, nodes = tree.children_left < 0, np.arange(tree.node_count)
    children = np.column_stack([tree.children_left, tree.children_right])
    return Trees(
        np.zeros(1, np.int32),
        np.where(is_leaf, 0, tree.feature).astype(np.int16),
        np.where(is_leaf, 0, np.floor(tree.threshold)).astype(np.int16),
        np.where(is_leaf[:, None], nodes[:, None], children).astype(np.int32),
        tree.value[is_leaf, :, 0].astype(np.float32),
    )


@pytest.fixture(scope="module")
def reference():
    random = np.random.default_rng(0)
    forest = ExtraTreesRegressor(5, min_samples_leaf=2, random_state=0)
    return forest.fit(random.integers(0, 300, (400, 6)), random.normal(size=(400, 3)))


@pytest.fixture(scope="module")
def trees(reference):
    return Trees.joined([copied(tree) for tree in reference.estimators_], 1 / 5)


# Rows are walked in blocks, so the sizes lie on both sides of a block's end.
@pytest.mark.parametrize("rows", [1, 127, 128, 129, 1000])
def test_trees_predict_as_scikit_learns_do_to_half_precision(reference, trees, rows):
    codes = np.random.default_rng(rows).integers(0, 300, (rows, 6))
    assert_allclose(trees(codes), reference.predict(codes), atol=1e-3)
    assert_array_equal(trees(np.asfortranarray(codes)), trees(codes))


def test_no_rows_give_no_scores(trees):
    assert trees(np.zeros((0, 6), int)).shape == (0, 3)


def test_storing_trees_changes_no_prediction(trees):
    codes = np.random.default_rng(1).integers(0, 300, (200, 6))
    assert_array_equal(Trees.from_record(trees.to_record())(codes), trees(codes))


def test_rows_with_too_few_columns_are_refused(trees):
    with pytest.raises(ValueError, match="column that it does not have"):
        trees(np.zeros((4, 5), int))
