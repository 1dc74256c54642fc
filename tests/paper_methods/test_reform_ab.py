import numpy as np
import pytest
from numpy.testing import assert_allclose

from reform import (
    CurrentTask,
    FormerModel,
    ReformA,
    biased_least_squares,
    signs,
)
from reform.paper_methods.reform_ab import sharpness


@pytest.mark.parametrize("columns", [slice(10, 14), slice(0, 24)])
def test_with_nothing_to_transport_reform_a_is_adaptive_lssvm(tables, columns):
    former = FormerModel.from_data(tables.old.iloc[:, 10:], tables.old_y)
    X = tables.new if columns.start == 0 else tables.new.iloc[:, :4]
    task = CurrentTask(X, former)
    prior = task.overlap.prior(former, X.shape[1])
    W, _ = biased_least_squares(task.prepared("standard")[:6], signs(np.arange(6) % 3, 3), prior, 3)
    assert_allclose(
        ReformA(former).fit(X, tables.few).model_.source.sources[0].weights / sharpness(3),
        W,
        atol=1e-6,
    )


def test_converged_reform_a_is_ridge_with_a_penalty_for_each_weight(tables, former):
    task = CurrentTask(tables.new, former)
    model = ReformA(penalty=1, scale_penalty=1, rounds=400)
    W = model.fit_task(task, range(6), tables.few[:6]).model_.source.sources[0].weights / sharpness(
        3
    )
    prior, own = task.overlap.prior(former, 14, task.plan()), task.overlap.own
    P, X, Y = prior[own], task.prepared("standard")[:6].astype(float), signs(np.arange(6) % 3, 3)
    lambda2, X = np.mean(P**2), X - X.mean(axis=0)
    prior[own] = 0
    for c in range(3):
        penalties = np.ones(14)
        penalties[own] = lambda2 / (P[:, c] ** 2 + lambda2)
        expected = np.linalg.solve(X.T @ X + np.diag(penalties), X.T @ Y[:, c] + prior[:, c])
        assert_allclose(W[:, c], expected, atol=1e-5)
