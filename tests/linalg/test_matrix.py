import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from reform import (
    Preparation,
    principal_axes,
)
from reform.linalg.matrix import dense


@pytest.mark.parametrize("dense_input", [True, False])
def test_a_wide_tables_leading_axes_are_those_of_the_full_svd(dense_input):
    random = np.random.default_rng(0)
    topics = sparse.random_array((4, 300), density=0.1, rng=0) * 5
    raw = sparse.csr_array(np.eye(4)[random.integers(4, size=200)] @ topics)
    raw += sparse.random_array(raw.shape, density=0.05, rng=1)
    X = Preparation.fit(raw, "zscore").transform(raw)
    variances, axes = principal_axes(dense(X) if dense_input else X, 3)
    _, lengths, expected = np.linalg.svd(dense(X))
    assert_allclose(variances, lengths[:3] ** 2 / 200, rtol=0.01)
    assert np.linalg.svd(expected[:3] @ axes)[1].min() > 0.99
