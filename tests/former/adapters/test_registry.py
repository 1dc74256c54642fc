"""With no column lost, a former model from a model alone gives that model's own output."""

import json
import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import expit
from sklearn import ensemble, linear_model, tree
from sklearn.base import is_classifier
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from reform import CurrentTask, FormerModel

random = np.random.default_rng(0)
PLAIN = pd.DataFrame(
    {
        "body mass": random.normal(70, 10, 300).round(1),
        "visits": random.poisson(2, 300),
        "change": random.normal(size=300),
    }
)
shop, floor = random.choice(list("abcdefgh"), 300), random.choice([10, 20, 50], 300)
SCORE = (PLAIN["body mass"] - 70) / 10 + PLAIN["change"] + 2 * np.isin(shop, list("bce"))
SCORE += random.normal(size=300) / 2 - (floor == 20)
GAPPY = PLAIN.assign(change=PLAIN["change"].mask(SCORE > 2.5))
CODED = GAPPY.assign(floor=pd.Categorical(floor))
MIXED = CODED.assign(shop=pd.Categorical(shop), constant=1.0)
MIXED.loc[::11, "shop"] = None
RANKED = MIXED.assign(floor=pd.Categorical(floor, [50, 10, 20], ordered=True))
TWO, THREE, NUMBER = (SCORE > 0.5) * 1, np.digitize(SCORE, [0, 1.5]), np.exp(SCORE / 3)
NAMED = np.array(["low", "mid", "high"])[THREE]


def make_lightgbm(kind="Classifier", **options):
    options = {"n_estimators": 6, "min_child_samples": 5, "min_data_per_group": 5} | options
    return getattr(lightgbm, f"LGBM{kind}")(verbose=-1, n_jobs=1, **options)


def make_xgboost(kind="Classifier", **options):
    return getattr(xgboost, f"XGB{kind}")(
        n_estimators=5, enable_categorical=True, n_jobs=1, **options
    )


def predict_own(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


CASES = [
    (make_lightgbm(), MIXED, TWO),
    (make_lightgbm(), RANKED, NAMED),
    (make_lightgbm(sigmoid=2.0), MIXED, TWO),
    (make_lightgbm(boosting_type="dart"), MIXED, TWO),
    (make_lightgbm(boosting_type="rf", subsample=0.6, subsample_freq=1), MIXED, THREE),
    (make_lightgbm("Regressor"), MIXED, NUMBER),
    (make_lightgbm("Regressor", objective="tweedie"), MIXED, NUMBER),
    (make_lightgbm("Regressor", objective="cross_entropy"), MIXED, expit(SCORE)),
    (make_xgboost(), MIXED, TWO),
    (make_xgboost(max_cat_to_onehot=20), MIXED, THREE),
    (make_xgboost(rate_drop=0.5), MIXED, TWO),
    (make_xgboost(grow_policy="lossguide", num_parallel_tree=2), MIXED, THREE),
    (make_xgboost(tree_method="exact", gamma=2).set_params(enable_categorical=False), GAPPY, TWO),
    (make_xgboost("Regressor"), MIXED, NUMBER),
    (make_xgboost("Regressor", objective="count:poisson"), MIXED, NUMBER),
    (tree.DecisionTreeClassifier(max_depth=5), GAPPY, NAMED),
    (tree.DecisionTreeRegressor(), GAPPY, NUMBER),
    (ensemble.RandomForestClassifier(4), GAPPY, TWO),
    (ensemble.RandomForestRegressor(4), GAPPY, NUMBER),
    (ensemble.ExtraTreesClassifier(4), GAPPY, NAMED),
    (ensemble.GradientBoostingClassifier(n_estimators=4), PLAIN, NAMED),
    (ensemble.GradientBoostingClassifier(n_estimators=4, loss="exponential"), PLAIN, TWO),
    (ensemble.GradientBoostingRegressor(n_estimators=4), PLAIN, NUMBER),
    (ensemble.HistGradientBoostingClassifier(max_iter=4), CODED, TWO),
    (ensemble.HistGradientBoostingClassifier(max_iter=4), CODED, NAMED),
    (ensemble.HistGradientBoostingRegressor(max_iter=4, loss="poisson"), CODED, NUMBER),
    (linear_model.LogisticRegression(max_iter=999), PLAIN, TWO),
    (linear_model.LogisticRegression(max_iter=999), PLAIN, NAMED),
    (linear_model.Ridge(), PLAIN, NUMBER),
    (linear_model.PoissonRegressor(), PLAIN, NUMBER),
    (make_pipeline(StandardScaler(), linear_model.SGDClassifier("log_loss")), PLAIN, THREE),
    (make_pipeline(StandardScaler(), make_lightgbm()), GAPPY, TWO),
    (make_xgboost(objective="reg:logistic"), MIXED, TWO),
]


@pytest.mark.parametrize(("model", "X", "y"), CASES, ids=[type(c[0]).__name__ for c in CASES])
def test_with_no_lost_column_the_score_is_the_models_own(model, X, y, predict_former):
    former = FormerModel.from_estimator(model.fit(X, y))
    # A forest's probabilities of 0 are raised a little, to keep their logarithms finite.
    floor = 2e-3 if former.predictor.link == "probabilities" else 1e-5
    rows = X.astype({"shop": object}) if "shop" in X else X
    assert predict_former(former, rows.iloc[:, ::-1]) == pytest.approx(
        predict_own(model, X), 1e-5, floor
    )
    assert former.classes == list(getattr(model, "classes_", []))


@pytest.mark.parametrize("make", [make_lightgbm, make_xgboost])
def test_gaps_and_categories_that_training_never_had_go_where_the_library_sends_gaps(
    make, predict_former
):
    model = make().fit(MIXED.fillna({"change": 0}), TWO)
    rows = MIXED.assign(**{"body mass": MIXED["body mass"].mask(TWO == 1)})
    expected = model.predict_proba(rows)
    rows["shop"] = rows["shop"].astype(object).fillna("new")
    assert predict_former(FormerModel.from_estimator(model), rows) == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.filterwarnings("ignore:.*`booster=dart` is deprecated")
def test_a_deprecated_dart_booster_is_read(predict_former):
    model = make_xgboost(booster="dart", rate_drop=0.5).fit(MIXED, TWO)
    actual = predict_former(FormerModel.from_estimator(model), MIXED)
    assert actual == pytest.approx(model.predict_proba(MIXED), abs=1e-5)


def test_a_booster_that_stopped_early_keeps_only_its_best_rounds(predict_former):
    model = make_xgboost(early_stopping_rounds=2)
    model.fit(MIXED, THREE, eval_set=[(MIXED, 2 - THREE)], verbose=False)
    assert model.best_iteration == 0
    former = FormerModel.from_estimator(model.get_booster())
    assert predict_former(former, MIXED) == pytest.approx(model.predict_proba(MIXED), abs=1e-5)


def test_a_booster_with_its_own_objective_needs_a_kind(predict_former):
    def objective(scores, data):
        return expit(scores) - data.get_label(), expit(scores) * expit(-scores)

    options = {"objective": objective, "verbose": -1}
    booster = lightgbm.train(options, lightgbm.Dataset(GAPPY, TWO), 4)
    with pytest.raises(ValueError, match="kind='classes' or kind='number'"):
        FormerModel.from_estimator(booster)
    former = FormerModel.from_estimator(booster, classes=["no", "yes"])
    assert predict_former(former, GAPPY)[:, 1] == pytest.approx(expit(booster.predict(GAPPY)))


def test_a_model_without_names_takes_feature_names(predict_former):
    model = make_lightgbm().fit(GAPPY.to_numpy(), TWO)
    with pytest.raises(ValueError, match="no column names.*feature_names="):
        FormerModel.from_estimator(model)
    with pytest.raises(ValueError, match="Got 2 feature names for 3 columns"):
        FormerModel.from_estimator(model, feature_names=["a", "b"])
    former = FormerModel.from_estimator(model, feature_names=list(GAPPY))
    assert predict_former(former, GAPPY)[:, 1] == pytest.approx(
        model.booster_.predict(GAPPY.to_numpy())
    )


def test_renames_recodes_and_units_give_the_same_output(predict_former):
    model = make_lightgbm().fit(MIXED, TWO)
    rows = MIXED.assign(shop=MIXED["shop"].map(lambda x: f"shop {x}", na_action="ignore"))
    rows = rows.assign(change=MIXED["change"] * 100 + 3).rename(columns={"change": "percent"})
    recode = {"shop": {x: f"shop {x}" for x in "abcdefgh"}, "change": {"times": 100, "plus": 3}}
    former = FormerModel.from_estimator(model)
    actual = predict_former(former, rows, rename={"change": "percent"}, recode=recode)
    assert actual == pytest.approx(model.predict_proba(MIXED))


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (make_pipeline(SimpleImputer(), make_lightgbm()), TWO, "pipeline with 'SimpleImputer'"),
        (KNeighborsClassifier(), TWO, "KNeighborsClassifier cannot be used alone"),
        (make_lightgbm(linear_tree=True), TWO, "linear_tree"),
        (ensemble.GradientBoostingRegressor(init=linear_model.Ridge()), TWO, "`init`"),
        (make_lightgbm("Regressor", reg_sqrt=True), NUMBER, "sqrt"),
        (linear_model.SGDClassifier("modified_huber"), TWO, "do not follow"),
        (ensemble.RandomForestRegressor(2), np.c_[TWO, THREE], "several targets"),
        (make_lightgbm(min_child_samples=999), TWO, "uses no column"),
    ],
)
def test_a_model_that_would_be_misread_is_refused(model, y, message):
    with pytest.raises(ValueError, match=message):
        FormerModel.from_estimator(model.fit(PLAIN, y))


@pytest.mark.parametrize(("make", "name"), [(make_lightgbm, "m.txt"), (make_xgboost, "m.json")])
def test_a_boosters_file_is_read_whole_or_not_at_all(make, name, tmp_path, predict_former):
    model, path = make().fit(MIXED, TWO), tmp_path / name
    (model.booster_ if make is make_lightgbm else model).save_model(path)
    actual = predict_former(FormerModel.from_estimator(path), MIXED)
    assert actual == pytest.approx(model.predict_proba(MIXED), abs=1e-5)
    text = path.read_text()
    for length in [*range(0, len(text), len(text) // 40), len(text) - 3]:
        path.write_text(text[:length])
        with pytest.raises(ValueError, match=name):
            FormerModel.from_estimator(path)


def test_a_file_that_would_crash_the_parser_gives_an_error(tmp_path):
    text = make_lightgbm().fit(PLAIN, TWO).booster_.model_to_string()
    (path := tmp_path / "m.txt").write_text(text.replace("right_child=", "right_child=9999999", 1))
    with pytest.raises(ValueError, match="damaged"):
        FormerModel.from_estimator(path)


def test_a_pickle_and_other_json_are_refused(tmp_path):
    (tmp_path / "m.txt").write_bytes(pickle.dumps(make_lightgbm().fit(PLAIN, TWO)))
    with pytest.raises(ValueError, match="pickle, which is never opened"):
        FormerModel.from_estimator(tmp_path / "m.txt")
    (tmp_path / "m.json").write_text(json.dumps({"trees": []}))
    with pytest.raises(ValueError, match="not a model of XGBoost"):
        FormerModel.from_estimator(tmp_path / "m.json")


def test_coefficients_give_the_published_formula(predict_former):
    terms = {"visits": 0.3, "shop=B": 0.8, "floor=20": -1.0}
    former = FormerModel.from_coefficients(terms, intercept=-1, classes=["no", "yes"])
    rows = PLAIN.assign(shop=shop, floor=floor)
    expected = expit(-1 + 0.3 * PLAIN["visits"] + 0.8 * (shop == "b") - (floor == 20)).to_numpy()
    assert predict_former(former, rows)[:, 1] == pytest.approx(expected)
    indicators = rows.drop(columns="shop").assign(**{"shop=B": shop == "b"})
    assert predict_former(former, indicators)[:, 1] == pytest.approx(expected)


def test_a_lost_term_takes_its_mean_and_is_refused_without_one(predict_former):
    terms = {"visits": 0.3, "stage=III": 0.8}
    former = FormerModel.from_coefficients(terms, intercept=-1, means={"stage=III": 0.25})
    assert predict_former(former, PLAIN) == pytest.approx(-0.8 + 0.3 * PLAIN["visits"].to_numpy())
    with pytest.raises(ValueError, match="'stage=III'.*`means=`"):
        CurrentTask(PLAIN, FormerModel.from_coefficients(terms))


@pytest.mark.parametrize(
    ("terms", "options", "message"),
    [
        ({"age": np.nan}, {}, "finite numbers"),
        ([0.3], {}, "a dict"),
        ({}, {}, "uses no column"),
        ({"age": 1, "age=80": 1}, {}, "both a number and a category"),
        ({"age": 1}, {"means": {"aeg": 50}}, "Did you mean 'age'"),
        ({"stage=III": 1}, {"means": {"stage=III": 20}}, "from 0 to 1"),
        ({"age": 1}, {"classes": ["a", "b", "c"]}, "a name for each"),
    ],
)
def test_bad_coefficients_are_refused(terms, options, message):
    with pytest.raises(ValueError, match=message):
        FormerModel.from_coefficients(terms, **options)
