import numpy as np
import pandas as pd
from helpers import shops
from numpy.testing import assert_allclose

from reform.learners.effects import fit_effects
from reform.tables.inputs import as_table
from reform.tables.target import Number


def test_effects_are_the_closed_form_of_a_random_effects_model():
    X, odds = shops(300, 2400, 1)
    y = odds - X["z"].to_numpy() + np.random.default_rng(2).normal(0, 3, len(X))
    target, start = Number(0.0, 1.0), np.zeros((len(X), 1))
    (effects,), left_out = fit_effects(
        target, as_table(X), ["shop"], target.encode(y), np.ones(len(X)), start
    )
    groups = pd.Series(y).groupby(X["shop"].str.lower()).agg(["sum", "size"]).query("size >= 5")
    assert effects.categories == groups.index.tolist()
    expected = groups["sum"] / (groups["size"] + 3**2 / 2**2)
    assert_allclose(target.decode(target.link(effects.values)), expected, rtol=0.1)
    errors = [np.var(y - target.decode(target.link(s))) for s in (effects(as_table(X)), left_out)]
    assert errors[0] < 3**2 < errors[1] < y.var()
