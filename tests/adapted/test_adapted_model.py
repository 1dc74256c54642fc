import pickle

import numpy as np
import pytest
from helpers import make_tables
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import accuracy_score, get_scorer, log_loss, r2_score
from sklearn.model_selection import cross_val_score

from reform import AdaptedModel, Anchor, AnchorRegressor


@pytest.fixture(scope="module", params=[Anchor, AnchorRegressor])
def loaded(request, tmp_path_factory):
    """A model, its rows and their labels. Only the first column matters."""
    X = make_tables(120).new[["c10", "c11"]].assign(town=np.resize(["p", "q"], 120))
    y = np.where(X["c10"] > 0, "yes", "no") if request.param is Anchor else X["c10"].to_numpy()
    request.param().fit(X, y).save(path := tmp_path_factory.mktemp("loaded") / "model")
    return AdaptedModel.load(path), X, y


def test_it_says_what_it_is(loaded):
    model, X, _ = loaded
    classes = "classes=['no', 'yes'], " if is_classifier(model) else ""
    assert is_classifier(model) != is_regressor(model)
    assert repr(model) == f"AdaptedModel(method={model.method!r}, {classes}columns=3)"
    assert list(model.feature_names_in_) == list(X)
    model.explain(X[:2])
    assert repr(pickle.loads(pickle.dumps(clone(model)))) == repr(model)


def test_permutation_importance_finds_the_column_that_matters(loaded):
    model, X, y = loaded
    metric = accuracy_score if model.classes else r2_score
    assert model.score(X, y) == metric(y, model.predict(X))
    found = permutation_importance(model, X, y, n_repeats=2, random_state=0).importances_mean
    assert found[0] > 0.3 > 0.05 > max(found[1:])


def test_partial_dependence_is_the_mean_prediction(loaded):
    model, X, _ = loaded
    found = partial_dependence(model, X, ["c10"], grid_resolution=3)
    rows = X.assign(c10=found["grid_values"][0][1])
    expected = model.predict_proba(rows)[:, 1] if model.classes else model.predict(rows)
    assert_allclose(found["average"][0, 1], expected.mean(), atol=1e-6)


def test_it_is_refitted_only_when_frozen(loaded):
    model, X, y = loaded
    with pytest.raises(TypeError, match="FrozenEstimator"):
        model.fit(X, y)
    assert cross_val_score(FrozenEstimator(model), X, y, cv=2).min() > 0.8
    if model.classes:
        calibrated = CalibratedClassifierCV(FrozenEstimator(model)).fit(X, y)
        assert calibrated.score(X, y) > 0.9
        assert get_scorer("neg_log_loss")(model, X, y) == pytest.approx(
            -log_loss(y, model.predict_proba(X))
        )
