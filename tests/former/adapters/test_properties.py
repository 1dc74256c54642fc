"""On random tables, an imported model predicts what the library's own model does.

Each seed draws the columns' types, categories, missing values and precision, and the container.
"""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from sklearn import ensemble, linear_model, tree
from sklearn.base import clone, is_classifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from reform import FormerModel
from reform.former.estimators import query_model

SEEDS, TRAINING_ROWS, ROWS = range(2), 300, 450
VOCABULARIES = [
    ["north", "South", "east", "west"],
    ["Genève", "Zürich", "東京", "São Paulo", "Basel"],
    ["low", "medium", "high"],
    ["no", "yes"],
    [10, 20, 50],
    [1, 2, 3],
    [f"shop {index}" for index in range(40)],
]


def make_lightgbm(objective, kind="Regressor", **options):
    options |= {"n_estimators": 5, "min_child_samples": 5, "min_data_per_group": 5, "n_jobs": 1}
    return getattr(lightgbm, f"LGBM{kind}")(objective=objective, verbose=-1, **options)


def make_xgboost(objective, kind="Regressor", **options):
    options |= {"n_estimators": 4, "max_depth": 4, "n_jobs": 1}
    return getattr(xgboost, f"XGB{kind}")(objective=objective, **options)


LIGHTGBM_LOSSES = "regression", "l1", "huber", "fair", "quantile", "mape", "poisson", "gamma"
XGBOOST_LOSSES = "squarederror", "squaredlogerror", "pseudohubererror", "absoluteerror", "gamma"
TYPED = {"categorical_features": "from_dtype"}
# Each is a model, its target, and what it accepts: categories, missing values or sparse matrices.
ALL, DENSE = {"categories", "missing", "sparse"}, {"categories", "missing"}
MODELS = [
    *((make_lightgbm(loss), "number", ALL) for loss in (*LIGHTGBM_LOSSES, "tweedie")),
    (make_lightgbm("binary"), "two", ALL),
    (make_lightgbm("cross_entropy"), "proportion", ALL),
    (make_lightgbm("binary", "Classifier", sigmoid=0.5), "two", ALL),
    (make_lightgbm("binary", "Classifier", zero_as_missing=True), "two", ALL),
    (make_lightgbm("binary", "Classifier", use_missing=False), "two", ALL),
    (make_lightgbm("multiclass", "Classifier", boosting_type="dart"), "three", ALL),
    (make_lightgbm("multiclassova", "Classifier"), "three", ALL),
    *((make_xgboost(f"reg:{loss}"), "number", ALL) for loss in (*XGBOOST_LOSSES, "tweedie")),
    (make_xgboost("reg:quantileerror", quantile_alpha=0.8), "number", ALL),
    (make_xgboost("reg:expectileerror", expectile_alpha=0.8), "number", ALL),
    (make_xgboost("count:poisson"), "number", ALL),
    (make_xgboost("reg:logistic"), "proportion", ALL),
    (make_xgboost("binary:logistic"), "two", ALL),
    (make_xgboost("binary:logitraw"), "two", ALL),
    (make_xgboost("binary:logistic", "Classifier", rate_drop=0.5), "two", ALL),
    (make_xgboost("binary:logistic", "Classifier", missing=0), "two", {"missing", "sparse"}),
    (make_xgboost("binary:logistic", "Classifier", tree_method="exact"), "two", {"sparse"}),
    (make_xgboost("multi:softprob", "Classifier", max_cat_to_onehot=9), "three", ALL),
    (make_xgboost("multi:softmax", "Classifier", num_parallel_tree=2), "three", ALL),
    (make_xgboost(None, "Classifier", multi_strategy="multi_output_tree"), "three", ALL),
    (tree.DecisionTreeClassifier(**TYPED), "two", DENSE),
    (tree.DecisionTreeRegressor(max_leaf_nodes=20, **TYPED), "number", DENSE),
    (tree.ExtraTreeRegressor(**TYPED), "number", DENSE),
    (ensemble.RandomForestClassifier(3, **TYPED), "two", DENSE),
    (ensemble.RandomForestRegressor(3, categorical_features=None), "number", {"sparse"}),
    (ensemble.ExtraTreesClassifier(3, **TYPED), "three", DENSE),
    (ensemble.GradientBoostingClassifier(n_estimators=3), "three", {"sparse"}),
    (ensemble.GradientBoostingClassifier(n_estimators=3, loss="exponential"), "two", set()),
    (ensemble.GradientBoostingRegressor(n_iter_no_change=1, learning_rate=1), "number", set()),
    (ensemble.GradientBoostingRegressor(n_estimators=3, init="zero"), "number", set()),
    (ensemble.HistGradientBoostingClassifier(max_iter=3), "two", DENSE),
    (ensemble.HistGradientBoostingClassifier(max_iter=3), "three", DENSE),
    (ensemble.HistGradientBoostingRegressor(max_iter=3, loss="gamma"), "number", DENSE),
    (linear_model.Ridge(), "number", {"sparse"}),
    *(
        (make_pipeline(StandardScaler(), last), "two", set())
        for last in (
            make_xgboost("binary:logistic", "Classifier"),
            make_lightgbm("binary", "Classifier"),
            ensemble.HistGradientBoostingClassifier(max_iter=3),
            linear_model.LogisticRegression(),
        )
    ),
]


def generate_table(rng, accepted):
    """A data frame, and each kind of target for it."""
    dtype, score = rng.choice(["float32", "float64"]), rng.normal(size=ROWS) / 2
    numbers = {
        "normal": rng.normal(size=ROWS),
        "rounded": rng.normal(70, 10, ROWS).round(1),
        "year": rng.integers(1990, 2020, ROWS),
        "count": rng.poisson(1, ROWS),
        "flag": rng.integers(0, 2, ROWS),
        "level": rng.integers(0, 3, ROWS),
    }
    columns = {}
    for name in rng.choice(list(numbers), 4, replace=False).tolist():
        values = numbers[name]
        score += rng.choice([-1, 1]) * (values - values.mean()) / values.std()
        columns[name] = pd.Series(values, dtype=dtype)
    for index in range(rng.integers(1, 4) * ("categories" in accepted)):
        known = VOCABULARIES[rng.integers(len(VOCABULARIES))]
        codes = rng.integers(0, len(known), ROWS)
        score += 1.5 * rng.normal(size=len(known))[codes]
        ordered = rng.random() < 0.4
        columns[f"group{index}"] = pd.Series(pd.Categorical.from_codes(codes, known, ordered))
    for name in columns if "missing" in accepted else ():
        # A column has none, has some in all rows, or has them only after training.
        first_row = rng.choice([ROWS, 0, TRAINING_ROWS])
        is_missing = (rng.random(ROWS) < 0.15) & (np.arange(ROWS) >= first_row)
        columns[name], score = columns[name].mask(is_missing), score + is_missing
    score = (score - score.mean()) / score.std()
    targets = {"number": np.exp(score / 2), "proportion": expit(score), "two": (score > 0) * 1}
    X = pd.DataFrame(columns)[rng.permutation(list(columns)).tolist()]
    return X, targets | {"three": np.digitize(score, [-0.5, 0.5])}


def drop_category_types(X):
    """As a file gives the rows: plain text or numbers, in another column order."""
    return (
        X.astype(dict.fromkeys(X.select_dtypes("category"), object)).infer_objects().iloc[:, ::-1]
    )


def predict_own(model, rows):
    if not is_classifier(model):
        return model.predict(rows)
    probabilities = model.predict_proba(rows)
    return probabilities / probabilities.sum(axis=1, keepdims=True)


# scikit-learn's forests give this warning themselves, when fitted with categories.
@pytest.mark.filterwarnings("ignore:X does not have valid feature names, but .*(Forest|Trees)")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("index", range(len(MODELS)))
def test_an_imported_model_predicts_as_its_library_does(index, seed, predict_former):
    rng, (model, target, accepted) = np.random.default_rng([index, seed]), MODELS[index]
    is_sparse = "sparse" in accepted and seed % 2 == 1
    X, targets = generate_table(rng, accepted - {"categories"} if is_sparse else accepted)
    rows, names = (sparse.csr_matrix(X.to_numpy()), list(X)) if is_sparse else (X, None)
    model = clone(model)
    model.set_params(**{name: seed for name in model.get_params() if "random_state" in name})
    model.fit(rows[:TRAINING_ROWS], targets[target][:TRAINING_ROWS])
    expected = predict_own(model, rows)
    former = FormerModel.from_estimator(model, feature_names=names)
    # A forest's probabilities are smoothed, so that none is 0.
    tolerance = 2e-3 if former.predictor.link == "probabilities" else 1e-4
    for given in [rows] if is_sparse else [rows, drop_category_types(X)]:
        actual = predict_former(former, given, feature_names=names)
        assert_allclose(actual, expected, rtol=1e-4, atol=tolerance)
        assert_allclose(
            query_model(model, given, None, names, None, None, None).outputs, expected, 0, 1e-5
        )


@pytest.mark.parametrize("seed", range(6))
def test_catboost_gets_each_category_as_it_was_written_in_training(seed):
    rng = np.random.default_rng(seed)
    X, targets = generate_table(rng, {"missing"})
    y = targets["two"]
    X["floor"] = rng.choice([10.0, 20.0, 2.5, np.nan], ROWS)
    X["rooms"], X["member"] = rng.integers(1, 4, ROWS), (rng.random(ROWS) < 0.2 + 0.6 * y)
    y = y + (X["floor"] > 15) - X["floor"].isna() + (X["rooms"] == 2)
    written = X.assign(
        floor=X["floor"].map(str if seed % 2 else "{:g}".format),
        rooms=X["rooms"].astype(float).map(str) if seed % 3 else X["rooms"],
        member=[X["member"], X["member"].map(str), X["member"].map(str).str.lower()][seed % 3],
    )
    options = {"iterations": 20, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
    model = catboost.CatBoostRegressor(cat_features=["floor", "rooms", "member"], **options)
    expected = model.fit(written, y).predict(written)
    for given in X, written, X.astype({"rooms": str, "member": int}):
        assert_allclose(query_model(model, given, None, None, None, None, None).outputs, expected)
