"""Anchor's posterior, the rule that sets its prior, and what each of its stages is for."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, first_labels, make_hard_tables, make_tables
from numpy.testing import assert_allclose
from sklearn.metrics import balanced_accuracy_score, log_loss

from reform import Anchor, AnchorRegressor, AnchorSettings, CurrentTask, FormerModel
from reform.adapted.sources import Rows
from reform.anchor.fitting import fit_anchor
from reform.anchor.rule import fitted_rule
from reform.anchor.settings import Options
from reform.current.labels import Labels
from reform.tables.inputs import as_table


@pytest.fixture(scope="module")
def fitted():
    tables = make_hard_tables("plain", rows=600)
    task = CurrentTask(tables.new, FormerModel.from_data(tables.old, tables.old_y))
    labels = Labels.of_classes(np.arange(80), tables.new_y[:80], task.formers)
    return tables, fit_anchor("Anchor", task, labels, Options(), AnchorSettings())


def test_the_saved_model_scores_rows_as_the_posterior_does(fitted):
    tables, found = fitted
    rows = Rows(as_table(tables.new), found.adapted.preparation, found.adapted.target)
    design = found.model.design(rows)
    expected = design.offset + design.times(found.posterior.mode)
    assert_allclose(found.adapted.predict_proba(tables.new), rows.target.link(expected), atol=1e-3)


def test_the_rules_gradient_is_the_slope_of_the_held_out_loss(fitted, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from perf.prior.descent import Example, loss_and_slopes

    model, rule = fitted[1].model, fitted_rule()
    seen, unseen = model.likelihood[np.arange(50)], model.likelihood[np.arange(50, 80)]

    def at(rule):
        return loss_and_slopes(rule, Example("", model.statistics, seen, unseen))

    for name, slope in zip(["means", "variances", "kinds", "features"], at(rule)[1], strict=True):
        table, step = getattr(rule, name), 0.01 * slope / np.linalg.norm(slope)
        moved = (replace(table, weights=table.weights + sign * step) for sign in (1, -1))
        above, below = (at(replace(rule, **{name: each}))[0] for each in moved)
        assert (above - below) / 2 == pytest.approx((slope * step).sum(), rel=0.2)


def factor_table(rows, seed):
    """One hidden factor decides the target. Two shared columns and eight new ones measure it."""
    random = np.random.default_rng(seed)
    hidden = random.normal(size=rows)
    X = pd.DataFrame(hidden[:, None] + random.normal(size=(rows, 10))).add_prefix("c")
    return X, hidden + random.normal(0, 0.4, rows)


def error_ratio(without, former, X, y, count):
    """The RMSE on the later half of the rows without some stages, over that with all."""
    half, errors = len(X) // 2, []
    for stages in (without, ()):
        model = AnchorRegressor(former, settings=AnchorSettings(without=stages))
        model.fit(X[:half], first_labels(y[:half], count))
        errors.append(np.sqrt(np.mean((model.predict(X[half:]) - y[half:]) ** 2)))
    return errors[0] / errors[1]


def test_new_columns_that_follow_the_former_score_help_without_a_label():
    (old, before), (X, y) = factor_table(1000, 0), factor_table(2000, 1)
    former = FormerModel.from_data(old[["c0", "c1"]], before)
    guesses = ("guess",)
    assert error_ratio(guesses, former, X, y, 0) > 1.05


@pytest.mark.parametrize(
    ("without", "effect", "count"),
    [
        (("new",), lambda X: X["c"], 15),
        (("new_bend",), lambda X: 2 * X["c"].abs(), 19),
        (("shared",), lambda X: X["b"], 19),
        (("fourier",), lambda X: X["c"] * X["d"], 150),
        (("trees",), lambda X: 3 * (X["c"].abs() % 1 > 0.5), 800),
        (("intercept",), lambda X: 0.4, 19),
    ],
)
def test_each_part_of_the_correction_learns_its_kind_of_effect(without, effect, count):
    random = np.random.default_rng(0)
    old, X = (pd.DataFrame(random.normal(size=(2000, 4)), columns=[*"abcd"]) for _ in range(2))
    former = FormerModel.from_data(old[["a", "b"]], old["a"] + random.normal(0, 0.5, 2000))
    y = (X["a"] + effect(X) + random.normal(0, 0.5, 2000)).to_numpy()
    assert error_ratio(without, former, X, y, count) > 1.02


@pytest.mark.parametrize(
    ("stage", "now"),
    [("former", lambda line, curve: (line + curve) / 2), ("former_linear", lambda line, _: line)],
)
def test_the_labels_weigh_the_former_score_and_its_linear_part(stage, now):
    random = np.random.default_rng(0)
    old, X = (pd.DataFrame(random.normal(size=(2000, 6)), columns=[*"abcdef"]) for _ in range(2))
    before, parts = ((T.sum(axis=1) / 2, np.sin(2 * T["a"]) * T["b"]) for T in (old, X))
    former = FormerModel.from_data(old, sum(before) + random.normal(0, 0.5, 2000))
    y = (now(*parts) + random.normal(0, 0.5, 2000)).to_numpy()
    assert error_ratio((stage,), former, X, y, 30) > 1.02


def test_where_new_columns_explain_nearly_all_the_noise_is_not_taken_for_large():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(1000, 30))).add_prefix("c")
    y = (X.sum(axis=1) + random.normal(size=1000)).to_numpy()
    model = AnchorRegressor().fit(X, first_labels(y, 100))
    # Least squares would leave about 1.2, and the mean alone 5.6.
    assert np.std(model.predict(X[100:]) - y[100:]) < 2


def test_the_labels_find_a_column_that_a_wide_table_left_out_of_the_main_features():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(1600, 100))).add_prefix("c")
    y = (X.sum(axis=1) + random.normal(size=1600)).to_numpy()
    assert error_ratio(("minor",), None, X, y, 800) > 1.2


def test_the_forest_carries_the_former_score_over_to_new_columns_that_no_line_reads():
    random, losses = np.random.default_rng(0), []

    def table():
        X = pd.DataFrame(random.uniform(0, 3, (3000, 2)), columns=["b", "c"])
        y = (X["b"] // 1 + X["c"] // 1) % 2
        return X.assign(a=2 * y + random.normal(size=3000)), y.astype(int)

    (old, before), (X, y) = table(), table()
    former = FormerModel.from_data(old[["a"]], before)
    for without in (("distilled",), ()):
        model = Anchor(former, settings=AnchorSettings(without=without)).fit(X)
        losses.append(log_loss(y, model.predict_proba(X)))
    assert losses[0] > 1.03 * losses[1]


@pytest.fixture(scope="module")
def corners():
    """Tasks as in the paper: few shared columns, and two labels a class."""
    tables = [make_tables(classes=tuple("abcde"), seed=seed) for seed in range(4)]
    return [(x, FormerModel.from_data(x.old.iloc[:, :12], x.old_y)) for x in tables]


@pytest.mark.parametrize(
    "parameters",
    [
        {"settings": AnchorSettings(without=("gaussians",))},
        {"neighbours": 0},
        {"steps": 0},
    ],
    ids=["gaussians", "graph", "em"],
)
def test_each_stage_on_the_unlabelled_rows_pays_with_few_labels(parameters, corners):
    def loss(**given):
        models = [(x, Anchor(former, **given).fit(x.new, x.few)) for x, former in corners]
        return np.mean([log_loss(x.new_y, model.predict_proba(x.new)) for x, model in models])

    assert loss(**parameters) > 1.01 * loss()


def test_labels_picked_by_class_move_the_predictions_toward_the_rare_class():
    tables, scores = make_hard_tables("uneven", seed=2), []
    task = CurrentTask(tables.new, FormerModel.from_data(tables.old, tables.old_y))
    rows = np.concatenate([np.flatnonzero(tables.new_y == name)[:3] for name in ("yes", "no")])
    for without in (("class_shares",), ()):
        model = Anchor(picked="by_class", settings=AnchorSettings(without=without))
        predicted = model.fit_task(task, rows, tables.new_y[rows]).predict(tables.new)
        scores.append(balanced_accuracy_score(tables.new_y, predicted))
    assert scores[0] + 0.02 < scores[1]


def test_transport_carries_the_former_weights_where_no_column_is_shared(tables):
    old, new = tables.old[::2], tables.old[1::2].add_suffix(" now")
    vectors = pd.DataFrame(np.tile(np.eye(14), (2, 1)), [*old, *new])
    former = FormerModel.from_data(old, tables.old_y[::2])
    scores = [
        Anchor(former, embeddings=vectors, **given).fit(new).score(new, tables.old_y[1::2])
        for given in ({"transport_weight": 0}, {})
    ]
    assert scores[0] < 0.6 < 0.8 < scores[1]


def test_groups_let_the_gaussians_follow_a_class_that_has_several_clusters():
    def table(seed):
        random = np.random.default_rng(seed)
        cluster = random.integers(4, size=1200)
        centres = np.random.default_rng(0).normal(size=(4, 16))
        centres[:, :2] = [[2, 1.5], [-1.5, 1.5], [-1, -1.5], [1, -1.5]]
        X = pd.DataFrame(centres[cluster] + random.normal(size=(1200, 16))).add_prefix("c")
        return X, cluster % 2

    (old, before), (X, y) = table(1), table(2)
    former, losses = FormerModel.from_data(old[["c0", "c1"]], before), []
    for groups in (False, True):
        model = Anchor(former, settings=AnchorSettings(groups=groups)).fit(X, first_labels(y, 4))
        losses.append(log_loss(y, model.predict_proba(X)))
    assert losses[0] > 1.02 * losses[1]


def test_of_very_many_labels_some_fit_the_weights_and_all_the_rest_grow_the_trees():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(4000, 3)), columns=[*"abc"])
    y = (3 * (X["a"].abs() % 1 > 0.5) + X["b"] + random.normal(0, 0.3, 4000)).to_numpy()
    task, settings = CurrentTask(X[:3000]), AnchorSettings(most_held_out=600)
    labels = Labels.of_numbers(np.arange(3000), y[:3000], [])
    found = fit_anchor("Anchor", task, labels, Options(), settings)
    assert len(found.posterior.likelihood.targets) == 300
    assert np.std(found.adapted.predict(X[3000:]) - y[3000:]) < 0.6
