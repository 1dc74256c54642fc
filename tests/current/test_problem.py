"""`fit`, `fit_task` and the commands: their checks, and scikit-learn's tools around them."""

import numpy as np
import pyarrow as pa
import pytest
import sklearn
from helpers import make_tables
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, load_wine
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from reform import (
    AdaptedModel,
    Anchor,
    CurrentTask,
    FormerModel,
    ReformA,
    ReformB,
    Unlabeled,
)
from reform.cli.main import main
from reform.paper.transport import unit_mean


@pytest.mark.parametrize("rows", [[0, 600], [-1, 0], [0.5, 1], [True, False], [[0], [1]]])
def test_fit_task_takes_only_positions(rows, tables):
    with pytest.raises(ValueError, match="positions in the task"):
        Anchor().fit_task(CurrentTask(tables.new), rows, ["a", "b"])


def test_fit_task_follows_the_estimators_parameters_or_refuses_them(tables, former):
    X, y = tables.new.rename(columns={"c10": "ten"}).assign(shop=np.arange(600) % 4), tables.few
    given = {"roles": {"c20": "ignore", "shop": "category"}, "rename": {"c10": "ten"}}
    expected = ReformA(former, **given).fit(X, y).predict_proba(X)
    for task in (
        CurrentTask(X),
        CurrentTask(X, roles=given["roles"]),
        CurrentTask(X, former, **given),
    ):
        model = ReformA(former, **given).fit_task(task, range(6), y[:6])
        assert_array_equal(model.predict_proba(X), expected)
    for other in {"roles": {"c21": "ignore"}}, {"rename": {"c9": "ten"}}, {"cost": np.eye(9)}:
        with pytest.raises(ValueError, match="is not the task's"):
            ReformA(**other).fit_task(task, range(6), y[:6])


@pytest.mark.parametrize(("flag", "method"), [("anchor", Anchor), ("reform_b", ReformB)])
def test_the_command_gives_the_model_that_fit_gives(flag, method, tables, former, here):
    former.save("old.reform")
    tables.new.assign(label=tables.few).to_parquet("new.parquet")
    words = f"adapt old.reform new.parquet --target label --method {flag} -o new.reform"
    assert main(words.split()) == 0
    expected = method(former).fit(tables.new, tables.few).predict_proba(tables.new)
    assert_allclose(AdaptedModel.load("new.reform").predict_proba(tables.new), expected, atol=1e-6)


def test_an_arrow_table_gives_its_names(tables, former):
    for rows in pa.table(tables.new), pa.record_batch(tables.new):
        assert ReformA(former).fit(rows).feature_names_in_.tolist() == list(tables.new)


def scaling(scaler=StandardScaler):
    return scaler().set_output(transform="pandas")


@pytest.mark.parametrize("wrap", [Unlabeled, lambda rows: rows])
@pytest.mark.parametrize("searched", [False, True])
def test_a_pipeline_transforms_unlabelled_rows_if_asked_and_is_refused_if_not(
    wrap, searched, tables, former
):
    X, y, rest = tables.new[:30] * 50 + 9, tables.new_y[:30], tables.new[30:] * 50 + 9
    scale = scaling().fit(X).transform
    expected = ReformA(former).fit(scale(X), y, scale(rest)).predict_proba(scale(rest))
    last = GridSearchCV(ReformA(former), {}, cv=2) if searched else ReformA(former)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(scaling(), last, transform_input=["X_unlabeled"])
        for model in pipeline, GridSearchCV(pipeline, {}, cv=2):
            assert_allclose(model.fit(X, y, X_unlabeled=wrap(rest)).predict_proba(rest), expected)
        with pytest.raises(ValueError, match="another scale.*transform_input"):
            make_pipeline(scaling(), last).fit(X, y, X_unlabeled=wrap(rest))


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_rows_on_another_scale_are_refused_and_rows_that_were_picked_are_not(load):
    X, y = load(return_X_y=True, as_frame=True)
    drawn = np.arange(len(X)) % 5 == 0
    few, rest, first = X[drawn], X[~drawn], X.columns[0]
    one = make_column_transformer((StandardScaler(), [first]), remainder="passthrough")
    for rows, others in (
        (scaling().fit_transform(few), rest),
        (scaling(MinMaxScaler).fit_transform(few), rest),
        (few, rest.assign(**{first: 100 * rest[first]})),
        (one.fit_transform(few * 100), rest.to_numpy() * 100),
        (sparse.csr_array(few / 100), sparse.csr_array(rest)),
    ):
        with pytest.raises(ValueError, match="another scale"):
            ReformA().fit(rows, y[drawn], others)
    X = X.assign(day=np.arange(len(X)) + 0.5)
    near = (X[first] - X[first].median()).abs().rank(method="first") <= 20
    for picked in drawn, y == 0, X.index < 12, X[first] > X[first].quantile(0.85), near:
        assert ReformA().fit(X[picked], y[picked], X[~picked]).n_features_in_ == X.shape[1]


@pytest.mark.parametrize("classes", [("b", "c", "a"), (1, 2, 3), (-1, 1), (True, False)], ids=str)
def test_tools_that_encode_the_labels_give_what_the_labels_give(classes):
    tables = make_tables(rows=120, classes=classes)
    X, y = tables.new, np.array(tables.new_y.tolist())
    model, folds = ReformA(FormerModel.from_data(tables.old, tables.old_y)), StratifiedKFold(2)
    found = cross_val_predict(model, X, y, cv=folds, method="predict_proba")
    for train, test in folds.split(X, y):
        assert_allclose(found[test], model.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test]))
    voting = VotingClassifier([("one", model)], voting="soft").fit(X, y)
    assert_allclose(voting.predict_proba(X), model.fit(X, y).predict_proba(X))
    assert StackingClassifier([("one", Anchor(model.former))], cv=2).fit(X, y).score(X, y) > 0.85


def test_the_users_own_codes_are_not_taken_for_the_sorted_classes(tables, former):
    codes = np.arange(600) % 3
    with pytest.raises(ValueError, match="None of the labels"):
        ReformA(former).fit(tables.new, codes)
    with pytest.raises(ValueError, match="None of the labels"):
        sklearn.clone(ReformA(former)).fit(tables.new, 2 - codes)


@pytest.mark.parametrize("large", [100, 1e6, 1e300])
@pytest.mark.parametrize("method", [Anchor, ReformB])
def test_a_cost_that_rules_pairs_out_leaves_the_other_pairs_their_say(
    method, large, tables, former
):
    X, cost = tables.old.add_prefix("new_"), 1 - np.eye(14)
    one, row, blocks = cost.copy(), cost.copy(), cost.copy()
    one[0, 1], row[0] = large, large
    blocks[np.arange(14)[:, None] // 4 != np.arange(14) // 4] = large * 100

    def right_share(cost):
        lent = method(former, cost=cost).fit(X).borrowed()
        return lent["share"][lent["column"] == "new_" + lent["former_column"]].sum() / 14

    assert min(map(right_share, (one, row, blocks))) > right_share(cost) - 0.1


def test_ordinary_costs_are_scaled_by_their_mean():
    random = np.random.default_rng(0)
    rounded = np.where(np.eye(9), random.random((9, 9)) * 1e-9, 1)
    for cost in random.random((20, 30)), random.exponential(size=(300, 300)), rounded:
        assert_array_equal(unit_mean(cost), cost / cost.mean())
