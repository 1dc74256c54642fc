"""How far off a numeric prediction may be, from errors on labels that were held out."""

import numpy as np
from scipy.special import ndtri, stdtrit

from reform.adapted.model import COVERAGES, Widening
from reform.linalg.matrix import Array
from reform.tables.guard import pooled
from reform.tables.target import Number

# The error that the former task leads one to expect counts as this many labels.
_EXPECTED_LABELS = 3
# The errors' own quantiles and Student's count alike at this many labels.
_LABELS_FOR_QUANTILES = 30
# A Gaussian prior on how fast the errors grow with the prediction.
_SLOPE_PRECISION = 10


def widening_of(target: Number, usual: Array, predicted: Array, errors: Array) -> Widening:
    """Fit the size of the `errors` to the `predicted` values, under Laplace's distribution.

    `usual` are the predictions of the table's rows.
    """
    flat = Widening(float(usual.mean()), float(usual.std()) + 0.01 * target.spread, 0.0)
    # The errors of an amount tend to grow as the root of the amount.
    prior = min(flat.spread / max(flat.centre, flat.spread), 1) / 2 * target.non_negative
    slopes, places = np.linspace(-2, 2, 81), flat.places(predicted[:5000])
    costs = _SLOPE_PRECISION * (slopes - prior) ** 2 / 2
    if len(errors):
        sizes = np.exp(-np.outer(slopes, places - places.mean())) @ np.abs(errors[:5000])
        costs += (len(places) - 1) * np.log(sizes + 1e-9 * target.spread)
    probabilities = np.exp(costs.min() - costs)
    return Widening(flat.centre, flat.spread, float(slopes @ probabilities / probabilities.sum()))


def margins_of(errors: Array, count: float, expected: float) -> Array:
    """The size of error that each of `COVERAGES` stays within.

    The errors are worth `count` independent ones. With few, their distribution is taken to be
    Student's, around an `expected` size. With many it is their own, as in conformal prediction.
    """
    freedom = count + _EXPECTED_LABELS
    squares = count * (errors @ errors) / max(len(errors), 1) + _EXPECTED_LABELS * expected**2
    students = np.sqrt(squares / freedom) * stdtrit(freedom + 2, (1 + COVERAGES) / 2)
    sizes = pooled(np.abs(errors)) if len(errors) else errors
    if not np.isfinite(sizes).any():
        return students
    sizes, counts = np.unique(sizes, return_counts=True)
    reached = (np.cumsum(counts) - (counts - 1) / 2) / (len(errors) + 1)
    # Past the largest errors that were seen, the tail is taken to be normal.
    tail = ndtri((1 + COVERAGES) / 2) / ndtri((1 + reached[-1]) / 2)
    own = np.interp(COVERAGES, reached, sizes) * np.maximum(tail, 1)
    return own + (students - own) / (1 + (count / _LABELS_FOR_QUANTILES) ** 2)
