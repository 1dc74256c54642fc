import numpy as np
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from reform.anchor.posterior import Design, Likelihood, Posterior, Prior
from reform.tables.target import Classes, Number


def posterior_of(target, X, labels, variance):
    outputs = len(target)
    design = Design(np.zeros((len(X), outputs)), np.zeros((0, len(X), outputs)), [X])
    prior = Prior(np.zeros(X.shape[1] * outputs), np.full(X.shape[1] * outputs, variance))
    return Posterior.of(prior, Likelihood(target, design, target.encode(labels), np.ones(len(X))))


def test_for_a_number_the_posterior_is_that_of_bayesian_linear_regression():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(40, 5)), random.normal(size=40)
    posterior = posterior_of(Number(0.0, 1.0), X, y, 0.3)
    # A score is twice the standardised number, so its noise has a variance of 4.
    covariance = np.linalg.inv(X.T @ X / 4 + np.eye(5) / 0.3)
    assert_allclose(posterior.mode, covariance @ X.T @ (2 * y) / 4, atol=1e-3)
    assert_allclose(posterior.covariance_times(X[0], 1e-6), covariance @ X[0], rtol=1e-4)


def test_for_classes_the_mode_is_that_of_penalised_logistic_regression():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 4))
    y = (X[:, :3] + random.gumbel(size=(200, 3))).argmax(axis=1)
    expected = LogisticRegression(alpha=2, fit_intercept=False, tol=1e-8).fit(X, y).coef_.T
    assert_allclose(posterior_of(Classes([0, 1, 2]), X, y, 0.5).mode, expected.ravel(), atol=5e-3)
