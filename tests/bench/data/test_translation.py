from dataclasses import replace

import pandas as pd
import pytest

from reform.bench.data.catalog import Source
from reform.bench.data.fetch import fetch


@pytest.fixture
def own_pair(here):
    old = {"t": [1.5, 2.5] * 15, "sex": ["Male", "Female", "female"] * 10, "smoker": [1, 0] * 15}
    new = {"Heat": [2.5, 9.5] * 15, "sex": ["M", "F"] * 15, "smoker": ["yes", "no"] * 15}
    pd.DataFrame(old | {"leak": 1, "y": ["p", "q"] * 15}).to_csv("old.csv", index=False)
    pd.DataFrame(new | {"y": ["p", "q"] * 15}).to_csv("new.csv", index=False)
    recode = {"sex": {"Male": "M", "Female": "F"}, "smoker": {"1": "yes", "0": "no"}}
    options = {"target": "y", "ignore": ["leak"], "rename": {"t": "heat"}}
    options["recode"] = recode | {"t": {"times": 2, "plus": 1}}
    return Source(
        "mine", "user", paths={"former": "old.csv", "current": "new.csv"}, options=options
    )


def test_a_users_pair_is_renamed_and_recoded(own_pair):
    data = fetch(own_pair)
    assert list(data.former_X) == list(data.X) == ["heat", "sex", "smoker"]
    values = {name: set(column) for name, column in data.former_X.items()}
    assert values == {"heat": {4, 6}, "sex": {"M", "F"}, "smoker": {"yes", "no"}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rename": {"tt": "heat"}}, "Unknown former column 'tt'. Did you mean 't'"),
        ({"rename": {"t": "sex"}}, "Two former columns would be named 'sex'"),
        (
            {"recode": {"smoker": {"1": "yes"}, "sex": {"Mael": "M"}}},
            "Unknown value of column 'sex': 'Mael'",
        ),
        ({"ignore": ["leek"]}, "names no column of its files: 'leek'"),
        ({"kind": "number"}, "must hold numbers"),
    ],
)
def test_a_mistaken_pair_is_refused_by_name(own_pair, change, message):
    with pytest.raises(ValueError, match=message):
        fetch(replace(own_pair, options=own_pair.options | change))
