"""Tables on which a plausible method gives a wrong answer, and the right one."""

import numpy as np
import pytest
from helpers import first_labels, make_hard_tables, make_tables
from numpy.testing import assert_allclose
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from reform import Anchor, CurrentTask, FormerModel, ReformA, ReformB, semantic_map
from reform.anchor.evaluation.summary import evaluation_of


def auc(model, X, y):
    return roc_auc_score(y, model.predict_proba(X)[:, 1])


@pytest.fixture(scope="module")
def uneven():
    tables = make_hard_tables("uneven", rows=4000)
    return tables, FormerModel.from_data(tables.old, tables.old_y)


@pytest.mark.parametrize("segment", ["c3 < 0", "c3 > 1", "c4 > 1.5", "c6 > 0.5"])
def test_a_segment_keeps_its_own_base_rate_without_a_label(segment, uneven):
    tables, former = uneven
    X = tables.new.query(segment)
    model = Anchor(former).fit(X)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(
        np.mean(tables.new_y[X.index] == "yes"), abs=0.03
    )
    assert not model.units_


@pytest.mark.parametrize("labels", [0, 200, 2000])
def test_a_rare_class_is_not_overstated(labels, uneven):
    tables, former = uneven
    rate = np.mean(tables.new_y == "yes")
    # The labelled rows have the true rate, as a draw does on average.
    kinds = [np.flatnonzero(tables.new_y[:2000] == name) for name in ("yes", "no")]
    rows = np.append(kinds[0][: round(rate * labels)], kinds[1][: round((1 - rate) * labels)])
    model = Anchor(former).fit_task(CurrentTask(tables.new, former), rows, tables.new_y[rows])
    assert model.predict_proba(tables.new[2000:])[:, 1].mean() == pytest.approx(rate, rel=0.3)


@pytest.mark.parametrize(
    ("name", "times", "plus", "labels"),
    [
        ("c3", 1.8, 32, 0),
        ("c3", 1, 273.15, 0),
        ("c4", 1e-3, 0, 0),
        ("c3", 2.54, 0, 1000),
    ],
)
def test_a_column_in_other_units_is_converted_and_named(name, times, plus, labels, uneven):
    tables, former = uneven
    X, y = (
        tables.new.assign(**{name: tables.new[name] * times + plus}),
        first_labels(tables.new_y, labels),
    )
    model, plain = Anchor(former).fit(X, y), Anchor(former).fit(tables.new, y)
    assert not labels or not Anchor(former).fit(X).units_
    assert list(model.units_) == [name]
    assert model.units_[name].times == pytest.approx(times, rel=0.08)
    assert auc(model, X, tables.new_y) > auc(plain, tables.new, tables.new_y) - 0.005


@pytest.mark.parametrize("kind", ["nonlinear", "uneven", "shifted"])
def test_labels_make_it_better_however_they_were_picked(kind):
    gains, trusts, losses = [], [], []
    # Which rows are the least sure is chance, and moves one table's AUC by 0.02 either way.
    for seed in range(4):
        tables = make_hard_tables(kind, rows=3000, seed=seed)
        task = CurrentTask(tables.new[:2000], FormerModel.from_data(tables.old, tables.old_y))
        test = tables.new[2000:], tables.new_y[2000:]
        alone = Anchor().fit_task(task, [], [])
        unsure = np.argsort(np.abs(alone.predict_proba(tables.new[:2000])[:, 1] - 0.5))[:100]
        picks = unsure, np.arange(200), np.arange(2000)
        models = [Anchor().fit_task(task, rows, tables.new_y[rows]) for rows in picks]
        gains.append([auc(model, *test) - auc(alone, *test) for model in models])
        trusts.append([model.trust_ for model in models])
        losses.append([log_loss(test[1], m.predict_proba(test[0])) for m in (alone, *models[1:])])
    assert (np.diff(np.mean(losses, axis=0)) < 0).all()
    assert np.mean(gains, axis=0).min() > -0.003
    assert np.mean(trusts, axis=0).min() > 0.6


def test_it_learns_from_the_labels_what_the_former_task_never_knew():
    tables = make_hard_tables("shifted", rows=2000)
    y = np.where(tables.new["c9"] * tables.new["c10"] > 0, "yes", "no")
    model = Anchor(FormerModel.from_data(tables.old, tables.old_y)).fit(tables.new[:1000], y[:1000])
    forest = ExtraTreesClassifier(random_state=0).fit(tables.new[:1000], y[:1000])
    assert auc(model, tables.new[1000:], y[1000:]) > auc(forest, tables.new[1000:], y[1000:]) - 0.02
    assert model.trust_ < 0.2


def test_class_shares_follow_the_labels_without_a_jump(uneven):
    tables, former = uneven
    task = CurrentTask(tables.new, former)
    noes = np.flatnonzero(tables.new_y == "no")
    rows = np.append(noes[:300], np.flatnonzero(tables.new_y == "yes")[:100])

    def mean(yeses):
        y = np.where(np.arange(400) < 400 - yeses, "no", "yes")
        return Anchor().fit_task(task, rows, y).predict_proba(tables.new)[:, 1].mean()

    assert abs(mean(178) - mean(177)) < 0.02
    assert abs(mean(200) - mean(199)) < 0.02


def test_sample_weights_count_as_more_or_fewer_rows(uneven):
    tables, former = uneven
    X, y = tables.new[:600], tables.new_y[:600]
    plain = Anchor(former).fit(X, y).predict_proba(X)
    assert_allclose(Anchor(former).fit(X, y, sample_weight=np.full(600, 7)).predict_proba(X), plain)
    silent = Anchor(former).fit(X, y, sample_weight=np.arange(600) < 100).predict_proba(X)
    assert_allclose(silent, Anchor(former).fit(X, first_labels(y, 100)).predict_proba(X))
    weights = np.where(y == "yes", 10, 1)
    heavy = Anchor(former).fit(X, y, sample_weight=weights).predict_proba(X)[:, 1]
    assert weights @ heavy == pytest.approx(weights @ (y == "yes"), rel=0.1)


@pytest.mark.parametrize("method", [Anchor, ReformA, ReformB])
@pytest.mark.parametrize(
    ("side", "rows", "value"), [("old", 1, 9999), ("new", 1, 9999), ("new", 12, -999)]
)
def test_rows_of_placeholders_do_no_harm(method, side, rows, value):
    scores = []
    for count in (0, rows):
        tables = make_tables(rows=300)
        getattr(tables, side).iloc[300 - count :] = value
        model = method(FormerModel.from_data(tables.old, tables.old_y)).fit(tables.new, tables.few)
        scores.append(model.score(tables.new[:288], tables.new_y[:288]))
    assert scores[1] > scores[0] - 0.04


def boosters(X, y):
    import lightgbm
    import xgboost

    yield make_pipeline(StandardScaler(), HistGradientBoostingClassifier()).fit(X, y)
    for model in (lightgbm.LGBMClassifier(verbose=-1, n_jobs=1), xgboost.XGBClassifier(n_jobs=1)):
        yield model.fit(X, y)


def test_a_users_booster_loses_next_to_nothing_where_no_column_changed():
    tables = make_hard_tables("nonlinear", rows=3000)
    X, y = tables.old, (tables.old_y == "yes").astype(int)
    for model in boosters(X[:2000], y[:2000]):
        former = FormerModel.from_estimator(model, X[:2000])
        assert (
            auc(Anchor(former).fit(X[2000:]), X[2000:], y[2000:])
            > auc(model, X[2000:], y[2000:]) - 0.01
        )


@pytest.mark.parametrize("classes", [2, 3])
def test_a_bare_booster_gives_what_its_wrapper_gives(classes, tables):
    X, y = tables.old[:200], np.arange(200) % 3 % classes
    _, light, extreme = boosters(X, y)
    for wrapper, bare in ((light, light.booster_), (extreme, extreme.get_booster())):
        formers = [FormerModel.from_estimator(model, X) for model in (wrapper, bare)]
        assert formers[1].classes == list(range(classes))
        assert_allclose(formers[0].weights, formers[1].weights, atol=1e-3)


def test_a_model_that_never_predicts_its_rare_class_is_reused(uneven):
    tables, _ = uneven
    model = HistGradientBoostingClassifier(max_iter=10, learning_rate=0.03).fit(
        tables.old, tables.old_y
    )
    assert set(model.predict(tables.old)) == {"no"}
    adapted = Anchor(FormerModel.from_estimator(model, tables.old)).fit(tables.new)
    assert auc(adapted, tables.new, tables.new_y) > 0.85


def test_trust_is_low_where_there_is_nothing_to_believe(tables, former):
    shuffled = FormerModel.from_data(tables.old, np.random.default_rng(0).permutation(tables.old_y))
    trusts = [Anchor(f).fit(tables.new, tables.few).trust_ for f in (former, shuffled, None)]
    assert trusts[0] > 0.8
    assert trusts[1] < 0.2
    assert trusts[2] == 0


def test_the_verdict_is_yes_only_where_reuse_beats_the_alternatives(uneven):
    def verdict(tables, former, labels):
        model, X = Anchor(former), tables.new[:1000]
        training = model.fit_problem(X[:labels], tables.new_y[:labels], X[labels:])
        return evaluation_of(model, training).verdict

    hard = make_hard_tables("nonlinear")
    former = FormerModel.from_data(hard.old, hard.old_y)
    assert verdict(hard, former, 150) == "Yes"
    assert "too few" in verdict(hard, former, 8)
    tables, _ = uneven
    useless = FormerModel.from_data(tables.old[["c0", "c6"]], tables.old_y)
    tables = type(tables)(new=tables.new[["c6", "c9"]], new_y=tables.new_y)
    assert verdict(tables, useless, 600).startswith("No difference from the base rate")


def test_whole_numbers_that_may_be_measurements_need_a_kind(tables):
    ages = 20 + np.arange(600) % 46
    with pytest.raises(ValueError, match="46 different whole numbers.*kind"):
        FormerModel.from_data(tables.old, ages)
    assert len(FormerModel.from_data(tables.old, ages, kind="classes").classes) == 46
    assert len(FormerModel.from_data(tables.old, ages - 20).classes) == 46


def test_a_task_without_a_former_model_takes_the_estimators(tables, former):
    model = Anchor(former).fit_task(CurrentTask(tables.new), range(6), tables.few[:6])
    expected = Anchor(former).fit(tables.new, tables.few).predict_proba(tables.new)
    assert_allclose(model.predict_proba(tables.new), expected)


def test_sinkhorn_converges_or_says_that_it_did_not():
    cost = np.random.default_rng(0).random((40, 25)) ** 3
    assert_allclose(semantic_map(cost, 0.003).sum(axis=0), 1 / 25, rtol=0.01)
    with pytest.raises(RuntimeError, match="did not converge"):
        semantic_map(cost, 1e-7)


def test_a_table_in_which_one_class_has_five_rows_is_refused(tables):
    with pytest.raises(ValueError, match="two classes of 5 rows, and only 'no'"):
        FormerModel.from_data(tables.old, np.where(np.arange(600) < 3, "yes", "no"))


def test_a_small_and_sure_former_model_does_not_shout_down_a_large_one():
    tables = make_hard_tables("shifted", rows=3000)
    large = FormerModel.from_data(tables.old, tables.old_y)
    few = tables.old[:200]
    small = FormerModel.from_data(few, np.where(few["c3"] + 2 * few["c5"] > 0, "yes", "no"))
    alone, both = (Anchor(formers).fit(tables.new) for formers in (large, [small, large]))
    assert auc(both, tables.new, tables.new_y) > auc(alone, tables.new, tables.new_y) - 0.02


def test_the_trees_of_named_shared_columns_read_no_other_and_keep_a_sharp_rule():
    tables = make_hard_tables("nonlinear")
    old_y, new_y = (np.floor(2 * X["c3"]) % 2 for X in (tables.old, tables.new))
    X, shared = tables.new[["c3", "c8"]], ["c3"]
    told = FormerModel.from_data(tables.old, old_y, shared=shared)
    assert told.profiles.bins.columns.names == shared
    assert Anchor(told).fit(X).score(X, new_y) > 0.95


def test_twenty_labels_overturn_a_former_model_that_misleads():
    # Five of these labels are positive. A single one is too little evidence.
    tables = make_hard_tables("shifted", seed=1)
    backwards = np.where(tables.old_y == "yes", "no", "yes")
    former = FormerModel.from_data(tables.old, backwards)
    before, after = (Anchor(former).fit(tables.new, first_labels(tables.new_y, n)) for n in (0, 20))
    assert after.trust_ < 0.2
    assert auc(before, tables.new, tables.new_y) < 0.3 < 0.55 < auc(after, tables.new, tables.new_y)


def test_new_units_are_found_in_a_column_with_many_rows_at_each_end():
    tables = make_hard_tables("plain", rows=3000)
    old, new = (
        X.assign(c3=(50 + 50 * X["c3"]).clip(0, 100).round()) for X in (tables.old, tables.new)
    )
    model = Anchor(FormerModel.from_data(old, tables.old_y))
    model.fit(new.assign(c3=new["c3"] * 1.8 + 32), first_labels(tables.new_y, 300))
    assert model.units_["c3"].times == pytest.approx(1.8, rel=0.08)
