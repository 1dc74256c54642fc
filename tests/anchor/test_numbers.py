import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import first_labels, make_hard_tables, run
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingRegressor

from reform import Anchor, AnchorRegressor, FormerModel, ReformA


@pytest.fixture(scope="module")
def prices():
    """The noise has a spread of 10, and the new column c8 is worth as much again."""
    tables, random = make_hard_tables("plain", rows=2000), np.random.default_rng(0)

    def price(X):
        unseen = X.get("c8", random.normal(size=len(X)))
        return (
            200 + 20 * X["c3"] + 15 * np.log(X["c4"]).abs() + 10 * unseen
        ).to_numpy() + random.normal(0, 10, len(X))

    former = FormerModel.from_data(tables.old, old_y := price(tables.old))
    return SimpleNamespace(
        old=tables.old, old_y=old_y, new=tables.new, y=price(tables.new), former=former
    )


def error(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def test_a_number_is_predicted_ever_closer_to_its_noise(prices):
    models = [
        AnchorRegressor(prices.former).fit(prices.new, first_labels(prices.y, n))
        for n in (0, 100, 1000)
    ]
    errors = [error(model, prices.new[1000:], prices.y[1000:]) for model in models]
    shared = prices.old.columns.intersection(prices.new.columns)
    booster = HistGradientBoostingRegressor(max_depth=3).fit(prices.old[shared], prices.old_y)
    assert errors[0] < 1.03 * error(booster, prices.new[shared][1000:], prices.y[1000:])
    assert errors[2] < errors[1] < 0.82 * errors[0]


@pytest.mark.parametrize(("times", "plus"), [(1, 80), (100, 0), (0.01, -5), (1.5, 0)])
def test_a_target_whose_level_or_scale_moved_is_followed(times, plus, prices):
    y = prices.y * times + plus
    plain, moved = (
        AnchorRegressor(prices.former).fit(prices.new, first_labels(each, 20))
        for each in (prices.y, y)
    )
    assert error(moved, prices.new, y) / times < 1.25 * error(plain, prices.new, prices.y)


@pytest.mark.parametrize("labels", [0, 20, 100, 1000])
def test_intervals_hold_their_share_of_the_rows(labels, prices):
    shares = []
    for seed in range(1 + 4 * (0 < labels <= 100)):
        rows = np.random.default_rng(seed).permutation(1000)[:labels]
        model = AnchorRegressor(prices.former).fit(
            prices.new.iloc[rows], prices.y[rows], prices.new[1000:1500]
        )
        low, high = model.predict_interval(prices.new[1000:]).T
        shares.append(np.mean((low < prices.y[1000:]) & (prices.y[1000:] < high)))
    assert np.mean(shares) == pytest.approx(0.9, abs=0.03 if labels >= 100 else 0.08)


def test_a_users_regressor_is_reused(prices):
    model = HistGradientBoostingRegressor().fit(prices.old, prices.old_y)
    adapted = AnchorRegressor(FormerModel.from_estimator(model, prices.old)).fit(prices.new)
    own = error(model, prices.new.reindex(columns=prices.old.columns), prices.y)
    assert error(adapted, prices.new, prices.y) < 1.03 * own


def test_numbers_go_through_the_commands(prices, here, capsys):
    prices.old.assign(price=prices.old_y).to_csv("old.csv", index=False)
    prices.new.assign(price=first_labels(prices.y, 100)).to_csv("new.csv", index=False)
    run("export old.csv --target price -o old.reform")
    run("adapt old.reform new.csv --target price -o new.reform")
    run("predict new.reform new.csv --coverage 0.5 -o out.csv")
    model = AnchorRegressor(prices.former).fit(prices.new, first_labels(prices.y, 100))
    expected = np.column_stack([model.predict(prices.new), model.predict_interval(prices.new, 0.5)])
    assert_allclose(pd.read_csv("out.csv")[["prediction", "lower", "upper"]], expected, rtol=1e-4)
    assert re.search(
        r"Did reuse help\? (Yes|These labels).* RMSE on 100 left-out", capsys.readouterr().out
    )


def test_a_target_of_the_wrong_kind_is_refused(prices, former, tables):
    for estimator, message in [
        (AnchorRegressor(former), "predicts classes.*Use Anchor"),
        (Anchor(prices.former), "Use AnchorRegressor"),
        (Anchor([former, prices.former]), "Some of the former models predict classes"),
        (ReformA([former, former]), "take one former model"),
    ]:
        with pytest.raises(ValueError, match=message):
            estimator.fit(prices.new.join(tables.new[["c13"]]))
