import numpy as np
import ot
import pytest
from numpy.testing import assert_allclose

from reform import (
    CurrentTask,
    semantic_map,
)


def test_permuted_columns_give_the_permuted_model(tables, former):
    lost = [f"c{j}" for j in np.random.default_rng(0).permutation(10)]
    renamed = {name: f"new{j}" for j, name in enumerate(lost)}
    task = CurrentTask(
        tables.old[[*lost, "c13", "c10", "c12", "c11"]].rename(columns=renamed), former
    )
    expected = former.weights[
        [former.columns.index(n) for n in [*lost, "c13", "c10", "c12", "c11"]]
    ]
    assert_allclose(task.overlap.prior(former, 14, task.plan()), expected, atol=1e-14)


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_a_plan_has_uniform_margins(smoothing):
    plan = semantic_map(np.random.default_rng(0).random((7, 12)), smoothing)
    assert_allclose(plan.sum(axis=1), 1 / 7, atol=1e-5)
    assert_allclose(plan.sum(axis=0), 1 / 12, atol=1e-5)


def test_a_transport_solver_that_stops_early_is_an_error(monkeypatch):
    emd = ot.emd
    monkeypatch.setattr(ot, "emd", lambda *given, **_: emd(*given, numItermax=3, log=True))
    with pytest.raises(RuntimeError, match="stopped early"), pytest.warns(UserWarning):
        semantic_map(np.random.default_rng(0).random((30, 30)))
