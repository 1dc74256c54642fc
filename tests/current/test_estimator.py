import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import make_tables
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from reform import (
    Anchor,
    AnchorRegressor,
    FormerModel,
    NotApplicableError,
    ReformA,
    ReformB,
    Unlabeled,
)

each_method = pytest.mark.parametrize("method", [Anchor, ReformA, ReformB])
CANNOT_APPLY = {
    "check_supervised_y_no_nan": "A missing label marks an unlabelled row.",
    # scikit-learn's own forests and boosters are excused from these for the same reason.
    "check_sample_weight_equivalence_on_dense_data": "Trees draw at random among the rows.",
    "check_sample_weight_equivalence_on_sparse_data": "Trees draw at random among the rows.",
}


# The checks make up their own columns, which no former model could share.
@parametrize_with_checks(
    [Anchor(), AnchorRegressor(), ReformA(), ReformB()],
    expected_failed_checks=lambda _: CANNOT_APPLY,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@each_method
def test_reuse_beats_the_labels_alone(method):
    scores = []
    for tables in (make_tables(seed=seed) for seed in range(6)):
        formers = FormerModel.from_data(tables.old, tables.old_y), None
        models = [method(former).fit(tables.new, tables.few) for former in formers]
        scores.append([model.score(tables.new, tables.new_y) for model in models])
    with_reuse, without = np.mean(scores, axis=0)
    assert with_reuse > without


@each_method
def test_every_form_of_the_same_rows_gives_the_same_model(method, tables, former):
    X, y, names = tables.new, tables.few, tables.new.columns
    expected = method(former).fit(X, y).predict_proba(X)
    assert_allclose(expected.sum(axis=1), 1)
    fitted = [
        (method(former).fit(X[:6], y[:6], X_unlabeled=X[6:][names[::-1]]), X.assign(more=1)),
        (method(former).fit(X[names[::-1]], list(y)), X),
        (method(former).fit(X.to_numpy(), y, feature_names=names), X.to_numpy()),
        (method(former).fit(sparse.csr_matrix(X), y, feature_names=names), sparse.csc_array(X)),
        (pickle.loads(pickle.dumps(method(former).fit(X, pd.Series(y, dtype="category")))), X),
    ]
    for model, rows in fitted:
        assert_allclose(model.predict_proba(rows), expected, atol=5e-3)


@each_method
@pytest.mark.parametrize("seed", range(3))
def test_a_change_of_units_changes_no_prediction(method, seed, tables, former):
    random = np.random.default_rng(seed)
    old, new = (
        X * 10 ** random.uniform(-3, 3, 14) + origin
        # So far apart that no change of population could explain it.
        for X, origin in ((tables.old, 0), (tables.new, 1e5))
    )
    changed = method(FormerModel.from_data(old, tables.old_y)).fit(new, tables.few)
    expected = method(former).fit(tables.new, tables.few).predict(tables.new)
    # Anchor has to estimate the conversion, which moves a few rows near a boundary.
    assert np.mean(changed.predict(new) == expected) >= (0.95 if method is Anchor else 1)
    assert changed.score(new, tables.new_y) > np.mean(expected == tables.new_y) - 0.015


@each_method
def test_text_boolean_and_missing_values_are_learnt_from(method, tables):
    def mixed(y):
        gaps = np.arange(len(y)) % 7 == 6
        return pd.DataFrame(
            {
                "kind": pd.Series(y).mask(gaps),
                "flag": pd.array(np.where(gaps, None, y == "a"), dtype="boolean"),
                "count": pd.array(np.where(gaps, None, 1 * (y == "b")), dtype="Int64"),
            }
        )

    X = mixed(tables.new_y)
    model = method(FormerModel.from_data(mixed(tables.old_y), tables.old_y)).fit(X, tables.few)
    assert model.predict(X[:6]).tolist() == list("abcabc")
    assert model.predict(X[:2].assign(kind="unseen")).tolist() == ["a", "b"]


@each_method
@pytest.mark.parametrize("classes", [(-1, 0, 1), (True, False), ("007", "NA", "None"), (0.5, 1.5)])
def test_labels_come_back_as_they_were_given(method, classes):
    tables = make_tables(classes=classes)
    former = FormerModel.from_data(tables.old, list(tables.old_y))
    predicted = method(former).fit(tables.new, pd.Series(list(tables.few))).predict(tables.new)
    assert set(map(repr, predicted.tolist())) == set(map(repr, classes))


@each_method
def test_a_new_class_is_learnt_and_an_unlabelled_one_is_still_predicted(method):
    tables = make_tables(classes=tuple("abcd"), seed=1)
    kept = tables.old_y != "d"
    former = FormerModel.from_data(tables.old[kept], tables.old_y[kept])
    labels = np.where((np.arange(600) < 20) & (tables.new_y != "a"), tables.new_y, None)
    predicted = method(former).fit(tables.new, labels).predict(tables.new)
    for label in "ad":
        assert np.mean(predicted[tables.new_y == label] == label) > (
            0.3 if method is Anchor else 0.4
        )


@each_method
def test_no_labels_or_no_unlabelled_rows_still_beat_chance(method, tables, former):
    for model in method(former).fit(tables.new), method(former).fit(tables.new[:6], tables.few[:6]):
        assert model.score(tables.new, tables.new_y) > 0.6


@each_method
def test_embeddings_or_a_cost_replace_shared_columns(method, tables, former):
    X = tables.old.add_prefix("new_")
    vectors = pd.DataFrame(np.vstack([np.eye(14)] * 2), index=[*tables.old, *X])
    cost = pd.DataFrame(1 - np.eye(14), index=X.columns, columns=tables.old.columns)
    meanings = [
        {"embeddings": vectors},
        {"embeddings": dict(vectors.iterrows())},
        {"cost": cost.iloc[::-1]},
        {"cost": cost.to_numpy()},
    ]
    for meaning in meanings:
        model = method(former, **meaning).fit(X)
        assert model.score(X, tables.old_y) > 0.8
        lenders = model.borrowed().drop_duplicates("column")
        assert lenders["former_column"].tolist() == tables.old.columns.tolist()
    ax = model.plot_borrowed(Figure().subplots())
    assert {label.get_text() for label in ax.get_yticklabels()} == set(X)
    with pytest.raises(ValueError, match="lack these columns: 'c0'"):
        method(former, embeddings=vectors[1:]).fit(X)


@each_method
def test_an_absurd_value_counts_as_a_very_large_one(method, tables, former):
    model = method(former).fit(tables.new, tables.few)
    absurd, large = (model.predict_proba(tables.new.assign(c15=x)) for x in (1e99, 1e10))
    assert_allclose(absurd, large, atol=0.01)


def test_with_no_link_the_error_suggests_near_names(tables, former):
    with pytest.raises(NotApplicableError, match="embeddings.*'c10x' and 'c10'"):
        Anchor(former).fit(tables.new.add_suffix("x"), tables.few)


def test_arrays_without_names_are_not_matched_by_position(tables, former):
    with pytest.raises(ValueError, match="feature_names"):
        Anchor(former).fit(tables.new.to_numpy(), tables.few)


def test_a_column_that_changes_type_is_named(tables, former):
    with pytest.raises(ValueError, match="'c11' is a number in the former table but text"):
        Anchor(former).fit(tables.new.assign(c11="x"), tables.few)
    with pytest.raises(ValueError, match="'c11' is text in the former table but a number"):
        text = FormerModel.from_data(tables.old.assign(c11=tables.old_y), tables.old_y)
        Anchor(text).fit(tables.new, tables.few)


def test_a_new_class_from_a_column_with_gaps_is_a_whole_number_too(tables):
    former = FormerModel.from_data(tables.old, np.arange(600) % 2)
    labels = np.where(np.arange(600) < 6, np.arange(600) % 3, np.nan)
    assert repr(Anchor(former).fit(tables.new, labels).classes_) == "array([0, 1, 2])"


def test_empty_text_is_no_label_and_x_may_have_no_rows(tables, former):
    X = tables.new.assign(kind="x")
    expected = Anchor(former).fit(X).predict(X)
    assert_array_equal(Anchor(former).fit(X, [""] * 600).predict(X), expected)
    assert_array_equal(Anchor(former).fit(X[:0], [], X_unlabeled=X).predict(X), expected)


def test_a_class_is_one_as_text_and_as_a_number(tables):
    former = FormerModel.from_data(tables.old, np.arange(600) % 3)
    assert Anchor(former).fit(tables.new[:2], ["0", "1"]).classes_.tolist() == ["0", "1", "2"]


@each_method
def test_cross_validation_hands_every_fold_all_unlabelled_rows(method, tables, former):
    X, y, rest = tables.new[:6], tables.few[:6], tables.new[6:12]
    folds = StratifiedKFold(2)
    given = {"X_unlabeled": Unlabeled(rest)}
    result = cross_validate(method(former), X, y, cv=folds, params=given, return_estimator=True)
    for (train, _), model in zip(folds.split(X, y), result["estimator"], strict=True):
        expected = method(former).fit(X.iloc[train], y[train], X_unlabeled=rest)
        assert_allclose(model.predict_proba(X), expected.predict_proba(X))
    with pytest.warns(UserWarning, match="Unlabeled"):
        method(former).fit(X, y, X_unlabeled=rest)


def test_grid_search_tunes_a_setting(tables, former):
    search = GridSearchCV(ReformA(former), {"penalty": [1, 3]}, cv=StratifiedKFold(2))
    search.fit(tables.new[:6], tables.few[:6], X_unlabeled=tables.new[6:])
    assert search.score(tables.new, tables.new_y) > 0.7


def test_a_model_without_probabilities_lends_its_predictions(tables):
    pipeline = make_pipeline(StandardScaler(), LinearSVC()).fit(tables.old, tables.old_y)
    expected = FormerModel.from_data(tables.old, pipeline.predict(tables.old))
    assert_array_equal(FormerModel.from_estimator(pipeline, tables.old).weights, expected.weights)


@each_method
def test_naming_the_shared_columns_changes_little(method, tables, former):
    narrow = FormerModel.from_data(tables.old, tables.old_y, shared=["c10", "c11", "c12", "c13"])
    probabilities = [
        method(f).fit(tables.new, tables.few).predict_proba(tables.new) for f in (narrow, former)
    ]
    gaps = np.abs(np.subtract(*probabilities))
    assert gaps.mean() < 0.03 if method is Anchor else gaps.max() < 1e-3


def test_importing_the_library_loads_no_part_of_the_harness():
    heavy = "{'snakemake', 'matplotlib', 'reform.bench'}"
    code = f"import sys; from reform import *; assert not {heavy} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@each_method
def test_any_number_of_threads_gives_the_same_result(method, tables, former):
    rows = pd.concat([tables.new] * 30)
    one, many = (method(former, n_jobs=n).fit(tables.new, tables.new_y) for n in (None, 3))
    np.testing.assert_array_equal(one.predict_proba(rows), many.predict_proba(rows))
