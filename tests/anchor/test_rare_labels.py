"""Numeric targets whose mean rests on a few rows, such as the costs of insurance claims."""

import numpy as np
import pandas as pd
import pytest
from helpers import first_labels
from numpy.testing import assert_array_equal

from reform import AnchorRegressor, FormerModel
from reform.current.labels import Labels

CLAIMS = np.array([14_000.0, 19_000.0, 27_000.0])


def generate_costs(row_count, seed, usual_cost, claim_count):
    """The first `claim_count` rows have a large claim."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(row_count, 3)), columns=["a", "b", "c"])
    y = usual_cost * np.exp(0.2 * X["a"] + random.normal(0, 0.1, row_count)).to_numpy()
    y[:claim_count] += np.resize(CLAIMS, claim_count)
    return X, y


@pytest.mark.parametrize("claim_count", [1, 2, 3])
def test_numeric_labels_reach_the_model_as_given(claim_count):
    y = generate_costs(100, 0, 0, claim_count)[1]
    assert_array_equal(Labels.of_numbers(np.arange(100), y, []).values, y)


@pytest.mark.parametrize(
    ("usual_cost", "former_claim_count"), [(0, 18), (500, 18), (500, 0), (0, None), (500, None)]
)
def test_three_large_claims_among_100_labels_count_in_the_mean(usual_cost, former_claim_count):
    former = None
    if former_claim_count is not None:
        former_rows = generate_costs(600, 1, usual_cost, former_claim_count)
        former = FormerModel.from_data(*former_rows, kind="number")
    X, y = generate_costs(300, 0, usual_cost, 3)
    predictions = AnchorRegressor(former).fit(X, first_labels(y, 100)).predict(X)
    assert predictions.mean() == pytest.approx(y[:100].mean(), rel=0.25)


@pytest.mark.parametrize("claim_count", [1, 2])
def test_fewer_claims_count_if_the_former_target_had_such_claims(claim_count):
    former = FormerModel.from_data(*generate_costs(600, 1, 500, 18), kind="number")
    X, y = generate_costs(300, 0, 500, claim_count)
    predictions = AnchorRegressor(former).fit(X, first_labels(y, 100)).predict(X)
    assert 0.9 * y[:100].mean() < predictions.mean() < former.number.centre


@pytest.mark.parametrize("usual_cost", [0, 500])
def test_a_former_model_keeps_the_mean_of_three_large_claims(usual_cost):
    X, y = generate_costs(300, 0, usual_cost, 3)
    former = FormerModel.from_data(X, y, kind="number")
    assert AnchorRegressor(former).fit(X).predict(X).mean() == pytest.approx(y.mean(), rel=0.05)


def test_a_repeated_9999_is_refused_as_a_placeholder():
    X, y = generate_costs(100, 0, 50, 0)
    y[:3] = 9999
    with pytest.raises(ValueError, match="3 labels are 9999"):
        AnchorRegressor().fit(X, y)
