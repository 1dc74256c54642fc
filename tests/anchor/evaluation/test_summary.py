import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import make_hard_tables
from sklearn import metrics

from reform import Anchor, AnchorRegressor, FormerModel
from reform.anchor.evaluation import held_out


def figures(model):
    return model.evaluate().set_index(["model", "metric"])


def fitted(estimator, X, y, rows, **more):
    return estimator.fit(X, pd.Series(y).where(np.isin(np.arange(len(y)), rows)), **more)


@pytest.fixture(scope="module")
def hard():
    tables = make_hard_tables("plain")
    return tables.new, tables.new_y, FormerModel.from_data(tables.old[:500], tables.old_y[:500])


@pytest.fixture(scope="module")
def noisy():
    """The noise grows with the one column that predicts the number."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(2400, 3)), columns=list("abc"))
    y = (3 * X["a"] + np.exp(X["a"] / 2) * random.normal(size=2400)).to_numpy()
    return X[400:], y[400:], FormerModel.from_data(X[:400].drop(columns="c"), y[:400])


def test_every_model_has_every_metric_within_its_bounds(tables, former):
    found = Anchor(former).fit(tables.new, tables.few).evaluate()
    assert found.columns.tolist() == ["model", "metric", "estimate", "low", "high"]
    assert set(found["model"]) == {"adapted", "former", "labels_alone", "base_rate"}
    assert set(found["metric"]) == {"auc", "log_loss", "accuracy", "calibration_error"}
    assert found.eval("0 <= low <= estimate <= high").all()
    assert found.query("metric != 'log_loss'")["high"].max() <= 1
    assert found.query("metric == 'auc' and model == 'base_rate'")["low"].item() == 0.5


def test_random_labels_give_the_plain_scores_of_a_model_that_saw_none(hard, noisy):
    X, y, former = hard
    estimates = figures(fitted(Anchor(former), X, y, range(100)))["estimate"]["former"]
    probabilities = Anchor(former).fit(X).predict_proba(X[:100])[:, 1]
    assert estimates["auc"] == pytest.approx(metrics.roc_auc_score(y[:100], probabilities), 0.01)
    assert estimates["log_loss"] == pytest.approx(metrics.log_loss(y[:100], probabilities), 0.01)
    X, y, former = noisy
    estimates = figures(fitted(AnchorRegressor(former), X, y, range(100)))["estimate"]["former"]
    predicted = AnchorRegressor(former).fit(X).predict(X[:100])
    expected = metrics.root_mean_squared_error(y[:100], predicted)
    assert estimates["rmse"] == pytest.approx(expected, 0.01)


def test_the_labels_expose_a_saturated_former_model(hard):
    X, y, _ = hard
    former = FormerModel.from_coefficients({"c3": 2}, intercept=30, classes=["no", "yes"])
    model = fitted(Anchor(former), X, y, range(100))
    scores = figures(model)
    for name, estimator in (("adapted", model), ("former", Anchor(former).fit(X))):
        _, low, high = scores.loc[name, "accuracy"]
        assert low < estimator.score(X, y) < high


def test_chosen_labels_give_the_tables_accuracy_and_not_their_own(hard):
    X, y, former = hard
    model = fitted(Anchor(former), X, y, rows := Anchor(former).fit(X).choose(X, 150))
    _, low, high = figures(model).loc["adapted", "accuracy"]
    assert Anchor(former).fit(X).score(X.iloc[rows], y[rows]) < low < model.score(X, y) < high


def test_labels_picked_by_class_do_not_make_a_rare_class_common():
    tables = make_hard_tables("uneven")
    X, y, former = tables.new, tables.new_y, FormerModel.from_data(tables.old, tables.old_y)
    rows = np.flatnonzero(pd.Series(y).groupby(y).cumcount() < 30)
    _, low, high = figures(fitted(Anchor(former), X, y, rows)).loc["base_rate", "accuracy"]
    assert 0.6 < low < np.mean(y == "no") < high


def test_noisier_labelled_rows_do_not_inflate_the_tables_rmse(noisy):
    X, y, former = noisy
    rows = np.argsort(-X["a"].to_numpy() + np.random.default_rng(0).normal(0, 1.5, len(y)))[:300]
    model = fitted(AnchorRegressor(former), X, y, rows)
    squares = (model.predict(X) - y) ** 2
    found = figures(model).loc["adapted"]
    assert found["low"]["rmse"] < squares.mean() ** 0.5 < found["high"]["rmse"]
    assert found["estimate"]["rmse"] < 0.8 * squares[rows].mean() ** 0.5
    assert found["estimate"]["relative_rmse"] == pytest.approx(squares.mean() ** 0.5 / y.std(), 0.2)


def test_a_group_is_held_out_together_and_widens_the_interval(noisy):
    X, y, former = noisy
    rows = np.repeat(np.arange(30), 6)
    # No cell is repeated exactly, so only `groups` can tell that these rows are copies.
    copies = X.iloc[rows] + np.random.default_rng(0).normal(0, 1e-3, (180, 3))
    told, untold = (
        figures(AnchorRegressor(former).fit(copies, y[rows], groups=groups)).loc["adapted", "rmse"]
        for groups in (rows, None)
    )
    assert told["estimate"] > 1.2 * untold["estimate"]
    assert told["high"] - told["low"] > 1.3 * (untold["high"] - untold["low"])


def test_of_very_many_labels_one_fold_is_held_out(noisy, monkeypatch):
    monkeypatch.setattr(held_out, "_MOST_HELD_OUT", 50)
    X, y, former = noisy
    model = AnchorRegressor(former)
    held = held_out.hold_out(model, model.fit_problem(X[:200], y[:200]))
    assert (len(held.labels), held.labelled, held.shares.sum()) == (50, 200, pytest.approx(1))


def test_with_no_former_model_only_the_base_rate_is_compared(tables):
    found = Anchor().fit(tables.new[:12], tables.new_y[:12]).evaluate()
    assert set(found["model"]) == {"adapted", "base_rate"}


@pytest.mark.parametrize("count", [0, 1, 3])
def test_too_few_labels_are_refused_with_what_it_takes(tables, former, noisy, count):
    with pytest.raises(ValueError, match="two of one class"):
        fitted(Anchor(former), tables.new[:50], tables.new_y[:50], range(count)).evaluate()
    with pytest.raises(ValueError, match="at least 5"):
        fitted(AnchorRegressor(noisy[2]), noisy[0][:50], noisy[1][:50], range(count)).evaluate()


def test_evaluating_is_repeatable_and_leaves_no_row_in_a_pickle(tables, former):
    model = Anchor(former).fit(tables.new[:50], tables.few[:50])
    before = pickle.dumps(model)
    pd.testing.assert_frame_equal(model.evaluate(), model.evaluate())
    assert pickle.dumps(model) == before
    with pytest.raises(ValueError, match="Call `fit` again"):
        pickle.loads(before).evaluate()
