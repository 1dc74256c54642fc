import numpy as np
import pandas as pd
import pytest

from reform import (
    FormerModel,
    match_columns,
)


def test_gaps_are_reported_as_gaps_and_a_spread_as_a_spread(tables, former):
    def note(former, X):
        return match_columns(former, X).set_index("column")["note"]["c10"]

    sparser = tables.new["c10"].where(np.arange(600) % 7 == 0)
    assert note(former, tables.new.assign(c10=sparser)) == "moved: gaps from 0% to 86%"
    gappy = FormerModel.from_data(tables.new.assign(c10=sparser), tables.new_y)
    assert note(gappy, tables.new) == "moved: gaps from 86% to 0%"
    wider = sparser + sparser.sub(sparser.mean()) ** 3
    assert "spread" in note(former, tables.new.assign(c10=wider))


@pytest.mark.parametrize(
    ("counts", "suggested"), [((6, 1), False), ((60, 1), False), ((510, 90), True)]
)
def test_a_recoding_is_suggested_only_from_enough_rows(counts, suggested, tables):
    old = tables.old.assign(kind=np.where(np.arange(600) % 7, "usual", "odd"))
    kinds = pd.Series(np.repeat(["x", "z"], counts))
    found = match_columns(FormerModel.from_data(old, tables.old_y), tables.new.assign(kind=kinds))
    assert ("recode=" in found.set_index("column")["note"]["kind"]) == suggested


ENCODINGS = {
    "text": lambda fuel: fuel.to_frame(),
    "long text": lambda fuel: ("the main heating fuel of the house is " + fuel).to_frame(),
    "indicators": lambda fuel: pd.get_dummies(fuel, prefix="main_heating_fuel_of_the_house"),
    "yes or no": lambda fuel: pd.get_dummies(fuel, dtype=int).map(["no", "yes"].__getitem__),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    ("name", "count", "suggested"),
    [("diesel", 1, False), ("diesel", 6, False), ("electric", 6, True)],
)
def test_a_rare_category_is_paired_only_with_a_like_name(name, count, suggested, encoding, tables):
    def add_fuel(X, rare_name, rare_count):
        fuel = np.repeat([rare_name, "gas", "oil"], [rare_count, 200, 400 - rare_count])
        return X[["c10", "c11", "c12"]].join(ENCODINGS[encoding](pd.Series(fuel, name="fuel")))

    former = FormerModel.from_data(add_fuel(tables.old, "electricity", 6), tables.old_y)
    report = match_columns(former, add_fuel(tables.new, name, count))
    assert ("suggested" in set(report["status"])) == suggested
