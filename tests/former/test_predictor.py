"""What a model does not record is settled by the current table, also after a trip through files."""

import json
import zipfile

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from reform import AdaptedModel, Anchor, FormerModel, match_columns

ROWS = 400


def fit_lightgbm(X, y, **arguments):
    options = {"min_data_per_group": 5, "min_child_samples": 5, "verbose": -1, "n_jobs": 1}
    return lightgbm.LGBMClassifier(n_estimators=15, **options).fit(X, y, **arguments)


def reload(model, tmp_path):
    model.save(tmp_path / "model.reform")
    kind = FormerModel if isinstance(model, FormerModel) else AdaptedModel
    return kind.load(tmp_path / "model.reform")


@pytest.mark.parametrize("current_format", [sparse.csr_matrix, np.asarray])
@pytest.mark.parametrize("training_format", [sparse.csr_matrix, np.asarray])
@pytest.mark.parametrize("draw", ["ones", "normal"])
def test_xgboost_reads_zeros_as_in_training(
    draw, training_format, current_format, predict_former, tmp_path
):
    rng, names = np.random.default_rng(0), list("abcd")
    values = np.ones((ROWS, 4)) if draw == "ones" else rng.normal(size=(ROWS, 4))
    X = values * (rng.random((ROWS, 4)) < 0.4)
    y = (X @ [1, -1, 1, 0.5] + (X[:, 0] == 0) + rng.normal(size=ROWS) / 2 > 1) * 1
    model = xgboost.XGBClassifier(n_estimators=8, max_depth=3, n_jobs=1)
    expected = model.fit(training_format(X), y).predict_proba(training_format(X))
    former = reload(FormerModel.from_estimator(model, feature_names=names), tmp_path)
    assert_allclose(predict_former(former, current_format(X), feature_names=names), expected, 1e-5)
    adapted = reload(Anchor(former).fit(current_format(X), feature_names=names), tmp_path)
    assert_allclose(adapted.predict_proba(X), adapted.predict_proba(sparse.csr_array(X)), 1e-4)
    assert np.abs(adapted.predict_proba(X) - expected).mean() < 0.04


@pytest.mark.parametrize("order", [["region", "grade"], ["grade", "region"]])
@pytest.mark.parametrize("categorical", ["auto", ["region"]])
@pytest.mark.parametrize("levels", [[1, 2, 3, 4], ["Low", "Mid", "High", "Top"]])
def test_a_lightgbm_category_list_goes_to_the_column_that_has_its_values(
    levels, categorical, order, predict_former, tmp_path
):
    regions, grades = np.random.default_rng(0).integers(0, 4, (2, ROWS))
    X = pd.DataFrame({"region": regions, "grade": pd.Categorical.from_codes(grades, levels, True)})
    X, y = X[order], (2 * (regions % 2) + grades > 2) * 1
    model = fit_lightgbm(X, y, categorical_feature=categorical)
    former, expected = reload(FormerModel.from_estimator(model), tmp_path), model.predict_proba(X)
    for rows in X, X.astype({"grade": type(levels[0])}), X.astype({"region": "category"}):
        assert_allclose(predict_former(former, rows), expected)
    renamed = X.rename(columns={"grade": "rank"})
    assert_allclose(predict_former(former, renamed, rename={"grade": "rank"}), expected)
    adapted = reload(Anchor(former).fit(rows), tmp_path)
    assert (adapted.predict(X) == model.predict(X)).all()
    assert set(match_columns(former, X[["region"]])["status"]) >= {"lost"}


def test_an_ambiguous_ordered_column_may_come_as_codes(predict_former):
    regions, grades = np.random.default_rng(0).integers(0, 2, (2, ROWS))
    X = pd.DataFrame({"grade": pd.Categorical.from_codes(grades, ["a", "b"], True), "in": regions})
    model = fit_lightgbm(X, grades & regions)
    former, expected = FormerModel.from_estimator(model), model.predict_proba(X)
    assert_allclose(predict_former(former, X.assign(grade=grades)), expected)
    assert_allclose(predict_former(former, X, recode={"grade": {0: "a", 1: "b"}}), expected)


def test_a_lightgbm_category_list_that_fits_two_columns_is_refused(predict_former):
    regions, grades = np.random.default_rng(0).integers(0, 3, (2, ROWS))
    X = pd.DataFrame({"region": regions, "grade": pd.Categorical(grades, [2, 0, 1], True)})
    former = FormerModel.from_estimator(fit_lightgbm(X, (regions + grades > 2) * 1))
    with pytest.raises(ValueError, match="which of 'region', 'grade' had ordered categories"):
        predict_former(former, X)


def test_xgboost_names_outside_ascii_count_only_from_version_3_4(predict_former, tmp_path):
    codes, path = np.random.default_rng(0).integers(0, 2, ROWS), tmp_path / "model.json"
    X = pd.DataFrame({"city": pd.Categorical.from_codes(codes, ["Genève", "Zürich"])})
    model = xgboost.XGBClassifier(n_estimators=2, n_jobs=1).fit(X, codes)
    document = json.loads(model.get_booster().save_raw("json"))
    path.write_text(json.dumps(document | {"version": [3, 2, 0]}))
    recode = {"city": {0: "Genève", 1: "Zürich"}}
    actual = predict_former(FormerModel.from_estimator(path), X, recode=recode)
    assert_allclose(actual, model.predict_proba(X), 1e-5)


def test_scikit_learn_treats_unseen_categories_as_missing_and_none_as_one(predict_former):
    rng = np.random.default_rng(0)
    floors, shops = rng.choice([10, 20, 50], ROWS), rng.choice(np.array(["a", "b", None]), ROWS)
    X = pd.DataFrame({"floor": floors, "shop": pd.Series(shops, dtype=object)})
    model = HistGradientBoostingClassifier(max_iter=5, categorical_features=["floor", "shop"])
    model.fit(X, (floors == 10) * 1 + pd.isna(shops))
    rows = X.assign(floor=np.where(floors == 50, 30, floors))
    actual = predict_former(FormerModel.from_estimator(model), rows)
    assert_allclose(actual, model.predict_proba(rows))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "last",
    [
        xgboost.XGBRegressor(n_estimators=8, n_jobs=1),
        RandomForestRegressor(2, bootstrap=False, max_depth=6, random_state=0),
    ],
)
def test_training_values_keep_their_branch_after_a_scaler(last, dtype, predict_former):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"visits": rng.poisson(3, ROWS), "latitude": rng.normal(40, 0.05, ROWS)})
    X = X.round(3)
    model = make_pipeline(StandardScaler(), last)
    model.fit(X.astype(dtype), X["visits"] + 40 * X["latitude"] - 1600)
    actual = predict_former(FormerModel.from_estimator(model), X)
    assert_allclose(actual, model.predict(X.astype(dtype)), atol=1e-4)


def test_infinite_values_are_extreme_values_and_check_reports_them(predict_former, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.normal(size=ROWS), "ratio": rng.normal(size=ROWS)})
    X["ratio"] /= rng.poisson(2, ROWS)
    y = ((X["ratio"] + X["age"] > 0) & (X["ratio"] < np.inf)) * 1
    booster = fit_lightgbm(X, y)
    former = FormerModel.from_estimator(booster)
    assert_allclose(predict_former(former, X), booster.predict_proba(X))
    assert match_columns(former, X)["status"].tolist() == ["shared"] * 2
    adapted = reload(Anchor(former).fit(X, y.where(y.index < 40)), tmp_path)
    assert adapted.score(X, y) > 0.9
    assert np.isfinite(adapted.explain(X)).all(axis=None)
    assert adapted.check(X)["status"].tolist() == ["ok", "infinite"]
    from_rows = Anchor(FormerModel.from_estimator(booster, X)).fit(X)
    assert np.mean(from_rows.predict(X) == booster.predict(X)) > 0.85
    with pytest.raises(ValueError, match="infinity in column 'ratio'"):
        Anchor(FormerModel.from_coefficients({"ratio": 1}, classes=[0, 1])).fit(X)


@pytest.mark.parametrize("is_ordered", [False, True])
def test_an_adapted_file_names_no_category_that_acts_as_a_missing_value(is_ordered, tmp_path):
    rng = np.random.default_rng(0)
    codes = np.append(rng.integers(1, 4, ROWS - 1), 0)
    cities = pd.Categorical.from_codes(codes, ["Zanzibar", "east", "north", "south"], is_ordered)
    X = pd.DataFrame({"age": rng.normal(size=ROWS), "city": cities})
    booster = fit_lightgbm(X, (X["age"] + 2 * (codes == 2) > 1) * 1)
    adapted = reload(Anchor(FormerModel.from_estimator(booster)).fit(X), tmp_path)
    assert b"anzibar" not in zipfile.ZipFile(tmp_path / "model.reform").read("header.json")
    assert np.abs(adapted.predict_proba(X) - booster.predict_proba(X)).max() < 0.1


def test_rows_that_lack_a_shared_column_are_refused_by_its_name():
    X = pd.DataFrame({"age": np.arange(ROWS) % 7, "city": pd.Categorical(["a", "b"] * (ROWS // 2))})
    booster = fit_lightgbm(X, (X["age"] + 3 * X["city"].cat.codes > 4) * 1)
    model = Anchor(FormerModel.from_estimator(booster)).fit(X)
    for name in X:
        with pytest.raises(ValueError, match=f"lack columns that the model uses: '{name}'"):
            model.predict(X.drop(columns=name))
