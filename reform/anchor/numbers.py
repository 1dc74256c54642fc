"""A numeric target's units and mean, which may have moved, and its outlying labels."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from reform.anchor.former_score import FormerScore
from reform.anchor.settings import AnchorSettings
from reform.linalg.matrix import Array
from reform.tables.guard import compute_tail_limit, round_statistic
from reform.tables.target import Number

# The prior odds that the target is in other units, or has quite another mean.
_CHANGE_ODDS = 0.05
# A skewed target's spread is known no better than a normal one's is from this many labels.
_MOST_FREEDOM = 6
_CLIPPING_ROUNDS = 30


def rescaled(before: Number, score: FormerScore, offset: Array, values: Array) -> Number:
    """The former target, with its spread in the units of the labels' `values`.

    `offset` is the former score of their rows. The spread is multiplied by the ratio of theirs to
    the expected one, as far as a change of units is likelier than chance to give that ratio.
    """
    if (count := len(np.unique(values)) - 1) < 1:
        return before
    expected = before.spread * np.sqrt(offset.var() / 4 + 1 - score.skill)
    # Neither a few outlying labels nor a long tail that was missed may pass for other units.
    nearest = np.argsort(np.abs(values - np.median(values)))
    inner = values[nearest[: len(values) - (len(values) + 15) // 20]]
    ratio = np.log(np.clip(expected, inner.std(ddof=1), values.std(ddof=1)) / expected)
    freedom = count / (1 + count / _MOST_FREEDOM)
    by_chance = freedom * (ratio - np.expm1(2 * min(ratio, 20)) / 2) + np.log(freedom / np.pi) / 2
    changed = expit(np.log(_CHANGE_ODDS / 6) - by_chance)
    return replace(before, spread=float(before.spread * np.exp(round_statistic(changed * ratio))))


def reconcile_spread(
    target: Number, values: Array, reliability: float, settings: AnchorSettings
) -> Number:
    """Move the former `target`'s spread to that of the labels' `values`, by `1 - reliability`."""
    variance = fit_errors(values, target.spread**2, target.spread, settings)[1]
    log_ratio = (1 - reliability) * np.log(variance / target.spread**2) / 2
    return replace(target, spread=float(target.spread * np.exp(round_statistic(log_ratio))))


def fit_errors(
    errors: Array, expected: float, spread: float, settings: AnchorSettings
) -> tuple[Array, float, float]:
    """The errors that the likelihood reads, their variance, and the shift of the target's mean.

    One or two outliers may be mistyped, so they are winsorised. More are a heavy tail, such as
    large claims. The part of it that the `expected` variance rules out shifts the mean, at most
    to the labels' own.
    """
    if not len(errors):
        return errors, expected, 0.0
    tail_limit = compute_tail_limit(np.abs(errors - np.median(errors)))
    bulk, bulk_variance = winsorised(errors, expected, 0, settings)
    errors, variance = winsorised(errors, expected, tail_limit, settings)
    shift = far_move(bulk, bulk_variance, spread)
    remainder = errors.mean() - shift
    shift += np.clip((errors - bulk).mean(), min(remainder, 0), max(remainder, 0))
    return errors, variance, spread * round_statistic(shift / spread)


def winsorised(
    errors: Array, expected: float, min_limit: float, settings: AnchorSettings
) -> tuple[Array, float]:
    """The errors with outlying ones drawn in, as under Huber's loss, and their variance.

    The `expected` variance counts as a few labels. The limit widens as the labels grow, so that
    the mean of a skewed target is still learnt. It is at least `min_limit`, and at least what the
    `expected` variance gives.
    """
    count, middle, variance, rows = len(errors), np.median(errors), expected, settings.noise_labels

    def pooled_variance(values: Array) -> float:
        return float((len(values) * values.var() + rows * expected) / (len(values) - 1 + rows))

    # The farthest error does not count toward the limit, or one among a few could widen it at will.
    inner = np.delete(errors, np.abs(errors - middle).argmax()) if count > 2 else errors
    for _ in range(_CLIPPING_ROUNDS):
        limit = max(np.sqrt((9 + count / 5) * max(variance, expected)), min_limit)
        limits = middle - limit, middle + limit
        before, variance = variance, pooled_variance(np.clip(inner, *limits))
        if abs(variance - before) < 1e-3 * before:
            break
    return (clipped := np.clip(errors, *limits)), pooled_variance(clipped)


def far_move(errors: Array, variance: float, spread: float) -> float:
    """The errors' mean, as far as it is too large for the target's usual drift."""
    usual, far = variance / len(errors) + (spread * np.array([0.2, 5])) ** 2
    odds = errors.mean() ** 2 * (1 / usual - 1 / far) / 2 + np.log(usual / far) / 2
    return float(errors.mean() * expit(odds + np.log(_CHANGE_ODDS)))
