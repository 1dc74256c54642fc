import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from reform import Anchor, AnchorRegressor, FormerModel
from reform.anchor import choosing


def labelled_at(y, positions):
    return pd.Series(y).where(np.isin(np.arange(len(y)), positions))


def test_each_pick_lowers_the_total_variance_most():
    features = np.random.default_rng(0).normal(size=(30, 5))

    def covariance(rows):
        return features @ np.linalg.inv(np.eye(5) + features[rows].T @ features[rows]) @ features.T

    expected = []
    for _ in range(8):
        others = [row for row in range(30) if row not in expected]
        expected.append(min(others, key=lambda row: np.trace(covariance([*expected, row]))))
    assert choosing._greedy(covariance([]), np.arange(30), 8).tolist() == expected
    given = choosing._conditioned(covariance([]), np.array([1.0, 2.0]))
    assert_allclose(given, covariance([0, 1, 1])[2:, 2:], atol=1e-3)


@pytest.fixture(scope="module")
def half_labelled(tables, former):
    return Anchor(former).fit(tables.new[:60], labelled_at(tables.new_y[:60], range(0, 60, 2)))


@pytest.mark.parametrize("rows", [range(60), range(59, -1, -1), range(1, 60, 2), range(20, 80)])
def test_a_labelled_row_is_never_chosen_however_the_rows_come(tables, half_labelled, rows):
    unlabelled = {row for row in rows if row % 2 or row >= 60}
    X = tables.new.iloc[rows].iloc[:, ::-1]
    assert sorted(X.index[half_labelled.choose(X, len(unlabelled))]) == sorted(unlabelled)
    with pytest.raises(ValueError, match=f"only {len(unlabelled)} of {len(X)} are unlabelled"):
        half_labelled.choose(X, len(unlabelled) + 1)


def test_the_unlabelled_twins_of_labelled_rows_can_be_chosen(tables, former):
    X = tables.new.iloc[np.arange(40) % 10].assign(shop=["A", "b"] * 20)
    model = Anchor(former).fit(X[:10], tables.new_y[:10], X_unlabeled=X[10:])
    assert sorted(model.choose(X, 30)) == list(range(10, 40))
    assert len(set(model.choose(X[11:], 29))) == 29


def test_no_label_is_spent_on_a_copy_of_a_row_that_has_or_gets_one(tables, former):
    rows = np.arange(120) % 30
    model = Anchor(former).fit(
        X := tables.new.iloc[rows], labelled_at(tables.new_y[rows], range(6))
    )
    assert sorted(rows[model.choose(X, 24)]) == list(range(6, 30))


def test_rounds_of_picks_repeat_no_row(tables, half_labelled, monkeypatch):
    for name, size in {"_PICKS": 7, "_SAMPLED": 12, "_MOST_GIVEN": 20}.items():
        monkeypatch.setattr(choosing, name, size)
    assert sorted(half_labelled.choose(tables.new[:60], 30)) == list(range(1, 60, 2))


def test_rows_are_chosen_where_the_labels_so_far_say_nothing():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.normal(size=600), "shop": np.repeat(["x", "y", "z"], 200)})
    y = X["a"] + random.normal(size=600)
    model = AnchorRegressor(FormerModel.from_data(X[["a"]] + 0.1, y))
    chosen = model.fit(X, labelled_at(y, [*range(60), *range(200, 260)])).choose(X, 10)
    assert (chosen >= 400).sum() >= 8


def test_a_sparse_table_is_chosen_from():
    X = sparse.random_array((200, 150), density=0.1, rng=0, format="csr")
    names, y = [f"w{j}" for j in range(150)], np.arange(200) % 2
    former = FormerModel.from_data(X[100:, :100], y[100:], feature_names=names[:100])
    model = Anchor(former).fit(X[:40], labelled_at(y[:40], range(10)), feature_names=names)
    assert sorted(model.choose(X[:40][::-1], 30)) == list(range(30))


def test_choosing_is_repeatable_and_leaves_the_model_alone(tables, half_labelled):
    before = half_labelled.predict_proba(tables.new)
    assert_array_equal(*(half_labelled.choose(tables.new, 5) for _ in range(2)))
    assert_array_equal(half_labelled.predict_proba(tables.new), before)


@pytest.mark.parametrize("n", [-1, 2.5, "3", True])
def test_the_number_to_choose_must_be_a_count(tables, half_labelled, n):
    with pytest.raises(ValueError, match="'n' parameter"):
        half_labelled.choose(tables.new, n)


def test_a_pickle_holds_no_row_so_it_must_be_fitted_again(tables, half_labelled):
    pickled = pickle.dumps(half_labelled)
    assert b"Training" not in pickled
    with pytest.raises(ValueError, match="Call `fit` again"):
        pickle.loads(pickled).choose(tables.new, 5)
