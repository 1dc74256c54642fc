"""A user's keys `group`, `time` and `split_by`, and what else decides the rows that methods see."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from reform.bench.data.dataset import Dataset
from reform.bench.data.declared import user_sources
from reform.bench.data.fetch import fetch
from reform.bench.protocol.common import common
from reform.bench.protocol.offer import Offer
from reform.bench.protocol.rows import random_sizes, split_rows
from reform.bench.specs import Cell, Protocol

AT_RANDOM = Protocol("mine", None, 0, 0, "held_out", at_random=True)
BY_CLASS = Protocol("mine", None, 0, 2, "all")
CELL = Cell(0, 0.5, 2)
NORTH = {"column": "region", "former": ["north", "east"]}

random = np.random.default_rng(0)
TABLE = pd.DataFrame(random.normal(size=(600, 5)).round(6), columns=list("abcde")).assign(
    patient=[f"p{number}" for number in random.integers(80, size=600)],
    day=(pd.Timestamp("2024-11-20") + pd.to_timedelta(random.integers(90, size=600), "D")).date,
    region=random.choice(["north", "east", "south", "west"], 600),
    y=random.choice(["no", "yes"], 600),
)
TABLE["year"] = 2020 + random.integers(3, size=600)


def load(name="mine", table=TABLE, **keys):
    if "former" in keys:
        table[:300].to_csv("old.csv", index=False)
        table[300:].to_csv("new.csv", index=False)
        keys["current"] = "new.csv"
    else:
        table.to_csv(keys.setdefault("file", "table.csv"), index=False)
    return fetch(user_sources("mine", {"target": "y"} | keys)[name])


def sides(data, protocol, trial):
    """The file's own former, labellable and test rows, found again by column `a`."""
    rows = split_rows(data, protocol, CELL._replace(trial=trial))
    former = data.X.iloc[rows.former] if data.former_X is None else data.former_X
    parts = former, data.X.iloc[np.concatenate(rows.queues)], data.X.iloc[rows.test]
    found = [TABLE[TABLE["a"].isin(part["a"])] for part in parts]
    assert min(map(len, found)) >= 10
    return found


@pytest.mark.parametrize("protocol", [AT_RANDOM, BY_CLASS], ids=["labels", "table1"])
@pytest.mark.parametrize("layout", [{}, {"former": "old.csv"}, {"split_by": NORTH}], ids=str)
@pytest.mark.parametrize(
    "keys",
    [{"group": "patient"}, {"time": "day"}, {"time": "year"}, {"group": "patient", "time": "day"}],
    ids=str,
)
def test_groups_stay_on_one_side_and_times_in_order(keys, layout, protocol, here):
    for name in ["mine", "mine+moved"][: 1 + ("split_by" in layout)]:
        data = load(name, **keys, **layout)
        assert not {*keys.values()} & {*data.X, *data.raw_only}
        for trial in range(3):
            parts = sides(data, protocol, trial)
            for first, second in combinations(parts, 2):
                assert "group" not in keys or set(first["patient"]).isdisjoint(second["patient"])
                assert "time" not in keys or first[keys["time"]].max() < second[keys["time"]].min()
            if "split_by" in layout:
                north = [part["region"].isin(NORTH["former"]).mean() for part in parts]
                assert north == [1, 0, 0]


@pytest.mark.parametrize("protocol", [AT_RANDOM, BY_CLASS], ids=["labels", "table1"])
def test_split_by_makes_a_pair_whose_empty_columns_are_lost_or_new(protocol, here):
    north = TABLE["region"].isin(NORTH["former"])
    table = TABLE.assign(d=TABLE["d"].where(north), e=TABLE["e"].mask(north))
    data = load(table=table, split_by=NORTH, ignore=["patient", "year"])
    assert (list(data.former_X), list(data.X)) == (list("abcd"), list("abce"))
    assert (len(data.former_y), len(data.y)) == (north.sum(), (~north).sum())
    assert common(data, protocol, CELL).cost.shape == (1, 1)


def test_tables_that_already_follow_each_other_lose_no_row(here):
    table = TABLE.assign(year=np.arange(600) // 50)
    data = load(table=table, former="old.csv", time="year")
    assert (len(data.former_y), *random_sizes(data)[1:]) == (300, 150, 150)


def test_every_trial_has_room_for_the_promised_labels_however_uneven_the_groups():
    for seed in range(30):
        random = np.random.default_rng(seed)
        groups = np.repeat(np.arange(3 + seed % 5), random.integers(2, 200, 3 + seed % 5))
        y = random.normal(size=len(groups))
        data = Dataset(pd.DataFrame({"x": y}), y, groups=groups)
        for trial in range(5):
            rows = split_rows(data, AT_RANDOM, CELL._replace(trial=trial))
            assert len(rows.current) >= random_sizes(data)[1] > 0
            seen = [set(groups[side]) for side in (rows.former, rows.current, rows.test)]
            assert all(seen) and sum(map(len, seen)) == len(set.union(*seen))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"group": "patiemt"}, "Unknown column in `group`: 'patiemt'. Did you mean 'patient'"),
        ({"time": "y"}, "`time` names the target"),
        ({"time": "region"}, "must hold numbers, or dates such as"),
        ({"time": "half"}, "two or more different times"),
        ({"group": "gaps"}, "column 'gaps' has no value in 1 of"),
        ({"group": "half"}, "needs 3 groups or different rows to keep its sides apart, and has 2"),
        ({"split_by": NORTH | {"former": ["nort"]}}, "'nort'. Did you mean 'north'"),
        ({"split_by": {"column": "half", "former": [0, 1]}}, "no row is a current one"),
        ({"split_by": NORTH, "former": "old.csv"}, "divides one table"),
    ],
)
def test_a_mistaken_key_is_refused_with_its_cause(keys, message, here):
    table = TABLE.assign(half=np.arange(600) % 2, gaps=TABLE["patient"].shift())
    with pytest.raises(ValueError, match=message):
        split_rows(load(table=table, **keys), AT_RANDOM, CELL)


def test_a_class_that_the_pool_lacks_is_named(here):
    data = load(table=TABLE.assign(y=TABLE["y"].mask(TABLE["year"] == 2022, "late")), time="year")
    with pytest.raises(ValueError, match="class 'late' has 0 rows that may be labelled"):
        split_rows(data, BY_CLASS, CELL)


@pytest.mark.parametrize("groups", [None, np.arange(900) // 3])
def test_no_test_row_of_a_pair_has_a_twin_in_the_pool(groups):
    X = TABLE[list("abc")].iloc[np.arange(900) % 500].reset_index(drop=True)
    y = np.resize(["no", "yes", "yes"], 900)
    data = Dataset(X, y, X, y, groups=groups)
    for trial in range(5):
        rows = split_rows(data, AT_RANDOM, CELL._replace(trial=trial))
        assert set(X["a"][rows.test]).isdisjoint(X["a"][rows.current])
        assert groups is not None or len(rows.test) + len(rows.current) == 900


@pytest.mark.parametrize("style", ["zscore", "squashed"])
def test_a_shared_column_has_one_scale_under_labels_and_two_in_table_1(style):
    old, y = TABLE[list("abc")], TABLE["y"].to_numpy(str)
    data = Dataset(TABLE[list("abd")].assign(a=TABLE["a"] + 1), y, old, y)
    apart = Offer(data, common(data, BY_CLASS, CELL), style)
    assert apart.current["a"].mean() == pytest.approx(0, abs=1e-5)
    shared = common(data, AT_RANDOM, CELL)
    offer, raw = Offer(data, shared, style), Offer(data, shared, None)
    assert offer.current["a"].mean() > 0.8
    rows = raw.current.assign(c=0)
    by_former = offer.former_preparation.restyled(style).frame(rows)
    assert_allclose(offer.current[["a", "b"]], by_former[["a", "b"]], atol=1e-5)
    assert offer.current["d"].mean() == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("layout", [{}, {"former": "old.csv"}], ids=str)
def test_raw_columns_include_dates_and_prepared_ones_do_not(layout, here):
    data = load(table=TABLE.assign(e=TABLE["a"]), ignore=["b", "c", "d", "year"], **layout)
    shared = common(data, AT_RANDOM, CELL._replace(overlap=0.9))
    raw, prepared = Offer(data, shared, None), Offer(data, shared, "zscore")
    days = TABLE.set_index("a")["day"].astype(str)
    for X in (raw.current, raw.former_data[0], raw.test(shared.split.rows.test)):
        assert X["day"].astype(str).tolist() == days[X["a"]].tolist()
    assert "day" in raw.shared
    assert not [name for name in (*prepared.current, *prepared.shared) if "day" in name]
