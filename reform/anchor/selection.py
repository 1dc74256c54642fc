"""How the labelled rows were picked, and what their classes' counts then say.

Picking rows at random or by their columns leaves the chance of a label, given the row, as it is.
Picking them by class adds a constant to each class's log odds, which the model must not learn.
"""

import numpy as np
from scipy.special import expit, gammaln, logsumexp

from reform.adapted.sources import Rows
from reform.anchor.calibration import compute_log_dirichlet_multinomial
from reform.anchor.settings import AnchorSettings
from reform.current.labels import Labels
from reform.linalg.matrix import Array, row_squares, times

# How firmly the class shares are known, in rows, if they are as expected, moved, or moved far.
_CONCENTRATIONS = {300: 0.6, 20: 0.3, 3: 0.1}
# The prior odds, against a random draw, of so many labels a class, of any other numbers for the
# classes, and of a pick by the columns. The last is also that of a class left out.
_EVEN, _UNEVEN, _BY_COLUMN = 1, 0.02, 0.1
# An even pick is seldom of many more labels a class than this.
_USUAL_SHOTS = 10
# The prior odds of a random draw from a table whose shares are unrelated to the expected ones.
_UNRELATED = 0.3
# The centroids' test is asymptotic. It has half its weight at this number of labels.
_HALF_EVIDENCE_LABELS = 30


def chance_by_class(
    labels: Labels,
    scores: Array,
    shares: Array,
    log_odds: float,
    unlabelled: int,
    settings: AnchorSettings,
) -> float:
    """The posterior chance that the labelled rows were picked by their class.

    `scores` are theirs before any label is read, and `shares` those of the whole table.
    `log_odds` is the result of `compute_centroid_log_odds`.
    """
    target, counts, targets = labels.target, labels.counts, labels.targets
    own = labels.smoothed_shares
    expected = target.link(scores)
    as_drawn = logsumexp(
        [
            compute_log_dirichlet_multinomial(counts, concentration * expected.mean(axis=0))
            for concentration in _CONCENTRATIONS
        ],
        b=list(_CONCENTRATIONS.values()),
    )
    as_unrelated = np.log(_UNRELATED) + compute_log_dirichlet_multinomial(counts, 1 + 0 * counts)
    even_odds = _EVEN / (1 + (counts.mean() / _USUAL_SHOTS) ** 2)
    as_picked = np.logaddexp(
        np.log(_UNEVEN) + compute_log_dirichlet_multinomial(counts, np.full(len(counts), 0.2)),
        np.log(even_odds) + _evenly(counts, settings.even_tolerance),
    )
    # Rows that are picked by class also look like their classes, as may those picked by column.
    look = np.log(expected @ (own / shares)).sum()
    as_drawn += np.logaddexp(0, np.log(_BY_COLUMN) + max(look, 0))
    losses = [
        target.losses(scores + offsets, targets).sum()
        for offsets in (target.intercept_for(scores, own), np.log(own / shares))
    ]
    as_picked += look + min(log_odds, 0) + losses[0] - losses[1]
    chance = expit(as_picked - np.logaddexp(as_drawn, as_unrelated - max(log_odds, 0)))
    # Labels that are most of the table have its shares, however they came.
    return float(chance / (1 + (len(labels) / (3 * unlabelled + 100)) ** 2))


def compute_centroid_log_odds(
    labels: Labels, labelled: Rows, sampled: Rows, shares: Array
) -> float:
    """The log Bayes factor of a pick by class from a table of these `shares`, against a random one.

    The table's centroid is the mean of the classes' centroids, weighted by `shares` if the rows
    were picked by class, and by the labels' counts if not. Both are tested along their difference.
    """
    count, counts = len(labels), labels.counts
    if not counts.all():
        return 0.0
    Z, by_class = labelled.prepared, (shares / counts)[labels.values]
    contrast = by_class - 1 / count
    direction = times(Z.T, contrast[:, None])
    projections = times(Z, direction)[:, 0] - times(sampled.prepared, direction).mean()
    # Each row's product with itself is removed, so that both means are 0 where they should be.
    projections -= contrast * row_squares(Z)
    variance = projections.var() + 1e-12
    log_densities = [
        -(
            (weights @ projections) ** 2 / (variance * (weights @ weights))
            + np.log(weights @ weights)
        )
        / 2
        for weights in (by_class, np.full(count, 1 / count))
    ]
    return (log_densities[0] - log_densities[1]) / (1 + (_HALF_EVIDENCE_LABELS / count) ** 2)


def _evenly(counts: Array, tolerance: float) -> float:
    """The same, if each class got as many labels as the others, within a share `tolerance`."""
    present = counts[counts > 0]
    if len(present) < 2:
        return -np.inf
    choices = (len(present) - 1) * np.log1p(tolerance * present.mean())
    orders = gammaln(present.sum() + 1) - gammaln(present + 1).sum()
    uneven = (present.std() / present.mean() / tolerance) ** 2
    return float((len(counts) - len(present)) * np.log(_BY_COLUMN) - uneven - choices - orders)
