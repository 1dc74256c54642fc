import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal, assert_equal

from reform.tables.distributions import (
    Distributions,
    Frequencies,
    Histogram,
    from_record,
    to_record,
)
from reform.tables.inputs import as_table
from reform.tables.preparation import Preparation


@pytest.mark.parametrize("rows", [5, 13, 40, 900])
def test_a_histogram_has_true_counts_of_five_rows_and_no_rows_value(rows):
    column = np.random.default_rng(rows).lognormal(0, 2, rows)
    found = Histogram.of(column)
    assert_array_equal(found.counts, np.histogram(column, [0, *found.edges, np.inf])[0])
    assert min(*found.counts, *found.outside) >= 5
    assert not np.isin(np.hstack([found.edges, found.values, found.limits]), column).any()


@pytest.mark.parametrize("usual", [[0.0], [0.0, 1.0], np.arange(50.0)])
def test_a_lone_far_value_changes_no_histogram(usual):
    first, second = (Histogram.of(np.append(np.resize(usual, 600), far)) for far in (777, 9e9))
    assert_equal(vars(first), vars(second))


def test_small_counts_of_categories_are_hidden():
    found = Frequencies.of(pd.Categorical(["a"] * 9 + ["b", None, "secret"]), ["a", "b", "c"])
    assert (found.gaps, found.counts.tolist(), found.rare) == (5, [9, 5, 0], 5)


def test_a_record_keeps_every_number():
    X = pd.DataFrame({"few": [1.5, 2.5] + [None] * 18, "x": np.sin(range(20)), "t": [*"ab"] * 10})
    found = Distributions(as_table(X), Preparation.fit(X).columns)
    again = from_record(to_record(found))
    assert_equal({n: vars(each) for n, each in again.items()}, {n: vars(found[n]) for n in X})


def test_a_pickle_holds_the_histograms_and_not_the_rows_that_they_wait_on():
    X = pd.DataFrame({"a": np.random.default_rng(0).normal(size=500)})
    pickled = pickle.dumps(Distributions(as_table(X), Preparation.fit(X).columns))
    assert pickle.loads(pickled)["a"].counts.sum() == 500
    assert not any(value.tobytes() in pickled for value in X["a"].to_numpy())
