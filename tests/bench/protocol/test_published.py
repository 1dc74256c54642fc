from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import make_tables
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge, orthogonal_mp
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, normalize

from reform import Overlap, signs
from reform.bench.data.dataset import Dataset
from reform.bench.protocol.offer import Offer
from reform.bench.protocol.published import prepare_published
from reform.bench.protocol.split import split
from reform.bench.specs import PUBLISHED, Cell, Protocol

TABLES = make_tables()
DATA = Dataset(TABLES.new, TABLES.new_y.astype(str))
PROTOCOL = Protocol("data", None, 0, 2, "all", name=PUBLISHED, draw_count=10)
CELL = Cell(0, 0.3, 2)


def create_offer(dataset, protocol=PROTOCOL, style="standard"):
    return Offer(dataset, prepare_published(dataset, protocol, CELL), style)


@pytest.mark.parametrize("unlabelled", ["all", "held_out"])
def test_the_trials_of_a_split_differ_only_in_their_labels(unlabelled):
    protocol = replace(PROTOCOL, unlabelled=unlabelled)
    first, second, other = (split(DATA, protocol, Cell(trial, 0.3, 2)) for trial in (0, 9, 10))
    assert first.current_columns == second.current_columns != other.current_columns
    assert_array_equal(first.rows.former, second.rows.former)
    assert set(first.rows.former) != set(other.rows.former)
    labelled, rows = set(second.rows.labelled(2)), second.rows
    assert labelled != set(first.rows.labelled(2))
    assert sorted(DATA.y[list(labelled)]) == list("aabbcc")
    assert labelled <= set(rows.current)
    assert not labelled & set(rows.test)
    assert not set(rows.former) & {*rows.current, *rows.test}
    assert set(rows.test) & set(rows.current) == (set(rows.test) if unlabelled == "all" else set())


@pytest.mark.parametrize("style", ["standard", "squashed_unit"])
def test_columns_are_scaled_as_by_scikit_learn_whatever_the_style(style):
    X = DATA.X.mask(np.random.default_rng(0).random(DATA.X.shape) < 0.1)
    offer = create_offer(replace(DATA, X=X), style=style)
    raw = Offer(replace(DATA, X=X), prepare_published(DATA, PROTOCOL, CELL), None)
    scale = make_pipeline(SimpleImputer(), MinMaxScaler()).fit_transform
    assert_allclose(offer.current, scale(raw.current), atol=1e-6)
    assert_allclose(offer.former_data[0], scale(raw.former_data[0]), atol=1e-6)


def test_both_tasks_give_a_category_one_integer_code():
    former = pd.DataFrame({"grade": ["a", "c", "d", None] * 30, "x": range(120)})
    current = pd.DataFrame({"grade": ["d", "b", "a", "c"] * 30, "z": 1.0})
    y = np.resize(["p", "q"], 120)
    offer = create_offer(Dataset(current.astype({"grade": "category"}), y, former, y))
    assert_allclose(offer.former_data[0]["grade"][:4], [0, 2 / 3, 1, 5 / 9], atol=1e-6)
    assert_allclose(offer.test(np.arange(4)), [[1, 0], [1 / 3, 0], [0, 0], [2 / 3, 0]], atol=1e-6)


def test_the_former_weights_and_the_cost_are_those_of_the_scaled_columns():
    offer = create_offer(DATA)
    (X, y), former = offer.former_data, offer.former
    ridge = Ridge(former.penalty).fit(X, signs(np.unique(y, return_inverse=True)[1], 3))
    assert_allclose(former.weights, ridge.coef_.T, atol=1e-3)
    overlap = Overlap.between(former, offer.current.columns.tolist())

    def compute_codes(table, own):
        atoms = normalize(table[offer.shared].to_numpy(float), axis=0)
        targets = table.to_numpy(float)[:, own] / np.sqrt(len(table))
        return orthogonal_mp(atoms, targets, n_nonzero_coefs=2).T

    codes = compute_codes(offer.current, overlap.own), compute_codes(X, overlap.lost)
    assert_allclose(offer.cost, cdist(*codes, "sqeuclidean"), atol=1e-4)


def test_a_held_out_test_row_does_not_affect_the_scaling():
    protocol = replace(PROTOCOL, unlabelled="held_out")
    X = DATA.X.copy()
    X.iloc[split(DATA, protocol, CELL).rows.test] = 1000
    offers = [create_offer(dataset, protocol) for dataset in (DATA, replace(DATA, X=X))]
    assert offers[0].current.equals(offers[1].current)
