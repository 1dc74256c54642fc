"""Whether the labelled rows are a random sample of the table."""

import numpy as np
from scipy.special import expit, ndtri
from scipy.stats import multivariate_normal, rankdata

from reform.anchor.evaluation.held_out import HeldOut
from reform.linalg.matrix import Array

# The prior for the mean shift of a sample that is not random, in standard deviations. Its mean
# applies to the statistics that `choose` raises.
_SHIFT_MEAN, _SHIFT_SCALE = 0.3, 0.3
# Added to the statistics' variances, since they may be constant or collinear.
_RIDGE = 0.05


def estimate_random_probability(held: HeldOut) -> float:
    """The posterior probability of a random sample, from even prior odds.

    This is a Bayesian two-sample test of the labelled against the unlabelled rows, on the means
    of some statistics' normal scores.
    """
    label_count, row_count = len(held.labels), len(held.distances)
    if label_count == row_count:
        return 1.0
    neutral, raised = _compute_row_statistics(held)
    scores = ndtri(rankdata([*neutral, *raised], axis=1) / (row_count + 1))
    weights = held.labels.weights / held.labels.weights.sum()
    shift = scores[:, :label_count] @ weights - scores[:, label_count:].mean(axis=1)
    covariance = np.cov(scores) + _RIDGE * np.eye(len(scores))
    # The covariance of `shift` in a random sample of whole groups, over that of one row.
    factor = np.sum(np.bincount(held.groups, weights) ** 2) + 1 / (row_count - label_count)
    mean = np.repeat([0, _SHIFT_MEAN], [len(neutral), len(raised)])
    log_odds = multivariate_normal.logpdf(shift, cov=factor * covariance)
    log_odds -= multivariate_normal.logpdf(shift, mean, (factor + _SHIFT_SCALE**2) * covariance)
    return float(expit(log_odds)) * (1 - held.by_class)


def _compute_row_statistics(held: HeldOut) -> tuple[list[Array], list[Array]]:
    """Two lists of statistics. `choose` favours rows with high values of those in the second."""
    adapted = held.predictions["adapted"]
    former = held.predictions.get("former", adapted)
    if held.labels.classes:
        level, variance = adapted[:, adapted.sum(axis=0).argmax()], 1 - (former**2).sum(axis=1)
        neutral, raised = [level, variance], [held.distances**2 * variance]
    else:
        neutral, raised = [adapted], [held.distances]
    if former is not adapted:
        raised.append(np.abs(adapted - former).reshape(len(adapted), -1).sum(axis=1))
    return neutral, raised
