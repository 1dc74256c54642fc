"""Each label reaches its own row and its own class."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from reform import AdaptedModel, Anchor, CurrentTask, FormerModel, ReformA

X = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 3)), columns=["a", "b", "c"])
CODES = (X["a"] > 0).astype(int)
Y = CODES.map({0: "churn", 1: "stay"})


@pytest.mark.parametrize("method", [Anchor, ReformA])
@pytest.mark.parametrize(
    ("former_names", "names"),
    [
        (["churn", "stay"], ["churn", "Stay"]),
        (["Stay", "churn"], ["stay", "churn"]),
        ([2, 10], ["2", "10"]),
    ],
)
def test_the_classes_keep_their_order_under_another_spelling(method, former_names, names, tmp_path):
    former_y, y = (CODES.map(dict(enumerate(each))) for each in (former_names, names))
    former = FormerModel.from_data(X, former_y)
    expected = method(former).fit(X, former_y.astype(object).where(X.index < 15)).predict_proba(X)
    method(former).fit(X, y.where(X.index < 15)).save(tmp_path / "model")
    model = AdaptedModel.load(tmp_path / "model")
    assert model.classes == names
    assert_allclose(model.predict_proba(X), expected, atol=1e-5)


def test_scikit_learns_scorers_get_the_sorted_order_that_they_assume():
    model, y = ReformA(FormerModel.from_data(X, Y)), Y.replace("stay", "Stay")
    assert cross_val_score(model, X, y, scoring="roc_auc", cv=2).min() > 0.9


@pytest.mark.parametrize(
    "fit",
    [
        lambda X: Anchor().fit(X, Y),
        lambda X: Anchor().fit(X, Y[X.index], sample_weight=CODES + 1),
        lambda X: Anchor().fit(X, Y[X.index], groups=CODES),
        lambda X: FormerModel.from_data(X, Y),
        lambda X: FormerModel.from_estimator(LogisticRegression().fit(X, Y[X.index]), X, y=Y),
    ],
)
def test_one_index_in_two_orders_is_refused(fit):
    with pytest.raises(ValueError, match="same index in different orders"):
        fit(X[::-1])


def test_another_index_pairs_the_rows_by_position():
    former = FormerModel.from_data(X, Y.set_axis(X.index + 1000))
    assert ReformA(former).fit(X, Y).score(X, Y) > 0.9


@pytest.mark.parametrize("has_rows", [False, True])
@pytest.mark.parametrize("dtype", [int, float, str, "category"])
def test_labels_from_1_for_classes_from_0_are_refused(dtype, has_rows):
    former = FormerModel.from_estimator(LogisticRegression().fit(X, CODES), X if has_rows else None)
    y = (CODES + 1).astype(dtype)
    with pytest.raises(ValueError, match="classes="):
        Anchor(former).fit(X, y)
    with pytest.raises(ValueError, match="classes="):
        Anchor().fit_task(CurrentTask(X, former), np.arange(20), y[:20])


def test_a_new_class_after_the_former_codes_is_accepted_where_that_is_clear():
    former = FormerModel.from_data(X, CODES)
    declared = pd.Series(pd.Categorical(CODES + 1, categories=[0, 1, 2]))
    with_class_0, too_few = CODES.mask(X["b"] > 1, 2), (CODES + 1).where(X.index < 4)
    for y in (declared, with_class_0, too_few):
        assert ReformA(former).fit(X, y).classes_.tolist() == [0, 1, 2]
