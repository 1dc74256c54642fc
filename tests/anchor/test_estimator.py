import tracemalloc

import numpy as np
import pytest
from helpers import make_hard_tables, make_tables
from scipy import sparse
from sklearn.metrics import roc_auc_score

import reform.current.overlap
import reform.former.model
from reform import Anchor, AnchorSettings, CurrentTask, FormerModel, ReformA, ReformB
from reform.anchor.rule import FEATURES


def mean_gain(change, rival):
    """Anchor's accuracy less the rival's, when `change` alters the former task."""
    gains = []
    for tables in (make_tables(classes=tuple("abcde"), seed=seed) for seed in range(6)):
        former = FormerModel.from_data(*change(tables))
        models = [model.fit(tables.new, tables.few) for model in (Anchor(former), rival(former))]
        gains.append(np.subtract(*(model.score(tables.new, tables.new_y) for model in models)))
    return np.mean(gains)


def swapped(tables):
    names = {"c10": "c11", "c11": "c12", "c12": "c13", "c13": "c10"}
    return tables.old.rename(columns=names), tables.old_y


def shuffled(tables):
    return tables.old, np.random.default_rng(0).permutation(tables.old_y)


def test_anchor_beats_reform_b():
    assert mean_gain(lambda tables: (tables.old, tables.old_y), ReformB) > 0.02


@pytest.mark.parametrize("change", [swapped, shuffled])
def test_a_misleading_former_model_costs_next_to_nothing(change):
    assert mean_gain(change, lambda former: Anchor()) > -0.025


def test_caution_is_what_saves_it_from_swapped_columns():
    assert mean_gain(swapped, lambda former: Anchor(former, cautious=False)) > 0.05


def test_rows_that_it_was_not_fitted_on_score_as_well():
    gaps = []
    for tables in (make_tables(rows=4000, seed=seed) for seed in range(6)):
        former = FormerModel.from_data(tables.old, tables.old_y)
        model = Anchor(former).fit(tables.new[:2000], tables.few[:2000])
        scores = [model.score(tables.new[s], tables.new_y[s]) for s in np.s_[:2000, 2000:]]
        gaps.append(np.subtract(*scores))
    assert abs(np.mean(gaps)) < 0.015


def test_a_class_that_is_gone_is_not_forced_to_its_former_share():
    tables = make_tables(classes=tuple("abcd"), seed=1)
    kept = tables.new_y != "d"
    model = Anchor(FormerModel.from_data(tables.old, tables.old_y))
    predicted = model.fit(tables.new[kept], tables.few[kept]).predict(tables.new[kept])
    assert np.mean(predicted == "d") < 0.2


def test_many_labels_mend_what_the_unlabelled_rows_suggest():
    tables = make_tables(rows=1200)
    # The true classes cut across the clusters, which the former model takes for the classes.
    y = np.where(tables.new["c20"] > 0, "a", "b").astype(object)
    former = FormerModel.from_data(tables.old, np.where(tables.old_y == "a", "a", "b"))
    labels = np.where(np.arange(1200) < 200, y, None)
    mended = Anchor(former).fit(tables.new, labels).score(tables.new, y)
    uncorrected = Anchor(former, settings=AnchorSettings(without=("trees", *FEATURES)))
    assert mended > max(0.9, uncorrected.fit(tables.new, labels).score(tables.new, y) + 0.02)


def test_a_long_table_is_sampled_without_losing_a_rare_class(tables, former):
    X, y = tables.new.copy(), tables.new_y.copy()
    X.iloc[-12:], y[-12:] = X.iloc[-12:] + 8, "rare"
    model = Anchor(former, settings=AnchorSettings(most_rows=100)).fit(X, y)
    assert model.score(X, y) > 0.8
    assert set(model.predict(X[-12:])) == {"rare"}


@pytest.mark.parametrize("method", [Anchor, ReformA, ReformB])
def test_twenty_thousand_sparse_columns_are_never_made_dense(method, monkeypatch):
    for module in (reform.former.model, reform.current.overlap):
        monkeypatch.setattr(module, "MAX_MOMENT_COLUMNS", 300)
    y = np.arange(1500) % 3

    def table(seed):
        signal = np.random.default_rng(seed).random((1500, 300)) < 0.02 + 0.2 * (
            y[:, None] == y[:300]
        )
        return sparse.hstack(
            [signal * 1.0, sparse.random_array((1500, 19_700), density=1e-3, rng=seed)]
        )

    old, new, shared = table(0), table(1), [f"shared{j}" for j in range(100)]
    names = [shared + [f"{side}{j}" for j in range(19_900)] for side in ("old", "new")]
    tracemalloc.start()
    former = FormerModel.from_data(old, y, feature_names=names[0], shared=shared)
    labels = np.where(np.arange(1500) < 6, y, None)
    accuracy = method(former).fit(new, labels, feature_names=names[1]).score(new, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy > 0.8
    assert peak < 1500 * 20_000 * 4


def test_only_the_columns_in_transport_are_correlated_with_the_shared_ones(monkeypatch):
    for module in (reform.former.model, reform.current.overlap):
        monkeypatch.setattr(module, "MAX_MOMENT_COLUMNS", 300)
    old, new = np.random.default_rng(0).normal(size=(2, 30, 10_000))
    shared = [f"shared{j}" for j in range(300)]
    names = [shared + [f"{side}{j}" for j in range(9700)] for side in ("old", "new")]
    former = FormerModel.from_data(old, np.arange(30) % 2, feature_names=names[0], shared=shared)
    task = CurrentTask(new, former, feature_names=names[1])
    tracemalloc.start()
    cost = task.cost
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(cost) == 300
    assert peak < 10_000 * 300 * 8


@pytest.mark.parametrize(
    ("kind", "least"), [("nonlinear", 0.8), ("uneven", 0.85), ("shifted", 0.82)]
)
def test_a_table_that_is_no_blob_is_ranked_well_without_a_label(kind, least):
    tables = make_hard_tables(kind)
    model = Anchor(FormerModel.from_data(tables.old, tables.old_y)).fit(tables.new)
    assert roc_auc_score(tables.new_y, model.predict_proba(tables.new)[:, 1]) > least
