"""A column of hundreds or thousands of well-filled categories is used."""

import numpy as np
import pytest
from helpers import shops
from numpy.testing import assert_allclose
from scipy.special import expit

from reform import AdaptedModel, Anchor, AnchorRegressor, FormerModel, ReformA, match_columns
from reform.cli.main import main


def drawn(odds):
    return np.random.default_rng(9).random(len(odds)) < expit(odds)


def shortfall(model, X, odds):
    """How far its expected accuracy is below the best possible."""
    right = np.where(model.predict(X), expit(odds), expit(-odds))
    return expit(np.abs(odds)).mean() - right.mean()


@pytest.fixture(scope="module")
def by_shop():
    old, odds = shops(200, 8000, 1)
    return FormerModel.from_data(old, drawn(odds))


def test_a_former_table_teaches_every_shop_to_a_current_one_that_has_few_of_each(by_shop, tmp_path):
    by_shop.save(tmp_path / "old")
    (new, _), (rows, odds) = shops(200, 150, 2), shops(200, 2000, 3)
    model = Anchor(FormerModel.load(tmp_path / "old")).fit(new)
    assert not by_shop.left_out
    assert shortfall(model, rows, odds) < 0.025
    model.save(tmp_path / "new")
    loaded = AdaptedModel.load(tmp_path / "new")
    alone = [loaded.predict_proba(row)[0] for row in rows[:5].to_dict("records")]
    assert_allclose(alone, model.predict_proba(rows[:5]), atol=1e-5)
    assert match_columns(by_shop, new)["status"].tolist() == ["shared"] * 2
    assert ReformA(by_shop).fit(new).predict(rows).shape == (2000,)


def test_a_renamed_column_keeps_its_effects(by_shop):
    rows, odds = shops(200, 1000, 3)
    rows = rows.rename(columns={"shop": "store"})
    assert shortfall(Anchor(by_shop, rename={"shop": "store"}).fit(rows), rows, odds) < 0.025


def test_the_labels_teach_a_new_column_of_many_categories():
    (old, before), (new, now), (rows, odds) = (shops(200, 6000, seed) for seed in (1, 2, 3))
    former = FormerModel.from_data(old[["z"]], drawn(before))
    assert shortfall(Anchor(former).fit(new, drawn(now)), rows, odds) < 0.025


def test_five_thousand_postcodes_predict_a_number():
    (old, before), (rows, truth) = shops(5000, 60_000, 1), shops(5000, 2000, 2)
    former = FormerModel.from_data(old, before + np.random.default_rng(3).normal(size=len(old)))
    assert np.std(AnchorRegressor(former).fit(rows).predict(rows) - truth) < 0.55


def test_codes_of_digits_are_used_under_their_role(here):
    (old, before), (new, odds) = shops(100, 4000, 1), shops(100, 500, 2)
    # The new table has lost its leading zeros, as in a spreadsheet.
    old.assign(shop=old["shop"].str[1:], label=drawn(before)).to_csv("old.csv", index=False)
    new = new.assign(shop=new["shop"].str[1:].astype(int))
    new.assign(label=None).to_csv("new.csv", index=False)
    assert (
        main(["export", "old.csv", "--target", "label", "--role", "shop", "category", "-o", "old"])
        == 0
    )
    assert main(["adapt", "old", "new.csv", "--target", "label", "-o", "new"]) == 0
    assert np.mean((AdaptedModel.load("new").predict(new) == "True") == (odds > 0)) > 0.88


def test_categories_that_tell_nothing_cost_next_to_nothing():
    X, _ = shops(300, 4000, 1)
    (effects,) = FormerModel.from_data(X, drawn(2 * X["z"].to_numpy())).summary().effects
    assert effects.values.std() < 0.05
