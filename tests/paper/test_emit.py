import numpy as np
import pytest
from helpers import ridge_problem
from numpy.testing import assert_allclose
from sklearn.linear_model import orthogonal_mp

from reform import (
    emit,
)


@pytest.mark.parametrize("seed", range(5))
def test_emit_gives_scikit_learns_codes(seed):
    X = ridge_problem(200, 60, seed)[0]
    X /= np.linalg.norm(X, axis=0)
    shared, own = X[:, :15], X[:, 15:]
    expected = orthogonal_mp(shared, own, n_nonzero_coefs=8).T
    assert_allclose(emit(shared.T @ shared, own.T @ shared), expected, atol=1e-9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shared", [[0], [0, 1], [0, 0, 0, 1], [2], [2, 2, 0], []])
def test_degenerate_shared_columns_give_the_least_squares_fit_without_a_warning(shared):
    X = ridge_problem(50, 8)[0]
    X /= np.linalg.norm(X, axis=0)
    X[:, 2] = 0
    D, own = X[:, shared], X[:, 3:]
    codes = emit(D.T @ D, own.T @ D, atoms=4)
    assert_allclose(D @ codes.T, D @ np.linalg.pinv(D) @ own, atol=1e-8)
