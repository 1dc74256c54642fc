import numpy as np
import pytest
from helpers import ridge_problem
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Ridge, RidgeCV

from reform import (
    Preparation,
    biased_least_squares,
    signs,
)
from reform.linalg.matrix import dense
from reform.paper import least_squares

SHAPES = [(6, 40), (80, 7)]


@pytest.mark.parametrize("shape", SHAPES)
def test_eq_9_is_ridge_regression_on_what_the_prior_leaves(shape):
    X, Y, prior = ridge_problem(*shape)
    ridge = Ridge(2.5).fit(X, Y - X @ prior)
    W, b = biased_least_squares(X, Y, prior, 2.5)
    assert_allclose(W, prior + ridge.coef_.T, atol=1e-9)
    assert_allclose(b, ridge.intercept_, atol=1e-9)


@pytest.mark.parametrize("shape", [(30, 60), (90, 20)])
def test_the_penalty_is_the_one_that_ridge_cv_chooses(shape):
    X, Y, _ = ridge_problem(*shape)
    ridge = RidgeCV(least_squares.PENALTIES).fit(X, Y)
    W, b, penalty = least_squares.cross_validated_ridge(X, Y)
    assert penalty == ridge.alpha_
    assert_allclose(W, ridge.coef_.T, atol=1e-8)
    assert_allclose(b, ridge.intercept_, atol=1e-8)


@pytest.mark.parametrize("shape", [(50, 70), (70, 50)])
def test_iterating_on_a_large_sparse_problem_gives_the_factored_answer(shape, monkeypatch):
    raw = sparse.random_array(shape, density=0.2, rng=0)
    X, Y = Preparation.fit(raw).transform(raw), signs(np.arange(shape[0]) % 3, 3)
    monkeypatch.setattr(least_squares, "MAX_FACTORED", 20)
    W, _, penalty = least_squares.cross_validated_ridge(X, Y)
    assert_allclose(W, Ridge(penalty).fit(dense(X), Y).coef_.T, atol=1e-4)
