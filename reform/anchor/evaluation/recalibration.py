"""Draws of the true classes of all the table's rows.

A recalibration model learns from the labelled rows what the classes' true probabilities are, given
the held-out predictions. The unlabelled rows then get labels from it.
"""

from collections.abc import Callable, Iterator

import numpy as np

from reform.anchor.evaluation.held_out import HeldOut
from reform.anchor.evaluation.metrics import LEAST_PROBABILITY
from reform.anchor.posterior import Design, Likelihood, Posterior, Prior
from reform.current.repeats import independence
from reform.linalg.matrix import Array, blocks
from reform.progress import progress

# The prior of the recalibration, chosen on suite `dev_corpus`. These are the standard deviations of
# the weights on the adapted model's log probabilities, probabilities and predicted class, on how
# each other model's log probabilities differ from those, and of each class's intercept.
_OF_ADAPTED, _OF_OTHERS, _OF_INTERCEPTS = (0.35, 0.4, 0.15), 0.35, 0.4
# That prior has heavy tails: its standard deviations are multiplied by the most probable of these
# scales, whose own prior is a power law with this exponent.
_PRIOR_SCALES, _SCALE_EXPONENT = (1, 3, 9, 27), 6
# Models tend to be a little too sure, so the weight on the log probabilities has this mean.
_SHRINKAGE = -0.05
# The labelled rows' own labels are smoothed by so many labels from the recalibration.
_SMOOTHING = 5


def draw_table_truth(
    held: HeldOut, shares: Array, weights: Array, random: np.random.Generator
) -> Iterator[tuple[int, Array]]:
    """Blocks of draws of the table's true labels, each with the index of its first draw."""
    labels, (count, draw_count) = held.labels, weights.shape
    true_probabilities = _recalibration(held, shares, weights, random)
    sampled = len(held.shares) - count
    known = held.labelled / (held.labelled + _SMOOTHING)
    parts = blocks(draw_count, held.predictions["adapted"].size)
    for part in progress(parts, "Finding intervals", "part"):
        truth = true_probabilities(part)
        truth[:, :count] += known * (labels.targets.T[:, :, None] - truth[:, :count])
        # The unlabelled rows' labels vary too, but less than those of a sample of them.
        truth[:, count:] += (sampled / max(held.unlabelled, 1)) ** 0.5 * (
            _drawn(truth[:, count:], random) - truth[:, count:]
        )
        of_rows = np.vstack(
            [weights[:, part], random.standard_exponential((sampled, truth.shape[2]))]
        )
        of_rows *= held.shares[:, None]
        truth *= of_rows / of_rows.sum(axis=0)
        yield part.start, truth


def _recalibration(
    held: HeldOut, shares: Array, weights: Array, random: np.random.Generator
) -> Callable[[slice], Array]:
    """A function that gives some draws of the true probabilities, as (classes, rows, draws)."""
    labels, count, adapted = held.labels, len(held.labels), held.predictions["adapted"]
    logs = {name: np.log(p + LEAST_PROBABILITY) for name, p in held.predictions.items()}
    offset = logs.pop("adapted")
    likeliest = labels.target.encode(adapted.argmax(axis=1))
    inputs = np.array([offset, adapted, likeliest, *(each - offset for each in logs.values())])
    inputs -= (held.shares @ inputs)[:, None]
    # Labels that were picked by class leave the table's class shares more open.
    by_class, classes = held.by_class, len(shares)
    of_intercepts = np.full(classes, _OF_INTERCEPTS * (1 + by_class))
    # With no former model to trust, a few labels can leave the probabilities far more wrong.
    of_inputs = np.append(_OF_ADAPTED, np.full(len(logs), _OF_OTHERS)) * (3 - 2 * held.trust)
    spreads = np.append(of_inputs, of_intercepts)
    mean = np.append(_SHRINKAGE, np.zeros(len(spreads) - 1))
    # They also get an offset and a second set of intercepts, which the table's rows do not have.
    own = labels.smoothed_shares
    selection = by_class * np.log(own / (shares + LEAST_PROBABILITY))
    intercepts = np.tile([1, 2 * by_class], (count, 1)).astype(np.float64)
    design = Design(offset[:count] + selection, inputs[:, :count], [intercepts])
    worth = independence(labels.groups, labels.targets - adapted[:count])
    usual = labels.weights / labels.weights.mean()
    worth = worth / np.mean(usual**2)  # Uneven weights lower the effective sample size.
    likelihood = Likelihood(labels.target, design, labels.targets, worth * usual)
    posteriors = {
        scale: Posterior.of(
            Prior(np.append(mean, 0 * own), np.append(scale * spreads, 0 * own + 1) ** 2),
            likelihood,
        )
        for scale in _PRIOR_SCALES
    }
    scale = min(posteriors, key=lambda s: posteriors[s].cost + _SCALE_EXPONENT * np.log(s))
    posterior, prior = posteriors[scale], posteriors[scale].prior

    # Each draw is one Newton step toward the mode under its bootstrap weights and a drawn prior
    # mean. This is the weighted Bayesian bootstrap (Newton, Polson and Xu, 2021).
    errors = (labels.targets - posterior.expected) * worth[:, None]
    gradients = np.vstack(
        [(design.inputs * errors).sum(axis=2), *(errors.T * each for each in intercepts.T)]
    )
    slopes = gradients @ (weights - usual[:, None])
    slopes += random.normal(size=slopes.shape) / np.sqrt(prior.variance)[:, None]
    hessian = [likelihood.hessian_times(posterior.expected, unit) for unit in np.eye(len(slopes))]
    drawn = posterior.mode[:, None] + np.linalg.solve(np.diag(1 / prior.variance) + hessian, slopes)
    drawn, transposed = drawn.astype(np.float32), np.ascontiguousarray(inputs.T, np.float32)

    def probabilities(part: slice) -> Array:
        scores = transposed @ drawn[: len(inputs), part]
        scores += offset.T[:, :, None].astype(np.float32)
        scores += drawn[len(inputs) : len(spreads), None, part]
        scores -= scores.max(axis=0)
        return np.exp(scores, out=scores) / scores.sum(axis=0)

    return probabilities


def _drawn(probabilities: Array, random: np.random.Generator) -> Array:
    """Labels from (classes, rows, draws) of probabilities, one-hot in the same shape."""
    chance = random.random(probabilities.shape[1:], np.float32)
    return np.diff(probabilities.cumsum(axis=0) > chance, axis=0, prepend=False)
