import re

import numpy as np
import pytest
from helpers import ROOT, first_labels, make_hard_tables
from sklearn.metrics import roc_auc_score

from reform import NotApplicableError
from reform.bench.data.dataset import Dataset
from reform.bench.methods.builtin import RIVALS
from reform.bench.methods.calling import Method
from reform.bench.protocol.offer import Offer
from reform.bench.protocol.prepare import common
from reform.bench.specs import Cell, MethodSpec, Protocol

AT_RANDOM = Protocol("data", None, 0, 0, "held_out", at_random=True)
CELL = Cell(0, 0.7, 0)
NO_TREES = "ridge|logistic|base_rate"


def pair_of(tables, number=False):
    def target(X, y):
        return (3 * X["c3"] + X.get("c8", 0) + 10).to_numpy() if number else y.astype(str)

    colour = {"colour": np.resize(["red", "blue", None], len(tables.new))}
    old, new = tables.old.assign(**colour), tables.new.assign(**colour)
    return Dataset(new, target(new, tables.new_y), old, target(old, tables.old_y))


def answer(name, data, choose):
    method = Method(MethodSpec(name, str(ROOT / "baselines" / f"{name}.py")))
    shared = common(data, AT_RANDOM, CELL)
    rows, labelled = shared.split.rows, choose(shared.split.rows)
    offer = Offer(data, shared, method.style)
    return method.run(offer, labelled, data.y[labelled], rows.test, (0, 0)), data.y[rows.test]


@pytest.mark.parametrize("name", [name for name in RIVALS if not re.search(NO_TREES, name)])
def test_each_rival_learns_a_product_of_two_columns(name):
    data = pair_of(make_hard_tables("nonlinear", rows=1000))
    given, truth = answer(name, data, lambda rows: rows.labelled(400))
    assert roc_auc_score(truth, given.probabilities()[:, 1]) > 0.62  # A line gives 0.5.


@pytest.mark.parametrize("name", ["anchor", "anchor_chain", "pooled_boost"])
def test_each_earlier_table_reaches_a_method(name):
    tables = make_hard_tables("nonlinear", rows=2000)
    # Only the first table has labels enough to show the product.
    old_y = tables.old_y.astype(str)
    first = tables.old[:1000], old_y[:1000]
    last = tables.old[1000:], first_labels(old_y[1000:], 20)
    pooled = tables.old[:1020], old_y[:1020]
    data = Dataset(tables.new, tables.new_y.astype(str), *pooled, history=[first, last])
    given, truth = answer(name, data, lambda rows: rows.labelled(0))
    assert roc_auc_score(truth, given.probabilities()[:, 1]) > 0.62  # A line gives 0.5.


@pytest.mark.parametrize(
    "name", ["anchor", *sorted(set(RIVALS) - {"base_rate", "shared_logistic"})]
)
def test_each_rival_learns_a_number(name):
    data = pair_of(make_hard_tables("shifted", rows=600), number=True)
    given, truth = answer(name, data, lambda rows: rows.labelled(100))
    assert np.std(given.predictions - truth) < 0.6 * truth.std()


@pytest.mark.parametrize("count", [0, 1, 20])
@pytest.mark.parametrize("name", ["anchor", *(name for name in RIVALS if "ridge" not in name)])
def test_no_label_or_one_class_is_an_ordinary_trial(name, count):
    data = pair_of(make_hard_tables("uneven", rows=400))

    def negatives(rows):
        return rows.current[data.y[rows.current] == "no"][:count]

    if not count and name in ("new_boost", "new_forest", "stacked"):
        with pytest.raises(NotApplicableError):
            answer(name, data, negatives)
        return
    given, truth = answer(name, data, negatives)
    assert np.mean(given.predictions == truth) > 0.85
    assert given.probabilities().sum(axis=1) == pytest.approx(1)
