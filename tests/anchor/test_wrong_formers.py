"""With 100 random labels, a wrong former model costs at most 3% against the labels alone."""

from functools import cache

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, root_mean_squared_error

from reform import Anchor, AnchorRegressor, FormerModel

FAULTS = ["saturated", "reweighted", "shifted", "reversed", "other task"]
# A class count of 0 stands for a numeric target.
CLASS_COUNTS = [2, 3, 0]
SEEDS = range(8)
FORMER_COLUMNS, CURRENT_COLUMNS = [*"abcde"], [*"bcdefg"]


def generate_table(weights, row_count, random, noise=1.0):
    """`weights` is (columns, classes), or (columns, 1) for a numeric target."""
    X = pd.DataFrame(random.normal(size=(row_count, 7)), columns=[*"abcdefg"])
    scores = X.to_numpy() @ weights
    if weights.shape[1] == 1:
        return X, scores[:, 0] + noise * random.normal(size=row_count)
    return X, (scores + noise * random.gumbel(size=scores.shape)).argmax(axis=1)


@cache
def generate_task(class_count, seed):
    random = np.random.default_rng(seed)
    weights = random.normal(0, 0.7, (7, class_count or 1))
    X, y = generate_table(weights, 1400, random)
    return weights, X[CURRENT_COLUMNS], y


def build_former(fault, form, class_count, seed):
    weights, random = generate_task(class_count, seed)[0], np.random.default_rng([seed, 1])
    weights = {
        "saturated": 20 * weights * np.isin([*"abcdefg"], FORMER_COLUMNS[1:])[:, None],
        "reversed": -weights,
        "other task": random.normal(0, 1, weights.shape),
    }.get(fault, weights)
    X, y = generate_table(weights, 800, random)
    X = X[FORMER_COLUMNS]
    if fault == "reweighted":
        mask = (y > 0) | (random.random(len(y)) < 0.1)
        X, y = X[mask], y[mask]
    if fault == "shifted":
        X = X + random.normal(0, 2, X.shape[1])
    if form == "rows":
        return FormerModel.from_data(X, y, shared=FORMER_COLUMNS[1:])
    if form == "booster":
        booster = lightgbm.LGBMClassifier if class_count else lightgbm.LGBMRegressor
        model = booster(n_estimators=20, learning_rate=0.4, num_leaves=8, n_jobs=1, verbose=-1)
        return FormerModel.from_estimator(model.fit(X, y))
    model = LogisticRegression(alpha=1e-3, max_iter=1000) if class_count else Ridge()
    return FormerModel.from_estimator(model.fit(X[FORMER_COLUMNS[1:]], y))


def compute_loss(former, class_count, seed):
    _, X, y = generate_task(class_count, seed)
    model = (Anchor if class_count else AnchorRegressor)(former).fit(X[:100], y[:100], X[100:400])
    if class_count:
        return log_loss(y[400:], model.predict_proba(X[400:]))
    return root_mean_squared_error(y[400:], model.predict(X[400:]))


@cache
def compute_baseline_loss(class_count):
    return np.mean([compute_loss(None, class_count, seed) for seed in SEEDS])


@pytest.mark.parametrize("class_count", CLASS_COUNTS)
@pytest.mark.parametrize("form", ["rows", "booster", "coefficients"])
@pytest.mark.parametrize("fault", FAULTS)
def test_enough_labels_overturn_a_wrong_former_model(fault, form, class_count):
    losses = [
        compute_loss(build_former(fault, form, class_count, seed), class_count, seed)
        for seed in SEEDS
    ]
    assert np.mean(losses) <= 1.03 * compute_baseline_loss(class_count)


def generate_risks(row_count, intercept=0.0):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(row_count, 2)), columns=["age", "marker"])
    scores = X["age"] + 1.5 * X["marker"] + intercept
    return X, (scores + random.logistic(size=row_count) > 0).astype(int).to_numpy()


def build_risk_score(slope, intercept):
    coefficients = {"age": slope, "marker": 1.5 * slope}
    return FormerModel.from_coefficients(coefficients, intercept=intercept, classes=[0, 1])


@pytest.mark.parametrize(("slope", "intercept"), [(1, 3), (1, -6), (30, 0), (1, 1000), (-1, 2)])
def test_the_mean_risk_follows_the_labels_however_far_off_the_former_model_is(slope, intercept):
    X, y = generate_risks(600, intercept=-1.5)
    model = Anchor(build_risk_score(slope, intercept)).fit(X[:100], y[:100], X[100:])
    assert model.predict_proba(X[:100])[:, 1].mean() == pytest.approx(y[:100].mean(), abs=0.04)


def test_random_labels_that_happen_to_be_even_are_not_taken_for_a_pick_by_class():
    X, y = generate_risks(1000)
    rows = np.append(np.flatnonzero(y == 0)[:50], np.flatnonzero(y == 1)[:50])
    # The score is constant, so only the centroids can show that the table's classes are even too.
    model = Anchor(build_risk_score(1e-6, -3)).fit(X.iloc[rows], y[rows], X.drop(rows))
    assert model.by_class_ < 0.1


def test_a_class_that_is_gone_is_not_predicted():
    _, X, y = generate_task(3, 0)
    X, y = X[y < 2], y[y < 2]
    model = Anchor(build_former("none", "booster", 3, 0)).fit(X[:100], y[:100], X[100:])
    assert np.mean(model.predict(X) == 2) < 0.01


def test_few_labels_prefer_a_right_former_model_to_a_larger_one_of_another_task():
    shares = []
    for seed in SEEDS:
        weights, X, y = generate_task(2, seed)
        random = np.random.default_rng([seed, 2])
        tables = [generate_table(weights, 400, random)]
        tables.append(generate_table(random.normal(size=weights.shape), 2000, random))
        formers = [FormerModel.from_data(X_old[CURRENT_COLUMNS], y_old) for X_old, y_old in tables]
        shares.append(Anchor(formers).fit(X[:20], y[:20], X[20:400]).contributions_[0])
    assert np.mean(shares) > 0.8
