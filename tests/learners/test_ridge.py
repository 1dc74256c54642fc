import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from reform.learners.growing import Examples
from reform.learners.ridge import fit_ridge
from reform.tables.target import Classes, Number


@pytest.fixture
def rows():
    """Codes, the same as the ridge standardises them, with a constant, and the rows' weights."""
    random = np.random.default_rng(0)
    codes = random.integers(0, [3, 10, 30, 100], (200, 4))
    X = np.column_stack([(codes - codes.mean(axis=0)) / (codes.std(axis=0) + 0.3), np.ones(200)])
    return codes, X, random.uniform(0.5, 2, 200), random


def test_for_a_number_it_is_the_closed_form(rows):
    codes, X, weights, random = rows
    y = X @ [[1], [-2], [0.5], [0], [1]] + random.normal(size=(200, 1))
    found = fit_ridge(Number(0.0, 1.0), Examples(codes, y, weights), np.full(1, 2.0), 20)
    # The loss is 2 (y - score / 4)², whose second derivative in the score is 1 / 4.
    expected = np.linalg.solve(X.T * weights @ X / 4 + 20 * np.eye(5), X.T * weights @ (y - 0.5))
    assert_allclose(found(codes), X @ expected, atol=0.05)


def test_for_classes_it_is_scikit_learns_logistic_regression(rows):
    codes, X, weights, random = rows
    y = (X @ random.normal(size=(5, 3)) + random.gumbel(size=(200, 3))).argmax(axis=1)
    found = fit_ridge(Classes([0, 1, 2]), Examples(codes, np.eye(3)[y], weights), np.zeros(3), 5)
    theirs = LogisticRegression(alpha=5, fit_intercept=False, tol=1e-8).fit(X, y, weights)
    assert_allclose(found(codes), theirs.decision_function(X), atol=0.05)
