from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from reform.bench.data.dataset import Dataset, canonical
from reform.bench.data.tables import numbered
from reform.bench.protocol.split import split
from reform.bench.specs import Cell, Protocol

LABELS = np.repeat(["a", "b", "c"], [2000, 1000, 41])
DATA = Dataset(numbered(np.random.default_rng(0).normal(size=(len(LABELS), 40)), "x"), LABELS)
PROTOCOL = Protocol("data", None, 0, 20, "all")


@pytest.mark.parametrize("trial", range(5))
def test_a_trial_follows_the_paper(trial):
    parts = split(DATA, PROTOCOL, Cell(trial, 0.1, 2))
    rows = parts.rows
    assert (len(parts.former_columns), len(parts.current_columns), len(parts.shared)) == (22, 22, 4)
    assert_array_equal(np.sort(np.append(rows.former, rows.current)), np.arange(len(LABELS)))
    assert np.unique(parts.former_y, return_counts=True)[1].tolist() == [1000, 500, 20]
    assert len(rows.test) == round(0.8 * len(rows.current))
    assert set(rows.test) <= set(rows.current) - set(rows.labelled(20))
    assert set(LABELS[rows.test]) == set("abc")
    assert sorted(LABELS[rows.labelled(2)]) == list("aabbcc")
    assert set(rows.labelled(2)) < set(rows.labelled(4))


def test_shared_columns_are_nested_and_the_rows_stay_along_the_overlap_curve():
    low, high = (split(DATA, PROTOCOL, Cell(0, overlap, 2)) for overlap in (0.1, 0.6))
    assert set(low.shared) < set(high.shared)
    assert_array_equal(low.rows.test, high.rows.test)


def test_held_out_offers_no_test_row_and_keeps_the_test_set():
    rows = split(DATA, replace(PROTOCOL, unlabelled="held_out"), Cell(0, 0.1, 2)).rows
    assert set(rows.test) == set(split(DATA, PROTOCOL, Cell(0, 0.1, 2)).rows.test)
    assert set(rows.current).isdisjoint(rows.test)


def test_a_rows_place_does_not_tell_its_class():
    rows = split(DATA, PROTOCOL, Cell(0, 0.1, 2)).rows
    for order in (rows.current, rows.test):
        assert abs(np.corrcoef(LABELS[order] == "a", np.arange(len(order)))[0, 1]) < 0.1


def test_the_order_of_a_sources_rows_changes_nothing():
    order = np.random.default_rng(0).permutation(len(LABELS))
    assert (
        canonical(DATA.X.iloc[order], LABELS[order]).digest() == canonical(DATA.X, LABELS).digest()
    )


def changed(change, dataset=DATA):
    plain, parts = (
        split(dataset, replace(PROTOCOL, change=c), Cell(0, 0.1, 2)) for c in (None, change)
    )
    assert_array_equal(plain.rows.test, parts.rows.test)
    assert plain.current_columns == parts.current_columns
    return plain, parts


def test_shares_keeps_each_class_at_its_own_rate():
    plain, parts = changed("shares", replace(DATA, y=np.resize(["a", "b", "c"], len(LABELS))))
    rates = pd.Series(parts.former_y).value_counts() / pd.Series(plain.former_y).value_counts()
    assert sorted(rates) == pytest.approx([0.2, 0.6, 1], abs=0.06)


def test_sampled_favours_high_values_of_one_shared_column():
    _, parts = changed("sampled")
    means = parts.former_X(DATA).mean()
    assert means[means > 0.2].index.tolist() == parts.shared[:1]


def test_meaning_swaps_the_contents_of_every_shared_column():
    plain, parts = changed("meaning")
    before, after = plain.former_X(DATA), parts.former_X(DATA)
    assert [name for name in before if not before[name].equals(after[name])] == parts.shared
    assert sorted(after[parts.shared].sum()) == sorted(before[parts.shared].sum())


def test_useless_shuffles_the_former_labels():
    plain, parts = changed("useless")
    assert sorted(plain.former_y) == sorted(parts.former_y)
    assert np.mean(plain.former_y == parts.former_y) < 0.6


@pytest.mark.parametrize("unlabelled", ["all", "held_out"])
def test_labels_beyond_the_pool_take_test_rows_last_and_only_from_their_own_cell(unlabelled):
    protocol = replace(PROTOCOL, pool=2, unlabelled=unlabelled)
    few, many = (split(DATA, protocol, Cell(0, 0.1, shots)).rows for shots in (2, 20))
    assert_array_equal(few.tested(2), few.tested(5))
    assert set(many.labelled(20)) <= set(many.current) - set(many.tested(20))
    assert set(LABELS[np.setdiff1d(few.tested(2), many.tested(20))]) == {"c"}


def test_a_change_of_shares_leaves_the_former_task_two_classes_of_five_rows():
    data = Dataset(pd.DataFrame(np.eye(120)[:, :6]), np.repeat(["a", "b"], [100, 20]))
    for trial in range(10):
        parts = split(data, Protocol("data", "shares", 0, 2, "all"), Cell(trial, 0.3, 2))
        assert min(np.unique(parts.former_y, return_counts=True)[1]) >= 5
