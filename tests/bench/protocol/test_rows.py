import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from reform.bench.data.dataset import Dataset
from reform.bench.protocol.rows import split_rows
from reform.bench.specs import Cell, Protocol

AT_RANDOM = Protocol("data", None, 0, 0, "held_out", at_random=True)
CELL = Cell(0, 0.7, 0)


def test_a_table_is_cut_without_repeats_or_rare_classes_and_labels_are_nested():
    y = np.repeat(["a", "b", "rare"], [11_000, 1000, 29])
    X = pd.DataFrame({"x": np.arange(len(y)) // 1.1})
    rows = split_rows(Dataset(X, y), AT_RANDOM, CELL)
    assert (len(rows.former), len(rows.current), len(rows.test)) == (5000, 3000, 2000)
    used = np.concatenate([rows.former, rows.current, rows.test])
    assert not X.assign(y=y).iloc[used].duplicated().any()
    assert set(y[used]) == set(y[rows.test]) == {"a", "b"}
    assert set(rows.labelled(20)) < set(rows.labelled(100)) < set(rows.current)
    assert_array_equal(rows.tested(1000), rows.test)


def test_labels_arrive_at_random_and_not_evenly():
    y = np.repeat(["a", "b"], [900, 100])
    data = Dataset(pd.DataFrame({"x": range(1000)}), y)
    draws = [split_rows(data, AT_RANDOM, Cell(trial, 0.7, 0)).labelled(20) for trial in range(200)]
    rare = np.array([(y[rows] == "b").sum() for rows in draws])
    assert rare.mean() == pytest.approx(2, abs=0.3)
    assert np.mean(rare == 0) == pytest.approx(0.9**20, abs=0.06)
