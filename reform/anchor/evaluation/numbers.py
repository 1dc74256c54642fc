"""Each regressor's error on the whole table.

Labelled rows that are not a random sample may be harder than the others. Each model's held-out
squared error is then scaled by the ratio of the one expected on the table to the one expected on
them: a ratio estimator. The constants were chosen on suite `dev_corpus`.
"""

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from reform.anchor.evaluation.estimate import Estimate, Estimates
from reform.anchor.evaluation.held_out import HeldOut
from reform.linalg.matrix import Array

# The prior's standard deviation for the slopes of the noise, and the steps that fit them.
_SLOPE_SPREAD, _STEPS = 0.2, 8
# The bootstrap is too narrow for squared errors, most of all for few. Its variance is raised by
# the first share, plus the second over the number of labels.
_WIDENING = 0.25, 15
# How far the log of a fold's RMSE may be from the final model's, times the root of the labels.
_REFITTING = 0.4
# The prior on the log of the former model's RMSE, over the one that it had on its own task: the
# probability that it is about the same, if the model is trusted, and its spread if so and if not.
_SAME_ERROR, _ERROR_SPREADS = 0.85, (0.15, 0.8)
# The mean and spread of the log of an unseen squared error, over the largest one that was seen.
_UNSEEN = -1.5, 1


def estimate_number_metrics(held: HeldOut, draw_count: int, adjusted_count: int) -> Estimates:
    """The first `adjusted_count` draws do not assume that the labelled rows are a random sample."""
    labels, count, adapted = held.labels, len(held.labels), held.predictions["adapted"]
    random = np.random.default_rng(0)
    weights = held.bootstrap_weights(draw_count, random)
    means = np.full(len(adapted), np.average(labels.values, weights=labels.weights))
    # This leaves each label out of its own mean.
    means[:count] += (means[:count] - labels.values) / (labels.group_count - 1)
    # The RMSE of the table's mean is the target's standard deviation.
    table_means = (
        means + held.shares @ adapted - np.average(adapted[:count], weights=labels.weights)
    )
    predictions = held.predictions | {"base_rate": means, "table_mean": table_means}
    # The addend keeps ratios finite if all labels are equal.
    squares = {name: (labels.values - p[:count]) ** 2 + 1e-60 for name, p in predictions.items()}
    noise = _noise_variances(held, weights, random)
    on_table, on_labels = held.shares @ noise, np.mean(weights * noise[:count], axis=0)
    # A bootstrap never draws an error larger than those seen, so one more label may have one.
    unseen = squares["adapted"].max() * random.lognormal(*_UNSEEN, draw_count) / labels.group_count
    plain, adjusted = {}, {}
    for name, predicted in predictions.items():
        mean_squares, gaps = squares[name] @ weights / count, (predicted - adapted) ** 2
        ratio = (on_table + held.shares @ gaps) / (on_labels + gaps[:count] @ weights / count)
        plain[name] = np.sqrt(mean_squares + unseen)
        adjusted[name] = np.sqrt(ratio * mean_squares + unseen * on_table / on_labels)
    plain = _widen_draws(held, plain, random)
    adjusted = _apply_former_prior(held, _widen_draws(held, adjusted, random))
    scores = {name: np.average(squares[name], weights=labels.weights) ** 0.5 for name in squares}
    estimates = {}
    for name in [*held.predictions, "base_rate"]:
        for metric in ("rmse", "relative_rmse"):
            score, plain_draws, adjusted_draws = (
                rmses[name] / (1 if metric == "rmse" else rmses["table_mean"])
                for rmses in (scores, plain, adjusted)
            )
            estimates[name, metric] = Estimate.from_mixture(
                float(score), plain_draws[adjusted_count:], adjusted_draws[:adjusted_count]
            )
    return estimates


def _widen_draws(
    held: HeldOut, draws: dict[str, Array], random: np.random.Generator
) -> dict[str, Array]:
    """Stretch the draws' logs around their median, and add noise for each refitted model."""
    count, widened = held.labels.group_count, {}
    exponent = np.sqrt(1 + _WIDENING[0] + _WIDENING[1] / count)
    for name, rmses in draws.items():
        refitting = (name in held.fold_predictions) * _REFITTING / count**0.5
        median = np.median(rmses)
        widened[name] = (
            median * (rmses / median) ** exponent * random.lognormal(0, refitting, len(rmses))
        )
    return widened


def _apply_former_prior(held: HeldOut, draws: dict[str, Array]) -> dict[str, Array]:
    """Importance resampling of all models' draws, by the prior on the former model's RMSE."""
    if not held.former_error:
        return draws
    ratios, same = np.log(draws["former"] / held.former_error), _SAME_ERROR * held.trust
    densities = norm.logpdf(ratios[:, None], scale=_ERROR_SPREADS)
    cumulative = softmax(logsumexp(densities, axis=1, b=[same, 1 - same])).cumsum()
    levels = cumulative[-1] * (np.arange(len(ratios)) + 0.5) / len(ratios)
    return {name: rmses[np.searchsorted(cumulative, levels)] for name, rmses in draws.items()}


def _noise_variances(held: HeldOut, weights: Array, random: np.random.Generator) -> Array:
    """(rows, draws), from a regression of the errors' sizes under Laplace's distribution.

    The log of its scale is linear in a row's prediction, and in its distance from the table's mean.
    """
    adapted, count = held.predictions["adapted"], len(held.labels)
    features = np.column_stack([adapted, held.distances])
    features -= held.shares @ features
    features = np.arcsinh(features / (np.sqrt(held.shares @ features**2) + 1e-30))
    sizes, own = np.abs(held.labels.values - adapted[:count]) + 1e-30, features[:count]
    prior_means = random.normal(0, _SLOPE_SPREAD, (2, weights.shape[1]))
    # Fisher scoring, with shortened steps so that one far error cannot make it diverge.
    step = np.linalg.inv(1.5 * count * np.cov(own.T) + np.eye(2) / _SLOPE_SPREAD**2)
    slopes = np.zeros_like(prior_means)
    for _ in range(_STEPS):
        scaled = weights * sizes[:, None] * np.exp(-own @ slopes)
        gradient = own.T @ (scaled / scaled.mean(axis=0) - weights)
        slopes += step @ (gradient + (prior_means - slopes) / _SLOPE_SPREAD**2)
    variances = np.exp(2 * features @ slopes)
    return variances * (sizes**2 @ weights) / (weights * variances[:count]).sum(axis=0)
