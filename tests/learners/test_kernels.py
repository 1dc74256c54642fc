"""The other kernels are tested through the trees that they grow and walk."""

import numpy as np
from sklearn.decomposition import PCA

from reform.learners.kernels import along_main_direction


def test_the_main_direction_is_the_first_principal_component():
    random = np.random.default_rng(0)
    rotation = np.linalg.qr(random.normal(size=(5, 5)))[0]
    points = (random.normal(size=(300, 5)) * [3, 1, 1, 1, 1] @ rotation + 10).astype(np.float32)
    along = np.empty(300)
    assert along_main_direction(points, np.arange(300), along) == (along < 0).sum()
    assert abs(np.corrcoef(along, PCA(1).fit_transform(points)[:, 0])[0, 1]) > 0.999
    assert abs(along.mean()) < 1e-3 * along.std()
