"""`from_estimator` on real models of each library. Expected values are the models' own."""

import json
import pickle
from types import SimpleNamespace

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor
from statsmodels.miscmodels.ordinal_model import OrderedModel

from reform import Anchor, FormerModel
from reform.former.estimators import query_model

RANDOM, ROWS = np.random.default_rng(0), 300
X = pd.DataFrame(
    {
        "monthly spend": RANDOM.normal(size=ROWS),
        "plan": pd.Categorical(RANDOM.choice(["a", "b", "c"], ROWS), ["c", "a", "b"]),
        "calls": RANDOM.integers(0, 3, ROWS),
        "size": pd.Categorical(RANDOM.choice([1, 2, 3], ROWS), [3, 1, 2], ordered=True),
        "age": RANDOM.normal(size=ROWS),
    }
)
NUMBERS = X[["monthly spend", "calls", "age"]]
SCORE = (X["monthly spend"] + 2 * (X["plan"] == "b") - 2 * (X["size"] == 1) + X["calls"] - 1).values
Y = (SCORE + RANDOM.logistic(size=ROWS) > 0).astype(int)
THREE = np.digitize(SCORE + RANDOM.logistic(size=ROWS), [-1, 1])
WORDS = np.array(["stay", "leave"])[Y]
FRAME = X.assign(y=Y, word=WORDS, flag=Y > 0, three=np.array(list("pqr"))[THREE], score=SCORE)
LIGHTGBM_OPTIONS = {"verbose": -1, "num_threads": 1}
CATBOOST_OPTIONS = {"iterations": 8, "verbose": 0, "allow_writing_files": False, "thread_count": 1}


def query(model, rows, y=None, feature_names=None, kind=None, classes=None):
    return query_model(model, rows, y, feature_names, None, kind, classes)


def convert_to_file_types(rows):
    """Other columns, another order, and no categorical type."""
    plain = rows.astype({"plan": str, "size": float} if "plan" in rows else {})
    return plain.assign(more=1.5, note="x").iloc[:, ::-1]


def train_lightgbm(objective, rows=X, y=Y, **more):
    return lightgbm.train(
        {"objective": objective, **LIGHTGBM_OPTIONS, **more}, lightgbm.Dataset(rows, y), 8
    )


def make_dmatrix(rows, y=None):
    return xgboost.DMatrix(rows, y, enable_categorical=True)


def train_xgboost(objective, rows=NUMBERS, y=Y, **more):
    return xgboost.train({"objective": objective, "nthread": 1, **more}, make_dmatrix(rows, y), 8)


def log_loss(labels, scores):
    return expit(scores) - labels, expit(scores) * expit(-scores)


def make_encoded_pipeline(last):
    encoder = OneHotEncoder(handle_unknown="ignore")
    steps = (encoder, ["plan", "size"]), ("passthrough", ["monthly spend", "calls"])
    return make_pipeline(make_column_transformer(*steps), last)


CLASSIFIERS = {
    "lightgbm": lambda: lightgbm.LGBMClassifier(n_estimators=8, **LIGHTGBM_OPTIONS),
    "xgboost": lambda: xgboost.XGBClassifier(n_estimators=8, n_jobs=1, enable_categorical=True),
    "catboost": lambda: catboost.CatBoostClassifier(
        cat_features=["plan", "size"], **CATBOOST_OPTIONS
    ),
    "histograms": lambda: HistGradientBoostingClassifier(max_iter=8),
    "pipeline": lambda: make_encoded_pipeline(LogisticRegression()),
    "search": lambda: GridSearchCV(CLASSIFIERS["lightgbm"](), {"num_leaves": [4]}, cv=2),
    "searched pipeline": lambda: GridSearchCV(
        make_encoded_pipeline(LogisticRegression()), {}, cv=2
    ),
    "one step": lambda: make_pipeline("passthrough", CLASSIFIERS["lightgbm"]()),
}


@pytest.mark.parametrize("y", [Y, THREE], ids=["two", "three"])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_gets_its_own_columns_types_and_categories(name, y):
    model = CLASSIFIERS[name]().fit(X, y)
    expected, given = model.predict_proba(X), convert_to_file_types(X)
    recoded = given.astype({"plan": "category", "size": "category", "calls": "category"})
    for rows in given, recoded, pa.Table.from_pandas(given), given.to_dict("records"):
        assert_allclose(query(model, rows).outputs, expected, atol=1e-6)
    former = FormerModel.from_estimator(model, given, shared=["age", "more"])
    assert set(former.preparation.columns.categories) == {"plan", "size"}
    assert set(former.preparation.columns.names) == set(X)
    with pytest.raises(ValueError, match="calls"):
        query(model, given.drop(columns="calls"))


@pytest.mark.parametrize("name", ["lightgbm", "catboost", "pipeline"])
def test_names_and_numbers_may_be_spelt_otherwise(name):
    model = CLASSIFIERS[name]().fit(X, Y)
    rows = X.astype({"size": str} | ({} if name == "pipeline" else {"calls": str}))
    rows = rows.rename(columns={"monthly spend": "Monthly_Spend"})
    assert_allclose(query(model, rows).outputs, model.predict_proba(X))


def test_a_lightgbm_file_gives_each_list_of_categories_to_its_own_column():
    data = lightgbm.Dataset(X, Y, categorical_feature=["calls", "plan"])
    model = lightgbm.train({"objective": "binary", **LIGHTGBM_OPTIONS}, data, 8)
    loaded = lightgbm.Booster(model_str=model.model_to_string())
    codes = X.assign(plan=X["plan"].cat.codes, size=X["size"].cat.codes).to_numpy()
    for rows in (convert_to_file_types(X), X.to_numpy(), codes):
        result = query(loaded, rows)
        assert_allclose(result.outputs[:, 1], model.predict(X))
    assert set(query(loaded, convert_to_file_types(X)).table.text) == {"plan", "calls", "size"}
    with pytest.raises(ValueError, match="'plan' has 'other', and none of the categories"):
        query(loaded, X.assign(plan="other"))
    with pytest.raises(ValueError, match="'age'"):
        query(loaded, X.assign(age="old"))


def test_xgboost_categories_that_are_not_on_record_must_come_with_their_type():
    rows = X.assign(plan=X["plan"].cat.rename_categories({"a": "été"}))
    model = train_xgboost("binary:logistic", rows)
    expected = model.predict(make_dmatrix(rows))
    assert_allclose(query(model, convert_to_file_types(rows)).outputs[:, 1], expected, atol=1e-6)
    document = json.loads(model.save_raw("json"))
    del document["learner"]["gradient_booster"]["model"]["cats"]  # As before XGBoost 3.1.
    model = xgboost.Booster(model_file=bytearray(json.dumps(document).encode()))
    assert_allclose(query(model, rows).outputs[:, 1], expected, atol=1e-6)
    with pytest.raises(ValueError, match="no record of the categories of 'plan'"):
        query(model, convert_to_file_types(rows))


def test_xgboost_takes_numbers_for_codes_only_if_they_start_at_0():
    rows = xgboost.DMatrix(NUMBERS, Y, feature_types=["q", "c", "q"], enable_categorical=True)
    model = xgboost.train({"objective": "binary:logistic", "nthread": 1}, rows, 4)
    assert_allclose(query(model, NUMBERS).outputs[:, 1], model.predict(rows), atol=1e-6)
    with pytest.raises(ValueError, match="no record of the categories of 'calls'"):
        query(model, NUMBERS.assign(calls=NUMBERS["calls"] + 1))


def test_a_boolean_can_be_one_of_catboosts_categories():
    rows = NUMBERS.assign(flag=SCORE > 0)
    model = catboost.CatBoostClassifier(cat_features=["flag"], **CATBOOST_OPTIONS).fit(rows, Y)
    assert_allclose(query(model, rows).outputs, model.predict_proba(rows))


def test_an_ensemble_around_lightgbm_is_given_the_names_with_their_spaces():
    members = [("a", CLASSIFIERS["lightgbm"]()), ("b", LogisticRegression())]
    for model in VotingClassifier(members, voting="soft"), CalibratedClassifierCV(members[0][1]):
        expected = model.fit(NUMBERS, Y).predict_proba(NUMBERS)
        assert_allclose(query(model, convert_to_file_types(NUMBERS)).outputs, expected)


def test_a_column_that_a_pipeline_drops_is_not_needed():
    model = make_encoded_pipeline(LogisticRegression()).fit(X, Y)
    assert_allclose(query(model, X.drop(columns="age")).outputs, model.predict_proba(X))


PLAIN = {
    "lightgbm": lambda: lightgbm.LGBMRegressor(n_estimators=8, **LIGHTGBM_OPTIONS),
    "xgboost": lambda: xgboost.XGBRegressor(n_estimators=8, n_jobs=1),
    "catboost": lambda: catboost.CatBoostRegressor(**CATBOOST_OPTIONS),
    "ridge": Ridge,
}


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("name", PLAIN)
def test_without_names_on_either_side_columns_go_by_position(name):
    values = NUMBERS.to_numpy()
    nameless, named = (PLAIN[name]().fit(rows, SCORE) for rows in (values, NUMBERS))
    result = query(nameless, NUMBERS)
    assert (result.kind, result.table.names) == ("number", list(NUMBERS))
    assert_allclose(result.outputs, nameless.predict(values))
    assert query(nameless, values).table.names == ["x0", "x1", "x2"]
    assert query(named, values).table.names[1:] == ["calls", "age"]
    for rows, names in (values, None), (values[:, ::-1], list(NUMBERS)[::-1]):
        assert_allclose(query(named, rows, feature_names=names).outputs, named.predict(NUMBERS))
    with pytest.raises(ValueError, match="reads 3 columns, and X has 4"):
        query(nameless, NUMBERS.assign(more=1))


def test_a_sparse_matrix_is_matched_by_its_feature_names():
    model, rows = train_lightgbm("binary", NUMBERS), sparse.csr_array(NUMBERS.to_numpy()[:, ::-1])
    result = query(model, rows, feature_names=list(NUMBERS)[::-1])
    assert_allclose(result.outputs[:, 1], model.predict(NUMBERS))


def test_a_regressor_with_few_different_outputs_is_of_a_number():
    steps = 10 * (X["calls"].to_numpy() + 1)
    models = [
        train_lightgbm("regression", NUMBERS, steps),
        train_xgboost("reg:squarederror", y=steps),
    ]
    models += [
        DecisionTreeRegressor().fit(NUMBERS, steps),
        catboost.CatBoost({"loss_function": "Poisson", **CATBOOST_OPTIONS}).fit(
            NUMBERS, steps / 10
        ),
    ]
    for model in models:
        assert FormerModel.from_estimator(model, NUMBERS).number.centre > 1
        with pytest.raises(ValueError, match="predicts a number, not classes"):
            query(model, NUMBERS, kind="classes")


def test_a_classifier_with_its_own_objective_gives_log_odds():
    model = lightgbm.LGBMClassifier(objective=log_loss, n_estimators=8, **LIGHTGBM_OPTIONS)
    for fitted in (model, make_pipeline(StandardScaler(), model)):
        expected = expit(fitted.fit(NUMBERS, WORDS).predict(NUMBERS, raw_score=True))
        result = query(fitted, NUMBERS)
        assert result.classes == ["leave", "stay"]
        assert_allclose(result.outputs[:, 1], expected)


def test_a_booster_with_its_own_objective_needs_the_kind():
    def objective(scores, data):
        return log_loss(data.get_label(), scores)

    first, rows = train_lightgbm(objective, NUMBERS), make_dmatrix(NUMBERS, Y)
    second = xgboost.train({"nthread": 1}, rows, 8, obj=objective)
    for model, scores in (first, first.predict(NUMBERS)), (second, second.predict(rows)):
        for y in (None, Y):
            with pytest.raises(ValueError, match="objective of its own.*kind="):
                query(model, NUMBERS, y)
        assert_allclose(query(model, NUMBERS, kind="classes").outputs[:, 1], expit(scores), 1e-5)
        assert_allclose(query(model, NUMBERS, kind="number").outputs, scores)
        assert query(model, NUMBERS, SCORE).kind == "number"
    with pytest.raises(ValueError, match="objective of its own.*kind="):
        query(xgboost.train({"base_score": 0}, rows, 8, obj=objective), NUMBERS, Y)


@pytest.mark.filterwarnings("ignore:.*`booster=gblinear` is deprecated")
def test_every_objective_of_classes_gives_classes():
    models = [train_xgboost(f"binary:{name}") for name in ("logistic", "logitraw", "hinge")]
    models += [
        train_xgboost("binary:logistic", booster="gblinear"),
        train_lightgbm("cross_entropy", NUMBERS),
    ]
    for loss in ("Logloss", "CrossEntropy"):
        models.append(
            catboost.CatBoost({"loss_function": loss, **CATBOOST_OPTIONS}).fit(NUMBERS, Y)
        )
    for model in models:
        result = query(model, NUMBERS)
        assert result.classes == [0, 1]
        assert np.mean(result.outputs.argmax(axis=1) == Y) > 0.6


def test_a_ranker_needs_the_kind():
    ranker = lightgbm.LGBMRanker(n_estimators=4, **LIGHTGBM_OPTIONS).fit(
        NUMBERS, THREE, group=[30] * 10
    )
    with pytest.raises(ValueError, match="'lambdarank'.*kind="):
        query(ranker, NUMBERS)


def test_an_xgboost_booster_stops_at_its_best_round():
    watched = [(make_dmatrix(NUMBERS[200:], Y[200:]), "held_out")]
    settings = {"objective": "binary:logistic", "eta": 1, "nthread": 1}
    stopping = {"evals": watched, "early_stopping_rounds": 9, "verbose_eval": False}
    model = xgboost.train(settings, make_dmatrix(NUMBERS[:200], Y[:200]), 99, **stopping)
    best = model[: model.best_iteration + 1].predict(make_dmatrix(NUMBERS))
    assert np.abs(best - model.predict(make_dmatrix(NUMBERS))).max() > 0.1
    assert_allclose(query(model, NUMBERS).outputs[:, 1], best, atol=1e-6)


def test_the_classes_of_a_model_trained_on_codes_can_be_named():
    for model in train_lightgbm("binary", NUMBERS), LinearSVC().fit(NUMBERS, Y):
        for classes, y in (["stay", "leave"], WORDS), ({1: "leave", 0: "stay"}, Y):
            former = FormerModel.from_estimator(model, NUMBERS, classes=classes, y=y)
            assert Anchor(former).fit(NUMBERS).score(NUMBERS, WORDS) > 0.65
        with pytest.raises(ValueError, match=r"classes=\[...\]"):
            query(model, NUMBERS, WORDS)
        for wrong in (["a"], ["a", "a"], {0: "a"}, {"a", "b"}):
            with pytest.raises(ValueError, match="`classes`"):
                query(model, NUMBERS, classes=wrong)


@pytest.mark.parametrize("prepend", [True, False])
def test_a_statsmodels_design_matrix_gets_its_constant(prepend):
    design = sm.add_constant(NUMBERS, prepend=prepend)
    for rows, given in (design, convert_to_file_types(NUMBERS)), (design.to_numpy(), NUMBERS):
        fits = sm.Logit(Y, rows).fit(disp=0), sm.GLM(Y, rows, sm.families.Binomial()).fit()
        for model in fits:
            for form in (given, rows, design.to_numpy(), NUMBERS.to_numpy()):
                assert_allclose(query(model, form).outputs[:, 1], model.predict(rows))
        model = sm.OLS(Y, rows).fit()
        assert_allclose(query(model, given).outputs, expected := model.predict(rows))
    model.remove_data()
    assert_allclose(query(pickle.loads(pickle.dumps(model)), NUMBERS).outputs, expected)


def test_names_like_those_that_statsmodels_makes_up_still_count():
    rows = NUMBERS.set_axis(["x1", "x2", "x3"], axis=1)
    with pytest.raises(ValueError, match="lacks columns that the model uses: 'x3'"):
        query(sm.OLS(SCORE, rows).fit(), rows.rename(columns={"x3": "x4"}))


def test_a_statsmodels_formula_gets_its_variables_and_rows_with_gaps_are_passed_over():
    model = smf.logit("y ~ np.exp(Q('monthly spend')) + plan + C(calls) + size", FRAME).fit(disp=0)
    rows = convert_to_file_types(FRAME).set_axis([7] * ROWS)
    rows.iloc[0, rows.columns.get_loc("plan")] = "unseen"
    rows.iloc[1, rows.columns.get_loc("monthly spend")] = np.nan
    result = query(model, rows, Y)
    assert_allclose(result.outputs[:, 1], model.predict(FRAME)[2:])
    assert (result.table.numeric, list(result.y)) == (["monthly spend"], list(Y[2:]))


def test_statsmodels_classes_have_their_own_names():
    for target in ("word", "flag"):
        model = smf.glm(f"{target} ~ score", FRAME, family=sm.families.Binomial()).fit()
        result = query(model, FRAME)
        assert np.mean(np.array(result.classes)[result.outputs.argmax(1)] == FRAME[target]) > 0.7
    ordered = FRAME["three"].astype(pd.CategoricalDtype(list("pqr"), ordered=True))
    for model, classes in (
        (sm.MNLogit(FRAME["three"], sm.add_constant(FRAME[["score"]])), list("pqr")),
        (smf.mnlogit("t ~ score", FRAME.assign(t=5 * THREE)), [0, 5, 10]),
        (OrderedModel(ordered, FRAME[["score"]]), list("pqr")),
    ):
        result = query(model.fit(disp=0), FRAME)
        assert result.classes == classes
        assert np.mean(result.outputs.argmax(axis=1) == THREE) > 0.55
    with pytest.raises(ValueError, match="offset"):
        query(smf.poisson("y ~ age", FRAME, offset=X["calls"]).fit(disp=0), FRAME)


@pytest.mark.parametrize(
    ("output", "kind"),
    [(WORDS, "classes"), (Y, "classes"), (SCORE, "number"), (expit(SCORE), None), (Y + 1.5, None)],
)
def test_a_model_that_states_no_kind_must_show_it(output, kind):
    model = SimpleNamespace(predict=lambda rows: output)
    if kind:
        assert query(model, X).kind == kind
    else:
        with pytest.raises(ValueError, match="does not say.*kind="):
            query(model, X)


def test_a_model_of_several_targets_or_an_unfitted_one_is_refused():
    with pytest.raises(ValueError, match="2 targets"):
        query(Ridge().fit(NUMBERS, np.column_stack([Y, SCORE])), NUMBERS)
    for make in PLAIN.values():
        with pytest.raises(ValueError, match="fit"):
            query(make(), NUMBERS)
