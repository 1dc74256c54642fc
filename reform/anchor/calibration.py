"""Heavy-tailed priors on a former score's slope and intercept, which enough labels overturn.

Each prior has most of its mass on the former model's own value, and the rest on a wide tail. The
base takes the posterior mean, so the Gaussian priors of the correction are centred near the truth.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

from reform.anchor.numbers import fit_errors
from reform.anchor.settings import AnchorSettings
from reform.current.labels import Labels
from reform.current.repeats import independence
from reform.linalg.matrix import Array
from reform.tables.target import Number

# Slopes and their prior probabilities. The usual ones are left to the input `former`, as are
# steeper ones, which a few labels of a skewed target would often suggest by chance.
_USUAL_SLOPES = {0.7: 0.24, 1: 0.48, 1.4: 0.24}
_TAIL_SLOPES = {0: 0.012} | {2.0**-power: 0.004 for power in range(1, 6)}
_TAIL_SLOPES |= {-(3.0**-power): 0.002 for power in range(4)}
# Dirichlet concentrations around the expected class shares, and their prior probabilities.
# The first is the usual one, which is left to the feature `intercept`.
_CONCENTRATIONS = {300: 0.96, 20: 0.025, 3: 0.015}
_MAX_LABELS = 1000
_EVIDENCE_LABELS = 20
_INTERCEPT_STEPS = 8
_MIN_PROBABILITY = 1e-3


@dataclass(frozen=True)
class Calibration:
    """The posterior of a former score's slope.

    `scale` is its mean magnitude, and `scale * sign` its mean, or 0 if that is negative. `tail` is
    the probability of the prior's tail, and `skill_ratio` the share of the score's claimed skill
    that remains. `log_evidence` is the log Bayes factor against a slope of 0, tempered so that the
    labels count as at most `_EVIDENCE_LABELS`.
    """

    scale: float = 1.0
    sign: float = 1.0
    tail: float = 0.0
    skill_ratio: float = 1.0
    log_evidence: float = 0.0


def calibrate_slope(
    offset: Array, skill: float, labels: Labels, settings: AnchorSettings
) -> Calibration:
    """`offset` is the former score of the labelled rows, and `skill` the share of loss it claims.

    The intercept is fitted at each slope, so the result holds however the labels were picked.
    """
    if len(labels) < 2:
        return Calibration()
    targets = labels.targets
    weights = labels.weights * independence(labels.groups, targets - targets.mean(axis=0))
    sample = np.random.default_rng(0).permutation(len(labels))[:_MAX_LABELS]
    offset, labels, weights = offset[sample], labels[sample], weights[sample]
    prior = _USUAL_SLOPES | _TAIL_SLOPES
    slopes = np.array(list(prior))
    if isinstance(labels.target, Number):
        losses = _compute_squared_errors(offset, slopes, skill, labels, weights, settings)
        # The noise's variance is integrated out.
        log_likelihoods = -(weights.sum() - 1 + settings.noise_labels) / 2 * np.log(losses)
    else:
        losses = _compute_log_losses(offset, slopes, labels, weights)
        log_likelihoods = -losses
    log_joint = log_likelihoods - log_likelihoods[slopes == 0] + np.log(list(prior.values()))
    posterior = softmax(log_joint)
    is_tail = np.arange(len(slopes)) >= len(_USUAL_SLOPES)
    observed_skills = (1 - losses / (losses[slopes == 0] + 1e-9)) * (slopes > 0)
    skill_ratios = np.where(is_tail, np.clip(observed_skills / (skill + 1e-9), 0, 1), 1)
    slopes = np.where(is_tail, slopes, 1)
    scale = float(posterior @ np.abs(slopes)) + 1e-9
    return Calibration(
        scale,
        max(float(posterior @ slopes), 0) / scale,
        float(posterior @ is_tail),
        float(posterior @ skill_ratios),
        float(logsumexp(log_joint)) * min(_EVIDENCE_LABELS / weights.sum(), 1),
    )


def calibrate_intercept(scores: Array, labels: Labels) -> tuple[Array, float]:
    """For classes: what to add to the labelled rows' `scores`, and the tail's probability."""
    target = labels.target
    expected = target.link(scores)
    weights = labels.weights * independence(labels.groups, labels.targets - expected)
    counts, shares = weights @ labels.targets, np.average(expected, axis=0, weights=weights)
    priors = np.outer(list(_CONCENTRATIONS), shares)
    log_likelihoods = [compute_log_dirichlet_multinomial(counts, prior) for prior in priors]
    posterior = softmax(log_likelihoods + np.log(list(_CONCENTRATIONS.values())))
    means = (priors + counts) / (priors + counts).sum(axis=1, keepdims=True)
    calibrated = posterior[0] * shares + posterior[1:] @ means[1:]
    before, after = (target.intercept_for(scores, mean) for mean in (shares, calibrated))
    return after - before, float(1 - posterior[0])


def compute_log_dirichlet_multinomial(counts: Array, prior: Array) -> float:
    """The log probability of a sequence of labels with these counts."""
    total = gammaln(prior.sum()) - gammaln(prior.sum() + counts.sum())
    return float(total + (gammaln(prior + counts) - gammaln(prior)).sum())


def _compute_log_losses(offset: Array, slopes: Array, labels: Labels, weights: Array) -> Array:
    """The labels' total log loss at each slope, with an intercept fitted by iterative scaling."""
    # The shape is (slopes, classes, rows).
    scores = slopes[:, None, None] * np.ascontiguousarray(offset.T)
    odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -50))
    counts = weights @ labels.targets
    factors = np.tile(counts, (len(slopes), 1, 1))
    for _ in range(_INTERCEPT_STEPS):
        factors = counts / ((weights / (factors @ odds)) @ odds.mT)
    own_odds = factors[:, 0, labels.values] * odds[:, labels.values, np.arange(len(labels))]
    return -np.log(np.maximum(own_odds / (factors @ odds)[:, 0], _MIN_PROBABILITY)) @ weights


def _compute_squared_errors(
    offset: Array,
    slopes: Array,
    skill: float,
    labels: Labels,
    weights: Array,
    settings: AnchorSettings,
) -> Array:
    """The sum at each slope, in units of the target's variance, with the prior's pseudo-labels."""
    values = fit_errors(2 * labels.targets[:, 0], 1, 1, settings)[0]
    errors = values - slopes[:, None] * offset[:, 0] / 2
    errors -= np.average(errors, axis=1, weights=weights, keepdims=True)
    return errors**2 @ weights + settings.noise_labels * max(1 - skill, settings.least_noise)
