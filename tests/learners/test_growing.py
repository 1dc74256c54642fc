"""Forests, boosting and importances. No expected value depends on the random thresholds drawn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.datasets import make_friedman1
from sklearn.ensemble import (
    ExtraTreesRegressor,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
)
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.tree import DecisionTreeRegressor

from reform.learners.growing import Examples, Shape, boost, column_importance, forest
from reform.tables.target import Classes, Number

# Leaves are stored in half precision.
ROUNDING = {"rtol": 2e-3, "atol": 2e-3}


@pytest.fixture(scope="module")
def binary():
    """Columns of 0 and 1 have one threshold each, so the best tree is found without chance."""
    random = np.random.default_rng(0)
    codes = random.integers(0, 2, (600, 5))
    y = codes @ [4, 2, 1, 0.5, 0] + 3 * codes[:, 1] * codes[:, 2] + random.normal(size=600)
    return Examples(codes, y[:, None], random.uniform(0.5, 2, 600))


@pytest.fixture(scope="module")
def friedman():
    X, y = make_friedman1(3000, 8, noise=1, random_state=0)
    return (32 * X).astype(np.int16), y


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_a_tree_on_binary_columns_is_the_weighted_cart_tree(binary, depth):
    codes, y, weights = vars(binary).values()
    cart = DecisionTreeRegressor(max_depth=depth).fit(codes, y, sample_weight=weights)
    tree = forest(binary, Shape(depth, 1, 1.0), 1, 0)
    assert_allclose(tree(codes)[:, 0], cart.predict(codes), **ROUNDING)


def test_importances_are_carts_decreases_in_impurity(binary):
    codes, y, weights = vars(binary).values()
    cart = DecisionTreeRegressor(max_depth=3).fit(codes, y, sample_weight=weights)
    importances = column_importance(binary, Shape(3, 1, 1.0), 4)
    assert_allclose(importances, cart.feature_importances_, atol=1e-4)


def test_importances_rank_the_five_columns_that_matter_first(friedman):
    codes, y = friedman
    examples = Examples(codes, y[:, None], np.ones(len(y)))
    importances = column_importance(examples, Shape(8, 5, 0.6), 10)
    assert set(np.argsort(-importances)[:5]) == set(range(5))
    assert importances.sum() == pytest.approx(1)


@pytest.mark.parametrize("classes", [2, 3, 12])
def test_a_leaf_holds_its_rows_weighted_class_shares_and_enough_rows(friedman, classes):
    codes, y = friedman
    one_hot = np.eye(classes)[pd.qcut(y, classes, labels=False)]
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    shares = forest(Examples(codes, one_hot, weights), Shape(5, 40, 0.6), 1, 0)(codes)
    values, leaves, sizes = np.unique(shares, axis=0, return_inverse=True, return_counts=True)
    assert 4 <= len(values) <= 2**5
    assert sizes.min() >= 40
    for leaf, value in enumerate(values):
        rows = leaves.ravel() == leaf
        assert_allclose(value, np.average(one_hot[rows], 0, weights[rows]), **ROUNDING)


def test_a_forest_is_as_accurate_as_extremely_randomised_trees(friedman):
    codes, y = friedman
    ours = forest(Examples(codes[:1500], y[:1500, None], np.ones(1500)), Shape(16, 2, 1.0), 20, 0)
    theirs = ExtraTreesRegressor(20, min_samples_leaf=2, random_state=0).fit(codes[:1500], y[:1500])
    our_error = root_mean_squared_error(y[1500:], ours(codes[1500:]))
    assert our_error < 1.1 * root_mean_squared_error(y[1500:], theirs.predict(codes[1500:]))


def test_a_seed_fixes_the_forest(friedman):
    codes, y = friedman
    examples = Examples(codes, y[:, None], np.ones(len(y)))
    first, again, other = (forest(examples, Shape(4, 5, 0.6), 2, s)(codes) for s in (0, 0, 1))
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_constant_columns_give_the_mean():
    examples = Examples(np.full((20, 3), 7), np.arange(20.0)[:, None], np.ones(20))
    assert_allclose(forest(examples, Shape(4, 1, 1.0), 2, 0)(examples.codes), 9.5, **ROUNDING)


def test_boosting_a_number_is_scikit_learns_gradient_boosting(binary):
    codes, y, weights = vars(binary).values()
    target = Number(0.0, 1.0)
    trees = boost(target, binary, np.zeros_like(y), Shape(2, 1, 1.0), 0.3, 10, 0)
    theirs = GradientBoostingRegressor(learning_rate=0.3, n_estimators=10, max_depth=2, init="zero")
    theirs.fit(codes, y[:, 0], sample_weight=weights)
    assert_allclose(target.link(trees(codes))[:, 0], theirs.predict(codes), rtol=5e-3, atol=5e-3)


def test_a_round_of_boosting_classes_is_a_penalised_newton_step():
    codes = np.repeat([[0], [1]], 40, axis=0)
    one_hot = np.eye(2)[np.repeat([0, 1, 0, 1], [30, 10, 5, 35])]
    examples, start = Examples(codes, one_hot, np.ones(80)), np.zeros((80, 2))
    trees = boost(Classes([0, 1]), examples, start, Shape(1, 1, 1.0, penalty=5), 1.0, 1, 0)
    # A leaf's gradient is its positives less 20, and the Hessian of its log odds is 40 / 4. The
    # log odds move by both classes' steps, each of which has twice that curvature.
    expected = 2 * (np.array([10, 35]) - 20) / (2 * 40 / 4 + 5)
    assert_allclose(np.diff(trees(np.array([[0], [1]])))[:, 0], expected, **ROUNDING)


@pytest.mark.parametrize("share", [1.0, 0.4])
def test_boosting_classes_is_as_accurate_as_histogram_boosting(friedman, share):
    codes, y = friedman
    labels = pd.qcut(y, 3, labels=False)
    examples = Examples(codes[:1500], np.eye(3)[labels[:1500]], np.ones(1500))
    start, shape = np.zeros((1500, 3)), Shape(4, 10, 1.0, cuts=4, rows=share, penalty=1)
    ours = boost(Classes([0, 1, 2]), examples, start, shape, 0.2, 60, 0)
    theirs = HistGradientBoostingClassifier(max_iter=40, learning_rate=0.2, max_depth=4)
    theirs.fit(codes[:1500], labels[:1500])
    our_loss = log_loss(labels[1500:], softmax(ours(codes[1500:]), axis=1))
    assert our_loss < 1.1 * log_loss(labels[1500:], theirs.predict_proba(codes[1500:]))
