"""Choose the rows whose labels would most lower the expected loss on the table.

Under Laplace's approximation, a row's excess loss is half its score's posterior variance, times
the loss's curvature there. Neither depends on the labels to come, so rows can be picked greedily
with no label read. This is I-optimal design, also known as variance reduction (Cohn, 1996).
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular

from reform.adapted.sources import Rows
from reform.anchor.fitting import Fitted, fit_anchor
from reform.anchor.posterior import Design, Prior
from reform.anchor.rule import fitted_rule
from reform.anchor.settings import AnchorSettings, Options
from reform.anchor.statistics import label_count_statistics
from reform.current.labels import Labels
from reform.current.repeats import repeated_rows
from reform.current.task import CurrentTask
from reform.linalg.matrix import Array, Centred, Matrix
from reform.progress import progress
from reform.tables.recoding import recoded
from reform.tables.table import Table

# Each round picks so many rows of a random sample, given up to so many labelled rows.
_PICKS, _SAMPLED, _MOST_GIVEN = 400, 1500, 800
# A wider prior spreads the picks over more directions.
_WIDENING = 4


def choose_positions(
    task: CurrentTask,
    labels: Labels,
    options: Options,
    settings: AnchorSettings,
    table: Table,
    free: Array,
    count: int,
) -> Array:
    """`count` of the `table`'s positions `free`, best first."""
    # A posterior is as large as the labelled rows' features, so it is found again and not kept.
    fitted = fit_anchor("Anchor", task, labels, options, replace(settings, least_for_fourier=0))
    model, random = fitted.model, np.random.default_rng(0)
    labelled, prior = model.likelihood, _prior_after(fitted, count)
    chosen = np.empty(0, np.intp)
    for start in progress(range(0, count, _PICKS), "Choosing rows", "round"):
        sample = random.permutation(left := np.setdiff1d(free, chosen))[:_SAMPLED]
        # A sample of the rows that have or will have a label stands for them all.
        weights = np.append(labelled.weights * model.base.noise, np.ones(len(chosen)))
        given = np.sort(random.permutation(len(weights))[:_MOST_GIVEN])
        known, picked = np.split(given, [np.searchsorted(given, len(labelled.weights))])
        positions = np.append(chosen[picked - len(labelled.weights)], sample)
        taken = recoded(table.take(positions), fitted.adapted.recodings)
        rows = Rows(taken, fitted.adapted.preparation, labelled.target)
        joint = _scaled_covariance([labelled.design[known], model.design(rows)], fitted, prior)
        posterior = _conditioned(joint, weights[given] * len(weights) / max(len(given), 1))
        picks = min(_PICKS, count - start)
        spent = random.permutation(np.delete(np.arange(len(table)), left))[:_SAMPLED]
        candidates = _candidates(table, spent, sample, picks)
        chosen = np.append(chosen, sample[_greedy(posterior, candidates, picks)])
    return chosen


def _candidates(table: Table, spent: Array, sample: Array, picks: int) -> Array:
    """Places in the `sample`. A copy of a `spent` row, or of a candidate, is the last resort."""
    groups = repeated_rows(table.take(np.append(spent, sample)))
    is_copy = pd.Index(groups).duplicated()[len(spent) :]
    return np.argsort(is_copy, kind="stable")[: max((~is_copy).sum(), picks)]


def _prior_after(fitted: Fitted, count: int) -> Prior:
    """The prior that the rule will set once there are `count` more labels."""
    statistics = fitted.model.statistics
    later = label_count_statistics(fitted.model.count + count, statistics.of_task["skill"])
    prior = fitted_rule().prior(replace(statistics, of_task=statistics.of_task | later))
    return replace(prior, variance=_WIDENING * prior.variance)


def _scaled_covariance(designs: list[Design], fitted: Fitted, prior: Prior) -> Array:
    """The prior covariance of the rows' scores, in units in which a label's noise is 1.

    With over two classes, each row is summed up by one score. Two rows' scores then covary as far
    as the same classes are in doubt for both, so the cost does not grow with the classes.
    """
    target, (of_inputs, of_blocks) = fitted.adapted.target, designs[0].split(prior.variance)
    scores = np.vstack([each.offset + each.times(fitted.posterior.mode) for each in designs])
    expected = target.link(scores)
    inputs = np.concatenate([each.inputs for each in designs], axis=1)
    if not target.names:
        curvature = target.curvature(expected) / fitted.model.base.noise
    else:
        curvature = expected * (1 - expected)
        # Only an input's lead over the other classes matters, and each lead is counted twice.
        inputs = inputs - (expected * inputs).sum(axis=2, keepdims=True)
        inputs /= np.sqrt(2) * np.maximum(1 - expected, 1e-6)
    roots = np.sqrt(curvature).astype(np.float32)
    covariance = np.zeros((len(roots), len(roots)), np.float32)
    for place, variances in enumerate(of_blocks):
        features = _stacked([each.blocks[place] for each in designs], np.sqrt(variances[:, 0]))
        covariance += features @ features.T  # type: ignore[operator]
    covariance *= roots @ roots.T
    scaled = np.hstack([roots[:, :0], *(inputs * roots * np.sqrt(of_inputs)[:, None, None])])
    scaled = scaled.astype(np.float32)
    return covariance + scaled @ scaled.T


def _stacked(parts: list[Matrix], scales: Array) -> Matrix:
    """The rows of all parts, with each column times its scale."""
    dense = [part for part in parts if isinstance(part, np.ndarray)]
    if not (centred := [part for part in parts if isinstance(part, Centred)]):
        return np.vstack(dense) * scales.astype(np.float32)
    values = sparse.vstack([part.values for part in centred]) @ sparse.diags_array(scales)
    left = np.vstack([part.left for part in centred])
    return Centred(values, left, centred[-1].right * scales[:, None])


def _conditioned(joint: Array, weights: Array) -> Array:
    """The covariance of the later rows, once the first have labels with these weights."""
    if not (count := len(weights)):
        return joint
    roots = np.sqrt(weights)[:, None]
    noisy = roots * joint[:count, :count] * roots.T
    # The second term keeps it positive definite, despite rounding in single precision.
    factor = cholesky(noisy + np.eye(count) * (1 + 1e-6 * np.trace(noisy)), lower=True)
    explained = solve_triangular(factor, roots * joint[:count, count:], lower=True)
    explained = explained.astype(np.float32)
    return joint[count:, count:] - explained.T @ explained


def _greedy(covariance: Array, candidates: Array, count: int) -> Array:
    """Pick in turn the candidate whose label lowers the sum of all variances most.

    The covariance after k picks is `covariance - factors[:k].T @ factors[:k]`, and is never formed.
    """
    factors, picks = np.zeros((count, len(covariance)), np.float32), np.empty(count, np.intp)
    variances = covariance.diagonal().astype(np.float64)
    squares = np.einsum("ij,ij->i", covariance, covariance, dtype=np.float64)
    for step in range(count):
        gains = squares[candidates] / (1 + np.maximum(variances[candidates], 0))
        picks[step] = best = candidates[gains.argmax()]
        candidates = candidates[candidates != best]
        done = factors[:step]
        factor = (covariance[best] - done[:, best] @ done) / (1 + max(variances[best], 0)) ** 0.5
        factors[step] = factor = factor.astype(np.float32)
        product = covariance @ factor - (done @ factor) @ done
        squares += factor * (factor * (factor @ factor) - 2 * product)
        variances -= factor**2
    return picks
