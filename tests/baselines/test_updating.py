"""The rivals that update the former rows' booster, and the plain ones beside them."""

import sys

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from numpy.testing import assert_allclose
from scipy.special import expit, log_softmax
from scipy.stats import multivariate_t
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

sys.path.append(str(ROOT / "baselines"))
import _updating  # noqa: E402
import base_rate  # noqa: E402
import extended  # noqa: E402
import pooled_boost  # noqa: E402
import recalibrated  # noqa: E402
import residual_boost  # noqa: E402
import rival_mean  # noqa: E402
import shared_logistic  # noqa: E402

SHARED = ["a", "colour"]


def table(seed, kind, level=0.0, new=0.0, rows=800):
    """The target follows `a`, the logarithm of the skewed column `amount`, and a level."""
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows))
    X = pd.DataFrame({"a": a, "colour": random.choice(["red", "blue", None], rows)})
    X["amount"] = np.where(random.random(rows) < 0.05, np.nan, np.exp(2 * b))
    X["day"] = pd.Timestamp("2025") + pd.to_timedelta(random.integers(99, size=rows), "D")
    score = 1.5 * a + new * b + level
    if kind == "number":
        return X, 1000 * (score + random.normal(size=rows))
    return X, np.where(random.random(rows) < expit(score), "yes", "no")


def loss(model, X, y):
    if model.classes_ is None:
        return np.sqrt(np.mean((model.predict(X) - y) ** 2))
    return log_loss(y, model.predict_proba(X), labels=model.classes_)


def losses(method, kind, labels, **change):
    """Of the booster as it was, and on average once updated by eight sets of labels."""
    (X, y), test = table(1, kind, **change), table(2, kind, **change)
    start = method.precompute(table(0, kind), SHARED, X)
    models = [method.fit(X[i:][:labels], y[i:][:labels], start) for i in range(0, 800, 100)]
    return loss(start.model, *test), np.mean([loss(model, *test) for model in models])


@pytest.mark.parametrize("kind", ["classes", "number"])
@pytest.mark.parametrize("method", [recalibrated, extended])
def test_an_update_follows_a_moved_level_and_costs_little_without_one(method, kind):
    before, after = losses(method, kind, 100, level=2)
    assert after < 0.75 * before
    before, after = losses(method, kind, 20)
    assert after < 1.04 * before
    before, after = losses(method, kind, 0, level=2)
    assert after == pytest.approx(before)


@pytest.mark.parametrize("kind", ["classes", "number"])
def test_extended_learns_a_skewed_new_column_with_gaps(kind):
    assert losses(extended, kind, 100, new=3)[1] < 0.75 * losses(recalibrated, kind, 100, new=3)[1]


def test_base_rate_counts_the_former_task_as_ten_labels_for_each_class():
    X = pd.DataFrame(index=range(20))
    model = base_rate.fit(X, np.repeat(["a", "b"], [5, 15]), np.repeat(["a", "b"], [300, 100]))
    assert_allclose(model.predict_proba(X), 0.5)
    assert_allclose(base_rate.fit(X, np.full(20, 4.0), np.ones(500)).predict(X), 3)


def test_shared_logistic_is_as_good_as_the_true_linear_model():
    (X, y), (test, truth) = table(0, "classes"), table(1, "classes")
    plain = LogisticRegression().fit(X[["a"]], y).predict_proba(test[["a"]])
    model = shared_logistic.precompute((X, y), SHARED)
    assert loss(model, test, truth) == pytest.approx(log_loss(truth, plain), rel=0.015)


@pytest.mark.parametrize("labels", [[], ["no"] * 9, ["no", "yes", "maybe"] * 3], ids=len)
def test_rival_mean_averages_log_probabilities_whatever_classes_the_labels_have(labels):
    former, pool, y = table(0, "classes"), table(1, "classes")[0], np.array(labels, str)
    X, (start, settings) = pool[: len(y)], rival_mean.precompute(former, SHARED, pool)
    parts = [
        extended.fit(X, y, start),
        residual_boost.fit(X, y, start.model, 0),
        pooled_boost.fit(X, y, former, settings, 0),
    ]
    mean = np.mean([np.log(part.predict_proba(pool)) for part in parts], axis=0)
    model = rival_mean.fit(X, y, former, (start, settings), 0)
    assert set(model.classes_) == {"no", "yes", *labels}
    assert_allclose(np.log(model.predict_proba(pool)), log_softmax(mean, axis=1), atol=1e-9)


def test_the_update_of_classes_is_scikit_learns_penalised_fit():
    random = np.random.default_rng(0)
    rows, codes, zeros = random.normal(size=(60, 4)), random.integers(3, size=60), np.zeros((60, 3))
    weights = _updating._softmax_regression(zeros, zeros, rows, codes)[1]
    expected = LogisticRegression(fit_intercept=False).fit(rows, codes).coef_.T
    assert_allclose(weights, expected, atol=5e-3)


def test_the_evidence_for_a_number_is_students_density_up_to_a_constant():
    random = np.random.default_rng(0)
    rows, y, zeros = random.normal(size=(12, 3)), random.normal(size=12), np.zeros((12, 1))
    gaps = [
        _updating._least_squares(zeros, zeros, scale * rows, y)[2]
        - multivariate_t(shape=np.eye(12) + scale**2 * rows @ rows.T, df=1e-8).logpdf(y)
        for scale in (0.1, 1, 10)
    ]
    assert np.ptp(gaps) < 1e-6
