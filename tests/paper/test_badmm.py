import numpy as np
import ot
import pytest
from numpy.testing import assert_allclose

from reform import (
    semantic_map,
)
from reform.paper.badmm import PlanSolver


@pytest.mark.parametrize("shape", [(12, 12), (9, 20), (25, 10)])
def test_badmm_closes_the_frank_wolfe_gap(shape):
    random = np.random.default_rng(0)
    cost, lost = random.random(shape), random.normal(size=(shape[1], 3))
    target, own = random.normal(size=(shape[0], 3)), shape[0]
    solver = PlanSolver(cost, lost, cost_weight=1, rho=0.5)

    def gap(T):
        G = 2 * own * (own * T @ lost - target) @ lost.T + solver.weight * cost / cost.mean()
        return (G * (T - ot.emd([], [], G))).sum() / solver.weight

    early, late = solver.advance(target, 5), solver.advance(target, 4000)
    assert_allclose(late.sum(axis=1), 1 / shape[0], atol=1e-6)
    assert_allclose(late.sum(axis=0), 1 / shape[1], atol=1e-6)
    assert late.min() >= 0
    assert gap(late) < 1e-3 < 0.05 < gap(early)
    assert np.abs(late - semantic_map(cost)).sum() > 0.2, "both terms should matter"
